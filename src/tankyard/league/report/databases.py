"""The databases that this user has made pages of. A page is shared, so it must not say where its database lies."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

import platformdirs

from tankyard.files import write_whole

_MOST = 100
_UNUSABLE = OSError, RuntimeError  # the latter, if there is no home folder. A page's commands then need --db


def note_reported(db: Path) -> None:
    path = os.fsencode(db.resolve())
    with suppress(*_UNUSABLE):
        _folder().mkdir(parents=True, exist_ok=True)
        write_whole(_folder() / hashlib.sha256(path).hexdigest(), path)
        for note in _notes()[_MOST:]:
            note.unlink()


def reported_databases() -> list[Path]:
    """The latest first."""
    with suppress(*_UNUSABLE):
        return [Path(os.fsdecode(note.read_bytes())) for note in _notes()]
    return []


def _notes() -> list[Path]:
    return sorted(_folder().iterdir(), key=lambda note: -note.stat().st_mtime)


def _folder() -> Path:
    return platformdirs.user_data_path("tankyard").expanduser() / "reported"
