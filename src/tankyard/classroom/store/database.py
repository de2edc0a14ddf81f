"""The SQLite file. The server uses it from one thread, so nothing changes between two calls without an `await`."""

import secrets
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from tankyard.classroom.refusals import Refusal
from tankyard.classroom.store.schema import APPLICATION_ID, MIGRATIONS

T = TypeVar("T")


def new_id() -> str:
    return secrets.token_hex(8)


class Database:
    def __init__(self, path: Path, called: str = "") -> None:
        """Opens it, or makes it, and brings it up to this release's version. Messages name it as `called`."""
        self.path = path
        path.touch(mode=0o600)
        self.connection = sqlite3.connect(path, isolation_level=None)
        try:
            self._prepare(called or str(path))
        except BaseException:
            self.close()
            raise

    def _prepare(self, called: str) -> None:
        try:
            self.run("PRAGMA trusted_schema = OFF")
            version = self.value("PRAGMA user_version")
            is_new = not version and not self.value("SELECT count(*) FROM sqlite_schema")
            if not is_new and self.value("PRAGMA application_id") != APPLICATION_ID:
                raise Refusal(f"{called} is not a class server's database. Choose another.")
            if version > len(MIGRATIONS):
                raise Refusal(f"{called} was written by a later tankyard. Upgrade tankyard.")
            # A save is on the disk before it is acknowledged, and what is deleted is overwritten.
            for setting in "journal_mode = WAL", "synchronous = FULL", "secure_delete = ON", "foreign_keys = ON":
                self.run(f"PRAGMA {setting}")
            for number, script in enumerate(MIGRATIONS[version:], version + 1):
                stamp = f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {number};"
                self.connection.executescript(f"BEGIN; {script} {stamp} COMMIT;")
        except sqlite3.OperationalError as error:
            raise Refusal(f"{called} cannot be used: {error}. Check its rights, and the disk's free space.") from None
        except sqlite3.DatabaseError as error:
            raise Refusal(f"{called} is damaged, or is no database ({error}). Use another backup.") from None

    def run(self, sql: str, *values: object) -> sqlite3.Cursor:
        return self.connection.execute(sql, values)

    def value(self, sql: str, *values: object) -> Any:
        """The first column of the first row, or None."""
        rows = self.run(sql, *values).fetchall()
        return rows[0][0] if rows else None

    def rows(self, make: Callable[..., T], sql: str, *values: object) -> list[T]:
        return [make(*row) for row in self.run(sql, *values)]

    def row(self, make: Callable[..., T], sql: str, *values: object) -> T | None:
        return next(iter(self.rows(make, sql, *values)), None)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Inside another, it is part of that one."""
        if self.connection.in_transaction:
            yield
            return
        self.run("BEGIN IMMEDIATE")
        with self.connection:
            yield

    def setting(self, name: str) -> str:
        return self.value("SELECT value FROM settings WHERE name = ?", name) or ""

    def set_setting(self, name: str, value: str) -> None:
        self.run("REPLACE INTO settings VALUES (?, ?)", name, value)

    def empty_log(self) -> None:
        """The write-ahead log still has the pages of what was deleted."""
        self.run("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self.connection.close()
