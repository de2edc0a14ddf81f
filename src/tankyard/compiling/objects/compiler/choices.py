"""Functions whose code depends on the kinds of their arguments. Each chooser returns the plain function to compile."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types

from tankyard.compiling.objects.compiler import lists
from tankyard.compiling.objects.compiler.kinds import fits, without_none
from tankyard.compiling.objects.dialect import RefusalError


def _is_in(_: Any, holder: Any) -> Any:
    """Numba would round 1.5 to look for it among ints."""
    return lists.find_among if isinstance(without_none(holder), types.List | types.UniTuple) else _in


def _in(value: Any, holder: Any) -> Any:
    return value in holder


def _like_list(like: Any, new: Any) -> Any:
    like = without_none(like)
    are_lists = isinstance(like, types.List) and isinstance(new, types.List)
    return lists.converted if are_lists and like != new and fits(new.dtype, like.dtype) else _second


def _second(_: Any, second: Any) -> Any:
    return second


def _reversed(items: Any) -> Any:
    if isinstance(items, types.RangeType):
        return _reversed_range
    return _reversed_items if isinstance(without_none(items), types.Array | types.List) else _reversed_copy


def _reversed_range(numbers: range) -> range:
    return range(numbers.start + (len(numbers) - 1) * numbers.step, numbers.start - numbers.step, -numbers.step)


def _reversed_items(items: Any) -> Any:
    return items[::-1]


def _reversed_copy(items: Any) -> Any:
    return list(items)[::-1]


def _dimensions(*kinds: Any) -> tuple[int, ...]:
    return tuple(getattr(without_none(each), "ndim", 0) for each in kinds)


def _product(*kinds: Any) -> Any:
    """Numba's needs SciPy, which may not be there."""
    if _dimensions(*kinds) not in _PRODUCTS:
        raise RefusalError("compiled code has np.dot and @ only for two arrays of 1 or 2 dimensions. Write a loop.")
    return _PRODUCTS[_dimensions(*kinds)]


def _dot(first: Any, second: Any) -> Any:
    if len(first) != len(second):
        raise ValueError("the shapes of these arrays do not match")
    total = 0
    for place in range(len(first)):
        total += first[place] * second[place]
    return total


def _matrix_by_vector(matrix: Any, vector: Any) -> Any:
    result = np.empty(len(matrix), type(matrix.dtype.type(0) * vector.dtype.type(0)))
    for row in range(len(matrix)):
        result[row] = _dot(matrix[row], vector)
    return result


def _vector_by_matrix(vector: Any, matrix: Any) -> Any:
    return _matrix_by_vector(matrix.T, vector)


def _matrix_by_matrix(first: Any, second: Any) -> Any:
    result = np.empty((len(first), second.shape[1]), type(first.dtype.type(0) * second.dtype.type(0)))
    for row in range(len(first)):
        for column in range(second.shape[1]):
            result[row, column] = _dot(first[row], second[:, column])
    return result


_PRODUCTS: dict[object, Any] = {
    (1, 1): _dot,
    (2, 1): _matrix_by_vector,
    (1, 2): _vector_by_matrix,
    (2, 2): _matrix_by_matrix,
}


def _norm(*kinds: Any) -> Any:
    return _norms if _dimensions(*kinds[:1]) == (2,) and len(kinds) > 1 else _length


def _length(x: Any) -> float:
    total = 0.0
    for value in x.flat:
        total += value * value
    return math.sqrt(total)


def _norms(x: Any, *, axis: int) -> Any:
    if not -2 <= axis < 2:
        raise ValueError("this array has no such axis")
    result = np.empty(x.shape[1 - axis % 2])
    for place in range(len(result)):
        result[place] = _length(x[place]) if axis % 2 else _length(x[:, place])
    return result


CHOOSERS: dict[Any, Callable[..., Any]] = {
    **{lists.is_in: _is_in, lists.like_list: _like_list, reversed: _reversed},
    **{np.dot: _product, np.matmul: _product, np.linalg.norm: _norm},
}
