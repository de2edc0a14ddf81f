"""A batch's episodes as bytes: a checksum, a header, the battlefields' memory, and recurrent opponents' memories."""

import json
import zlib

import numpy as np

from tankyard.engine import BEHAVIOUR_VERSION
from tankyard.engine.state import Field, Tank
from tankyard.errors import SettingError
from tankyard.rl.battlefields import Battlefields
from tankyard.rl.match import Driver, Match
from tankyard.rl.options import Setup
from tankyard.rl.roster import Entry, Roster

_FOREIGN = "A state must come unchanged from get_state() of an environment with the same options"


def pack_state(setup: Setup, fields: Battlefields, roster: Roster) -> bytes:
    numbers = np.unique(fields.choices)
    entries = {number: entry for number in numbers[numbers >= 0].tolist() if (entry := roster.entries[number])}
    header = json.dumps([(number, _described(entry)) for number, entry in entries.items()]).encode()
    memories = (part.tobytes() for entry in entries.values() for part in entry.memory)
    body = b"".join([len(header).to_bytes(4), header, fields.memory.data, *memories])
    return _checksum(setup, fields, memoryview(body)) + body


def unpack_state(state: bytes, setup: Setup, fields: Battlefields, roster: Roster) -> None:
    given = memoryview(state if isinstance(state, bytes) else b"")
    if len(given) < fields.memory.size or given[:4] != _checksum(setup, fields, given[4:]):
        raise SettingError(f"{_FOREIGN}.")
    offset = 8 + int.from_bytes(given[4:8])
    numbers = {old: _number_of(described, old, roster) for old, described in json.loads(bytes(given[8:offset]))}
    fields.memory[:] = given[offset : offset + fields.memory.size]
    offset, before = offset + fields.memory.size, fields.choices.copy()
    for old, (new, entry) in numbers.items():
        fields.choices[before == old] = new
        for part in entry.memory:
            part[...] = np.frombuffer(given, part.dtype, part.size, offset).reshape(part.shape)
            offset += part.nbytes


def _described(entry: Entry) -> list[object]:
    return [entry.opponent.name, entry.opponent.kind, [part.nbytes for part in entry.memory]]


def _number_of(described: list[object], old: int, roster: Roster) -> tuple[int, Entry]:
    """Of several with one name, the one that had this number."""
    found = {number: entry for number, entry in enumerate(roster.entries) if entry and _described(entry) == described}
    if not found:
        raise SettingError(f"{_FOREIGN}. In this one, {described[0]} plays, which is no opponent here.")
    number = old if old in found else min(found)
    return number, found[number]


def _checksum(setup: Setup, fields: Battlefields, body: memoryview) -> bytes:
    """It covers all that gives the memory its meaning, since compiled code trusts what it finds there."""
    layouts = [record._fields_ for record in (Match, Driver, Field, Tank)]
    meaning = BEHAVIOUR_VERSION, layouts, setup.rules, setup.seating, setup.interface, fields.count
    return zlib.crc32(body, zlib.crc32(repr(meaning).encode())).to_bytes(4)
