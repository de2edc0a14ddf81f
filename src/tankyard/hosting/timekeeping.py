"""Waiting for robots in other processes, each for as long as its own clock allows."""

import enum
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from tankyard.hosting.calibration import default_allowance
from tankyard.hosting.confinement.base import Confinement
from tankyard.protocol.handover import HandOver
from tankyard.protocol.mailbox import Mailbox
from tankyard.settings import Hosting

MAX_MISSED_TICKS = 30
_POLL_SECONDS = 0.002
_MOMENT_SECONDS, _MOST_ENDING_SECONDS = 0.2, 30.0
_NAP_FACTOR = 5  # a robot may sleep this many times as long as it may compute


@dataclass(frozen=True)
class Allowances:
    """In seconds of CPU time. Without a limit, each is infinite."""

    tick: float

    @classmethod
    def of(cls, hosting: Hosting) -> Self:
        return cls(default_allowance() if hosting.time_limit == "calibrated" else hosting.time_limit or math.inf)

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


@dataclass
class Clock:
    """One robot's, through all its lives in a battle."""

    allowances: Allowances
    compiled_seconds: float = 0.0


class Stopwatch:
    """One life's use of time. It is read only once a turn has proved slow, so quick turns pay nothing for it."""

    def __init__(
        self, hand_over: HandOver, confinement: Confinement, box: Mailbox, clock: Clock, warm_up_seconds: float
    ) -> None:
        self._hand_over, self._confinement, self._box, self._clock = hand_over, confinement, box, clock
        self._allowances, self._warm_up_left = clock.allowances, warm_up_seconds
        self.poll_seconds = clock.allowances.poll
        self.start_round()

    def start_round(self) -> None:
        self._slept_in_round = 0.0

    def outcome_now(self, seconds: float = 0) -> Outcome | None:
        try:
            return Outcome.ANSWERED if self._hand_over.wait(seconds) else None
        except (OSError, EOFError):
            return Outcome.GONE

    def start(self, allowance: float) -> None:
        self._watch = self._confinement.watch
        self._allowance, self._slept = allowance + self._watch.clock_step, 0.0
        self._first_cpu = self._cpu = self._watch.cpu_seconds()
        self._read_at = time.monotonic()
        self._compilations = self._box.compilations

    def check(self, seconds: float) -> Outcome | None:
        """Wait up to `seconds`. None means that the robot is still at work, and within its time."""
        if outcome := self.outcome_now(seconds):
            if self._warm_up_left:
                self._draw_on_warm_up(self._watch.cpu_seconds())
            return outcome
        if self._watch is not self._confinement.watch:  # we have learnt which process is the robot's
            self.start(self._allowance)
        now, cpu = time.monotonic(), self._watch.cpu_seconds()
        # Capped, in case it was the engine that stood still. Below 0, it makes up for a coarse clock's earlier error.
        idle = min(now - self._read_at, 0.05) - (cpu - self._cpu)
        self._leave_out_compiling(cpu - self._cpu)
        self._read_at, self._cpu = now, cpu
        if (idle > 0 or self._watch.clock_step) and self._watch.is_asleep():
            self._slept += idle
            self._slept_in_round += idle
        if self._slept_in_round > self._allowances.sleep_in_round:
            return Outcome.OVERSLEPT
        has_napped = self._slept > max(0.1, _NAP_FACTOR * self._allowance)
        if has_napped or cpu - self._first_cpu > self._allowance + self._warm_up_left:
            self._draw_on_warm_up(cpu)
            return Outcome.LATE
        return None

    def finishes_turn(self) -> bool:
        """It is given a moment, or longer if it is saving."""
        return self._answers_within(_MOMENT_SECONDS) or (
            self._confinement.is_saving() and self._answers_within(_MOST_ENDING_SECONDS)
        )

    def wait_for_ending(self) -> None:
        self._answers_within(math.inf)

    def _answers_within(self, wall_seconds: float) -> bool:
        if not (outcome := self.outcome_now()):
            self.start_round()
            self.start(min(self._allowances.round_start_or_end, _MOST_ENDING_SECONDS))
            deadline = time.monotonic() + wall_seconds
            while not (outcome := self.check(self.poll_seconds)) and time.monotonic() < deadline:
                pass
        return outcome is Outcome.ANSWERED

    def _leave_out_compiling(self, seconds: float) -> None:
        """A robot can claim to be compiling when it is not, so this too has a limit."""
        before, self._compilations = self._compilations, self._box.compilations
        if (before % 2 or before != self._compilations) and self._clock.compiled_seconds < self._allowances.compiling:
            self._clock.compiled_seconds += seconds
            self._first_cpu += seconds

    def _draw_on_warm_up(self, cpu: float) -> None:
        excess = max(0.0, cpu - self._first_cpu - self._allowance)
        self._warm_up_left = max(0.0, self._warm_up_left - excess)


def wait_for_all(watches: Sequence[Stopwatch], allowance: float) -> list[Outcome]:
    outcomes = {watch: outcome for watch in watches if (outcome := watch.outcome_now())}
    for watch in watches:
        if watch not in outcomes:
            watch.start(allowance)
    while pending := [watch for watch in watches if watch not in outcomes]:
        for watch in pending:
            if outcome := watch.check(watch.poll_seconds if watch is pending[0] else 0):
                outcomes[watch] = outcome
    return [outcomes[watch] for watch in watches]
