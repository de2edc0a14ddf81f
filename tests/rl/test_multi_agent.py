import gymnasium
import numpy as np
import pytest
from pettingzoo.test import parallel_api_test
from rl.learning import episode, gunner, make, named

from tankyard import Rules, TankyardError
from tankyard.rl import Pool, batch_env, parallel_env

pytestmark = pytest.mark.filterwarnings("error")
BRISK = {"frame_skip": 6, "rules": Rules(400, 400)}


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"players": 5, "actions": "discrete"},
        {"players": 4, "teams": 2},
        {"players": 3, "max_episode_steps": 9},
        {"players": 3, "scripted": {"tank_0": "Hunter"}},
    ],
)
def test_pettingzoos_checker_has_no_complaint(options):
    with pytest.warns(UserWarning, match="no option 'options'"):  # it passes one on purpose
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


@pytest.mark.parametrize("opponent", ["hard", "Hunter"])
def test_a_scripted_seat_plays_as_an_opponent_does(opponent):
    env = parallel_env(scripted={"tank_1": opponent}, radar="lock", **BRISK)
    assert env.possible_agents == ["tank_0"]
    with make(opponent=opponent, radar="lock", **BRISK) as alone:
        expected = [step[:2] for step in episode(alone, 1, gunner(alone))]
    assert [(step[0]["tank_0"], step[1]["tank_0"]) for step in whole_episode(env, 1)] == expected
    env.close()


def test_any_seat_can_be_scripted_even_a_teammates():
    scripted = {"tank_0": "Spinner", "tank_2": Pool(["hard"])}
    starts = [(100, 100, 0), (200, 100, 0), (600, 400, 0), (700, 400, 0)]
    env = parallel_env(4, teams=2, scripted=scripted, starts=starts, observation="full")
    observations, infos = env.reset(seed=1)
    assert infos["tank_3"]["opponent"] == ("Spinner", "hard")
    seen = {agent: named(env, each) for agent, each in observations.items()}
    assert [(each["x"], each["contact0.is_teammate"]) for each in seen.values()] == [(-0.5, 1), (0.75, 1)]
    env.step({"tank_1": [1, 0, 0, 0, 0], "tank_3": [-1, 0, 0, 0, 0]})
    state = dict(zip(env.state_names, env.state(), strict=True))
    assert [8 * state[f"tank_{tank}.velocity"] for tank in (1, 3)] == [1, -1]
    assert all(state[f"tank_{tank}.velocity"] for tank in (0, 2))
    env.close()
    for wrong, message in (
        ({"tank_2": "hard"}, "no tank 'tank_2'"),
        ({"tank_0": "easy", "tank_1": "easy"}, "Every tank"),
    ):
        with pytest.raises(TankyardError, match=message):
            parallel_env(scripted=wrong)


def test_the_state_shows_every_tank_and_its_bullets():
    env = parallel_env(starts=[(200, 150, 90), (600, 450, 0)], frame_skip=32)
    env.reset(seed=1)
    env.step({"tank_0": [0, 0, 0, 1, 0], "tank_1": [0] * 5})
    assert env.state() in env.state_space
    state = dict(zip(env.state_names, env.state().tolist(), strict=True))
    expected = {
        "tank_0.x": -0.5,
        "tank_0.gun_sin": 1,
        "tank_0.energy": 0.97,
        "tank_1.y": 0.5,
        "tank_1.bullet0.known": 0,
    }
    expected |= {"tank_0.bullet0.x": 222 / 400 - 1, "tank_0.bullet0.step_x": 11 / 20, "tank_0.bullet0.power": 1}
    assert {name: state[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_self_play_is_the_batch_with_a_row_for_each_tank_and_takes_gymnasiums_wrappers(mode):
    options = {"players": 3, "radar": "lock", "autoreset_mode": mode, **BRISK}
    batch, flat = batch_env(2, **options), gymnasium.make_vec("tankyard/SelfPlay-v0", 6, **options)
    wrapped = gymnasium.wrappers.vector.RecordEpisodeStatistics(flat)
    wrapped = gymnasium.wrappers.vector.NormalizeReward(wrapped) if mode == "NextStep" else wrapped
    observations, policy, returns, ends = batch.reset(seed=1)[0], gunner(flat), np.zeros((2, 3)), 0
    assert wrapped.reset(seed=1)[0].tolist() == observations.reshape(6, -1).tolist()
    while ends < 3:
        seen, _, ended, _, info = wrapped.step(policy(observations).reshape(6, -1))
        observations, rewards, is_out, *_ = batch.step(policy(observations))
        returns += rewards
        assert seen.tolist() == observations.reshape(6, -1).tolist()
        assert (info["is_out"] == is_out.ravel()).all()
        assert (ended == is_out.all(axis=1).repeat(3)).all()
        if ended.any():
            assert info["episode"]["r"][ended] == pytest.approx(returns.ravel()[ended], abs=1e-3)
            returns[is_out.all(axis=1)], ends = 0, ends + 1
    with pytest.raises(TankyardError, match="multiple of 2"):
        gymnasium.make_vec("tankyard/SelfPlay-v0", 3)
