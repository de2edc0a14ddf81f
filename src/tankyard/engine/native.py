"""Kernels as cached machine code that loads without Numba, which saves a battle half a second of start-up."""

import ctypes
import functools
import hashlib
import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import llvmlite
from llvmlite import binding as llvm

from tankyard.engine.jit import cache_folder, compiler, entry_point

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
    _announce_compiling()
    return entry_point(function)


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
    target = hashlib.sha256(f"{llvmlite.__version__} {machine.triple} {cpu} {features}".encode()).hexdigest()[:12]
    path = cache_folder(function) / f"{function.__name__}-{target}.o"
    code = _read_checked(path)
    if code is None:
        _announce_compiling()
        code = compiler().object_code(function, function.__name__, machine)
        with suppress(OSError):  # without a cache folder, every process compiles for itself
            path.parent.mkdir(parents=True, exist_ok=True)
            draft = path.with_suffix(f".{os.getpid()}")
            draft.write_bytes(hashlib.sha256(code).digest() + code)
            draft.replace(path)
    linker = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
    linker.add_object_file(llvm.ObjectFileRef.from_data(code))
    linker.finalize_object()
    _linked.append(linker)
    return int(linker.get_function_address(function.__name__))


def _read_checked(path: Path) -> bytes | None:
    """The cached code, unless it is missing or damaged: linking half a file would crash the process."""
    with suppress(OSError), path.open("rb") as file:
        digest, code = file.read(32), file.read()
        if hashlib.sha256(code).digest() == digest:
            return code
    return None
