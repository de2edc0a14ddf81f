"""A world in the viewer, in a real browser."""

import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tankyard.replay.reel import Reel
from tankyard.viewer.export import write_html
from tankyard.world import Ball, Rover, Wall, World, play

HOSTILE = "</script><img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if not chromium and os.environ.get("CI") != "true":
        pytest.skip("needs Chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    page, errors = browser.new_page(), []
    page.on("pageerror", lambda error: errors.append(error))
    yield page
    page.close()
    assert not errors


def open_replay(page, replay, folder):
    write_html(replay, folder / "replay.html")
    page.goto((folder / "replay.html").as_uri())


def rows_at(page, tick):
    page.wait_for_selector("#field[data-tick]")
    page.evaluate("tick => { tankyard.player.pause(); tankyard.player.seek(tick); }", tick)
    page.wait_for_selector(f'#field[data-tick="{tick}"]')
    return [row.split("\t") for row in page.locator(".world-elements tbody tr:visible").all_inner_texts()]


def colour_at(page, x, y):
    return page.evaluate(
        """async ([x, y]) => {
            await new Promise(requestAnimationFrame);
            await new Promise(requestAnimationFrame);
            const context = document.getElementById("field").getContext("2d");
            return [...context.getImageData(...tankyard.view.toScreen(x, y), 1, 1).data].slice(0, 3);
        }""",
        [x, y],
    )


def test_an_exported_replay_shows_what_happened(page, tmp_path):
    world = World(20, 10)
    world.add(Rover(1, 1.5, 90, name=HOSTILE, color=HOSTILE)).move(15)
    ball = world.add(Ball(2, 5, 90, radius=1, speed=1, color="blue"))
    world.after(3, lambda: setattr(ball, "color", "lime"))
    world.after(4, lambda: world.add(Wall(8, 3, 8, 7)))
    world.after(12, lambda: world.remove(ball))
    play(world, watch=False, record=tmp_path / "world.replay")
    open_replay(page, tmp_path / "world.replay", tmp_path)

    assert rows_at(page, 60) == [
        [HOSTILE, "2.000", "1.500", "90.0°", "1.00"],
        ["Ball", "3.000", "5.000", "90.0°", "1.00"],
    ]
    assert colour_at(page, 3, 4.5) == [0, 0, 255]
    assert rows_at(page, 420)[1][1] == "5.000"
    assert colour_at(page, 5, 4.5) == [0, 255, 0]
    assert page.inner_text("#time") == "7.00 s"
    assert "Collisions: 1" in page.inner_text("#panel")
    assert page.locator("img").count() == 0

    trail = colour_at(page, 7.5, 1.5)
    page.get_by_role("button", name="Off").click()
    assert colour_at(page, 7.5, 1.5) == colour_at(page, 12.5, 1.5) != trail

    left, top = page.evaluate("tankyard.view.toScreen(5, 5)")
    page.click("#field", position={"x": left, "y": top})
    page.wait_for_selector(".world-elements .selected:has-text('Ball')")
    assert rows_at(page, 900) == [[HOSTILE, "16.000", "1.500", "90.0°", "0.00"]]


def test_a_replay_of_version_1_plays(page, tmp_path):
    open_replay(page, Path(__file__).with_name("version-1.replay"), tmp_path)
    assert rows_at(page, 60) == [
        ["Rover", "2.000", "1.000", "90.0°", "0.00"],
        ["Ball", "3.000", "2.500", "30.0°", "0.50"],
    ]


def test_a_chunk_of_the_wrong_size_is_reported(page, tmp_path):
    with (
        Reel.open(Path(__file__).with_name("version-1.replay")) as good,
        Reel.create(tmp_path / "bad", good.header) as bad,
    ):
        bad.add_chunk(1, 0, 4096, b"short", elements=2**40, walls=0)
    open_replay(page, tmp_path / "bad", tmp_path)
    page.wait_for_selector("#notice:has-text('damaged')")


def test_a_scene_plays_live_and_can_be_paused_stepped_and_recorded(page, tmp_path):
    line = [sys.executable, "-m", "tankyard", "world", "chase", "--record", tmp_path / "live.replay"]
    environment = {name: value for name, value in os.environ.items() if "DISPLAY" not in name and name != "BROWSER"}
    with subprocess.Popen(line, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            page.goto(re.search(r"http://\S+", process.stderr.readline())[0])
            page.wait_for_selector("#live.on")
            page.wait_for_selector('#time:text-matches("^[1-9]")')
            page.keyboard.press("Space")
            page.wait_for_selector("#live:not(.on)")
            page.keyboard.press("End")
            tick = page.evaluate("tankyard.player.tick") + 10
            page.keyboard.press("Shift+ArrowRight")
            page.wait_for_selector(f'#field[data-tick="{tick}"]')
            assert rows_at(page, 0)[1][:3] == ["Red", "1.000", "1.000"]
            process.send_signal(signal.SIGINT)
            output, _ = process.communicate(timeout=30)
        finally:
            process.kill()
    assert (process.returncode, "Still going" in output) == (0, True)
    with Reel.open(tmp_path / "live.replay") as reel:
        assert reel.complete
        assert sum(entry.meta.get("count", 0) for entry in reel.entries) > tick
