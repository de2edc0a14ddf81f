"""Loading an object file on Linux without LLVM, which would cost a robot's process 0.1 s and 160 MB of its limit.

It knows what LLVM writes for `native.target_machine` on x86-64 and on Arm, where all addresses are given in full.
"""

import ctypes
import mmap
import struct
from collections.abc import Callable
from typing import NamedTuple

_SYMBOL_TABLE, _RELOCATIONS, _NO_CONTENT = 2, 4, 8  # kinds of section
_IS_WRITTEN, _IS_LOADED, _IS_RUN = 1, 2, 4  # and their flags
_WHOLE_ADDRESS = 1, 257  # kinds of relocation: on x86-64, and on Arm
_ARM_QUARTERS, _ARM_BRANCHES = {264: 0, 266: 16, 268: 32, 269: 48}, (282, 283)
_ARM_FAR_BRANCH = struct.pack("=II", 0x58000050, 0xD61F0200)  # to the address that follows it
_loaded: list[mmap.mmap] = []


class Section(NamedTuple):
    name: int
    kind: int
    flags: int
    start: int
    size: int
    link: int
    target: int


class Symbol(NamedTuple):
    name: str
    section: int  # 0 if it is needed from outside
    offset: int


def _sections(code: bytes) -> list[Section]:
    table, count = struct.unpack_from("=Q12xH", code, 40)
    return list(map(Section._make, struct.iter_unpack("=IIQ8xQQII16x", code[table : table + 64 * count])))


def symbols_in(code: bytes) -> list[Symbol]:
    sections = _sections(code)
    table = next(section for section in sections if section.kind == _SYMBOL_TABLE)
    names = code[sections[table.link].start :]
    entries = struct.iter_unpack("=I2xHQ8x", code[table.start : table.start + table.size])
    return [Symbol(names[name : names.index(0, name)].decode(), section, offset) for name, section, offset in entries]


def load(code: bytes, address_of: Callable[[str], int]) -> dict[str, int]:
    """For good. Return the address of each of its names. Raises `OSError` if this system does not let us."""
    sections, symbols = _sections(code), symbols_in(code)
    image, places = bytearray(), dict[int, int]()
    for number, section in enumerate(sections):
        if section.flags & (_IS_LOADED | _IS_WRITTEN) == _IS_LOADED and section.kind < _NO_CONTENT:
            image += bytes(-len(image) % 64)
            places[number] = len(image)
            image += code[section.start : section.start + section.size]
    image += bytes(-len(image) % 64)
    memory = mmap.mmap(-1, len(image) + 16 * len(symbols), flags=mmap.MAP_PRIVATE)
    base = ctypes.addressof(ctypes.c_char.from_buffer(memory))
    addresses = [
        base + places.get(section, 0) + offset if section or not name else address_of(name)
        for name, section, offset in symbols
    ]
    far_branches = len(image)
    image += b"".join(_ARM_FAR_BRANCH + struct.pack("=Q", address) for address in addresses)
    for section in sections:
        if section.kind == _RELOCATIONS and sections[section.target].flags & _IS_RUN:
            entries = struct.iter_unpack("=QIIq", code[section.start : section.start + section.size])
            for offset, kind, symbol, addend in entries:
                at = places[section.target] + offset
                _relocate(image, at, kind, addresses[symbol] + addend, far_branches + 16 * symbol)
    memory.write(image)
    protect = ctypes.CFUNCTYPE(ctypes.c_int, *[ctypes.c_int64] * 3)(address_of("mprotect"))
    if protect(base, len(memory), mmap.PROT_READ | mmap.PROT_EXEC):
        raise OSError("this system does not let a process make machine code")
    _loaded.append(memory)
    return {symbol.name: address for symbol, address in zip(symbols, addresses, strict=True) if symbol.section}


def _relocate(image: bytearray, at: int, kind: int, address: int, far_branch: int) -> None:
    if kind in _WHOLE_ADDRESS:
        return struct.pack_into("=Q", image, at, address)
    if kind in _ARM_QUARTERS:
        bits = (address >> _ARM_QUARTERS[kind] & 0xFFFF) << 5
    elif kind in _ARM_BRANCHES:
        bits = (far_branch - at) // 4
    else:
        raise OSError(f"the machine code has a relocation of the kind {kind}")
    return struct.pack_into("=I", image, at, struct.unpack_from("=I", image, at)[0] | bits)
