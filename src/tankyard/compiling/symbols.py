"""What an object file needs from outside, and where the system has it."""

import ctypes
import functools
import struct
import sys
from collections.abc import Iterator

from tankyard.compiling import elf
from tankyard.errors import TankyardError

# None is whatever Python is linked with.
_LIBRARIES = {"win32": ("kernel32", "ucrtbase", "ntdll"), "linux": (None, "libm.so.6")}.get(sys.platform, (None,))
_SYMBOL_TABLE = 2  # the kind of a Mach-O command


@functools.cache
def address_of(name: str) -> int:
    for library in map(ctypes.CDLL, _LIBRARIES):
        if hasattr(library, name):
            return ctypes.cast(library[name], ctypes.c_void_p).value or 0
    raise TankyardError(
        f"The compiled engine needs the function {name}, which this system's C library lacks. "
        "Upgrade tankyard and Numba, and report it if that does not help."
    )


def needed_by(code: bytes) -> set[str]:
    """Their C names. The object file is 64-bit: Mach-O on macOS, and ELF elsewhere, on Windows too."""
    if code.startswith(b"\x7fELF"):
        return {symbol.name for symbol in elf.symbols_in(code) if symbol.name and not symbol.section}
    return {code[start : code.index(0, start)].decode() for start in _undefined_in_mach_o(code)}


def _undefined_in_mach_o(code: bytes) -> Iterator[int]:
    command = 32
    while (head := struct.unpack_from("=5I", code, command))[0] != _SYMBOL_TABLE:
        command += head[1]
    _, _, start, count, names = head
    for name, section in struct.iter_unpack("=IxB10x", code[start : start + 16 * count]):
        if not section:
            yield names + name + 1  # past the underscore that C names get
