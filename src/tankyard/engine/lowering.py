"""Has Numba turn kernels into machine code."""

import ctypes
import math
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
import numpy as np
from llvmlite import binding as llvm
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, overload, register_jitable, type_callable

from tankyard.engine.record_arrays import register_view as register_view

# Without reference counts or division checks a kernel compiles faster and runs as tight as C.
_KERNEL_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}

overload(math.fmod, jit_options=_KERNEL_OPTIONS)(lambda x, y: lambda x, y: np.fmod(x, y))
register_kernel = register_jitable(**_KERNEL_OPTIONS)


def register_c_function(stand_in: Callable[..., Any], name: str) -> None:
    def call(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        shape = ir.FunctionType(ir.IntType(32), [argument.type for argument in args])
        return builder.call(cgutils.get_or_insert_function(builder.module, shape, name), args)

    type_callable(stand_in)(lambda _: lambda first, second, third: types.int32(*[types.int64] * 3))
    lower_builtin(stand_in, *[types.int64] * 3)(call)


def register_barrier(stand_in: Callable[[], None]) -> None:
    def fence(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.fence("seq_cst")
        return context.get_dummy_value()

    type_callable(stand_in)(lambda _: lambda: types.void)
    lower_builtin(stand_in)(fence)


def cached_dispatcher(function: Callable[..., Any], folder: Path, options: dict[str, Any]) -> Any:
    """An ordinary Numba function, cached in `folder` if that can be written."""
    dispatcher = numba.njit(**{"nogil": True, "error_model": "numpy"} | options)(function)
    # Numba reads this setting once, as caching is turned on; the user's own Numba code must not see it changed.
    users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, os.fspath(folder)
    with suppress(RuntimeError):  # no folder is writable
        dispatcher.enable_caching()
    numba.config.CACHE_DIR = users_folder
    return dispatcher


def object_code(function: Callable[[int], int], symbol: str, machine: Any) -> bytes:
    """An object file that exports `function` as `int64 symbol(int64)` and needs only the C library."""
    compiled = numba.cfunc("int64(int64)", **_KERNEL_OPTIONS | {"no_cfunc_wrapper": False})(function)
    module = llvm.parse_assembly(compiled.inspect_llvm())
    for value in (*module.functions, *module.global_variables):
        if value.name == compiled.native_name:
            value.name = symbol
        elif not value.is_declaration:
            value.linkage = "internal"
            if value.is_function:
                value.add_function_attribute("alwaysinline")  # cheap here, unlike in Numba, which would type each copy
    # Seeing the whole program, LLVM drops the paths that would raise a Python exception.
    builder = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=3))
    builder.getModulePassManager().run(module, builder)
    c_library = ctypes.CDLL("libm.so.6" if sys.platform == "linux" else None)
    for value in module.functions:
        if value.is_declaration and not value.name.startswith("llvm.") and not hasattr(c_library, value.name):
            raise RuntimeError(f"{function.__name__} needs {value.name}, which only Numba's runtime has")
    return bytes(machine.emit_object(module))
