"""What stands for values while a function is translated. Each operation on one writes its machine code."""

import ctypes
import inspect
import math
from collections.abc import Callable
from types import FunctionType, MemberDescriptorType, MethodType
from typing import Any

from llvmlite import ir

from tankyard.compiling.calls.members import TIE_MASK, TIES, Members
from tankyard.compiling.calls.paths import BIT, DOUBLE, INT32, WORD, CannotTranslateError, Paths

_BYTE, _VOID = ir.IntType(8), ir.VoidType()
_TYPE_AT = 8  # in every object, after its count of references


class Number:
    """A float, an int or a bool. Ints are those of our records and slots, which never overflow."""

    def __init__(self, paths: Paths, value: Any) -> None:
        self.paths, self.value = paths, value

    def as_float(self) -> Any:
        return self.value if self.value.type == DOUBLE else self.paths.do("sitofp", self.as_int(), DOUBLE)

    def as_int(self) -> Any:
        if self.value.type == DOUBLE:
            raise CannotTranslateError
        return self.paths.do("zext", self.value, WORD)

    def as_bit(self) -> Any:
        return self.value if self.value.type == BIT else self.paths.compare("!=", self.value, 0)

    def combined(self, instruction: str, other: object) -> "Number":
        """One of LLVM's for ints, which for floats has an f before it."""
        first, second = self._beside(other)
        if first.type == DOUBLE and instruction not in ("add", "sub", "mul"):
            raise CannotTranslateError
        return Number(self.paths, self.paths.do("f" * (first.type == DOUBLE) + instruction, first, second))

    def compared(self, sign: str, other: object) -> "Number":
        return Number(self.paths, self.paths.compare(sign, *self._beside(other)))

    def _beside(self, other: object) -> list[Any]:
        both = self, number(self.paths, other)
        is_float = any(each.value.type == DOUBLE for each in both)
        return [each.as_float() if is_float else each.as_int() for each in both]

    def __bool__(self) -> bool:
        return self.paths.choose(self.as_bit())

    def __neg__(self) -> "Number":
        return self.combined("mul", -1)

    def __abs__(self) -> "Number":
        return self.through("llvm.fabs.f64")

    def __truediv__(self, other: object) -> "Number":
        if not (isinstance(other, float) and other):
            raise CannotTranslateError
        return Number(self.paths, self.paths.do("fdiv", self.as_float(), DOUBLE(other)))

    def through(self, function: str, *others: float) -> "Number":
        """A function of floats from the C library."""
        return Number(self.paths, self.paths.call(function, DOUBLE, self.as_float(), *map(DOUBLE, others)))

    def new_object(self) -> Any:
        """0 if memory has run out."""
        maker = {DOUBLE: "PyFloat_FromDouble", WORD: "PyLong_FromLongLong", BIT: "PyBool_FromLong"}[self.value.type]
        return self.paths.call(maker, WORD, self.value if self.value.type == DOUBLE else self.as_int())

    __hash__ = None  # type: ignore[assignment]


class Object:
    """One that something else keeps alive. In arithmetic it must be an int."""

    def __init__(self, paths: Paths, address: Any) -> None:
        self.paths, self.address = paths, address

    def is_exactly(self, cls: type) -> Any:
        found = self.paths.load(WORD, self.address, _TYPE_AT)
        return self.paths.compare("==", found, self.paths.symbol(f"object {cls.__name__}"))

    def to_int(self) -> Number:
        self.paths.require(self.is_exactly(int))
        value = Number(self.paths, self.paths.call("PyLong_AsLongLong", WORD, self.address))
        self.paths.require(self.paths.compare("!=", value.value, -1))  # which may mean that it was too large
        return value

    def to_number(self, kind: object) -> Number:
        """As an argument with this annotation."""
        if kind is not float:
            if kind is not int:
                raise CannotTranslateError
            return self.to_int()
        if self.paths.choose(self.is_exactly(float)):
            return Number(self.paths, self.paths.load(DOUBLE, self.address, object.__basicsize__))
        self.paths.require((whole := self.to_int()).as_bit())  # unlike 0.0, it has no sign to change
        return Number(self.paths, whole.as_float())

    def __bool__(self) -> bool:
        if self.paths.choose(self.paths.compare("==", self.address, self.paths.symbol("object False"))):
            return False
        return self.paths.choose(self.paths.compare("!=", self.paths.call("PyObject_IsTrue", INT32, self.address), 0))

    def __getitem__(self, index: object) -> "Object":
        """Of a list or tuple."""
        item = self.paths.call("PySequence_GetItem", WORD, self.address, number(self.paths, index).as_int())
        self.paths.require(self.paths.compare("!=", item, 0))
        self.paths.call("Py_DecRef", _VOID, item)
        return Object(self.paths, item)

    def new_object(self) -> Any:
        self.paths.call("Py_IncRef", _VOID, self.address)
        return self.address

    def __getattr__(self, name: str) -> Any:
        raise CannotTranslateError

    __hash__ = __iter__ = None  # type: ignore[assignment]


def _operator(method: Callable[[Number, str, object], Number], which: str) -> Callable[[Any, object], Number]:
    return lambda self, other: method(number(self.paths, self), which, other)


for _cls in Number, Object:
    for _name, _which in {"add": "add", "sub": "sub", "mul": "mul", "and": "and_", "rshift": "ashr"}.items():
        setattr(_cls, f"__{_name}__", _operator(Number.combined, _which))
    for _name, _which in {"lt": "<", "le": "<=", "eq": "==", "ne": "!=", "ge": ">=", "gt": ">"}.items():
        setattr(_cls, f"__{_name}__", _operator(Number.compared, _which))


def number(paths: Paths, value: object) -> Number:
    if isinstance(value, Number | Object):
        return value if isinstance(value, Number) else value.to_int()
    if kind := {float: DOUBLE, int: WORD, bool: BIT}.get(type(value)):
        return Number(paths, kind(value))
    raise CannotTranslateError


class Record:
    """A `@record`."""

    _paths: Paths
    _cls: type
    _address: Any

    def __init__(self, paths: Paths, cls: type, address: Any) -> None:
        vars(self).update(_paths=paths, _cls=cls, _address=address)

    def __getattr__(self, name: str) -> Number:
        kind, offset = inspect.get_annotations(self._cls)[name], getattr(self._cls, name).offset
        value = self._paths.load({float: DOUBLE, int: WORD, bool: _BYTE}[kind], self._address, offset)
        return Number(self._paths, self._paths.compare("!=", value, 0) if kind is bool else value)

    def __setattr__(self, name: str, value: object) -> None:
        kind, given = inspect.get_annotations(self._cls)[name], number(self._paths, value)
        converted = given.as_float() if kind is float else given.as_int() if kind is int else given.as_bit()
        stored = self._paths.do("zext", converted, _BYTE) if kind is bool else converted
        self._paths.store(stored, self._address, getattr(self._cls, name).offset)


def unpacked(names: list[str]) -> Callable[[Record, object], list[Number]]:
    """In place of a `layout.unpacker` of these fields."""

    def unpack(first: Record, offset: object) -> list[Number]:
        paths = first._paths
        record = Record(paths, first._cls, paths.do("add", first._address, number(paths, offset).as_int()))
        return [getattr(record, name) for name in names]

    return unpack


class Receiver:
    """`self`. With slots, it offers those and its methods. Without, it offers only the record that it is tied to."""

    _paths: Paths
    _group: Members
    _address: Any
    _prepare: Callable[[FunctionType], FunctionType]

    def __init__(self, paths: Paths, group: Members, address: Any, prepare: Any) -> None:
        vars(self).update(_paths=paths, _group=group, _address=address, _prepare=prepare)

    def __getattr__(self, name: str) -> Any:
        paths, (cls, _, records) = self._paths, self._group
        member = vars(cls).get(name) if "__slots__" in vars(cls) else None
        if isinstance(member, FunctionType):
            return MethodType(self._prepare(member), self)
        if isinstance(member, MemberDescriptorType):
            found = paths.load(WORD, self._address, _slot_offset(cls, name))
            paths.require(paths.compare("!=", found, 0))
            if name not in records:
                return Object(paths, found)
            sample = ctypes.c_int64()
            return Record(paths, records[name], paths.load(WORD, found, _offset(sample, ctypes.addressof(sample))))
        if name not in records:
            raise CannotTranslateError
        tie = paths.do("add", paths.symbol(TIES), paths.do("and_", self._address, WORD(TIE_MASK)))
        paths.require(paths.compare("==", paths.load(WORD, tie), self._address))
        return Record(paths, records[name], paths.load(WORD, tie, 8))

    def __setattr__(self, name: str, value: object) -> None:
        raise CannotTranslateError


class Draft:
    """In place of `object.__new__(cls)`, for a class with slots. The object is made only as it is returned."""

    def __init__(self, cls: type) -> None:
        self._cls = cls

    def make(self, paths: Paths) -> Any:
        made = paths.call("PyType_GenericAlloc", WORD, paths.symbol(f"object {self._cls.__name__}"), WORD(0))
        paths.require(paths.compare("!=", made, 0))
        for name, value in vars(self).items():
            if name != "_cls":
                paths.store(value.new_object(), made, _slot_offset(self._cls, name))
        return made


def _slot_offset(cls: type, name: str) -> int:
    sample: object = object.__new__(cls)
    setattr(sample, name, marker := object())
    return _offset(sample, id(marker))


def _offset(sample: object, word: int) -> int:
    return 8 * list((ctypes.c_int64 * (type(sample).__basicsize__ // 8)).from_address(id(sample))).index(word)


def _remainder(value: Any, divisor: float) -> Any:
    value.paths.require((abs(value) < math.inf).value)
    return value.through("fmod", divisor)


MATH: dict[object, Callable[..., Any]] = {
    math.radians: lambda degrees: degrees * math.radians(1),
    math.degrees: lambda radians: radians * math.degrees(1),
    math.isfinite: lambda value: abs(value) < math.inf,
    math.fmod: _remainder,
}
"""Each gives the same to the last bit."""
