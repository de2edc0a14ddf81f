"""The robot's end of the mailbox, which lasts for the whole battle."""

import ctypes
import io
import json
import os
import struct
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any, NoReturn

from tankyard import protocol
from tankyard.protocol import limits, mailbox
from tankyard.protocol.mailbox import WHEREABOUTS_BYTES, CompiledTurns, Layout, Mailbox, Memory
from tankyard.robot.authors_code import is_in_robots_file
from tankyard.robot.mistakes import describe_error, origin

MAX_ERRORS = 20  # different ones


class RoundOver(BaseException):
    """Unwinds a robot's code when it has died or the round has ended."""


class Link(io.TextIOBase):
    """It is also the robot's console, as a text stream."""

    encoding = "utf-8"

    def __init__(self, memory: Memory, layout: Layout, end_turn: Callable[[], object]) -> None:
        self.memory = memory
        self.layout = layout
        self.box = Mailbox.from_buffer(memory)
        if self.box.version != protocol.VERSION:
            raise SystemExit("tankyard was upgraded while it ran. Run it again.")
        self.events = (ctypes.c_char * (layout.whereabouts_at - layout.events_at)).from_buffer(memory, layout.events_at)
        self.end_turn = end_turn
        """Hands the mailbox to the engine, and returns when the engine calls again."""
        self.turns = CompiledTurns()
        """For a hand-over that can serve a compiled robot's turns by itself."""
        self.paint_text: io.StringIO | None = None
        """Takes what `on_paint` prints, which must not count toward flooding."""
        self.met_a_limit = False
        """Of memory or recursion, which a process with other seats could meet at another point."""
        self._thread = threading.get_ident()
        self._console_lock = threading.RLock()
        self._reported: set[object] = set()
        self.has_raised = False
        self._last_rounds: dict[object, int] = {}  # in which each place had an error

    def read_inbox(self) -> dict[str, Any]:
        size, self.box.inbox_size = self.box.inbox_size, 0
        return dict(json.loads(bytes(self.memory[self.layout.inbox_at : self.layout.inbox_at + size]))) if size else {}

    def send(self, kind: str, **content: Any) -> None:
        """Put one line in the outbox."""
        line = json.dumps({"type": kind, **content}, ensure_ascii=False).encode(errors="replace") + b"\n"
        start = self.layout.outbox_at + self.box.outbox_size
        if start + len(line) > self.layout.inbox_at:
            self.resign(mailbox.FLOODED)
        self.memory[start : start + len(line)] = line
        self.box.outbox_size += len(line)

    def writable(self) -> bool:
        return True

    def readline(self, size: int = -1) -> str:  # type: ignore[override]
        """Nobody types at a robot."""
        return ""

    def reconfigure(self, **_: object) -> None:
        """It is UTF-8 and unbuffered already."""

    def close(self) -> None:
        """A robot cannot close its console."""

    def write(self, text: str) -> int:
        if self.paint_text is not None:
            return self.paint_text.write(text)
        data = str.encode(text, errors="replace")
        with self._console_lock:
            used = self.box.console_size
            kept = data[: self.layout.outbox_at - self.layout.console_at - used]
            start = self.layout.console_at + used
            self.memory[start : start + len(kept)] = kept
            self.box.console_size = used + len(kept)
        if len(kept) < len(data):
            self.box.resigned = mailbox.FLOODED
            if threading.get_ident() == self._thread:
                self.resign(mailbox.FLOODED)
        return len(text)

    def _is_new(self, key: object) -> bool:
        new = key not in self._reported and len(self._reported) < MAX_ERRORS
        if new:
            self._reported.add(key)
        return new

    def warn(self, text: str) -> None:
        """Put a line on the console, once."""
        if self._is_new(text):
            self.write(f"tankyard: {text}\n")

    def report(self, error: BaseException) -> None:
        """Tell the author of an error in their code, once a round for each place."""
        self.has_raised = True
        self.met_a_limit |= isinstance(error, MemoryError | RecursionError)
        is_new = self._is_new(place := origin(error))
        if place in self._reported and self._last_rounds.get(place) != self.box.round_num:
            self._last_rounds[place] = self.box.round_num
            self.send("error", text=describe_error(error)[-limits.ERROR_LENGTH :], again=not is_new)

    def report_text(self, text: str) -> None:
        """Once in a battle, for a mistake that raised nothing, if there is any text."""
        if text and self._is_new(text):
            self.send("error", text=text[: limits.ERROR_LENGTH])

    def note_whereabouts(self, frame: FrameType | None) -> None:
        while frame and not is_in_robots_file(frame.f_code.co_filename):
            frame = frame.f_back
        if frame or not self.turns.state:  # compiled code has no frames, and says for itself where it is
            self.note_place(*(frame.f_code.co_filename, frame.f_lineno) if frame else ("", 0))

    def note_place(self, file: str, line: int) -> None:
        place = f"{file}, line {line}" if file else ""
        struct.pack_into(f"{WHEREABOUTS_BYTES}s", self.memory, self.layout.whereabouts_at, os.fsencode(place))
        self.box.whereabouts_tick = self.box.time

    @contextmanager
    def compiling(self) -> Iterator[None]:
        """Meanwhile, the robot's clock stands still."""
        self.box.compilations += 1
        try:
            yield
        finally:
            self.box.compilations += 1

    def resign(self, reason: int) -> NoReturn:
        """Give up the round. The engine's only answer is to end this robot and start another."""
        self.box.resigned = reason
        if not self.turns.function:  # or else we are inside the hand-over, which must first be left
            self.end_turn()
        raise RoundOver
