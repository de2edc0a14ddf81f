"""A journal that allows for other confined robots writing the same file, in this command or another."""

import fcntl
import os
import struct
from collections.abc import Container, Iterator
from contextlib import suppress
from pathlib import Path

from tankyard.hosting.saving.journal import Journal, read_blocks, read_header
from tankyard.hosting.saving.workspace import PREFIX


class SharedJournal(Journal):
    """Half of one robot's file is no version for another to keep, so those who overlap link to one entry."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._held = os.open(folder, os.O_RDONLY)
        fcntl.flock(self._held, fcntl.LOCK_EX)  # tells it from a journal that a killed command has left

    def release(self) -> None:
        os.close(self._held)

    def close(self, key: str) -> None:
        if not self._is_marked(key, "failed", "overtaken"):
            for other in self._sharers(key):
                other.forget(key)  # or it could undo this newer version
        super().close(key)

    def _begin(self, key: str, path: str, facts: os.stat_result) -> bool:
        others = list(self._others(key))
        for other in others:
            with suppress(OSError, struct.error), (other._folder / key).open("rb") as entry:
                begun = read_header(entry)[1], {at for at, _ in read_blocks(entry)}
                os.link(other._folder / key, self._folder / key)
                self._begun[key] = begun
                for each in others:
                    with suppress(OSError):
                        each._mark(key, "overtaken").touch()
                return True
        return super()._begin(key, path, facts)

    def _put_back(self, key: str, paths: Container[str] | None = None) -> Path | None:
        for other in self._sharers(key):
            with suppress(OSError):
                other._mark(key, "failed").write_text("0")  # what it has written so far is about to go
        return super()._put_back(key, paths)

    def _sharers(self, key: str) -> list[Journal]:
        with suppress(OSError):
            if (self._folder / key).stat().st_nlink > 1:
                return list(self._others(key))
        return []

    def _others(self, key: str) -> Iterator[Journal]:
        """This user's journals that are in use, and have an entry for the file."""
        temporary = self._folder.parents[1]
        names: list[str] = []
        with suppress(OSError):
            names = [name for name in os.listdir(temporary) if name.startswith(PREFIX)]  # noqa: PTH208
        for name in names:
            folder = temporary / name / self._folder.name
            with suppress(OSError):
                is_ours = (folder / key).exists() and folder.parent.lstat().st_uid == os.getuid()
                if is_ours and folder != self._folder and _is_locked(folder):
                    yield Journal(folder)


def _is_locked(folder: Path) -> bool:
    held = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        fcntl.flock(held, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    finally:
        os.close(held)
    return False
