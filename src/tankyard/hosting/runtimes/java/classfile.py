"""Reading what a compiled Java class is and what it uses, without running it."""

import re
import struct
from collections.abc import Callable
from typing import NamedTuple

_TEXT, _CLASS, _LONG, _DOUBLE = 1, 7, 5, 6
_MEMBERS = 9, 10, 11
_CONSTANT_BYTES = {
    3: 4,
    4: 4,
    5: 8,
    6: 8,
    7: 2,
    8: 2,
    9: 4,
    10: 4,
    11: 4,
    12: 4,
    15: 3,
    16: 2,
    17: 4,
    18: 4,
    19: 2,
    20: 2,
}
_PUBLIC, _INTERFACE, _ABSTRACT = 0x1, 0x200, 0x400
_NAME = re.compile(r"[\w$]{1,200}(/[\w$]{1,200}){0,20}")
_IN_DESCRIPTOR = re.compile(r"L([\w$/]+)")
_ROBOT_BASE = re.compile(r"robocode/(\w*Robot|robotinterfaces/I\w+Robot)")
_MAX_ANCESTORS = 200


class ClassFile(NamedTuple):
    """Names are written with slashes, and are safe to use as relative paths."""

    name: str
    can_be_made: bool
    parents: tuple[str, ...]
    uses: frozenset[str]


class Member(NamedTuple):
    """A field or method that a class uses."""

    owner: str
    name: str
    descriptor: str


class Constants(NamedTuple):
    """The pool with which a class file begins, by index."""

    data: bytes
    texts: dict[int, str]
    classes: dict[int, int]
    """To the index of the name."""
    starts: dict[int, int]
    length: int
    end: int

    def members(self) -> dict[int, Member]:
        """By their offsets in the file."""
        found = {}
        for at in self.starts.values():
            if self.data[at] in _MEMBERS:
                owner, name_and_type = struct.unpack_from(">HH", self.data, at + 1)
                name, descriptor = struct.unpack_from(">HH", self.data, self.starts[name_and_type] + 1)
                found[at] = Member(self.texts[self.classes[owner]], self.texts[name], self.texts[descriptor])
        return found


def constants_of(data: bytes) -> Constants:
    """Raises `struct.error` or `KeyError` if the file is damaged."""
    texts, classes, starts = {}, {}, {}
    magic, count = struct.unpack_from(">I4xH", data)
    at, index = 10, 1
    while index < count and magic == 0xCAFEBABE:
        tag, first = struct.unpack_from(">BH", data, at)
        if tag == _TEXT:
            texts[index] = data[at + 3 : at + 3 + first].decode(errors="replace")
        elif tag == _CLASS:
            classes[index] = first
        starts[index] = at
        at += 1 + (2 + first if tag == _TEXT else _CONSTANT_BYTES[tag])
        index += 2 if tag in (_LONG, _DOUBLE) else 1
    return Constants(data, texts, classes, starts, count, at)


def read_class(data: bytes) -> ClassFile | None:
    """None if it is no class file."""
    try:
        _, texts, classes, _, _, at = constants_of(data)
        flags, own, parent, interface_count = struct.unpack_from(">4H", data, at)
        interfaces = struct.unpack_from(f">{interface_count}H", data, at + 8)
        name, *parents = (texts[classes[each]] for each in (own, parent, *interfaces))
        used = {texts[each] for each in set(classes.values())}
    except (struct.error, KeyError):
        return None
    used.update(found for text in texts.values() if ";" in text for found in _IN_DESCRIPTOR.findall(text))
    if not _NAME.fullmatch(name):
        return None
    can_be_made = flags & (_PUBLIC | _INTERFACE | _ABSTRACT) == _PUBLIC
    safe_parents = tuple(filter(_NAME.fullmatch, dict.fromkeys(parents)))
    return ClassFile(name, can_be_made, safe_parents, frozenset(filter(_NAME.fullmatch, used)))


def is_robot(candidate: ClassFile, find: Callable[[str], ClassFile | None]) -> bool:
    """Whether Robocode would offer this class. `find` gives the classes that came with it."""
    if not candidate.can_be_made or "$" in candidate.name:
        return False
    ancestors = list(candidate.parents[:_MAX_ANCESTORS])
    for name in ancestors:
        if _ROBOT_BASE.fullmatch(name):
            return True
        if len(ancestors) < _MAX_ANCESTORS and (found := find(name)):
            ancestors += found.parents[:_MAX_ANCESTORS]
    return False
