"""Adding up the sides' scores, in a fixed order and without `sum`, whose last bit depends on Python's version."""

import functools
import math
import operator
from array import array
from collections.abc import Sequence
from typing import Any

from tankyard.battle.results import PLACES, POINTS
from tankyard.engine.state import Tank
from tankyard.robot.score import Score

_ENERGY = 100.0


class Tally:
    def __init__(self, sides: int) -> None:
        self._parts: list[dict[str, Any]] = [
            dict.fromkeys(POINTS, 0.0) | dict.fromkeys(PLACES, 0) for _ in range(sides)
        ]
        self._rounds = 0
        self.lost_rounds = [array("I") for _ in range(sides)]
        self.unshot_energy = [0.0] * sides

    def add_round(self, tanks: Sequence[Tank]) -> None:
        self._rounds += 1
        losers, damage = set(range(len(self._parts))), [0.0] * len(self._parts)
        for tank in tanks:
            parts = self._parts[tank.side]
            for part in parts:
                parts[part] += getattr(tank, part)
            damage[tank.side] += tank.bullet_damage
            if tank.firsts:
                losers.discard(tank.side)
        all_damage = math.fsum(damage)
        for side in losers:
            self.lost_rounds[side].append(self._rounds)
            self.unshot_energy[side] += max(0.0, _ENERGY - (all_damage - damage[side]))

    def scores(self, names: Sequence[str]) -> list[Score]:
        return [
            Score(name, functools.reduce(operator.add, (parts[part] for part in POINTS)), **parts)
            for name, parts in zip(names, self._parts, strict=True)
        ]
