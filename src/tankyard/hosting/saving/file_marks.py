"""Telling a file that has moved from a copy of it."""

import ctypes
import itertools
import os
import struct
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_AT_FDCWD, _STATX_BTIME = -100, 0x800
_STATX = struct.Struct("=I76xqI164x")  # of a struct statx, the mask and the time of birth
_UNSTEADY = "?"
_LEVELS_SEARCHED = 3
_MOST_SEARCHED = 5000  # files and folders


def mark_of(path: Path) -> str | None:
    """What a move within a disk keeps, and no copy has. None if nothing is there.

    A deleted file's inode is soon used again, so it goes with the time of birth, or failing that, of the last change.
    """
    try:
        status = path.stat()
    except OSError:
        return None
    birth = _birth(path) if sys.platform == "linux" else getattr(status, "st_birthtime", None)
    return f"{status.st_ino} {birth}" if birth else f"{status.st_ino} {status.st_mtime_ns}{_UNSTEADY}"


def outlasts_changes(mark: str) -> bool:
    return not mark.endswith(_UNSTEADY)


def _birth(path: Path) -> int | None:
    """Python's `stat` does not give it on Linux."""
    from tankyard.system import libc  # it cannot be loaded on Windows

    answer = ctypes.create_string_buffer(_STATX.size)
    try:
        libc.call("statx", _AT_FDCWD, os.fsencode(path), 0, _STATX_BTIME, ctypes.addressof(answer))
    except (OSError, AttributeError):  # an older C library lacks it
        return None
    mask, seconds, nanoseconds = _STATX.unpack(answer.raw)
    return seconds * 10**9 + nanoseconds if mask & _STATX_BTIME else None


def find_near(place: Path, mark: str) -> Path | None:
    """Where the file that was at `place` is now, if not far off. A backup, such as `robot.py~`, does not count."""
    inode = int(mark.partition(" ")[0])
    for entry in itertools.islice(_entries_around(place), _MOST_SEARCHED):
        with suppress(OSError):
            if entry.inode() == inode and (found := Path(entry)).suffix == place.suffix and mark_of(found) == mark:
                return found
    return None


def _entries_around(place: Path) -> Iterator[os.DirEntry[str]]:
    """The nearest first."""
    tops = [folder for folder in place.parents[:-1] if os.path.isdir(folder)][:_LEVELS_SEARCHED]  # noqa: PTH112
    for height, top in enumerate(tops):
        searched = str(tops[height - 1]) if height else None
        folders = deque([(str(top), _LEVELS_SEARCHED)])
        while folders:
            folder, levels = folders.popleft()
            with suppress(OSError), os.scandir(folder) as entries:
                for entry in entries:
                    yield entry
                    is_wanted = levels and entry.path != searched and not entry.name.startswith(".")
                    if is_wanted and entry.is_dir(follow_symlinks=False):
                        folders.append((entry.path, levels - 1))
