"""How a worker plays a group of jobs: as a batch if its robots can share their processes, and otherwise one by one."""

import dataclasses
import errno
import inspect
import os
import random
import time
import traceback
from collections import Counter
from collections.abc import Container, Sequence
from contextlib import ExitStack, chdir
from pathlib import Path

import msgspec

from tankyard.battle.batch import Batch, GivenUpError, data_roots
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
from tankyard.hosting.warm.processes import MOST_PROCESSES, WarmProcesses
from tankyard.league.fixtures import Outcome
from tankyard.league.logs import Logged, logs_of
from tankyard.league.staging import outcome_of, stage, storable
from tankyard.league.workers.jobs import Answer, Blobs, Crash, Job, Unfit
from tankyard.league.workers.trial import try_loading, try_playing
from tankyard.settings import Hosting

_BATCH_SECONDS, _ONE_BY_ONE_SECONDS = 5.0, 1.0  # none is answered until all are, so a kill loses about this much
_LEAST_WITH_BUNDLED = 4  # battles. With fewer, a bundled robot is quicker in the worker's own process
_STRIKES = 2  # a process that dies once may have been the machine's doing


class Playing:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._robots: dict[str, Unpacked] = {}
        self._blobs: dict[str, bytes] = {}
        self._processes = WarmProcesses()
        self._strikes: Counter[str] = Counter()

    def close(self) -> None:
        self._processes.close()

    def answer(self, jobs: Sequence[Job], blobs: Blobs) -> list[Answer] | Crash | TankyardError:
        """For as many of the first jobs as take a few seconds, and at least one. They all have the same robots."""
        self._blobs |= blobs
        answers: list[Answer] = []
        began = time.monotonic()
        try:
            while len(answers) < len(jobs) and (not answers or time.monotonic() - began < _ONE_BY_ONE_SECONDS):
                left = jobs[len(answers) :]
                answers += self._play_batch(left) or [self._play_alone(left[0])]
        except DiskFullError:  # its data folder here is a temporary copy, so the cure is another
            return answers or machine_failure(OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)))
        except TankyardError as error:
            return answers or error
        except OSError as error:
            return answers or machine_failure(error)
        except Exception as error:
            return Crash(traceback.format_exception_only(error)[-1].strip())
        return answers

    def _play_batch(self, jobs: Sequence[Job]) -> list[Answer]:
        """None of them, if the first must be played alone."""
        if not self._suits_a_batch(jobs):
            return []
        with ExitStack() as cleanup:
            try:
                battles = [self._staged_for_batch(jobs[0], cleanup)]
                if any(self._strikes[root] >= _STRIKES for root in data_roots(battles[0])):
                    return []
                with Batch(self._processes) as batch:
                    batch.add(battles[0])
                    while len(batch) < len(jobs) and _has_time_for_another(batch, battles[0].rounds):
                        battles.append(self._staged_for_batch(jobs[len(batch)], cleanup))
                        batch.add(battles[-1])
                    batch.play_out()
            except RobotLoadError:  # which playing it alone will report
                return []
            except GivenUpError as error:
                self._strikes.update(dict.fromkeys(error.suspects, _STRIKES if error.is_certain else 1))
                return []
            return list(map(self._outcome, batch.results, battles, jobs))

    def _suits_a_batch(self, jobs: Sequence[Job]) -> bool:
        sides = jobs[0].sides
        if len(sides) == 1 or jobs[0].terms.isolation not in ("sandbox", "process"):
            return False
        try:
            robots = [self._unpacked(each) for side in sides for each in side.members]
            files = [robot.source() for robot in robots if not robot.contents.bundled]
        except RobotLoadError:
            return False
        is_worthwhile = bool(files) and (len(files) == len(robots) or len(jobs) >= _LEAST_WITH_BUNDLED)
        return is_worthwhile and len(robots) <= MOST_PROCESSES // 2 and all(map(_can_share, files))

    def _staged_for_batch(self, job: Job, cleanup: ExitStack) -> Battle:
        sides = [
            dataclasses.replace(side, members=[_as_file(member) for member in side.members])
            for side in stage(job.sides, self._unpacked, cleanup)
        ]
        return _battle(job, sides, job.terms.rounds, job.seed)

    def _unpacked(self, fingerprint: str) -> Unpacked:
        if fingerprint not in self._robots:
            self._robots[fingerprint] = Unpacked(self._blobs[fingerprint], self._folder)
            del self._blobs[fingerprint]
        return self._robots[fingerprint]

    def _play_alone(self, job: Job) -> Answer:
        return again_if_killed(lambda killed_before: self._attempt(job, killed_before))

    def _attempt(self, job: Job, killed_before: Container[int]) -> Answer:
        """Each has fresh copies of the robots' data."""

        def play_trial(sides: Sequence[Side], rounds: int, seed: int) -> BattleResult:
            random.seed(seed)
            return again_if_killed(lambda killed: _battle(job, sides, rounds, seed).run_once(killed, hosts=hosts))

        hosts, hosting = WarmHosts(self._processes), _hosting(job)
        sides: list[Side] = []
        with ExitStack() as cleanup:
            cleanup.enter_context(chdir("."))  # a robot in this process may leave it anywhere
            try:
                sides = stage(job.sides, self._unpacked, cleanup)
                random.seed(job.seed)  # for robots that run in this process
                if len(sides) > 1:
                    battle = _battle(job, sides, job.terms.rounds, job.seed)
                    return self._outcome(battle.run_once(killed_before, hosts=hosts), battle, job)
                unfit = try_loading(sides[0], hosting, hosts)
                is_ours = all(self._unpacked(each).contents.bundled for each in job.sides[0].members)
                if not unfit and hosting.time_limit and not is_ours:
                    unfit = try_playing(sides[0], play_trial)
            except RobotLoadError as error:
                unfit = _unfit(error, job, sides)
            check_room(self._folder, [unfit.error] if unfit else [])
            return unfit

    def _outcome(self, result: BattleResult, battle: Battle, job: Job) -> Outcome | Logged:
        outcome = outcome_of(result, battle.entrants)
        check_room(self._folder, [error for side in outcome.sides for _, error in side.errors])
        outcome = msgspec.structs.replace(outcome, allowance=battle.hosting.time_limit)
        if not job.keeps_logs:
            return outcome
        data = [self._unpacked(each).contents.data for side in job.sides for each in side.members]
        return Logged(outcome, logs_of(result, [each for side in battle.entrants for each in side.members], data))


def _has_time_for_another(batch: Batch, rounds: int) -> bool:
    """It plays the first rounds, to see how long a battle takes."""
    while batch.seconds_played * rounds * (len(batch) + 1) >= _BATCH_SECONDS * batch.rounds_played:
        if batch.rounds_played > len(batch) * (rounds // 8):  # a battle that joined now would end alone
            return False
        batch.play()
    return True


def _hosting(job: Job) -> Hosting:
    """With this machine's own allowance, if it is to be calibrated."""
    hosting = job.terms.hosting
    if job.terms.isolation == "sandbox" and (problem := confinement_problem()):
        raise ConfinementError(
            f"A worker cannot confine robots: {problem}. If you trust them all, use --isolation process."
        )
    is_to_be_calibrated = hosting.time_limit == "calibrated"
    return dataclasses.replace(hosting, time_limit=default_allowance()) if is_to_be_calibrated else hosting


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
    raise_if_machines_fault(error)
    robots = [(side, number) for side, each in enumerate(job.sides) for number in range(len(each.members))]
    if error.robot is None or error.robot >= len(robots):  # past them are a trial's opponents
        raise error
    side, number = robots[error.robot]
    return Unfit(side, number, storable(str(error), sides[side].members[number]) if sides else str(error))
