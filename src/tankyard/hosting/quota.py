"""Keeping a confined robot within the limits that the kernel cannot hold it to: its folder's size, and its threads."""

import os
import stat
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

MAX_THREADS = 256
_LEAST_SIZE = 4096  # what even an empty file or folder counts for


def _entries(folder: str) -> Iterator[tuple[str, os.stat_result]]:
    folders = [folder]
    while folders:
        with suppress(FileNotFoundError, NotADirectoryError), os.scandir(folders.pop()) as entries:
            for entry in entries:
                with suppress(FileNotFoundError):  # the robot is at work while we count
                    facts = entry.stat(follow_symlinks=False)
                    yield entry.path, facts
                    if stat.S_ISDIR(facts.st_mode):
                        folders.append(entry.path)


def _size(facts: os.stat_result) -> int:
    return max(facts.st_size, _LEAST_SIZE)


class Quota:
    def __init__(self, folder: str, limit: int) -> None:
        self._folder = folder
        self._limit = limit
        self._began = time.time() - 0.02  # files are stamped by a coarser clock
        self._allowed = limit
        with suppress(OSError):  # what was saved under a larger quota may stay
            self._allowed = max(limit, self._saved_bytes())

    def _saved_bytes(self) -> int:
        return sum(_size(facts) for _, facts in _entries(self._folder))

    def breach(self, pid: int | None) -> str | None:
        """Which limit the robot has passed, if any. `pid` is None once its process has gone."""
        try:
            used = self._saved_bytes()
        except OSError:
            return "its data folder has a part that cannot be measured"
        if pid:
            with suppress(OSError):
                if Path(f"/proc/{pid}/task").stat().st_nlink - 2 > MAX_THREADS:
                    return f"it started more than {MAX_THREADS} threads"
                used += _deleted_but_open(pid)
        if used > self._allowed:
            return f"its data folder passed the quota of {self._limit / 2**20:g} MB, so its newest files were removed"
        return None

    def trim(self) -> None:
        """Remove what the robot has just written, newest first, until its folder is within the quota again."""
        entries: list[tuple[str, os.stat_result]] = []
        with suppress(OSError):
            entries.extend(_entries(self._folder))
        excess = sum(_size(facts) for _, facts in entries) - self._allowed
        for path, facts in sorted(entries, key=lambda entry: (entry[1].st_mtime, len(entry[0])), reverse=True):
            if excess > 0 and facts.st_mtime >= self._began:
                with suppress(OSError):
                    (os.rmdir if stat.S_ISDIR(facts.st_mode) else os.unlink)(path)
                    excess -= _size(facts)


def _deleted_but_open(pid: int) -> int:
    sizes = {}
    for descriptor in Path(f"/proc/{pid}/fd").iterdir():
        with suppress(OSError):
            facts = descriptor.stat()
            if facts.st_nlink == 0 and not str(descriptor.readlink()).startswith("/memfd:"):
                sizes[facts.st_ino] = facts.st_size
    return sum(sizes.values())
