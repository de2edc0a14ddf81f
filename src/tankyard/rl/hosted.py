"""Battlefields with robots on them. An arena plays each tick, between the compiled parts of a step."""

import dataclasses
import weakref
from collections.abc import Sequence
from contextlib import ExitStack
from ctypes import addressof
from pathlib import Path

import numpy as np
from greenlet import getcurrent, greenlet

from tankyard.battle.arena import Arena
from tankyard.compiling import native
from tankyard.engine.battlefield import derive_seed
from tankyard.entrants.sides import Member
from tankyard.entrants.snapshot import Files, saved_files
from tankyard.files import temporary_folder
from tankyard.hosting.archives import write_files
from tankyard.protocol.outbox import Loaded
from tankyard.rl import hosted_loop
from tankyard.rl.battlefields import Battlefields
from tankyard.rl.conduct import Conduct
from tankyard.rl.dense import SCRATCH_BYTES
from tankyard.rl.match import field_of, match_at
from tankyard.rl.opponents import Opponent
from tankyard.rl.options import Setup
from tankyard.rl.roster import Roster
from tankyard.rl.stepping import set_starts
from tankyard.settings import MAX_ROUNDS

Cast = tuple[str | None, ...]
"""The key of each tank's robot, if it has one."""

_abandoned: dict[greenlet, list[ExitStack]] = {}  # by where they must be closed


@dataclasses.dataclass(eq=False)
class _Hosted:
    """An arena. It keeps its robots from one episode to the next, and may move to another battlefield between them."""

    arena: Arena
    cast: Cast
    data_dirs: dict[int, str]
    cleanup: ExitStack


class Arenas:
    """It stands in for a `ThreadPool`."""

    def __init__(self, fields: Battlefields, setup: Setup, roster: Roster) -> None:
        self._fields, self._plan, self._setup, self._roster = fields, fields.plan, setup, roster
        self._scratch = np.zeros(SCRATCH_BYTES, np.uint8)
        self._request = hosted_loop.Request(addressof(self._plan), self._scratch.ctypes.data)
        self._run_phase = native.bind(hosted_loop.run_phase, addressof(self._request))
        self._playing: dict[int, _Hosted] = {}
        self._idle: list[_Hosted] = []
        self._seeds: dict[int, int] = {}
        self._saved: dict[str, Files] = {}
        self._data_roots: dict[tuple[str, int], Path] = {}
        self._conduct = Conduct()
        self._failing: set[int] = set()  # the battlefields in whose episodes a robot has gone wrong
        self.failed = np.zeros(fields.count, np.bool_)
        """Likewise, for the episodes that the latest call played."""
        self._cleanup = ExitStack()
        self._folder = self._cleanup.enter_context(temporary_folder())
        self._cleanup.callback(_close_all, self._playing, self._idle)
        weakref.finalize(self, _close_abandoned, self._cleanup, getcurrent())

    def seed(self, index: int, seed: int) -> None:
        """Its robots will be loaded afresh, so that nothing they remember can make a seed give another episode."""
        for cleanup in _abandoned.pop(getcurrent(), []):
            cleanup.close()
        self._seeds[index] = seed
        self._vacate(index)
        while self._idle:
            self._close(self._idle.pop())

    def loaded(self, index: int) -> dict[int, Loaded]:
        """What each of a battlefield's robots has turned out to be."""
        robots = self._playing[index].arena.contestants if index in self._playing else {}
        return {tank: robot.description for tank, robot in robots.items()}

    def step(self) -> bool:
        """Step every battlefield as the plan says. If an action is NaN, step none and return False."""
        ticking = self._run(hosted_loop.BEGIN)
        if ticking < 0:
            return False
        while ticking:
            for index in self._fields.ticks_left.nonzero()[0].tolist():
                hosted = self._playing[index]
                hosted.arena.play(until=hosted.arena.field.time + 1)
                self._check(hosted, index)
            ticking = self._run(hosted_loop.END_TICK)
        restarting = self._fields.restart.nonzero()[0].tolist()
        self.failed = np.zeros(self._fields.count, np.bool_)
        self.failed[[index for index in self._failing if self._fields.played[index] or index not in restarting]] = True
        for index in restarting:
            self._vacate(index)
            self._start_round(index)
        while len(self._idle) > self._fields.count + 8:
            self._close(self._idle.pop(0))
        self._run(hosted_loop.FINISH)
        return True

    def _run(self, phase: int) -> int:
        self._request.phase = phase
        return self._run_phase()

    def _vacate(self, index: int) -> None:
        """The battlefield goes back to its own field, with the random numbers as they stand."""
        if hosted := self._playing.get(index):
            match = match_at(self._plan, index)
            match.field_at = self._plan.own_field_at
            field_of(match).random_state = hosted.arena.field.random_state
            self._idle.append(self._playing.pop(index))
            if index not in self._seeds:
                hosted.arena.end_round()
            self._check(hosted, index)
        self._failing.discard(index)

    def _start_round(self, index: int) -> None:
        match, opponents = match_at(self._plan, index), self._roster.opponents_of(index)
        seed, random_state = self._seeds.pop(index, None), field_of(match).random_state
        if not any(cast := tuple(each.key if each and each.robot else None for each in opponents)):
            return
        hosted = next((each for each in reversed(self._idle) if each.cast == cast), None)
        if hosted and seed is None:
            self._idle.remove(hosted)
        else:
            hosted = self._open(opponents, cast, derive_seed(random_state, "arena") if seed is None else seed)
        self._playing[index], field = hosted, hosted.arena.field
        match.field_at, field.random_state = addressof(field) - addressof(match), random_state
        set_starts(self._plan, field)
        hosted.arena.start_round()
        self._check(hosted, index)

    def _open(self, opponents: Sequence[Opponent | None], cast: Cast, seed: int) -> _Hosted:
        setup = self._setup
        with ExitStack() as cleanup:
            robots = {
                tank: self._with_own_data(each, tank, cleanup)
                for tank, each in enumerate(opponents)
                if each and each.robot
            }
            seated = [each and dataclasses.replace(each, robot=robots.get(tank)) for tank, each in enumerate(opponents)]
            arena = Arena(setup.sides(seated), rules=setup.rules, seed=seed, rounds=MAX_ROUNDS, hosting=setup.hosting)
            cleanup.enter_context(arena)
            return _Hosted(arena, cast, {tank: str(each.data_dir) for tank, each in robots.items()}, cleanup.pop_all())

    def _with_own_data(self, opponent: Opponent, tank: int, cleanup: ExitStack) -> Member:
        """A copy of what it had saved before it first played here, so that a seed repeats and its own is untouched."""
        assert opponent.robot
        if opponent.key not in self._saved:
            self._saved[opponent.key] = saved_files(opponent.robot)
        data_dir = cleanup.enter_context(temporary_folder(self._folder)) / "data"
        data_dir.mkdir()
        write_files(self._saved[opponent.key], data_dir)
        return dataclasses.replace(opponent.robot, data_dir=data_dir)

    def _check(self, hosted: _Hosted, index: int) -> None:
        for tank, robot in hosted.arena.contestants.items():
            has_news = robot.errors or robot.failures or robot.missed_ticks
            if has_news and self._conduct.take_faults(robot, hosted.data_dirs[tank]):
                self._failing.add(index)

    def _close(self, hosted: _Hosted) -> None:
        hosted.cleanup.close()

    def warn(self) -> None:
        self._conduct.warn()

    def close(self) -> None:
        for index in self._playing:
            match_at(self._plan, index).field_at = self._plan.own_field_at
        self._cleanup.close()


def _close_all(playing: dict[int, _Hosted], idle: list[_Hosted]) -> None:
    with ExitStack() as cleanup:
        for hosted in *playing.values(), *idle:
            cleanup.push(hosted.cleanup)
        playing.clear()
        idle.clear()


def _close_abandoned(cleanup: ExitStack, home: greenlet) -> None:
    """Garbage may be collected during another robot's turn, which switching to these robots would cut short."""
    if getcurrent() is home:
        cleanup.close()
    else:
        _abandoned.setdefault(home, []).append(cleanup)
