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
    with _lock:
        code = object_file(function)
    return bind_object(code, function.__name__, address, release_gil=release_gil)


def address_of(function: Callable[[int], int]) -> int:
    """For `call_at`, by which a kernel can use a large one without compiling it again."""
    with _lock:
        return _load(object_file(function), function.__name__)


def bind_object(code: bytes, name: str, address: int, *, release_gil: bool = True) -> Callable[[], int]:
    """Likewise from its `object_file`, for a process that cannot read the cache."""
    prototype = (ctypes.CFUNCTYPE if release_gil else ctypes.PYFUNCTYPE)(ctypes.c_int64)
    with _lock:
        return functools.partial(prototype(_load(code, name)), ctypes.c_void_p(address))


def target_machine(triple: str, cpu: str = "", features: str = "") -> Any:
    """With Numba's options, as those are the ones that LLVM's linker is known to load on every system."""
    target = llvm.Target.from_triple(triple)
    return target.create_target_machine(cpu, features, reloc="static" if "x86" in triple else "default", jit=True)


@functools.cache
def _announce_compiling() -> None:
    print("Compiling the engine for this machine. That takes a few seconds, once for each part.", file=sys.stderr)


@functools.cache
def host() -> tuple[str, str, str]:
    """This machine, as `target_machine` takes it."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm.get_process_triple(), llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()


def cache_name_of(function: Callable[..., object], *facts: object) -> str:
    """For the object file that is made of it, or by it."""
    return cache_name(function, (llvmlite.__version__, host(), *facts)) + ".o"


@functools.cache
def object_file(function: Callable[[int], int]) -> bytes:
    name = cache_name_of(function)
    if (code := cache.read(name)) is None:
        _announce_compiling()
        code = compiler().object_code(function, target_machine(*host()))
        for symbol in symbols.needed_by(code):  # what cannot be loaded is not kept
            symbols.address_of(symbol)
        cache.write(name, code)
    return code


@functools.cache
def _load(code: bytes, name: str) -> int:
    """The address of the function's machine code."""
    return int(link(code, symbols.address_of).get_function_address(name))


def link(code: bytes, address_of: Callable[[str], int | None]) -> Any:
    """Load an object file for good, and return what has its `get_function_address`."""
    for symbol in symbols.needed_by(code):  # left to itself, LLVM would make a missing one a crash
        if not (address := address_of(symbol)):
            raise LookupError(symbol)
        llvm.add_symbol(symbol, address)
    linker = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine(*host()))
    linker.add_object_file(llvm.ObjectFileRef.from_data(code))
    linker.finalize_object()
    _linked.append(linker)
    return linker
