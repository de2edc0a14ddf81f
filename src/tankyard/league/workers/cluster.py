"""The same workers on a Dask cluster: each thread of a Dask worker drives one. No disk is shared."""

import functools
import importlib.metadata
import logging
import socket
import sys
import threading
import time
import uuid
import warnings
from collections.abc import Sequence
from typing import Any

from tankyard import engine
from tankyard.league.errors import WorkerError
from tankyard.league.workers.jobs import Answer, Blobs, Job, Pending
from tankyard.league.workers.local import Worker

_CONNECT_SECONDS = 10
_FIRST_WORKER_SECONDS = 60
_RECOUNT_SECONDS = 5
_INSTALL = "Install the same tankyard, with its extra `cluster`, on the same Python on every machine"
_thread = threading.local()


@functools.cache
def version() -> str:
    python = ".".join(map(str, sys.version_info[:2]))
    return f"tankyard {importlib.metadata.version('tankyard')} (engine {engine.BEHAVIOUR_VERSION}, Python {python})"


def _check_version(address: str, theirs: str, ours: str) -> None:
    if theirs != ours:
        raise WorkerError(f"The worker {address} runs {theirs}, and this is {ours}. {_INSTALL}, or stop that worker.")


def _run_on_dask(callers_version: str, jobs: Sequence[Job], blobs: Blobs) -> list[Answer]:
    from distributed import get_worker

    _check_version(get_worker().address, version(), callers_version)  # it may have joined late
    if not hasattr(_thread, "worker"):
        _thread.worker = Worker()
    answers: list[Answer] = _thread.worker.run(jobs, blobs)
    return answers


class DaskWorkers:
    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
            from distributed.comm.addressing import get_address_host
        except ImportError:
            raise WorkerError('A cluster needs Dask. In tankyard\'s checkout, run: pip install ".[cluster]"') from None
        try:
            socket.getaddrinfo(get_address_host(address), None)  # a client that fails at this is slow and loud to close
            self._client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, AssertionError) as error:
            raise WorkerError(
                f"There is no Dask scheduler at {address} ({error}). Start one with `dask scheduler`, "
                "and give the address that it prints."
            ) from None
        self._address = address
        self._shipped: dict[str, Any] = {}
        self._threads, self._counted_at = 0, -float("inf")
        try:
            self._check_workers()
        except BaseException:
            self.close()
            raise

    def _check_workers(self) -> None:
        try:
            self._client.wait_for_workers(1, timeout=_FIRST_WORKER_SECONDS)
        except TimeoutError:
            raise WorkerError(f"The cluster has no workers. Start some with `dask worker {self._address}`.") from None
        for address, theirs in self._client.run(version, on_error="return").items():
            _check_version(address, theirs if isinstance(theirs, str) else f"no usable tankyard ({theirs})", version())

    def count(self) -> int:
        if time.monotonic() - self._counted_at > _RECOUNT_SECONDS:
            try:
                self._threads, self._counted_at = sum(self._client.nthreads().values()), time.monotonic()
            except Exception as error:
                raise self._lost(error) from None
        return max(self._threads, 2)

    def submit(self, jobs: Sequence[Job], blobs: Blobs) -> Pending:
        try:
            shipped = {fingerprint: self._ship(fingerprint, blob) for fingerprint, blob in blobs.items()}
            pending: Pending = self._client.submit(_run_on_dask, version(), jobs, shipped, key=f"battle-{uuid.uuid4()}")
        except Exception as error:
            raise self._lost(error) from None
        return pending

    def _ship(self, fingerprint: str, blob: bytes) -> Any:
        """As a task and not as scattered data, so that the scheduler can make it again when a worker is lost."""
        if fingerprint not in self._shipped:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                self._shipped[fingerprint] = self._client.submit(bytes, blob, key=f"robot-{uuid.uuid4()}")
        return self._shipped[fingerprint]

    def answers(self, pending: Pending) -> list[Answer]:
        from concurrent.futures import CancelledError

        from distributed import KilledWorker

        try:
            return pending.result()
        except (CancelledError, KilledWorker, ConnectionError, ImportError) as error:
            raise self._lost(error) from None

    def _lost(self, error: BaseException) -> WorkerError:
        cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
        return WorkerError(
            f"The cluster at {self._address} failed ({cause}). See that it is running, with tankyard installed on its "
            "scheduler and workers, and run this again. Finished battles are kept in the database."
        )

    def close(self) -> None:
        log = logging.getLogger("distributed.client")  # it would print a traceback if it was trying to reconnect
        was_disabled, log.disabled = log.disabled, True
        try:
            self._client.close()
        finally:
            log.disabled = was_disabled
