"""Waiting for robots in other processes, each for as long as its own clock allows."""

import enum
import math
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from tankyard.hosting.confinement.own_process import RemoteHost
from tankyard.protocol.handover import PipeBell
from tankyard.protocol.mailbox import EXITED, QUIT

MAX_MISSED_TICKS = 30
_POLL_SECONDS = 0.002
_MOMENT_SECONDS, _MOST_ENDING_SECONDS = 0.2, 30.0
_NAP_FACTOR = 5  # a robot may sleep this many times as long as it may compute
_STALLED_SECONDS = math.inf if sys.platform == "linux" else 1.0  # elsewhere, only a lack of CPU time may show sleep


@dataclass(frozen=True)
class Allowances:
    """In seconds of CPU time. Without a limit, each is infinite."""

    tick: float

    @property
    def round_start_or_end(self) -> float:
        return max(3.0, 100 * self.tick)

    @property
    def loading(self) -> float:
        return max(7.5, 250 * self.tick)

    @property
    def compiling(self) -> float:
        """In a battle, for functions that compile themselves when they are first called."""
        return max(60.0, 2000 * self.tick)

    @property
    def painting(self) -> float:
        return max(2.0, 30 * self.tick)

    @property
    def sleep_in_round(self) -> float:
        """In seconds on the wall."""
        return max(5.0, 100 * self.tick)

    @property
    def poll(self) -> float:
        return min(_POLL_SECONDS, self.tick / 4)


class Outcome(enum.Enum):
    ANSWERED = enum.auto()
    LATE = enum.auto()
    OVERSLEPT = enum.auto()
    GONE = enum.auto()


class Stopwatch:
    """One robot's use of time. It is read only once a turn has proved slow, so quick turns pay nothing for it."""

    def __init__(self, host: RemoteHost, allowances: Allowances, compiled_seconds: float = 0.0) -> None:
        self.host = host
        self.compiled_seconds = compiled_seconds
        self.slept_in_round = 0.0
        self.allowances = allowances
        self._warm_up_left = host.warm_up_seconds

    def answers_at_once(self) -> bool:
        """Wait a moment off the clock, unless the engine's compiled code does that for this kind of bell."""
        with suppress(OSError, EOFError):
            return self.host.bell.wait(0 if isinstance(self.host.bell, PipeBell) else self.allowances.poll)
        return False

    def start(self, allowance: float) -> None:
        self._allowance, self._slept = allowance, 0.0
        self._first_cpu = self._cpu = self.host.cpu_seconds()
        self._read_at = time.monotonic()
        self._stalled = 0.0
        self._compilations = self.host.box.compilations

    def check(self, seconds: float) -> Outcome | None:
        """Wait up to `seconds`. None means that the robot is still at work, and within its time."""
        try:
            if self.host.bell.wait(seconds):
                if self._warm_up_left:
                    self._draw_on_warm_up(self.host.cpu_seconds())
                return Outcome.ANSWERED
        except (OSError, EOFError):
            return Outcome.GONE
        now, cpu = time.monotonic(), self.host.cpu_seconds()
        idle = min(now - self._read_at, 0.05) - (cpu - self._cpu)  # capped, in case it was the engine that stood still
        self._stalled = self._stalled + idle if cpu == self._cpu else 0.0
        self._leave_out_compiling(cpu - self._cpu)
        self._read_at, self._cpu = now, cpu
        overdue = cpu - self._first_cpu > self._allowance + self._warm_up_left
        if idle > 0 and (self.host.is_asleep() or self._stalled > _STALLED_SECONDS):
            self._slept += idle
            self.slept_in_round += idle
            overdue = overdue or self._slept > max(0.1, _NAP_FACTOR * self._allowance)
        if self.slept_in_round > self.allowances.sleep_in_round:
            return Outcome.OVERSLEPT
        if overdue:
            self._draw_on_warm_up(cpu)
        return Outcome.LATE if overdue else None

    def let_robot_end(self) -> None:
        """Let it finish its turn, if the battle is being cut short, and then end as a program does."""
        host = self.host
        allowance = min(self.allowances.round_start_or_end, _MOST_ENDING_SECONDS)
        self.slept_in_round = 0.0
        if host.bell.is_robots_turn:
            answered = self._answers_within(allowance, _MOMENT_SECONDS)
            if not (answered or (host.is_saving() and self._answers_within(allowance, _MOST_ENDING_SECONDS))):
                return
        if host.box.resigned in (0, EXITED):  # any other was halted in the midst of whatever it was doing
            host.box.call = QUIT
            with suppress(OSError):
                host.call()
            self._answers_within(allowance, math.inf)

    def _answers_within(self, allowance: float, wall_seconds: float) -> bool:
        self.start(allowance)
        deadline = time.monotonic() + wall_seconds
        while not (outcome := self.check(self.allowances.poll)) and time.monotonic() < deadline:
            pass
        return outcome is Outcome.ANSWERED

    def _leave_out_compiling(self, seconds: float) -> None:
        """A robot can claim to be compiling when it is not, so this too has a limit."""
        before, self._compilations = self._compilations, self.host.box.compilations
        if (before % 2 or before != self._compilations) and self.compiled_seconds < self.allowances.compiling:
            self.compiled_seconds += seconds
            self._first_cpu += seconds

    def _draw_on_warm_up(self, cpu: float) -> None:
        excess = max(0.0, cpu - self._first_cpu - self._allowance)
        self._warm_up_left = max(0.0, self._warm_up_left - excess)


def wait_for_all(watches: Sequence[Stopwatch], allowance: float) -> dict[Stopwatch, Outcome]:
    outcomes: dict[Stopwatch, Outcome] = {}
    for watch in watches:
        if not watch.answers_at_once():
            break
        outcomes[watch] = Outcome.ANSWERED
    for watch in watches[len(outcomes) :]:
        watch.start(allowance)
    while pending := [watch for watch in watches if watch not in outcomes]:
        for watch in pending:
            if outcome := watch.check(watch.allowances.poll if watch is pending[0] else 0):
                outcomes[watch] = outcome
    return outcomes
