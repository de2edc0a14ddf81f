"""What each class's fields hold, from their annotations and from the objects that a root leads to."""

import abc
import ctypes
import dataclasses
import inspect
import types
import typing
from collections.abc import Mapping, Sequence
from typing import Any

from tankyard.compiling.objects import shapes
from tankyard.compiling.objects.reach import Reach, annotations_of, is_ours
from tankyard.compiling.objects.shapes import NONE, TEXT, Array, Group, ListOf, Maybe, Number, Reference, Shape


@dataclasses.dataclass(frozen=True)
class Unusable(Shape):
    """What compiled code cannot keep. Python's parts of a robot still can."""

    what: str

    def __str__(self) -> str:
        return self.what


_EMPTY_LIST = Unusable("an empty list, and its annotation does not say what it will hold, as list[float] would")
_ONLY_NONE = "None, and its annotation does not say what else it may be, as float | None would"


class Survey:
    """`stand_ins` has, for some classes, the class that compiled code sees in its place."""

    def __init__(
        self, root: object, reach: Reach, stand_ins: Mapping[type, type], extra_fields: Mapping[type, Mapping[str, Any]]
    ) -> None:
        self._reach, self._stand_ins = reach, stand_ins
        self._found: dict[type, dict[str, Shape]] = {}
        self._visited: set[int] = set()
        self.shape_of(root)
        for cls, values in extra_fields.items():
            self._found.setdefault(cls, {}).update({name: self.shape_of(value) for name, value in values.items()})
        for cls, fields in self._found.items():
            reach.note(cls.__qualname__, [(name, _signature(shape)) for name, shape in fields.items()])

    def shape_of(self, value: Any) -> Shape:
        if number := shapes.number_shape(value):
            return number
        if value is None or isinstance(value, str):
            return NONE if value is None else TEXT
        if isinstance(value, tuple):
            self._reach.add(type(value))
            return self._group([self.shape_of(item) for item in value], type(value))
        if type(value) is list:
            items = [self.shape_of(item) for item in value] if self._is_new(value) else map(self._outline, value)
            return _list_of(_merged(list(dict.fromkeys(items)))) if value else _EMPTY_LIST
        if shapes.is_array(value):
            if value.dtype.hasobject or value.dtype.kind not in "biufV" or value.dtype.char == "e":
                return Unusable(f"an array of {value.dtype}")
            return Array(value.dtype, value.ndim, value.flags.c_contiguous)
        shape = self._reference(type(value))
        if isinstance(shape, Reference) and self._reach.is_authors(type(value)) and self._is_new(value):
            self._visit(value)
        return shape

    def _outline(self, item: Any) -> Shape:
        return Unusable("a list that holds itself") if type(item) is list else self.shape_of(item)

    def _is_new(self, value: object) -> bool:
        is_new = id(value) not in self._visited
        self._visited.add(id(value))
        return is_new

    def _visit(self, value: object) -> None:
        self._reach.add(type(value))
        found = self._found.setdefault(type(value), {})
        for name, part in self._values_in(value).items():
            shape = self.shape_of(part)
            found[name] = _merged([found.get(name, shape), shape])

    def _values_in(self, holder: Any) -> dict[str, Any]:
        """Of an object or a class, leaving out methods and what the code never mentions."""
        cls = holder if isinstance(holder, type) else type(holder)
        classes = [each for each in reversed(cls.__mro__) if self._reach.is_authors(each)]
        members = {name: member for each in classes for name, member in vars(each).items()}
        if holder is not cls:
            slots = [name for name, member in members.items() if isinstance(member, types.MemberDescriptorType)]
            members |= {name: getattr(holder, name) for name in slots if hasattr(holder, name)}
            members |= getattr(holder, "__dict__", {})
        return {
            name: member
            for name, member in members.items()
            if name in self._reach.names
            and not (name.startswith("__") or isinstance(member, type) or hasattr(type(member), "__get__"))
        }

    def _reference(self, cls: type) -> Shape:
        cls = self._stand_ins.get(cls, cls)
        is_plain = type(cls) in (type, abc.ABCMeta) and not issubclass(cls, dict | list | set)
        if is_ours(cls.__module__) or (self._reach.is_authors(cls) and is_plain):
            return Reference(cls)
        return Unusable(str(Reference(cls)))

    def _group(self, items: Sequence[Shape], cls: type) -> Shape:
        if cls is not tuple:
            declared = annotations_of(cls)
            names: Sequence[str] = getattr(cls, "_fields", ())
            if len(names) != len(items):
                return Unusable(str(Reference(cls)))
            items = [self.declared(declared.get(name), item) for name, item in zip(names, items, strict=True)]
        unusable = (item for item in items if isinstance(item, Unusable) or item == NONE)
        return next((Unusable(f"a tuple with {item}") for item in unusable), Group(tuple(items), cls))

    def named_tuple(self, cls: Any) -> Shape:
        """By its annotations alone."""
        return self._group([Unusable("a part that has no annotation")] * len(cls._fields), cls)

    def fields_of(self, cls: type) -> dict[str, Shape]:
        if issubclass(cls, ctypes.Structure):
            return {name: Number(kind) for name, kind in annotations_of(cls).items()}
        found = {name: self.shape_of(value) for name, value in self._values_in(cls).items()} | self._found.get(cls, {})
        declared = {name: kind for each in reversed(cls.__mro__) for name, kind in annotations_of(each).items()}
        fields = {}
        for name in declared | found:
            is_constant = typing.get_origin(declared.get(name)) is typing.ClassVar
            if not (is_constant or isinstance(inspect.getattr_static(cls, name, None), property)):
                shape = self.declared(declared.get(name), found.get(name))
                fields[name] = Unusable(_ONLY_NONE) if shape == NONE else shape
        return fields

    def declared(self, annotation: Any, found: Shape | None) -> Shape:
        """An annotation decides what it speaks of, and what was found decides the rest."""
        origin, arguments = typing.get_origin(annotation) or annotation, typing.get_args(annotation)
        if origin in (bool, int, float, str):
            return TEXT if origin is str else Number(origin)
        if origin is typing.Final and arguments:
            return self.declared(arguments[0], found)
        if origin in (types.UnionType, typing.Union):
            inner = found.inner if isinstance(found, Maybe) else None if found == NONE else found
            return _merged([NONE if each is types.NoneType else self.declared(each, inner) for each in arguments])
        if origin in (list, Sequence) and arguments:
            return _list_of(self.declared(arguments[0], found.item if isinstance(found, ListOf) else None))
        if origin is tuple and arguments and ... not in arguments:
            parts = found.items if isinstance(found, Group) and len(found.items) == len(arguments) else None
            return self._group(list(map(self.declared, arguments, parts or [None] * len(arguments))), tuple)
        if found not in (None, NONE) and (isinstance(found, Array | Reference | Group) or not isinstance(origin, type)):
            return found
        if getattr(origin, "__name__", "") in ("ndarray", "NDArray"):
            return _array_of(arguments)
        if isinstance(origin, type) and issubclass(origin, tuple) and hasattr(origin, "_fields"):
            return self.named_tuple(origin)
        if isinstance(origin, type) and issubclass(origin, int):
            return shapes.INT
        if isinstance(origin, type) and isinstance(shape := self._reference(origin), Reference):
            return shape
        return found or Unusable(f"of a kind that compiled code does not have ({annotation})")


def _array_of(arguments: Sequence[Any]) -> Shape:
    """For an array that does not exist yet: of floats in one dimension, unless its annotation says otherwise."""
    import numpy as np

    item = arguments[-1] if arguments else float
    item = typing.get_args(item)[0] if typing.get_args(item) else item
    lengths = typing.get_args(arguments[0]) if len(arguments) == 2 else ()
    return Array(
        np.dtype(item if isinstance(item, type) else float), len(lengths) if lengths and ... not in lengths else 1
    )


def _list_of(item: Shape) -> Shape:
    is_usable = not isinstance(item, Unusable) and item != NONE
    return ListOf(item) if is_usable else Unusable(f"a list with {item}")


def _merged(found: Sequence[Shape]) -> Shape:
    """The one shape that can hold all of these."""
    inner = [each.inner if isinstance(each, Maybe) else each for each in found if each != NONE]
    kinds = list(dict.fromkeys(each for each in inner if each != _EMPTY_LIST or len(set(inner)) == 1))
    if not kinds:
        return NONE
    if all(isinstance(each, Number) for each in kinds):
        kinds = [max(kinds, key=shapes.NUMBERS.index)]
    elif all(isinstance(each, ListOf) for each in kinds):
        kinds = [_list_of(_merged([each.parts[0] for each in kinds]))]
    elif all(isinstance(each, Group) for each in kinds) and len({(each.cls, len(each.items)) for each in kinds}) == 1:  # type: ignore[attr-defined]
        kinds = [Group(tuple(map(_merged, zip(*(each.parts for each in kinds), strict=True))), kinds[0].cls)]  # type: ignore[attr-defined]
    if len(kinds) > 1:
        return Unusable(f"sometimes {kinds[0]} and sometimes {kinds[1]}")
    may_be_none = any(each == NONE or isinstance(each, Maybe) for each in found)
    return Maybe(kinds[0]) if may_be_none and not isinstance(kinds[0], Unusable) else kinds[0]


def _signature(shape: Shape) -> object:
    """The same in every process."""
    details = [getattr(shape, name, None) for name in ("dtype", "is_contiguous")]
    return str(shape), details, [_signature(part) for part in shape.parts]
