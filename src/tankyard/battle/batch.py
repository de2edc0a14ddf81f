"""Battles of the same robots played in step, so that one hand-over to a robot's process serves a turn in each.

Each battle is an ordinary `Battle` on a greenlet, which stands still whenever it would wait for a robot. If a robot
does anything that could turn out otherwise alone, the whole batch is given up.
"""

import functools
import time
from collections.abc import Callable, Collection
from ctypes import addressof
from typing import cast

from greenlet import getcurrent, greenlet

from tankyard.battle import batch_loop
from tankyard.battle.batch_hosts import SharedProcess
from tankyard.battle.batch_loop import IN_PYTHON, RESUMED
from tankyard.battle.batch_steps import InStep
from tankyard.battle.battle import Battle
from tankyard.battle.results import BattleResult
from tankyard.errors import TankyardError
from tankyard.hosting.host import Host, NoRoomError
from tankyard.hosting.runtimes.base import Launch
from tankyard.hosting.timekeeping import Clock
from tankyard.hosting.warm.processes import WarmProcesses, data_root_of, warm_setup
from tankyard.protocol.batch import MOST_BATTLES
from tankyard.protocol.mailbox import Layout
from tankyard.protocol.setup import Setup
from tankyard.settings import Isolation


class GivenUpError(Exception):
    """A batch has no results. `suspects` are data roots; unless it `is_certain`, another may go well."""

    def __init__(self, suspects: Collection[str], *, is_certain: bool) -> None:
        self.suspects, self.is_certain = suspects, is_certain


def data_roots(battle: Battle) -> set[str]:
    """One for each process that it needs."""
    return {data_root_of(member.data_dir or "") for side in battle.entrants for member in side.members}


class _Playing(greenlet):
    record: batch_loop.BatchedBattle
    is_in_loop = False
    result: BattleResult


class Batch(InStep):
    """Use it in a `with` block. `add` and `play` raise `GivenUpError`."""

    def __init__(self, processes: WarmProcesses) -> None:
        super().__init__(processes)
        self._battle_records = (batch_loop.BatchedBattle * MOST_BATTLES)()
        self._state.battles = addressof(self._battle_records)
        self._battles: list[_Playing] = []
        self._first_tick_at = 0.0
        self.rounds_played = 0

    def __enter__(self) -> "Batch":
        return self

    def __exit__(self, *_: object) -> None:
        if unfinished := [playing for playing in self._battles if not playing.dead]:
            self._stop_processes()
            for playing in unfinished:
                playing.throw()
        elif any(process.seats for process in self._shared):
            self._stop_processes()

    def __len__(self) -> int:
        return len(self._battles)

    @property
    def is_over(self) -> bool:
        return all(playing.dead for playing in self._battles)

    @property
    def results(self) -> list[BattleResult]:
        return [playing.result for playing in self._battles]

    @property
    def seconds_played(self) -> float:
        """Without the time that the first battle's robots took to start."""
        return time.monotonic() - self._first_tick_at

    def add(self, battle: Battle) -> None:
        def count_round(_: int) -> None:
            self.rounds_played += 1

        def play() -> None:
            try:
                playing.result = battle.run_once((), on_round=count_round, hosts=self)
            except (TankyardError, OSError, NoRoomError):  # alone, it will show whose fault that was
                raise GivenUpError(data_roots(battle), is_certain=False) from None

        playing = _Playing(play)
        playing.record = self._battle_records[len(self)]
        self._battles.append(playing)
        self._state.battle_count = len(self)
        playing.switch()

    def play_out(self) -> None:
        """Nobody counts its rounds now, so they need no Python."""
        self.changes_rounds = True
        while not self.is_over:
            self.play()

    def play(self) -> None:
        """Until a round or a battle has ended."""
        rounds_played, has_ended = self.rounds_played, False
        while rounds_played == self.rounds_played and not has_ended:
            self._state.is_awaited = bool(self._awaiting)
            if self._play_on() == batch_loop.TURNS_TAKEN:
                ready, self._awaiting = cast(list[_Playing], self._awaiting), []
            else:
                ready = [each for each in self._battles if each.is_in_loop and each.record.stage == IN_PYTHON]
            for playing in ready:
                playing.is_in_loop = False
                playing.switch()
                has_ended |= playing.dead

    # What a battle calls, on its own greenlet

    def give_up_on(self, process: SharedProcess) -> None:
        self._stop_processes()
        raise GivenUpError([process.data_root], is_certain=not process.may_do_next_time)

    def start(self, launch: Launch, isolation: Isolation, setup: Setup, layout: Layout, clock: Clock) -> Host:
        setup = warm_setup(setup)
        key = setup.data_root, isolation, layout, launch.memory_limit, setup.data_quota, clock.allowances
        start = functools.partial(SharedProcess, launch, isolation, setup, layout, clock.allowances, MOST_BATTLES)
        return self.seat_in(self._processes.get(key, start), setup, clock)

    def drive(self, loop_state: int, advance: Callable[[], int]) -> Callable[[], int]:
        playing, switch = _current(), self._hub.switch
        record = playing.record
        record.loop_state = loop_state

        def advance_in_batch() -> int:
            self._first_tick_at = self._first_tick_at or time.monotonic()
            playing.is_in_loop, record.stage = True, RESUMED
            switch()
            return record.reason

        return advance_in_batch


def _current() -> _Playing:
    playing = getcurrent()
    assert isinstance(playing, _Playing)
    return playing
