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
    with suppress(*_UNUSABLE), _path(name).open("rb") as file:
        digest, content = file.read(_DIGEST_BYTES), file.read()
        if hashlib.sha256(content).digest() == digest:
            with suppress(OSError):
                os.utime(_path(name).parent)  # it is still in use
            return content
    return None


def write(name: str, content: bytes) -> None:
    with suppress(*_UNUSABLE):
        _path(name).parent.mkdir(parents=True, exist_ok=True)
        write_whole(_path(name), hashlib.sha256(content).digest() + content)


def remove_unused(name: str) -> None:
    """Remove the folders in this one that nothing has read for a month. Files are read whole, so none is in use."""
    with suppress(*_UNUSABLE):
        for folder in _path(name).iterdir():
            if folder.lstat().st_mtime < time.time() - _KEPT_SECONDS:
                shutil.rmtree(folder, ignore_errors=True)


def _path(name: str) -> Path:
    return platformdirs.user_cache_path("tankyard").expanduser() / name
