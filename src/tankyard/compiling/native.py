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
from tankyard.compiling import symbols
from tankyard.compiling.jit import cache_name, compiler

_lock = threading.Lock()
_linked: list[Any] = []  # machine code lives as long as the linker that loaded it


def bind(function: Callable[[int], int], address: int, *, release_gil: bool = False) -> Callable[[], int]:
    """`function`, compiled, and ready to be called on the memory at `address`."""
    prototype = (ctypes.CFUNCTYPE if release_gil else ctypes.PYFUNCTYPE)(ctypes.c_int64)
    with _lock:
        return functools.partial(prototype(_load(function)), ctypes.c_void_p(address))


def target_machine(triple: str, cpu: str = "", features: str = "") -> Any:
    """With Numba's options, as those are the ones that LLVM's linker is known to load on every system."""
    target = llvm.Target.from_triple(triple)
    return target.create_target_machine(cpu, features, reloc="static" if "x86" in triple else "default", jit=True)


@functools.cache
def _announce_compiling() -> None:
    print("Compiling the engine for this machine. That takes a few seconds, the first time only.", file=sys.stderr)


@functools.cache
def _load(function: Callable[[int], int]) -> int:
    """The address of the function's machine code."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    host = llvm.get_process_triple(), llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
    machine, name = target_machine(*host), cache_name(function, (llvmlite.__version__, host)) + ".o"
    code = stored = cache.read(name)
    if code is None:
        _announce_compiling()
        code = compiler().object_code(function, machine)
    for symbol in symbols.needed_by(code):  # left to itself, LLVM would make a missing one a crash
        llvm.add_symbol(symbol, symbols.address_of(symbol))
    if stored is None:
        cache.write(name, code)
    linker = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
    linker.add_object_file(llvm.ObjectFileRef.from_data(code))
    linker.finalize_object()
    _linked.append(linker)
    return int(linker.get_function_address(function.__name__))
