"""Many battles played in step, so that one hand-over to a robot's process serves a turn in each of its battles.

Each battle is an ordinary `Battle` on a greenlet, which stands still whenever it would wait for a robot. A robot that
does anything that could turn out otherwise alone is given up on, with all its battles.
"""

import functools
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from ctypes import addressof

from greenlet import getcurrent, greenlet

from tankyard.battle import batch_loop
from tankyard.battle.batch_hosts import BatchSeat, SharedProcess
from tankyard.battle.battle import Battle
from tankyard.battle.results import BattleResult
from tankyard.compiling import native
from tankyard.errors import TankyardError
from tankyard.hosting.host import Host, Hosts, NoRoomError
from tankyard.hosting.runtimes.base import Launch
from tankyard.hosting.source import RobotSource
from tankyard.hosting.timekeeping import Clock
from tankyard.hosting.warm.processes import MOST_PROCESSES, WarmProcesses, data_root_of, warm_setup
from tankyard.protocol.batch import MOST_SEATS
from tankyard.protocol.handover_compiled import new_waiter
from tankyard.protocol.mailbox import Layout
from tankyard.protocol.setup import Setup
from tankyard.settings import Isolation

_STRIKES = 2  # a process that dies once may have been the machine's doing


class _GivenUp(BaseException):
    """Unwinds a battle."""


class _Playing(greenlet):
    record: batch_loop.BatchedBattle
    processes: set[SharedProcess]
    is_in_loop = is_given_up = has_been_told = False


class Batch(Hosts):
    def __init__(self, processes: WarmProcesses) -> None:
        self._processes = processes
        self._battle_records = (batch_loop.BatchedBattle * MOST_SEATS)()
        self._process_records = (batch_loop.BatchProcess * MOST_PROCESSES)()
        self._waiter = new_waiter(0.002, MOST_PROCESSES)
        self._state = batch_loop.BatchState(
            *(addressof(self._waiter), addressof(self._battle_records), MOST_SEATS),
            *(addressof(self._process_records), MOST_PROCESSES),
        )
        self._shared: list[SharedProcess] = []
        self._battles: list[_Playing] = []
        self._awaiting: list[_Playing] = []
        self._strikes: Counter[str] = Counter()
        self._hub = getcurrent()
        self.steps = 0
        """Those that Python has waited for."""
        self.rounds_played = 0

    def __len__(self) -> int:
        return len(self._battles)

    @functools.cached_property
    def _step(self) -> Callable[[], int]:
        return native.bind(batch_loop.step, addressof(self._state), release_gil=True)

    def admits(self, battle: Battle) -> bool:
        """Whether none of its robots has shown that it must play alone."""
        members = [member for side in battle.entrants for member in side.members]
        is_fit = all(self._strikes[data_root_of(member.data_dir or "")] < _STRIKES for member in members)
        return is_fit and len(members) <= MOST_PROCESSES // 2

    def has_room_for(self, battle: Battle) -> bool:
        roots = {data_root_of(member.data_dir or "") for side in battle.entrants for member in side.members}
        new = len(roots - {process.data_root for process in self._shared if process.is_running})
        return not self._battles or (len(self._battles) < MOST_SEATS and self._processes.make_room(new))

    def add(self, battle: Battle, on_end: Callable[[BattleResult | None], object]) -> None:
        """`on_end` gets None if it has no result here. It may have one when it is added again, or when played alone."""

        def count_round(_: int) -> None:
            self.rounds_played += 1

        def play() -> None:
            result = None
            try:
                result = battle.run_once((), on_round=count_round, hosts=self)
            except _GivenUp:
                pass
            except (TankyardError, OSError, NoRoomError):  # alone, it will show whose fault that was
                members = (member for side in battle.entrants for member in side.members)
                self._strikes.update(data_root_of(each.data_dir or "") for each in members if not playing.is_given_up)
            finally:
                self._battles.remove(playing)
                playing.record.loop_state = 0
            on_end(None if playing.is_given_up else result)

        playing = _Playing(play)
        playing.record = next(record for record in self._battle_records if not record.loop_state)
        playing.record.loop_state, playing.record.has_posted, playing.processes = -1, False, set()
        self._battles.append(playing)
        playing.switch()

    def play(self) -> None:
        """Until a round or a battle has ended."""
        before = self.rounds_played, len(self._battles)
        while self._battles and before == (self.rounds_played, len(self._battles)):
            self._state.is_awaited = bool(self._awaiting)
            while (reason := self._step()) == batch_loop.PROCESSES_SLOW:
                self._wait_for_slow_processes()
                self._state.is_awaited = bool(self._awaiting)
            if reason == batch_loop.TURNS_TAKEN:
                self.steps += 1
                ready, self._awaiting = self._awaiting, []
            else:
                ready = [each for each in self._battles if each.is_in_loop and not each.record.is_running]
            for playing in ready:
                if reason == batch_loop.TURNS_TAKEN or playing.is_in_loop:  # or it has just been given up on
                    self._resume(playing)

    def _resume(self, playing: _Playing) -> None:
        playing.is_in_loop = False
        if playing.is_given_up and not playing.has_been_told:
            playing.has_been_told = True
            playing.throw(_GivenUp)
        else:
            playing.switch()

    def _wait_for_slow_processes(self) -> None:
        pending = [process for process in self._shared if process.is_running and process.record.is_rung]
        for process in pending:
            process.start_watching()
        while pending:
            for process in pending.copy():
                if (is_fit := process.check(waiting=process is pending[0])) is not None:
                    pending.remove(process)
                    if not is_fit:
                        self.give_up_on(process)

    def give_up_on(self, process: SharedProcess) -> None:
        """Its battles are unwound after the next step, when their other robots are between turns."""
        self._strikes[process.data_root] += 1 if process.has_gone else _STRIKES
        self._processes.stop(process)
        for playing in self._battles:
            if process in playing.processes:
                playing.is_given_up = True
                if playing.is_in_loop:
                    playing.is_in_loop = playing.record.is_running = False
                    self._awaiting.append(playing)

    def close(self) -> None:
        for process in self._shared:
            if process.is_running:
                self.give_up_on(process)
        while self._battles:
            self._battles[0].is_given_up = True
            self._resume(self._battles[0])

    # What a battle calls, on its own greenlet

    def prepare(self, source: RobotSource, memory_limit: int, cleanup: ExitStack) -> Launch:
        return self._processes.prepare(source, memory_limit)

    def start(self, launch: Launch, isolation: Isolation, setup: Setup, layout: Layout, clock: Clock) -> Host:
        playing, setup = _current(), warm_setup(setup)

        def start_process() -> SharedProcess:
            self._shared = [process for process in self._shared if process.is_running]
            if not (record := next((each for each in self._process_records if not each.memory), None)):
                raise NoRoomError
            self._shared.append(SharedProcess(launch, isolation, setup, layout, record, clock.allowances))
            return self._shared[-1]

        key = setup.data_root, isolation, layout, launch.memory_limit, setup.data_quota, clock.allowances
        process = self._processes.get(key, start_process)
        playing.processes.add(process)
        if not process.has_started():
            self.give_up_on(process)
        if playing.is_given_up:
            playing.has_been_told = True
            raise _GivenUp
        seat = BatchSeat(process, setup, self)
        return Host(seat, seat, process.layout, clock)

    def drive(self, loop_state: int, advance: Callable[[], int]) -> Callable[[], int]:
        playing = _current()
        record = playing.record
        record.loop_state = loop_state

        def advance_in_batch() -> int:
            if playing.is_given_up:
                self.wait_for_step()
            playing.is_in_loop = record.is_running = True
            self._hub.switch()
            return record.reason

        return advance_in_batch

    def wait_for_step(self) -> None:
        self._awaiting.append(_current())
        self._hub.switch()


def _current() -> _Playing:
    playing = getcurrent()
    assert isinstance(playing, _Playing)
    return playing
