import math
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scripted import fight, play, robot

import tankyard
from tankyard import Entrant, HitWallEvent, RateControlRobot, Robot, Rules, Team, TeamRobot, WinEvent
from tankyard.replay.spectator import Input, Spectator

IN_LINE = [(400, 100, 0), (400, 300, 90)]


def test_turning_to_a_direction_goes_the_short_way():
    def run(self):
        self.turn_to(350)
        assert (self.heading, self.time) == approx((350, 1), abs=1)
        self.turn_gun_to(90)
        self.turn_radar_to(-90)
        assert (self.heading, self.gun_heading, self.radar_heading) == approx((350, 90, 270))

    play(run, Robot)


def test_a_scan_tells_where_the_robot_is():
    scans = []
    play(Robot.scan, Robot, starts=IN_LINE, on_scanned_robot=lambda self, event: scans.append(event))
    (scan,) = scans
    assert (scan.name, scan.x, scan.y, scan.distance, scan.bearing, scan.heading) == ("Target", 400, 300, 200, 0, 90)


def test_a_bullet_stays_current_while_its_robot_sleeps_and_after_its_slot_is_reused():
    def run(self):
        assert self.fire(1) is None
        self.turn_radar_right(45 * 30)
        fired_at, bullet = self.time, self.fire(1)
        self.turn_radar_right(45 * 3)
        assert (bullet.is_active, bullet.victim, bullet.y) == (True, None, 100 + 17 * (self.time - fired_at))
        self.turn_gun_right(180)
        ended = (bullet.is_active, bullet.victim, bullet.y)
        assert ended == (False, "Target", 287)
        for _ in range(400):
            self.fire(0.1)
        assert (bullet.is_active, bullet.victim, bullet.y) == ended

    play(run, Robot, starts=IN_LINE)


def test_memory_lasts_through_the_rounds_and_random_comes_from_the_seed():
    def run(self):
        self.memory["rounds"] = self.memory.get("rounds", 0) + 1
        print(self.memory["rounds"], self.round_num, self.num_rounds, self.random.random())

    first, again, other = (fight(robot(run=run), rounds=3, seed=seed).consoles["Subject"] for seed in (1, 1, 2))
    assert [line[:5] for line in first.splitlines()] == ["1 0 3", "2 1 3", "3 2 3"]
    assert first == again != other
    assert len({line[6:] for line in first.splitlines()}) == 3


def test_a_rate_control_robot_keeps_its_rates():
    def run(self):
        self.set_velocity_rate(-3)
        self.set_turn_rate(2)
        self.set_gun_rotation_rate(5)
        self.set_radar_rotation_rate_radians(-0.1)
        for _ in range(10):
            self.execute()
        assert (self.velocity, self.heading, self.gun_heading) == approx((-3, 20, 70))
        assert self.radar_heading == approx(70 - math.degrees(1))

    play(run, RateControlRobot)


def test_conditions_priorities_and_the_queue():
    seen = []

    def run(self):
        def third():
            seen.append(("test", [type(event).__name__ for event in self.all_events]))
            return self.time == 3

        self.add_custom_event(third)
        self.wait_for(lambda: self.time == 3)
        self.remove_custom_event(third)
        self.execute()
        self.set_event_priority(HitWallEvent, 500)
        self.set_event_priority(WinEvent, 5)
        assert (self.get_event_priority(HitWallEvent), self.get_event_priority(WinEvent)) == (99, 100)

    result = play(run, on_custom_event=lambda self, event: seen.append((event.name, event.time)))
    assert seen == [("test", ["StatusEvent"])] * 3 + [("third", 3)]
    assert "0 to 99" in result.consoles["Subject"] and "WinEvent is fixed" in result.consoles["Subject"]


def test_the_end_of_a_round_is_told_to_the_living_and_the_dead():
    def tell(self, event):
        print(type(event).__name__, getattr(event, "rank", ""))
        self.ahead(1)

    handlers = {f"on_{name}": tell for name in ("win", "death", "round_ended", "battle_ended")}

    def shoot(self):
        while True:
            self.fire(3)

    result = fight(robot(name="A", run=shoot, **handlers), robot(name="B", **handlers), starts=IN_LINE, rounds=2)
    told = {name: [line.split()[0][:-5] for line in text.splitlines()] for name, text in result.consoles.items()}
    assert told["A"] == ["RoundEnded", "Win"] * 2 + ["BattleEnded"]
    assert told["B"] == ["RoundEnded", "Death"] * 2 + ["BattleEnded"]
    assert "BattleEndedEvent 1" in result.consoles["A"] and "BattleEndedEvent 2" in result.consoles["B"]


def test_an_error_in_a_handler_is_told_once_and_one_in_run_drains_the_robot():
    energies = []

    def on_status(self, event):
        energies.append(self.energy)
        raise KeyError("again")

    def run(self):
        self.execute()
        return 1 / 0

    result = fight(robot(run=run, on_status=on_status), rounds=3)
    assert energies[:3] == [100, 100, 0]
    assert [error.splitlines()[-1] for error in result.errors["Subject"]] == [
        "KeyError: 'again'",
        "ZeroDivisionError: division by zero",
    ]
    assert result.consoles["Subject"].count("KeyError: 'again'") == 1
    assert result.scores[1].firsts == 3


plain_data = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text() | st.binary(),
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(st.integers() | st.text(), inner),
    max_leaves=8,
)


@settings(max_examples=40)
@given(plain_data)
def test_plain_data_reaches_teammates_and_params_unchanged(value):
    got = []
    sender = robot(TeamRobot, "Sender", run=lambda self: self.broadcast_message(self.params["value"]))
    listener = robot(TeamRobot, on_message_received=lambda self, it: got.append((it.time, it.sender, it.message)))
    fight(Team("Us", [Entrant(sender, params={"value": value}), listener]), listener, rules=Rules(inactivity_time=0))
    assert repr(got) == repr([(1, "Sender", value)])


@pytest.mark.parametrize(
    ("send", "words"),
    [
        (lambda self: self.broadcast_message(self), "not plain data"),
        (lambda self: self.broadcast_message("x" * 40_000), "32768 bytes at most"),
        (lambda self: self.send_message("Target", 1), "not on your team"),
        (lambda self: [self.broadcast_message(1) for _ in range(2000)], "1000 messages in a tick"),
    ],
)
def test_a_bad_message_is_refused(send, words):
    result = fight(Team("Us", [robot(TeamRobot, run=send), robot(TeamRobot, "Mate")]), robot(name="Target"))
    assert words in result.errors["Subject"][0]


def test_hidden_names_hide_enemies_only():
    names = set()
    looker = robot(
        TeamRobot, run=lambda self: self.turn_radar_right(360), on_scanned_robot=lambda self, it: names.add(it.name)
    )
    fight(Team("Us", [looker, robot(TeamRobot, "Mate")]), robot(name="Secret"), rules=Rules(hide_names=True), rounds=2)
    assert names == {"Mate", "#3"}


class Watcher(Spectator):
    ticks_per_batch = 1

    def __init__(self):
        self.notes, self.keys = [], [Input("key_pressed", key="w"), Input("mouse_clicked", x=1, y=2, button=1)]

    def note(self, *note):
        self.notes.append(note)

    def painters(self):
        return [0]

    def inputs(self):
        keys, self.keys = self.keys, []
        return keys


def test_painting_leaves_no_trace():
    def run(self):
        self.set_colors("Dark Green", (255, 0, 0), "#ABC")
        while True:
            self.set_debug_property("leg", self.time)
            self.set_fire(1)
            self.ahead(self.random.uniform(-100, 100))
            self.turn_right(30)

    def on_paint(self, graphics):
        graphics.circle(self.x, self.y, 20, "red")
        self.random.random()
        self.set_ahead(5000)
        self.set_fire(3)
        self.set_stop()
        self.add_custom_event(lambda: True)
        if self.time == 5:
            self.execute()

    entrants = [robot(run=run, on_paint=on_paint, on_custom_event=lambda self, event: self.back(9)), "Spinner"]
    watcher = Watcher()
    watched = tankyard.Battle(entrants, rounds=2, seed=3).run(spectators=[watcher])
    unwatched = tankyard.Battle(entrants, rounds=2, seed=3).run()
    assert (watched.scores, watched.ticks) == (unwatched.scores, unwatched.ticks)
    assert "in on_paint" in watched.errors["Subject"][0]
    assert (0, 0, "colors", {"body": "#006400", "gun": "#ff0000", "radar": "#aabbcc"}) in watcher.notes
    assert (0, 0, "debug", {"leg": "0"}) in watcher.notes
    assert [tick for tick, _, kind, _ in watcher.notes if kind == "drawing"][:50] == list(range(50))


def test_keys_and_the_mouse_reach_robots_that_handle_them():
    listener = robot(
        on_key_pressed=lambda self, event: print(event.key), on_mouse_clicked=lambda self, it: print(it.x, it.button)
    )
    result = tankyard.Battle([listener, "Spinner"], rounds=1).run(spectators=[Watcher()])
    assert result.consoles["Subject"] == "w\n1 1\n"


def test_prints_go_to_the_console_and_the_streams_are_put_back(capsys):
    streams = sys.stdout, sys.stderr
    result = play(lambda self: (print("out"), print("err", file=sys.stderr)))
    assert result.consoles["Subject"] == "out\nerr\n"
    assert (sys.stdout, sys.stderr) == streams and capsys.readouterr().out == ""


def test_every_public_member_has_a_docstring():
    for cls in RateControlRobot, tankyard.Bullet, tankyard.Graphics:
        assert [name for name in dir(cls) if name[0] != "_" and not getattr(cls, name).__doc__] == []


def test_a_handler_can_be_swapped_during_the_round():
    def run(self):
        self.on_hit_wall = lambda event: print("first")
        self.ahead(1000)
        self.on_hit_wall = lambda event: print("second")
        self.back(1000)

    assert fight(robot(Robot, run=run)).consoles["Subject"] == "first\nsecond\n"
