"""Telling of opponents that go wrong. Nobody sees their consoles, and hours of training against one would be wasted."""

import warnings
from collections import Counter

from tankyard.battle.contestant import Contestant
from tankyard.errors import WARNING

_MOST_WARNINGS = 10  # for each opponent
_IS_SLOW = (
    "is too slow, and misses ticks. That weakens it, and a seed no longer repeats. "
    "Give the environment a larger time_limit, or time_limit=None."
)


class Conduct:
    def __init__(self) -> None:
        self._told: set[str] = set()
        self._counts: Counter[str] = Counter()
        self._untold: list[str] = []

    def take_faults(self, robot: Contestant, data_dir: str) -> bool:
        """Whether it has failed or missed a tick since the last call."""
        has_failed = bool(robot.missed_ticks or robot.failures or robot.removals)
        if robot.missed_ticks:
            self.note(robot.name, _IS_SLOW)
        for error in robot.errors:
            what = "has code that does nothing" if error.startswith(WARNING) else "failed"
            self.note(robot.name, f"{what}.\n{error.replace(data_dir, '<data_dir>')}")
        robot.missed_ticks = robot.failures = 0
        for kept in robot.errors, robot.removals, robot.reasons:
            kept.clear()
        return has_failed

    def note(self, name: str, what: str) -> None:
        if (text := f"The opponent {name} {what}") not in self._told and self._counts[name] < _MOST_WARNINGS:
            self._told.add(text)
            self._counts[name] += 1
            self._untold.append(text)

    def warn(self) -> None:
        """Only between steps, as a warning may be raised as an error."""
        while self._untold:
            warnings.warn(self._untold.pop(0), RuntimeWarning, stacklevel=1)
