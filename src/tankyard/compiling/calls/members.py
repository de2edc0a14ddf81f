"""Translated members as Python's own kinds of descriptor. It needs only the standard library."""

import ctypes
import inspect
import mmap
import struct
import weakref
from collections.abc import Callable, Iterable, Mapping, Sequence
from ctypes import c_char_p, c_int, c_void_p, py_object
from typing import Any, NamedTuple

from tankyard.compiling import elf, symbols

SETTER, CALL_KERNEL, TIES = "setter", "call_kernel", "ties"
TIE_MASK = 0xFFF0  # of an object's address. It gives the place of a pair of words: that address, and its record's
_NO_ARGUMENTS, _ANY_ARGUMENTS = 0x04, 0x82  # METH_NOARGS, and METH_FASTCALL with METH_KEYWORDS
_DESCRIPTOR_SET = 55  # Py_tp_descr_set


class Members(NamedTuple):
    owner: type
    names: Sequence[str]
    """Of methods and properties."""
    records: Mapping[str, type]
    """The attributes that hold a `@record`, or an array of them."""

    def by_symbol(self) -> dict[str, Any]:
        return {f"{self.owner.__name__}.{name}": inspect.getattr_static(self.owner, name) for name in self.names}


class _Method(ctypes.Structure):
    _fields_ = ("name", c_char_p), ("function", c_void_p), ("flags", c_int), ("doc", c_char_p)


class _Attribute(ctypes.Structure):
    _fields_ = ("name", c_char_p), ("get", c_void_p), ("set", c_void_p), ("doc", c_char_p), ("closure", py_object)


def _api(name: str, result: Any, *arguments: Any) -> Any:
    return ctypes.PYFUNCTYPE(result, *arguments)((name, ctypes.pythonapi))


_new_method, _new_attribute = (
    _api(f"PyDescr_New{kind}", py_object, py_object, c_void_p) for kind in ("Method", "GetSet")
)
_new_function = _api("PyCFunction_NewEx", py_object, c_void_p, py_object, c_void_p)


class MachineMembers:
    """It must outlive every descriptor that it has made."""

    def __init__(self, code: bytes, groups: Sequence[Members], classes: Iterable[type]) -> None:
        """`classes` are those that the code makes. It raises as `elf.load` does."""
        members = {symbol: member for group in groups for symbol, member in group.by_symbol().items()}
        self._ties = memoryview(mmap.mmap(-1, TIE_MASK + 16, access=mmap.ACCESS_COPY)).cast("Q")
        self._objects: dict[str, object] = {"object None": None, "object False": False}
        self._objects |= {f"object {cls.__name__}": cls for cls in (int, float, *classes)}
        self._objects |= {f"original {symbol}": getattr(each, "fget", each) for symbol, each in members.items()}
        known = {name: id(value) for name, value in self._objects.items()}
        known[TIES] = ctypes.addressof(ctypes.c_char.from_buffer(self._ties))
        known["set_property"] = _api("PyType_GetSlot", c_void_p, py_object, c_int)(property, _DESCRIPTOR_SET)
        addresses = elf.load(code, lambda name: known.get(name) or symbols.address_of(name))
        self._kernel_caller = _Method(b"kernel", addresses[CALL_KERNEL], _NO_ARGUMENTS)
        self._definitions: dict[str, tuple[object, Any, ctypes.Structure]] = {}
        for symbol in members.keys() & addresses.keys():
            name, member, address = symbol.partition(".")[2], members[symbol], addresses[symbol]
            doc = (member.__doc__ or "").encode()
            self._definitions[name] = (
                (member, _new_attribute, _Attribute(name.encode(), address, addresses[SETTER], doc, member))
                if isinstance(member, property)
                else (member, _new_method, _Method(name.encode(), address, _ANY_ARGUMENTS, doc))
            )

    def put_in(self, cls: type) -> None:
        """In place of each member that the class has, or inherits, as it was translated."""
        present = {name: member for base in reversed(cls.__mro__) for name, member in vars(base).items()}
        for name, (original, make, definition) in self._definitions.items():
            if present.get(name) is original:
                type.__setattr__(cls, name, make(cls, ctypes.addressof(definition)))

    def tie(self, receiver: object, record: ctypes.Structure) -> None:
        """An object without slots uses machine code only once it is tied to the record that it holds for good.

        Looking the attribute up would double the cost of a call. Another object may take its place, and slow it.
        """
        place = (id(receiver) & TIE_MASK) // 8
        self._ties[place], self._ties[place + 1] = id(receiver), ctypes.addressof(record)
        weakref.finalize(receiver, self._untie, place, id(receiver)).atexit = False

    def _untie(self, place: int, address: int) -> None:
        if self._ties[place] == address:
            self._ties[place] = 0

    def bind(self, kernel: int, argument: int) -> Callable[[], int]:
        """As `native.bind`, from addresses. A call costs a tenth of one through ctypes, and keeps the GIL."""
        return _new_function(ctypes.addressof(self._kernel_caller), struct.pack("qq", kernel, argument), None)  # type: ignore[no-any-return]
