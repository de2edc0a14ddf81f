"""Compiled or not, a robot plays the same battle."""

import json
import math
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pytest
from compiled import puppet
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from tankyard import Battle, Entrant, Rules
from tankyard.replay.spectator import Spectator

TWINS = Path(__file__).parents[2] / "benchmarks" / "twins"
VALUES = st.floats(-400, 400) | st.sampled_from([0.0, 300.0, math.inf, math.nan])


@settings(max_examples=12, phases=[Phase.generate])  # shrinking a refusal would compile it again and again
@given(
    script=st.lists(st.tuples(st.integers(0, puppet.ORDERS - 1), VALUES), max_size=25),
    priorities=st.lists(st.tuples(st.integers(0, len(puppet.EVENTS) - 1), st.integers(0, 99)), max_size=2),
    rivals=st.lists(st.sampled_from(["Hunter", "Rammer", "Spinner"]), min_size=1, max_size=3),
    seed=st.integers(0, 1000),
)
def test_any_orders_bring_the_same_readings_and_events(script, priorities, rivals, seed):
    # As text, since parameters of another kind, such as an empty list, would have the robot compiled again.
    params = {"script": json.dumps([*script, (9, 1.0), (4, 15.0)]), "priorities": json.dumps(priorities)}

    def play(robot_class):
        with tempfile.TemporaryDirectory() as data:
            entrant = Entrant(robot_class, "Puppet", params=params, data_dir=data)
            result = Battle([entrant, *rivals], rounds=2, seed=seed, rules=Rules(400, 400, 0.3)).run()
            assert not result.errors["Puppet"]
            return result.scores, result.ticks, result.consoles, np.load(Path(data, "notes.npy")).tolist()

    compiled = repr(play(puppet.Compiled))  # so that NaN equals NaN
    assert [compiled == repr(play(each)) for each in (puppet.Uncompiled, puppet.Plain)] == [True, True]


@pytest.mark.parametrize("isolation", ["none", "sandbox"])
def test_orbiter_has_the_plain_ones_scores(isolation):
    def totals(file):
        result = Battle([TWINS / file] * 3, rounds=5, seed=3, isolation=isolation, time_limit=None).run()
        return result.ticks, [(score.total, score.firsts) for score in result.scores]

    assert totals("compiled_orbiter.py") == totals("orbiter.py")


class Watcher(Spectator):
    def __init__(self):
        self.notes = []

    def painters(self):
        return {0}

    def note(self, tick, robot, kind, value):
        self.notes.append((tick, robot, kind, value))


def test_a_robot_of_many_parts_prints_shows_and_saves_the_same(tmp_path):
    veteran, uncompiled = Path(__file__).with_name("veteran"), tmp_path / "uncompiled"
    with (shutil.copytree(veteran, uncompiled) / "robot.py").open("a") as file:
        file.write("\n    compiled = False\n")

    def play(folder, data, *watchers):
        entrant = Entrant(folder, data_dir=tmp_path / data)
        result = Battle([entrant, "Hunter"], rounds=2, seed=1, isolation="none").run(spectators=watchers)
        assert not result.errors["Veteran"]
        return result.scores, result.consoles, np.load(tmp_path / data / "wins.npy").tolist()

    first, second = Watcher(), Watcher()
    assert play(veteran, "a", first) == play(uncompiled, "b", second) == play(veteran, "c")
    assert first.notes == second.notes
    assert {"console", "debug", "colors", "drawing"} <= {kind for _, _, kind, _ in first.notes}
    assert play(veteran, "a")[2] == [4]


ODDS_AND_ENDS = """
import numpy as np
from tankyard import CompiledRobot, HitWallEvent, ScannedRobotEvent

class Base(CompiledRobot):
    def twice(self, value=1):
        return 2 * value

class Odd(Base):
    speed: float | None = None
    numbers: list[int] = []

    def twice(self, value=2):
        return super().twice(value) + 1

    def tick(self):
        self.set_turn_radar_right(45)
        if self.time == 2:
            self.set_event_priority(HitWallEvent, 5)
            self.numbers += [4, 1, 3]
            del self.numbers[:1]
            self.numbers.insert(0, 9)
            print(self.twice(), self.speed == 3, self.speed or 8.0, np.clip(self.x, 0.0, 1.0), self.numbers.pop(1))
            print("%d %s" % (self.time, self.name), round(2.675, 2), self.x**3, self.get_event_priority(HitWallEvent))

    def on_status(self, event):
        for scan in self.scanned_robot_events:
            print(scan.name, scan.distance, len(self.all_events))
        if self.time > 16:
            self.clear_all_events()

    def on_scanned_robot(self, event):
        print(self.time, self.numbers)
"""


def test_the_queue_and_odds_and_ends_of_python_mean_the_same(write):
    files = write("a.py", ODDS_AND_ENDS), write("b.py", f"{ODDS_AND_ENDS}    compiled = False\n")
    first, second = (Battle([each, "Duck"], rounds=1, seed=1, isolation="none").run() for each in files)
    assert first.consoles == second.consoles and "Duck" in first.consoles["Odd"] and not first.errors["Odd"]
