"""Version 1 of the database. It has no checksums, so a row is checked against its own key and sums."""

import io
import math
from typing import Any

import msgspec

from tankyard.entrants.snapshot import Contents, Files, digest
from tankyard.errors import RobotLoadError
from tankyard.hosting.archives import files_in
from tankyard.league.fixtures import Outcome, StoredSide, Terms, battle_key

TABLES = {
    "settings": "(name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    "robots": "(fingerprint TEXT PRIMARY KEY, package BLOB NOT NULL)",
    "terms": "(key TEXT PRIMARY KEY, terms TEXT NOT NULL)",
    "battles": "(key TEXT PRIMARY KEY, terms TEXT NOT NULL, seed INTEGER NOT NULL, seating TEXT NOT NULL,"
    " outcome TEXT NOT NULL) WITHOUT ROWID",
    "melees": "(draw TEXT NOT NULL, names TEXT NOT NULL)",
}
_RULES = "width", "height", "gun_cooling_rate", "inactivity_time", "sentry_border", "hide_names"
_SIDE_FIELDS = 13
_TERMS = "rounds", "time_limit", "memory_limit", "data_quota", "behaviour_version"


def is_consistent(table: str, row: tuple[Any, ...]) -> bool:
    try:
        return bool(_CHECKS[table](*row))
    except (KeyError, TypeError, ValueError, msgspec.MsgspecError, RobotLoadError, RuntimeError):
        return False


def _seed(name: str, value: str) -> bool:
    return name == "seed" and value == str(int(value)) and 0 <= int(value) < 2**64


def _robot(fingerprint: str, blob: bytes) -> bool:
    contents = msgspec.msgpack.decode(blob, type=Contents)
    if not contents.files:  # a bundled robot's fingerprint is of code that is not stored
        return bool(contents.bundled and not contents.pickled)

    def matches(files: Files) -> bool:
        code = digest(files, contents.loader, contents.options)
        return fingerprint == digest(digest(code, contents.name, contents.params), code, contents.data)

    # What a runtime has packed is fingerprinted by the files inside.
    return matches(contents.files) or matches(files_in(io.BytesIO(contents.files[b""]), fingerprint))


def _terms(key: str, text: str) -> bool:
    terms = Terms.from_json(text)
    settings = vars(terms.rules) | terms.to_dict()
    values = [settings[name] for name in _RULES + _TERMS]
    return not terms.isolation and key == digest([v if isinstance(v, str | None) else float(v) for v in values])


def _battle(key: str, terms: str, seed: int, seating: str, text: str) -> bool:
    sides = msgspec.json.decode(seating, type=tuple[StoredSide, ...])
    outcome = msgspec.json.decode(text, type=Outcome)
    for side, own in zip(sides, outcome.sides, strict=True):
        total, *figures, errors = msgspec.structs.astuple(own)[:_SIDE_FIELDS]
        if not (min(figures[6:]) >= 0 and max(map(abs, figures)) < 2**53 and math.isclose(total, sum(figures[:6]))):
            return False
        if not side.name or any(member not in range(len(side.members)) for member, _ in errors):
            return False
    return outcome.ticks >= 0 and key == battle_key(terms, seed, [digest(s.is_team, s.members) for s in sides])


def _melee(draw: str, text: str) -> bool:
    names = msgspec.json.decode(text, type=list[str])
    _, size = map(int, str.split(draw))
    return len(names) == len(set(names)) == size


_CHECKS: dict[str, Any] = {"settings": _seed, "robots": _robot, "terms": _terms, "battles": _battle, "melees": _melee}
