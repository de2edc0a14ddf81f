"""Where figures go in a plot."""

import math
from collections.abc import Iterable

_ABOUT_SO_MANY_TICKS = 5


class Axis:
    """It spans `values`, widened to round numbers, and maps them to the positions from `start` to `end`."""

    def __init__(self, values: Iterable[float | None], start: float, end: float, least_step: float = 0.01) -> None:
        known = [value for value in values if value is not None] or [0.0]
        rough = max((max(known) - min(known)) / _ABOUT_SO_MANY_TICKS, least_step)
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
        first = math.floor(min(known) / step)
        last = max(first + 1, math.ceil(max(known) / step))
        self.ticks = [round(number * step, 6) for number in range(first, last + 1)]
        self._start, self._end = start, end

    def __call__(self, value: float) -> float:
        """What lies outside goes to the edge."""
        low, high = self.ticks[0], self.ticks[-1]
        return round(self._start + (self._end - self._start) * min(max((value - low) / (high - low), 0), 1), 2)
