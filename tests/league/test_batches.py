"""A battle in a tournament has the result that it has alone, whatever a robot keeps and wherever it keeps it."""

import shutil
import sys
import textwrap
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tankyard.samples
from tankyard import Battle, Entrant, Rules, Team
from tankyard.league import tournament
from tankyard.league.fixtures import Fixture
from tankyard.league.groups import Groups

# Whatever `state` gives shows in the robot's play, and at the end it tells which process it was in.
KEEPER = """\
from tankyard import AdvancedRobot
{top}
class Keeper(AdvancedRobot):
    def state(self):
{state}

    def run(self):
        while True:
            self.ahead(20 + 37 * self.state() % 150)
            self.turn_gun_right(360)
            self.turn_right(70)

    def on_scanned_robot(self, event):
        self.fire(3)

    def on_battle_ended(self, event):
        raise RuntimeError(open("/proc/self/stat").read().split()[0])
"""
COUNT = "{0} = getattr({1}, 'n', 0) + 1; return {0}"
SHARED = {
    "memory": ("", "self.memory['n'] = self.memory.get('n', 0) + 1; return self.memory['n']"),
    "a global": ("n = 0", "global n; n += 1; return n"),
    "its class": ("", COUNT.format("Keeper.n", "Keeper")),
    "a helper module": ("import helper", COUNT.format("helper.n", "helper")),
    "one imported late": ("", f"import helper\n{COUNT.format('helper.n', 'helper')}"),
    "random": ("from random import random; import random as r", "return 99 * (random() + r.Random().gauss(0, 1))"),
    "a library's random": ("import statistics", "return 99 * statistics.NormalDist().samples(1)[0]"),
    "NumPy's random": ("import numpy as np", "return 99 * (np.random.randn() + np.random.default_rng().random())"),
    "NumPy's, seeded": ("from numpy.random import seed, rand; seed(3)", "return 99 * rand()"),
    "its data": ("", "with open(self.data_dir / 'log', 'a') as log: log.write('x'); return log.tell()"),
    "a pickle": (
        "import pickle, helper",
        "back = pickle.loads(pickle.dumps(helper.Note()))\n" + COUNT.format("type(back).n", "type(back)"),
    ),
    "its quota": (
        "",
        "try:\n    with open(self.data_dir / 'log', 'ab') as log: log.write(bytes(99_999)); return log.tell() % 97\n"
        "except OSError: return 5",
    ),
}
ALONE = {
    "a standard module": ("import math", COUNT.format("math.n", "math")),
    "a class of ours": ("", COUNT.format("AdvancedRobot.n", "AdvancedRobot")),
    "a function of ours": ("from tankyard import is_near", COUNT.format("is_near.n", "is_near")),
    "a bundled robot": ("from tankyard.samples.duck import Duck", COUNT.format("Duck.n", "Duck")),
    "a package": ("import numpy", COUNT.format("numpy.linalg.n", "numpy.linalg")),
    "builtins": ("import builtins", COUNT.format("builtins.n", "builtins")),
    "the environment": ("import os", "os.environ['N'] = os.environ.get('N', '') + 'x'; return len(os.environ['N'])"),
    "a late import": ("", "if self.round_num < 1: return 1\nimport sys\n" + COUNT.format("sys.n", "sys")),
    "a thread": (
        "import concurrent.futures as c, itertools; pool, count = c.ThreadPoolExecutor(), itertools.count()",
        "return pool.submit(next, count).result()",
    ),
    "its home": (
        "import pathlib",
        "with open(pathlib.Path.home() / 'log', 'a') as log: log.write('x'); return log.tell()",
    ),
    "much memory": ("", "self.memory.setdefault('big', bytes(1200 * 2**20)); return 3"),
    "a long console": ("", "print('x' * 99_999); return 3"),
    "a hang in one round": ("", "while self.round_num == 1 and self.time > 0: pass\nreturn 3"),
}
HUNTER = Path(tankyard.samples.__file__).with_name("hunter.py")
OPTIONS = {"rounds": 3, "rules": Rules(inactivity_time=100), "data_quota": 1, "time_limit": 0.02}
UNTIMED = OPTIONS | {"time_limit": None}  # which spares each robot its trial battles


pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the robots tell their process by /proc")


@pytest.fixture
def keeper(write):
    def keeper(top, state, name="keeper"):
        write(f"{name}/helper.py", "class Note: pass")
        return write(f"{name}/robot.py", KEEPER.format(top=top, state=textwrap.indent(state, " " * 8))).parent

    return keeper


def same_as_alone(result, tmp_path, options=OPTIONS):
    """Return the processes in which each keeper played."""
    processes = {}
    for fixture, outcome in result.battles:
        shutil.rmtree(tmp_path / "data", ignore_errors=True)
        sides = [Entrant(each.entry, data_dir=tmp_path / "data" / each.name) for each in fixture.players]
        alone = Battle(sides, seed=fixture.seed, **options).run()
        assert (outcome.ticks, [side.total for side in outcome.sides]) == (alone.ticks, [s.total for s in alone.scores])
        for player, side in zip(fixture.players, outcome.sides, strict=True):
            told = [error.split()[-1] for _, error in side.errors if "RuntimeError" in error]
            processes.setdefault(player.name, []).extend(told)
    return processes


@pytest.mark.parametrize("way", SHARED)
def test_battles_share_a_process_and_nothing_else(way, keeper, tmp_path, confinement):
    result = tournament([keeper(*SHARED[way]), HUNTER], battles=4, seed=1, workers=1, **UNTIMED)
    processes = same_as_alone(result, tmp_path, UNTIMED)["keeper"]
    assert len(processes) == 4 and len(set(processes)) == 1
    assert len(result.standings[0].errors + result.standings[1].errors) == 1


@pytest.mark.parametrize("way", ALONE)
def test_a_robot_that_cannot_be_kept_apart_from_itself_plays_alone(way, keeper, tmp_path, confinement):
    robots = [keeper(*ALONE[way]), keeper(*SHARED["a global"], name="rival"), HUNTER]
    options = OPTIONS if way in ("a standard module", "a thread", "a hang in one round") else UNTIMED
    processes = same_as_alone(tournament(robots, battles=2, seed=1, workers=1, **options), tmp_path, options)
    assert len(set(processes["keeper"])) == 4 and len(set(processes["rival"])) == 3  # one for both against Hunter


@pytest.mark.parametrize("isolation", ["sandbox", "process"])
def test_copies_that_meet_never_share_a_process(keeper, tmp_path, isolation, request):
    if isolation == "sandbox":
        request.getfixturevalue("confinement")
    robots = [keeper(*SHARED["its data"], name=name) for name in "abc"]
    result = tournament(robots, format="melee", melee_size=3, battles=3, workers=1, isolation=isolation, **OPTIONS)
    processes = same_as_alone(result, tmp_path, OPTIONS | {"isolation": isolation})
    assert [len(set(each)) for each in processes.values()] == [1] * 3
    assert len({each[0] for each in processes.values()}) == 3


def test_a_file_that_is_kept_open_frees_its_old_share_of_the_quota_as_a_round_ends(keeper, tmp_path, confinement):
    state = """\
if self.round_num == 3 and not self.memory:
    (self.data_dir / "old").write_bytes(bytes(700_000))
    self.memory["file"] = open(self.data_dir / "old", "wb", buffering=0)
    self.memory["file"].write(b"new")
try:
    return (self.data_dir / "more").write_bytes(bytes(700_000)) if self.round_num == 4 and self.time < 9 else 1
except OSError:
    return 2"""
    options = UNTIMED | {"rounds": 6}
    result = tournament([keeper("", state), HUNTER], battles=2, seed=1, workers=1, **options)
    assert len(set(same_as_alone(result, tmp_path, options)["keeper"])) == 1


def test_teams_get_their_messages_in_a_batch(keeper, confinement):
    teams = ["Squad", Team("Keepers", [keeper(*SHARED["memory"])] * 2)]
    result = tournament(teams, format="teams", battles=4, rounds=2, seed=1, workers=1, time_limit=None)
    for fixture, outcome in result.battles:
        sides = [teams[each.name == "Keepers"] for each in fixture.players]
        alone = Battle(sides, rounds=2, seed=fixture.seed, rules=fixture.terms.rules, time_limit=None).run()
        assert [side.total for side in outcome.sides] == [score.total for score in alone.scores]


@given(st.lists(st.sets(st.integers(0, 60), min_size=2, max_size=3), max_size=80), st.booleans(), st.randoms())
def test_every_battle_is_played_once_however_many_a_worker_hands_back(line_ups, may_stop, chance):
    fixtures = [Fixture(None, tuple(players), 0, str(key)) for key, players in enumerate(line_ups * 3)]
    groups, played, under_way = Groups(fixtures, may_stop=may_stop), [], []
    while groups or under_way:
        if groups and (not under_way or chance.random() < 0.5):
            under_way.append(group := groups.take(workers=2))
            assert len({frozenset(each.players) for each in group}) == 1
        else:
            group = under_way.pop(chance.randrange(len(under_way)))
            played += group[: (count := chance.randint(1, len(group)))]
            groups.put_back(group[count:])
    assert sorted(played, key=lambda each: int(each.key)) == fixtures


def test_a_compiled_robot_plays_its_battles_at_once_as_it_does_alone(write, tmp_path, confinement):
    code = """\
from tankyard import CompiledRobot

class Keeper(CompiledRobot):
    turns: int = 0

    def tick(self):
        self.turns += 1
        self.set_ahead(self.random.uniform(-50, 150))
        self.set_turn_right(self.turns % 7)
        if self.time == 50:
            print(self.turns)

    def on_scanned_robot(self, event):
        self.set_fire(3 // (self.turns % 2))

    def on_battle_ended(self, event):
        raise RuntimeError(open("/proc/self/stat").read().split()[0])
"""
    result = tournament([write("keeper.py", code), "Hunter"], battles=4, seed=1, workers=1, **OPTIONS)
    processes = same_as_alone(result, tmp_path)["keeper"]
    assert len(processes) == 4 and len(set(processes)) == 1


def test_rounds_that_pass_without_python_lose_nothing(write, tmp_path, confinement):
    code = """\
from tankyard import CompiledRobot

class Keeper(CompiledRobot):
    compiled = {compiled}
    turns: int = 0
    stride: float = 0.0

    def start(self):
        self.stride = 100 / (self.round_num - 4) + self.turns % 50
        self.set_adjust_radar_for_gun_turn(True)

    def tick(self):
        self.turns += 1
        self.set_ahead(self.stride)
        self.set_turn_gun_right(20)
        if self.energy == 0 or self.time == 0:
            print(self.round_num, self.time, self.turns)

    def on_scanned_robot(self, event):
        self.set_fire(3)
"""
    robots = [write("keeper.py", code.format(compiled=True)), "Hunter"]
    options = {**OPTIONS, "rounds": 60}
    result = tournament(robots, battles=4, seed=1, workers=1, keep=tmp_path / "logs", **options)
    consoles = [file.read_text() for file in (tmp_path / "logs").rglob("*") if file.is_file()]
    write("keeper.py", code.format(compiled=False))
    for fixture, outcome in result.battles[:2]:
        alone = Battle([each.entry for each in fixture.players], seed=fixture.seed, isolation="none", **options).run()
        assert (outcome.ticks, [side.total for side in outcome.sides]) == (alone.ticks, [s.total for s in alone.scores])
        assert alone.consoles["Keeper"].replace(str(robots[0]), "keeper.py") in consoles
        assert "ZeroDivisionError" in alone.consoles["Keeper"]
