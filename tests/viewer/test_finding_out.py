"""What the page tells of why a round went as it did."""

import pytest
from playwright.sync_api import expect
from replay.staging import info, raw_frames
from viewer.watching import STARTS, Gunner, Target, expect_at, pause, value, wait_past

from tankyard import AdvancedRobot, Battle, Rules
from tankyard.replay import Replay
from tankyard.replay.recorder import Recorder
from tankyard.robot.score import Score
from tankyard.viewer.export import write_html

STRIP_COLOUR = "() => [...rounds.getContext('2d').getImageData(5, rounds.height / 2, 1, 1).data].slice(0, 3)"


class Clumsy(AdvancedRobot):
    """From `STARTS` it backs into the gunner, fails, and is shot."""

    def run(self):
        if self.round_num == 0:
            self.set_debug_property("plan", "first round only")
        self.turn_right(90)
        self.back(300)
        raise ValueError(f"lost in round {self.round_num + 1}")


class Chatty(AdvancedRobot):
    def run(self):
        while True:
            print("line", self.time)
            self.execute()


def open_paused(tab, replay):
    write_html(replay, replay.with_suffix(".html"))
    tab.goto(replay.with_suffix(".html").as_uri())
    wait_past(tab, 0)
    pause(tab)
    tab.keyboard.press("Home")


@pytest.fixture(scope="module")
def clumsy(tmp_path_factory):
    path = tmp_path_factory.mktemp("why") / "clumsy.replay"
    return Battle([Gunner, Clumsy], rounds=12, seed=1, starts=STARTS, record=path).run()


def test_an_error_shows_in_each_round_and_marks_its_robot(tab, clumsy):
    assert clumsy.consoles["Clumsy"].count("ValueError:") == len(clumsy.errors["Clumsy"]) == 1
    with Replay(clumsy.replay) as replay:
        failures = [(tick.round, tick.time) for tick in replay if tick.tanks[1].errors]
    assert [round for round, _ in failures] == list(range(1, 13))

    open_paused(tab, clumsy.replay)
    tab.keyboard.press("]")
    expect_at(tab, 2, 0)
    mark = tab.locator(".scoreboard .error:visible")
    expect(mark).to_have_count(0)
    tab.keyboard.press("9")
    mark.click()
    expect_at(tab, *failures[1])
    expect(tab.locator(".console .text")).to_have_class(["text error"] * 2)
    expect(tab.locator(".console .error").last).to_contain_text("ValueError: lost in round 2")
    tab.keyboard.press("End")
    expect(tab.locator(".card tbody .name")).to_have_text(["Gunner", "Clumsyerrors"])


def test_hit_to_hit_stops_at_collisions_and_the_death(tab, clumsy):
    with Replay(clumsy.replay) as replay:
        ticks = list(replay.ticks(1))
    kinds = {tick.time: {event.kind for event in tick.events if event.tank == 1} for tick in ticks}
    collision = next(time for time in kinds if "HitRobot" in kinds[time])
    assert "HitByBullet" not in kinds[collision]
    open_paused(tab, clumsy.replay)
    tab.keyboard.press("Shift+T")
    stops = []
    for _ in range(15):
        tab.keyboard.press(".")
        stops.append(tab.evaluate("() => tankyard.player.tick"))
    assert collision in stops
    assert stops[-1] == next(tick.time for tick in ticks if not tick.tanks[1].alive)
    expect(tab.locator(".events")).to_contain_text("Death")


def test_debug_properties_end_with_their_round(clumsy):
    with Replay(clumsy.replay) as replay:
        assert {tick.round for tick in replay if tick.tanks[1].debug} == {1}


def test_the_round_box_takes_typing_and_a_reload_keeps_the_place(tab, clumsy):
    open_paused(tab, clumsy.replay)
    tab.get_by_label("Step forward").focus()
    tab.keyboard.press("Tab")
    tab.keyboard.type("11")
    tab.keyboard.press("Tab")
    expect(tab.locator("#speed")).to_be_focused()
    expect_at(tab, 11, 0)
    tab.keyboard.press("ArrowRight")
    expect(tab.locator("#speed-name")).to_have_text("2×")
    tab.keyboard.press("Tab")
    for key in "Shift+ArrowRight", "t":
        tab.keyboard.press(key)
    tab.reload()
    expect_at(tab, 11, 10)
    expect(value(tab, "clock")).to_have_text("10")
    expect(tab.locator("#speed-name")).to_have_text("2×")
    expect(tab.get_by_label("Play", exact=True)).to_be_visible()


def test_a_draw_is_nobodys_and_a_long_console_can_be_read_from_its_start(tab, tmp_path):
    Battle([Chatty, Target], rounds=2, seed=1, rules=Rules(inactivity_time=1), record=tmp_path / "draw").run()
    open_paused(tab, tmp_path / "draw")
    tab.keyboard.press("]")
    for _ in range(600):  # a round has its colour once the next has been drawn
        if tab.evaluate(STRIP_COLOUR)[0] == 0xD5:
            break
        tab.wait_for_timeout(50)
    tab.keyboard.press("ArrowLeft")
    expect(tab.locator(".banner")).to_have_text("Round 1 is a draw")
    assert tab.evaluate(STRIP_COLOUR) == [0xD5, 0xDB, 0xE6]
    lines, more = tab.locator(".console .text"), tab.get_by_role("button", name="Earlier lines are left out")
    expect(lines).to_have_count(300)
    for count in 600, 1000:
        more.click()
        tab.wait_for_function("count => document.querySelectorAll('.console .text').length >= count", arg=count)
    expect(lines.first).to_have_text("Chatty line 0")
    expect(more).to_be_hidden()


def test_halves_are_rounded_as_in_the_terminal(tab, tmp_path):
    totals = [679.5, 678.5 + 1e-9, 678.5, 0.5]
    zeros = dict.fromkeys(Score.__dataclass_fields__, 0)
    scores = [zeros | {"name": f"Tank {side}", "total": total} for side, total in enumerate(totals)]
    recorder = Recorder(tmp_path / "halves")
    recorder.start_battle(info(4))
    recorder.start_round(0)
    recorder.frames(memoryview(bytearray().join(raw_frames(4, ticks=200))))
    recorder.end_round(scores)
    recorder.end_battle({"scores": scores})
    recorder.close()
    open_paused(tab, tmp_path / "halves")
    tab.keyboard.press("End")
    for cells in ".card .total", ".side .score":
        expect(tab.locator(cells)).to_have_text([f"{total:.0f}" for total in totals])
