"""The engine's end of one robot's mailbox. A battle deals with nothing else, however the robot runs."""

import ctypes
import json
import sys
from collections.abc import Callable
from contextlib import ExitStack
from typing import NamedTuple

from tankyard import protocol
from tankyard.hosting.confinement.base import Confinement, Ending
from tankyard.hosting.confinement.isolations import PARTS
from tankyard.hosting.runtimes.base import Launch
from tankyard.hosting.runtimes.registry import runtime_of
from tankyard.hosting.source import RobotSource
from tankyard.hosting.timekeeping import Clock, Stopwatch
from tankyard.protocol.handover import HandOver
from tankyard.protocol.mailbox import EXITED, QUIT, Layout, Mailbox, Memory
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
    compiled_turns: int = 0  # address


class NoRoomError(Exception):
    """In a mailbox that is smaller than it would be in a battle that is played alone."""


def write_setup(memory: Memory, layout: Layout, setup: Setup) -> None:
    box = Mailbox.from_buffer(memory)
    box.version = protocol.VERSION
    box.reads_cpu = setup.is_timed and sys.platform != "win32"  # where the CPU clock moves in steps of 16 ms
    _write_inbox(memory, layout, box, setup.as_dict())


def _write_inbox(memory: Memory, layout: Layout, box: Mailbox, content: object) -> None:
    data = json.dumps(content).encode() if content else b""
    if layout.inbox_at + len(data) > layout.size:
        raise NoRoomError
    memory[layout.inbox_at : layout.inbox_at + len(data)] = data
    box.inbox_size = len(data)


class Hosts:
    """Where a battle gets its robots' hosts. These are fresh ones; a tournament's workers have warm ones."""

    changes_rounds = False
    """Whether the compiled loop may, for now, go from round to round by itself. No robot can then be late."""

    def prepare(self, source: RobotSource, memory_limit: int, cleanup: ExitStack) -> Launch:
        return runtime_of(source).prepare(source, memory_limit, cleanup)

    def start(self, launch: Launch, isolation: Isolation, setup: Setup, layout: Layout, clock: Clock) -> "Host":
        """A runtime's `launch`, with its isolation's hand-over and confinement. It begins to load at once."""
        with ExitStack() as undo:
            hand_over = PARTS[isolation].hand_over(layout.size)
            undo.callback(hand_over.close)
            write_setup(hand_over.memory, layout, setup)
            confinement = PARTS[isolation].confinement(launch, setup, layout, hand_over)
            return Host(hand_over, confinement, layout, clock, launch.warm_up_seconds, undo.pop_all().close)

    def drive(self, loop_state: int, advance: Callable[[], int]) -> Callable[[], int]:
        """What plays the battle on, in place of its own compiled loop."""
        return advance


class Host:
    """One life of a robot."""

    def __init__(
        self,
        hand_over: HandOver,
        confinement: Confinement,
        layout: Layout,
        clock: Clock,
        warm_up_seconds: float = 0.0,
        on_stop: Callable[[], object] = lambda: None,
    ) -> None:
        self._confinement, self._memory, self._on_stop = confinement, hand_over.memory, on_stop
        self._layout = layout  # ours: nothing that the robot writes decides where we read
        self._box = Mailbox.from_buffer(self._memory)
        self.call = hand_over.ring
        """Gives the robot its turn. `stopwatch` tells when that has ended."""
        self.stopwatch = Stopwatch(hand_over, confinement, self._box, clock, warm_up_seconds)
        address = ctypes.addressof(self._box)
        self.connection = Connection(
            address, address + layout.events_at, layout.shot_count, hand_over.runs_beside, *hand_over.handles
        )
        self.connection = self.connection._replace(compiled_turns=hand_over.turns_at)
        self.console_read = 0

    @property
    def resigned(self) -> int:
        return self._box.resigned

    @property
    def has_show(self) -> bool:
        return self._box.has_show

    def start_round(self, roster: Roster | None) -> None:
        if roster:
            self.post({"roster": vars(roster)})
        self.stopwatch.start_round()

    def set_painting(self, is_wanted: bool) -> None:
        self._box.painting = is_wanted

    def post(self, news: News) -> None:
        """To be read in its next turn, in place of whatever it has not read."""
        _write_inbox(self._memory, self._layout, self._box, news)

    def end_round(self) -> None:
        """When it has finished the round."""
        self._confinement.end_round()

    def take_outbox(self) -> list[Item] | None:
        """None if the robot has put something there that it may not."""
        size, self._box.outbox_size = self._box.outbox_size, 0
        if not 0 <= size <= self._layout.inbox_at - self._layout.outbox_at:
            return None
        return read_outbox(bytes(self._memory[self._layout.outbox_at : self._layout.outbox_at + size]))

    def take_console(self) -> str:
        """What the robot has printed since the last call."""
        start, at = self.console_read, self._layout.console_at
        self.console_read = max(start, min(self._box.console_size, self._layout.outbox_at - at))
        return bytes(self._memory[at + start : at + self.console_read]).decode(errors="replace")

    def whereabouts(self) -> str:
        """Where the robot's code was last seen at work in this turn, or an empty string."""
        place = bytes(self._memory[self._layout.whereabouts_at : self._layout.console_at]).partition(b"\0")[0]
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
            self._on_stop()
            vars(self).clear()  # so that the memory goes now, and not when the collector next runs
