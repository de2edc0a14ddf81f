"""Refusing numbers that make no sense, by name."""

import functools
import math
import warnings
from numbers import Real
from pathlib import Path
from typing import Any

import tankyard
from tankyard.errors import SettingError, TankyardError, TankyardWarning
from tankyard.settings import check_range
from tankyard.text import nearest

LARGEST = 1e9  # in any unit: beyond this, rounding outgrows the precision that motions promise
SMALLEST = 1e-9  # of what must be above 0
SMALLEST_RADIUS = 1e-6  # m
LARGEST_SIDE = 1e5  # m


class WorldError(TankyardError):
    """A world was asked to do something that it cannot, as things stand."""


class PlacementError(WorldError, ValueError):
    """Something was placed on something else, or outside the world."""


def number(name: str, value: float) -> float:
    if type(value) is float and -LARGEST <= value <= LARGEST:
        return value
    if type(value) is not float and type(value) is not int and not isinstance(value, Real):
        raise SettingError(f"{name} must be a number, not {value!r}.")
    if not -LARGEST <= value <= LARGEST:
        wanted = f"within ±{LARGEST:g}" if abs(value) < math.inf else "a finite number"
        raise SettingError(f"{name} must be {wanted}, not {value}.")
    return float(value)


def point_of(target: Any) -> complex:
    """A pair of numbers, or the centre of an element or a zone."""
    try:
        x, y = target if type(target) is tuple else getattr(target, "position", target)
    except (TypeError, ValueError):
        raise SettingError(f"Expected an element, a zone or a point such as (1, 2), not {target!r}.") from None
    return complex(number("x", x), number("y", y))


@functools.lru_cache(maxsize=1000)
def is_users(filename: str) -> bool:
    """Whether some code is not ours. The bundled scenes count as users' code."""
    path = Path(filename)
    return not path.is_relative_to(Path(tankyard.__file__).parent) or path.parent.name == "scenes"


def check_handlers(kind: type, base: type) -> None:
    """Warn of a subclass's method that is spelt nearly as a handler which it does not have."""
    lacking = [name for name in vars(base) if name.startswith("on_") and getattr(kind, name) is getattr(base, name)]
    for name, method in vars(kind).items():
        is_candidate = name.lower().startswith("on") and callable(method) and not hasattr(base, name)
        if is_candidate and (meant := nearest(name, lacking, 0.75)):
            text = f"The world never calls {kind.__name__}.{name}. Did you mean {meant}?"
            warnings.warn(text, TankyardWarning, stacklevel=3)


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
