"""Compiled in place of Python's own functions, where Numba's would give another result or fail to raise."""

import math
from collections.abc import Iterable
from typing import Any

_LARGEST_INT, _LARGEST_FRACTION = 2.0**63, 2.0**52


def fused_multiply_add(first: float, second: float, third: float) -> float:
    """Rounded only once. It is one instruction."""
    raise NotImplementedError


def _sqrt(x: float) -> float:
    if x < 0:
        raise ValueError("math domain error")
    return math.sqrt(x)


def _within_one(function: Any) -> Any:
    def checked(x: float) -> Any:
        if abs(x) > 1:
            raise ValueError("math domain error")
        return function(x)

    return checked


def _above_zero(function: Any) -> Any:
    def checked(x: float) -> Any:
        if x <= 0:
            raise ValueError("math domain error")
        return function(x)

    return checked


def _finite(function: Any) -> Any:
    def checked(x: float) -> Any:
        if math.isinf(x):
            raise ValueError("math domain error")
        return function(x)

    return checked


def _to_int(function: Any) -> Any:
    def checked(x: float) -> Any:
        if not abs(float(x)) < _LARGEST_INT:
            if math.isnan(x):
                raise ValueError("cannot convert float NaN to integer")
            raise OverflowError("cannot convert so large a float to an integer of 64 bits")
        return function(x)

    return checked


def _log(x: float, base: float | None = None) -> float:
    if x <= 0:
        raise ValueError("math domain error")
    return math.log(x) if base is None else math.log(x) / math.log(base)


def _exp(x: float) -> float:
    result = math.exp(x)
    if math.isinf(result) and not math.isinf(x):
        raise OverflowError("math range error")
    return result


def _pow(x: float, y: float) -> Any:
    if x < 0 and y % 1 > 0:
        raise ValueError("math domain error")
    return float(x) ** float(y)


def _fmod(x: float, y: float) -> float:
    if y == 0 or math.isinf(x):
        raise ValueError("math domain error")
    return math.fmod(float(x), float(y))


def _remainder(x: float, y: float) -> float:
    size = abs(float(y))
    rest = _fmod(abs(x), size)
    is_odd = _fmod(abs(x), 2 * size) >= size
    goes_up = rest > size - rest or (rest == size - rest and is_odd)
    return math.copysign(1.0, float(x)) * (rest - size if goes_up else rest)


def _hypot(x: float, y: float) -> float:
    """Python rounds it correctly, and the C library need not."""
    a, b = float(x), float(y)
    total = a * a + b * b
    if not 1e-200 < total < 1e200:
        return math.hypot(a, b)
    root = math.sqrt(total)
    larger, smaller = (a * a, b * b) if abs(a) > abs(b) else (b * b, a * a)
    lost = fused_multiply_add(a, a, -(a * a)) + fused_multiply_add(b, b, -(b * b)) + (larger - total + smaller)
    return root + (fused_multiply_add(-root, root, total) + lost) / (2 * root)


def round_to(x: float, digits: int) -> float:
    """As `round` does: by the exact value, of which the product may have been rounded to a half."""
    scale = math.pow(10.0, float(abs(digits)))
    scaled = x * scale if digits >= 0 else x / scale
    if not abs(scaled) < _LARGEST_FRACTION:
        return x
    whole = float(round(scaled))
    if abs(scaled - whole) == 0.5:
        lost = fused_multiply_add(x, scale, -scaled) if digits >= 0 else fused_multiply_add(-scaled, scale, x)
        whole = scaled + math.copysign(0.5, lost) if lost else whole
    return math.copysign(whole / scale if digits >= 0 else whole * scale, x)


def _dist(first: tuple[float, float], second: tuple[float, float]) -> float:
    (x, y), (other_x, other_y) = first, second
    return _hypot(x - other_x, y - other_y)


def _isclose(a: float, b: float, rel_tol: float = 1e-9, abs_tol: float = 0.0) -> bool:
    return a == b or (math.isfinite(a - b) and abs(a - b) <= max(rel_tol * max(abs(a), abs(b)), abs_tol))


def _any(values: Iterable[object]) -> bool:
    for value in values:  # noqa: SIM110
        if value:
            return True
    return False


def _all(values: Iterable[object]) -> bool:
    for value in values:  # noqa: SIM110
        if not value:
            return False
    return True


SUBSTITUTES: dict[Any, Any] = {
    **{math.sqrt: _sqrt, math.log: _log, math.exp: _exp, math.fmod: _fmod, math.hypot: _hypot, math.dist: _dist},
    **{math.isclose: _isclose, math.pow: _pow, math.remainder: _remainder, any: _any, all: _all},
    **{each: _within_one(each) for each in (math.asin, math.acos)},
    **{each: _above_zero(each) for each in (math.log2, math.log10)},
    **{each: _finite(each) for each in (math.sin, math.cos, math.tan)},
}
TO_INT: dict[Any, Any] = {each: _to_int(each) for each in (int, round, math.floor, math.ceil, math.trunc)}
"""For calls with one float."""
