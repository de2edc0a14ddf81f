"""The engine's end of one robot's mailbox, wherever the robot runs."""

import json
import mmap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from tankyard.protocol import limits
from tankyard.protocol.mailbox import Layout, Mailbox
from tankyard.protocol.outbox import Parcel, read_parcels


@dataclass(frozen=True)
class Ending:
    """What is known of a robot's process once it has been stopped."""

    status: int | None = None
    """An exit code, or a signal's number negated."""
    breach: str | None = None
    """The limit that it was found to have passed."""
    killed_itself: bool = False
    put_back: Sequence[str] = ()
    """The files that it had not finished."""
    our_fault: str | None = None
    full_disk: str | None = None


class Host:
    """One life of a robot. A robot that forfeits gets a new host."""

    def __init__(self, memory: mmap.mmap, layout: Layout, setup: dict[str, Any]) -> None:
        self.memory = memory
        self.layout = layout  # ours: nothing that the robot writes decides where we read
        self.box = Mailbox.from_buffer(memory)
        self.console_read = 0
        self.call: Callable[[], object]
        """Hands the mailbox to the robot. In this process, it returns when the robot's turn has ended."""
        self.write_inbox(setup)

    def write_inbox(self, content: dict[str, Any]) -> None:
        data = json.dumps(content).encode()
        self.memory[self.layout.inbox_at : self.layout.inbox_at + len(data)] = data
        self.box.inbox_size = len(data)

    def take_outbox(self) -> list[Parcel] | None:
        """None if the robot has put something there that it may not."""
        size, self.box.outbox_size = self.box.outbox_size, 0
        if not 0 <= size <= limits.OUTBOX_BYTES:
            return None
        return read_parcels(self.memory[self.layout.outbox_at : self.layout.outbox_at + size])

    def take_console(self) -> str:
        """What the robot has printed since the last call."""
        start, self.console_read = (
            self.console_read,
            max(self.console_read, min(self.box.console_size, limits.CONSOLE_BYTES)),
        )
        at = self.layout.console_at
        return self.memory[at + start : at + self.console_read].decode(errors="replace")

    def whereabouts(self) -> str:
        """Where the robot's code was last seen at work in this turn, or an empty string."""
        place = self.memory[self.layout.whereabouts_at : self.layout.console_at].partition(b"\0")[0]
        return place.decode(errors="replace") if self.box.whereabouts_tick == self.box.time else ""

    def stop(self) -> Ending:
        raise NotImplementedError
