"""Live battles and the lobby, through the command, in a real browser."""

import json
import threading
from contextlib import suppress

from playwright.sync_api import expect
from viewer.watching import MAGENTA_PIXELS, expect_at, pause, value, wait_past

from tankyard import Battle
from tankyard.viewer.live import Broadcast, BroadcastStopped
from tankyard.viewer.server import Viewer

SHOOTER = """
from tankyard import AdvancedRobot

class Shooter(AdvancedRobot):
    def run(self):
        print("first draft </script>", self.random.random())
        while True:
            self.set_ahead(self.random.uniform(-100, 200))
            self.turn_right(10)

    def on_scanned_robot(self, event):
        self.set_fire(3)

    def on_paint(self, graphics):
        self.random.random()
        self.set_fire(1)
        graphics.rectangle(0, 0, 200, 200, "#ff00ff", fill=True)
"""

LISTENER = """
from tankyard import AdvancedRobot

class Listener(AdvancedRobot):
    def on_key_pressed(self, event):
        print("down", event.key)

    def on_key_released(self, event):
        print("up", event.key)

    def on_mouse_pressed(self, event):
        print("click", round(event.x, -1), round(event.y, -1))
"""


def flat_out(tab):
    tab.locator("#speed").fill("10")
    expect(tab.locator("#speed-name")).to_have_text("Flat out")


def test_a_live_battle_pauses_steps_rewinds_and_scores_as_if_unwatched(tab, serve, tmp_path):
    (tmp_path / "shooter.py").write_text(SHOOTER)
    settings = ["--rounds", 3, "--seed", 5, "--time-limit", "off", "--record", "live.replay", "--json"]
    served = serve("battle", "shooter.py", "Duck", "--watch", *settings)
    tab.goto(served.address())
    wait_past(tab, 12)
    expect(tab.locator("#live.on")).to_be_visible()
    expect(tab.locator(".console")).to_contain_text("first draft </script>")

    pause(tab)
    tab.keyboard.press("End")
    newest = tab.evaluate("() => tankyard.player.tick")
    tab.keyboard.press("Shift+ArrowRight")
    expect_at(tab, 1, newest + 10)
    assert tab.evaluate(MAGENTA_PIXELS) > 1000

    tab.keyboard.press("Home")
    expect_at(tab, 1, 0)
    tab.keyboard.press(" ")
    wait_past(tab, newest + 15)
    expect(tab.locator("#live.on")).to_be_visible()

    pause(tab)
    tab.keyboard.press("]")  # a round that has yet to be played
    expect_at(tab, 2, 0)
    tab.reload()
    expect_at(tab, 2, 0)
    tab.keyboard.press(" ")
    expect(tab.locator("#live.on")).to_be_visible()
    flat_out(tab)
    expect(tab.locator(".card")).to_be_visible()
    tab.keyboard.press("Home")
    expect_at(tab, 3, 0)
    expect(tab.locator(".undrawn:visible")).to_contain_text("played flat out")

    status, printed = served.interrupt()
    unwatched = Battle([tmp_path / "shooter.py", "Duck"], rounds=3, seed=5, isolation="none").run()
    assert (status, json.loads(printed)["scores"]) == (0, unwatched.to_dict()["scores"])
    assert (tmp_path / "live.replay").stat().st_size > 1000


class Observed(Viewer):
    def wait_for_frame(self, clock, due, flush, **options):
        self.awaited = clock, due
        return super().wait_for_frame(clock, due, flush, **options)

    def last_tick_if_held(self):
        clock, due = self.awaited
        return round(due * 30) - 1 if clock.paused and due > clock.time else None


def test_a_live_battle_waits_while_paused_or_rewound_and_steps_exactly(tab):
    def play():
        with suppress(BroadcastStopped):
            Battle(["Duck", "Duck"], seed=1).run(spectators=[broadcast])

    def held_at():
        while (tick := viewer.last_tick_if_held()) is None:
            tab.wait_for_timeout(10)
        tab.wait_for_function("tick => tankyard.player.end >= tick", arg=tick)
        return tick

    with Observed() as viewer:
        broadcast = Broadcast(viewer, on_start=lambda: None)
        battle = threading.Thread(target=play)
        battle.start()
        try:
            tab.goto(viewer.url)
            wait_past(tab, 12)
            pause(tab)
            newest = held_at()
            tab.keyboard.press("End")
            tab.keyboard.press("Shift+ArrowRight")
            expect_at(tab, 1, newest + 10)
            assert held_at() == newest + 10
            tab.locator("#speed").fill("0")
            tab.keyboard.press("Home")
            tab.click("#play")
            tab.wait_for_function("() => tankyard.player.position > 0.5")
            assert viewer.last_tick_if_held() == newest + 10
        finally:
            broadcast.stop()
            battle.join()
    broadcast.discard()


def test_closing_the_page_finishes_the_battle(tab, serve):
    served = serve("battle", "Duck", "Duck", "--watch")
    tab.goto(served.address())
    wait_past(tab, 0)
    tab.goto("about:blank")
    printed, _ = served.process.communicate(timeout=60)
    assert served.process.returncode == 0
    assert "10 rounds" in printed


def test_keys_and_mouse_reach_a_robot_that_handles_them(tab, serve, tmp_path):
    (tmp_path / "listener.py").write_text(LISTENER)
    served = serve("battle", "listener.py", "Duck", "--watch", "--time-limit", "off")
    tab.goto(served.address())
    expect(tab.locator(".banner")).to_contain_text("Your keys and mouse drive")
    lines = tab.locator(".console .text")
    tab.keyboard.press("ArrowUp")
    expect(lines.last).to_contain_text("up ArrowUp")
    box = tab.locator("#field").bounding_box()
    left, top = tab.evaluate("() => tankyard.view.toScreen(200, 500)")
    tab.mouse.click(box["x"] + left, box["y"] + top)
    expect(lines.last).to_contain_text("click 200.0 500.0")
    expect(tab.locator(".console")).to_contain_text("down ArrowUp")
    expect(tab.locator("#speed-name")).to_have_text("1×")

    round, tick = pause(tab, "Escape")
    tab.keyboard.press("ArrowLeft")
    expect_at(tab, round, tick - 1)


def test_the_lobby_lists_fights_and_restarts_on_save(tab, serve, tmp_path):
    robot = tmp_path / "shooter.py"
    robot.write_text(SHOOTER)
    (tmp_path / "broken.py").write_text("class Broken(:\n")
    served = serve("ui", "--time-limit", "off")
    tab.goto(served.address())
    expect(tab.locator(".broken")).to_contain_text("broken.py")
    expect(tab.locator(".broken pre")).to_contain_text("line 1")
    expect(tab.locator(".fight")).to_be_disabled()

    (tmp_path / "listener.py").write_text(LISTENER)
    expect(tab.get_by_label("Listener", exact=True)).to_be_visible()
    tab.get_by_label("Shooter", exact=True).check()
    tab.get_by_label("Duck", exact=True).check()
    tab.get_by_label("Rounds").fill("2")
    tab.get_by_label("Field width").fill("500")
    tab.get_by_label("Seed").fill("many")
    tab.locator(".fight").click()
    expect(tab.locator(".problem")).to_contain_text("The seed must be a whole number")
    tab.get_by_label("Seed").fill("")
    tab.locator(".fight").click()

    first_line = tab.locator(".console .text").first
    expect(first_line).to_contain_text("first draft")
    expect(tab.locator(".scoreboard .facts")).to_contain_text("500 × 600")
    draw, facts = first_line.inner_text().split()[-1], tab.inner_text(".scoreboard .facts")
    tab.keyboard.press("t")

    robot.write_text(SHOOTER.replace("def run(self):", "def run(self)"))
    expect(tab.locator("#problem")).to_contain_text("shooter.py")
    robot.write_text(SHOOTER.replace("first draft", "second draft"))
    expect(first_line).to_have_text(f"second draft </script> {draw}")
    expect(tab.locator(".scoreboard .facts")).to_have_text(facts)
    expect(tab.locator("#problem")).to_be_hidden()
    expect(value(tab, "x")).to_be_visible()  # the selection is kept

    pause(tab)
    tab.keyboard.press("]")
    expect_at(tab, 2, 0)
    robot.write_text(SHOOTER.replace("first draft", "third draft"))
    expect(first_line).to_contain_text("third draft")
    expect(tab.locator('#field[data-round="2"]')).to_be_visible(timeout=15_000)  # sooner than by watching round 1

    flat_out(tab)
    expect(tab.locator(".card")).to_contain_text("Shooter")
    tab.get_by_role("button", name="Lobby").click()
    expect(tab.locator(".last-result")).to_contain_text(f"2 rounds · seed {facts.split()[-1]}")
    tab.get_by_role("button", name="Back to the battle").click()
    tab.get_by_role("button", name="Fight again").click()
    expect(tab.locator(".scoreboard .facts")).not_to_have_text(facts)
    expect(tab.locator(".card")).to_be_visible()
    assert served.interrupt() == (0, "")
