"""The SQLite file in which each battle is kept as it ends, with the robots that played it."""

import os
import re
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import msgspec

from tankyard.league.errors import StoreError
from tankyard.league.fixtures import ID_LENGTH, Fixture, Outcome, Seating, Terms, seating
from tankyard.league.packages import Package

FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"tkyd")
_KEYS_PER_QUERY = 900
_TABLES = (
    "settings (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    "robots (fingerprint TEXT PRIMARY KEY, package BLOB NOT NULL)",
    "terms (key TEXT PRIMARY KEY, terms TEXT NOT NULL)",
    "battles (key TEXT PRIMARY KEY, terms TEXT NOT NULL, seed INTEGER NOT NULL, seating TEXT NOT NULL,"
    " outcome TEXT NOT NULL) WITHOUT ROWID",
    "melees (draw TEXT NOT NULL, names TEXT NOT NULL)",
)
_read_outcome = msgspec.json.Decoder(Outcome).decode


def _json(value: object) -> str:
    return msgspec.json.encode(value, enc_hook=lambda number: number.item()).decode()  # a setting may be NumPy's


class Store:
    """Without a path it lives in memory. A new one takes `new_seed` as its own; without that, it must exist."""

    def __init__(self, path: str | os.PathLike[str] | None, new_seed: int | None = None) -> None:
        self.path = None if path is None else Path(path)
        if self.path and new_seed is None and not self.path.is_file():
            raise StoreError(f"There is no database {self.path}. Name the one that the battle is in with --db.")
        with self._explained():
            self._db = sqlite3.connect(self.path.absolute() if self.path else ":memory:", timeout=60)
            try:
                self._open(new_seed)
                self.seed = int(self._db.execute("SELECT value FROM settings WHERE name = 'seed'").fetchone()[0])
            except BaseException:
                self._db.close()
                raise

    def _open(self, new_seed: int | None) -> None:
        db = self._db
        if new_seed is not None and self._is_empty():
            with db:
                db.execute("BEGIN IMMEDIATE")
                if self._is_empty():  # still, now that no other command can write
                    for table in _TABLES:
                        db.execute(f"CREATE TABLE {table}")
                    db.execute("INSERT INTO settings VALUES ('seed', ?)", [str(new_seed)])
                    db.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
                    db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        if db.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
            raise StoreError(f"{self.path} is not a tankyard database. Name another file with --db.")
        if db.execute("PRAGMA user_version").fetchone()[0] > FORMAT_VERSION:
            raise StoreError(f"{self.path} was written by a later tankyard. Upgrade, or name another file with --db.")
        if new_seed is not None:
            db.execute("PRAGMA journal_mode = WAL")
            db.execute("PRAGMA synchronous = NORMAL")  # a power cut may cost the last battles, but not the file

    def _is_empty(self) -> bool:
        return not self._db.execute("SELECT 1 FROM sqlite_master").fetchone()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, msgspec.MsgspecError) as error:
            raise StoreError(
                f"{self.path} cannot be used as a database: {error}. "
                "Check its folder, its rights and the disk, or name another file with --db."
            ) from None

    def files(self) -> set[Path]:
        """All that SQLite may write, which is no part of a robot even if it lies in one's folder."""
        endings = "", "-wal", "-shm", "-journal"
        return {Path(f"{self.path.resolve()}{ending}") for ending in endings} if self.path else set()

    def close(self) -> None:
        self._db.close()

    def has_robot(self, package: Package) -> bool:
        with self._explained():
            return bool(
                self._db.execute("SELECT 1 FROM robots WHERE fingerprint = ?", [package.fingerprint]).fetchone()
            )

    def add_robots(self, packages: Iterable[Package]) -> None:
        rows = [(package.fingerprint, package.blob) for package in packages if package.is_storable]
        with self._explained(), self._db as db:
            db.executemany("INSERT OR IGNORE INTO robots VALUES (?, ?)", rows)

    def robot(self, fingerprint: str) -> bytes | None:
        with self._explained():
            row = self._db.execute("SELECT package FROM robots WHERE fingerprint = ?", [fingerprint]).fetchone()
        return bytes(row[0]) if row else None

    def add_battles(self, battles: Iterable[tuple[Fixture, Outcome]]) -> None:
        """Commit them."""
        with self._explained(), self._db as db:
            for played, outcome in battles:
                db.execute("INSERT OR IGNORE INTO terms VALUES (?, ?)", (played.terms.key, _json(played.terms)))
                db.execute(
                    "INSERT OR IGNORE INTO battles VALUES (?, ?, ?, ?, ?)",
                    (played.key, played.terms.key, played.seed, _json(seating(played.players)), _json(outcome)),
                )

    def outcomes(self, keys: Iterable[str]) -> dict[str, Outcome]:
        """Of those that have been played."""
        ordered, found = sorted(keys), {}
        with self._explained():
            for start in range(0, len(ordered), _KEYS_PER_QUERY):
                some = ordered[start : start + _KEYS_PER_QUERY]
                query = f"SELECT key, outcome FROM battles WHERE key IN ({','.join('?' * len(some))})"
                found.update({key: _read_outcome(text) for key, text in self._db.execute(query, some)})
        return found

    def battle(self, battle_id: str) -> tuple[Terms, int, tuple[Seating, ...], Outcome]:
        """The terms, the seed, the sides and the outcome of the battle whose key starts so."""
        start = str(battle_id).strip().lower()
        query = """SELECT terms.terms, seed, seating, outcome FROM battles JOIN terms ON terms.key = battles.terms
            WHERE battles.key BETWEEN :start AND :start || 'g' LIMIT 2"""
        with self._explained():
            rows = self._db.execute(query, {"start": start}).fetchall() if re.fullmatch("[0-9a-f]+", start) else []
            if len(rows) != 1:
                raise StoreError(
                    f"{self.path} has {'more than one' if rows else 'no'} battle {battle_id!r}. "
                    f"Give the {ID_LENGTH} characters that the report or --list shows."
                )
            terms, seed, sides, outcome = rows[0]
            return (
                msgspec.json.decode(terms, type=Terms),
                seed,
                msgspec.json.decode(sides, type=tuple[Seating, ...]),
                _read_outcome(outcome),
            )

    def melees(self, draw: str) -> list[list[str]]:
        """The groups drawn so far, oldest first."""
        with self._explained():
            rows = self._db.execute("SELECT names FROM melees WHERE draw = ? ORDER BY rowid", [draw])
            return [msgspec.json.decode(names, type=list[str]) for (names,) in rows]

    def add_melees(self, draw: str, groups: Sequence[Sequence[str]]) -> None:
        with self._explained(), self._db as db:
            db.executemany("INSERT INTO melees VALUES (?, ?)", [(draw, _json(names)) for names in groups])
