"""The spectator that writes a battle to a replay, as it goes."""

import dataclasses
import json
import struct
import time
from collections import deque
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import msgspec

from tankyard.interrupts import uninterrupted
from tankyard.replay.destination import check_writable
from tankyard.replay.errors import UnsavedError
from tankyard.replay.packing import Packer
from tankyard.replay.reel import Reel, StrPath
from tankyard.replay.spectator import BattleInfo, NoteKind, Spectator
from tankyard.replay.tables import TABLES
from tankyard.replay.tints import side_tints
from tankyard.text import without_folders

TICKS_PER_SECOND = 30
_NO_LAST_TICK = 1 << 62


class Recorder(Spectator):
    """Records to `path`, which may replace a replay but no other file. With `drawings`, robots' `on_paint` too.

    To feed one by hand, call `start_battle`; for each round `start_round`, `frames` (writable memory, ticks without
    gaps) and `end_round`; then `end_battle` and `close`. Scores and the result may be empty.
    A full disk does not stop the battle: `close` raises `UnsavedError`, which holds the result.
    """

    seconds_per_chunk = 3.0
    """The most wall time for which ticks are held back, and so the most that a crash can lose."""
    note_bytes_per_chunk = 1 << 20

    def __init__(self, path: StrPath | None, *, drawings: bool = False) -> None:
        if path is not None:
            check_writable(path)
        self.path = path
        self.reel: Reel | None = None  # made with the first frame, so a battle that cannot start replaces nothing
        self._drawings = drawings
        self._result: Mapping[str, Any] | None = None

    @property
    def tick_count(self) -> int:
        """The frames given so far, in all rounds."""
        return self._ticks_written + self._packer.ticks

    @property
    def round_over(self) -> bool:
        """Whether the latest frame was its round's last."""
        return self._packer.round_over

    def start_battle(self, info: BattleInfo) -> None:
        self.info = info
        self.reel = None
        self._packer = Packer(info.rules, len(info.robots))
        self._round = self._ticks_written = 0
        self._flushed_at = time.monotonic()
        self._notes: deque[tuple[int, int, NoteKind, Any, bytes]] = deque()  # not yet in a chunk
        self._note_bytes = 0
        self._standing: dict[tuple[int, NoteKind], dict[str, Any]] = {}  # colours and properties before this chunk

    def start_round(self, number: int) -> None:
        self._round += 1
        self._standing = {key: value for key, value in self._standing.items() if key[1] != "debug"}

    def painters(self) -> Collection[int]:
        return [index for index, robot in enumerate(self.info.robots) if robot.paints] if self._drawings else ()

    def note(self, tick: int, robot: int, kind: NoteKind, value: Any) -> None:
        if kind in ("console", "error") and ", line " in value:
            value = "\n".join(without_folders(line) if ", line " in line else line for line in value.split("\n"))
        text = _encoded([tick, robot, kind, value])
        self._notes.append((tick, robot, kind, msgspec.json.decode(text)[3] if isinstance(value, dict) else None, text))
        self._note_bytes += len(text)

    @uninterrupted()
    def frames(self, frames: memoryview) -> None:
        if self.reel is None:
            self.reel = Reel.create(self.path, self._header())
        frames = frames.cast("B")
        while frames:
            frames = frames[self._packer.take(frames, self._last_tick_for_notes()) :]
            if frames:
                self.flush()
        # What robots print as a round closes comes after its last frame, and needs a chunk to go in.
        if time.monotonic() - self._flushed_at >= self.seconds_per_chunk and not self.round_over:
            self.flush()

    def flush(self, *, all_notes: bool = False) -> None:
        """Write the ticks held back."""
        start, count = self._packer.first_tick, self._packer.ticks
        if self.reel is None or not count:
            return
        notes = [_encoded([start, robot, kind, value]) for (robot, kind), value in self._standing.items()]
        printers, faulty, drawn = set(), set(), bool(self.painters())
        while self._notes and (all_notes or self._notes[0][0] < start + count):
            _, robot, kind, changes, text = self._notes.popleft()
            self._note_bytes -= len(text)
            notes.append(text)
            if kind == "console":
                printers.add(robot)
            elif kind == "error":
                printers.add(robot)
                faulty.add(robot)
            elif kind == "drawing":
                drawn = True  # another spectator may have asked for it
            elif changes is not None:
                merged = self._standing.get((robot, kind), {}) | changes
                self._standing[robot, kind] = {key: value for key, value in merged.items() if value is not None}
        tables = self._packer.finish()
        data = b"".join([struct.pack("<I", len(tables)), tables, b"[", b",".join(notes), b"]"])
        extras = {"printers": sorted(printers), "faulty": sorted(faulty), "drawn": drawn}
        self.reel.add_chunk(self._round, start, count, data, **{key: value for key, value in extras.items() if value})
        self._ticks_written += count
        self._flushed_at = time.monotonic()

    @uninterrupted()
    def end_round(self, scores: Sequence[Mapping[str, Any]]) -> None:
        self.flush(all_notes=True)
        if self.reel:
            self.reel.add_record("round", round=self._round, scores=[dict(score) for score in scores])

    def end_battle(self, result: Mapping[str, Any]) -> None:
        self._result = result
        if self.reel:
            numbers = {name: number for number, name in enumerate(result.get("errors", ()))}
            timed = [{"robot": numbers[name], **own} for name, own in result.get("times", {}).items()]
            times = {"times": timed} if timed else {}
            self.reel.add_record("result", ticks=result.get("ticks"), scores=result.get("scores", []), **times)
            self.reel.finish()

    @uninterrupted()
    def close(self) -> None:
        if self.reel:
            try:
                if self.reel.growing:
                    self.flush(all_notes=True)
            finally:
                try:
                    self._release(self.reel)
                except UnsavedError as error:
                    error.result = self._result
                    raise

    def _release(self, reel: Reel) -> None:
        reel.close()

    def _last_tick_for_notes(self) -> int:
        """The tick at which this chunk must end, for its notes to stay a manageable size."""
        if self._note_bytes > self.note_bytes_per_chunk:
            size = 0
            for tick, *_, text in self._notes:
                if (size := size + len(text)) > self.note_bytes_per_chunk:
                    return tick
        return _NO_LAST_TICK

    def _header(self) -> dict[str, Any]:
        info = self.info
        body_colors: list[str | None] = [None] * len(info.sides)
        for tick, robot, kind, colors, _ in self._notes:
            if kind == "colors" and tick == 0:
                side = info.robots[robot].side
                body_colors[side] = body_colors[side] or colors.get("body")
        names = list(info.sides)
        header = {
            "stage": "battle",
            "ticks_per_second": TICKS_PER_SECOND,
            "title": " vs ".join(names) if len(names) <= 4 else f"Melee of {len(names)}",
            "rounds": info.rounds,
            "seed": str(info.seed),  # as text, because JavaScript would round a large number
            "rules": dataclasses.asdict(info.rules),
            "sides": [{"name": name, "tint": tint} for name, tint in zip(names, side_tints(body_colors), strict=True)],
            "robots": [dataclasses.asdict(robot) for robot in info.robots],
            "tables": TABLES,
        }
        return msgspec.json.decode(_encoded(header), type=dict[str, Any])


def _encoded(value: object) -> bytes:
    try:
        return msgspec.json.encode(value, enc_hook=float)
    except UnicodeEncodeError:  # a lone surrogate, which Python's strings allow and UTF-8 does not
        return json.dumps(value, ensure_ascii=False, default=float).encode(errors="replace")
