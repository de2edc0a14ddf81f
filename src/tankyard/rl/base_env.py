"""What the environments of every interface have in common."""

import dataclasses
import math
from collections.abc import Mapping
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
from tankyard.rl.options import OPTION_NAMES, REWARD_PARTS, Setup
from tankyard.rl.portable.interface import Interface
from tankyard.rl.portable.sight import BOUND
from tankyard.rl.records import Record
from tankyard.settings import check_range

MAX_BATTLEFIELDS = 2**20
MAX_THREADS = 256
INTERFACE_MARK = "tankyard_interface"
_AUTORESETS = {
    AutoresetMode.NEXT_STEP: match.NEXT_STEP,
    AutoresetMode.SAME_STEP: match.SAME_STEP,
    AutoresetMode.DISABLED: match.DISABLED,
}
_MASK_NAMES = [f"_{part}" for part in REWARD_PARTS]


class BaseEnv:
    metadata: dict[str, Any] = {"render_modes": ["rgb_array"], "render_fps": TICKS_PER_SECOND}  # noqa: RUF012

    render_mode: str | None

    def _attach(self, batch: Batch) -> None:
        self._batch = batch
        self.interface: Interface = batch.interface
        """What a policy that is trained here depends on."""
        self.observation_names = batch.observation_names
        """The name of each number in an observation."""
        self.metadata = self.metadata | {"render_fps": max(1, TICKS_PER_SECOND // self.interface.frame_skip)}

    @property
    def records(self) -> dict[str, Record]:
        """How the learner has fared against each opponent, where they are drawn from a pool."""
        return dict(self._batch.records)

    def _marked(self, space: spaces.Space[Any]) -> spaces.Space[Any]:
        """A model is saved with its spaces, so it can later be told what it was trained on."""
        setattr(space, INTERFACE_MARK, dataclasses.asdict(self.interface))
        return space

    def _new_observation_space(self) -> spaces.Space[Any]:
        return self._marked(spaces.Box(-BOUND, BOUND, (len(self.observation_names),), np.float32))

    def _new_action_space(self) -> spaces.Space[Any]:
        counts = self.interface.level_counts
        if self.interface.actions == "continuous":
            return self._marked(spaces.Box(-1, 1, (len(counts),), np.float32))
        is_single = self.interface.actions == "discrete"
        return self._marked(spaces.Discrete(math.prod(counts)) if is_single else spaces.MultiDiscrete(counts))

    def _lone_news(self) -> dict[str, Any]:
        """For the `info` of an environment with one battlefield."""
        batch = self._batch
        news = {name: values.tolist()[0] for name, values in batch.news.items()}
        if isinstance(news.get("opponent"), list):
            news["opponent"] = tuple(news["opponent"])
        return news | {"win_rates": batch.win_rates()} if "opponent" in news and batch.ended[0] else news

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


def _option(name: str) -> property:
    def get(env: BaseEnv) -> Any:
        if name not in (given := env._batch.setup.given):
            raise AttributeError(f"This environment has no option {name!r}.")
        return given[name]

    def change(env: BaseEnv, value: Any) -> None:
        env._batch.change({name: value})

    return property(get, change, doc="An option. Assigning to it takes effect, or is refused.")


for _name in (*OPTION_NAMES, "threads", "autoreset_mode"):
    setattr(BaseEnv, _name, _option(_name))


def checked_options(options: object) -> dict[str, Any]:
    if not isinstance(options, Mapping | None):
        raise SettingError(f"The options of reset must be a dict, as in {{'opponent': 'hard'}}, not {options!r}.")
    return dict(options or {})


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
        setup.given |= {"threads": threads, "autoreset_mode": mode}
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
        options = checked_options(options)
        mask = options.pop("reset_mask", None)
        self._batch.reset(seed, options, mask)
        super().reset(seed=seed if isinstance(seed, int) else None)
        return self._observations(), self._news()

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        batch = self._batch
        batch.step(self.interface.as_continuous(actions, batch.shape))
        info: dict[str, Any] = dict.fromkeys(_MASK_NAMES, self._all_have_info.copy())
        for place, part in enumerate(REWARD_PARTS):
            info[part] = batch.parts[..., place]
        if batch.news:
            info |= self._news()
        terminated = self._terminated(info)
        if self._resets_in_step:
            self._add_endings(info, terminated | batch.truncated)
        return batch.observations, batch.rewards, terminated, batch.truncated, info

    def _terminated(self, info: dict[str, Any]) -> NDArray[np.bool_]:
        return self._batch.terminated

    def _news(self) -> dict[str, Any]:
        """As Gymnasium lays out a vector's `info`: each array has a mask, which says where it holds something."""
        batch, info, rows = self._batch, dict[str, Any](), self.num_envs // self._batch.count
        for name, values in batch.news.items():
            info[name], info[f"_{name}"] = values.repeat(rows, axis=0), self._all_have_info.copy()
        if "opponent" in info and batch.ended.any():
            ended, rates = batch.ended.repeat(rows), batch.win_rates()
            columns = np.multiply.outer(list(rates.values()), ended)
            info["win_rates"] = dict(zip(rates, columns, strict=True)) | {f"_{name}": ended for name in rates}
            info["_win_rates"] = ended
        return info

    def _add_endings(self, info: dict[str, Any], ended: Any) -> None:
        if ended.ndim > 1:
            ended = ended.all(axis=1)
        if indexes := ended.nonzero()[0].tolist():
            final = np.empty(self.num_envs, object)  # it starts as Nones
            for index in indexes:
                final[index] = self._batch.final_observations[index].copy()
            last_info = {name: ended if name.startswith("_") else values for name, values in info.items()}
            info |= {"final_obs": final, "_final_obs": ended, "final_info": last_info, "_final_info": ended}

    def render(self) -> Any:
        if not self.render_mode:
            return None
        rows = self.num_envs // self._batch.count
        return tuple(picture for picture in self._batch.pictures(range(self._batch.count)) for _ in range(rows))

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """As in Gymnasium's own vectors, but all battlefields share one value."""
        return (getattr(self, name),) * self.num_envs

    def set_attr(self, name: str, values: Any) -> None:
        """Change an option. As in Gymnasium's own vectors, a list or tuple has a value for each environment."""
        if isinstance(values, list | tuple):
            if len(values) != self.num_envs or any(each != values[0] for each in values):
                raise SettingError(
                    f"All battlefields share one {name}, so a list for set_attr must hold it {self.num_envs} times. "
                    "To meet several opponents, use a Pool."
                )
            values = values[0]
        self._batch.change({name: values})

    def close_extras(self, **_: Any) -> None:
        if hasattr(self, "_batch"):  # Gymnasium before 1.3 also closes an environment whose options were refused
            self._batch.close()
