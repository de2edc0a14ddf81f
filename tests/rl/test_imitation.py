"""A robot's battles as observations and actions."""

import numpy as np
import pytest
from rl.learning import make, random_network

from tankyard import AdvancedRobot, Battle, Rules, TankyardError
from tankyard.rl import as_robot, demonstrations

BRISK = Rules(500, 400, inactivity_time=50)


@pytest.mark.parametrize("options", [{}, {"radar": "lock", "frame_skip": 3}, {"players": 3, "observation": "full"}])
def test_observations_and_rewards_are_those_of_an_environment(options):
    players, shown = options.get("players", 2), {name: options[name] for name in options.keys() - {"players"}}
    acting = make(**options | {"observation": "scans"}, opponent="Spinner", rules=BRISK)
    env, network = make(**options, opponent="Spinner", rules=BRISK), random_network(acting.interface)
    seen, sights, rewards, has_ended = acting.reset(seed=2)[0], [env.reset(seed=2)[0]], [], False
    while not has_ended:
        sight, reward, has_ended, *_ = env.step(action := network(seen))
        seen = acting.step(action)[0]
        sights.append(sight)
        rewards.append(reward)
    battle = Battle([as_robot(network), *["Spinner"] * (players - 1)], rounds=1, seed=2, rules=BRISK)
    [episode] = demonstrations(battle, **shown).episodes
    np.testing.assert_allclose(episode.observations[:-1], sights[:-1], atol=1e-5)
    assert episode.rewards.tolist() == pytest.approx(rewards)
    assert episode.terminations.tolist() == [False] * (len(rewards) - 1) + [True]
    env.close()
    acting.close()


def test_the_actions_make_an_agent_drive_and_shoot_as_the_robot_did():
    class Teacher(AdvancedRobot):
        def run(self):
            self.set_adjust_gun_for_robot_turn(True)
            self.set_adjust_radar_for_gun_turn(True)
            for lap in range(1000):
                self.set_max_velocity(8 - lap % 3)
                self.set_turn_right(77)
                self.set_turn_gun_left(50)
                self.set_turn_radar_right(100)
                self.set_fire(0.5 + lap % 3)
                self.ahead(90 if lap % 2 else -60)

    starts = [(400, 300, 0), (30, 30, 0)]
    [shown] = demonstrations(Battle([Teacher, "Duck"], rounds=1, seed=1, starts=starts)).episodes
    env = make(opponent="still", starts=starts)
    env.reset(seed=1)
    np.testing.assert_allclose(
        [env.step(action)[0] for action in shown.actions[:200]], shown.observations[1:201], atol=1e-3
    )
    assert shown.actions[0, 0] == -1, "it means to go at full speed, though it has only begun to"
    assert set(np.round(3 * shown.actions[:200, 3].astype(float), 3)) == {0, 0.5, 1.5, 2.5}


@pytest.mark.parametrize("actions", ["continuous", "discrete", "multi_discrete"])
def test_any_robot_of_a_battle_gives_arrays_that_fit_the_environments_spaces(actions, tmp_path):
    battle = Battle(["Squad", "Hunter"], rounds=2, seed=1, rules=BRISK)
    shown = demonstrations(battle, len(battle.entrants[0].members), actions=actions, radar="lock", contacts=1)
    shown.save(tmp_path / "hunter.npz")
    env, stored = make(actions=actions, radar="lock"), np.load(tmp_path / "hunter.npz")
    assert shown.interface == env.interface
    assert all(action in env.action_space for action in stored["actions"])
    assert all(seen in env.observation_space for seen in stored["next_observations"])
    assert (stored["terminals"].sum(), len(stored["observations"])) == (2, len(stored["actions"]))
    assert [len(each["obs"]) - len(each["acts"]) for each in shown.trajectories()] == [1, 1]


def test_a_broken_teacher_and_wrong_arguments_are_refused():
    class Broken(AdvancedRobot):
        def run(self):
            raise KeyError("lost")

    battle = Battle([Broken, "Hunter"], rounds=1, rules=BRISK)
    for arguments, message in (
        ({}, "(?s)Broken failed.*KeyError"),
        ({"robot": 2}, "0 to 1"),
        ({"rules": {}}, "no option"),
    ):
        with pytest.raises(TankyardError, match=message):
            demonstrations(battle, **arguments)
