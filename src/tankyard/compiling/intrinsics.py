"""Processor instructions that Numba has no words for. The atomic ones work on the 64-bit integer at an address."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_INT32, _INT64 = ir.IntType(32), ir.IntType(64)


def _pointer(builder: Any, address: Any) -> Any:
    return builder.inttoptr(address, _INT64.as_pointer())


def _atomic_read(_: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load_atomic(_pointer(builder, args[0]), "acquire", 8)

    return types.int64(types.int64), generate


def _atomic_add(_: Any, address: Any, amount: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.atomic_rmw("add", _pointer(builder, args[0]), args[1], "acq_rel")

    return types.int64(types.int64, types.int64), generate


def _atomic_replace(_: Any, address: Any, old: Any, new: Any) -> Any:
    """Write `new` if `old` is there, and return whether it was."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.extract_value(builder.cmpxchg(_pointer(builder, args[0]), *args[1:], "acq_rel", "acquire"), 1)

    return types.boolean(types.int64, types.int64, types.int64), generate


def _prefetch(_: Any, address: Any) -> Any:
    """Start to bring memory into the cache."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer = _pointer(builder, args[0])
        kind = ir.FunctionType(ir.VoidType(), [pointer.type, _INT32, _INT32, _INT32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for_reading, second_level, is_data = _INT32(0), _INT32(2), _INT32(1)
        builder.call(function, [pointer, for_reading, second_level, is_data])
        return context.get_dummy_value()

    return types.void(types.int64), generate


atomic_read, atomic_add, atomic_replace, prefetch = map(
    intrinsic, (_atomic_read, _atomic_add, _atomic_replace, _prefetch)
)
