"""Worker processes on this machine. They are started afresh, not forked, and need nothing of the caller's program."""

import itertools
import os
import pickle
import subprocess
import tempfile
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from typing import NamedTuple

from tankyard.files import remove_tree
from tankyard.hosting.confinement.own_process import ROBOT_ENVIRONMENT, kill, python_command
from tankyard.hosting.machine import machine_failure
from tankyard.league.errors import WorkerError
from tankyard.league.workers.culprits import find_culprits
from tankyard.league.workers.jobs import Answer, Blobs, Crash, Job, Pending
from tankyard.system import system

_ATTEMPTS = 3
_PATIENCE_SECONDS = 5.0
_MOST_ROBOTS, _MOST_BYTES = 20_000, 4 * 2**30  # a cluster's worker sees one tournament's robots after another's
_JOBS_IN_SIGHT = 256  # for each worker, to choose from


class _Task(NamedTuple):
    job: Job
    blobs: Blobs
    future: "Future[list[Answer]]"


class _Process:
    """One worker's, started when first needed, and again if it dies."""

    def __init__(self, core: int | None) -> None:
        self._core = core
        self._process: subprocess.Popen[bytes] | None = None
        self._sent: dict[str, int] = {}
        self._lock = threading.Lock()
        self._is_dismissed = False
        self.jobs_wanted = 1

    def send(self, number: int, job: Job, blobs: Blobs) -> None:
        process = self._start()
        assert process.stdin
        new = {fingerprint: blob for fingerprint, blob in blobs.items() if fingerprint not in self._sent}
        self._sent |= {fingerprint: len(blob) for fingerprint, blob in new.items()}
        with suppress(OSError, ValueError):  # it has gone, which receiving will show
            pickle.dump((number, job, new), process.stdin)
            process.stdin.flush()

    def receive(self) -> tuple[int | None, Answer | Exception] | Crash:
        """A job's number and its answer. Without a number, it has only said how many jobs it wants."""
        if not (process := self._process):
            raise WorkerError("The work was called off.")
        assert process.stdout
        try:
            number, answer, self.jobs_wanted = pickle.load(process.stdout)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            self.stop()
            return Crash(f"its process {system.describe_exit(process.returncode)}")
        if isinstance(answer, Crash):
            self.stop()
            return answer
        return number, answer

    def run_alone(self, job: Job, blobs: Blobs) -> Answer:
        """For a job that was in hand when the process died."""
        for attempt in range(1, 2 * _ATTEMPTS + 1):
            answer = self._attempt(job, blobs)
            if not isinstance(answer, Crash):
                return answer
            how = answer.how
            if attempt % _ATTEMPTS == 0 and (unfit := find_culprits(job, blobs, how, self._dies)):
                return unfit
        raise WorkerError(f"Workers keep dying: {how}. Check the free memory, and run this again.")

    def _dies(self, job: Job, blobs: Blobs) -> bool:
        return isinstance(self._attempt(job, blobs), Crash)

    def _attempt(self, job: Job, blobs: Blobs) -> Answer | Crash:
        self.send(0, job, blobs)
        while not isinstance(reply := self.receive(), Crash):
            if isinstance(reply[1], Exception):
                raise reply[1]
            if reply[0] is not None:
                return reply[1]
        return reply

    def _start(self) -> "subprocess.Popen[bytes]":
        with self._lock, ExitStack() as undo:
            if self._is_dismissed:
                raise WorkerError("The work was called off.")
            if not self._process:
                self._sent, self.jobs_wanted = {}, 1
                try:
                    self._folder = tempfile.mkdtemp(prefix="tankyard-worker-")
                    undo.callback(remove_tree, self._folder)
                    self._process = system.start_process(
                        python_command("tankyard.league.workers.process"),
                        stdin=subprocess.PIPE,
                        stdout=subprocess.PIPE,
                        env=os.environ | ROBOT_ENVIRONMENT | {"TANKYARD_WORKER_FOLDER": self._folder},
                    )
                except OSError as error:
                    raise machine_failure(error) from None
                undo.pop_all()
                if self._core is not None:
                    system.keep_to_cores(self._process.pid, [self._core])
            return self._process

    def renew_if_laden(self) -> None:
        if len(self._sent) > _MOST_ROBOTS or sum(self._sent.values()) > _MOST_BYTES:
            self.stop()

    def dismiss(self) -> None:
        """Tell it to end for good, without waiting."""
        with self._lock, suppress(OSError):
            self._is_dismissed = True
            if self._process and self._process.stdin:
                self._process.stdin.close()

    def stop(self) -> None:
        with self._lock:
            if process := self._process:
                assert process.stdin and process.stdout
                with suppress(OSError):
                    process.stdin.close()
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_PATIENCE_SECONDS)
                if process.poll() is None:
                    kill(process)
                process.stdout.close()
                remove_tree(self._folder)
                self._process = None


class LocalWorkers:
    """Each worker has a thread here, which keeps it supplied with as many jobs as it wants."""

    def __init__(self, count: int | None, *, may_pin: bool = True) -> None:
        cores = system.usable_cores()
        count = count or len(cores)
        # With every core in use, a battle is fastest if its processes hand over to each other on one of them.
        pinned = may_pin and count % len(cores) == 0
        self._processes = [_Process(cores[number % len(cores)] if pinned else None) for number in range(count)]
        self._tasks: list[_Task] = []
        self._in_hand: list[dict[int, _Task]] = [{} for _ in self._processes]
        self._changed = threading.Condition()
        self._is_closed = False
        self._threads = [
            threading.Thread(target=self._supply, args=pair, daemon=True)
            for pair in zip(self._processes, self._in_hand, strict=True)
        ]
        for thread in self._threads:
            thread.start()

    def capacity(self) -> int:
        return _JOBS_IN_SIGHT * len(self._processes)

    def group_size(self, left: int) -> int:
        return 1

    def submit(self, jobs: Sequence[Job], blobs: Blobs) -> Pending:
        [job] = jobs
        future: Future[list[Answer]] = Future()
        with self._changed:
            self._tasks.append(_Task(job, blobs, future))
            self._changed.notify()
        return future

    def _supply(self, process: _Process, in_hand: dict[int, _Task]) -> None:
        numbers = itertools.count(1)
        while not self._is_closed:
            try:
                if not in_hand:
                    process.renew_if_laden()
                while task := self._next_task(in_hand, process.jobs_wanted):
                    in_hand[number := next(numbers)] = task
                    process.send(number, task.job, task.blobs)
                if in_hand:
                    self._take_reply(process, in_hand)
            except Exception as error:
                process.stop()
                while in_hand:
                    in_hand.popitem()[1].future.set_exception(error)

    def _take_reply(self, process: _Process, in_hand: dict[int, _Task]) -> None:
        if isinstance(reply := process.receive(), Crash):
            for number, task in list(in_hand.items()):
                task.future.set_result([process.run_alone(task.job, task.blobs)])
                del in_hand[number]
        elif reply[0] is not None:
            future, answer = in_hand.pop(reply[0]).future, reply[1]
            future.set_exception(answer) if isinstance(answer, Exception) else future.set_result([answer])

    def _next_task(self, in_hand: dict[int, _Task], wanted: int) -> _Task | None:
        """The earliest of those that bring in the fewest other robots. With none in hand, it waits for one."""
        with self._changed:
            while not self._is_closed:
                fair_share = (len(self._tasks) + sum(map(len, self._in_hand))) / len(self._in_hand)
                if in_hand and (not self._tasks or len(in_hand) >= min(wanted, fair_share)):
                    break
                if not self._tasks:
                    self._changed.wait()
                    continue
                present = {robot for task in in_hand.values() for robot in task.blobs}
                place = min(range(len(self._tasks)), key=lambda at: len(self._tasks[at].blobs.keys() - present))
                if (task := self._tasks.pop(place)).future.set_running_or_notify_cancel():
                    return task
        return None

    def answers(self, pending: Pending) -> list[Answer]:
        return pending.result()

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
        for process in self._processes:
            process.dismiss()
        for process in self._processes:
            process.stop()
        for thread in self._threads:
            thread.join()
