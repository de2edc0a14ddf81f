"""The replay container: a header, then chunks of frames and small records, appended as things happen.

It knows nothing of what the frames hold. The header names a *stage*, which does. docs/replay-format.md has the bytes.
"""

import os
import struct
import tempfile
import threading
import time
import zlib
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import IO, Annotated, Any, NamedTuple, Self

import msgspec

from tankyard.interrupts import uninterrupted
from tankyard.replay.destination import MAGIC, Destination
from tankyard.replay.destination import StrPath as StrPath
from tankyard.replay.errors import ReplayError as ReplayError
from tankyard.replay.errors import UnsavedError

VERSION = 1
MAX_FILE_BYTES = 4 << 30
MAX_BLOCKS = 2_000_000
MAX_META_BYTES = 1 << 20
MAX_DATA_BYTES = 32 << 20
MAX_CHUNK_TICKS = 4096

_VERSION = struct.Struct("<H")
_SIZES = struct.Struct("<4I")  # meta, data as stored, data inflated (0 if not deflated), CRC of meta and stored data
_CRC = struct.Struct("<I")
# A page unpacks thousands of one-tick chunks much faster when they are plain, and frames that their stage has packed
# into a few bytes take longer to deflate than they took to play.
_WORTH_DEFLATING = 512  # bytes in a block
_WORTH_DEFLATING_A_FRAME = 10
_FLUSH_SECONDS = 0.05


class Entry(NamedTuple):
    """What a block says of itself, and where its data lies."""

    meta: dict[str, Any]
    offset: int
    size: int
    inflated_size: int


class _Header(msgspec.Struct):
    stage: Annotated[str, msgspec.Meta(pattern=r"\A[a-z_]{1,40}\Z")]
    ticks_per_second: Annotated[float, msgspec.Meta(ge=0.001, le=1e6)]
    title: str = ""
    rounds: Annotated[int, msgspec.Meta(ge=1, le=1 << 40)] = 1


class _Chunk(msgspec.Struct):
    round: int
    start: int
    count: int


class Reel(AbstractContextManager["Reel"]):
    """A replay file, made by `Reel.open` or `Reel.create`. One thread may add to it while others read."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        self.name = name
        self.header: dict[str, Any] = {}
        self.entries: list[Entry] = []  # every block after the header
        self.growing = False
        self.on_change: Callable[[], None] = lambda: None
        self.failure: UnsavedError | None = None  # from then on nothing is added, and `close` raises it
        self._destination: Destination | None = None
        self._file = file
        self._lock = threading.Lock()
        self._size = 0
        self._at_end = True
        self._flush_due = 0.0
        self._next_frame = (0, -1)  # the round and tick that would continue the latest chunk

    @classmethod
    def open(cls, path: StrPath) -> Self:
        """Check a replay's blocks and index them. One that was cut short opens up to the cut."""
        try:
            reel = cls(Path(path).open("rb"), str(path))  # noqa: SIM115
        except OSError as error:
            raise ReplayError(f"Cannot read the replay {path}: {error.strerror}.") from None
        try:
            reel._index()
        except BaseException:
            reel.close()
            raise
        return reel

    @classmethod
    def create(cls, path: StrPath | None, header: dict[str, Any]) -> Self:
        """Start a replay; with no path, a temporary one, for showing live.

        The header needs `stage` and `ticks_per_second`. It may have `title`, `rounds`, and whatever the stage wants.
        """
        msgspec.convert(header, _Header)
        if path is None:
            reel = cls(tempfile.TemporaryFile(), f"A temporary replay in {tempfile.gettempdir()}")  # noqa: SIM115
        else:
            destination = Destination(path)
            reel = cls(destination.file, str(path))
            reel._destination = destination
        reel.header = {"type": "header", **header}
        reel.growing = True
        reel._size = reel._file.write(MAGIC + _VERSION.pack(VERSION))
        reel._write(reel.header, b"")
        return reel

    @property
    def complete(self) -> bool:
        """Whether the recording was finished, and not cut short."""
        return bool(self.entries) and self.entries[-1].meta["type"] == "end"

    @property
    def rounds(self) -> int:
        """How many rounds have frames."""
        return self._next_frame[0]

    def add_chunk(self, round: int, start: int, count: int, data: bytes, **extra: Any) -> None:
        """Add `count` frames, which must decode on their own. Rounds count from 1; ticks in a round have no gaps."""
        self._follow(round, start, count)
        self._append({"type": "chunk", "round": round, "start": start, "count": count, **extra}, data)

    def add_record(self, type: str, **values: Any) -> None:
        """Add a little JSON, such as a round's result. A page has every record at hand without loading frames."""
        self._append({"type": type, **values}, b"")

    def finish(self, complete: bool = True) -> None:
        """Say that nothing more will be added. The reel can still be read."""
        if self.growing:
            if complete:
                self.add_record("end")
            self.growing = False
            self.on_change()

    def stored(self, entry: Entry) -> bytes:
        """A block's data as it lies in the file."""
        with self._lock:
            self._at_end = False
            try:
                self._file.seek(entry.offset)  # which writes what was held back
            except OSError as error:
                self.failure = UnsavedError.of(self.name, error)
                return b""
            return self._file.read(entry.size)

    def read(self, entry: Entry) -> bytes:
        """A block's data as it was added."""
        if not entry.inflated_size:
            return self.stored(entry)
        try:
            data = zlib.decompressobj().decompress(self.stored(entry), entry.inflated_size + 1)
        except zlib.error as error:
            raise self.damaged(f"the block at byte {entry.offset:,} does not unpack") from error
        if len(data) != entry.inflated_size:
            raise self.damaged(f"the block at byte {entry.offset:,} is not of the size that it claims")
        return data

    def damaged(self, how: object) -> ReplayError:
        return ReplayError(f"The replay {self.name} is damaged: {how}. Copy or record it again.")

    def close(self) -> None:
        with uninterrupted():
            self.finish(complete=False)
            with self._lock:
                destination, self._destination = self._destination, None
                if not destination:
                    with suppress(OSError):
                        self._file.close()
                    return
                # What never got past its first frame is not worth an earlier replay.
                has_played = self.complete or self._next_frame > (1, int(destination.replaces))
                destination.close(keep=has_played and not self.failure)
        if self.failure:
            raise self.failure

    def __exit__(self, error_type: object, *_: object) -> None:
        self.finish(complete=error_type is None)
        self.close()

    def _append(self, meta: dict[str, Any], data: bytes) -> None:
        if not self.failure:
            entry = self._write(meta, data)
            if not self.failure:
                self.entries.append(entry)
                self.on_change()

    def _write(self, meta: dict[str, Any], data: bytes) -> Entry:
        text = msgspec.json.encode(meta)
        worth_deflating = max(_WORTH_DEFLATING, _WORTH_DEFLATING_A_FRAME * meta["count"] if data else 0)
        inflated_size = len(data) if len(data) >= worth_deflating else 0
        stored = zlib.compress(data, 1) if inflated_size else data
        sizes = _SIZES.pack(len(text), len(stored), inflated_size, zlib.crc32(stored, zlib.crc32(text)))
        block = b"".join([sizes, _CRC.pack(zlib.crc32(sizes)), text, stored])
        self._check_limits(self._size + len(block), len(text), max(len(data), len(stored)))
        try:
            with self._lock:
                if not self._at_end:
                    self._file.seek(self._size)
                    self._at_end = True
                self._file.write(block)
                if time.monotonic() >= self._flush_due or meta["type"] == "end":
                    self._file.flush()
                    self._flush_due = time.monotonic() + _FLUSH_SECONDS * bool(self.entries)
        except OSError as error:
            self.failure = UnsavedError.of(self.name, error)
        self._size += len(block)
        return Entry(meta, self._size - len(stored), len(stored), inflated_size)

    def _check_limits(self, file_size: int, meta_size: int, data_size: int) -> None:
        if file_size > MAX_FILE_BYTES or len(self.entries) >= MAX_BLOCKS:
            raise ReplayError(
                f"The replay {self.name} is too large: the limit is {MAX_FILE_BYTES >> 30} GB "
                f"and {MAX_BLOCKS:,} blocks. Record fewer rounds."
            )
        if meta_size > MAX_META_BYTES or data_size > MAX_DATA_BYTES:
            raise ReplayError(
                f"The replay {self.name} has a block that is too large: the limit is {MAX_DATA_BYTES >> 20} MB "
                f"of frames and {MAX_META_BYTES >> 20} MB of description. Record it again, with less in it."
            )

    def _follow(self, round: int, start: int, count: int) -> None:
        if not (0 <= start < 1 << 40 and 1 <= count <= MAX_CHUNK_TICKS):
            raise ValueError(f"a chunk cannot have {count} ticks from tick {start}")
        if (round, start) != self._next_frame and round != self.rounds + 1:
            raise ValueError(f"round {round}, tick {start} is out of order")
        self._next_frame = (round, start + count)

    def _index(self) -> None:
        self._check_limits(os.fstat(self._file.fileno()).st_size, 0, 0)
        lead = self._file.read(len(MAGIC) + _VERSION.size)
        if not lead.startswith(MAGIC) or len(lead) < len(MAGIC) + _VERSION.size:
            raise ReplayError(f"{self.name} is not a tankyard replay. Make one with `tankyard battle --record FILE`.")
        (version,) = _VERSION.unpack_from(lead, len(MAGIC))
        if version != VERSION:
            raise ReplayError(
                f"The replay {self.name} has format version {version}, and this release reads version {VERSION}. "
                "Upgrade tankyard."
            )
        try:
            while entry := self._read_entry():
                if not self.header:
                    msgspec.convert(entry.meta, _Header)
                    self.header = entry.meta
                    continue
                if entry.meta["type"] == "chunk":
                    self._follow(*msgspec.structs.astuple(msgspec.convert(entry.meta, _Chunk)))
                self.entries.append(entry)
        except (ValueError, RecursionError, msgspec.MsgspecError) as error:
            raise self.damaged(error) from None
        if not self.rounds:
            raise ReplayError(f"The replay {self.name} ends before its first tick. Record it again.")

    def _read_entry(self) -> Entry | None:
        """The next block, or None at the end or the cut."""
        at = self._file.tell()
        lead = self._file.read(_SIZES.size + _CRC.size)
        if len(lead) < _SIZES.size + _CRC.size:
            return None
        # The sizes have a checksum of their own, so that a damaged size is not taken for a cut.
        if _CRC.unpack_from(lead, _SIZES.size)[0] != zlib.crc32(lead[: _SIZES.size]):
            raise ValueError(f"the checksum at byte {at:,} is wrong")
        meta_size, size, inflated_size, crc = _SIZES.unpack_from(lead)
        self._check_limits(at, meta_size, max(size, inflated_size))
        body = self._file.read(meta_size + size)
        if len(body) < meta_size + size:
            return None
        if zlib.crc32(body) != crc:
            raise ValueError(f"the checksum at byte {at:,} is wrong")
        meta = msgspec.json.decode(body[:meta_size], type=dict[str, Any])
        if not isinstance(meta.get("type"), str):
            raise ValueError(f"the block at byte {at:,} has no type")
        return Entry(meta, at + len(lead) + meta_size, size, inflated_size)
