"""Small operations that are written as instructions. Each is given the types of its arguments, and returns a plan."""

import functools
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, imputils
from numba.core.errors import TypingError
from numba.core.registry import cpu_target
from numba.cpython.listobj import ListInstance

from tankyard.compiling.objects.compiler import call_state
from tankyard.compiling.objects.compiler.kinds import BYTES, INT64, ObjectType, Plan, TextType, Value, without_none
from tankyard.compiling.objects.dialect import RefusalError

_DOUBLE = ir.DoubleType()
_NUMBERS = types.Number, types.Boolean


def numbas(function: Any, *kinds: Any) -> Plan:
    """What Numba would do."""
    typing = cpu_target.typing_context
    called = typing.resolve_value_type(function)
    if not (signature := typing.resolve_function_type(called, kinds, {})):
        raise TypingError(f"No implementation for signature:\n >>> {function.__name__}({', '.join(map(str, kinds))})")

    def emit(context: Any, builder: Any, *values: Value) -> Any:
        pairs = zip(values, signature.args, strict=True)
        arguments = [context.cast(builder, code, kind, wanted) for (kind, code), wanted in pairs]
        return context.get_function(called, signature)(builder, arguments)

    return Plan(signature.return_type, emit)


def _floats(context: Any, builder: Any, *values: Value) -> list[Any]:
    return [context.cast(builder, code, kind, types.float64) for kind, code in values]


def unwrapped(context: Any, builder: Any, value: Value) -> tuple[Any, Value]:
    """Whether it is not None, and what it is then."""
    if isinstance(value.type, types.Optional):
        optional = context.make_helper(builder, value.type, value.code)
        return cgutils.as_bool_bit(builder, optional.valid), Value(value.type.type, optional.data)
    return cgutils.false_bit if value.type == types.none else cgutils.true_bit, value


def truth(kind: Any) -> Plan:
    inner = without_none(kind)
    if isinstance(inner, ObjectType) and (hasattr(inner.cls, "__bool__") or hasattr(inner.cls, "__len__")):
        raise RefusalError("compiled code does not call __bool__ or __len__. Use an ordinary method, or `is None`.")
    is_ours = isinstance(inner, ObjectType | TextType | types.NoneType)
    plan = None if is_ours else numbas(bool, inner)

    def emit(context: Any, builder: Any, value: Value) -> Any:
        is_there, value = unwrapped(context, builder, value)
        if not plan:
            return (
                builder.and_(is_there, cgutils.is_not_null(builder, value.code))
                if isinstance(inner, TextType)
                else is_there
            )
        if kind == inner:
            return plan.emit(context, builder, value)
        result = cgutils.alloca_once_value(builder, cgutils.false_bit)
        with builder.if_then(is_there):
            builder.store(plan.emit(context, builder, value), result)
        return builder.load(result)

    return Plan(types.boolean, emit)


def _choice(comparison: Any, function: Any, first: Any, second: Any) -> Plan:
    """As in Python, the first wins a tie, and a comparison with NaN."""
    first, second = without_none(first), without_none(second)
    if not (isinstance(first, _NUMBERS) and isinstance(second, _NUMBERS)):
        return numbas(function, first, second)
    result = cpu_target.typing_context.unify_pairs(first, second)
    test = numbas(comparison, result, result)

    def emit(context: Any, builder: Any, *values: Value) -> Any:
        earlier, later = (Value(result, context.cast(builder, code, kind, result)) for kind, code in values)
        return builder.select(test.emit(context, builder, later, earlier), later.code, earlier.code)

    return Plan(result, emit)


def clip(value: Any, least: Any, most: Any) -> Plan:
    """Numba has `np.clip` only for arrays."""
    if not all(isinstance(kind, _NUMBERS) for kind in (value, least, most)):
        return numbas(np.clip, value, least, most)
    raised = _choice(operator.gt, max, value, least)
    lowered = _choice(operator.lt, min, raised.result, most)

    def emit(context: Any, builder: Any, *values: Value) -> Any:
        return lowered.emit(
            context, builder, Value(raised.result, raised.emit(context, builder, *values[:2])), values[2]
        )

    return Plan(lowered.result, emit)


def power(base: Any, exponent: Any) -> Plan:
    """Numba multiplies, which rounds otherwise than Python's call of `pow`."""
    kinds = without_none(base), without_none(exponent)
    if not all(isinstance(kind, _NUMBERS) for kind in kinds):
        return numbas(operator.pow, base, exponent)
    whole = None if any(isinstance(kind, types.Float) for kind in kinds) else numbas(operator.pow, *kinds)

    def emit(context: Any, builder: Any, *values: Value) -> Any:
        x, y = _floats(context, builder, *values)
        is_negative = builder.fcmp_ordered("<", y, _DOUBLE(0))
        if whole:
            _raise_if(context, builder, is_negative, ValueError, "an int has no negative powers here. Write 2.0 for 2")
            return whole.emit(context, builder, *values)
        is_zero = builder.fcmp_ordered("==", x, _DOUBLE(0))
        text = "0.0 cannot be raised to a negative power"
        _raise_if(context, builder, builder.and_(is_zero, is_negative), ZeroDivisionError, text)
        function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(_DOUBLE, [_DOUBLE] * 2), "pow")
        for attribute in "nobuiltin", "readnone", "nounwind":
            function.attributes.add(attribute)
        square = builder.fmul(x, x)
        result = cgutils.alloca_once_value(builder, square)
        is_square = builder.and_(builder.fcmp_ordered("==", y, _DOUBLE(2)), _is_far_from_tie(builder, x, square))
        with builder.if_then(builder.not_(is_square)):
            builder.store(builder.call(function, [x, y]), result)
        return builder.load(result)

    return Plan(whole.result if whole else types.float64, emit)


def _is_far_from_tie(builder: Any, x: Any, square: Any) -> Any:
    """Then `pow`, which is off by at most 0.55 of the last place, must round the square as the product does."""
    lost = builder.fma(x, x, builder.fneg(square))
    is_clear = builder.fcmp_ordered("==", builder.fadd(square, builder.fmul(lost, _DOUBLE(1.125))), square)
    is_normal = builder.fcmp_ordered(">", square, _DOUBLE(1e-280))
    return builder.and_(is_clear, builder.or_(is_normal, builder.fcmp_ordered("==", x, _DOUBLE(0))))


def _raise_if(context: Any, builder: Any, condition: Any, kind: type[Exception], text: str) -> None:
    with cgutils.if_unlikely(builder, condition):
        context.call_conv.return_user_exc(builder, kind, (text,))


def to_float(*kinds: Any) -> Plan:
    if len(kinds) != 1 or not isinstance(without_none(kinds[0]), _NUMBERS):
        return numbas(float, *kinds)
    return Plan(types.float64, lambda context, builder, value: _floats(context, builder, value)[0])


def equality_of_numbers(function: Any, first: Any, second: Any) -> Plan | None:
    """If either may be None, for which Numba would raise."""
    inner = without_none(first), without_none(second)
    if inner == (first, second) or not all(isinstance(kind, _NUMBERS) for kind in inner):
        return None
    test = numbas(operator.eq, *inner)

    def emit(context: Any, builder: Any, *values: Value) -> Any:
        (has_left, left), (has_right, right) = (unwrapped(context, builder, each) for each in values)
        neither = builder.not_(builder.or_(has_left, has_right))
        same = builder.select(builder.and_(has_left, has_right), test.emit(context, builder, left, right), neither)
        return same if function is operator.eq else builder.not_(same)

    return Plan(types.boolean, emit)


def fused_multiply_add(*_: Any) -> Plan:
    return Plan(types.float64, lambda context, builder, *values: builder.fma(*_floats(context, builder, *values)))


def empty_list(kind: Any) -> Plan:
    if not isinstance(kind := without_none(kind), types.List):
        raise RefusalError("this field is not a list. Declare it as one, as in `values: list[float] = []`.")

    def emit(context: Any, builder: Any, *_: Value) -> Any:
        new = ListInstance.allocate(context, builder, kind, 0)
        new.size = INT64(0)
        return new.value

    return Plan(kind, emit)


def _cast_to(kind: Any) -> Plan:
    def emit(context: Any, builder: Any, value: Value) -> Any:
        result = context.cast(builder, value.code, value.type, kind)
        context.nrt.incref(builder, kind, result)
        return result

    return Plan(kind, emit)


def not_none(kind: Any) -> Plan:
    """That is checked as it runs."""
    if kind == types.none:  # Numba may yet find what else it can be
        raise RefusalError("this value is always None here. Give it another first.")
    return _cast_to(without_none(kind))


def of_one_kind(kind: Any) -> Plan:
    """A tuple whose ints are floats if others of its items are, so that a variable can stand for any of them."""
    item = cpu_target.typing_context.unify_types(*kind) if isinstance(kind, types.Tuple) and len(kind) else None
    return _cast_to(types.UniTuple(item, len(kind)) if item else kind)


def unnamed(kind: Any) -> Plan:
    """Numba cannot join a named tuple to other arguments."""
    plan = _cast_to(whole := without_none(kind))
    return Plan(types.BaseTuple.from_types(list(whole)), plan.emit) if isinstance(whole, types.BaseTuple) else plan


def item_of_tuple(kind: Any, index: Any) -> Plan | None:
    """Of one that may be None, which Numba cannot index."""
    if not (isinstance(whole := without_none(kind), types.BaseTuple) and isinstance(index, int)):
        return None

    def emit(context: Any, builder: Any, value: Value) -> Any:
        item = builder.extract_value(context.cast(builder, value.code, value.type, whole), index % len(whole))
        context.nrt.incref(builder, whole[index], item)
        return item

    return Plan(whole[index], emit)


def drop_last(kind: Any) -> Plan:
    def emit(context: Any, builder: Any, items: Value) -> Any:
        """Appending releases what it finds past the end, so zeros are left there."""
        whole = ListInstance(context, builder, kind, items.code)
        whole.size = last = builder.sub(whole.size, INT64(1))
        whole.clear_value(last)
        return context.get_dummy_value()

    return Plan(types.none, emit)


def object_at(kind: ObjectType) -> Plan:
    def emit(context: Any, builder: Any, _: Value, address: Value) -> Any:
        return cgutils.make_anonymous_struct(builder, [BYTES(None), builder.inttoptr(address.code, BYTES)])

    return Plan(kind, emit)


def succeeds(compiled: Any, defaults: Sequence[Plan]) -> Plan:
    def emit(context: Any, builder: Any, _: Value, *values: Value) -> Any:
        signature, arguments = compiled.signature, [value.code for value in values]
        arguments += [plan.emit(context, builder) for plan in defaults]
        status, result = context.call_internal_no_propagate(builder, compiled.fndesc, signature, arguments)
        with builder.if_else(status.is_error, likely=False) as (failed, returned):
            with failed:
                call_state.note_failure(builder, status)
            with returned:
                result = imputils.fix_returning_optional(context, builder, signature, status, result)
                context.nrt.decref(builder, signature.return_type, result)
        return builder.not_(status.is_error)

    return Plan(types.boolean, emit)


PRIMITIVES: dict[str, Any] = {
    "truth": truth,
    "min": functools.partial(_choice, operator.lt, min),
    "max": functools.partial(_choice, operator.gt, max),
    "power": power,
    "clip": clip,
    "float": to_float,
    "empty_list_like": empty_list,
    "not_none": not_none,
    "of_one_kind": of_one_kind,
    "unnamed": unnamed,
}
