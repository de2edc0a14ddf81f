"""How much more a folder may hold."""

import functools
import math
import os
import stat
import time
from contextlib import suppress
from pathlib import Path

from tankyard.hosting.saving.journal import Journal, key_of

LEAST_SIZE = 4096  # what even an empty file or folder counts for
_MOST_BATTLES = 256
_FRESH_SECONDS = 0.05


class Quota:
    """One for each folder, however many robots write there."""

    def __init__(self, folder: str, limit: int) -> None:
        self.folder, self.limit = folder, limit
        self.writers: dict[int, Journal] = {}
        """By process id."""
        self._used, self._fresh_until = 0.0, -math.inf

    def holds(self, path: str) -> bool:
        return f"{path}/".startswith(self.folder.rstrip("/") + "/")

    def part_for(self, path: str) -> "Quota":
        """That which a path inside the folder counts toward."""
        return self

    def size_of(self, facts: os.stat_result) -> int:
        """An unfinished file keeps the room that it had, in case it must be put back."""
        key = key_of(facts)
        return max(LEAST_SIZE, facts.st_size, *(journal.earlier_size(key) or 0 for journal in self.writers.values()))

    def grant(self, growth: int) -> bool:
        """Whether the folder may grow by this much. If so, it is counted."""
        if time.monotonic() > self._fresh_until or self._used + growth > self.limit:
            self.measure()
        if self._used + growth > self.limit:
            return False
        self._used += growth
        return True

    def measure(self) -> float:
        """A folder with a part that cannot be measured is full."""
        began = time.monotonic()
        try:
            self._used = self._saved_bytes() + self._deleted_but_open_bytes()
        except OSError:
            self._used = math.inf
        self._fresh_until = time.monotonic() + max(_FRESH_SECONDS, 10 * (time.monotonic() - began))
        return self._used

    def _saved_bytes(self) -> int:
        folders, total = [self.folder], 0
        while folders:
            with suppress(FileNotFoundError, NotADirectoryError), os.scandir(folders.pop()) as entries:
                for entry in entries:
                    with suppress(FileNotFoundError):  # others are at work while we count
                        facts = entry.stat(follow_symlinks=False)
                        total += self.size_of(facts)
                        if stat.S_ISDIR(facts.st_mode) and (facts.st_uid == os.getuid() or os.access(entry, os.R_OK)):
                            folders.append(entry.path)
        return total

    def _deleted_but_open_bytes(self) -> int:
        sizes = {}
        for descriptor in (each for pid in self.writers for each in descriptors_of(pid)):
            with suppress(OSError):
                facts = descriptor.stat()
                if facts.st_nlink == 0 and self.holds(str(descriptor.readlink())):
                    sizes[facts.st_ino] = self.size_of(facts)
        return sum(sizes.values())


class QuotaForEachBattle(Quota):
    """For a warm process, whose folder has each of its battles' data folders as `<battle>/data`."""

    def __init__(self, folder: str, limit: int) -> None:
        super().__init__(folder, limit)
        self._part = functools.lru_cache(_MOST_BATTLES)(self._new_part)

    def part_for(self, path: str) -> Quota:
        names = Path(path).relative_to(self.folder).parts[:2]
        return self._part(str(Path(self.folder, *names)), self.limit if names[1:] == ("data",) else 0)

    def _new_part(self, folder: str, limit: int) -> Quota:
        part = Quota(folder, limit)
        part.writers = self.writers
        return part


def descriptors_of(pid: int) -> list[Path]:
    with suppress(OSError):  # it has ended
        return list(Path(f"/proc/{pid}/fd").iterdir())
    return []
