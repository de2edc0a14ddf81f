# ruff: noqa: E402 (the libraries are looked for before they are imported)

import runpy
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from rl.learning import DUEL, episode, needs, random_network

needs("stable_baselines3")

import torch
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize

from tankyard import TankyardError
from tankyard.rl import Pool, sb3

torch.set_num_threads(1)


@pytest.mark.parametrize("limit", [None, 5])
def test_the_adapter_resets_in_the_same_step_and_hands_over_the_last_observation(limit):
    options, action = {"frame_skip": 10, "opponent": "hard", "max_episode_steps": limit}, [0.2, 0.5, 0.3, 1, 1]
    single = gymnasium.make(DUEL, **options)
    expected = episode(single, 8, lambda _: action)
    envs = sb3.TankVecEnv(DUEL, 2, **options)
    envs.seed(7)
    envs.reset()
    for observation, reward, terminated, truncated, parts in expected:
        envs.step_async(np.array([action] * 2))
        observations, rewards, dones, infos = envs.step_wait()
        assert infos[1].pop("terminal_observation", observations[1]).tolist() == observation
        assert (rewards[1], dones[1]) == (pytest.approx(reward), terminated or truncated)
        statistics = infos[1].pop("episode", None)
        assert infos[1] == parts | {"TimeLimit.truncated": truncated}
    assert truncated == bool(limit)
    assert (statistics["r"], statistics["l"]) == (pytest.approx(sum(step[1] for step in expected)), len(expected))
    np.testing.assert_array_equal(observations[1], single.reset()[0])
    assert envs.get_attr("render_mode") == [None, None]
    envs.close()


@pytest.mark.parametrize("actions", ["continuous", "discrete", "multi_discrete"])
def test_a_models_network_acts_as_the_model_does(actions):
    envs = sb3.TankVecEnv(DUEL, 8, actions=actions)
    model = PPO("MlpPolicy", envs, n_steps=8, n_epochs=2, learning_rate=0.01, seed=1).learn(128)
    observations = envs.reset()
    expected = model.predict(observations, deterministic=True)[0]
    np.testing.assert_allclose(sb3.network_of(model, envs.interface)(observations), expected, atol=1e-5)


@pytest.mark.filterwarnings("error")
def test_the_library_finds_the_episodes_statistics_even_in_self_play():
    envs = sb3.TankVecEnv("tankyard/SelfPlay-v0", 6, players=3, max_episode_steps=4)
    model = PPO("MlpPolicy", envs, n_steps=8, batch_size=48, n_epochs=1).learn(48)
    assert [each["l"] for each in model.ep_info_buffer] == [4] * 12
    assert evaluate_policy(model, envs, 6, return_episode_rewards=True)[1] == [4] * 6


def test_set_attr_and_set_options_take_effect_or_are_refused():
    native, theirs = sb3.TankVecEnv(DUEL, 2), make_vec_env(lambda: gymnasium.make(DUEL), 2)
    for envs in native, theirs:
        envs.set_attr("opponent", Pool(["easy"]))
        envs.reset()
        assert envs.step(np.zeros((2, 5)))[3][1]["opponent"] == "easy"
        envs.set_options({"opponent": Pool(["hard"])})
        envs.reset()
        assert envs.reset_infos[1]["opponent"] == "hard"
        with pytest.raises(TankyardError, match="frame_skip cannot change"):
            envs.set_attr("frame_skip", 2)
            envs.reset()
    with pytest.raises(TankyardError, match="share one opponent"):
        native.set_attr("opponent", "easy", indices=0)


@pytest.mark.parametrize("kind", [PPO, DQN])
def test_a_run_goes_on_from_a_checkpoint_as_if_it_had_not_stopped(kind, tmp_path):
    pool = Pool(["easy", "hard"])
    envs = sb3.TankVecEnv(DUEL, 4, opponent=pool, actions="discrete", frame_skip=20, max_episode_steps=7)
    pool.add(random_network(envs.interface), name="old")
    options = {"n_steps": 8, "batch_size": 16} if kind is PPO else {"learning_starts": 8, "buffer_size": 200}
    model = kind("MlpPolicy", VecNormalize(VecFrameStack(envs, 2)), seed=1, **options).learn(64)
    sb3.save_checkpoint(model, tmp_path / "run.zip")
    model.learn(64, reset_num_timesteps=False)
    resumed = sb3.load_checkpoint(tmp_path / "run.zip").learn(64, reset_num_timesteps=False)
    torch.testing.assert_close(resumed.policy.state_dict(), model.policy.state_dict(), rtol=0, atol=0)
    assert resumed.get_env().get_attr("records") == model.get_env().get_attr("records")


def test_against_robots_a_checkpoint_resumes_with_new_episodes(tmp_path):
    model = PPO("MlpPolicy", sb3.TankVecEnv(DUEL, 2, opponent="Spinner"), n_steps=4, batch_size=8).learn(8)
    sb3.save_checkpoint(model, path := tmp_path / "run.zip")
    resumed = sb3.load_checkpoint(path).learn(8, reset_num_timesteps=False)
    assert resumed.num_timesteps == 16
    for each in model, resumed:
        each.get_env().close()
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(TankyardError, match="cannot be read"):
        sb3.load_checkpoint(path)


def run_example(name, monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / name), run_name="__main__")


def test_the_self_play_example_resumes_ranks_its_snapshots_and_fights(tmp_path, monkeypatch, capsys, confinement):
    for generations in 1, 2:
        run_example("self_play.py", monkeypatch, tmp_path, "--generations", generations, "--rollouts", 1, "--rounds", 1)
    said = capsys.readouterr().out
    assert [said.count(f"Generation {number},") for number in (1, 2)] == [1, 1]
    assert "snapshot-0002" in said
    assert "of 1 rounds against Surfer" in said


def test_the_example_trains_exports_and_fights(tmp_path, monkeypatch, capsys):
    run_example("train_ppo.py", monkeypatch, tmp_path / "champion", "--steps", 1, "--rounds", 1)
    assert "of 1 rounds against Spinner" in capsys.readouterr().out
    assert (tmp_path / "champion" / "robot.py").is_file()
