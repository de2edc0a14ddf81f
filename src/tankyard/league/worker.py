"""A worker's own process: it takes jobs on standard input until that closes, however that comes about."""

import _thread
import dataclasses
import os
import pickle
import queue
import random
import shutil
import signal
import tempfile
import threading
import time
import traceback
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, BinaryIO

from tankyard.battle.battle import Battle
from tankyard.battle.contestant import inspect_robot
from tankyard.battle.entrants import Entrant, Team, bundled_side, members_of, source_of
from tankyard.engine.settings import Rules
from tankyard.errors import ConfinementError, RobotLoadError, TankyardError
from tankyard.hosting import sandbox
from tankyard.hosting.launching import Hosting
from tankyard.league.jobs import Answer, Job, Unfit
from tankyard.league.packages import Unpacked
from tankyard.league.staging import outcome_of, stage, storable

_GRACE_SECONDS = 2.0
_TRIAL_ROUNDS = 3


def main() -> None:
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)  # a trusted robot's own reads and writes must not meet ours
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    folder = tempfile.tempdir = os.environ["TANKYARD_WORKER_FOLDER"]
    signal.signal(signal.SIGINT, signal.default_int_handler)
    inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
    robots: dict[str, Unpacked] = {}
    try:
        threading.Thread(target=_listen, args=(requests, inbox, folder), daemon=True).start()
        while request := inbox.get():
            job, blobs = request
            try:
                robots |= {fingerprint: Unpacked(blob, Path(folder)) for fingerprint, blob in blobs.items()}
                answer: Answer | Exception = _work(job, robots)
            except (TankyardError, OSError) as error:
                answer = error
            except Exception:
                answer = RuntimeError(f"A worker failed:\n{traceback.format_exc()}")
            with suppress(BrokenPipeError):
                confined = [robots[one].path for side in job.sides for one in side.members if one in robots]
                pickle.dump((answer, job.isolation == "sandbox" and len(confined) == 2 and all(confined)), answers)
                answers.flush()
    except KeyboardInterrupt:
        pass
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _listen(requests: BinaryIO, inbox: "queue.SimpleQueue[Any]", folder: str) -> None:
    try:
        with suppress(EOFError, pickle.UnpicklingError):
            while True:
                inbox.put(pickle.load(requests))
    finally:
        _thread.interrupt_main()
        inbox.put(None)
        time.sleep(_GRACE_SECONDS)  # only a trusted robot that swallows the interruption can outlast this
        shutil.rmtree(folder, ignore_errors=True)
        os._exit(1)


def _work(job: Job, robots: dict[str, Unpacked]) -> Answer:
    terms = job.terms
    hosting = Hosting(job.isolation, terms.time_limit, terms.memory_limit, terms.data_quota)
    has_files = any(robots[member].path for side in job.sides for member in side.members)
    if has_files and job.isolation == "sandbox" and (problem := sandbox.confinement_problem()):
        raise ConfinementError(
            f"A worker cannot confine robots: {problem}. If you trust them all, use --isolation process."
        )
    random.seed(job.seed)  # for robots that run in this process
    with ExitStack() as cleanup:
        sides = []
        for number, side in enumerate(job.sides):
            try:
                sides.append(stage(side, robots, cleanup))
            except RobotLoadError as error:
                return Unfit(number, 0, str(error))
        if len(sides) == 1:
            return _try_loading(sides[0], hosting) or _try_playing(sides[0], terms.rules, hosting)
        battle = Battle(sides, rounds=terms.rounds, seed=job.seed, rules=terms.rules, **dataclasses.asdict(hosting))
        try:
            return outcome_of(battle.run(), sides)
        except RobotLoadError as error:
            return _blame(str(error), sides)


def _try_loading(side: Entrant | Team, hosting: Hosting) -> Unfit | None:
    for number, member in enumerate(members_of(side)):
        try:
            kind = inspect_robot(member, hosting).robot_kind
        except RobotLoadError as error:
            return Unfit(0, number, storable(str(error), member))
        if kind == "Sentry" and isinstance(side, Entrant):
            return Unfit(0, number, "It is a sentry, and a sentry guards a battle but does not compete in it.")
    return None


def _try_playing(side: Entrant | Team, rules: Rules, hosting: Hosting) -> Unfit | None:
    """A robot that always hangs would cost seconds in every round of every battle, and score nothing."""
    if not (isinstance(side, Entrant) and source_of(side).path):
        return None
    for seed in range(_TRIAL_ROUNDS):
        sides = [side, bundled_side("Duck")]
        try:
            result = Battle(sides, rounds=1, seed=seed, rules=rules, **dataclasses.asdict(hosting)).run()
        except RobotLoadError as error:
            return _blame(str(error), sides)
        own = outcome_of(result, sides).sides[0]
        if own.total or not (own.forfeits and own.missed_ticks):
            return None
    errors = [error for _, error in own.errors]
    return Unfit(0, 0, "\n".join([f"It hung, without scoring, in all {_TRIAL_ROUNDS} trial rounds.", *errors]))


def _blame(error: str, sides: list[Entrant | Team]) -> Unfit:
    """A load error names its robot. Paths come first: they are unguessable, so no robot can pass the blame."""
    robots = [(side, number, robot) for side, each in enumerate(sides) for number, robot in enumerate(members_of(each))]
    for side, number, robot in sorted(robots, key=lambda each: source_of(each[2]).path is None):
        if source_of(robot).label in error:
            return Unfit(side, number, storable(error, robot))
    raise RobotLoadError(error)
