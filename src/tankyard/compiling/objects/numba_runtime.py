"""Numba's functions in C, such as its allocator, without the import of Numba, which takes half a second."""

import ctypes
import functools
import sys
from collections.abc import Callable
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from pathlib import Path

from tankyard.compiling import symbols
from tankyard.errors import TankyardError

_MODULES = {"NRT_": "numba.core.runtime._nrt_python", "numba_": "numba._helperlib"}


@functools.cache
def numba_folder() -> Path:
    spec = find_spec("numba")
    assert spec and spec.origin
    return Path(spec.origin).parent


@functools.cache
def _helpers(name: str) -> dict[str, int]:
    if not (module := sys.modules.get(name)):
        spec = PathFinder.find_spec(name, [str(numba_folder().joinpath(*name.split(".")[1:-1]))])
        assert spec
        module = module_from_spec(spec)
        sys.modules.pop(name, None)  # it is there without its package, which would mislead a later import
    return dict(module.c_helpers)


def address_of(symbol: str) -> int | None:
    """Of a function of Numba's, Python's or the C library's."""
    for prefix, module in _MODULES.items():
        if symbol.startswith(prefix):
            return _helpers(module).get(symbol.removeprefix(prefix))
    if symbol.startswith(("Py", "_Py")):
        return ctypes.cast(getattr(ctypes.pythonapi, symbol, 0), ctypes.c_void_p).value
    try:
        return symbols.address_of(symbol)
    except TankyardError:
        return None


@functools.cache
def function(symbol: str) -> Callable[[int], int]:
    """One that takes an address or a size."""
    return ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p)(address_of(symbol) or 0)
