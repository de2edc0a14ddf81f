"""Numba's types for our shapes."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numba.core import typing
from numba.core.imputils import lower_constant
from numba.extending import models, register_model, typeof_impl

from tankyard.compiling.objects.shapes import text_number

INT64 = ir.IntType(64)
BYTES = ir.IntType(8).as_pointer()
_serials = itertools.count()  # Numba knows a type by its name, and a process may compile two classes of one name


class Value(NamedTuple):
    """In the code being made. While types are worked out, `code` is None."""

    type: Any
    code: Any = None


class Plan(NamedTuple):
    """How to make a call. `emit(context, builder, *arguments)` is lent the arguments, and returns a new reference."""

    result: Any
    emit: Callable[..., Any]
    is_plain_read: bool = False
    """Of a field or a method, so that it runs none of the author's code, and the holder has the result too."""


class Callee(ABC):
    """Something that compiled code can call."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.type = CalleeType(self)

    @abstractmethod
    def plan(self, kinds: Sequence[Any], keywords: Sequence[str] = ()) -> Plan:
        """`keywords` name the last of the arguments."""


class _Called(types.Callable):  # type: ignore[misc]
    callee: Callee
    receivers: Sequence[Any] = ()

    def get_call_type(self, context: Any, args: Sequence[Any], kws: Mapping[str, Any]) -> Any:
        kinds = [*args, *dict(kws).values()]
        return typing.signature(self.callee.plan([*self.receivers, *map(plain, kinds)], list(dict(kws))).result, *kinds)

    def get_call_signatures(self) -> tuple[list[Any], bool]:
        return [], True

    def get_impl_key(self, sig: Any) -> Any:
        return self


class CalleeType(_Called, types.Dummy):  # type: ignore[misc]
    def __init__(self, callee: Callee) -> None:
        self.callee = callee
        super().__init__(f"{callee.name}#{next(_serials)}")


class MethodType(_Called):
    """Its value is its receiver's."""

    def __init__(self, callee: Callee, receiver: Any) -> None:
        self.callee, self.receivers = callee, (receiver,)
        super().__init__(f"{callee.type}.of({receiver})")


class Attributes(ABC):
    """What a type's attributes are."""

    @abstractmethod
    def getter(self, holder: Any, name: str) -> Plan | None: ...

    @abstractmethod
    def setter(self, holder: Any, name: str, value: Any) -> Plan: ...

    @abstractmethod
    def operation(self, function: Any, kinds: Sequence[Any]) -> Plan | None: ...


class ObjectType(types.Type):  # type: ignore[misc]
    mutable = True

    def __init__(self, cls: type, is_counted: bool, attributes: Attributes) -> None:
        self.cls, self.is_counted, self.attributes = cls, is_counted, attributes
        super().__init__(f"{cls.__name__}#{next(_serials)}")


class TextType(types.Type):  # type: ignore[misc]
    def __init__(self, attributes: Attributes) -> None:
        self.attributes = attributes
        super().__init__(f"text#{next(_serials)}")


@dataclass(frozen=True)
class TextConstant:
    text: str
    type: TextType


def plain(kind: Any) -> Any:
    """Without what is known of its value, so that a function is compiled once for all values."""
    if isinstance(kind, types.BaseAnonymousTuple):
        return types.BaseTuple.from_types([plain(each) for each in kind])
    return types.unliteral(kind)


def without_none(kind: Any) -> Any:
    return kind.type if isinstance(kind, types.Optional) else kind


def has_made_init(cls: Any) -> bool:
    """Whether it is a dataclass, and the author has not written its `__init__`."""
    is_dataclass = isinstance(cls, type) and hasattr(cls, "__dataclass_fields__")
    return is_dataclass and getattr(getattr(cls.__init__, "__code__", None), "co_filename", "") == "<string>"


def fits(given: Any, kind: Any) -> bool:
    """Without losing anything. That a value is not None is checked as it runs."""
    if given == types.none:
        return isinstance(kind, types.Optional)
    given, kind = without_none(given), without_none(kind)
    ranks = types.Boolean, types.Integer, types.Float
    if isinstance(kind, ranks):
        return isinstance(given, ranks[: ranks.index(type(kind)) + 1])
    if isinstance(kind, types.BaseTuple) and isinstance(given, types.BaseTuple):
        is_like = getattr(given, "instance_class", None) is getattr(kind, "instance_class", None)
        return is_like and len(given) == len(kind) and all(map(fits, given, kind))
    if isinstance(kind, types.Array) and isinstance(given, types.Array):
        return (given.dtype, given.ndim, given.mutable) == (kind.dtype, kind.ndim, True) and kind.layout in (
            "A",
            given.layout,
        )
    return bool(given == kind)


def _object_model(manager: Any, kind: ObjectType) -> Any:
    owner = types.MemInfoPointer(types.voidptr) if kind.is_counted else types.voidptr
    return models.StructModel(manager, kind, [("owner", owner), ("fields", types.voidptr)])


register_model(ObjectType)(_object_model)
register_model(TextType)(lambda manager, kind: models.PrimitiveModel(manager, kind, INT64))
register_model(CalleeType)(models.OpaqueModel)
register_model(MethodType)(lambda manager, kind: manager.lookup(kind.receivers[0]))
typeof_impl.register(Callee)(lambda callee, _: callee.type)
typeof_impl.register(TextConstant)(lambda constant, _: constant.type)
lower_constant(TextType)(lambda context, builder, kind, constant: INT64(text_number(constant.text)))
lower_constant(CalleeType)(lambda context, builder, kind, callee: context.get_dummy_value())
