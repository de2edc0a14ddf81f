"""Worker processes on this machine. They are started afresh, not forked, and need nothing of the caller's program."""

import os
import pickle
import queue
import subprocess
import tempfile
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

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


class Worker:
    """One warm process, started when first needed, and again if it dies. It takes one group of jobs at a time."""

    def __init__(self, core: int | None = None) -> None:
        self._core = core
        self._process: subprocess.Popen[bytes] | None = None
        self._sent: set[str] = set()
        self._bytes_sent = 0
        self._lock = threading.Lock()
        self._dismissed = False

    def run(self, jobs: Sequence[Job], blobs: Blobs) -> list[Answer]:
        """For the first of them at least."""
        if len(jobs) > 1 and not isinstance(answers := self._attempt(jobs, blobs), Crash):
            return answers
        for attempt in range(1, 2 * _ATTEMPTS + 1):
            if not isinstance(answers := self._attempt(jobs[:1], blobs), Crash):
                return answers
            how = answers.how
            if attempt % _ATTEMPTS == 0 and (unfit := find_culprits(jobs[0], blobs, how, self._dies)):
                return [unfit]
        raise WorkerError(f"Workers keep dying: {how}. Check the free memory, and run this again.")

    def _dies(self, job: Job, blobs: Blobs) -> bool:
        return isinstance(self._attempt([job], blobs), Crash)

    def _attempt(self, jobs: Sequence[Job], blobs: Blobs) -> list[Answer] | Crash:
        if len(self._sent) > _MOST_ROBOTS or self._bytes_sent > _MOST_BYTES:
            self.stop()
        process = self._start()
        assert process.stdin and process.stdout
        new = {fingerprint: blob for fingerprint, blob in blobs.items() if fingerprint not in self._sent}
        self._sent.update(new)
        self._bytes_sent += sum(map(len, new.values()))
        try:
            pickle.dump((jobs, new), process.stdin)
            process.stdin.flush()
            reply: list[Answer] | Crash | Exception = pickle.load(process.stdout)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            self.stop()
            return Crash(f"its process {system.describe_exit(process.returncode)}")
        if isinstance(reply, Exception):
            raise reply
        if isinstance(reply, Crash):
            self.stop()
        return reply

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
                if self._core is not None:
                    system.keep_to_cores(self._process.pid, [self._core])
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

    def count(self) -> int:
        return len(self._workers)

    def submit(self, jobs: Sequence[Job], blobs: Blobs) -> Pending:
        return self._threads.submit(self._run, jobs, blobs)

    def _run(self, jobs: Sequence[Job], blobs: Blobs) -> list[Answer]:
        worker = self._idle.get()
        try:
            return worker.run(jobs, blobs)
        finally:
            self._idle.put(worker)

    def answers(self, pending: Pending) -> list[Answer]:
        return pending.result()

    def close(self) -> None:
        for worker in self._workers:
            worker.dismiss()
        for worker in self._workers:
            worker.stop()
        self._threads.shutdown(cancel_futures=True)
