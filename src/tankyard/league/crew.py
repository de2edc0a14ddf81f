"""Worker processes on this machine. They are started afresh, not forked, and need nothing of the caller's program."""

import os
import pickle
import queue
import shutil
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from tankyard.hosting.process import ROBOT_ENVIRONMENT, describe_exit, python_command
from tankyard.league.errors import WorkerError
from tankyard.league.jobs import Answer, Blobs, Job, Pending

_ATTEMPTS = 3
_PATIENCE_SECONDS = 5.0
_MOST_ROBOTS, _MOST_BYTES = 20_000, 4 * 2**30  # a cluster's worker sees one tournament's robots after another's


def usable_cores() -> list[int]:
    return sorted(os.sched_getaffinity(0)) if sys.platform == "linux" else list(range(os.cpu_count() or 1))


class Worker:
    """One warm process, started when first needed, and again if it dies. It takes one job at a time."""

    def __init__(self, core: int | None = None) -> None:
        self._core = core
        self._process: subprocess.Popen[bytes] | None = None
        self._sent: set[str] = set()
        self._bytes_sent = 0
        self._lock = threading.Lock()
        self._dismissed = False

    def run(self, job: Job, blobs: Blobs) -> Answer:
        for _ in range(_ATTEMPTS):
            if len(self._sent) > _MOST_ROBOTS or self._bytes_sent > _MOST_BYTES:
                self.stop()
            process = self._start()
            assert process.stdin and process.stdout
            new = {fingerprint: blob for fingerprint, blob in blobs.items() if fingerprint not in self._sent}
            try:
                pickle.dump((job, new), process.stdin)
                process.stdin.flush()
                answer: Answer | Exception = pickle.load(process.stdout)
            except (OSError, EOFError, ValueError, pickle.UnpicklingError):
                self.stop()
                continue
            if isinstance(answer, Exception):
                raise answer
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
                if self._core is not None and sys.platform == "linux":
                    os.sched_setaffinity(self._process.pid, [self._core])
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

    def capacity(self) -> int:
        return 2 * len(self._workers)

    def submit(self, job: Job, blobs: Blobs) -> Pending:
        return self._threads.submit(self._run, job, blobs)

    def _run(self, job: Job, blobs: Blobs) -> Answer:
        worker = self._idle.get()
        try:
            return worker.run(job, blobs)
        finally:
            self._idle.put(worker)

    def answer(self, pending: Pending) -> Answer:
        return pending.result()

    def close(self) -> None:
        for worker in self._workers:
            worker.dismiss()
        for worker in self._workers:
            worker.stop()
        self._threads.shutdown(cancel_futures=True)
