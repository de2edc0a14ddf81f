"""Adding up the sides' scores, in a fixed order and without `sum`, whose last bit depends on Python's version."""

import functools
import operator
from collections.abc import Sequence
from typing import Any

from tankyard.battle.results import PLACES, POINTS
from tankyard.engine.state import Field, tanks
from tankyard.robot.score import Score


class Tally:
    def __init__(self, sides: int) -> None:
        self._parts: list[dict[str, Any]] = [
            dict.fromkeys(POINTS, 0.0) | dict.fromkeys(PLACES, 0) for _ in range(sides)
        ]

    def add_round(self, field: Field) -> None:
        for tank in tanks(field):
            parts = self._parts[tank.side]
            for part in parts:
                parts[part] += getattr(tank, part)

    def scores(self, names: Sequence[str]) -> list[Score]:
        return [
            Score(name, functools.reduce(operator.add, (parts[part] for part in POINTS)), **parts)
            for name, parts in zip(names, self._parts, strict=True)
        ]
