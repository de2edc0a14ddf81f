"""Making sure that an exported policy will act as the trained one does."""

from typing import Any

import numpy as np

from tankyard.errors import SettingError
from tankyard.rl.base_env import INTERFACE_MARK
from tankyard.rl.conversion.trained import Trained
from tankyard.rl.conversion.twin import Twin
from tankyard.rl.portable.interface import Interface
from tankyard.rl.portable.robot import TrainedPolicy

_STEPS, _EPISODE_STEPS = 240, 80
_TOLERANCE = 1e-4
_TIES = 1  # discrete choices that rounding may decide otherwise
_GIVE_THE_ENV = (
    "Give it an environment with the wrappers that it was trained under, as in "
    'policy_of(model, VecNormalize.load("statistics.pkl", env)).'
)


def interface_in(model: Any) -> Interface | None:
    """What a Stable-Baselines3 model was trained on, unless wrappers have replaced both its spaces."""
    marks = (getattr(space, INTERFACE_MARK, None) for space in (model.observation_space, model.action_space))
    return next((Interface(**mark) for mark in marks if mark), None)


def check_trained_in(model: Any, twin: Twin) -> None:
    """A saved model does not keep its wrappers, but it keeps its spaces and the last observations that it was shown."""
    if (interface := interface_in(model)) and interface != twin.interface:
        raise SettingError(f"The model was trained with {interface}, not with {twin.interface}. Give that one.")
    for what in "observation", "action":
        if (own := getattr(model, f"{what}_space")) != (given := getattr(twin, f"{what}_space")):
            raise SettingError(f"The model's {what}s are {own}, and the environment's are {given}. {_GIVE_THE_ENV}")
    are_raw = all(step.keeps_values for step in twin.observation_steps)
    if model._last_obs is not None:
        if are_raw and not _look_raw(model._last_obs, twin):
            raise SettingError(
                f"The model was trained on normalised or otherwise changed observations. {_GIVE_THE_ENV}"
            )
        if not are_raw and "VecNormalize" in twin.wrapper_names and _look_raw(model._last_obs, twin):
            raise SettingError("The model was trained on observations as they come. Give an env without VecNormalize.")
    elif model._last_original_obs is not None and are_raw:
        raise SettingError(
            "The model may have been trained under VecNormalize, and giving it a new env has wiped out the evidence. "
            "Load it without one, or with force_reset=False."
        )


def _look_raw(observations: Any, twin: Twin) -> bool:
    """In what the game gives, each sine and cosine lie on a circle."""
    names = twin.game.observation_names
    if (rows := np.reshape(observations, (len(observations), -1))).shape[1] < len(names):
        return False
    latest = rows[:, -len(names) :]
    sines = np.array([names.index(f"{part}_sin") for part in ("heading", "gun", "radar")])
    return bool(np.allclose(np.hypot(latest[:, sines], latest[:, sines + 1]), 1, atol=0.002))


def check_acts_alike(exported: TrainedPolicy, trained: Trained, twin: Twin) -> None:
    """The trained one plays through the wrappers, and the exported one must give the game what those do."""
    game, interface, gaps = twin.game, twin.interface, list[float]()
    twin.action_space.seed(0)
    while len(gaps) < _STEPS:
        observation, ours, theirs = twin.reset(seed=len(gaps)), exported.for_episode(), trained.for_episode()
        for step in range(1, _EPISODE_STEPS):
            action, expected = theirs(observation), interface.as_continuous(ours(game.first_observation()))
            explores = step % 4 == 0  # or a policy that stands still would see little
            observation, has_ended = twin.step(twin.action_space.sample() if explores else action)
            gaps += [] if explores else [np.abs(game.first_action().clip(-1, 1) - expected.clip(-1, 1)).max()]
            if has_ended:
                break
            if game.fields.steps[0] != step:
                raise SettingError(f"{_suspects(twin)} takes extra steps, which a robot would not. Use frame_skip.")
    if np.isnan(gaps).any():
        raise SettingError("The policy's actions hold NaN. The training has diverged.")
    is_discrete = twin.action_space.dtype.kind != "f"
    if sum(gap > _TOLERANCE for gap in gaps) > _TIES * is_discrete:
        raise SettingError(
            f"The policy was not exported, as its actions would be off by up to {max(gaps):.2g}. "
            f"{_suspects(twin)} does more than an export can carry. That is a function of the observation and of "
            "`memory`, with no random draws, under wrappers that normalise, stack, select, scale or clip."
        )


def _suspects(twin: Twin) -> str:
    return " or ".join(["The policy", *(f"the wrapper {name}" for name in twin.wrapper_names)])
