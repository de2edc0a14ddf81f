"""The kinds of value that compiled code can keep, and how each lies in memory. Numba lays them out in the same way."""

import ctypes
import functools
import hashlib
import math
import numbers
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

WORD = 8
word_at = ctypes.c_int64.from_address


class MisfitError(TypeError):
    """A value is not of the shape of its place."""


class Memory(Protocol):
    """What a shape needs of a heap, for the parts of a value that lie elsewhere."""

    texts: dict[int, str]

    def place_object(self, value: Any, cls: type) -> int: ...
    def place_list(self, value: Sequence[Any], item: "Shape") -> int: ...
    def place_array(self, value: Any) -> int: ...
    def take_object(self, owner: int, address: int, cls: type) -> Any: ...
    def take_list(self, owner: int, item: "Shape") -> Sequence[Any]: ...
    def take_array(self, address: int, lengths: tuple[int, ...], strides: tuple[int, ...], dtype: Any) -> Any: ...


class Shape:
    """`str` gives it in an author's words."""

    size = alignment = WORD

    def write(self, memory: Memory, address: int, value: Any) -> None:
        """Over zeros."""

    def read(self, memory: Memory, address: int) -> Any:
        raise NotImplementedError

    def owners(self, address: int) -> Iterable[int]:
        """The counts of references that a value here adds to, by their addresses."""
        return ()

    @property
    def parts(self) -> Sequence["Shape"]:
        return ()

    def _check(self, fits: bool, value: Any) -> None:
        if not fits:
            raise MisfitError(f"is {self}, and cannot hold {describe_value(value)}")


@dataclass(frozen=True)
class Number(Shape):
    kind: type

    def __post_init__(self) -> None:
        vars(self).update(size=ctypes.sizeof(_C_TYPES[self.kind]), alignment=ctypes.sizeof(_C_TYPES[self.kind]))

    def __str__(self) -> str:
        return "an int" if self.kind is int else f"a {self.kind.__name__}"

    def write(self, memory: Memory, address: int, value: Any) -> None:
        if type(value) is not self.kind:
            found = number_shape(value)
            self._check(found is not None and widest(found, self) == self, value)
            value = self.kind(value)
        if self.kind is int and not -(2**63) <= value < 2**63:
            raise MisfitError("is an int of 64 bits, and cannot hold one this large")
        _C_TYPES[self.kind].from_address(address).value = value

    def read(self, memory: Memory, address: int) -> Any:
        return _C_TYPES[self.kind].from_address(address).value


_C_TYPES: dict[type, Any] = {bool: ctypes.c_bool, int: ctypes.c_int64, float: ctypes.c_double}
BOOL, INT, FLOAT = NUMBERS = Number(bool), Number(int), Number(float)


def widest(first: Number, second: Number) -> Number:
    return max(first, second, key=NUMBERS.index)


def number_shape(value: object) -> Number | None:
    """NumPy's numbers too."""
    if type(value).__name__ in ("bool", "bool_"):
        return BOOL
    return INT if isinstance(value, numbers.Integral) else FLOAT if isinstance(value, numbers.Real) else None


@dataclass(frozen=True)
class Text(Shape):
    """Compiled code has only a text's number, which is enough to compare it. Python does all else."""

    def __str__(self) -> str:
        return "a text"

    def write(self, memory: Memory, address: int, value: Any) -> None:
        self._check(isinstance(value, str), value)
        word_at(address).value = number = text_number(value)
        memory.texts[number] = value

    def read(self, memory: Memory, address: int) -> Any:
        return memory.texts.get(word_at(address).value, "")


TEXT = Text()


def text_number(text: str) -> int:
    digest = hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=WORD).digest()
    return int.from_bytes(digest, signed=True) if text else 0


@dataclass(frozen=True)
class Constant(Shape):
    """None, or a class. It is known as the code is compiled."""

    value: Any

    def __str__(self) -> str:
        return getattr(self.value, "__name__", "None")

    def write(self, memory: Memory, address: int, value: Any) -> None:
        self._check(value is self.value, value)

    def read(self, memory: Memory, address: int) -> Any:
        return self.value


NONE = Constant(None)


def lay_out(shapes: Iterable[Shape]) -> tuple[list[int], int, int]:
    """Their offsets, size and alignment, as C would have them in a structure."""
    offsets, end, alignment = [], 0, 1
    for shape in shapes:
        offsets.append(_rounded_up(end, shape.alignment))
        end, alignment = offsets[-1] + shape.size, max(alignment, shape.alignment)
    return offsets, _rounded_up(end, alignment), alignment


def _rounded_up(size: int, alignment: int) -> int:
    return math.ceil(size / alignment) * alignment


@dataclass(frozen=True)
class Maybe(Shape):
    """A value or None."""

    inner: Shape

    def __post_init__(self) -> None:
        _, size, alignment = lay_out([self.inner, BOOL])
        vars(self).update(size=size, alignment=alignment)

    def __str__(self) -> str:
        return f"{self.inner} or None"

    @property
    def parts(self) -> Sequence[Shape]:
        return (self.inner,)

    def write(self, memory: Memory, address: int, value: Any) -> None:
        if value is not None:
            self.inner.write(memory, address, value)
            BOOL.write(memory, address + self.inner.size, True)

    def _is_there(self, address: int) -> bool:
        return ctypes.c_bool.from_address(address + self.inner.size).value

    def read(self, memory: Memory, address: int) -> Any:
        return self.inner.read(memory, address) if self._is_there(address) else None

    def owners(self, address: int) -> Iterable[int]:
        return self.inner.owners(address) if self._is_there(address) else ()


@dataclass(frozen=True)
class Group(Shape):
    """A tuple, which may be a named one."""

    items: tuple[Shape, ...]
    cls: Any = tuple
    offsets: Sequence[int] = field(init=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        offsets, size, alignment = lay_out(self.items)
        vars(self).update(offsets=offsets, size=size, alignment=alignment)

    def __str__(self) -> str:
        return f"a tuple of ({', '.join(map(str, self.items))})" if self.cls is tuple else _with_article(self.cls)

    @property
    def parts(self) -> Sequence[Shape]:
        return self.items

    def write(self, memory: Memory, address: int, value: Any) -> None:
        self._check(isinstance(value, self.cls) and len(value) == len(self.items), value)
        for item, offset, part in zip(self.items, self.offsets, value, strict=True):
            item.write(memory, address + offset, part)

    def read(self, memory: Memory, address: int) -> Any:
        parts = [item.read(memory, address + offset) for item, offset in zip(self.items, self.offsets, strict=True)]
        return tuple.__new__(self.cls, parts)

    def owners(self, address: int) -> Iterable[int]:
        pairs = zip(self.items, self.offsets, strict=True)
        return [owner for item, offset in pairs for owner in item.owners(address + offset)]


class _Counted(Shape):
    """It starts with its owner: the address of its count of references, or 0 if Python keeps it."""

    def owners(self, address: int) -> Iterable[int]:
        return (owner,) if (owner := word_at(address).value) else ()


@dataclass(frozen=True)
class Reference(_Counted):
    """To an object: its owner, and the address of its fields."""

    cls: type
    size = 2 * WORD

    def __str__(self) -> str:
        return _with_article(self.cls)

    def write(self, memory: Memory, address: int, value: Any) -> None:
        word_at(address + WORD).value = memory.place_object(value, self.cls)

    def read(self, memory: Memory, address: int) -> Any:
        fields_at = word_at(address + WORD).value
        return memory.take_object(word_at(address).value, fields_at, self.cls) if fields_at else None


@dataclass(frozen=True)
class ListOf(_Counted):
    item: Shape
    size = 2 * WORD

    def __str__(self) -> str:
        return f"a list in which each is {self.item}"

    @property
    def parts(self) -> Sequence[Shape]:
        return (self.item,)

    def write(self, memory: Memory, address: int, value: Any) -> None:
        self._check(isinstance(value, list | tuple), value)
        word_at(address).value = memory.place_list(value, self.item)

    def read(self, memory: Memory, address: int) -> Any:
        return memory.take_list(owner, self.item) if (owner := word_at(address).value) else []


@dataclass(frozen=True)
class Array(_Counted):
    """NumPy's: an owner, a spare word, the count and size of its items, their address, its lengths and its strides."""

    dtype: Any
    dimensions: int
    is_contiguous: bool = True

    def __post_init__(self) -> None:
        vars(self).update(size=(5 + 2 * self.dimensions) * WORD)

    def __str__(self) -> str:
        return f"a {self.dimensions}-dimensional array of {'records' if self.dtype.names else self.dtype}"

    def write(self, memory: Memory, address: int, value: Any) -> None:
        self._check(is_array(value) and (value.dtype, value.ndim) == (self.dtype, self.dimensions), value)
        if not value.flags.writeable or (self.is_contiguous and not value.flags.c_contiguous):
            raise MisfitError("cannot hold a read-only array, or a view with gaps. Give it a .copy()")
        words = 0, 0, value.size, value.itemsize, memory.place_array(value), *value.shape, *value.strides
        _words(len(words)).from_address(address)[:] = words

    def read(self, memory: Memory, address: int) -> Any:
        _, _, _, _, start, *rest = _words(self.size // WORD).from_address(address)
        return memory.take_array(start, tuple(rest[: self.dimensions]), tuple(rest[self.dimensions :]), self.dtype)


@dataclass(frozen=True)
class Row(Shape):
    """One item of an array of records, on its way to Python."""

    dtype: Any
    alignment = 1

    def __post_init__(self) -> None:
        vars(self).update(size=self.dtype.itemsize)

    def __str__(self) -> str:
        return "a row of an array"

    def read(self, memory: Memory, address: int) -> Any:
        return sys.modules["numpy"].frombuffer(ctypes.string_at(address, self.size), self.dtype)[0]


@functools.cache
def _words(count: int) -> Any:
    return ctypes.c_int64 * count


def is_array(value: object) -> bool:
    """Without importing NumPy."""
    return "numpy" in sys.modules and isinstance(value, sys.modules["numpy"].ndarray)


def describe_value(value: Any) -> str:
    if is_array(value):
        return str(Array(value.dtype, value.ndim))
    return repr(value) if value is None or type(value) in _C_TYPES else _with_article(type(value))


def _with_article(cls: type) -> str:
    return f"{'an' if cls.__name__[0].lower() in 'aeiou' else 'a'} {cls.__name__}"
