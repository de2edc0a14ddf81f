"""Refusing numbers that make no sense, by name."""

import math
from numbers import Real

from tankyard.errors import SettingError, TankyardError
from tankyard.settings import check_range

LARGEST = 1e9  # in any unit: beyond this, rounding outgrows the precision that motions promise
SMALLEST = 1e-9  # of what must be above 0
SMALLEST_RADIUS = 1e-6  # m
LARGEST_SIDE = 1e5  # m


class WorldError(TankyardError):
    """A world was asked to do something that it cannot, as things stand."""


class PlacementError(WorldError, ValueError):
    """Something was placed on something else, or outside the world."""


def number(name: str, value: float) -> float:
    if type(value) is not float and type(value) is not int and not isinstance(value, Real):
        raise SettingError(f"{name} must be a number, not {value!r}.")
    if not -LARGEST <= value <= LARGEST:
        wanted = f"within ±{LARGEST:g}" if abs(value) < math.inf else "a finite number"
        raise SettingError(f"{name} must be {wanted}, not {value}.")
    return float(value)


def positive(name: str, value: float, least: float = SMALLEST, most: float = LARGEST) -> float:
    if type(value) is float and least <= value <= most:
        return value
    if number(name, value) <= 0:
        raise SettingError(f"{name} must be above 0, not {value}.")
    return between(name, value, least, most)


def not_negative(name: str, value: float, cure: str = "") -> float:
    if type(value) is float and 0 <= value <= LARGEST:
        return value
    if number(name, value) < 0:
        raise SettingError(f"{name} cannot be negative, but is {value}. {cure}".strip())
    return float(value)


def between(name: str, value: float, least: float, most: float) -> float:
    check_range(name, number(name, value), least, most)
    return float(value)
