"""Seats in processes that each play many of one robot's battles at once."""

import dataclasses
import json
import math
import time
from collections.abc import Callable
from ctypes import addressof
from typing import Protocol

from tankyard.battle.batch_loop import BatchProcess, SeatTurn, list_turn
from tankyard.hosting.confinement.base import Confinement, Ending
from tankyard.hosting.host import write_setup
from tankyard.hosting.runtimes.base import Launch
from tankyard.hosting.timekeeping import Allowances
from tankyard.hosting.warm.processes import WarmProcess
from tankyard.protocol import batch
from tankyard.protocol.handover import HandOver
from tankyard.protocol.mailbox import Layout, Mailbox
from tankyard.protocol.setup import Setup
from tankyard.settings import Isolation

# In seconds, and less than a robot may sleep alone. A round has two stretches: until it is decided, and after.
_SLEEP_IN_TURN, _SLEEP_IN_STRETCH = 0.08, 2.0


class SharedProcess(WarmProcess):
    def __init__(
        self, launch: Launch, isolation: Isolation, setup: Setup, alone: Layout, limits: Allowances, capacity: int
    ) -> None:
        self.layout = batch.seat_layout(alone, len(json.dumps(setup.as_dict())))
        whole = batch.process_layout(self.layout, capacity)
        setup = dataclasses.replace(setup, params="", seat_layout=self.layout)
        super().__init__(launch, isolation, setup, whole)
        self.data_root, self._allowances = setup.data_root, limits
        self._memory = memoryview(self.hand_over.memory)
        self._worklist = batch.Worklist.from_buffer(self._memory, batch.WORKLIST_AT)
        self.record = BatchProcess(addressof(self._worklist) - batch.WORKLIST_AT, *self.hand_over.handles)
        self._turns = (SeatTurn * capacity)()
        self.record.seat_turns, self.capacity = addressof(self._turns), capacity
        self.free_seats = list(reversed(range(capacity)))
        self.may_do_next_time = False
        """It has failed as it was killed, or had to be compiled first."""
        self._has_started: bool | None = None
        self._slept, self._slept_since = [0.0] * capacity, [0] * capacity  # the latter in closing turns

    def has_started(self) -> bool:
        """The first time, wait until it has."""
        if self._has_started is None:
            self._turns[0].is_closing, self.record.closing_count = True, 1
            self.start_watching()
        while self._has_started is None:
            self._has_started = self.check(waiting=True)
        return self._has_started

    def take_seat(self, setup: Setup) -> tuple[int, memoryview]:
        number = self.free_seats.pop()
        memory = batch.seat_memory(self._memory, self.layout, number)
        memory[: self.layout.events_at] = bytes(self.layout.events_at)
        write_setup(memory, self.layout, setup)
        self.seats += 1
        return number, memory

    @property
    def cannot_share(self) -> bool:
        return self._worklist.cannot_share

    @property
    def at_work(self) -> int:
        """The seat whose turn it says it is."""
        return self._worklist.at_work % self.capacity

    def stop(self) -> Ending:
        self.record.listed, self.record.is_rung = 0, False
        return super().stop()

    def start_watching(self) -> None:
        self._seat, self._cpu, self._read_at = -1, self.confinement.watch.cpu_seconds(), time.monotonic()
        self._step_began = self._cpu

    def check(self, *, waiting: bool) -> bool | None:
        """None while it is at work. False if a turn might, alone, have missed its tick, or if it cannot be shared."""
        allowances, watch = self._allowances, self.confinement.watch
        try:
            if self.hand_over.wait(allowances.poll * waiting):
                return not self.cannot_share
        except (OSError, EOFError):
            self.may_do_next_time = True
            return False
        cpu, now = watch.cpu_seconds(), time.monotonic()
        idle, self._cpu, self._read_at = min(now - self._read_at, 0.05) - (cpu - self._cpu), cpu, now
        if self._seat != (seat := self.at_work):
            if self._slept_since[seat] != (closings := self._turns[seat].closings):
                self._slept[seat], self._slept_since[seat] = 0.0, closings
            self._seat, self._turn_began, self._slept_before = seat, cpu, self._slept[seat]
        if Mailbox.from_buffer(batch.seat_memory(self._memory, self.layout, seat)).compilations:
            self.may_do_next_time = True
            return False
        if self._has_started and watch.is_asleep() and self.hand_over.flags.robots_turn:
            self._slept[seat] += idle
        closing, longer = self.record.closing_count, allowances.round_start_or_end
        in_turn = longer if self._turns[seat].is_closing else allowances.tick
        # The robot says whose turn it is, and may lie, so the whole step has a limit too.
        in_step = closing * longer + self.record.listed * (allowances.tick + allowances.poll)
        has_worked = cpu - watch.clock_step > min(self._turn_began + in_turn, self._step_began + in_step)
        has_slept = self._slept[seat] > min(_SLEEP_IN_STRETCH, self._slept_before + _SLEEP_IN_TURN)
        is_late = in_turn < math.inf and (has_slept or has_worked)
        return False if is_late else None


class Steps(Protocol):
    """The batch, as a seat needs it."""

    steps: int

    def wait_for_step(self) -> None: ...

    def give_up_on(self, process: SharedProcess) -> None: ...


class BatchSeat(HandOver, Confinement):
    """Ringing lists a turn, which is taken in the batch's next step."""

    def __init__(self, process: SharedProcess, setup: Setup, owner: Steps) -> None:
        self._process, self._batch, self._data_dir = process, owner, setup.data_dir
        self._number, self.memory = process.take_seat(setup)
        self.handles = addressof(process.record), self._number
        self.ring: Callable[[], object] = self._ring
        self._taken_by = 0
        self.ring()

    def _ring(self) -> None:
        if self._process.is_running:
            list_turn(self._process.record, self._number, True)
            self._taken_by = self._batch.steps + 1

    def wait(self, seconds: float) -> bool:
        while self._batch.steps < self._taken_by and self._process.is_running:
            self._batch.wait_for_step()
        if not self._process.is_running:
            raise EOFError
        return True

    def end_round(self) -> None:
        self._process.confinement.end_round(self._data_dir)

    def stop(self, has_ended: bool) -> Ending:
        process = self._process
        process.seats -= 1
        if process.is_running:
            if has_ended and process.confinement.is_left_clean():
                process.free_seats.append(self._number)
            else:
                self._batch.give_up_on(process)
        return Ending()

    def close(self) -> None:
        pass
