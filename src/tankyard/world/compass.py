"""The game's compass: 0° is north, up the y axis, and angles grow clockwise."""

import math

from tankyard.compiling.jit import kernel

_QUARTERS = (1j, 1 + 0j, complex(0, -1), -1 + 0j)


@kernel
def unit_vector(degrees: float) -> complex:
    """Exact at multiples of 90°, so that a move due east changes no y."""
    quarters, rest = divmod(degrees, 90)
    radians = math.radians(rest)
    return _QUARTERS[int(quarters) % 4] * complex(math.cos(radians), -math.sin(radians))


def bearing_of(vector: complex) -> float:
    return absolute(math.degrees(math.atan2(vector.real, vector.imag)))


def absolute(degrees: float) -> float:
    """The same angle in [0, 360)."""
    return degrees % 360 % 360  # the first remainder of a tiny negative angle rounds up to 360


def relative(degrees: float) -> float:
    """The same angle in (-180, 180]."""
    degrees = math.remainder(degrees, 360)
    return 180.0 if degrees == -180 else degrees + 0.0
