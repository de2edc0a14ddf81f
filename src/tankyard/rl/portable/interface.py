"""The settings on which a policy depends: the shape of what it sees, and of what it answers."""

import functools
import itertools
from dataclasses import dataclass, fields
from numbers import Integral
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tankyard.errors import SettingError

from .sight import ContactView, OwnView

LEVELS = {
    "drive": (-1.0, 0.0, 1.0),
    "turn": (-1.0, 0.0, 1.0),
    "gun": (-1.0, -0.2, 0.0, 0.2, 1.0),
    "fire": (0.0, 1 / 3, 1.0),
    "radar": (-1.0, 0.0, 1.0),
}
"""The parts of an action, in order, and the values among which a discrete action chooses."""


@dataclass(frozen=True)
class Interface:
    """Every environment has one, as `env.unwrapped.interface`. Its fields are options of the environment."""

    observation: Literal["scans", "full"] = "scans"
    contacts: int = 1
    radar: Literal["manual", "lock"] = "manual"
    actions: Literal["continuous", "discrete", "multi_discrete"] = "continuous"
    frame_skip: int = 1

    def __post_init__(self) -> None:
        """It may have been typed, or read from a file."""
        for field in fields(self):
            value, choices = getattr(self, field.name), get_args(field.type)
            if not (value in choices if choices else isinstance(value, Integral) and int(value) > 0):
                wanted = f"one of {', '.join(choices)}" if choices else "a whole number above 0"
                raise SettingError(f"An interface's {field.name} must be {wanted}, not {value!r}.")

    @functools.cached_property
    def action_names(self) -> list[str]:
        return [name for name in LEVELS if name != "radar" or self.radar == "manual"]

    @functools.cached_property
    def level_counts(self) -> list[int]:
        return [len(LEVELS[name]) for name in self.action_names]

    @functools.cached_property
    def scan_names(self) -> list[str]:
        """The names of the numbers that a robot can know."""
        own = [field[0] for field in OwnView._fields_]
        return own + [f"contact{place}.{field[0]}" for place in range(self.contacts) for field in ContactView._fields_]

    @functools.cached_property
    def combinations(self) -> NDArray[np.float32]:
        """What each discrete action stands for."""
        return np.array(list(itertools.product(*(LEVELS[name] for name in self.action_names))), np.float32)

    def as_continuous(self, actions: ArrayLike, batch: tuple[int, ...] = ()) -> NDArray[Any]:
        """An array of this `batch` shape of actions, checked, as continuous ones. It does not look for NaN."""
        shape = batch if self.actions == "discrete" else (*batch, len(self.action_names))
        try:
            given = np.asarray(actions)
        except ValueError:
            raise SettingError(f"Actions must have the shape {shape}, and these have rows of unequal length.") from None
        if given.shape != shape:
            parts = "one whole number" if self.actions == "discrete" else ", ".join(self.action_names)
            raise SettingError(f"Actions must have the shape {shape}, not {given.shape}. An action is {parts}.")
        if given.dtype.kind not in "fiub":
            raise SettingError(f"Actions must be numbers, not {given.dtype.name}.")
        return given if self.actions == "continuous" else self._look_up(given)

    def _look_up(self, choices: NDArray[Any]) -> NDArray[np.float32]:
        is_single = self.actions == "discrete"
        counts = [len(self.combinations)] if is_single else self.level_counts
        try:
            if choices.dtype.kind == "f" and not np.all(np.isfinite(choices) & (choices == np.trunc(choices))):
                raise ValueError
            whole = choices.astype(np.intp, copy=False)
            flat = np.ravel_multi_index((whole,) if is_single else tuple(np.moveaxis(whole, -1, 0)), counts)
        except ValueError:
            highest = counts[0] - 1 if is_single else [count - 1 for count in counts]
            raise SettingError(f"Discrete actions must be whole numbers from 0 to {highest}, not {choices}.") from None
        return np.asarray(self.combinations.take(flat, axis=0))
