"""Making and copying the core's arrays."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tankyard.world.physics.state import NODE

_CACHE_LINE = 64  # bytes


def empty_agenda(capacity: int) -> NDArray[Any]:
    agenda = grown(np.zeros(0, NODE), 2 * capacity)
    agenda["time"] = math.inf
    return agenda


def copied(rows: NDArray[Any]) -> NDArray[Any]:
    """As bytes, since NumPy copies records field by field."""
    if rows.nbytes < 1 << 16:  # so little stays in the cache, however it lies
        return np.ndarray(len(rows), rows.dtype, bytearray(rows.tobytes()))
    twin = grown(rows[:0], len(rows))
    twin.view(np.uint8)[:] = rows.view(np.uint8)
    return twin


def grown(rows: NDArray[Any], count: int) -> NDArray[Any]:
    """A longer copy, which starts at the start of a cache line."""
    memory = np.zeros(count * rows.itemsize + _CACHE_LINE, np.uint8)
    longer = np.ndarray(count, rows.dtype, memory, -memory.ctypes.data % _CACHE_LINE)
    longer[: len(rows)] = rows
    return longer
