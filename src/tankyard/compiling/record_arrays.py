"""Numba's side of `array_of`: a run of records at an address.

It is a pointer and a count. A NumPy array would do, but for its reference counting, which costs more than a tick.
"""

import ctypes
import operator
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba import types
from numba.core import cgutils
from numba.core.imputils import RefType, iternext_impl
from numba.extending import lower_builtin, models, register_model, type_callable


class RecordArray(types.SimpleIterableType):  # type: ignore[misc]
    def __init__(self, record: Any) -> None:
        self.record = record
        super().__init__(f"records({record})", RecordIterator(record))


class RecordIterator(types.SimpleIteratorType):  # type: ignore[misc]
    def __init__(self, record: Any) -> None:
        super().__init__(f"iter({record})", record)


register_model(RecordArray)(
    lambda manager, kind: models.StructModel(manager, kind, [("address", types.int64), ("count", types.int64)])
)
register_model(RecordIterator)(
    lambda manager, kind: models.StructModel(
        manager, kind, [("address", types.int64), ("count", types.int64), ("next", types.EphemeralPointer(types.int64))]
    )
)


def register_view(view: Callable[..., Any], record: type[ctypes.Structure]) -> None:
    kind = RecordArray(numba.from_dtype(np.dtype(record)))
    type_callable(view)(lambda _: lambda address, count: kind(types.int64, types.int64))
    lower_builtin(view, types.int64, types.int64)(
        lambda context, builder, signature, args: cgutils.make_anonymous_struct(builder, args)
    )


def _record_at(context: Any, builder: Any, record: Any, array: Any, index: Any) -> Any:
    # Pointer arithmetic, unlike arithmetic on the address, lets LLVM see that two fields are apart.
    start = builder.inttoptr(builder.extract_value(array, 0), context.get_value_type(record))
    return builder.gep(start, [index], inbounds=True)


def _get_item(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return _record_at(context, builder, signature.return_type, *args)


def _set_item(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    record = signature.args[2]
    target = _record_at(context, builder, record, *args[:2])
    cgutils.raw_memmove(builder, target, args[2], context.get_constant(types.intp, 1), record.size)
    return context.get_dummy_value()


def _iterate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    next_index = cgutils.alloca_once_value(builder, context.get_constant(types.int64, 0))
    return cgutils.make_anonymous_struct(builder, [*cgutils.unpack_tuple(builder, args[0]), next_index])


def _next(context: Any, builder: Any, signature: Any, args: Any, result: Any) -> None:
    _, count, next_index = cgutils.unpack_tuple(builder, args[0])
    index = builder.load(next_index)
    result.set_valid(builder.icmp_signed("<", index, count))
    result.yield_(_record_at(context, builder, signature.args[0].yield_type, args[0], index))
    builder.store(cgutils.increment_index(builder, index), next_index)


type_callable(operator.getitem)(
    lambda _: lambda array, index: array.record(array, types.int64) if isinstance(array, RecordArray) else None
)
type_callable(operator.setitem)(
    lambda _: (
        lambda array, index, value: (
            types.void(array, types.int64, array.record) if isinstance(array, RecordArray) else None
        )
    )
)
type_callable(ctypes.addressof)(lambda _: lambda record: types.int64 if isinstance(record, types.Record) else None)
lower_builtin(operator.getitem, RecordArray, types.int64)(_get_item)
lower_builtin(operator.setitem, RecordArray, types.int64, types.Record)(_set_item)
lower_builtin("getiter", RecordArray)(_iterate)
lower_builtin("iternext", RecordIterator)(iternext_impl(RefType.UNTRACKED)(_next))
lower_builtin(ctypes.addressof, types.Record)(
    lambda context, builder, signature, args: builder.ptrtoint(args[0], context.get_value_type(types.int64))
)
