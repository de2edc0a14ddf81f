"""The queue for battles that somebody is waiting to see.

Each core plays one at a time. An account has one under way, a newer click replaces one that still waits, and whoever
has used least lately goes first. A battle that turns out slow is set aside, and goes on whenever its core has
no new one. Work in the background is paused for as long as any core has.
"""

import asyncio
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import psutil

from tankyard.classroom.playing.battles import warm_up
from tankyard.classroom.playing.worker import Worker
from tankyard.classroom.refusals import Conflict, TooSlow, Unavailable
from tankyard.system import system

T = TypeVar("T")
MAX_WAITING = 1000
MAX_ROBOT_SECONDS = 10
"""Of processor time, for the robots of one battle."""
MAX_WALL_SECONDS = 120
_SLOW_ROBOT_SECONDS, _SLOW_WALL_SECONDS = 0.25, 2.0
_FIRST_LOOK_SECONDS, _LATER_LOOK_SECONDS = 0.3, 0.5
_HALF_LIFE_SECONDS = 30
_MOST_CORES = 8
_WARM_WORKERS, _MOST_WORKERS = 2, 6  # for each core
_NICENESS, _BACKGROUND_NICENESS = 5, 19  # pages and saves come first
_STOPPING = "The server is stopping. Your work is saved."


@dataclass
class _Job:
    account: str
    work: Callable[[], Any]
    answer: "asyncio.Future[Any]"

    def refuse(self, error: Exception) -> None:
        if not self.answer.done():
            self.answer.set_exception(error)


@dataclass
class _Core:
    number: int
    idle: list[Worker] = field(default_factory=list)
    set_aside: set[Worker] = field(default_factory=set)
    is_busy: bool = False
    """With a battle that has not been set aside."""
    room: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(_MOST_WORKERS))


class FairQueue:
    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._cores = [_Core(number) for number in system.usable_cores()[:_MOST_CORES]]
        self._waiting: dict[tuple[str, str], _Job] = {}
        self._playing: set[str] = set()
        self._used: dict[str, tuple[float, float]] = {}  # seconds, and when they were counted
        self._changed = asyncio.Event()
        self._tasks: set[asyncio.Task[None]] = set()
        self._background: list[Worker] = []
        self._is_closed = False

    async def start(self) -> None:
        """Returns when its workers are ready."""
        first, *others = self._cores * _WARM_WORKERS
        await self._add_worker(first)  # alone, as it may have to compile the engine
        await asyncio.gather(*map(self._add_worker, others))
        for core in self._cores:
            self._spawn(self._serve(core))

    async def close(self) -> None:
        self._is_closed = True
        while self._waiting:
            self._waiting.popitem()[1].refuse(Unavailable(_STOPPING))
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        for core in self._cores:
            for worker in core.idle:
                worker.close()

    def background_worker(self) -> Worker:
        """One that gives way to this queue. The caller closes it."""
        worker = Worker(self._scratch, niceness=_BACKGROUND_NICENESS)
        worker.set_paused(any(core.is_busy for core in self._cores))
        self._background = [each for each in self._background if each.is_alive] + [worker]
        return worker

    async def play(self, account: str, work: Callable[[], T], *, purpose: str = "watching") -> T:
        """Call `work` in a worker, when it is this account's turn. It replaces one that waits for the same purpose."""
        if self._is_closed:
            raise Unavailable(_STOPPING)
        if earlier := self._waiting.get((account, purpose)):
            earlier.refuse(Conflict("You have asked for a newer battle, so this one was dropped."))
        elif len(self._waiting) >= MAX_WAITING:
            raise Unavailable("The server is very busy. Try again in a minute.")
        answer: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._waiting[account, purpose] = _Job(account, work, answer)
        self._changed.set()
        return await answer

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)

    def _add_worker(self, core: _Core) -> "asyncio.Future[None]":
        core.idle.insert(0, worker := Worker(self._scratch, niceness=_NICENESS, core=core.number))
        warming = worker.call(warm_up)
        warming.add_done_callback(lambda done: done.cancelled() or done.exception())  # its first job will tell
        return warming

    def _recent_use(self, account: str) -> float:
        seconds, counted_at = self._used.get(account, (0.0, 0.0))
        return float(seconds * 0.5 ** ((time.monotonic() - counted_at) / _HALF_LIFE_SECONDS))

    def _ready(self) -> list[tuple[str, str]]:
        return [key for key in self._waiting if key[0] not in self._playing]

    async def _next_job(self) -> _Job:
        while not (ready := self._ready()):
            self._changed.clear()
            await self._changed.wait()
        # To the second, so that among ordinary users it is first come, first served.
        job = self._waiting.pop(min(ready, key=lambda key: int(self._recent_use(key[0]))))
        self._playing.add(job.account)
        return job

    async def _serve(self, core: _Core) -> None:
        while True:
            if core.room.locked() or not self._ready():
                self._set_busy(core, False)
            await core.room.acquire()
            job, core_is_free = await self._next_job(), asyncio.Event()
            self._set_busy(core, True)
            self._spawn(self._finish(job, core, core_is_free))
            await core_is_free.wait()

    def _set_busy(self, core: _Core, is_busy: bool) -> None:
        core.is_busy = is_busy
        for worker in core.set_aside:
            worker.set_paused(is_busy)
        for worker in self._background:
            worker.set_paused(any(each.is_busy for each in self._cores))

    async def _finish(self, job: _Job, core: _Core, core_is_free: asyncio.Event) -> None:
        began = time.monotonic()
        try:
            result = await self._on_a_worker(job, core, core_is_free)
            if not job.answer.done():
                job.answer.set_result(result)
        except Exception as error:
            job.refuse(error)
        finally:
            job.refuse(Unavailable(_STOPPING))
            self._used[job.account] = self._recent_use(job.account) + time.monotonic() - began, time.monotonic()
            self._playing.discard(job.account)
            self._changed.set()
            core.room.release()
            core_is_free.set()

    async def _on_a_worker(self, job: _Job, core: _Core, core_is_free: asyncio.Event) -> Any:
        while core.idle and not core.idle[-1].is_alive:
            core.idle.pop().close()
        if not core.idle:
            self._add_worker(core)
        worker = core.idle.pop()
        try:
            await worker.call(int)  # it may still be warming up, which is not her time
            result = await self._supervised(worker, worker.call(job.work), core, core_is_free)
        except BaseException:
            worker.close()
            raise
        finally:
            core.set_aside.discard(worker)
        worker.set_paused(False)  # it may have answered just as it was paused
        core.idle.append(worker)
        while len(core.idle) > _WARM_WORKERS and not self._waiting:
            core.idle.pop(0).close()
        return result

    async def _supervised(
        self, worker: Worker, call: "asyncio.Future[T]", core: _Core, core_is_free: asyncio.Event
    ) -> T:
        wall, seconds_by_robot = 0.0, dict[int, float]()
        try:
            while True:
                pause = _LATER_LOOK_SECONDS if core_is_free.is_set() else _FIRST_LOOK_SECONDS
                if (await asyncio.wait([call], timeout=pause))[0]:
                    return call.result()
                if worker.is_paused:
                    continue
                for robot in await asyncio.to_thread(worker.robots):
                    with suppress(psutil.Error):
                        seconds_by_robot[robot.pid] = sum(robot.cpu_times()[:2])
                seconds, wall = sum(seconds_by_robot.values()), wall + pause
                if seconds > MAX_ROBOT_SECONDS or wall > MAX_WALL_SECONDS:
                    raise TooSlow(
                        f"The battle was stopped, as its robots thought for more than {MAX_ROBOT_SECONDS} seconds. "
                        "Do less work in each tick, or play fewer rounds."
                    )
                if seconds > _SLOW_ROBOT_SECONDS or wall > _SLOW_WALL_SECONDS:
                    core.set_aside.add(worker)
                    core_is_free.set()
        finally:
            call.cancel()
