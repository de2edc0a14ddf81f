"""Records with a fixed place in memory, which Python, compiled code and other processes all read by field name."""

import ctypes
import inspect
from typing import Any, TypeVar

_C_TYPES: dict[type, Any] = {float: ctypes.c_double, int: ctypes.c_int64, bool: ctypes.c_bool}

R = TypeVar("R", bound=ctypes.Structure)


def record(cls: type[R]) -> type[R]:
    """Lay a structure out from its annotations: `float`, `int` (64 bits) and `bool`."""
    cls._fields_ = [(name, _C_TYPES[kind]) for name, kind in inspect.get_annotations(cls).items()]
    return cls
