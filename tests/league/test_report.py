import pytest
from browsing import chromium, tab  # noqa: F401
from league.support import gunner

from tankyard import Entrant
from tankyard.errors import WriteError
from tankyard.league import tournament

MARKUP = '</script><img src=x onerror="alert(1)">'


def test_the_report_in_a_browser(write, tmp_path, tab):  # noqa: F811
    odd = Entrant(write("odd.py", gunner(first=f"raise ValueError({MARKUP!r})")), name=MARKUP)
    robots = ["Sniper", "Spinner", odd, write("typo.py", "(")]
    db = tmp_path / "my class.db"
    result = tournament(robots, format="knockout", top=3, battles=2, rounds=2, seed=1, db=db, workers=1)
    result.write_html(tmp_path / "report.html", title=MARKUP)
    requested = []
    tab.on("request", lambda request: requested.append(request.url))
    tab.goto((tmp_path / "report.html").as_uri())

    assert tab.inner_text("h1") == MARKUP
    assert tab.inner_text("header a") == "1 did not play"
    assert tab.locator("img").count() == 0
    assert tab.locator("#ranking td.name").all_inner_texts() == ["Sniper", "Spinner", f"{MARKUP} errors"]
    assert tab.locator("#ranking .aps").all_inner_texts() == [f"{each.aps:.2f}" for each in result.standings]
    assert tab.locator("#ranking .scale i").count() == 3
    broken, faulty = tab.locator("article").all_inner_texts()
    assert "typo.py, line 1" in broken
    assert f"ValueError: {MARKUP}" in faulty

    cell = tab.locator("#pairs tbody tr").nth(1).locator("td").first
    assert cell.inner_text() == f"{result.pairs[1, 0]:.0f}"
    cell.click()
    assert tab.inner_text("dialog h2") == "Spinner against Sniper"
    assert tab.locator("dialog li").count() == 4
    tab.keyboard.press("Escape")
    tab.locator(".bracket button").last.click()
    assert tab.locator("dialog code").all_inner_texts() == [
        f"tankyard tournament --watch {battle}" for battle in result.bracket[-1][0].battles
    ]
    assert requested == [tab.url]


@pytest.mark.parametrize(("format", "why"), [("duels", "Raise --battles"), ("knockout", "Add --top")])
def test_a_missing_interval_is_explained(format, why, tmp_path, tab):  # noqa: F811
    result = tournament(["Spinner", "Rammer", "Duck"], format=format, battles=1, rounds=2, seed=1, workers=1)
    result.write_html(tmp_path / "report.html")
    result.write_csv(tmp_path / "standings.csv")
    tab.goto((tmp_path / "report.html").as_uri())
    assert why in tab.inner_text("main")
    assert why in str(result)
    assert tab.locator("#ranking .scale i").count() == 0
    assert {each["aps_low"] for each in result.to_dict()["standings"]} == {None}
    assert (tmp_path / "standings.csv").read_text().count(',"","",') == 3


def test_a_full_disk_names_the_file_and_keeps_the_old_one(write, tmp_path):
    resource = pytest.importorskip("resource")
    result = tournament(["Spinner", "Duck"], battles=1, rounds=1, workers=1)
    old, limits = write("old.html", "last week's"), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20, limits[1]))
    try:
        with pytest.raises(WriteError, match=r"old\.html cannot be written"):
            result.write_html(old)
        with pytest.raises(WriteError, match=r"new\.csv cannot be written"):
            result.write_csv(tmp_path / "new.csv")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"old.html": "last week's"}
