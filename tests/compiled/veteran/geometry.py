import math
from typing import NamedTuple

import numpy as np

BINS = 31
WEIGHTS = np.array([1.0, 0.5, 2.0])
POWERS = [1, 1.5, 3]


class Point(NamedTuple):
    x: float
    y: float = 0.0

    def distance(self, other):
        return math.hypot(other.x - self.x, other.y - self.y)

    def toward(self, angle, length=100):
        return Point(self.x + length * math.sin(angle), self.y + length * math.cos(angle))

    @property
    def corner(self):
        return min(self.x, self.y)


def clamp(value, low, high):
    return max(low, min(high, value))
