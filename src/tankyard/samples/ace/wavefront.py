"""A wave is every place at which a bullet may be: a circle that grows from where it was fired.

A direction on a wave is a guess factor. 0 is straight at the target, 1 is as far as the target could get by driving
on, and -1 is as far back. That lets a shot be compared with others, of any range and power.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tankyard.rules import HALF_TANK, normal_relative_angle
from tankyard.samples.ace.geometry import Point, direction


class Span(NamedTuple):
    """The guess factors from one to another."""

    low: float
    high: float


NO_SPAN = Span(math.inf, -math.inf)


@dataclass
class Wave:
    origin: Point
    fired: int  # the tick in which the shot was ordered
    power: float
    speed: float
    bearing: float  # the direction of guess factor 0
    escape_angle: float  # from there to guess factor 1. It is negative if the target was going anticlockwise
    linear_factor: float  # where the target would be hit if it drove straight on
    features: np.ndarray  # what the shooter saw as it aimed
    opinions: np.ndarray  # the bins of each part of a forecast, end to end, if one was made
    chances: np.ndarray  # the forecast, as a running total over the bins
    covered: Span  # the directions in which a bullet would have hit the target, so far
    is_real: bool = False  # or else it only shows what a shot in that tick would have done
    has_bullet: bool = False  # a real one's may have hit something

    def factor_of(self, angle: float) -> float:
        return normal_relative_angle(angle - self.bearing) / self.escape_angle

    def factor_at(self, place: Point) -> float:
        return self.factor_of(direction(self.origin, place))

    def angle_of(self, factor: float) -> float:
        return self.bearing + factor * self.escape_angle

    def radius(self, time: int) -> float:
        return (time - self.fired) * self.speed

    def has_passed(self, place: Point, time: int) -> bool:
        """Whether a tank that is there in this tick is safe from it from now on."""
        far_x, far_y = abs(place.x - self.origin.x) + HALF_TANK, abs(place.y - self.origin.y) + HALF_TANK
        radius = self.radius(time + 1)
        return radius > 0 and radius * radius > far_x * far_x + far_y * far_y

    def cover(self, span: Span, place: Point, time: int) -> Span:
        """Precise intersection: widen a span by the bullets that will hit a tank which is there in this tick.

        Bullets move before tanks do, so those are the ones whose next step touches its square. The outermost of them
        go through a corner, or start or end that step on a side.
        """
        inner, outer = self.radius(time), self.radius(time + 1)
        x, y = place.x - self.origin.x, place.y - self.origin.y
        if inner < 0 or (outer + 1.5 * HALF_TANK) ** 2 < x * x + y * y:
            return span
        for corner in range(4):
            side_x = x + (HALF_TANK if corner < 2 else -HALF_TANK)
            side_y = y + (HALF_TANK if corner % 2 else -HALF_TANK)
            if inner * inner <= side_x * side_x + side_y * side_y <= outer * outer:
                span = self._widen(span, side_x, side_y)
            radius = inner if corner in (0, 3) else outer  # so each side meets each circle once
            for sign in range(-1, 2, 2):  # a circle crosses a line twice
                if radius > abs(side_x):
                    crossing = sign * math.sqrt(radius * radius - side_x * side_x)
                    if abs(crossing - y) <= HALF_TANK:
                        span = self._widen(span, side_x, crossing)
                if radius > abs(side_y):
                    crossing = sign * math.sqrt(radius * radius - side_y * side_y)
                    if abs(crossing - x) <= HALF_TANK:
                        span = self._widen(span, crossing, side_y)
        return span

    def _widen(self, span: Span, x: float, y: float) -> Span:
        factor = self.factor_of(math.atan2(x, y))
        return Span(min(span.low, factor), max(span.high, factor))
