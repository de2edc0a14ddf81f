"""What a robot is overwriting, kept on disk until it closes the file, so that a stop can put that back."""

import os
import struct
from collections.abc import Container
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

_BLOCK = 2**16
_HEADER = struct.Struct("3q")  # the file's size and date, and the length of its path, which follows
_RECORD = struct.Struct("2q")  # the offset and the length of the bytes that follow
# SQLite has a journal of its own, and putting its files back would undo what it has committed.
_SQLITE_START, _SQLITE_SUFFIXES = b"SQLite format 3\0", ("-journal", "-wal", "-shm")


def key_of(facts: os.stat_result) -> str:
    return f"{facts.st_dev}-{facts.st_ino}"


class Journal:
    """A folder with an entry for each unfinished file. Any process can finish an entry that another began."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._begun: dict[str, tuple[int, set[int]]] = {}  # each file's earlier size, and the blocks that are kept

    def keep(self, path: str, start: int = 0, end: int = 2**63) -> None:
        """Call this before those bytes of the file are changed or cut off."""
        with open(path, "rb") as file:  # noqa: PTH123
            facts = os.fstat(file.fileno())
            key = key_of(facts)
            if (size := self.earlier_size(key)) is None:
                if start >= facts.st_size or path.endswith(_SQLITE_SUFFIXES) or file.read(16) == _SQLITE_START:
                    return
                name, size = os.fsencode(path), facts.st_size
                (self._folder / key).write_bytes(_HEADER.pack(size, facts.st_mtime_ns, len(name)) + name)
                self._begun[key] = size, set()
            kept = self._begun[key][1]
            blocks = [at for at in range(start - start % _BLOCK, min(end, size), _BLOCK) if at not in kept]
            with (self._folder / key).open("ab") as entry:
                for at in blocks:
                    file.seek(at)
                    data = file.read(min(_BLOCK, size - at))
                    entry.write(_RECORD.pack(at, len(data)) + data)
            kept.update(blocks)

    def earlier_size(self, key: str) -> int | None:
        """None unless this object began an entry for the file, and it is still there."""
        if key in self._begun and not (self._folder / key).exists():
            del self._begun[key]
        return self._begun[key][0] if key in self._begun else None

    def forget(self, key: str) -> None:
        """The file is whole as it stands."""
        self._begun.pop(key, None)
        (self._folder / key).unlink(missing_ok=True)
        self.mark_mended(key)

    def forget_written(self) -> None:
        """At the end of a round, a file that is kept open is whole as far as it goes, unless it is still empty."""
        for key in self.entries():
            with suppress(OSError, struct.error):
                with (self._folder / key).open("rb") as entry:
                    path = _read_header(entry)[0]
                if path.stat().st_size and not (self._folder / f"{key}.failed").exists():
                    self.forget(key)

    def mark_failed(self, key: str) -> None:
        """A write to the file was refused, so it is not whole, however it is closed."""
        if self.earlier_size(key) is not None:
            (self._folder / f"{key}.failed").touch()

    def mark_mended(self, key: str) -> None:
        (self._folder / f"{key}.failed").unlink(missing_ok=True)

    def close(self, key: str) -> None:
        """The robot is done with the file."""
        if (self._folder / f"{key}.failed").exists():
            self._put_back(key)
        self.forget(key)

    def put_back(self, paths: Container[str] | None = None) -> list[str]:
        """Give unfinished files (or those of them in `paths`) what they held before, and return their names."""
        return [path.name for key in self.entries() if (path := self._put_back(key, paths))]

    def close_all(self) -> None:
        for key in self.entries():
            self.close(key)

    def entries(self) -> list[str]:
        with suppress(OSError):
            return [name for name in os.listdir(self._folder) if "." not in name]  # noqa: PTH208
        return []

    def _put_back(self, key: str, paths: Container[str] | None = None) -> Path | None:
        with suppress(OSError, struct.error), (self._folder / key).open("rb") as entry:
            path, size, date = _read_header(entry)
            if paths is not None and str(path) not in paths:
                return None
            with path.open("r+b") as file:
                if key_of(os.fstat(file.fileno())) != key:  # somebody has put another file there
                    return None
                file.truncate(size)
                while len(record := entry.read(_RECORD.size)) == _RECORD.size:
                    at, length = _RECORD.unpack(record)
                    file.seek(at)
                    file.write(entry.read(length))
            os.utime(path, ns=(date, date))
            self.forget(key)
            return path
        return None


def _read_header(entry: BinaryIO) -> tuple[Path, int, int]:
    size, date, length = _HEADER.unpack(entry.read(_HEADER.size))
    return Path(os.fsdecode(entry.read(length))), size, date
