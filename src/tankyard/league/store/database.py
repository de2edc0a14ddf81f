"""The SQLite file in which each battle is kept as it ends, with the robots that played it."""

import functools
import itertools
import os
import re
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from weakref import WeakSet

import msgspec

from tankyard.entrants.snapshot import Package
from tankyard.league.errors import DamagedStoreError, StoreError
from tankyard.league.fixtures import ID_LENGTH, Fixture, Outcome, StoredSide, Terms, stored_sides
from tankyard.league.store import schema
from tankyard.league.store.schema import APPLICATION_ID, FORMAT_VERSION, DamageError, Row
from tankyard.system import system

_KEYS_PER_QUERY = 900
_SEATINGS_KEPT = 2**16
_DAMAGE_CODES = sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_ERROR, sqlite3.SQLITE_TOOBIG
_NO_ROOM_CODES = sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR
_read_outcome = msgspec.json.Decoder(Outcome).decode
_read_sides = msgspec.json.Decoder(tuple[StoredSide, ...]).decode


class Stored(NamedTuple):
    """A battle."""

    key: str
    terms: Terms
    seed: int
    sides: tuple[StoredSide, ...]
    outcome: Outcome


class StoredVersion(NamedTuple):
    """A robot or team, as it was first entered."""

    fingerprint: str
    without_data: str
    name: str
    entry: str
    params_label: str
    first_seen: str
    """In ISO 8601."""

    @property
    def has_data(self) -> bool:
        return self.fingerprint != self.without_data

    @property
    def label(self) -> str:
        """To follow its name: what tells it from other versions of the same code."""
        return self.params_label + " with saved data" * self.has_data


def _json(value: object) -> str:
    return msgspec.json.encode(value, enc_hook=lambda number: number.item()).decode()  # a setting may be NumPy's


def error_code(error: sqlite3.Error) -> int:
    """Without its detail."""
    return int(getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT)) & 0xFF


def connect(path: Path | None, *, read_only: bool = False) -> sqlite3.Connection:
    if path and read_only:
        # A reader of a write-ahead log makes files beside it, unless it may believe that it is alone.
        has_log = Path(f"{path.resolve()}-wal").exists()
        how = "mode=ro&vfs=unix-none" if has_log and os.name == "posix" else "immutable=1"
        db = sqlite3.connect(f"{path.resolve().as_uri()}?{how}", uri=True)
        db.execute("PRAGMA locking_mode = EXCLUSIVE")
    else:
        db = sqlite3.connect(path.absolute() if path else ":memory:", timeout=60)
    db.text_factory = lambda text: text.decode(errors="replace")
    return db


@contextmanager
def explained(path: Path | None) -> Iterator[None]:
    """Turns all that can go wrong with a database into a `StoreError`."""
    try:
        yield
    except (sqlite3.Error, DamageError, msgspec.MsgspecError, UnicodeDecodeError) as error:
        code = error_code(error) if isinstance(error, sqlite3.Error) else None
        if code in _NO_ROOM_CODES:
            raise StoreError(
                f"{path} cannot be written: {error}. The battles in it are safe. "
                "Free some space on its disk, or move it to another, and run this again."
            ) from None
        if code is None or code in _DAMAGE_CODES:
            what = error if isinstance(error, DamageError) else f"part of the file is cut off or garbled ({error})"
            raise DamagedStoreError(
                f"{path} is damaged: {what}. To keep all that is whole, run: tankyard tournament --repair --db "
                f"{system.quote(path)}\nThe command that played the lost battles then plays them again."
            ) from None
        raise StoreError(
            f"{path} cannot be used as a database: {error}. "
            "Check its folder, its rights and the disk, or name another file with --db."
        ) from None


def check_is_ours(path: Path | None, application_id: int, version: int) -> None:
    if application_id != APPLICATION_ID:
        raise StoreError(f"{path} is not a tankyard database. Name another file with --db.")
    if version > FORMAT_VERSION:
        raise StoreError(f"{path} was written by a later tankyard. Upgrade, or name another file with --db.")


class Store:
    """Without a path it lives in memory. A new one takes `new_seed` as its own; without that, it is only read."""

    seed: int
    _version: int

    def __init__(self, path: str | os.PathLike[str] | None, new_seed: int | None = None) -> None:
        self.path = file = None if path is None else Path(path)
        if file and new_seed is None and not file.is_file():
            raise StoreError(f"There is no database {file}. Name the one that the battles are in with --db.")
        self._is_read_only = bool(
            file and file.is_file() and not all(os.access(each, os.W_OK) for each in (file, file.resolve().parent))
        )
        with explained(file):
            try:
                self._open(new_seed)
            except sqlite3.Error as error:
                if new_seed is not None or error_code(error) not in _NO_ROOM_CODES:
                    raise
                self._is_read_only = True
                self._open(new_seed)

    def _open(self, new_seed: int | None) -> None:
        db = self._db = connect(self.path, read_only=self._is_read_only)
        self._cursors: WeakSet[sqlite3.Cursor] = WeakSet()
        will_write = new_seed is not None and not self._is_read_only
        try:
            if will_write and self._is_empty():
                with self._writing():
                    if self._is_empty():  # still, now that no other command can write
                        schema.create(db)
                        schema.insert_seed(db, new_seed)
            with db:
                db.execute("BEGIN")
                self._check()
            if will_write and self._version == 1:
                with self._writing():
                    self._check()
                    if self._version == 1:
                        schema.upgrade(db)
                        schema.insert_seed(db, self.seed)
                self._version = FORMAT_VERSION
            if will_write:
                db.execute("PRAGMA journal_mode = WAL")
                db.execute("PRAGMA synchronous = NORMAL")  # a power cut may cost the last battles, but not the file
        except BaseException:
            self.close()
            raise

    def _is_empty(self) -> bool:
        return not self._db.execute("SELECT 1 FROM sqlite_master").fetchone()

    def _check(self) -> None:
        self._version = self._db.execute("PRAGMA user_version").fetchone()[0]
        check_is_ours(self.path, self._db.execute("PRAGMA application_id").fetchone()[0], self._version)
        if self._version < 1:
            raise DamageError(f"its version is {self._version}")
        schema.check_tables(self._db, self._version)
        seeds = {value for table in schema.SEED_TABLES[: self._version] for _, value in self._rows(table)}
        if len(seeds) != 1:
            raise DamageError("its seed is missing")
        self.seed = int(seeds.pop())

    def _rows(self, table: str, which: str = "", values: Sequence[object] = ()) -> Iterator[Row]:
        """All reading goes through this, which checks each row."""
        self._cursors.add(cursor := self._db.execute(f"SELECT * FROM {table} {which}", values))
        return schema.checked(table, cursor, self._version)

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        self.check_writable()
        with explained(self.path), self._db as db:
            db.execute("BEGIN IMMEDIATE")
            yield db

    def check_all(self) -> int:
        """Read every row, and return the number of battles."""
        with explained(self.path):
            if (verdict := self._db.execute("PRAGMA integrity_check(1)").fetchone()[0]) != "ok":
                raise DamageError(verdict)
            for table in schema.TABLES.keys() - {"battles"}:
                for _ in self._rows(table) if schema.columns(table, self._version) else ():
                    pass
        return sum(1 for _ in self.battles())

    def check_writable(self) -> None:
        if self._is_read_only:
            raise StoreError(
                f"{self.path} is read-only, and lacks some of these battles. To play them, copy it to a folder of "
                "yours, and name the copy with --db. To see what it has, use tankyard tournament --stored."
            )

    def files(self) -> set[Path]:
        """All that SQLite may write, which is no part of a robot even if it lies in one's folder."""
        endings = "", "-wal", "-shm", "-journal"
        return {Path(f"{self.path.resolve()}{ending}") for ending in endings} if self.path else set()

    def close(self) -> None:
        for cursor in self._cursors:  # one that an error left half read would keep the file open
            cursor.close()
        self._db.close()

    def has_passed(self, trial: str) -> bool:
        with explained(self.path):
            return self._version > 1 and any(self._rows("trials", "WHERE key = ?", [trial]))

    def add_pass(self, trial: str) -> None:
        if not self._is_read_only:
            with self._writing() as db:
                schema.insert(db, "trials", [(trial,)])

    def has_version(self, fingerprint: str) -> bool:
        return bool(self._versions("WHERE fingerprint = ?", [fingerprint]))

    def has_version_with_any_data(self, without_data: str) -> bool:
        return bool(self._versions("WHERE without_data = ? LIMIT 1", [without_data]))

    def versions(self) -> list[StoredVersion]:
        """Oldest first."""
        return self._versions("ORDER BY rowid")

    def _versions(self, which: str, values: Sequence[object] = ()) -> list[StoredVersion]:
        with explained(self.path):
            return [StoredVersion(*row) for row in self._rows("versions", which, values)] if self._version > 1 else []

    def add_versions(self, versions: Sequence[StoredVersion]) -> None:
        if versions and not self._is_read_only:
            with self._writing() as db:
                schema.insert(db, "versions", versions)

    def add_robots(self, packages: Iterable[Package]) -> None:
        new = [each for each in packages if each.is_storable and not self.robot(each.fingerprint)]
        if new and not self._is_read_only:
            with self._writing() as db:
                schema.insert(db, "robots", [(each.fingerprint, each.blob) for each in new])

    def robot(self, fingerprint: str) -> bytes | None:
        with explained(self.path):
            return next((blob for _, blob in self._rows("robots", "WHERE fingerprint = ?", [fingerprint])), None)

    def fingerprints(self) -> list[str]:
        """Of its robots, oldest first."""
        with explained(self.path):
            return [fingerprint for fingerprint, _ in self._rows("robots", "ORDER BY rowid")]

    def add_battles(self, battles: Iterable[tuple[Fixture, Outcome]]) -> None:
        """Commit them."""
        with self._writing() as db:
            for played, outcome in battles:
                terms, sides = played.terms, stored_sides(played.players)
                schema.insert(db, "terms", [(terms.key, _json(terms.to_dict()))])
                schema.insert(db, "battles", [(played.key, terms.key, played.seed, _json(sides), _json(outcome))])

    def outcomes(self, keys: Iterable[str]) -> dict[str, Outcome]:
        """Of those that have been played."""
        ordered, found = sorted(keys), {}
        with explained(self.path):
            self._terms()  # a battle whose rules are damaged could not be watched
            for start in range(0, len(ordered), _KEYS_PER_QUERY):
                some = ordered[start : start + _KEYS_PER_QUERY]
                rows = self._rows("battles", f"WHERE key IN ({','.join('?' * len(some))})", some)
                found.update({row[0]: _read_outcome(row[-1]) for row in rows})
        return found

    def _terms(self) -> dict[str, Terms]:
        return {key: Terms.from_json(text) for key, text in self._rows("terms")}

    def battles(self, start: str = "") -> Iterator[Stored]:
        """Those whose keys start so."""
        return self._battles("WHERE key BETWEEN ? AND ?", [start, f"{start}g"]) if start else self._battles()

    def sides(self) -> set[StoredSide]:
        """All that have a battle. One battle of each seating is read, so a damaged name shows."""
        seen: Counter[bytes] = Counter()

        def is_first(seating: bytes) -> bool:
            seen[seating] += 1
            return seen[seating] == 1

        return {side for battle in self._battles_seated(is_first) for side in battle.sides}

    def battles_of(self, sides: Set[StoredSide]) -> list[Stored]:
        """Those that any of these was in."""
        return self._battles_seated(functools.cache(lambda seating: not sides.isdisjoint(_read_sides(seating))))

    def _battles_seated(self, is_wanted: Callable[[bytes], bool]) -> list[Stored]:
        """To pass over a row takes a tenth of the time of reading it."""
        self._db.create_function("is_wanted", 1, is_wanted)
        return list(self._battles("WHERE is_wanted(CAST(seating AS BLOB))"))

    def _battles(self, which: str = "", values: Sequence[object] = ()) -> Iterator[Stored]:
        with explained(self.path):
            terms: dict[str, Terms] = {}
            read_sides = functools.lru_cache(_SEATINGS_KEPT)(_read_sides)
            for key, terms_key, seed, sides, outcome in self._rows("battles", which, values):
                if terms_key not in terms and terms_key not in (terms := self._terms()):
                    raise DamageError(f"the rules of the battle {key[:ID_LENGTH]} are missing")
                yield Stored(key, terms[terms_key], seed, read_sides(sides), _read_outcome(outcome))

    def battle(self, battle_id: str) -> Stored:
        start = str(battle_id).strip().lower()
        found = list(itertools.islice(self.battles(start), 2)) if re.fullmatch("[0-9a-f]+", start) else []
        if len(found) != 1:
            raise StoreError(
                f"{self.path} has {'more than one' if found else 'no'} battle {battle_id!r}. "
                f"Give the {ID_LENGTH} characters that the report or tankyard results shows."
            )
        return found[0]

    def melees(self, draw: str) -> list[list[str]]:
        """The groups drawn so far, oldest first."""
        with explained(self.path):
            rows = self._rows("melees", "ORDER BY position" if self._version > 1 else "")
            return [msgspec.json.decode(row[1], type=list[str]) for row in rows if row[0] == draw]

    def add_melees(self, draw: str, groups: Sequence[Sequence[str]]) -> None:
        if groups:
            with self._writing() as db:
                first = db.execute("SELECT count(*) FROM melees WHERE draw = ?", [draw]).fetchone()[0]
                schema.insert(db, "melees", [(draw, _json(names), at) for at, names in enumerate(groups, first)])
