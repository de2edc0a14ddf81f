import numpy as np
import pytest
from pettingzoo.test import parallel_api_test
from rl.learning import gunner, named

from tankyard import Rules, TankyardError
from tankyard.rl import batch_env, parallel_env

pytestmark = pytest.mark.filterwarnings("error")
BRISK = {"frame_skip": 6, "rules": Rules(400, 400)}


@pytest.mark.parametrize(
    "options",
    [{}, {"players": 5, "actions": "discrete"}, {"players": 4, "teams": 2}, {"players": 3, "max_episode_steps": 9}],
)
def test_pettingzoos_checker_has_no_complaint(options):
    parallel_api_test(parallel_env(**options, **BRISK))


def whole_episode(env, seed):
    observations, _ = env.reset(seed=seed)
    steps, policy = [], gunner(env)
    while env.agents:
        observations, *rest = env.step({agent: policy(observations[agent]) for agent in env.agents})
        steps.append(({agent: seen.tolist() for agent, seen in observations.items()}, *rest))
    return steps


def test_a_seed_gives_the_same_whole_episode():
    env = parallel_env(4, radar="lock")
    assert whole_episode(env, 1) == whole_episode(env, 1) != whole_episode(env, 2)


def test_a_duel_is_zero_sum():
    rewards = np.array([list(step[1].values()) for step in whole_episode(parallel_env(radar="lock"), 1)])
    assert rewards.any()
    assert not rewards.sum(axis=1).any()


def test_teammates_know_each_other_share_rewards_and_have_a_leader():
    env = parallel_env(3, teams=[2, 1], radar="lock", starts=[(100, 100, 0), (200, 100, 0), (600, 400, 0)])
    steps = whole_episode(env, 1)
    seen = [named(env, np.array(observation)) for observation in steps[12][0].values()]
    assert [each["energy"] for each in seen] == [2, 1, 1]
    assert [(each["contact0.is_teammate"], each["contact1.is_teammate"]) for each in seen] == [(1, 0), (1, 0), (0, 0)]
    together = [(step[1]["tank_0"], step[1]["tank_1"]) for step in steps if len(step[1]) == 3]
    assert any(first for first, _ in together)
    assert all(first == second for first, second in together)


def test_each_battlefield_of_a_batch_is_a_parallel_environment():
    envs, policy = batch_env(2, 4, radar="lock", threads=2), gunner(parallel_env(4))
    observations, _ = envs.reset(seed=10)
    assert observations in envs.observation_space
    assert envs.action_space.shape == (2, 4, 4)
    for expected, expected_rewards, ended, _, _ in whole_episode(parallel_env(4, radar="lock"), 11):
        observations, rewards, terminated, _, info = envs.step(policy(observations))
        rows = [int(agent.removeprefix("tank_")) for agent in expected]
        assert observations[1, rows].tolist() == list(expected.values())
        assert rewards[1].tolist() == [expected_rewards.get(f"tank_{row}", 0) for row in range(4)]
        assert terminated[1].tolist() == [ended.get(f"tank_{row}", True) for row in range(4)]
    assert sorted(info["win"][1]) == [-1, 0, 0, 1]
    assert not envs.step(policy(observations))[2][1].any(), "the battlefield starts again when all are out"


def test_a_restored_state_brings_back_the_agents_that_played_then():
    env = parallel_env(3, radar="lock")
    env.reset(seed=1)
    state = env.get_state()
    whole_episode(env, 1)
    assert list(env.set_state(state)) == env.agents == env.possible_agents


def test_mistakes_are_explained():
    env = parallel_env(2)
    env.reset()
    for actions in {"tank_0": [0] * 5}, [[0] * 5] * 2:
        with pytest.raises(TankyardError, match="an action for each of"):
            env.step(actions)
    with pytest.raises(TankyardError, match="tank_1's action has a NaN"):
        env.step({"tank_0": [0] * 5, "tank_1": [np.nan] * 5})
    for teams in 1, 3, [2, 1], "two":
        with pytest.raises(TankyardError, match="teams must be"):
            parallel_env(4, teams=teams)
