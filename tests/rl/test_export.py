"""Policies of every kind go back to the arena, and act there as they did in training."""

# ruff: noqa: E402 (the libraries are looked for before they are imported)

import copy
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium import wrappers
from rl.learning import DUEL, needs

needs("stable_baselines3", "sb3_contrib", "onnx", "onnxruntime")

import torch
from sb3_contrib import RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO, SAC
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack, VecNormalize

from tankyard import Battle, Rules, TankyardError
from tankyard.rl import Interface, OnnxPolicy, as_robot, export, load_policy, parallel_env, policy_of
from tankyard.rl.sb3 import TankVecEnv, network_of

GAME = {"radar": "lock", "frame_skip": 6}
SMALL = Rules(400, 400, inactivity_time=20)
torch.set_num_threads(1)


def trained(kind, env, **options):
    if kind in (SAC, DQN):
        options |= {"learning_starts": 8, "buffer_size": 100, "batch_size": 8, "train_freq": 4}
    else:
        options |= {"n_steps": 8} | ({} if kind is A2C else {"batch_size": 8, "n_epochs": 1})
    options["policy_kwargs"] = {"net_arch": [16]} | ({"lstm_hidden_size": 8} if kind is RecurrentPPO else {})
    policy = "MlpLstmPolicy" if kind is RecurrentPPO else "MlpPolicy"
    return kind(policy, env, learning_rate=0.02, seed=1, **options).learn(32)


def vector(**options):
    return TankVecEnv(DUEL, 2, **GAME, **options)


def single(*layers, **options):
    env = gymnasium.make(DUEL, **GAME, **options)
    for layer in layers:
        env = layer(env)
    return env


def rounds_of(policy, rounds=2):
    """What it sees and does in each round of a real battle."""
    logs = []

    class Logged(OnnxPolicy):
        def for_episode(self):
            act, log = super().for_episode(), []
            logs.append(log)
            return lambda seen: log.append((seen, act(seen))) or log[-1][1]

    result = Battle(
        [as_robot(Logged(policy.model, policy.interface)), "Hunter"], rounds=rounds, seed=1, rules=SMALL
    ).run()
    assert not any(result.errors.values())
    assert len(logs) == rounds
    return logs


class Replayed(gymnasium.Env):
    """It shows a round's observations again, and notes the actions that reach it."""

    def __init__(self, log, like):
        self.observation_space, self.action_space = like.observation_space, like.action_space
        self.sights, self.actions = [seen for seen, _ in log], []

    def reset(self, seed=None, options=None):
        return self.sights[0], {}

    def step(self, action):
        self.actions.append(action)
        return self.sights[len(self.actions) % len(self.sights)], 0.0, False, False, {}


def assert_acts_as(model, policy, wrap=lambda env: DummyVecEnv([lambda: env])):
    for log in rounds_of(policy):
        replayed = Replayed(log, single(actions=policy.interface.actions))
        envs, state = wrap(replayed), None
        observations = envs.reset()
        for _ in log:
            actions, state = model.predict(observations, state, deterministic=True)
            observations = envs.step(actions)[0]
        assert len(log) > 10
        np.testing.assert_allclose([action for _, action in log], replayed.actions, atol=1e-5, rtol=0)


@pytest.mark.parametrize(
    ("kind", "actions"),
    [
        (PPO, "continuous"),
        (A2C, "multi_discrete"),
        (DQN, "discrete"),
        (SAC, "continuous"),
        (RecurrentPPO, "continuous"),
    ],
)
def test_each_kind_acts_in_battle_as_it_does_under_its_normalisation_and_frame_stack(kind, actions, tmp_path):
    def wrap(env):
        loaded = VecNormalize.load(tmp_path / "statistics.pkl", VecFrameStack(env, 3))
        loaded.training = False
        return loaded

    model = trained(kind, VecNormalize(VecFrameStack(vector(actions=actions), 3)))
    model.save(tmp_path / "model.zip")
    model.get_env().save(tmp_path / "statistics.pkl")
    policy = policy_of(kind.load(tmp_path / "model.zip"), wrap(vector(actions=actions)))
    assert policy.model == policy_of(model).model
    assert_acts_as(model, load_policy(export(policy, tmp_path / "robot")), lambda env: wrap(DummyVecEnv([lambda: env])))


class Reversed(gymnasium.ObservationWrapper):
    def observation(self, observation):
        return observation[::-1].copy()


class Bonus(gymnasium.Wrapper):
    def step(self, action):
        observation, reward, *rest = self.env.step(action)
        return observation, reward + 1, *rest


def test_gymnasiums_wrappers_and_the_users_own_are_carried(tmp_path):
    def wrapped(env, statistics=None):
        normalising = wrappers.NormalizeObservation(Reversed(Bonus(env)))
        if statistics:
            normalising.obs_rms, normalising.update_running_mean = statistics, False
        clipped = wrappers.TransformObservation(normalising, lambda seen: seen.clip(-2, 2), None)
        return wrappers.RescaleAction(wrappers.FrameStackObservation(clipped, 2), np.float32(0), np.float32(4))

    model = trained(PPO, Monitor(env := wrapped(single()), str(tmp_path / "log")))
    statistics = env.get_wrapper_attr("obs_rms")
    before = copy.deepcopy(vars(statistics)), env.unwrapped.get_state(), torch.get_rng_state()
    policy = policy_of(model)
    np.testing.assert_equal((vars(statistics), env.unwrapped.get_state()), before[:2])
    assert torch.equal(torch.get_rng_state(), before[2])
    assert_acts_as(model, policy, lambda env: DummyVecEnv([lambda: wrapped(env, statistics)]))
    with pytest.raises(TankyardError, match=r"cannot do the work of .*NormalizeObservation.* Use policy_of"):
        network_of(model, env.unwrapped.interface)


@pytest.mark.parametrize("convert", [network_of, policy_of])
@pytest.mark.parametrize(
    "wrapped",
    [
        lambda: VecNormalize(vector()),
        lambda: VecFrameStack(vector(), 2),
        lambda: single(wrappers.NormalizeObservation),
        lambda: single(lambda env: wrappers.RescaleAction(env, np.float32(0), np.float32(1))),
        lambda: single(Reversed),
    ],
)
def test_a_loaded_model_without_its_wrappers_is_refused(convert, wrapped, tmp_path):
    trained(PPO, wrapped()).save(tmp_path / "model.zip")
    with pytest.raises(TankyardError, match="wrappers that it was trained under"):
        convert(PPO.load(tmp_path / "model.zip"), Interface(**GAME))


def test_a_models_past_is_checked_against_what_is_given(tmp_path):
    trained(PPO, VecNormalize(vector())).save(normalised := tmp_path / "normalised.zip")
    trained(PPO, VecNormalize(vector(), norm_obs=False)).save(raw := tmp_path / "raw.zip")
    with pytest.raises(TankyardError, match="trained on normalised"):
        policy_of(PPO.load(normalised), VecNormalize(vector()))  # its statistics have not been loaded
    with pytest.raises(TankyardError, match="may have been trained under VecNormalize"):
        network_of(PPO.load(normalised, vector()))
    with pytest.raises(TankyardError, match=r"trained with .*frame_skip=6"):
        network_of(PPO.load(raw), Interface(radar="lock"))
    assert network_of(PPO.load(raw)).interface == Interface(**GAME)


class Nine(gymnasium.ActionWrapper):
    def __init__(self, env):
        super().__init__(env)
        self.action_space = gymnasium.spaces.Discrete(9)

    def action(self, action):
        return np.array([action // 3 - 1, action % 3 - 1, 0.1, 1], np.float32)


def test_a_users_own_discrete_actions_are_carried():
    model = trained(DQN, single(Nine))
    assert_acts_as(model, policy_of(model), lambda env: DummyVecEnv([lambda: Nine(env)]))


class Twice(gymnasium.Wrapper):
    def step(self, action):
        self.env.step(action)
        return self.env.step(action)


class Cubed(gymnasium.ObservationWrapper):
    def observation(self, observation):
        return observation**3


@pytest.mark.parametrize("wrapper", [Twice, Cubed, lambda env: wrappers.DelayObservation(env, 1)])
def test_a_wrapper_that_cannot_be_carried_is_refused_by_name(wrapper):
    with pytest.raises(TankyardError, match=f"wrapper {type(env := single(wrapper)).__name__}"):
        policy_of(torch.nn.Linear(32, 4), env)


class Recurrent(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.core, self.head = torch.nn.GRU(32, 8, 2), torch.nn.Linear(8, 4)

    def forward(self, observations, state):
        outputs, state = self.core(observations[None], state)
        return self.head(outputs[0]), state

    @staticmethod
    def first_state(count):
        return torch.full((2, count, 8), 0.5)


def test_a_plain_module_is_exported_with_its_vectors_normalisation():
    torch.manual_seed(1)
    module = torch.nn.Sequential(torch.nn.Linear(32, 16), torch.nn.Dropout(), torch.nn.GELU(), torch.nn.Linear(16, 135))
    envs = wrappers.vector.NormalizeObservation(gymnasium.make_vec(DUEL, 50, actions="discrete", **GAME))
    envs.reset(seed=1)
    for _ in range(20):
        envs.step(envs.action_space.sample())
    sights, actions = zip(*rounds_of(policy_of(module, envs), 1)[0], strict=True)
    assert module.training
    envs.update_running_mean = False
    assert module.eval()(torch.tensor(envs.observations(np.array(sights)))).argmax(1).tolist() == list(actions)
    assert len(set(actions)) > 1


def test_a_recurrent_module_starts_each_round_afresh():
    module = Recurrent()
    for log in rounds_of(policy_of(module, Interface(**GAME), memory=Recurrent.first_state)):
        outputs = module.head(
            module.core(torch.tensor(np.array([[seen] for seen, _ in log])), module.first_state(1))[0]
        )
        np.testing.assert_allclose([action for _, action in log], outputs[:, 0].detach().clip(-1, 1), atol=1e-5, rtol=0)


def test_a_recurrent_opponent_has_a_memory_for_each_episode_and_that_is_in_the_state():
    policy = policy_of(Recurrent(), Interface(**GAME), memory=Recurrent.first_state)
    envs = gymnasium.make_vec(DUEL, 3, opponent=policy, max_episode_steps=6, autoreset_mode="SameStep", **GAME)
    both = parallel_env(**GAME)
    envs.reset(seed=1)
    for seed in 3, None:
        (seen, _), rival = both.reset(seed=seed), policy.for_episode()
        for _ in range(6):
            state = envs.get_state()
            envs.step(np.ones((3, 4)))
            envs.set_state(state)
            observations, *_, info = envs.step(np.ones((3, 4)))
            seen = both.step({"tank_0": np.ones(4), "tank_1": rival(seen["tank_1"])})[0]
            np.testing.assert_allclose(info.get("final_obs", observations)[2], seen["tank_0"], atol=1e-4)


class Forgetful(torch.nn.Module):
    count = 0

    def forward(self, observations):
        self.count += 1  # tracing takes it for a constant
        return observations[:, :4] + self.count % 2


def test_what_is_no_policy_is_explained(tmp_path):
    interface, nan = Interface(**GAME), torch.nn.Linear(32, 4)
    nan.bias.data[0] = torch.nan
    for mistake, message in (
        (lambda: policy_of(Forgetful(), interface), "would be off by"),
        (lambda: policy_of(torch.nn.Linear(32, 7), interface), r"action of 4 numbers, not \(7,\)"),
        (lambda: policy_of(torch.nn.Linear(9, 4), interface), "cannot be multiplied"),
        (lambda: policy_of(nan, interface), "diverged"),
        (lambda: policy_of(nan), "Give the environment"),
        (lambda: export(nan, tmp_path), "policy_of"),
        (lambda: OnnxPolicy(b"text", interface), "cannot be read as an ONNX model"),
        (lambda: OnnxPolicy(policy_of(torch.nn.Linear(32, 4), interface).model, Interface()), r"shape \(2, 5\)"),
    ):
        with pytest.raises(TankyardError, match=message):
            mistake()


def test_the_folder_fights_confined_and_needs_no_pytorch(tmp_path, confinement):
    model = trained(PPO, vector())
    policy = policy_of(Recurrent(), Interface(**GAME), memory=Recurrent.first_state)
    folder = export(policy, export(network_of(model), tmp_path / "policy"))
    assert not (folder / "network.npz").exists()
    confined, direct = (
        Battle([robot, "Hunter"], rounds=2, seed=1, rules=SMALL, time_limit=None).run()
        for robot in (folder, as_robot(policy))
    )
    assert (confined.scores, confined.consoles["Policy"]) == (direct.scores, "")
    code = "import robot, sys; print(*{'numba', 'gymnasium', 'torch', 'onnx', 'tankyard.rl'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=folder, text=True).strip() == ""
