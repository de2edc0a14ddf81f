"""Robots from files play a vector's battlefields in shared processes, with the results that they give alone."""

import tempfile
from pathlib import Path

import gymnasium
import numpy as np
import psutil
import pytest
from rl.learning import DUEL

from tankyard import Rules, TankyardError, Team
from tankyard.rl import Pool

pytestmark = [pytest.mark.filterwarnings("error"), pytest.mark.usefixtures("confinement")]
TWINS = Path(__file__).parents[2] / "benchmarks" / "twins"
BRISK = {"frame_skip": 7, "rules": Rules(400, 400), "max_episode_steps": 16}
WANDERER = """
    import random, tankyard
    {imports}
    class Wanderer(tankyard.TeamRobot):
        def run(self):
            self.memory["rounds"] = self.memory.get("rounds", 0) + 1
            while True:
                self.broadcast_message(self.time)
                self.set_turn_right(self.memory["rounds"] * random.random())
                self.set_ahead(100)
                self.execute()
                {then}
        def on_message_received(self, event):
            self.set_fire(1 + event.message % 3)
"""


def play(envs, steps=40):
    envs.action_space.seed(1)
    results = [envs.reset(seed=5)[0].tolist()]
    for _ in range(steps):
        results += [each.tolist() for each in envs.step(envs.action_space.sample())[:4]]
    return results


def processes():
    return len(psutil.Process().children(recursive=True))


@pytest.fixture
def wanderer(write):
    return lambda imports="", then="": write("wanderer.py", WANDERER.format(imports=imports, then=then))


@pytest.mark.parametrize(
    ("kind", "mode"), [("plain", "NextStep"), ("compiled", "SameStep"), ("team", "SameStep"), ("unsharing", "NextStep")]
)
def test_a_vector_plays_as_its_environments_do_one_by_one(kind, mode, wanderer):
    file = wanderer("import os" * (kind == "unsharing"))
    opponent = {"compiled": TWINS / "compiled_orbiter.py", "team": [Team("Two", [file, file]), "Hunter"]}.get(
        kind, file
    )
    options = {"opponent": opponent, "players": 2 + (kind == "team"), "time_limit": None, **BRISK}
    alone = gymnasium.vector.SyncVectorEnv([lambda: gymnasium.make(DUEL, **options)] * 3, autoreset_mode=mode)
    expected = play(alone)
    alone.close()
    before, envs = processes(), gymnasium.make_vec(DUEL, 3, autoreset_mode=mode, **options)
    assert play(envs) == expected == play(envs)
    assert processes() - before == {"team": 3, "unsharing": 3}.get(kind, 1)
    envs.close()
    assert processes() == before


def test_a_java_robot_plays_each_battlefield(java):
    envs = gymnasium.make_vec(DUEL, 2, opponent="sample.SpinBot", observation="full", time_limit=None, **BRISK)
    speeds = np.array(play(envs, 20)[1::4])[..., envs.observation_names.index("contact0.velocity")]
    envs.close()
    assert speeds.max(axis=0).tolist() == [5 / 8] * 2


def test_a_pool_of_robots_repeats_and_leaves_nothing_behind(wanderer, tmp_path, monkeypatch):
    pool = Pool([wanderer(), "hard", "Spinner"])
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    envs = gymnasium.make_vec(DUEL, 8, opponent=pool, **BRISK)
    assert play(envs, 60) == play(envs, 60)
    assert set(envs.records) == set(pool)
    envs.close()
    assert not list(scratch.glob("tankyard-*/*"))


def test_an_error_in_one_seat_is_told_and_spoils_only_that_episode(wanderer):
    envs = gymnasium.make_vec(DUEL, 6, opponent=wanderer(then="assert self.time != 2 or self.x < 200"), **BRISK)
    envs.reset(seed=1)
    with pytest.warns(RuntimeWarning, match=r"(?s)Wanderer failed.*wanderer\.py.*AssertionError"):
        *_, truncated, info = envs.step(np.zeros((6, 5)))
    assert 0 < info["opponent_failed"].sum() < 6
    assert not truncated.any()
    envs.close()


def test_an_error_as_a_round_starts_spoils_that_episode_and_not_the_one_before(write):
    code = "import tankyard\nclass Late(tankyard.Robot):\n    def run(self): assert self.round_num != 1\n"
    envs = gymnasium.make_vec(DUEL, 2, opponent=write("late.py", code), autoreset_mode="SameStep", max_episode_steps=2)
    envs.reset(seed=1)
    with pytest.warns(RuntimeWarning, match="Late failed"):
        infos = [envs.step(np.zeros((2, 5)))[4] for _ in range(6)]
    envs.close()
    failed = [np.any(info["final_info"].get("opponent_failed", False)) for info in infos[1::2]]
    assert failed == [False, True, False]


@pytest.mark.parametrize(
    "deed", ["while self.round_num == 0 and self.time == 9: pass", "self.time == 9 and __import__('os')"]
)
def test_when_a_shared_process_is_lost_its_episodes_are_truncated_and_training_goes_on(deed, wanderer):
    envs = gymnasium.make_vec(DUEL, 2, opponent=wanderer(then=deed), time_limit=0.004, **BRISK)
    envs.reset(seed=1)
    envs.step(np.zeros((2, 5)))
    with pytest.warns(RuntimeWarning, match="Wanderer could not go on"):
        *_, truncated, info = envs.step(np.zeros((2, 5)))
    assert truncated.all()
    assert info["opponent_failed"].all()
    for _ in range(2):
        *_, truncated, info = envs.step(np.zeros((2, 5)))
        assert not (truncated.any() or info["opponent_failed"].any())
    envs.close()


def test_a_robot_that_does_not_load_is_explained(write):
    envs = gymnasium.make_vec(DUEL, 4, opponent=write("broken.py", "import tankyard\nclass Broken(tankyard.Robot)\n"))
    with pytest.raises(TankyardError, match=r"(?s)broken\.py.*line 2"):
        envs.reset()
    envs.close()


def test_too_many_battlefields_for_a_robot_that_needs_a_process_each_are_refused_quickly(wanderer):
    before, envs = processes(), gymnasium.make_vec(DUEL, 201, opponent=wanderer("import os"))
    with pytest.raises(TankyardError, match=r"needs a process for each battlefield.*Lower num_envs"):
        envs.reset()
    assert processes() - before < 5
    envs.close()
