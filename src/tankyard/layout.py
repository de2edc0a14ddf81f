"""Records with a fixed place in memory, which Python, compiled code and other processes all read by field name."""

import ctypes
import inspect
import struct
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

_C_TYPES: dict[type, Any] = {float: ctypes.c_double, int: ctypes.c_int64, bool: ctypes.c_bool}
_CODES = {float: "d", int: "q", bool: "?"}

R = TypeVar("R", bound=ctypes.Structure)


def record(cls: type[R]) -> type[R]:
    """Lay a structure out from its annotations: `float`, `int` (64 bits) and `bool`."""
    cls._fields_ = [(name, _C_TYPES[kind]) for name, kind in inspect.get_annotations(cls).items()]
    return cls


def unpacker(cls: type[ctypes.Structure], names: Iterable[str]) -> Callable[[Any, int], tuple[Any, ...]]:
    """The quickest way for Python to read several of a record's fields, in their order, at an offset in a buffer."""
    kinds, pattern = inspect.get_annotations(cls), "="
    for name in names:
        pattern += f"{getattr(cls, name).offset - struct.calcsize(pattern)}x{_CODES[kinds[name]]}"
    return struct.Struct(pattern).unpack_from
