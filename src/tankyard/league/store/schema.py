"""The database's tables. Each row ends in a checksum and each table has a count, so that any change shows."""

import re
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import Any

from tankyard.entrants.snapshot import digest
from tankyard.league.store import version_1

FORMAT_VERSION = 2
APPLICATION_ID = int.from_bytes(b"tkyd")
SEED_TABLES = "settings", "spare_settings"
"""The seed is kept twice, since no battle can be found again without it."""
TABLES = {
    **dict.fromkeys(SEED_TABLES, "(name TEXT PRIMARY KEY, value TEXT NOT NULL, checksum TEXT)"),
    "robots": "(fingerprint TEXT PRIMARY KEY, package BLOB NOT NULL, checksum TEXT)",
    "terms": "(key TEXT PRIMARY KEY, terms TEXT NOT NULL, checksum TEXT)",
    "battles": "(key TEXT PRIMARY KEY, terms TEXT NOT NULL, seed INTEGER NOT NULL, seating TEXT NOT NULL,"
    " outcome TEXT NOT NULL, checksum TEXT) WITHOUT ROWID",
    "melees": "(draw TEXT NOT NULL, names TEXT NOT NULL, position INTEGER NOT NULL, checksum TEXT)",
    "trials": "(key TEXT PRIMARY KEY, checksum TEXT) WITHOUT ROWID",
    "versions": "(fingerprint TEXT PRIMARY KEY, without_data TEXT NOT NULL, name TEXT NOT NULL, entry TEXT NOT NULL,"
    " params TEXT NOT NULL, first_seen TEXT NOT NULL, checksum TEXT)",
}
_COUNTS = "(name TEXT PRIMARY KEY, count INTEGER NOT NULL)"
Row = tuple[Any, ...]


class DamageError(Exception):
    """Its text says what is wrong."""


def create(db: sqlite3.Connection) -> None:
    for table, columns in (TABLES | {"counts": _COUNTS}).items():
        db.execute(f"CREATE TABLE {table} {columns}")
    db.executemany("INSERT INTO counts VALUES (?, 0)", [[table] for table in TABLES])
    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


def columns(table: str, version: int) -> str:
    """Their names, for a query. Empty if that version has no such table."""
    return ", ".join(
        re.findall(r"(\w+) (?:TEXT|BLOB|INTEGER)", (version_1.TABLES if version == 1 else TABLES).get(table, ""))
    )


def insert(db: sqlite3.Connection, table: str, rows: Iterable[Row]) -> None:
    """Those that are not there yet."""
    for row in rows:
        statement = f"INSERT OR IGNORE INTO {table} VALUES (?{', ?' * len(row)})"
        if db.execute(statement, [*row, digest(table, *row)]).rowcount:
            db.execute("UPDATE counts SET count = count + 1 WHERE name = ?", [table])


def insert_seed(db: sqlite3.Connection, seed: object) -> None:
    for table in SEED_TABLES:
        insert(db, table, [("seed", str(seed))])


def if_intact(table: str, stored: Row, version: int) -> Row | None:
    """The row without its checksum."""
    if version == 1:
        return stored if version_1.is_consistent(table, stored) else None
    return stored[:-1] if stored[-1] == digest(table, *stored[:-1]) else None


def checked(table: str, rows: Iterable[Row], version: int) -> Iterator[Row]:
    for stored in rows:
        if not (row := if_intact(table, stored, version)):
            start = str(stored[0])[:12]
            what = {
                "robots": "a robot's code",
                "terms": "the record of some battles' rules",
                "battles": f"the battle {start if start.isalnum() else repr(start)}",
                "melees": "a melee's group",
                "trials": "the record of a robot's trial",
                "versions": "the record of a robot's version",
            }
            raise DamageError(f"{what.get(table, 'its seed')} is not as it was stored")
        yield row


def check_tables(db: sqlite3.Connection, version: int) -> None:
    """That they have the right columns, and as many rows as were put there."""
    expected = version_1.TABLES if version == 1 else TABLES | {"counts": _COUNTS}
    found = dict(db.execute("SELECT tbl_name, sql FROM sqlite_master WHERE type != 'index' ORDER BY type"))
    for table, columns in expected.items():
        if found.get(table) != f"CREATE TABLE {table} {columns}":
            raise DamageError(f"its table {table} {'has been altered' if table in found else 'is missing'}")
    for table in TABLES if version > 1 else ():
        query = f"SELECT (SELECT count(*) FROM {table}), (SELECT count FROM counts WHERE name = '{table}')"
        count, added = db.execute(query).fetchone()
        if count != added:
            raise DamageError(f"rows of its table {table} were removed or added (it has {count}, not {added!r})")


def numbered(melees: Iterable[Row]) -> Iterator[Row]:
    """Version 1's groups, each with its position in its draw."""
    counts: Counter[str] = Counter()
    for draw, names in melees:
        yield draw, names, counts[draw]
        counts[draw] += 1


def upgrade(db: sqlite3.Connection) -> None:
    """From version 1, inside the caller's transaction. Battles keep their ids."""
    for table in version_1.TABLES:
        db.execute(f"ALTER TABLE {table} RENAME TO old_{table}")
    create(db)
    for table in version_1.TABLES:
        with closing(db.execute(f"SELECT * FROM old_{table}")) as cursor:
            rows = checked(table, cursor, 1)
            insert(db, table, numbered(rows) if table == "melees" else rows)
        db.execute(f"DROP TABLE old_{table}")
