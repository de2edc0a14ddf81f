"""The kinds of thing that compiled code can call."""

import ctypes
import dataclasses
import inspect
from collections.abc import Callable, Sequence
from typing import Any, Protocol

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.errors import TypingError

from tankyard.compiling.objects import shapes
from tankyard.compiling.objects.compiler import call_state, lists, primitives
from tankyard.compiling.objects.compiler.classes import Classes, Compiler
from tankyard.compiling.objects.compiler.explaining import explain_call, in_words
from tankyard.compiling.objects.compiler.kinds import (
    INT64,
    Callee,
    ObjectType,
    Plan,
    Value,
    has_made_init,
    without_none,
)
from tankyard.compiling.objects.compiler.substitutes import round_to
from tankyard.compiling.objects.dialect import RefusalError
from tankyard.compiling.objects.program import PythonCall, result_offset
from tankyard.compiling.objects.shapes import WORD, Shape
from tankyard.compiling.objects.survey import Survey, Unusable


class Session(Compiler, Protocol):
    classes: Classes
    survey: Survey
    calls: list[PythonCall]

    def compile(self, function: Any, kinds: Sequence[Any]) -> Any: ...


class Planned(Callee):
    """Its plans are made once, and what it refuses is kept for the author."""

    def __init__(self, session: Session, name: str, make: Callable[..., Plan] | None = None) -> None:
        super().__init__(name)
        self._session, self._make = session, make
        self._plans: dict[object, Plan] = {}

    def plan(self, kinds: Sequence[Any], keywords: Sequence[str] = ()) -> Plan:
        if (key := (tuple(kinds), tuple(keywords))) not in self._plans:
            self._plans[key] = self._session.guarded(lambda: self._plan(kinds, keywords))
        return self._plans[key]

    def _plan(self, kinds: Sequence[Any], keywords: Sequence[str]) -> Plan:
        assert self._make
        if keywords:
            raise RefusalError(f"{self.name} takes no {keywords[0]}= in compiled code. Give its arguments in order.")
        return self._make(*kinds)

    def _bound(self, signature: inspect.Signature, kinds: Sequence[Any], keywords: Sequence[str]) -> dict[str, Plan]:
        """For each parameter, a plan that picks its value from the call's, or makes its default."""
        count = len(kinds) - len(keywords)
        try:
            given = signature.bind(
                *range(count), **dict(zip(keywords, range(count, len(kinds)), strict=True))
            ).arguments
        except TypeError as error:
            raise RefusalError(f"{self.name} is called wrongly: {error}.") from None
        return {
            name: _pick(kinds, given[name]) if isinstance(given.get(name), int) else self._default(parameter)
            for name, parameter in signature.parameters.items()
            if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        }

    def _default(self, parameter: inspect.Parameter) -> Plan:
        return self._session.constant_plan(parameter.default, parameter.name)


def _pick(kinds: Sequence[Any], place: int) -> Plan:
    return Plan(kinds[place], lambda context, builder, *values: values[place].code)


def _with_arguments(plan: Plan, arguments: dict[str, Plan]) -> Plan:
    def emit(context: Any, builder: Any, *values: Value) -> Any:
        picked = [Value(each.result, each.emit(context, builder, *values)) for each in arguments.values()]
        return plan.emit(context, builder, *picked)

    return Plan(plan.result, emit)


class Function(Planned):
    def __init__(self, session: Session, function: Any) -> None:
        super().__init__(session, function.__name__)
        self.function = function

    def _plan(self, kinds: Sequence[Any], keywords: Sequence[str]) -> Plan:
        arguments = self._bound(inspect.signature(self.function, follow_wrapped=False), kinds, keywords)
        compiled = self._session.compile(self.function, [each.result for each in arguments.values()])

        def emit(context: Any, builder: Any, *values: Value) -> Any:
            return context.call_internal(builder, compiled.fndesc, compiled.signature, [each.code for each in values])

        return _with_arguments(Plan(compiled.signature.return_type, emit), arguments)


class ListMethod(Planned):
    """It is given its receiver first, which may turn out to be an object with a method of the same name."""

    def _plan(self, kinds: Sequence[Any], keywords: Sequence[str]) -> Plan:
        holder, rest = without_none(kinds[0]), list(kinds[1:])
        if isinstance(holder, types.List):
            called = self._session.callee(lists.METHODS[self.name])
            if self.name in ("append", "insert") and rest:
                self._session.classes.check_item_fits(rest[-1], holder)
                rest[-1] = holder.dtype
        elif isinstance(holder, ObjectType) and (method := self._session.classes.getter(holder, self.name)):
            called = method.result.callee
        else:
            raise RefusalError(f"{in_words(str(holder))} has no {self.name}. Only a list can change its size.")
        plan = called.plan([holder, *rest], keywords)

        def emit(context: Any, builder: Any, *values: Value) -> Any:
            pairs = zip(values, [holder, *rest], strict=True)
            fitted = [Value(wanted, context.cast(builder, code, kind, wanted)) for (kind, code), wanted in pairs]
            return plan.emit(context, builder, *fitted)

        return Plan(plan.result, emit)


class Chosen(Planned):
    """`choose` is given the kinds of the arguments, and returns the function to call."""

    def __init__(self, session: Session, name: str, choose: Callable[..., Any]) -> None:
        super().__init__(session, name)
        self._choose = choose

    def _plan(self, kinds: Sequence[Any], keywords: Sequence[str]) -> Plan:
        try:
            return self._session.callee(self._choose(*kinds)).plan(kinds, keywords)
        except (TypingError, TypeError):  # which would name the chosen function
            raise RefusalError(
                explain_call(self.name, list(map(str, kinds)), self._session.dialect.python_places)
            ) from None


class ClassMethod(Planned):
    def __init__(self, session: Session, cls: Callee, function: Callee) -> None:
        super().__init__(session, function.name)
        self._cls, self._function = cls, function

    def _plan(self, kinds: Sequence[Any], keywords: Sequence[str]) -> Plan:
        plan = self._function.plan([self._cls.type, *kinds], keywords)

        def emit(context: Any, builder: Any, *values: Value) -> Any:
            return plan.emit(context, builder, Value(self._cls.type, context.get_dummy_value()), *values)

        return Plan(plan.result, emit)


class Constructor(Planned):
    def __init__(self, session: Session, cls: type) -> None:
        super().__init__(session, cls.__name__)
        self.cls = cls

    def _plan(self, kinds: Sequence[Any], keywords: Sequence[str]) -> Plan:
        cls: Any = self.cls
        classes = self._session.classes
        if issubclass(cls, tuple):
            return self._named_tuple(self._bound(inspect.signature(cls), kinds, keywords))
        if issubclass(cls, ctypes.Structure):
            return classes.new_object(cls, dict(zip((name for name, *_ in cls._fields_), kinds, strict=True)))
        if has_made_init(cls):
            return self._dataclass(kinds, keywords)
        new = classes.new_object(cls, {})
        if cls.__init__ is object.__init__:
            return _with_arguments(new, self._bound(inspect.Signature(), kinds, keywords))
        initialise = self._session.callee(cls.__init__).plan([new.result, *kinds], keywords)
        return _then(_with_arguments(new, {}), initialise, passing_on=True)

    def _named_tuple(self, arguments: dict[str, Plan]) -> Plan:
        classes, declared = self._session.classes, self._session.survey.named_tuple(self.cls)
        given = [each.result for each in arguments.values()]
        kind = classes.tuple_type(given, self.cls) if isinstance(declared, Unusable) else classes.type_of(declared)
        for name, each, wanted in zip(arguments, given, kind, strict=True):
            classes.check_fits(each, wanted, f"{self.name}.{name}")

        def emit(context: Any, builder: Any, *values: Value) -> Any:
            parts = [
                context.cast(builder, code, each, wanted) for (each, code), wanted in zip(values, kind, strict=True)
            ]
            whole = context.make_tuple(builder, kind, parts)
            context.nrt.incref(builder, kind, whole)
            return whole

        return _with_arguments(Plan(kind, emit), arguments)

    def _dataclass(self, kinds: Sequence[Any], keywords: Sequence[str]) -> Plan:
        arguments = self._bound(inspect.signature(self.cls), kinds, keywords)
        given = {name: plan.result for name, plan in arguments.items()}
        new = _with_arguments(self._session.classes.new_object(self.cls, given), arguments)
        after = getattr(self.cls, "__post_init__", None)
        return _then(new, self._session.callee(after).plan([new.result]), passing_on=False) if after else new

    def _default(self, parameter: inspect.Parameter) -> Plan:
        field = getattr(self.cls, "__dataclass_fields__", {}).get(parameter.name)
        if not field or field.default_factory is dataclasses.MISSING:
            return super()._default(parameter)
        if field.default_factory is list:
            return self._session.constant_plan((), field.name)  # which stands for an empty list
        raise RefusalError(f"compiled code has no default_factory but list. Give {self.name} its {field.name} here.")


def _then(new: Plan, initialise: Plan, *, passing_on: bool) -> Plan:
    def emit(context: Any, builder: Any, *values: Value) -> Any:
        made = Value(new.result, new.emit(context, builder, *values))
        initialise.emit(context, builder, made, *values * passing_on)
        return made.code

    return Plan(new.result, emit)


class PythonFunction(Planned):
    """Its arguments are laid out in memory, and Python is called back."""

    def __init__(self, session: Session, function: Any, result: Shape, mute_bit: int, is_method: bool) -> None:
        super().__init__(session, getattr(function, "__name__", "an f-string"))
        self._function, self._result, self._mute_bit, self._is_method = function, result, mute_bit, is_method

    def _plan(self, kinds: Sequence[Any], keywords: Sequence[str]) -> Plan:
        classes, calls = self._session.classes, self._session.calls
        group = shapes.Group(tuple(map(classes.shape_of, kinds)))
        if unusable := _unusable_in(group):
            places = self._session.dialect.python_places
            raise RefusalError(f"compiled code cannot give {unusable} to {self.name}. Move this to {places}.")
        calls.append(PythonCall(self._function, group, tuple(keywords), self._result, self._is_method))
        site, result = len(calls) - 1, classes.type_of(self._result)
        size = result_offset(group) + self._result.size

        def emit(context: Any, builder: Any, *values: Value) -> Any:
            room = builder.ptrtoint(cgutils.alloca_once(builder, ir.ArrayType(INT64, size // WORD + 1)), INT64)

            def place(offset: int, kind: Any) -> Any:
                return builder.inttoptr(builder.add(room, INT64(offset)), context.get_data_type(kind).as_pointer())

            answer = place(result_offset(group), result)
            builder.store(answer.type.pointee(None), answer)
            muted = builder.and_(builder.load(call_state.field(builder, "muted")), INT64(self._mute_bit))
            with builder.if_then(cgutils.is_null(builder, muted)):
                for (kind, code), shape, offset in zip(values, group.items, group.offsets, strict=True):
                    if not isinstance(shape, shapes.Constant):
                        wanted = kind if isinstance(shape, shapes.Array | shapes.Row) else classes.type_of(shape)
                        context.pack_value(
                            builder, wanted, context.cast(builder, code, kind, wanted), place(offset, wanted)
                        )
                builder.store(room, call_state.field(builder, "arguments"))
                call_state.call_python(context, builder, site)
            value = context.unpack_value(builder, result, answer)
            context.nrt.incref(builder, result, value)
            return value

        return Plan(result, emit)


def _unusable_in(shape: Shape) -> Shape | None:
    return shape if isinstance(shape, Unusable) else next(filter(None, map(_unusable_in, shape.parts)), None)


def to_int(session: Session, function: Any, checked: Any) -> Callee:
    """`int`, `round` and the like, which must refuse a NaN."""

    def make(*kinds: Any) -> Plan:
        if len(kinds) == 1 and isinstance(kinds[0], types.Float):
            return session.callee(checked).plan(kinds)
        if function is round and len(kinds) == 2 and isinstance(kinds[0], types.Float):
            return session.callee(round_to).plan(kinds)
        if len(kinds) == 1 and isinstance(kinds[0], types.Integer):
            return Plan(
                types.int64, lambda context, builder, value: context.cast(builder, value.code, value.type, types.int64)
            )
        return primitives.numbas(function, *kinds)

    return Planned(session, function.__name__, make)
