"""How plain functions become compiled ones.

Nothing here loads Numba until something must be compiled: loading it takes longer than most battles do.
"""

import ctypes
import functools
import hashlib
import inspect
from collections.abc import Callable, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, cast

from tankyard.compiling import symbols
from tankyard.compiling.sources import sources_digest
from tankyard.layout import R

F = TypeVar("F", bound=Callable[..., Any])

_unregistered: list[Callable[[Any], None]] = []  # each tells `lowering` of one function
_C_FUNCTION = ctypes.CFUNCTYPE(ctypes.c_int32, *[ctypes.c_int64] * 3)


def kernel(function: F) -> F:
    """Let compiled code call this function. It may use arrays that it is given, but cannot make any."""
    _unregistered.append(lambda lowering: lowering.register_kernel(function))
    return function


def kernels_from(module: ModuleType) -> None:
    """Let compiled code call every function of a module that is itself plain Python."""
    for _, function in inspect.getmembers(module, inspect.isfunction):
        if function.__module__ == module.__name__:
            kernel(function)


def array_of(record: type[R]) -> Callable[[int, int], Sequence[R]]:
    """A function `(address, count)` that views memory as these records, in Python and in compiled code alike."""

    def view(address: int, count: int) -> Sequence[R]:
        return cast(Sequence[R], (record * count).from_address(address))

    _unregistered.append(lambda lowering: lowering.register_view(view, record))
    return view


def c_function(name: str) -> Callable[[int, int, int], int]:
    """A function of the C library, or of kernel32, that returns a 32-bit int. Spare arguments are ignored."""

    def call(first: int, second: int, third: int) -> int:
        return int(_C_FUNCTION(symbols.address_of(name))(first, second, third))

    _unregistered.append(lambda lowering: lowering.register_c_function(call, name))
    return call


def memory_barrier() -> None:
    """In compiled code, other processors see no access cross this point."""


def prefetch(address: int) -> None:
    """In compiled code, start to bring this memory into the cache. Any address will do."""


def call_at(address: int, argument: int) -> int:
    """Call the machine code at an address, which takes and returns a 64-bit int."""
    return int(ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64)(address)(argument))


def write_floats(address: int, values: tuple[float, ...]) -> None:
    """For compiled code, where a tuple indexed in a loop may raise an exception, and so needs Numba's runtime."""
    (ctypes.c_double * len(values)).from_address(address)[:] = list(values)


def compiler() -> ModuleType:
    """Load Numba, and tell it about every kernel defined so far."""
    from tankyard.compiling import lowering

    while _unregistered:
        _unregistered.pop()(lowering)
    return lowering


def entry_point(function: F) -> F:
    """Compile a function that Python calls with arrays, free of the GIL and cached on disk. It loads Numba."""
    return cast(F, compiler().cached_dispatcher(function, functools.partial(cache_name, function)))


def cache_name(function: Callable[..., Any], target: object) -> str:
    """Where in the cache a function's machine code is kept, by all the sources that its file leads to."""
    variant = hashlib.sha256(f"{function.__module__} {target}".encode()).hexdigest()[:16]
    return f"compiled/{sources_digest(Path(inspect.getfile(function)))}/{function.__name__}-{variant}"


_unregistered.append(lambda lowering: lowering.register_caller(call_at))
_unregistered.append(lambda lowering: lowering.register_prefetch(prefetch))
_unregistered.append(lambda lowering: lowering.register_barrier(memory_barrier))
_unregistered.append(lambda lowering: lowering.register_float_writer(write_floats))
