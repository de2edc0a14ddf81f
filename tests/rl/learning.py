"""What the tests of the environments share."""

import importlib.util
import os

import gymnasium
import numpy as np
import pytest

from tankyard.rl import Network

DUEL, MELEE = "tankyard/Duel-v0", "tankyard/Melee-v0"


def make(env_id=DUEL, **options):
    return gymnasium.make(env_id, **options).unwrapped


def named(env, observation):
    return dict(zip(env.observation_names, observation.tolist(), strict=True))


def episode(env, seed, policy=None):
    """Every step's result, with random actions that come from the seed unless there is a policy."""
    observation, _ = env.reset(seed=seed)
    env.action_space.seed(seed)
    steps = []
    while not steps or not (steps[-1][2] or steps[-1][3]):
        observation, *rest = env.step(policy(observation) if policy else env.action_space.sample())
        steps.append((observation.tolist(), *rest))
    return steps


def random_network(interface, seed=0):
    counts = interface.level_counts
    outputs = {"continuous": len(counts), "discrete": int(np.prod(counts)), "multi_discrete": sum(counts)}
    sizes, random = (len(interface.scan_names), 16, outputs[interface.actions]), np.random.default_rng(seed)
    layers = [(random.normal(0, 0.6, sizes[at : at + 2][::-1]), random.normal(0, 0.2, sizes[at + 1])) for at in (0, 1)]
    return Network(layers, interface)


def gunner(env):
    """A policy that circles, keeps its gun on the nearest tank and fires. It needs radar="lock"."""
    aim = env.observation_names.index("contact0.aim")

    def policy(observation):
        turn = observation[..., aim]
        return np.stack(np.broadcast_arrays(1.0, 0.4, turn, 0.6 * (abs(turn) < 0.3)), -1)

    return policy


def needs(*libraries):
    """They are large, so a user may lack them. CI may not."""
    for name in libraries:
        if not importlib.util.find_spec(name):
            if os.environ.get("CI"):
                pytest.fail(f"{name} is not installed")
            pytest.skip(f"{name} is not installed", allow_module_level=True)


def steady(*action):
    """A frozen policy that always does the same."""
    return lambda observations: np.tile(action, (len(observations), 1))
