"""A report with long names that are much alike: on a phone, on a projector, on paper and by keyboard."""

import csv
import re
from collections import Counter
from pathlib import Path

import pypdfium2
import pytest
from browsing import PHONE, PROJECTOR, chromium, cut_off, long_names, tab  # noqa: F401
from playwright.sync_api import expect

from tankyard import Entrant
from tankyard.league import tournament

ROBOTS = ["Spinner", "Rammer", "Duck"]


def report(tab, names, **options):  # noqa: F811
    robots = [Entrant(ROBOTS[number % 3], name=name) for number, name in enumerate(names)]
    result = tournament(robots, battles=1, rounds=1, seed=1, workers=1, **options)
    result.write_html("report.html")
    tab.goto(Path("report.html").resolve().as_uri())
    return result


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("count", [10, 40])
def test_a_knockout_is_whole_on_every_screen_and_on_paper(tab, count):  # noqa: F811
    result = report(tab, long_names(count), format="knockout", db="league.db")
    for size in PROJECTOR, PHONE:
        tab.set_viewport_size(size)
        assert not cut_off(tab, ".podium span, .bracket, .bracket button span, #pairs tbody th, #ranking .aps")
        assert len(set(tab.locator(".bracket button span span").all_inner_texts())) == count
        tab.locator(".bracket button").last.click()
        assert not cut_off(tab, "dialog, dialog h2, dialog button, dialog code")
        tab.keyboard.press("Escape")

    pages = pypdfium2.PdfDocument(tab.pdf(format="A4", margin=dict.fromkeys(["left", "right"], "1cm")))
    paper = " ".join(" ".join(page.get_textpage().get_text_bounded() for page in pages).split())
    scores = [f"{score:.1f}" for stage in result.bracket for match in stage for score in match.scores]
    assert Counter(scores) <= Counter(re.findall(r"\d+\.\d+", paper))
    for each in result.standings:
        assert f"{each.rating:.0f} {each.battles} {each.missed_ticks}" in paper
    assert " ".join(map(str, range(1, count + 1))) in paper


def test_every_pair_can_be_reached_by_keyboard(tab):  # noqa: F811
    first, second, third = (each.name for each in report(tab, long_names(3)).standings)
    for keys, own, other in (
        (["Tab"], first, second),
        (["ArrowRight", "ArrowRight"], second, first),
        (["ArrowDown", "ArrowDown"], third, first),
    ):
        for key in *keys, "Enter":
            tab.keyboard.press(key)
        expect(tab.locator("dialog[open] h2")).to_have_text(f"{own} against {other}")
        tab.keyboard.press("Escape")


def test_the_longest_names_keep_their_starts_and_their_differences(write):
    whole, robot = (
        "Ada" + "x" * 97,
        "from tankyard import Robot\nclass Idle(Robot):\n    def run(self):\n        pass\n",
    )
    files = [write(f"Bo{'x' * 60}{middle}{'x' * 60}.py", robot) for middle in ("_one_", "_two_")]
    tournament([Entrant("Duck", name=whole), *files], battles=1, rounds=1, workers=1).write_csv("names.csv")
    with Path("names.csv").open(encoding="utf-8-sig") as file:
        ada, *others = sorted(row["name"] for row in csv.DictReader(file))
    assert ada == whole
    assert [(name[:2], len(name), re.search("one|two", name)[0]) for name in others] == [
        ("Bo", 100, "one"),
        ("Bo", 100, "two"),
    ]
