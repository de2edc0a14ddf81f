"""Objects in compiled code: their fields, properties and methods, and how new ones are made."""

import ctypes
import dataclasses
import inspect
import operator
from collections.abc import Callable, Sequence
from types import FunctionType
from typing import Any, NamedTuple, Protocol

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.np.numpy_support import as_dtype

from tankyard.compiling.objects import shapes
from tankyard.compiling.objects.compiler import primitives
from tankyard.compiling.objects.compiler.kinds import (
    BYTES,
    INT64,
    Attributes,
    Callee,
    CalleeType,
    MethodType,
    ObjectType,
    Plan,
    TextType,
    Value,
    fits,
    without_none,
)
from tankyard.compiling.objects.compiler.pipeline import NAMED_TUPLES
from tankyard.compiling.objects.dialect import Dialect, RefusalError
from tankyard.compiling.objects.heap import Field, Layout
from tankyard.compiling.objects.program import MethodCall, Template
from tankyard.compiling.objects.reach import is_ours
from tankyard.compiling.objects.shapes import BOOL, FLOAT, INT, TEXT, Shape
from tankyard.compiling.objects.survey import Survey, Unusable
from tankyard.text import nearest

_MISSING = object()
_KINDS_OF_FIELD = "A field can be a number, a text, an array, an object of your own class, or a tuple or list of those."
_NUMBER_TYPES = {BOOL: types.boolean, INT: types.int64, FLOAT: types.float64}
_TEXT_METHODS: dict[str, Shape] = {
    **dict.fromkeys("startswith endswith isdigit isalpha islower isupper".split(), BOOL),
    **dict.fromkeys("find rfind index count".split(), INT),
    **dict.fromkeys("format lower upper strip lstrip rstrip replace join removeprefix removesuffix".split(), TEXT),
    "split": shapes.ListOf(TEXT),
}
_TEXT_RESULTS: dict[Any, Shape] = {
    **dict.fromkeys((operator.add, operator.iadd, operator.mod, operator.mul, operator.getitem), TEXT),
    **dict.fromkeys((operator.lt, operator.le, operator.gt, operator.ge, operator.contains), BOOL),
    len: INT,
}


class Compiler(Protocol):
    dialect: Dialect

    def callee(self, function: Any) -> Callee: ...
    def in_python(self, function: Any, result: Shape, mute_bit: int = 0, is_method: bool = False) -> Callee: ...
    def constant_plan(self, value: Any, name: str) -> Plan: ...
    def guarded(self, make: Callable[[], Any]) -> Any: ...


class _Place(NamedTuple):
    offset: int
    shape: Shape


class Classes(Attributes):
    def __init__(self, compiler: Compiler, survey: Survey) -> None:
        self._compiler, self._survey = compiler, survey
        self.text = TextType(self)
        self._types: dict[type, ObjectType] = {}
        self._places: dict[type, dict[str, _Place]] = {}
        self._sizes: dict[type, int] = {}
        self._used: dict[type, dict[str, bool]] = {}  # and whether it is assigned

    @property
    def layouts(self) -> dict[type, Layout]:
        return {
            cls: Layout(self._sizes[cls], [Field(name, *self._places[cls][name], each) for name, each in used.items()])
            for cls, used in self._used.items()
            if not issubclass(cls, ctypes.Structure)
        }

    def object_type(self, cls: type) -> ObjectType:
        if cls not in self._types:
            self._types[cls] = ObjectType(cls, cls not in self._compiler.dialect.uncounted, self)
        return self._types[cls]

    def type_of(self, shape: Shape) -> Any:
        match shape:
            case shapes.Number():
                return _NUMBER_TYPES[shape]
            case shapes.Text():
                return self.text
            case shapes.Maybe(inner):
                return types.Optional(self.type_of(inner))
            case shapes.Group(items, cls):
                return self.tuple_type(list(map(self.type_of, items)), cls)
            case shapes.Reference(cls):
                return self.object_type(cls)
            case shapes.ListOf(item):
                return types.List(self.type_of(item))
            case shapes.Array(dtype, dimensions, is_contiguous):
                return types.Array(numba.from_dtype(dtype), dimensions, "C" if is_contiguous else "A")
            case shapes.Row(dtype):
                return numba.from_dtype(dtype)
        return types.none

    def tuple_type(self, items: Sequence[Any], cls: type) -> Any:
        if cls is not tuple:
            NAMED_TUPLES[cls] = self
        return types.BaseTuple.from_types(items, None if cls is tuple else cls)

    def shape_of(self, kind: Any) -> Shape:
        """One that can hold it."""
        match kind:
            case types.Boolean() | types.Integer() | types.Float():
                return BOOL if isinstance(kind, types.Boolean) else INT if isinstance(kind, types.Integer) else FLOAT
            case TextType():
                return TEXT
            case types.NoneType():
                return shapes.NONE
            case types.Optional():
                return shapes.Maybe(self.shape_of(kind.type))
            case types.BaseTuple():
                return shapes.Group(tuple(map(self.shape_of, kind)), getattr(kind, "instance_class", tuple))
            case ObjectType():
                return shapes.Reference(kind.cls)
            case types.List() if kind.is_precise() and self.type_of(item := self.shape_of(kind.dtype)) == kind.dtype:
                return shapes.ListOf(item)
            case types.Array():
                return shapes.Array(as_dtype(kind.dtype), kind.ndim, kind.layout == "C")
            case types.Record():
                return shapes.Row(as_dtype(kind))
            case CalleeType() if hasattr(kind.callee, "cls"):
                return shapes.Constant(kind.callee.cls)
        return Unusable("a function" if isinstance(kind, types.Callable) else "a value of this kind")

    def _places_in(self, cls: type) -> dict[str, _Place]:
        if cls not in self._places:
            fields = self._survey.fields_of(cls)
            offsets, self._sizes[cls], _ = shapes.lay_out(fields.values())
            self._places[cls] = dict(zip(fields, map(_Place, offsets, fields.values()), strict=True))
        return self._places[cls]

    def _use(self, cls: type, name: str, is_assigned: bool) -> tuple[int, Any]:
        """A field's offset and type."""
        offset, shape = self._places_in(cls)[name]
        if isinstance(shape, Unusable):
            cure = "Keep each kind in a field of its own." if "sometimes" in str(shape) else _KINDS_OF_FIELD
            raise RefusalError(f"{name} is {shape}, which compiled code cannot use. {cure}")
        used = self._used.setdefault(cls, {})
        used[name] = used.get(name, False) or is_assigned
        return offset, self.type_of(shape)

    def getter(self, holder: Any, name: str) -> Plan | None:
        return self._compiler.guarded(lambda: self._getter(holder, name))  # type: ignore[no-any-return]

    def _getter(self, holder: Any, name: str) -> Plan | None:
        if isinstance(holder, TextType):
            if name not in _TEXT_METHODS:
                raise RefusalError(f"a text has no {name} here. It has {', '.join(_TEXT_METHODS)}.")
            return _method(self._compiler.in_python(MethodCall(name), _TEXT_METHODS[name]), holder)
        is_tuple = isinstance(holder, types.BaseNamedTuple)
        cls = holder.instance_class if is_tuple else holder.cls
        if is_tuple and name in holder.fields:
            return None
        if is_tuple and name in ("_replace", "_asdict", "_make"):
            raise RefusalError(f"compiled code cannot use {name}. Make a new {cls.__name__} from all its parts.")
        if not is_tuple and name in self._places_in(cls):
            offset, kind = self._use(cls, name, False)
            return Plan(kind, lambda context, builder, value: _load(context, builder, value, offset, kind), True)
        member = inspect.getattr_static(cls, name, _MISSING)
        if isinstance(member, property) and isinstance(member.fget, operator.attrgetter):
            return self._path(holder, member.fget.__reduce__()[1][0].split("."))
        if isinstance(member, property):
            return self._compiler.callee(member.fget).plan([holder])
        if isinstance(member, FunctionType):
            return _method(self._compiler.callee(member), holder)
        if member is _MISSING or inspect.ismemberdescriptor(member):
            raise RefusalError(self._no_such_field(cls, name))
        return self._compiler.constant_plan(getattr(cls, name), name)

    def _path(self, holder: Any, names: Sequence[str]) -> Plan:
        """Through objects whose references are not counted."""
        first = self._getter(holder, names[0])
        assert first
        if len(names) == 1:
            return first
        rest = self._path(first.result, names[1:])

        def emit(context: Any, builder: Any, value: Value) -> Any:
            return rest.emit(context, builder, Value(first.result, first.emit(context, builder, value)))

        return Plan(rest.result, emit, first.is_plain_read and rest.is_plain_read)

    def _no_such_field(self, cls: type, name: str) -> str:
        known = [*dir(cls), *(() if issubclass(cls, tuple) else self._places_in(cls))]
        meant = nearest(name, (each for each in known if not each.startswith("_")), cutoff=0.8)
        declare = f"Declare it at the top of the class with its first value, as in `{name}: float = 0.0`."
        cures = [f"Did you mean {meant}?"] * bool(meant) + [declare] * (not is_ours(cls.__module__))
        return " ".join([f"{cls.__name__} has no field {name}.", *cures])

    def setter(self, holder: Any, name: str, value: Any) -> Plan:
        return self._compiler.guarded(lambda: self._setter(holder, name, value))  # type: ignore[no-any-return]

    def _setter(self, holder: Any, name: str, value: Any) -> Plan:
        cls: Any = getattr(holder, "cls", None)
        if not cls or getattr(getattr(cls, "__dataclass_params__", None), "frozen", False):
            raise RefusalError(f"{name} cannot be changed, as its object is frozen. Make a new one.")
        if name in self._places_in(cls):
            return self._store(cls, name, value)
        member = inspect.getattr_static(cls, name, None)
        if isinstance(member, property) and member.fset:
            return self._compiler.callee(member.fset).plan([holder, value])
        raise RefusalError(f"{name} can only be read. For a value of your own, pick another name, such as my_{name}.")

    def _store(self, cls: type, name: str, given: Any) -> Plan:
        """An empty tuple stands for an empty list, to which Numba can give no type."""
        offset, kind = self._use(cls, name, True)
        is_list = isinstance(without_none(kind), types.List)
        empty = primitives.empty_list(kind) if is_list and given == types.Tuple(()) else None
        self.check_fits(empty.result if empty else given, kind, f"{cls.__name__}.{name}")

        def emit(context: Any, builder: Any, holder: Value, value: Value) -> None:
            value = Value(empty.result, empty.emit(context, builder)) if empty else value
            new = context.cast(builder, value.code, value.type, kind)
            pointer = _pointer(context, builder, holder.code, offset, kind)
            old = context.unpack_value(builder, kind, pointer)
            if not empty:
                context.nrt.incref(builder, kind, new)
            context.pack_value(builder, kind, new, pointer)
            context.nrt.decref(builder, kind, old)

        return Plan(types.none, emit)

    def check_fits(self, given: Any, kind: Any, name: str) -> None:
        if not fits(given, kind):
            held, new = self.shape_of(kind), self.shape_of(without_none(given))
            cure = (
                f"Declare it as `{name.rpartition('.')[2]}: float`, or round the value."
                if without_none(kind) == types.int64 and new == FLOAT
                else "Add `| None` to its annotation."
                if given == types.none
                else "Give it a .copy()."
                if str(held) == str(new)
                else f"Its annotation can say so, as {annotation}."
                if (annotation := _annotation_for(new))
                else "Annotate the list where it is made, as in `values: list[float] = []`."
                if isinstance(held, shapes.ListOf) and isinstance(new, shapes.ListOf)
                else "A field keeps its kind, so declare it as what it is to hold."
            )
            raise RefusalError(f"{name} is {held}, and cannot hold {new}. {cure}")

    def check_item_fits(self, given: Any, kind: Any) -> None:
        if not fits(given, kind.dtype):
            new = self.shape_of(without_none(given))
            cure = (
                f"Annotate the list with what it is to hold, as in list[{_annotation_for(new).strip('`') or 'float'}]."
            )
            raise RefusalError(f"each item of this list is {self.shape_of(kind.dtype)}, and cannot be {new}. {cure}")

    def operation(self, function: Any, kinds: Sequence[Any]) -> Plan | None:
        inner = list(map(without_none, kinds))
        if function in (operator.eq, operator.ne, operator.is_, operator.is_not):
            return self._comparison(function, inner) if len(kinds) == 2 else None
        if inner[0] != self.text or len(kinds) != (1 if function is len else 2):
            return None
        if isinstance(kinds[-1], types.SliceType):
            return self._slice_of_text(*kinds)
        return self._compiler.in_python(function, _TEXT_RESULTS[function]).plan(kinds)

    def _slice_of_text(self, text: Any, part: Any) -> Plan:
        """For an end that is left out, Numba has a huge number, which means the same to Python."""
        sliced = Template("lambda text, start, stop, step: text[start:stop:step]")
        plan = self._compiler.in_python(sliced, TEXT).plan([text, *[types.int64] * 3])

        def emit(context: Any, builder: Any, whole: Value, value: Value) -> Any:
            ends = context.make_helper(builder, part, value.code)
            numbers = (Value(types.int64, each) for each in (ends.start, ends.stop, ends.step))
            return plan.emit(context, builder, whole, *numbers)

        return Plan(plan.result, emit)

    def _comparison(self, function: Any, inner: Sequence[Any]) -> Plan:
        kind = inner[0]
        by_value = function in (operator.eq, operator.ne) and isinstance(kind, ObjectType)
        names = self._compiler.guarded(lambda: _compared_fields(kind.cls)) if by_value and kind == inner[1] else []
        fields = [self._compiler.guarded(lambda name=name: self._use(kind.cls, name, False)) for name in names]  # type: ignore[misc]
        tests = [
            (offset, each, primitives.numbas(operator.eq, each, each))
            for offset, each in fields
            if isinstance(each, types.Number | types.Boolean | TextType | types.BaseTuple)
        ]

        def emit(context: Any, builder: Any, *values: Value) -> Any:
            (has_first, first), (has_second, second) = (primitives.unwrapped(context, builder, each) for each in values)
            result = cgutils.alloca_once_value(builder, builder.not_(builder.or_(has_first, has_second)))
            if kind == inner[1]:
                with builder.if_then(builder.and_(has_first, has_second)):
                    builder.store(_are_equal(context, builder, first, second, tests, len(fields)), result)
            same = builder.load(result)
            return same if function in (operator.eq, operator.is_) else builder.not_(same)

        return Plan(types.boolean, emit)

    def new_object(self, cls: type, given: dict[str, Any]) -> Plan:
        """It is given a value for each of these fields, by their types. The other fields get the class's values."""
        kind, places = self.object_type(cls), self._places_in(cls)
        if not kind.is_counted:
            raise RefusalError(f"compiled code cannot make a {cls.__name__}.")
        defaults = {
            name: self._compiler.constant_plan(vars(owner)[name], name)
            for owner in reversed(cls.__mro__)
            for name in places.keys() & vars(owner).keys() - given.keys()
            if not (hasattr(type(vars(owner)[name]), "__get__") or isinstance(places[name].shape, Unusable))
        }
        kinds = given | {name: plan.result for name, plan in defaults.items()}
        stores = [self._store(cls, name, each) for name, each in kinds.items()]
        size = max(self._sizes[cls], 1)

        def emit(context: Any, builder: Any, *values: Value) -> Any:
            destructor = self._destructor(context, builder.module, cls)
            owner = context.nrt.meminfo_alloc_dtor(builder, INT64(size), destructor)
            fields = context.nrt.meminfo_data(builder, owner)
            cgutils.memset(builder, fields, INT64(size), 0)
            new = Value(kind, cgutils.make_anonymous_struct(builder, [owner, fields]))
            constants = [Value(plan.result, plan.emit(context, builder)) for plan in defaults.values()]
            for store, value in zip(stores, [*values, *constants], strict=True):
                store.emit(context, builder, new, value)
            return new.code

        return Plan(kind, emit)

    def _destructor(self, context: Any, module: Any, cls: type) -> Any:
        signature = ir.FunctionType(ir.VoidType(), [BYTES, INT64, BYTES])
        function = cgutils.get_or_insert_function(module, signature, f"destroy.{self.object_type(cls)}")
        if function.is_declaration:
            function.linkage = "linkonce_odr"
            builder = ir.IRBuilder(function.append_basic_block())
            holder = cgutils.make_anonymous_struct(builder, [BYTES(None), function.args[0]])
            for offset, shape in self._places_in(cls).values():
                kind = self.type_of(shape)
                value = context.unpack_value(builder, kind, _pointer(context, builder, holder, offset, kind))
                context.nrt.decref(builder, kind, value)
            builder.ret_void()
        return function


def _method(callee: Callee, holder: Any) -> Plan:
    def emit(context: Any, builder: Any, value: Value) -> Any:
        context.nrt.incref(builder, *value)
        return value.code

    return Plan(MethodType(callee, holder), emit, True)


def _pointer(context: Any, builder: Any, holder: Any, offset: int, kind: Any) -> Any:
    place = builder.gep(builder.extract_value(holder, 1), [INT64(offset)], inbounds=True)
    return builder.bitcast(place, context.get_data_type(kind).as_pointer())


def _load(context: Any, builder: Any, holder: Value, offset: int, kind: Any) -> Any:
    value = context.unpack_value(builder, kind, _pointer(context, builder, holder.code, offset, kind))
    context.nrt.incref(builder, kind, value)
    return value


def _annotation_for(shape: Shape) -> str:
    """Of an array of numbers."""
    if not isinstance(shape, shapes.Array) or shape.dtype.names:
        return ""
    return f"`np.ndarray[tuple[{', '.join(['int'] * shape.dimensions)}], np.dtype[np.{shape.dtype}]]`"


def _compared_fields(cls: type) -> list[str]:
    """What `==` looks at, besides whether they are one object."""
    if getattr(getattr(cls.__eq__, "__code__", None), "co_filename", "<string>") != "<string>":
        raise RefusalError(f"compiled code does not call {cls.__name__}.__eq__. Use `is`, or an ordinary method.")
    if dataclasses.is_dataclass(cls) and cls.__dataclass_params__.eq:  # type: ignore[attr-defined]
        return [each.name for each in dataclasses.fields(cls) if each.compare]
    return []


def _are_equal(context: Any, builder: Any, first: Value, second: Value, tests: Sequence[Any], fields: int) -> Any:
    if isinstance(first.type, TextType):
        return builder.icmp_signed("==", first.code, second.code)
    same = builder.icmp_unsigned("==", *(builder.extract_value(each.code, 1) for each in (first, second)))
    equal = cgutils.true_bit if fields and len(tests) == fields else cgutils.false_bit
    for offset, kind, test in tests:
        pointers = (_pointer(context, builder, each.code, offset, kind) for each in (first, second))
        parts = [Value(kind, context.unpack_value(builder, kind, pointer)) for pointer in pointers]
        equal = builder.and_(equal, test.emit(context, builder, *parts))
    return builder.or_(same, equal)
