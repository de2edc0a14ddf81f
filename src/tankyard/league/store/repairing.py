"""Making a whole database of what is left of a damaged one."""

import itertools
import os
import random
import shutil
import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from tankyard.errors import WriteError
from tankyard.files import temporary_folder
from tankyard.league.errors import DamagedStoreError, StoreError
from tankyard.league.store import schema
from tankyard.league.store.database import Store, check_is_ours, connect, error_code, explained
from tankyard.league.store.schema import Row
from tankyard.text import counted

_UNREADABLE_CODES = sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_ERROR, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_TOOBIG


@dataclass(frozen=True)
class Repaired:
    db: Path
    battles: int
    """How many it has now."""
    original: Path | None
    """Where the damaged file is kept. None if nothing was wrong."""
    new_seed: int | None = None
    """Drawn if its own was lost."""

    def __str__(self) -> str:
        if not self.original:
            return f"{self.db} is whole, with {counted(self.battles, 'battle')}. Nothing was changed."
        text = (
            f"{self.db} is repaired, with {counted(self.battles, 'battle')}. The damaged file is kept as "
            f"{self.original}.\nRun the command that played the others, and it plays them again."
        )
        lost = "\nIts seed was lost. To use the battles that it kept, add --seed with the one under earlier standings."
        return text + lost * (self.new_seed is not None)


def repair(db: str | os.PathLike[str]) -> Repaired:
    """Check all of a database, and if it is damaged, leave only what is whole. The damaged file is kept beside it."""
    path = Path(db)
    with suppress(DamagedStoreError), closing(Store(path)) as store:
        return Repaired(path, store.check_all(), None)
    file = path.resolve()
    with file.open("rb") as opened:  # SQLite tells nothing about a file whose first page is cut
        header = opened.read(72)
    check_is_ours(path, int.from_bytes(header[68:]), int.from_bytes(header[60:64], signed=True))
    names = (Path(f"{file}.damaged{f'-{number}' * (number > 1)}") for number in itertools.count(1))
    original = next(name for name in names if not os.path.lexists(name))
    try:
        with explained(path), temporary_folder(file.parent) as folder:
            with closing(connect(path)) as old, closing(connect(folder / "new")) as new, new:
                _take_for_ourselves(old, path)
                new.execute("BEGIN")
                new_seed = _copy_what_is_whole(old, new)
                battles = new.execute("SELECT count(*) FROM battles").fetchone()[0]
            shutil.copymode(file, folder / "new")
            shutil.copy(file, folder / "old")
            (folder / "old").replace(original)
            for ending in "-wal", "-shm", "-journal":  # SQLite would apply them to the new file
                with suppress(FileNotFoundError):
                    Path(f"{file}{ending}").replace(f"{original}{ending}")
            (folder / "new").replace(file)
    except OSError as error:
        raise WriteError(path, error) from None
    return Repaired(path, battles, original, new_seed)


def _take_for_ourselves(old: sqlite3.Connection, path: Path) -> None:
    old.execute("PRAGMA writable_schema = ON")  # so that a cut file is read as far as it goes
    old.execute("PRAGMA busy_timeout = 1000")
    old.execute("PRAGMA locking_mode = EXCLUSIVE")
    try:
        old.execute("BEGIN EXCLUSIVE")
    except sqlite3.Error as error:
        if error_code(error) == sqlite3.SQLITE_BUSY:
            raise StoreError(f"{path} is in use. Stop the other command, and repair it then.") from None
        if error_code(error) not in _UNREADABLE_CODES:
            raise


def _readable(old: sqlite3.Connection, query: str) -> Iterator[Row]:
    try:
        yield from old.execute(query)
    except UnicodeDecodeError:
        pass
    except sqlite3.Error as error:
        if error_code(error) not in _UNREADABLE_CODES:
            raise


def _copy_what_is_whole(old: sqlite3.Connection, new: sqlite3.Connection) -> int | None:
    """Return the seed, if a new one had to be drawn."""
    has_checksums = any(_readable(old, "SELECT 1 FROM sqlite_master WHERE sql LIKE '%checksum%'"))
    version = schema.FORMAT_VERSION if has_checksums else 1

    def whole(table: str, which: str = "") -> Iterator[Row]:
        columns = schema.columns(table, version)
        rows = _readable(old, f"SELECT {columns} FROM {table} {which}") if columns else ()
        return filter(None, (schema.if_intact(table, row, version) for row in rows))

    schema.create(new)
    for table in "robots", "terms", "trials", "versions":
        schema.insert(new, table, whole(table))
    terms = {key for key, _ in whole("terms")}
    for start in map("{:02x}".format, range(256)):  # in parts, so that a bad page costs only its own
        rows = whole("battles", f"WHERE key BETWEEN '{start}' AND '{start}g'")
        schema.insert(new, "battles", (row for row in rows if row[1] in terms))
    kept: Counter[str] = Counter()
    for group in schema.numbered(whole("melees")) if version == 1 else whole("melees", "ORDER BY position"):
        if group[2] == kept[group[0]]:  # from the first gap on, the same groups are drawn again
            schema.insert(new, "melees", [group])
            kept[group[0]] += 1
    seeds = [value for table in schema.SEED_TABLES for _, value in whole(table)]
    new_seed = None if seeds else random.SystemRandom().randrange(10**9)
    schema.insert_seed(new, seeds[0] if seeds else new_seed)
    return new_seed
