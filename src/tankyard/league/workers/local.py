"""Worker processes on this machine. They are started afresh, not forked, and need nothing of the caller's program."""

import os
import pickle
import queue
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

from tankyard.files import remove_tree
from tankyard.hosting.confinement.own_process import ROBOT_ENVIRONMENT, kill, python_command
from tankyard.hosting.machine import machine_failure
from tankyard.league.errors import WorkerError
from tankyard.league.fixtures import Outcome
from tankyard.league.workers.culprits import find_culprits
from tankyard.league.workers.jobs import Answer, Blobs, Crash, Job, Pending, Unfit
from tankyard.system import system

_ATTEMPTS = 3
_PATIENCE_SECONDS = 5.0
_LIGHT_TICK_SECONDS, _START_SECONDS = 40e-6, 0.1
_LEAST_TICKS = 10_000  # a shorter battle is mostly its start, which a second core does not speed up
_MOST_ROBOTS, _MOST_BYTES = 20_000, 4 * 2**30  # a cluster's worker sees one tournament's robots after another's


class Worker:
    """One warm process, started when first needed, and again if it dies. It takes one job at a time."""

    def __init__(self, core: int | None = None) -> None:
        self.core = core
        self.was_light: bool | None = None
        """Whether its latest job was a confined duel of robots that think little; None if it was no battle."""
        self._process: subprocess.Popen[bytes] | None = None
        self._sent: set[str] = set()
        self._bytes_sent = 0
        self._lock = threading.Lock()
        self._dismissed = False

    def run(self, job: Job, blobs: Blobs, partner: "Worker | None" = None) -> Answer:
        """With a `partner`, the job has that worker's core too."""
        for attempt in range(1, 2 * _ATTEMPTS + 1):
            answer = self._attempt(job, blobs, partner)
            if not isinstance(answer, Crash):
                return answer
            how = answer.how
            if attempt % _ATTEMPTS == 0 and (unfit := find_culprits(job, blobs, how, self._dies)):
                return unfit
        raise WorkerError(f"Workers keep dying: {how}. Check the free memory, and run this again.")

    def _dies(self, job: Job, blobs: Blobs) -> bool:
        return isinstance(self._attempt(job, blobs), Crash)

    def _attempt(self, job: Job, blobs: Blobs, partner: "Worker | None" = None) -> Answer | Crash:
        if len(self._sent) > _MOST_ROBOTS or self._bytes_sent > _MOST_BYTES:
            self.stop()
        process = self._start()
        assert process.stdin and process.stdout
        new = {fingerprint: blob for fingerprint, blob in blobs.items() if fingerprint not in self._sent}
        began, self.was_light = time.monotonic(), None
        try:
            if self.core is not None:
                system.keep_to_cores(process.pid, [self.core, partner.core or 0] if partner else [self.core])
            pickle.dump((job, new), process.stdin)
            process.stdin.flush()
            reply: tuple[Answer | Crash | Exception, bool] = pickle.load(process.stdout)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            self.stop()
            return Crash(f"its process {system.describe_exit(process.returncode)}")
        answer, is_confined_duel = reply
        if isinstance(answer, Exception):
            raise answer
        if isinstance(answer, Crash):
            self.stop()
        elif not isinstance(answer, Unfit):  # which may have left some unpacked
            self._sent.update(member for side in job.sides for member in side.members)
        self._bytes_sent += sum(map(len, new.values()))
        if isinstance(answer, Outcome):
            seconds = time.monotonic() - began - _START_SECONDS
            self.was_light = (
                is_confined_duel and answer.ticks >= _LEAST_TICKS and seconds < answer.ticks * _LIGHT_TICK_SECONDS
            )
        return answer

    def _start(self) -> "subprocess.Popen[bytes]":
        with self._lock, ExitStack() as undo:
            if self._dismissed:
                raise WorkerError("The work was called off.")
            if not self._process:
                self._sent, self._bytes_sent = set(), 0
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
            return self._process

    def dismiss(self) -> None:
        """Tell it to end for good, without waiting."""
        with self._lock, suppress(OSError):
            self._dismissed = True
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
    def __init__(self, count: int | None) -> None:
        cores = system.usable_cores()
        count = count or len(cores)
        # With every core in use, a battle is fastest if its processes hand over to each other on one of them.
        pinned = count % len(cores) == 0
        self._workers = [Worker(cores[number % len(cores)] if pinned else None) for number in range(count)]
        self._idle: queue.LifoQueue[Worker] = queue.LifoQueue()
        for worker in self._workers:
            self._idle.put(worker)
        self._threads = ThreadPoolExecutor(count)
        # Two robots that take turns on one core slow each other by half, so light ones gain more from a core each than
        # from playing two battles at once. Workers pair up for as long as every battle has been like that.
        self._may_pair, self._light_battles = count == len(cores) and count % 2 == 0, 0
        self._taking = threading.Lock()

    def capacity(self) -> int:
        return 2 * len(self._workers)

    def submit(self, job: Job, blobs: Blobs) -> Pending:
        return self._threads.submit(self._run, job, blobs)

    def _run(self, job: Job, blobs: Blobs) -> Answer:
        with self._taking:
            worker = self._idle.get()
            partner = self._idle.get() if self._may_pair and self._light_battles >= len(self._workers) else None
        try:
            answer = worker.run(job, blobs, partner)
            self._light_battles += worker.was_light is True
            self._may_pair &= worker.was_light is not False
            return answer
        finally:
            for each in filter(None, (partner, worker)):
                self._idle.put(each)

    def answer(self, pending: Pending) -> Answer:
        return pending.result()

    def close(self) -> None:
        for worker in self._workers:
            worker.dismiss()
        for worker in self._workers:
            worker.stop()
        self._threads.shutdown(cancel_futures=True)
