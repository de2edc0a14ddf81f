"""What the environments of every interface have in common."""

import math
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from tankyard.errors import SettingError
from tankyard.replay.recorder import TICKS_PER_SECOND
from tankyard.replay.reel import StrPath
from tankyard.rl import match
from tankyard.rl.batch import Batch
from tankyard.rl.options import REWARD_PARTS, Setup
from tankyard.rl.portable.interface import Interface
from tankyard.rl.portable.sight import BOUND
from tankyard.settings import check_range

MAX_BATTLEFIELDS = 2**20
MAX_THREADS = 256
_AUTORESETS = {
    AutoresetMode.NEXT_STEP: match.NEXT_STEP,
    AutoresetMode.SAME_STEP: match.SAME_STEP,
    AutoresetMode.DISABLED: match.DISABLED,
}
_MASK_NAMES = [f"_{part}" for part in REWARD_PARTS]


class BaseEnv:
    metadata: dict[str, Any] = {"render_modes": ["rgb_array"], "render_fps": TICKS_PER_SECOND}  # noqa: RUF012

    def _attach(self, batch: Batch) -> None:
        self._batch = batch
        self.interface: Interface = batch.interface
        """What a policy that is trained here depends on."""
        self.observation_names = batch.observation_names
        """The name of each number in an observation."""
        self.render_mode = batch.setup.options.render_mode
        self.metadata = self.metadata | {"render_fps": max(1, TICKS_PER_SECOND // self.interface.frame_skip)}

    def _new_observation_space(self) -> spaces.Space[Any]:
        return spaces.Box(-BOUND, BOUND, (len(self.observation_names),), np.float32)

    def _new_action_space(self) -> spaces.Space[Any]:
        counts = self.interface.level_counts
        if self.interface.actions == "continuous":
            return spaces.Box(-1, 1, (len(counts),), np.float32)
        return (
            spaces.Discrete(math.prod(counts)) if self.interface.actions == "discrete" else spaces.MultiDiscrete(counts)
        )

    def _observations(self) -> Any:
        return self._batch.observations

    def get_state(self) -> bytes:
        """Everything that decides what happens next, the random numbers included."""
        return self._batch.get_state()

    def set_state(self, state: bytes) -> Any:
        """Go back to a state of this environment, or of one with the same options, and return what is observed."""
        self._batch.set_state(state)
        return self._observations()

    def save_replay(self, path: StrPath) -> None:
        """Write the latest episode that has had a step, for `tankyard view`. Of several battlefields, the first."""
        self._batch.save_replay(path)

    def render(self) -> Any:
        return self._batch.pictures([0])[0] if self.render_mode else None


class BaseVectorEnv(BaseEnv, VectorEnv[Any, Any, Any]):
    """`tank_axes` is `()` for one learner, and otherwise `(learners,)`: it follows the axis for battlefields."""

    def __init__(
        self, setup: Setup, tank_axes: tuple[int, ...], num_envs: int, threads: int, autoreset_mode: AutoresetMode | str
    ) -> None:
        try:
            mode = AutoresetMode(autoreset_mode)
        except ValueError:
            names = ", ".join(repr(each.value) for each in AutoresetMode)
            raise SettingError(f"autoreset_mode must be one of {names}, not {autoreset_mode!r}.") from None
        check_range("num_envs", num_envs, 1, MAX_BATTLEFIELDS, whole=True)
        check_range("threads", threads, 1, MAX_THREADS, whole=True)
        self._attach(Batch(setup, (int(num_envs), *tank_axes), _AUTORESETS[mode], int(threads)))
        self.metadata["autoreset_mode"] = mode
        self.num_envs = num_envs = int(num_envs)
        self._all_have_info = np.ones(num_envs, np.bool_)
        self._resets_in_step = mode is AutoresetMode.SAME_STEP
        self.single_observation_space, self.single_action_space = (
            self._new_observation_space(),
            self._new_action_space(),
        )
        for count in tank_axes:
            self.single_observation_space = batch_space(self.single_observation_space, count)
            self.single_action_space = batch_space(self.single_action_space, count)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def reset(
        self, *, seed: int | list[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[np.float32], dict[str, Any]]:
        self._batch.reset(seed, (options or {}).get("reset_mask"))
        super().reset(seed=seed if isinstance(seed, int) else None)
        return self._observations(), {}

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        batch = self._batch
        batch.step(self.interface.as_continuous(actions, batch.shape))
        info: dict[str, Any] = dict.fromkeys(_MASK_NAMES, self._all_have_info.copy())
        for place, part in enumerate(REWARD_PARTS):
            info[part] = batch.parts[..., place]
        if self._resets_in_step:
            self._add_endings(info)
        return batch.observations, batch.rewards, batch.terminated, batch.truncated, info

    def _add_endings(self, info: dict[str, Any]) -> None:
        ended: Any = self._batch.terminated | self._batch.truncated
        if ended.ndim > 1:
            ended = ended.all(axis=1)
        if indexes := ended.nonzero()[0].tolist():
            final = np.empty(self.num_envs, object)  # it starts as Nones
            for index in indexes:
                final[index] = self._batch.final_observations[index].copy()
            last_info = {part: info[part] for part in REWARD_PARTS} | dict.fromkeys(_MASK_NAMES, ended)
            info |= {"final_obs": final, "_final_obs": ended, "final_info": last_info, "_final_info": ended}

    def render(self) -> Any:
        return tuple(self._batch.pictures(range(self.num_envs))) if self.render_mode else None

    def close_extras(self, **_: Any) -> None:
        if hasattr(self, "_batch"):  # Gymnasium before 1.3 also closes an environment whose options were refused
            self._batch.close()
