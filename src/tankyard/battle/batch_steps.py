"""Handing turns to shared processes: for a batch of battles, and for a learning environment's battlefields."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from ctypes import addressof, c_int64

from greenlet import getcurrent, greenlet

from tankyard.battle import batch_loop
from tankyard.battle.batch_hosts import BatchSeat, SharedProcess
from tankyard.battle.loop import ticks
from tankyard.compiling import native
from tankyard.hosting.host import Host, Hosts
from tankyard.hosting.runtimes.base import Launch
from tankyard.hosting.source import RobotSource
from tankyard.hosting.timekeeping import Clock
from tankyard.hosting.warm.processes import WarmProcesses
from tankyard.protocol.batch_compiled import serve_seats
from tankyard.protocol.handover_compiled import new_waiter, set_crowded
from tankyard.protocol.setup import Setup


class InStep(Hosts, ABC):
    """Whatever waits for a seat does so on a greenlet of its own, which stands still until the next step."""

    def __init__(self, processes: WarmProcesses) -> None:
        self._processes = processes
        self._waiter = new_waiter(0.002, processes=0)  # they come with their seats
        self._state = batch_loop.BatchState(advance=native.address_of(ticks.advance), waiter=addressof(self._waiter))
        self._step = native.bind(batch_loop.step, addressof(self._state), release_gil=True)
        native.object_file(serve_seats)  # into the cache, where robots find it
        self._shared: list[SharedProcess] = []
        self._awaiting: list[greenlet] = []
        self._hub = getcurrent()
        self.steps = 0
        """Those that Python has waited for."""

    @abstractmethod
    def give_up_on(self, process: SharedProcess) -> None:
        """It must be stopped."""

    def prepare(self, source: RobotSource, memory_limit: int, cleanup: ExitStack) -> Launch:
        return self._processes.prepare(source, memory_limit)

    def seat_in(self, process: SharedProcess, setup: Setup, clock: Clock) -> Host:
        if process not in self._shared:
            self._shared = [*(each for each in self._shared if each.is_running), process]
            self._process_records = (c_int64 * len(self._shared))(*(addressof(each.record) for each in self._shared))
            self._state.processes, self._state.process_count = addressof(self._process_records), len(self._shared)
            set_crowded(self._waiter, len(self._shared) > 2)  # of two, one has the next turn anyway
        if not process.has_started():
            self.give_up_on(process)
        seat = BatchSeat(process, setup, self)
        return Host(seat, seat, process.layout, clock)

    def wait_for_step(self) -> None:
        self._awaiting.append(getcurrent())
        self._hub.switch()

    def _play_on(self) -> int:
        """Until Python is needed."""
        while (reason := self._step()) == batch_loop.PROCESSES_SLOW:
            self._wait_for_slow_processes()
        self.steps += reason == batch_loop.TURNS_TAKEN
        return reason

    def _wait_for_slow_processes(self) -> None:
        pending = [process for process in self._shared if process.record.is_rung]
        for process in pending:
            process.start_watching()
        while pending:
            for process in pending.copy():
                if (is_fit := process.check(waiting=process is pending[0])) is not None:
                    pending.remove(process)
                    if not is_fit:
                        self.give_up_on(process)

    def take_turns(self) -> None:
        """All that are listed, for a caller that plays the ticks itself."""
        self._state.is_awaited = True
        self._play_on()

    def run_together(self, jobs: Iterable[Callable[[], object]]) -> None:
        """Likewise. If it raises, the processes have been stopped."""
        self._hub, ready = getcurrent(), list(map(greenlet, jobs))
        try:
            while ready:
                for job in ready:
                    job.switch()
                if self._awaiting:
                    self.take_turns()
                ready, self._awaiting = self._awaiting, []
        except BaseException:
            self._stop_processes()
            for job in *ready, *self._awaiting:
                job.throw()
            self._awaiting = []
            raise

    def _stop_processes(self) -> None:
        for process in self._shared:
            if process.is_running:
                self._processes.stop(process)
