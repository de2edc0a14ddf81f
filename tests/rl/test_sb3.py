import importlib
import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from rl.learning import DUEL, episode


@pytest.fixture(autouse=True)
def sb3():
    if not importlib.util.find_spec("stable_baselines3"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Stable-Baselines3 is not installed")
    return importlib.import_module("tankyard.rl.sb3")


@pytest.mark.parametrize("limit", [None, 5])
def test_the_adapter_resets_in_the_same_step_and_hands_over_the_last_observation(sb3, limit):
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
        assert infos[1] == parts | {"TimeLimit.truncated": truncated}
    assert truncated == bool(limit)
    np.testing.assert_array_equal(observations[1], single.reset()[0])
    assert envs.get_attr("render_mode") == [None, None]
    envs.close()


@pytest.mark.parametrize("actions", ["continuous", "discrete", "multi_discrete"])
def test_a_models_network_acts_as_the_model_does(sb3, actions):
    from stable_baselines3 import PPO

    envs = sb3.TankVecEnv(DUEL, 8, actions=actions)
    model = PPO("MlpPolicy", envs, n_steps=8, n_epochs=2, learning_rate=0.01, seed=1).learn(128)
    observations = envs.reset()
    expected = model.predict(observations, deterministic=True)[0]
    np.testing.assert_allclose(sb3.network_of(model, envs.interface)(observations), expected, atol=1e-5)


def test_the_example_trains_exports_and_fights(tmp_path):
    example = Path(__file__).parents[2] / "examples" / "train_ppo.py"
    line = [sys.executable, example, "--steps", "1", "--rounds", "1"]
    assert "of 1 rounds against Spinner" in subprocess.check_output(line, cwd=tmp_path, text=True)
    assert (tmp_path / "champion" / "robot.py").is_file()
