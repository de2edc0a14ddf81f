"""Kernels as cached machine code that loads without Numba, which saves a battle half a second of start-up."""

import ctypes
import functools
import sys
import threading
from collections.abc import Callable
from typing import Any

import llvmlite
from llvmlite import binding as llvm

from tankyard import cache
from tankyard.compiling.jit import cache_name, compiler, entry_point

_lock = threading.Lock()
_linked: list[Any] = []  # machine code lives as long as the linker that loaded it


def bind(function: Callable[[int], int], address: int, *, release_gil: bool = False) -> Callable[[], int]:
    """`function`, compiled, and ready to be called on the memory at `address`."""
    with _lock:
        if sys.platform == "linux":
            prototype = (ctypes.CFUNCTYPE if release_gil else ctypes.PYFUNCTYPE)(ctypes.c_int64)
            return functools.partial(prototype(_load(function)), ctypes.c_void_p(address))
        return functools.partial(_through_numba(function), address)  # elsewhere, code needs Numba's own C helpers


@functools.cache
def _through_numba(function: Callable[[int], int]) -> Callable[[int], int]:
    return entry_point(function, _announce_compiling)


@functools.cache
def _announce_compiling() -> None:
    print("Compiling the engine for this machine. That takes a few seconds, the first time only.", file=sys.stderr)


@functools.cache
def _load(function: Callable[[int], int]) -> int:
    """The address of the function's machine code."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    cpu, features = llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
    machine = llvm.Target.from_default_triple().create_target_machine(cpu, features, jit=True)
    name = cache_name(function, (llvmlite.__version__, machine.triple, cpu, features)) + ".o"
    code = cache.read(name)
    if code is None:
        _announce_compiling()
        code = compiler().object_code(function, function.__name__, machine)
        cache.write(name, code)
    linker = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
    linker.add_object_file(llvm.ObjectFileRef.from_data(code))
    linker.finalize_object()
    _linked.append(linker)
    return int(linker.get_function_address(function.__name__))
