"""The system's functions that compiled code may call."""

import ctypes
import functools
import sys

from tankyard.errors import TankyardError

# None is whatever Python is linked with.
_LIBRARIES = {"win32": ("kernel32", "ucrtbase", "ntdll"), "linux": (None, "libm.so.6")}.get(sys.platform, (None,))


@functools.cache
def address_of(name: str) -> int:
    for library in map(ctypes.CDLL, _LIBRARIES):
        if hasattr(library, name):
            return ctypes.cast(library[name], ctypes.c_void_p).value or 0
    raise TankyardError(f"The engine needs the C function {name}, which this system lacks. Please report that.")
