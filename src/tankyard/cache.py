"""The user's cache folder. It only saves time, so whatever is wrong with it counts as a miss."""

import hashlib
import os
import shutil
import time
from contextlib import suppress
from pathlib import Path

import platformdirs

from tankyard.files import write_whole

_DIGEST_BYTES = 32
_KEPT_SECONDS = 30 * 86_400
_UNUSABLE = OSError, RuntimeError  # the latter, if there is no home folder


def read(name: str) -> bytes | None:
    """None if it is missing or damaged: running half a file of machine code would crash the process."""
    with suppress(*_UNUSABLE):
        if (content := read_file(_path(name))) is not None:
            with suppress(OSError):
                os.utime(_path(name).parent)  # it is still in use
            return content
    return None


def read_file(path: Path) -> bytes | None:
    """For a process that was told where the cache is."""
    with suppress(OSError), path.open("rb") as file:
        digest, content = file.read(_DIGEST_BYTES), file.read()
        if hashlib.sha256(content).digest() == digest:
            return content
    return None


def file(name: str) -> Path | None:
    """For `read_file`, unless there is no cache."""
    with suppress(*_UNUSABLE):
        return _path(name).resolve()
    return None


def folder(name: str) -> Path | None:
    """It is made if need be, and counts as used."""
    with suppress(*_UNUSABLE):
        _path(name).mkdir(parents=True, exist_ok=True)
        os.utime(_path(name))
        return _path(name).resolve()
    return None


def write(name: str, content: bytes) -> None:
    with suppress(*_UNUSABLE):
        _path(name).parent.mkdir(parents=True, exist_ok=True)
        write_whole(_path(name), hashlib.sha256(content).digest() + content)


def remove_unused(name: str) -> None:
    """Remove the folders in this one that nothing has read for a month. Files are read whole, so none is in use."""
    with suppress(*_UNUSABLE):
        for entry in _path(name).iterdir():
            if entry.lstat().st_mtime < time.time() - _KEPT_SECONDS:
                shutil.rmtree(entry, ignore_errors=True)


def trim(name: str, most_entries: int, most_bytes: int) -> None:
    """Remove from this folder the files or folders that were used longest ago, until it is within both limits."""
    with suppress(*_UNUSABLE):
        size = 0
        for count, entry in enumerate(sorted(_path(name).iterdir(), key=lambda each: -each.lstat().st_mtime), 1):
            size += sum(file.lstat().st_size for file in (entry.iterdir() if entry.is_dir() else [entry]))
            if count > most_entries or size > most_bytes:
                shutil.rmtree(entry, ignore_errors=True) if entry.is_dir() else entry.unlink(missing_ok=True)


def _path(name: str) -> Path:
    return platformdirs.user_cache_path("tankyard").expanduser() / name
