"""A worker's own process: it takes jobs on standard input until that closes, however that comes about."""

import _thread
import dataclasses
import errno
import os
import pickle
import queue
import random
import signal
import tempfile
import threading
import time
import traceback
import warnings
from collections.abc import Container, Sequence
from contextlib import ExitStack, chdir, suppress
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

from tankyard.battle.battle import Battle
from tankyard.battle.faults import again_if_killed
from tankyard.battle.results import BattleResult
from tankyard.entrants.sides import Side
from tankyard.entrants.snapshot import Unpacked
from tankyard.errors import ConfinementError, DiskFullError, RobotLoadError, TankyardError, TankyardWarning
from tankyard.files import remove_tree
from tankyard.hosting.calibration import default_allowance
from tankyard.hosting.confinement.isolations import confinement_problem
from tankyard.hosting.machine import check_room, machine_failure, raise_if_machines_fault
from tankyard.hosting.warm import WarmHosts
from tankyard.league.staging import outcome_of, stage, storable
from tankyard.league.workers.jobs import Answer, Blobs, Crash, Job, Unfit
from tankyard.league.workers.trial import try_loading, try_playing
from tankyard.system import system

_GRACE_SECONDS = 2.0
_ending = threading.Lock()


def main() -> None:
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)  # a trusted robot's own reads and writes must not meet ours
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    folder = Path(os.environ["TANKYARD_WORKER_FOLDER"])
    tempfile.tempdir = os.environ["TMPDIR"] = str(folder)
    warnings.simplefilter("ignore", TankyardWarning)  # that a battle starts again is of no concern here
    inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
    robots: dict[str, Unpacked] = {}
    hosts = WarmHosts()
    try:
        signal.signal(signal.SIGINT, signal.default_int_handler)  # which only `_end` raises
        system.take_signals(lambda _: _thread.start_new_thread(_end, (inbox, folder)))
        threading.Thread(target=_listen, args=(requests, inbox, folder), daemon=True).start()
        while request := inbox.get():
            job, blobs = request
            answer = _answer(job, blobs, robots, folder, hosts)
            if _ending.locked():  # the interruption may have changed the battle
                break
            with suppress(BrokenPipeError):
                files = [robots[one].path for side in job.sides for one in side.members if one in robots]
                pickle.dump((answer, job.terms.isolation == "sandbox" and len(files) == 2 and all(files)), answers)
                answers.flush()
    except KeyboardInterrupt:
        pass
    finally:
        _ending.acquire(blocking=False)
        signal.signal(signal.SIGINT, lambda *_: None)
        try:
            hosts.close()
        finally:
            remove_tree(folder)


def _listen(requests: BinaryIO, inbox: "queue.SimpleQueue[Any]", folder: Path) -> None:
    try:
        with suppress(EOFError, pickle.UnpicklingError):
            while True:
                inbox.put(pickle.load(requests))
    finally:
        _end(inbox, folder)


def _end(inbox: "queue.SimpleQueue[Any]", folder: Path) -> None:
    if _ending.acquire(blocking=False):
        _thread.interrupt_main()
    inbox.put(None)
    time.sleep(_GRACE_SECONDS)  # only a trusted robot that swallows the interruption can outlast this
    remove_tree(folder)
    os._exit(1)


def _answer(
    job: Job, blobs: Blobs, robots: dict[str, Unpacked], folder: Path, hosts: WarmHosts
) -> Answer | Crash | TankyardError:
    def unpacked(fingerprint: str) -> Unpacked:
        if fingerprint not in robots:
            robots[fingerprint] = Unpacked(blobs[fingerprint], folder)
        return robots[fingerprint]

    def attempt(killed_before: Container[int]) -> Answer:
        """Each has fresh copies of the robots' data."""
        with ExitStack() as cleanup:
            cleanup.enter_context(chdir("."))  # a robot in this process may leave it anywhere
            try:
                sides = stage(job.sides, unpacked, cleanup)
            except RobotLoadError as error:
                return _unfit(error, job, ())
            answer = _work(job, sides, killed_before, hosts)
            errors = [answer.error] if isinstance(answer, Unfit) else []
            errors += [error for side in getattr(answer, "sides", ()) for _, error in side.errors]
            check_room(folder, errors)
            return answer

    try:
        return again_if_killed(attempt)
    except DiskFullError:  # its data folder here is a temporary copy, so the cure is another
        return machine_failure(OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)))
    except TankyardError as error:
        return error
    except OSError as error:
        return machine_failure(error)
    except Exception as error:
        return Crash(traceback.format_exception_only(error)[-1].strip())


def _work(job: Job, sides: list[Side], killed_before: Container[int], hosts: WarmHosts) -> Answer:
    terms = job.terms
    if terms.isolation == "sandbox" and (problem := confinement_problem()):
        raise ConfinementError(
            f"A worker cannot confine robots: {problem}. If you trust them all, use --isolation process."
        )
    allowance = default_allowance() if terms.hosting.time_limit == "calibrated" else terms.hosting.time_limit
    hosting = dataclasses.replace(terms.hosting, time_limit=allowance)

    def play(sides: Sequence[Side], rounds: int, seed: int) -> BattleResult:
        random.seed(seed)  # for robots that run in this process
        battle = Battle.hosted(hosting, sides, rounds=rounds, seed=seed, rules=terms.rules)
        if len(job.sides) == 1:
            return again_if_killed(lambda killed: battle.run_once(killed, hosts=hosts))
        return battle.run_once(killed_before, hosts=hosts)

    try:
        if len(sides) == 1:
            random.seed(job.seed)
            return try_loading(sides[0], hosting, hosts) or (try_playing(sides[0], play) if allowance else None)
        return msgspec.structs.replace(outcome_of(play(sides, terms.rounds, job.seed), sides), allowance=allowance)
    except RobotLoadError as error:
        return _unfit(error, job, sides)


def _unfit(error: RobotLoadError, job: Job, sides: Sequence[Side]) -> Unfit:
    raise_if_machines_fault(error)
    robots = [(side, number) for side, each in enumerate(job.sides) for number in range(len(each.members))]
    if error.robot is None or error.robot >= len(robots):  # past them are a trial's opponents
        raise error
    side, number = robots[error.robot]
    return Unfit(side, number, storable(str(error), sides[side].members[number]) if sides else str(error))
