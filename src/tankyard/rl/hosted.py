"""Battlefields with robots on them. Each has an arena, and Python does what the compiled loop asks of it there."""

import dataclasses
import functools
import weakref
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from ctypes import addressof

import numpy as np
import psutil
from greenlet import getcurrent, greenlet
from numpy.typing import NDArray

from tankyard.battle.arena import Arena
from tankyard.battle.batch_hosts import SharedProcess
from tankyard.battle.loop import ticks
from tankyard.compiling import native
from tankyard.engine.battlefield import derive_seed
from tankyard.errors import SettingError, TankyardError
from tankyard.hosting.confinement.isolations import warm_up
from tankyard.hosting.host import Hosts, NoRoomError
from tankyard.protocol.outbox import Loaded
from tankyard.rl import hosted_loop
from tankyard.rl.battlefields import Battlefields
from tankyard.rl.conduct import Conduct
from tankyard.rl.dense import SCRATCH_BYTES
from tankyard.rl.match import field_of, match_at
from tankyard.rl.opponents import Opponent
from tankyard.rl.options import Setup
from tankyard.rl.robot_hosts import RobotHosts
from tankyard.rl.roster import Roster
from tankyard.rl.stepping import set_starts
from tankyard.settings import MAX_ROUNDS

MAX_OWN_PROCESSES = 200  # each holds a few of our descriptors, of which a program usually gets 1,024
_LEAST_FREE_BYTES = 2**29
_LOST = (
    "could not go on in a process that served many battlefields, so their episodes are truncated. It hung, crashed "
    "or did something by which they could affect each other. If that goes on, each battlefield gets its own process."
)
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
    is_shared: bool
    is_lost: bool = False
    starts: object = None  # those that its field has

    @property
    def own_processes(self) -> int:
        return 0 if self.is_shared else self.arena.process_count


class Arenas:
    """It stands in for a `ThreadPool`."""

    def __init__(self, fields: Battlefields, setup: Setup, roster: Roster, threads: int) -> None:
        self._fields, self._plan, self._setup, self._roster = fields, fields.plan, setup, roster
        self._scratch, self._links = np.zeros(SCRATCH_BYTES, np.uint8), (hosted_loop.Link * fields.count)()
        self._tasks, self._restarts = np.zeros((fields.choices.size, 2), np.int64), np.zeros(fields.count, np.int64)
        self._choices, self._starts = np.zeros(fields.choices.size, np.int64), fields.starts
        self._request = hosted_loop.Request(
            plan=addressof(self._plan),
            links=addressof(self._links),
            scratch=self._scratch.ctypes.data,
            advance=native.address_of(ticks.advance),
            tasks=self._tasks.ctypes.data,
            restarts=self._restarts.ctypes.data,
            choices=self._choices.ctypes.data,
        )
        self._run = native.bind(hosted_loop.run, addressof(self._request))
        self._open: set[_Hosted] = set()
        self._playing: dict[int, _Hosted] = {}
        self._idle: list[_Hosted] = []
        self._stale: list[_Hosted] = []
        self._seeds: dict[int, int] = {}
        self._promised = 0  # processes that are about to start
        self._conduct = Conduct()
        self._failing = np.zeros(fields.count, np.bool_)  # whether a robot has gone wrong in the episode in play
        self._failed_at_start: list[int] = []  # in episodes that this step has begun
        self.failed: NDArray[np.bool_] = self._failing
        """Likewise, for the episodes that the latest call played."""
        on_loss = weakref.WeakMethod(self._lose)  # or an environment that is dropped would wait for the collector
        self._hosts = RobotHosts(setup.hosting, fields.count, threads, lambda lost: (call := on_loss()) and call(lost))
        self._cleanup = ExitStack()
        self._cleanup.callback(_close_all, self._hosts, self._open)
        weakref.finalize(self, _close_abandoned, self._cleanup, getcurrent())

    def seed(self, index: int, seed: int) -> None:
        """Its robots will be loaded afresh, so that nothing they remember can make a seed give another episode."""
        for cleanup in _abandoned.pop(getcurrent(), []):
            cleanup.close()
        self._seeds[index], self._failing[index] = seed, False
        self._stale += [*self._idle, *filter(None, [self._unlink(index)])]
        self._idle.clear()

    def loaded(self, index: int) -> dict[int, Loaded]:
        """What each of a battlefield's robots has turned out to be."""
        robots = self._playing[index].arena.contestants if index in self._playing else {}
        return {tank: robot.description for tank, robot in robots.items()}

    def step(self) -> bool:
        """Step every battlefield as the plan says. If an action is NaN, step none and return False."""
        request = self._request
        request.phase = hosted_loop.BEGIN
        if self._starts is not self._fields.starts:  # the options have changed
            self._starts = self._fields.starts
            for link in self._links:
                link.may_go_on = False
        while (unfinished := self._run()) >= 0:
            if request.has_listed_turns:
                self._hosts.take_turns()
            if request.task_count:
                self._do_tasks(self._tasks[: request.task_count].tolist())
            if not unfinished:
                self.failed = self._failing.copy()
                while self._failed_at_start:
                    self.failed[self._failed_at_start.pop()] = False
                if request.restart_count or self._seeds:
                    self._restart(self._restarts[: request.restart_count].tolist())
                return True
            request.phase = hosted_loop.GO_ON
        return False

    def _do_tasks(self, tasks: list[list[int]]) -> None:
        others = []
        for index, what in tasks:
            hosted = self._playing[index]
            if what >= 0:
                hosted.arena.give_turn(what)
            else:
                others.append((hosted.is_shared, functools.partial(self._attend, hosted, index, what)))
        if others:
            self._do(others)

    def _attend(self, hosted: _Hosted, index: int, what: int) -> None:
        arena = hosted.arena
        if what == hosted_loop.PLAY_TICK:
            self._try(hosted, index, lambda: arena.play(until=arena.field.time + 1))
        else:
            self._try(hosted, index, arena.attend_listed)
        if self._failing[index] or not arena.is_full:
            link = self._links[index]
            link.may_go_on = False
            if link.stage == hosted_loop.CHANGING_ROUND and arena.stay_in_round():
                self._failed_at_start.append(index)

    def _do(self, jobs: Iterable[tuple[bool, Callable[[], object]]]) -> None:
        """Those that wait for shared processes do so together."""
        together = []
        for is_shared, job in jobs:
            together += [job] if is_shared else []
            if not is_shared:
                job()
        if together:
            self._hosts.run_together(together)

    def _try(self, hosted: _Hosted, index: int, *jobs: Callable[[], object]) -> None:
        """What goes wrong in an arena that has lost a process is no fault of the robots that are left."""
        try:
            for job in jobs:
                if not hosted.is_lost:
                    job()
        except NoRoomError:
            for process in self._processes_of(hosted):
                self._hosts.give_up_on(process)
        except TankyardError:
            if not hosted.is_lost:
                raise
        for tank, robot in hosted.arena.contestants.items() if not hosted.is_lost else ():
            if robot.errors or robot.failures or robot.missed_ticks:
                self._failing[index] |= self._conduct.take_faults(robot, hosted.data_dirs[tank])

    def _processes_of(self, hosted: _Hosted) -> list[SharedProcess]:
        return [each for data_dir in hosted.data_dirs.values() if (each := self._hosts.process_of.get(data_dir))]

    def _lose(self, process: SharedProcess) -> None:
        for hosted in self._open:
            hosted.is_lost |= process in self._processes_of(hosted)
        for index, hosted in self._playing.items():
            if hosted.is_lost and (link := self._links[index]).loop_state:
                link.loop_state, link.is_lost, self._failing[index] = 0, True, True
                for tank, data_dir in hosted.data_dirs.items():
                    if self._hosts.process_of.get(data_dir) is process:
                        self._conduct.note(hosted.arena.contestants[tank].name, _LOST)

    def _restart(self, indexes: list[int]) -> None:
        leaving = {index: hosted for index in indexes if (hosted := self._unlink(index))}
        self._do((each.is_shared, functools.partial(self._end_round, each, index)) for index, each in leaving.items())
        for index in indexes:
            self.failed[index], self._failing[index] = self._failing[index] and self._fields.played[index], False
        self._idle += leaving.values()
        waiting = {index: self._roster.opponents_of(index) for index in indexes}
        while waiting := {index: each for index, each in waiting.items() if any(_cast(each))}:
            self._clear_out()
            self._promised = 0
            self._do([self._starter(index, each, leaving.get(index)) for index, each in waiting.items()])
            waiting = {index: each for index, each in waiting.items() if index not in self._playing}
        self._clear_out()
        self._seeds.clear()
        self._request.phase = hosted_loop.START_EPISODES
        self._run()

    def _end_round(self, hosted: _Hosted, index: int) -> None:
        self._try(hosted, index, hosted.arena.settle, hosted.arena.end_round)

    def _clear_out(self) -> None:
        """Close the arenas that are of no more use. A few are kept, for when a pool's draws come their way again."""
        spare = max(0, len(self._idle) - 2 * self._fields.count - 8)
        self._stale += [hosted for place, hosted in enumerate(self._idle) if place < spare or hosted.is_lost]
        if self._stale:
            stale, self._stale = dict.fromkeys(self._stale), []
            self._idle = [hosted for hosted in self._idle if hosted not in stale]
            self._do((hosted.is_shared, hosted.cleanup.close) for hosted in stale)
            self._open.difference_update(stale)

    def _unlink(self, index: int) -> _Hosted | None:
        """The battlefield goes back to its own field, with the random numbers as they stand."""
        if hosted := self._playing.pop(index, None):
            match, link = match_at(self._plan, index), self._links[index]
            match.field_at, link.loop_state, link.is_lost = self._plan.own_field_at, 0, False
            field_of(match).random_state = hosted.arena.field.random_state
        return hosted

    def _starter(
        self, index: int, opponents: list[Opponent | None], last: _Hosted | None
    ) -> tuple[bool, Callable[[], object]]:
        """With the arena that the battlefield had, or else with another that has these robots, or a new one."""
        cast = _cast(opponents)
        for hosted in [*filter(None, [last]), *reversed(self._idle)] if index not in self._seeds else ():
            if hosted.cast == cast and hosted in self._idle:
                self._idle.remove(hosted)
                return hosted.is_shared, functools.partial(self._start_round, hosted, index)
        robots = {tank: each for tank, each in enumerate(opponents) if each and each.robot}
        if not (is_shared := self._hosts.can_share(robots)):
            sources = [each.robot.source for each in robots.values() if each.robot]
            if count := warm_up(sources, self._setup.hosting):
                self._make_room(count, next(source.label for source in sources if source.path))
        return is_shared, functools.partial(self._start_new, index, opponents, robots, is_shared)

    def _start_new(
        self, index: int, opponents: list[Opponent | None], robots: dict[int, Opponent], is_shared: bool
    ) -> None:
        setup, hosts = self._setup, self._hosts
        if self._promised and not is_shared:  # memory is looked at as each starts
            self._promised = 1
            self._make_room(0, next(iter(robots.values())).name)
        seed = self._seeds.get(index, derive_seed(field_of(match_at(self._plan, index)).random_state, "arena"))
        with ExitStack() as cleanup:
            members = {tank: hosts.member(each, cleanup, is_shared=is_shared) for tank, each in robots.items()}
            data_dirs = {tank: str(each.data_dir) for tank, each in members.items()}
            seated = [each and dataclasses.replace(each, robot=members.get(at)) for at, each in enumerate(opponents)]
            sides, used = setup.sides(seated), hosts if is_shared else Hosts()
            try:
                arena = Arena(
                    sides,
                    rules=setup.rules,
                    seed=seed,
                    rounds=MAX_ROUNDS,
                    hosting=setup.hosting,
                    hosts=used,
                    is_scored=False,
                )
            except (TankyardError, NoRoomError):
                processes = [each for path in data_dirs.values() if (each := hosts.process_of.get(path))]
                if not processes:
                    raise
                if all(each.is_running for each in processes):  # alone, it will show whose fault that was
                    hosts.give_up_on(processes[-1])
                return
            cleanup.enter_context(arena)
            hosted = _Hosted(arena, _cast(opponents), data_dirs, cleanup.pop_all(), is_shared)
        self._open.add(hosted)
        hosted.is_lost = not all(each.is_running for each in self._processes_of(hosted))
        self._start_round(hosted, index)

    def _make_room(self, count: int, name: str) -> None:
        """For this many more processes that each serve one battlefield."""
        self._promised += count
        while True:
            running = sum(each.own_processes for each in self._open)
            is_over = running + self._promised > MAX_OWN_PROCESSES
            if not (is_over or (running and psutil.virtual_memory().available < _LEAST_FREE_BYTES)):
                return
            if not (idle := next((each for each in self._idle if each.own_processes), None)):
                reason = f"there can be {MAX_OWN_PROCESSES} at most" if is_over else "memory is running out"
                raise SettingError(
                    f"{name} needs a process for each battlefield, and {reason}. Lower num_envs, or its weight."
                )
            self._idle.remove(idle)
            self._open.remove(idle)
            idle.cleanup.close()

    def _start_round(self, hosted: _Hosted, index: int) -> None:
        match, link, field = match_at(self._plan, index), self._links[index], hosted.arena.field
        field.random_state = field_of(match).random_state
        if hosted.starts is not self._fields.starts:
            set_starts(self._plan, field)
            hosted.starts = self._fields.starts
        self._try(hosted, index, hosted.arena.start_round, hosted.arena.settle)
        if hosted.is_lost:  # no episode has begun, so it is tried again
            self._stale.append(hosted)
            return
        self._playing[index], link.is_slow = hosted, hosted.own_processes > 0
        link.may_go_on = not (link.is_slow or self._failing[index]) and hosted.arena.is_full
        link.loop_state, link.field, link.mailbox = (
            hosted.arena.loop_address,
            addressof(field),
            hosted.arena.first_mailbox,
        )
        link.events, link.order = link.field + field.events_at, link.field + field.order_at
        match.field_at = link.field - addressof(match)

    def warn(self) -> None:
        self._conduct.warn()

    def close(self) -> None:
        for index in list(self._playing):
            self._unlink(index)
        self._cleanup.close()


def _cast(opponents: list[Opponent | None]) -> Cast:
    return tuple(each.key if each and each.robot else None for each in opponents)


def _close_all(hosts: RobotHosts, arenas: set[_Hosted]) -> None:
    with ExitStack() as cleanup:
        cleanup.callback(hosts.close)
        while arenas:
            cleanup.push(arenas.pop().cleanup)
        hosts.stop_processes()  # first, so that no arena waits for them


def _close_abandoned(cleanup: ExitStack, home: greenlet) -> None:
    """Garbage may be collected during another robot's turn, which switching to these robots would cut short."""
    if getcurrent() is home:
        cleanup.close()
    else:
        _abandoned.setdefault(home, []).append(cleanup)
