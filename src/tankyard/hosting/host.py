"""The engine's end of one robot's mailbox. A battle deals with nothing else, however the robot runs."""

import ctypes
import dataclasses
import json
from typing import NamedTuple

from tankyard import protocol
from tankyard.hosting.confinement.base import Confinement, Ending
from tankyard.hosting.confinement.isolations import PARTS
from tankyard.hosting.runtimes.base import Launch
from tankyard.hosting.timekeeping import Clock, Stopwatch
from tankyard.protocol import limits
from tankyard.protocol.mailbox import EXITED, QUIT, Layout, Mailbox
from tankyard.protocol.outbox import Item, read_outbox
from tankyard.protocol.setup import News, Roster, Setup
from tankyard.settings import Isolation


class Connection(NamedTuple):
    """What compiled code needs to post to a robot, and to call one that runs beside the engine."""

    mailbox: int  # address
    events: int  # address
    shot_count: int
    runs_beside: bool
    sleep_handle: int
    wake_handle: int


class Host:
    """One life of a robot: a runtime's `launch`, with its isolation's hand-over and confinement. It loads at once."""

    def __init__(self, launch: Launch, isolation: Isolation, setup: Setup, layout: Layout, clock: Clock) -> None:
        parts = PARTS[isolation]
        self._layout = layout  # ours: nothing that the robot writes decides where we read
        self._hand_over = parts.hand_over(layout.size)
        self._memory = self._hand_over.memory
        self._box = Mailbox.from_buffer(self._memory)
        self._box.version = protocol.VERSION
        self._write_inbox(dataclasses.asdict(setup))
        try:
            self._confinement: Confinement = parts.confinement(launch, setup, layout, self._hand_over)
        except BaseException:
            self._hand_over.close()
            raise
        self.call = self._hand_over.ring
        """Gives the robot its turn. `stopwatch` tells when that has ended."""
        self.stopwatch = Stopwatch(self._hand_over, self._confinement, self._box, clock, launch.warm_up_seconds)
        address, handles = ctypes.addressof(self._box), self._hand_over.handles
        self.connection = Connection(
            address, address + layout.events_at, layout.shot_count, bool(handles), *handles or (0, 0)
        )
        self.console_read = 0

    @property
    def resigned(self) -> int:
        return self._box.resigned

    @property
    def has_show(self) -> bool:
        return self._box.has_show

    def start_round(self, round_num: int, roster: Roster | None) -> None:
        if roster:
            self.post({"roster": vars(roster)})
        self._box.round_num, self._box.console_size, self.console_read = round_num, 0, 0
        self.stopwatch.start_round()

    def set_painting(self, is_wanted: bool) -> None:
        self._box.painting = is_wanted

    def post(self, news: News) -> None:
        """To be read in its next turn, in place of whatever it has not read."""
        self._write_inbox(news)

    def end_round(self) -> None:
        """When it has finished the round."""
        self._confinement.end_round()

    def _write_inbox(self, content: object) -> None:
        data = json.dumps(content).encode() if content else b""
        self._memory[self._layout.inbox_at : self._layout.inbox_at + len(data)] = data
        self._box.inbox_size = len(data)

    def take_outbox(self) -> list[Item] | None:
        """None if the robot has put something there that it may not."""
        size, self._box.outbox_size = self._box.outbox_size, 0
        if not 0 <= size <= limits.OUTBOX_BYTES:
            return None
        return read_outbox(self._memory[self._layout.outbox_at : self._layout.outbox_at + size])

    def take_console(self) -> str:
        """What the robot has printed since the last call."""
        start, at = self.console_read, self._layout.console_at
        self.console_read = max(start, min(self._box.console_size, limits.CONSOLE_BYTES))
        return self._memory[at + start : at + self.console_read].decode(errors="replace")

    def whereabouts(self) -> str:
        """Where the robot's code was last seen at work in this turn, or an empty string."""
        place = self._memory[self._layout.whereabouts_at : self._layout.console_at].partition(b"\0")[0]
        return place.decode(errors="replace") if self._box.whereabouts_tick == self._box.time else ""

    def let_end(self) -> None:
        """Let it finish its turn, if the battle is being cut short, and then end as a program does."""
        # One that has resigned for another reason was halted in the midst of whatever it was doing.
        if self.stopwatch.finishes_turn() and self._box.resigned in (0, EXITED):
            self._box.call = QUIT
            self.call()
            self.stopwatch.wait_for_ending()

    def stop(self) -> Ending:
        try:
            return self._confinement.stop(self._box.has_ended)
        finally:
            self._hand_over.close()
            vars(self).clear()  # so that the memory goes now, and not when the collector next runs
