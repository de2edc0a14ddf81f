"""Copies of Python's objects for compiled code to work on. Only one side has the true values at any time."""

import ctypes
from collections.abc import Mapping, Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple

from tankyard.compiling.objects import numba_runtime
from tankyard.compiling.objects.reach import is_ours
from tankyard.compiling.objects.shapes import WORD, MisfitError, Number, Reference, Shape, word_at

_CHUNK_BYTES = 2048
_MOST_LEFTOVERS = 5000
_NEVER_FREED = 2**60  # as a count of references
_DATA_AT = 3 * WORD  # in Numba's `MemInfo`, which starts with the count
_MISSING = object()


class Field(NamedTuple):
    name: str
    offset: int
    shape: Shape
    is_assigned: bool = True
    """By compiled code."""


class Layout(NamedTuple):
    size: int
    fields: Sequence[Field]
    """Only those that compiled code uses."""


class Heap:
    """`place_` copies in, and `take_` out. What is in the `lasting` heap never changes, and is not copied again."""

    def __init__(self, layouts: Mapping[type, Layout], texts: Mapping[int, str], lasting: "Heap | None" = None) -> None:
        self._layouts, self._first_texts, self._lasting = layouts, texts, lasting
        self._chunks = [ctypes.create_string_buffer(_CHUNK_BYTES)]
        self.stand_ins: dict[int, Any] = {}
        """What is placed instead of an object, by that object's id."""
        self._start_afresh()

    def _start_afresh(self) -> None:
        del self._chunks[1:]
        self._free = ctypes.addressof(self._chunks[0])
        self._end = self._free + _CHUNK_BYTES
        ctypes.memset(self._free, 0, _CHUNK_BYTES)
        self.texts: dict[int, str] = dict(self._lasting.texts if self._lasting else self._first_texts)
        self._addresses: dict[tuple[int, object], int] = {}  # by id and kind
        self._objects: dict[int, tuple[Any, Any, Sequence[Field]]] = {}  # by address, each with what stands for it
        self._lists: dict[int, tuple[Sequence[Any], Shape]] = {}  # by owner
        self._arrays: dict[tuple[int, Any, Any, Any], Any] = {}
        self._taken: dict[object, Any] = {}
        self._is_peeking = False
        self.note_size()

    def allocate(self, size: int) -> int:
        """Zeros, until `clear`."""
        size = (size // WORD + 1) * WORD
        if self._free + size > self._end:
            self._chunks.append(ctypes.create_string_buffer(max(size, _CHUNK_BYTES << min(len(self._chunks), 10))))
            self._free = ctypes.addressof(self._chunks[-1])
            self._end = self._free + len(self._chunks[-1])
        self._free += size
        return self._free - size

    @property
    def is_crowded(self) -> bool:
        """With what Python has handed to compiled code, which only `clear` frees."""
        return len(self.texts) + len(self._objects) > self._crowded_at

    def note_size(self) -> None:
        self._crowded_at = len(self.texts) + len(self._objects) + _MOST_LEFTOVERS

    def _address_of(self, key: tuple[int, object]) -> int | None:
        return self._addresses.get(key) or (self._lasting._address_of(key) if self._lasting else None)

    def place_object(self, value: Any, cls: type) -> int:
        holder = self.stand_ins.get(id(value), value)
        if type(holder) is not cls and not (isinstance(holder, cls) and is_ours(cls.__module__)):
            Reference(cls)._check(False, value)
        if address := self._address_of((id(value), cls)):
            return address
        fields: Sequence[Field]
        if isinstance(holder, ctypes.Structure):  # both sides can work on it where it is
            address, fields = ctypes.addressof(holder), ()
        else:
            size, fields = self._layouts.get(cls, Layout(0, ()))
            address = self.allocate(size)
        self._addresses[id(value), cls], self._objects[address] = address, (value, holder, fields)
        for name, offset, shape, _ in fields:
            if (part := getattr(holder, name, _MISSING)) is _MISSING:
                if not isinstance(shape, Number):
                    raise AttributeError(f"{cls.__name__}.{name} has no value yet. Give it one where it is declared.")
                continue
            try:
                shape.write(self, address + offset, part)
            except MisfitError as error:
                raise TypeError(f"The field {cls.__name__}.{name} {error}.") from None
        return address

    def place_list(self, value: Sequence[Any], item: Shape) -> int:
        """Compiled code may lengthen it, so it is in Numba's own memory: its length, its room, a flag and its items."""
        if owner := self._address_of((id(value), item)):
            return owner
        room = max(1, len(value))
        size = _items_offset(item) + room * item.size
        owner = numba_runtime.function("NRT_MemInfo_new_varsize")(size)
        if not owner:
            raise MemoryError
        start = word_at(owner + _DATA_AT).value
        ctypes.memset(start, 0, size)
        word_at(owner).value, word_at(start).value, word_at(start + WORD).value = _NEVER_FREED, len(value), room
        self._addresses[id(value), item], self._lists[owner] = owner, (value, item)
        for address, part in zip(_item_addresses(owner, item), value, strict=True):
            item.write(self, address, part)
        return owner

    def place_array(self, value: Any) -> int:
        """Its items are shared, and not copied."""
        address: int = value.__array_interface__["data"][0]
        self._arrays[address, value.shape, value.strides, value.dtype] = value
        return address

    def original(self, address: int) -> Any:
        """The object that was placed here, or its stand-in, if one was."""
        found = self._objects.get(address)
        return found[1] if found else self._lasting and self._lasting.original(address)

    def peek(self, shape: Shape, address: int) -> Any:
        """A copy of a value, while compiled code is at work."""
        self._is_peeking = True
        try:
            return shape.read(self, address)
        finally:
            self._is_peeking = False
            self._taken.clear()

    def take_object(self, owner: int, address: int, cls: type) -> Any:
        if (key := (address, cls)) in self._taken:
            return self._taken[key]
        if self._lasting and (lasting := self._lasting.original(address)) is not None:
            return lasting
        value, holder, _ = self._objects.get(address, (None, None, None))
        if issubclass(cls, ctypes.Structure):
            there = cls.from_address(address)
            return value if value is not None else cls.from_buffer_copy(there) if owner else there
        is_new = holder is None or self._is_peeking
        if is_new:
            state = getattr(holder, "__dict__", {})
            value = holder = object.__new__(cls)
            getattr(holder, "__dict__", {}).update(state)
        self._taken[key] = value
        for name, offset, shape, is_assigned in self._layouts[cls].fields if cls in self._layouts else ():
            if is_new or is_assigned:
                object.__setattr__(holder, name, shape.read(self, address + offset))
            elif not isinstance(shape, Number):  # what it leads to may have changed
                shape.read(self, address + offset)
        return value

    def take_list(self, owner: int, item: Shape) -> Sequence[Any]:
        if owner in self._taken:
            return self._taken[owner]  # type: ignore[no-any-return]
        if self._lasting and owner in self._lasting._lists:
            return self._lasting._lists[owner][0]
        first = self._lists.get(owner, (None,))[0]
        value = self._taken[owner] = first if isinstance(first, list) and not self._is_peeking else []
        value[:] = [item.read(self, address) for address in _item_addresses(owner, item)]
        return value

    def take_array(self, address: int, lengths: tuple[int, ...], strides: tuple[int, ...], dtype: Any) -> Any:
        key = address, lengths, strides, dtype
        if key in self._arrays:
            return self._arrays[key]
        if key not in self._taken:
            self._taken[key] = self._new_array(*key)
        return self._taken[key]

    def _new_array(self, address: int, lengths: tuple[int, ...], strides: tuple[int, ...], dtype: Any) -> Any:
        """A view of an array of Python's stays one. Any other array is copied."""
        import numpy as np

        for (start, *_), whole in self._arrays.items():
            if 0 <= (offset := address - start) < whole.nbytes and whole.flags.c_contiguous:
                return np.ndarray(lengths, dtype, whole, offset, strides).view(type(whole))
        if not (address and all(lengths)):
            return np.zeros(lengths, dtype)
        interface = {"data": (address, True), "shape": lengths, "strides": strides, "typestr": f"V{dtype.itemsize}"}
        copy = np.array(SimpleNamespace(__array_interface__=interface), order="C").view(dtype)
        return copy.view(np.recarray) if dtype.names else copy

    def clear(self) -> None:
        """Free all that was placed, and what compiled code has made and hung on it."""
        owners = [
            owner
            for address, (_, _, fields) in self._objects.items()
            for _, offset, shape, is_assigned in fields
            if is_assigned
            for owner in shape.owners(address + offset)
        ]
        for owner, (_, item) in self._lists.items():
            if not isinstance(item, Number):
                owners += [each for address in _item_addresses(owner, item) for each in item.owners(address)]
        for owner in owners:
            numba_runtime.function("NRT_MemInfo_release")(owner)
        for owner in self._lists:
            word_at(owner).value = 1
            numba_runtime.function("NRT_MemInfo_release")(owner)
        self._start_afresh()


def _items_offset(item: Shape) -> int:
    """The flag is padded to where an item may begin."""
    return 2 * WORD + item.alignment


def _item_addresses(owner: int, item: Shape) -> range:
    start = word_at(owner + _DATA_AT).value
    first = start + _items_offset(item)
    return range(first, first + word_at(start).value * item.size, item.size)
