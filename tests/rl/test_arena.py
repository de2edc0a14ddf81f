"""An environment and a battle are the same game, and a policy can go from one to the other."""

import gc
import itertools
import math
import shutil
import subprocess
import sys
from collections import deque
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from rl.learning import DUEL, episode, gunner, make, random_network

from tankyard import AdvancedRobot, Battle, Rules, TankyardError, Team
from tankyard.replay import Replay
from tankyard.rl import Frozen, Interface, Network, as_robot, export, load_policy, parallel_env

VERSION_1 = Path(__file__).parent / "version-1.npz"


def obeying(actions):
    """A robot that gives the orders which the docs say these actions stand for."""

    class Obeying(AdvancedRobot):
        def run(self):
            self.set_adjust_gun_for_robot_turn(True)
            self.set_adjust_radar_for_gun_turn(True)
            for drive, turn, gun, fire, radar in actions.tolist():
                self.set_ahead(math.copysign(100, drive))
                self.set_max_velocity(8 * abs(drive))
                self.set_turn_right(math.copysign(180, turn))
                self.set_max_turn_rate(10 * abs(turn))
                self.set_turn_gun_right(20 * gun)
                self.set_turn_radar_right(45 * radar)
                if fire > 0:
                    self.set_fire(3 * fire)
                self.execute()

    return Obeying


def course_of(path):
    with Replay(path) as replay:
        return [
            (
                [(t.x, t.y, t.heading, t.gun_heading, t.radar_heading, t.energy) for t in tick.tanks],
                tick.bullets,
                tick.events,
            )
            for tick in replay
        ]


@pytest.mark.parametrize("seed", [1, 2])
def test_the_same_orders_give_the_same_ticks_as_in_a_battle(seed, tmp_path):
    scripts = np.random.default_rng(seed).uniform(-1, 1, (3, 500, 5)).astype(np.float32).repeat(8, axis=1)
    rules = Rules(400, 400)
    env = parallel_env(3, rules=rules, record=True)
    env.reset(seed=seed)
    time = 0
    while env.agents:
        env.step(dict(zip(env.possible_agents, scripts[:, time], strict=True)))
        time += 1
    env.save_replay(tmp_path / "env.replay")
    robots = [obeying(script) for script in scripts]
    result = Battle(robots, rounds=1, seed=seed, rules=rules, record=tmp_path / "battle.replay").run()

    assert result.ticks == time
    assert course_of(tmp_path / "env.replay") == course_of(tmp_path / "battle.replay")[: time + 1]
    with Replay(tmp_path / "env.replay") as replay:
        assert [score["total"] for score in replay.scores] == [score.total for score in result.scores]


def logging(policy, log):
    def logged(observation):
        log.append(observation.tobytes())
        return policy(observation)

    return logged


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"radar": "lock", "frame_skip": 3},
        {"actions": "discrete", "frame_skip": 2},
        {"players": 5, "contacts": 3, "radar": "lock", "actions": "multi_discrete", "frame_skip": 2},
        {"players": 4, "teams": 2, "frame_skip": 4},
        {"players": 3, "starts": [(200, 200, 0), (300, 200, 0), (100, 200, 0)], "frame_skip": 5, "radar": "lock"},
    ],
)
def test_a_robot_sees_bit_for_bit_what_its_policy_saw_in_the_environment(options):
    rules = Rules(500, 400, inactivity_time=50)
    env = parallel_env(rules=rules, **options)
    networks = {agent: random_network(env.interface, seed) for seed, agent in enumerate(env.possible_agents)}
    trained, fought = ({agent: [] for agent in networks} for _ in range(2))
    observations, _ = env.reset(seed=3)
    while env.agents:
        actions = {agent: logging(networks[agent], trained[agent])(observations[agent]) for agent in env.agents}
        observations, *_ = env.step(actions)

    sides = [as_robot(logging(networks[agent], fought[agent]), env.interface) for agent in networks]
    if "teams" in options:
        sides = [Team("Red", sides[:2]), Team("Blue", sides[2:])]
    result = Battle(sides, rounds=1, seed=3, rules=rules, starts=options.get("starts")).run()
    assert not any(result.errors.values())
    for agent, seen in trained.items():
        assert len(seen) > 10
        assert fought[agent][: len(seen)] == seen


@pytest.mark.parametrize("rival", ["Starter", "Spinner", "Squad"])
def test_rewards_against_a_python_robot_add_up_to_a_battles_lead(rival):
    with make(opponent=rival, radar="lock") as env:
        steps = episode(env, 5, gunner(env))
    mine, theirs = Battle([as_robot(gunner(env), env.interface), rival], rounds=1, seed=5).run().scores
    assert sum(step[1] for step in steps) == pytest.approx(mine.total - theirs.total)


class Counting:
    count = 0

    def __call__(self, observation):
        self.count += 1
        return [0, 0, self.count % 7 / 7, 1, 0]


def with_variable():
    count = 0

    def policy(observation):
        nonlocal count
        count += 1
        return [0, 0, (count > 150) / 7, 1, 0]

    return policy


def with_history():
    history, clock = deque(maxlen=3), itertools.count()
    return lambda seen: history.append(seen[2]) or [0, 1, history[0] * (next(clock) % 2), 1, 0]


@pytest.mark.parametrize("new_policy", [Counting, lambda: Counting().__call__, with_variable, with_history])
def test_a_policy_remembers_nothing_of_other_rounds_or_entrants(new_policy, tmp_path):
    def afresh():
        return as_robot(new_policy(), Interface())()

    for name, robot in {"shared": as_robot(new_policy(), Interface()), "afresh": afresh}.items():
        Battle([robot, robot], rounds=2, seed=1, rules=Rules(inactivity_time=0), record=tmp_path / name).run()
    assert course_of(tmp_path / "shared") == course_of(tmp_path / "afresh")


def test_opponents_of_every_kind_share_a_field(write, tmp_path):
    file = write(
        "sitter.py", "from tankyard import Robot\nclass Sitter(Robot):\n    def run(self):\n        self.ahead(9)"
    )
    frozen = Frozen(lambda observations: np.tile([1, 1, 0, 0, 0], (len(observations), 1)))
    starts = [(100 * place, 300, 0) for place in range(1, 6)]
    options = {"opponent": ["hard", file, frozen, "Spinner"], "starts": starts, "max_episode_steps": 20, "record": True}
    envs = gymnasium.make_vec(DUEL, 2, players=5, **options)
    envs.reset(seed=1)
    for _ in range(20):
        observations = envs.step(np.zeros((2, 5)))[0]
    assert observations in envs.observation_space
    envs.save_replay(tmp_path / "mixed.replay")
    envs.close()
    with Replay(tmp_path / "mixed.replay") as replay:
        *_, last = replay
    moved = {tank.name: (tank.x, tank.y) != start[:2] for tank, start in zip(last.tanks, starts, strict=True)}
    assert moved == {"Agent": False, "Hard": True, "Sitter": True, "Frozen": True, "Spinner": True}


def test_a_broken_opponent_does_not_go_unnoticed():
    class Broken(AdvancedRobot):
        def run(self):
            raise KeyError("lost")

    with make(opponent=Broken) as env, pytest.warns(RuntimeWarning, match="(?s)Broken failed.*KeyError"):
        env.reset()


def test_an_unclosed_environment_that_is_collected_in_a_robots_turn_does_not_disturb_it():
    class Collector(AdvancedRobot):
        def run(self):
            while True:
                if self.time == 3:
                    forgotten.clear()
                    gc.collect()
                self.set_ahead(100 if self.time == 3 else 0)
                self.execute()

    forgotten = [make(opponent="Spinner")]
    forgotten[0].reset()
    with make(opponent=Collector, observation="full") as env:
        env.reset(seed=1)
        velocities = [env.step([0] * 5)[0][env.observation_names.index("contact0.velocity")] for _ in range(5)]
    assert velocities == [0, 0, 0, 1 / 8, 0]


def test_a_python_opponents_state_cannot_be_saved():
    with make(opponent="Duck") as env:
        env.reset()
        with pytest.raises(TankyardError, match="cannot be saved"):
            env.get_state()


def test_a_frozen_policy_plays_as_it_would_as_an_agent_and_can_be_replaced():
    both = parallel_env(radar="lock")
    policy, rival = gunner(both), Frozen(lambda observations: gunner(both)(observations) * [-1, 1, 1, 1])
    env = make(opponent=rival, radar="lock")
    steps = episode(env, 1, policy)
    seen, _ = both.reset(seed=1)
    for step in steps:
        seen, rewards, *_ = both.step({"tank_0": policy(seen["tank_0"]), "tank_1": rival.policy(seen["tank_1"])})
        assert (seen["tank_0"].tolist(), rewards["tank_0"]) == step[:2]
    rival.policy = lambda observations: np.zeros(4)
    env.reset()
    with pytest.raises(TankyardError, match=r"frozen opponent's policy .* shape \(1, 4\)"):
        env.step([0, 0, 0, 0])


def test_a_network_for_other_options_is_refused():
    network = random_network(make(frame_skip=2).interface)
    with pytest.raises(TankyardError, match="was trained with"):
        make(opponent=network)
    with pytest.raises(TankyardError, match=r"layer 2 needs weights of shape \(4, 16\)"):
        Network(network.layers, make(radar="lock").interface)
    with pytest.raises(TankyardError, match="cannot see the full state"):
        as_robot(network, make(observation="full").interface)


@pytest.mark.parametrize("isolation", ["sandbox" if sys.platform == "linux" else "process", "none"])
def test_an_exported_folder_fights_as_its_network_does(isolation, tmp_path):
    network = random_network(make(radar="lock", frame_skip=4).interface)
    folder = shutil.move(export(network, tmp_path / "my first net"), tmp_path / "moved")
    exported = Battle([folder, "Spinner"], rounds=2, seed=1, isolation=isolation, time_limit=None).run()
    direct = Battle([as_robot(Network.load(folder), name="MyFirstNet"), "Spinner"], rounds=2, seed=1).run()
    assert exported.scores == direct.scores
    assert exported.consoles["MyFirstNet"] == ""


def test_an_exported_folder_needs_only_numpy(tmp_path):
    export(random_network(make().interface), tmp_path)
    code = "import robot, sys; print(*{'numba', 'gymnasium', 'pettingzoo', 'torch', 'tankyard.rl'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).strip() == ""


def test_export_replaces_only_an_earlier_export(tmp_path, write):
    network = random_network(make().interface)
    export(network, export(random_network(network.interface, 1), tmp_path / "net"))
    np.testing.assert_array_equal(Network.load(tmp_path / "net").layers[0][0], network.layers[0][0])
    mine = write("mine/robot.py", "# a year's work")
    with pytest.raises(TankyardError, match="holds other files"):
        export(network, mine.parent)
    assert mine.read_text() == "# a year's work"


def test_a_folder_that_version_1_exported_fights_as_its_network_does(tmp_path):
    shutil.unpack_archive(VERSION_1.with_name("version-1-export.zip"), tmp_path)
    stored, direct = (
        Battle([robot, "Spinner"], rounds=1, seed=1, isolation="process", time_limit=None).run()
        for robot in (tmp_path, as_robot(load_policy(tmp_path), name="Old"))
    )
    assert (stored.scores, stored.errors["Old"]) == (direct.scores, [])


def test_a_stored_network_of_version_1_opens_and_a_damaged_one_is_explained(tmp_path):
    stored = VERSION_1.read_bytes()
    (tmp_path / "network.npz").write_bytes(stored)
    network = Network.load(tmp_path)
    assert (network.interface.radar, network.interface.frame_skip) == ("lock", 4)
    assert network(np.ones(32, np.float32)) == pytest.approx([0.32, 0.42, 0.52, 0.62])
    for damaged in b"", b"text", stored[:300], stored[:200] + b"\0" * 50 + stored[250:]:
        (tmp_path / "network.npz").write_bytes(damaged)
        with pytest.raises(TankyardError, match="cannot be read"):
            Network.load(tmp_path)
