"""Has Numba turn kernels into machine code."""

import math
import pickle
import sys
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import binding as llvm
from llvmlite import ir
from numba import types
from numba.core import cgutils, serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.extending import lower_builtin, overload, register_jitable, type_callable

from tankyard import cache
from tankyard.compiling import intrinsics, symbols
from tankyard.compiling.record_arrays import register_view as register_view

# Without reference counts or division checks a kernel compiles faster and runs as tight as C.
_KERNEL_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}

overload(math.fmod, jit_options=_KERNEL_OPTIONS)(lambda x, y: lambda x, y: np.fmod(x, y))
register_kernel = register_jitable(**_KERNEL_OPTIONS)


def register_c_function(stand_in: Callable[..., Any], name: str) -> None:
    def call(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        llvm.add_symbol(name, symbols.address_of(name))  # Numba links the code too, and aborts if it cannot
        shape = ir.FunctionType(ir.IntType(32), [argument.type for argument in args])
        return builder.call(cgutils.get_or_insert_function(builder.module, shape, name), args)

    type_callable(stand_in)(lambda _: lambda first, second, third: types.int32(*[types.int64] * 3))
    lower_builtin(stand_in, *[types.int64] * 3)(call)


def register_caller(stand_in: Callable[[int, int], int]) -> None:
    def call(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        shape = ir.FunctionType(args[1].type, [args[1].type])
        return builder.call(builder.inttoptr(args[0], shape.as_pointer()), args[1:])

    type_callable(stand_in)(lambda _: lambda address, argument: types.int64(types.int64, types.int64))
    lower_builtin(stand_in, types.int64, types.int64)(call)


def register_barrier(stand_in: Callable[[], None]) -> None:
    def fence(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.fence("seq_cst")
        return context.get_dummy_value()

    type_callable(stand_in)(lambda _: lambda: types.void)
    lower_builtin(stand_in)(fence)


def register_prefetch(stand_in: Callable[[int], None]) -> None:
    overload(stand_in, jit_options=_KERNEL_OPTIONS)(lambda address: lambda address: intrinsics.prefetch(address))


def register_float_writer(stand_in: Callable[..., None]) -> None:
    def write(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[1], builder.inttoptr(args[0], args[1].type.as_pointer()))
        return context.get_dummy_value()

    type_callable(stand_in)(
        lambda _: lambda address, values: types.void(types.int64, types.UniTuple(types.float64, len(values)))
    )
    lower_builtin(stand_in, types.int64, types.UniTuple)(write)


class _CheckedCache(NullCache):  # type: ignore[misc]
    """In place of Numba's own, which trusts a damaged file, fails on a full disk, and watches only one source file."""

    def __init__(self, name_for: Callable[[object], str]) -> None:
        self._name_for = name_for

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        if stored := cache.read(self._name(signature, context.codegen())):
            return CompileResult._rebuild(context, *pickle.loads(stored))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if not compiled.library.has_dynamic_globals:  # addresses in this process
            cache.write(self._name(signature, compiled.codegen), serialize.dumps(compiled._reduce()))

    def _name(self, signature: Any, codegen: Any) -> str:
        return self._name_for((numba.__version__, np.__version__, sys.version, codegen.magic_tuple(), str(signature)))


def cached_dispatcher(function: Callable[..., Any], name_for: Callable[[object], str]) -> Any:
    """An ordinary Numba function, kept in our cache."""
    dispatcher = numba.njit(nogil=True, error_model="numpy")(function)
    dispatcher._cache = _CheckedCache(name_for)
    return dispatcher


def object_code(function: Callable[[int], int], machine: Any) -> bytes:
    """An object file that exports `function` as `int64 name(int64)` and needs only the C library."""
    compiled = numba.cfunc("int64(int64)", **_KERNEL_OPTIONS | {"no_cfunc_wrapper": False})(function)
    module = llvm.parse_assembly(compiled.inspect_llvm())
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    for value in (*module.functions, *module.global_variables):
        if value.name == compiled.native_name:
            value.name = function.__name__
        elif not value.is_declaration:
            value.linkage = "internal"
            if value.is_function:
                value.add_function_attribute("alwaysinline")  # cheap here, unlike in Numba, which would type each copy
    # Seeing the whole program, LLVM drops the paths that would raise a Python exception.
    tuning = llvm.create_pipeline_tuning_options(speed_level=3)
    tuning.slp_vectorization = True  # x and y as one vector, which changes no bit of either
    builder = llvm.create_pass_builder(machine, tuning)
    builder.getModulePassManager().run(module, builder)
    return bytes(machine.emit_object(module))
