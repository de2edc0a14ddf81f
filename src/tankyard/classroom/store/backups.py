"""Everything in one file, and back again, while the server runs."""

import sqlite3
from contextlib import closing
from pathlib import Path

from tankyard.classroom.refusals import Refusal
from tankyard.classroom.store.database import Database
from tankyard.classroom.store.schema import MIGRATIONS

MAX_BACKUP_BYTES = 2 << 30
_SCHEMA = "SELECT type, name, sql FROM sqlite_schema WHERE name NOT LIKE 'sqlite_%' ORDER BY name"


def write_backup(database: Path, to: Path) -> None:
    """Any thread may call this. A backup signs nobody in: it has no sessions, and not the teacher's password."""
    to.touch(mode=0o600)
    with closing(sqlite3.connect(database)) as source:
        source.execute("VACUUM INTO ?", [str(to)])
    with closing(sqlite3.connect(to)) as copy:
        copy.executescript("PRAGMA secure_delete = ON; DELETE FROM sessions; DELETE FROM settings;")


def check_backup(file: Path) -> None:
    """Refuse what is not a whole backup, and bring an older one up to date. Any thread may call this."""
    if not file.stat().st_size:
        raise Refusal("That file is empty. Choose a backup that this page gave you.")
    with file.open("rb") as start:
        if start.read(2) == b"PK":
            raise Refusal("That file is a zip. If the backup is in it, unpack it, and choose the .db file.")
    with closing(Database(file, "That file")) as backup, closing(sqlite3.connect(":memory:")) as model:
        model.executescript("".join(MIGRATIONS))
        try:
            is_whole = (
                backup.run(_SCHEMA).fetchall() == model.execute(_SCHEMA).fetchall()
                and backup.value("PRAGMA integrity_check") == "ok"
                and backup.value("PRAGMA foreign_key_check") is None
            )
        except sqlite3.DatabaseError:
            is_whole = False
    if not is_whole:
        raise Refusal("That backup is damaged, so nothing was changed. Choose another.")


def restore(db: Database, checked: Path) -> None:
    """Replace everything at once. The teacher keeps her password and stays signed in; students sign in again."""
    with closing(Database(checked)) as backup:
        with backup.transaction():
            for table, kept in ("settings", "1"), ("sessions", "student_id IS NULL"):
                backup.run(f"DELETE FROM {table}")
                for row in db.run(f"SELECT * FROM {table} WHERE {kept}"):
                    backup.run(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", *row)
        backup.connection.backup(db.connection)
    db.empty_log()
