"""A Stable-Baselines3 training run in one file, from which it goes on as if it had not stopped."""

import io
import os
import pickle
import random
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import cloudpickle  # type: ignore[import-untyped]
import numpy as np
import torch
from stable_baselines3.common.vec_env import VecEnvWrapper

from tankyard.errors import SettingError
from tankyard.files import replacing
from tankyard.rl.batch import Batch

FORMAT_VERSION = 1


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    has_left_out_episodes = False

    def reducer_override(self, value: object) -> Any:
        if isinstance(value, Batch) and value.has_robots:
            self.has_left_out_episodes = True
            return value.reduced(None)
        if isinstance(value, VecEnvWrapper):  # `VecNormalize` would leave out what it wraps
            return object.__new__, (type(value),), vars(value) | {"class_attributes": None}, None, None, _fill_wrapper
        return super().reducer_override(value)


def _fill_wrapper(wrapper: Any, state: dict[str, Any]) -> None:
    vars(wrapper).update(state, class_attributes=dict.fromkeys(dir(type(wrapper))))


def save_checkpoint(model: Any, path: str | os.PathLike[str]) -> None:
    """The model, its replay buffer, its environment with wrappers, opponents and episodes, and the random numbers."""
    if not getattr(model, "env", None):
        raise SettingError("A checkpoint is of a Stable-Baselines3 model that has an environment. Use model.save.")
    chance = random.getstate(), np.random.get_state(), torch.get_rng_state(), model.action_space
    pickler = _Pickler(run := io.BytesIO())
    try:
        pickler.dump((type(model), model.env, getattr(model, "replay_buffer", None), chance))
    except (TypeError, pickle.PicklingError, RuntimeError) as error:
        raise SettingError(
            f"The environment cannot be saved ({error}). It must be in this process, and hold no open file."
        ) from None
    model.save(weights := io.BytesIO())
    with suppress(OSError):  # as model.save does; writing names any fault
        Path(path).parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as draft, zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("version", str(FORMAT_VERSION))
        archive.writestr("must_reset", "yes" * pickler.has_left_out_episodes)
        archive.writestr("model.zip", weights.getvalue())
        archive.writestr("run.pickle", run.getbuffer())


def load_checkpoint(path: str | os.PathLike[str]) -> Any:
    """The model, ready for `learn(..., reset_num_timesteps=False)`. Like any pickle, the file can run code."""
    try:
        with zipfile.ZipFile(path) as archive:
            if int(archive.read("version")) > FORMAT_VERSION:
                raise ValueError("it comes from a later tankyard, so upgrade this one")
            must_reset, weights, run = map(archive.read, ("must_reset", "model.zip", "run.pickle"))
    except (OSError, ValueError, KeyError, zipfile.BadZipFile, zlib.error) as error:
        raise SettingError(f"{path} cannot be read ({error}). Name a file that save_checkpoint wrote.") from None
    kind, env, replay_buffer, (pythons, numpys, torchs, action_space) = pickle.loads(run)
    model = kind.load(io.BytesIO(weights), env, force_reset=bool(must_reset), custom_objects={"seed": None})
    model.action_space = action_space
    if replay_buffer is not None:
        model.replay_buffer = replay_buffer
    random.setstate(pythons)
    np.random.set_state(numpys)
    torch.set_rng_state(torchs)
    return model
