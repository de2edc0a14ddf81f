"""The user's cache folder. It only saves time, so whatever is wrong with it counts as a miss."""

import hashlib
from contextlib import suppress
from pathlib import Path

import platformdirs

from tankyard.files import write_whole

_DIGEST_BYTES = 32
_UNUSABLE = OSError, RuntimeError  # the latter, if there is no home folder


def read(name: str) -> bytes | None:
    """None if it is missing or damaged: running half a file of machine code would crash the process."""
    with suppress(*_UNUSABLE), _path(name).open("rb") as file:
        digest, content = file.read(_DIGEST_BYTES), file.read()
        if hashlib.sha256(content).digest() == digest:
            return content
    return None


def write(name: str, content: bytes) -> None:
    with suppress(*_UNUSABLE):
        _path(name).parent.mkdir(parents=True, exist_ok=True)
        write_whole(_path(name), hashlib.sha256(content).digest() + content)


def _path(name: str) -> Path:
    return platformdirs.user_cache_path("tankyard").expanduser() / name
