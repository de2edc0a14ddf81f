"""Recorded battles in a real browser: served, exported and in a notebook."""

import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect
from viewer.watching import MAGENTA_PIXELS, MARKUP, STARTS, Gunner, Target, expect_at, pause, shown, value, wait_past

from tankyard import Battle, Entrant
from tankyard.replay import Replay
from tankyard.replay.reel import Reel
from tankyard.viewer.export import write_html
from tankyard.viewer.server import Viewer


@pytest.fixture(scope="module")
def replay(tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "duel.replay"
    Battle([Gunner, Entrant(Target, name=MARKUP)], rounds=3, seed=1, starts=STARTS, record=path, drawings=True).run()
    return path


@pytest.fixture
def paused(tab, replay):
    """The replay, served, and paused at its start."""
    with Reel.open(replay) as reel, Viewer() as viewer:
        viewer.show(reel)
        tab.goto(viewer.url)
        wait_past(tab, 0)
        pause(tab)
        tab.fill("#round", "1")
        tab.press("#round", "Enter")
        tab.keyboard.press("Home")
        expect_at(tab, 1, 0)
        yield tab


def test_stepping_scrubbing_and_picking_a_round(paused, replay):
    tab = paused
    with Replay(replay) as read:
        ticks = list(read.ticks(2))
    tab.keyboard.press("Shift+ArrowRight")
    tab.get_by_label("Step back").click()
    expect_at(tab, 1, 9)
    tab.keyboard.press("]")
    expect_at(tab, 2, 0)

    box = tab.locator("#timeline").bounding_box()
    tab.mouse.move(box["x"] + box["width"] - 20, box["y"] + 20)
    tab.mouse.down()
    tab.mouse.move(box["x"] + box["width"] / 2, box["y"] + 20, steps=3)
    tab.mouse.up()
    expect(tab.locator("#time")).to_have_text([f"Tick {round(ticks[-1].time / 2 + 1e-9)}"])

    tab.keyboard.press("Home")
    tab.keyboard.press(".")
    hit = next(tick for tick in ticks if any(event.kind == "BulletHit" for event in tick.events))
    expect_at(tab, 2, hit.time)
    tab.locator(".scoreboard .robot", has_text="Gunner").click()
    expect(tab.locator(".events")).to_contain_text(f"BulletHit {MARKUP}, energy 84.00")
    expect(tab.locator(".events")).to_contain_text("ScannedRobot")
    for label, expected in ("x", hit.tanks[0].x), ("energy", hit.tanks[0].energy), ("gun heat", hit.tanks[0].gun_heat):
        expect(value(tab, label)).to_have_text(f"{expected:.2f}")

    tab.keyboard.press("End")
    expect(tab.locator(".card tbody tr").first).to_contain_text("Gunner")
    expect(tab.locator(".card .total").first).to_have_text(f"{read.scores[0]['total']:.0f}")
    expect(tab.locator(".side", has_text="Gunner").locator(".score")).to_have_text(f"{read.scores[0]['total']:.0f}")


def test_a_replay_without_drawings_says_how_to_get_them(paused, tmp_path):
    tab = paused
    expect(tab.locator(".paint")).to_have_attribute("aria-pressed", "true")
    expect(tab.locator(".undrawn")).to_be_hidden()
    Battle([Gunner, Target], rounds=1, seed=1, starts=STARTS, record=tmp_path / "plain.replay").run()
    write_html(tmp_path / "plain.replay", tmp_path / "plain.html")
    tab.goto((tmp_path / "plain.html").as_uri())
    expect(tab.locator(".undrawn:visible")).to_contain_text("--drawings")
    expect(tab.locator(".paint")).to_be_disabled()


def test_a_selected_tank_shows_its_orders_console_and_properties(paused):
    tab = paused
    box = tab.locator("#field").bounding_box()
    left, top = tab.evaluate("() => tankyard.view.toScreen(100, 300)")
    tab.mouse.click(box["x"] + left, box["y"] + top)
    tab.keyboard.press("Shift+ArrowRight")
    expect_at(tab, 1, 10)
    expect(value(tab, "distance")).to_have_text(f"{150 - float(value(tab, 'x').inner_text()):.2f}")
    for _ in range(2):
        tab.keyboard.press("Shift+ArrowRight")
    expect(value(tab, "clock")).to_have_text("30")
    expect(tab.locator(".console .text")).to_have_text([f"round 1 tick {tick} {MARKUP}" for tick in (0, 20)])
    tab.keyboard.press("]")
    expect(tab.locator(".console .text").last).to_have_text(f"round 2 tick 0 {MARKUP}")
    expect(tab.locator(".console .text").first).to_have_text(f"round 1 tick 0 {MARKUP}")


def test_drawings_can_be_switched_off(paused):
    paused.keyboard.press("ArrowRight")
    expect_at(paused, 1, 1)
    assert paused.evaluate(MAGENTA_PIXELS) > 1000
    paused.locator(".paint").click()
    expect(paused.locator(".paint")).to_have_attribute("aria-pressed", "false")
    assert paused.evaluate(MAGENTA_PIXELS) == 0


def test_flat_out_reaches_the_end(paused):
    for _ in range(10):
        paused.keyboard.press("+")
    expect(paused.locator("#speed-name")).to_have_text("Flat out")
    paused.keyboard.press(" ")
    expect(paused.locator(".card")).to_be_visible()
    assert shown(paused)[0] == 3


def test_the_exported_page_needs_no_server_and_keeps_text_as_text(tab, replay, tmp_path):
    subprocess.run([sys.executable, "-m", "tankyard", "view", replay, "--html", tmp_path / "out.html"], check=True)
    tab.context.set_offline(True)
    tab.goto((tmp_path / "out.html").as_uri())
    wait_past(tab, 3)
    expect(tab.locator("#title")).to_have_text(f"Gunner vs {MARKUP}")
    expect(tab.locator(".console .text").first).to_have_text(f"Gunner round 1 tick 0 {MARKUP}")
    tab.keyboard.press("t")
    tab.keyboard.press("End")
    expect(tab.locator(".card")).to_contain_text(MARKUP)
    expect(tab.locator(".debug")).to_contain_text(MARKUP)
    assert (tab.locator("img").count(), tab.locator("script").count()) == (0, 2)


def test_a_recorded_result_is_a_player_in_a_notebook(tab, tmp_path):
    result = Battle([Gunner, Target], rounds=1, starts=STARTS, record=tmp_path / "r").run()
    tab.set_content(result._repr_html_())
    player = tab.frame_locator("iframe")
    player.get_by_label("Step forward").click()
    expect(player.locator("#field")).to_have_attribute("data-tick", "1")
    tab.set_viewport_size({"width": 900, "height": 700})
    assert player.get_by_title("Gunner", exact=True).evaluate("name => name.clientWidth >= name.scrollWidth")
    result.replay.unlink()
    assert "Cannot read the replay" in result._repr_html_()


def test_view_opens_at_a_round_and_tick(tab, serve, command, replay):
    tab.goto(serve("view", replay, "--round", 2, "--start", 40).address())
    expect_at(tab, 2, 40)
    expect(tab.get_by_label("Play", exact=True)).to_be_visible()
    assert "--round must be" in command("view", replay, "--round", 4).stderr


def test_view_plays_a_replay_that_was_cut_short(tab, serve, replay, tmp_path):
    (tmp_path / "cut").write_bytes(replay.read_bytes()[: replay.stat().st_size // 2])
    served = serve("view", "cut")
    tab.goto(served.address())
    wait_past(tab, 3)
    expect(tab.locator("#notice")).to_contain_text("cut short")
    expect(tab.locator("#round-count")).to_have_text("of 1")
    assert served.interrupt() == (0, "")
    expect(tab.locator("#notice")).to_contain_text("has stopped")


def test_version_1_still_plays(tab, tmp_path):
    write_html(Path(__file__).parents[1] / "replay" / "version-1.replay", tmp_path / "old.html")
    tab.goto((tmp_path / "old.html").as_uri())
    wait_past(tab, 10)
    tab.keyboard.press("t")
    expect(value(tab, "heading")).to_have_text("90.00°")
    assert tab.evaluate(MAGENTA_PIXELS) > 1000


def test_a_chunk_that_makes_no_sense_gets_a_message(tab, replay, tmp_path):
    with Reel.open(replay) as sound, Reel.create(tmp_path / "bad", sound.header) as bad:
        bad.add_chunk(1, 0, 10, b"\x06\0\0\0\xff\xff\xff\xff\xff\x7f[]")
    write_html(tmp_path / "bad", tmp_path / "bad.html")
    tab.goto((tmp_path / "bad.html").as_uri())
    expect(tab.locator("#notice")).to_contain_text("Round 1 of this replay is damaged")


def test_a_long_replay_is_not_held_whole(tab, tmp_path):
    Battle([Target, Target], rounds=100, record=tmp_path / "long").run()
    received = []
    tab.on("websocket", lambda socket: socket.on("framereceived", lambda text: received.append(text.count('"data":'))))
    with Reel.open(tmp_path / "long") as reel, Viewer() as viewer:
        viewer.show(reel)
        tab.goto(viewer.url)
        wait_past(tab, 0)
        pause(tab)
        for round in range(10, 101, 10):
            tab.fill("#round", str(round))
            tab.press("#round", "Enter")
            expect_at(tab, round, 0)
    assert 11 <= sum(received) <= 22
    assert tab.evaluate("() => tankyard.reel.held") < 10_000
