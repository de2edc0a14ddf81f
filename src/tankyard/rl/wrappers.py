"""Finding the wrappers around a single environment, which Gymnasium does not tell it of.

Two things in them would otherwise be silently wrong: Stable-Baselines3's `set_attr` puts an option on the outermost
wrapper, and the step limit of `gymnasium.make` counts outside the saved state.
"""

import inspect
import weakref
from collections.abc import Collection
from typing import Any

import gymnasium
from gymnasium.wrappers import TimeLimit

_MOST_BETWEEN = 3  # calls between one wrapper's and the next's
_LIBRARIES = "gymnasium.", "stable_baselines3."  # a user's own wrapper may use any name for its own ends


class Wrappers:
    def __init__(self) -> None:
        self._found: weakref.WeakSet[gymnasium.Wrapper[Any, Any, Any, Any]] = weakref.WeakSet()
        self.have_looked = False

    def look(self, env: object) -> None:
        """Among the callers of `reset` or `step`."""
        self.have_looked, frame, misses = True, inspect.currentframe(), -2
        while frame and misses <= _MOST_BETWEEN:
            caller = frame.f_locals.get("self") if frame.f_code.co_name in ("reset", "step") else None
            frame, misses = frame.f_back, misses + 1
            if isinstance(caller, gymnasium.Wrapper) and caller.unwrapped is env:
                self._found.add(caller)
                misses = 0

    def take_options(self, names: Collection[str]) -> dict[str, Any]:
        """Those that have been set on a wrapper."""
        theirs = [vars(each) for each in self._found if type(each).__module__.startswith(_LIBRARIES)]
        return {name: each.pop(name) for each in theirs for name in names if name in each}

    def set_elapsed_steps(self, steps: int) -> None:
        for wrapper in self._found:
            if isinstance(wrapper, TimeLimit):
                vars(wrapper)["_elapsed_steps"] = steps

    def __reduce__(self) -> tuple[Any, ...]:
        return Wrappers, ()
