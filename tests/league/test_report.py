import os
import shutil

import pytest
from league.stable import gunner
from playwright.sync_api import sync_playwright

from tankyard import Entrant
from tankyard.league import tournament

MARKUP = '</script><img src=x onerror="alert(1)">'


def test_the_report_in_a_browser(write, tmp_path):
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("Chromium is not installed")
    odd = Entrant(write("odd.py", gunner(first=f"raise ValueError({MARKUP!r})")), name=MARKUP)
    robots = ["Sniper", "Spinner", odd, write("typo.py", "(")]
    db = tmp_path / "my class.db"
    result = tournament(robots, format="knockout", top=3, battles=2, rounds=2, seed=1, db=db, workers=1)
    result.write_html(tmp_path / "report.html", title=MARKUP)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.set_default_timeout(60_000)
        events = []
        for event in "pageerror", "console", "request":
            page.on(event, lambda what: events.append(getattr(what, "url", what)))
        page.goto(address := (tmp_path / "report.html").as_uri())

        assert page.inner_text("h1") == MARKUP
        assert page.inner_text("header a") == "1 did not play"
        assert page.locator("img").count() == 0
        assert page.locator("#ranking td.name").all_inner_texts() == ["Sniper", "Spinner", f"{MARKUP} errors"]
        assert page.locator("#ranking .aps").all_inner_texts() == [f"{each.aps:.2f}" for each in result.standings]
        assert page.locator("#ranking .scale i").count() == 3
        broken, faulty = page.locator("article").all_inner_texts()
        assert "typo.py, line 1" in broken
        assert f"ValueError: {MARKUP}" in faulty

        cell = page.locator("#pairs tbody tr").nth(1).locator("td").first
        assert cell.inner_text() == f"{result.pairs[1, 0]:.0f}"
        cell.click()
        assert page.inner_text("dialog h2") == "Spinner against Sniper"
        assert page.locator("dialog li").count() == 4
        page.keyboard.press("Escape")
        page.locator(".bracket button").last.click()
        assert page.locator("dialog code").all_inner_texts() == [
            f"tankyard tournament --watch {battle} --db '{tmp_path}/my class.db'"
            for battle in result.bracket[-1][0].battles
        ]
        assert events == [address]
