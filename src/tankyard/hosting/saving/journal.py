"""What a robot is overwriting, kept on disk until it closes the file, so that a stop can put that back."""

import os
import struct
from collections.abc import Container, Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

_BLOCK = 2**16
_HEADER = struct.Struct("3q")  # the file's size and date, and the length of its path, which follows
_RECORD = struct.Struct("2q")  # the offset and the length of the bytes that follow
# SQLite has a journal of its own, and putting its files back would undo what it has committed.
_SQLITE_START, _SQLITE_SUFFIXES = b"SQLite format 3\0", ("-journal", "-wal", "-shm")
_COMPRESSED_STARTS = b"\x1f\x8b", b"BZh", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd"  # half an addition spoils such a file
_MARKS = "failed", "threaded", "overtaken"


def key_of(facts: os.stat_result) -> str:
    return f"{facts.st_dev}-{facts.st_ino}"


class Journal:
    """A folder with an entry for each unfinished file. Any process can finish an entry that another began."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._begun: dict[str, tuple[int, set[int]]] = {}  # each file's earlier size, and the blocks that are kept

    def keep(self, path: str, start: int = 0, end: int = 2**63, *, by_thread: bool = False) -> None:
        """Call this before those bytes of the file are changed or cut off. `by_thread` if not by the main thread."""
        with open(path, "rb") as file:  # noqa: PTH123
            facts = os.fstat(file.fileno())
            key = key_of(facts)
            if self.earlier_size(key) is None:
                first = file.read(16)
                if path.endswith(_SQLITE_SUFFIXES) or first == _SQLITE_START:
                    return
                if start and start >= facts.st_size and not first.startswith(_COMPRESSED_STARTS):
                    return
                if not self._begin(key, path, facts):
                    return
                if by_thread:
                    self._mark(key, "threaded").touch()
            size, kept = self._begun[key]
            blocks = [at for at in range(start - start % _BLOCK, min(end, size), _BLOCK) if at not in kept]
            with (self._folder / key).open("ab") as entry:
                for at in blocks:
                    file.seek(at)
                    data = file.read(min(_BLOCK, size - at))
                    entry.write(_RECORD.pack(at, len(data)) + data)
                    entry.flush()  # in one piece, since the entry may be another journal's too
            kept.update(blocks)

    def _begin(self, key: str, path: str, facts: os.stat_result) -> bool:
        if facts.st_size:
            name = os.fsencode(path)
            (self._folder / key).write_bytes(_HEADER.pack(facts.st_size, facts.st_mtime_ns, len(name)) + name)
            self._begun[key] = facts.st_size, set()
        return facts.st_size > 0

    def _mark(self, key: str, kind: str) -> Path:
        return self._folder / f"{key}.{kind}"

    def _is_marked(self, key: str, *kinds: str) -> bool:
        return any(self._mark(key, kind).exists() for kind in kinds)

    def earlier_size(self, key: str) -> int | None:
        """None unless this object began an entry for the file, and it is still there."""
        if key in self._begun and not os.access(f"{self._folder}/{key}", os.F_OK):  # asked at every write
            del self._begun[key]
        return self._begun[key][0] if key in self._begun else None

    def forget(self, key: str) -> None:
        """The file is whole as it stands."""
        self._begun.pop(key, None)
        for path in self._folder / key, *(self._mark(key, kind) for kind in _MARKS):
            path.unlink(missing_ok=True)

    def forget_written(self, inside: str) -> None:
        """At the end of a round, a file that is kept open is whole as far as it goes, unless it is still empty.

        A round's end says nothing of how far another thread has got.
        """
        for key in self.entries():
            with suppress(OSError, struct.error):
                with (self._folder / key).open("rb") as entry:
                    path = read_header(entry)[0]
                if (
                    str(path).startswith(inside)
                    and path.stat().st_size
                    and not self._is_marked(key, "failed", "threaded")
                ):
                    self.forget(key)

    def mark_failed(self, key: str, at: int) -> None:
        """A write at that offset was refused, so the file is not whole, however it is closed."""
        if self.earlier_size(key) is not None and not self._is_marked(key, "failed"):
            self._mark(key, "failed").write_text(str(at))

    def note_cut(self, key: str, length: int) -> None:
        """Cutting off what it could not finish mends a file. Writing on past the gap, as `zipfile` does, does not."""
        with suppress(OSError, ValueError):
            if length <= int(self._mark(key, "failed").read_text()):
                self._mark(key, "failed").unlink()

    def close(self, key: str) -> None:
        """The robot is done with the file."""
        if self._is_marked(key, "failed"):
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
            path, size, date = read_header(entry)
            if paths is not None and str(path) not in paths:
                return None
            with path.open("r+b") as file:
                if key_of(os.fstat(file.fileno())) != key:  # somebody has put another file there
                    return None
                file.truncate(size)
                for at, data in read_blocks(entry):
                    file.seek(at)
                    file.write(data)
            os.utime(path, ns=(date, date))
            self.forget(key)
            return path
        return None


def read_header(entry: BinaryIO) -> tuple[Path, int, int]:
    size, date, length = _HEADER.unpack(entry.read(_HEADER.size))
    return Path(os.fsdecode(entry.read(length))), size, date


def read_blocks(entry: BinaryIO) -> Iterator[tuple[int, bytes]]:
    """After the header. Of two for one offset, the first is from before any change."""
    seen = set()
    while len(record := entry.read(_RECORD.size)) == _RECORD.size:
        at, length = _RECORD.unpack(record)
        data = entry.read(length)
        if at not in seen and len(data) == length:
            seen.add(at)
            yield at, data
