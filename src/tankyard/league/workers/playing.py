"""How a worker plays its jobs: battles of robots that can share their processes in a batch, and the rest one by one."""

import dataclasses
import errno
import inspect
import os
import random
import time
import traceback
from collections import deque
from collections.abc import Callable, Container, Sequence
from contextlib import ExitStack, chdir
from pathlib import Path

import msgspec

from tankyard.battle.batch import Batch
from tankyard.battle.battle import Battle
from tankyard.battle.faults import again_if_killed
from tankyard.battle.results import BattleResult
from tankyard.entrants.sides import Member, Side
from tankyard.entrants.snapshot import Unpacked
from tankyard.errors import ConfinementError, DiskFullError, RobotLoadError, TankyardError
from tankyard.hosting.calibration import default_allowance
from tankyard.hosting.confinement.isolations import confinement_problem
from tankyard.hosting.machine import check_room, machine_failure, raise_if_machines_fault
from tankyard.hosting.runtimes.registry import runtime_of
from tankyard.hosting.source import RobotSource
from tankyard.hosting.warm.in_turn import WarmHosts
from tankyard.hosting.warm.processes import WarmProcesses
from tankyard.league.fixtures import Outcome
from tankyard.league.staging import outcome_of, stage, storable
from tankyard.league.workers.jobs import Answer, Blobs, Crash, Job, Unfit
from tankyard.league.workers.trial import try_loading, try_playing
from tankyard.protocol.batch import MOST_SEATS
from tankyard.settings import Hosting

Reply = Answer | Crash | TankyardError
# A kill loses the battles in hand. Long ones may add up to more, since a few at once are what gains the most.
_SECONDS_IN_HAND, _FEW, _SECONDS_FOR_A_FEW = 10.0, 8, 30.0
_FIRST_BATCH = 6
_STAGGER = 8  # a battle joins for each eighth of one that is played, so that they do not all end together


class Playing:
    """`reply` is called with each job's number and its answer."""

    def __init__(self, folder: Path, reply: Callable[[int, Reply], object]) -> None:
        self._folder, self._reply = folder, reply
        self._robots: dict[str, Unpacked] = {}
        self._blobs: dict[str, bytes] = {}
        self._processes = WarmProcesses()
        self._batch = Batch(self._processes)
        self._waiting: deque[tuple[int, Job]] = deque()
        self._alone: deque[tuple[int, Job]] = deque()
        self._rounds = 1  # of the latest battle
        self._round_seconds = self._may_join = 0.0
        self._is_alones_turn = True

    @property
    def is_idle(self) -> bool:
        return not (self._batch or self._waiting or self._alone)

    @property
    def is_short_of_jobs(self) -> bool:
        return 0 < len(self._batch) + len(self._waiting) + len(self._alone) < self.jobs_wanted

    @property
    def jobs_wanted(self) -> int:
        """How many it would have in hand."""
        return min(self._batch_size(), len(self._batch) + 1 + int(self._may_join)) + 1 if self._batch else 2

    def _batch_size(self) -> int:
        if not (seconds := self._round_seconds * self._rounds):
            return 1
        few = min(_FEW, _SECONDS_FOR_A_FEW / seconds)
        return int(min(MOST_SEATS, max(1, few, _SECONDS_IN_HAND / seconds)))

    def take(self, number: int, job: Job, blobs: Blobs) -> None:
        self._blobs |= blobs
        self._waiting.append((number, job))

    def work(self) -> None:
        """For about as long as a round takes, or a battle that is played alone."""
        while self._waiting and (not self._batch or (self._may_join >= 1 and len(self._batch) < self._batch_size())):
            if not self._place(*self._waiting[0]):
                break
        if self._alone and (self._is_alones_turn or not self._batch):
            number, job = self._alone.popleft()
            self._is_alones_turn = False
            self._reply(number, _answer(lambda: again_if_killed(lambda killed: self._play_alone(job, killed))))
        elif self._batch:
            began, before = time.monotonic(), self._batch.rounds_played
            self._batch.play()
            if rounds := self._batch.rounds_played - before:
                weight = 0.02 * rounds if self._round_seconds else 1
                self._round_seconds += weight * ((time.monotonic() - began) / rounds - self._round_seconds)
                self._may_join = min(_FIRST_BATCH, self._may_join + rounds * _STAGGER / self._rounds)

    def close(self) -> None:
        try:
            self._batch.close()
        finally:
            self._processes.close()

    def _place(self, number: int, job: Job) -> bool:
        """In the batch, or with those to be played alone. False if it must wait for room."""
        with ExitStack() as cleanup:
            try:
                battle = self._battle_for_batch(job, cleanup)
            except (TankyardError, OSError):  # which playing it alone will report
                battle = None
            if battle and not self._batch.has_room_for(battle):
                self._may_join = 0
                return False
            self._waiting.popleft()
            if not battle:
                self._alone.append((number, job))
                return True
            staged = cleanup.pop_all()

        def on_end(result: BattleResult | None) -> None:
            with staged:
                answer = result and _answer(lambda: self._outcome(result, battle.entrants, battle.hosting))
            self._is_alones_turn = True
            self._reply(number, answer) if answer else self._waiting.appendleft((number, job))

        self._may_join = self._may_join - 1 if self._batch else _FIRST_BATCH
        self._rounds = battle.rounds
        self._batch.add(battle, on_end)
        return True

    def _battle_for_batch(self, job: Job, cleanup: ExitStack) -> Battle | None:
        if len(job.sides) == 1 or job.terms.isolation not in ("sandbox", "process"):
            return None
        robots = [self._unpacked(each) for side in job.sides for each in side.members]
        if not all(robot.contents.bundled or _can_share(robot.source()) for robot in robots):
            return None
        sides = [
            dataclasses.replace(side, members=[_as_file(member) for member in side.members])
            for side in stage(job.sides, self._unpacked, cleanup)
        ]
        battle = _battle(job, sides, job.terms.rounds, job.seed)
        return battle if self._batch.admits(battle) else None

    def _unpacked(self, fingerprint: str) -> Unpacked:
        if fingerprint not in self._robots:
            self._robots[fingerprint] = Unpacked(self._blobs[fingerprint], self._folder)
            del self._blobs[fingerprint]
        return self._robots[fingerprint]

    def _play_alone(self, job: Job, killed_before: Container[int]) -> Answer:
        """Each attempt has fresh copies of the robots' data."""

        def play(sides: Sequence[Side], rounds: int, seed: int) -> BattleResult:
            random.seed(seed)  # for robots that run in this process
            battle = _battle(job, sides, rounds, seed)
            return battle.run() if len(job.sides) == 1 else battle.run_once(killed_before, hosts=hosts)

        hosts, hosting = WarmHosts(self._processes), _hosting(job)
        sides: list[Side] = []
        with ExitStack() as cleanup:
            cleanup.enter_context(chdir("."))  # a robot in this process may leave it anywhere
            try:
                sides = stage(job.sides, self._unpacked, cleanup)
                if len(sides) > 1:
                    return self._outcome(play(sides, job.terms.rounds, job.seed), sides, hosting)
                random.seed(job.seed)
                unfit = try_loading(sides[0], hosting) or (try_playing(sides[0], play) if hosting.time_limit else None)
            except RobotLoadError as error:
                raise_if_machines_fault(error)
                unfit = _unfit(error, job, sides)
            check_room(self._folder, [unfit.error] if unfit else [])
            return unfit

    def _outcome(self, result: BattleResult, sides: Sequence[Side], hosting: Hosting) -> Outcome:
        outcome = outcome_of(result, sides)
        check_room(self._folder, [error for side in outcome.sides for _, error in side.errors])
        return msgspec.structs.replace(outcome, allowance=hosting.time_limit)


def _answer(work: Callable[[], Answer]) -> Reply:
    try:
        return work()
    except DiskFullError:  # its data folder here is a temporary copy, so the cure is another
        return machine_failure(OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)))
    except TankyardError as error:
        return error
    except OSError as error:
        return machine_failure(error)
    except Exception as error:
        return Crash(traceback.format_exception_only(error)[-1].strip())


def _hosting(job: Job) -> Hosting:
    """With this machine's own allowance, if it is to be calibrated."""
    hosting = job.terms.hosting
    if job.terms.isolation == "sandbox" and (problem := confinement_problem()):
        raise ConfinementError(
            f"A worker cannot confine robots: {problem}. If you trust them all, use --isolation process."
        )
    return (
        dataclasses.replace(hosting, time_limit=default_allowance()) if hosting.time_limit == "calibrated" else hosting
    )


def _battle(job: Job, sides: Sequence[Side], rounds: int, seed: int) -> Battle:
    return Battle.hosted(_hosting(job), sides, rounds=rounds, seed=seed, rules=job.terms.rules)


def _can_share(source: RobotSource) -> bool:
    return bool(source.path) and runtime_of(source).reuse == "at once"


def _as_file(member: Member) -> Member:
    """A bundled robot plays the same from its file, and in a batch no robot runs in this process."""
    if maker := member.source.maker:
        return dataclasses.replace(member, source=RobotSource(path=Path(inspect.getfile(maker))))
    return member


def _unfit(error: RobotLoadError, job: Job, sides: Sequence[Side]) -> Unfit:
    robots = [(side, number) for side, each in enumerate(job.sides) for number in range(len(each.members))]
    if error.robot is None or error.robot >= len(robots):  # past them are a trial's opponents
        raise error
    side, number = robots[error.robot]
    return Unfit(side, number, storable(str(error), sides[side].members[number]) if sides else str(error))
