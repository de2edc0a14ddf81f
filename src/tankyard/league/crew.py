"""Worker processes on this machine. They are started afresh, not forked, and need nothing of the caller's program."""

import os
import pickle
import queue
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from tankyard.hosting.process import ROBOT_ENVIRONMENT, describe_exit, python_command
from tankyard.league.errors import WorkerError
from tankyard.league.fixtures import Outcome
from tankyard.league.jobs import Answer, Blobs, Job, Pending

_ATTEMPTS = 3
_PATIENCE_SECONDS = 5.0
_LIGHT_TICK_SECONDS, _START_SECONDS = 40e-6, 0.1
_LEAST_TICKS = 10_000  # a shorter battle is mostly its start, which a second core does not speed up
_MOST_ROBOTS, _MOST_BYTES = 20_000, 4 * 2**30  # a cluster's worker sees one tournament's robots after another's


def usable_cores() -> list[int]:
    return sorted(os.sched_getaffinity(0)) if sys.platform == "linux" else list(range(os.cpu_count() or 1))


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
        for _ in range(_ATTEMPTS):
            if len(self._sent) > _MOST_ROBOTS or self._bytes_sent > _MOST_BYTES:
                self.stop()
            process = self._start()
            assert process.stdin and process.stdout
            new = {fingerprint: blob for fingerprint, blob in blobs.items() if fingerprint not in self._sent}
            began = time.monotonic()
            try:
                if self.core is not None and sys.platform == "linux":
                    os.sched_setaffinity(process.pid, {self.core, partner.core or 0} if partner else {self.core})
                pickle.dump((job, new), process.stdin)
                process.stdin.flush()
                reply: tuple[Answer | Exception, bool] = pickle.load(process.stdout)
            except (OSError, EOFError, ValueError, pickle.UnpicklingError):
                self.stop()
                continue
            answer, is_confined_duel = reply
            if isinstance(answer, Exception):
                raise answer
            self.was_light = None
            if isinstance(answer, Outcome):
                seconds = time.monotonic() - began - _START_SECONDS
                self.was_light = (
                    is_confined_duel and answer.ticks >= _LEAST_TICKS and seconds < answer.ticks * _LIGHT_TICK_SECONDS
                )
            self._sent.update(new)
            self._bytes_sent += sum(map(len, new.values()))
            return answer
        raise WorkerError(
            f"A worker died {_ATTEMPTS} times over {' against '.join(side.name for side in job.sides)}: "
            f"{describe_exit(process.returncode)}. Enter robots as files, in the sandbox, and check the free memory."
        )

    def _start(self) -> "subprocess.Popen[bytes]":
        with self._lock:
            if self._dismissed:
                raise WorkerError("The work was called off.")
            if not self._process:
                self._folder = tempfile.mkdtemp(prefix="tankyard-worker-")
                self._sent, self._bytes_sent = set(), 0
                self._process = subprocess.Popen(
                    python_command("tankyard.league.worker"),
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    env=os.environ | ROBOT_ENVIRONMENT | {"TANKYARD_WORKER_FOLDER": self._folder},
                    process_group=0,  # Ctrl-C is the caller's to handle
                )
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
                process.kill()
                process.wait()
                process.stdout.close()
                shutil.rmtree(self._folder, ignore_errors=True)
                self._process = None


class LocalCrew:
    def __init__(self, count: int | None) -> None:
        cores = usable_cores()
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
