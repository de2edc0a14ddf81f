"""A process that calls our functions for the server, one at a time. It ends with the server, however that ends."""

import asyncio
import os
import pickle
import queue
import signal
import subprocess
import tempfile
import threading
import traceback
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import psutil

from tankyard.classroom.refusals import Unavailable
from tankyard.errors import TankyardError, TankyardWarning
from tankyard.files import remove_tree
from tankyard.hosting.confinement.own_process import ROBOT_ENVIRONMENT, python_command
from tankyard.hosting.machine import machine_failure
from tankyard.system import system

P = ParamSpec("P")
T = TypeVar("T")
_PR_SET_PDEATHSIG = 1


class WorkerFault(Exception):
    """A mistake of ours, with its traceback. It is for the server's log, never for a page."""


class Worker:
    def __init__(self, scratch: Path, *, niceness: int, core: int | None = None) -> None:
        """All that it and its robots write goes in a folder of its own, inside `scratch`."""
        self._folder = tempfile.mkdtemp(prefix="worker-", dir=scratch)
        self._process = subprocess.Popen(
            python_command(__name__),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | ROBOT_ENVIRONMENT | {"TMPDIR": self._folder},
            process_group=0,
        )
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, self._process.pid, os.getpriority(os.PRIO_PROCESS, 0) + niceness)
        if core is not None:
            system.keep_to_cores(self._process.pid, [core])
        self._thread = ThreadPoolExecutor(1)
        self._is_closed = self.is_paused = False

    @property
    def is_alive(self) -> bool:
        return not self._is_closed and self._process.poll() is None

    def call(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> "asyncio.Future[T]":
        """After the calls before it."""
        return asyncio.wrap_future(self._thread.submit(self._ask, (function, args, kwargs)))

    def _ask(self, request: object) -> Any:
        assert self._process.stdin and self._process.stdout
        try:
            pickle.dump(request, self._process.stdin)
            self._process.stdin.flush()
            answer = pickle.load(self._process.stdout)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            raise Unavailable("The server lost that battle, through no fault of yours. Try again.") from None
        if isinstance(answer, Exception):
            raise answer
        return answer

    def set_paused(self, is_paused: bool) -> None:
        """As with Ctrl-Z, its robots stop too, and it costs them no time."""
        if is_paused != self.is_paused and self.is_alive:
            self.is_paused = is_paused
            os.killpg(self._process.pid, signal.SIGSTOP if is_paused else signal.SIGCONT)

    def robots(self) -> list[psutil.Process]:
        """The confined processes of its battle: the children of its fork server."""
        with suppress(psutil.Error):
            behind = psutil.Process(self._process.pid).children(recursive=True)
            return [each for each in behind if each.ppid() != self._process.pid]
        return []

    def close(self) -> None:
        """At once, with its robots and its files."""
        if self.is_alive:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
        if not self._is_closed:
            self._is_closed = True
            self._thread.submit(self._clear_up)
            self._thread.shutdown(wait=False)

    def _clear_up(self) -> None:
        with suppress(OSError), self._process:
            pass
        remove_tree(self._folder)


def main() -> None:
    from tankyard.system import libc  # which Windows cannot import

    libc.call("prctl", _PR_SET_PDEATHSIG, signal.SIGCONT, 0, 0, 0)  # while paused, it would not see the server go
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    warnings.simplefilter("ignore", TankyardWarning)
    inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def listen() -> None:
        try:
            with suppress(EOFError, pickle.UnpicklingError):
                while True:
                    inbox.put(pickle.load(requests))
        finally:
            os.killpg(0, signal.SIGKILL)  # the server has gone

    threading.Thread(target=listen, daemon=True).start()
    while True:
        function, args, kwargs = inbox.get()
        try:
            answer = function(*args, **kwargs)
        except TankyardError as error:
            answer = Unavailable(str(error))
        except OSError as error:
            answer = Unavailable(str(machine_failure(error)))
        except Exception:
            answer = WorkerFault(traceback.format_exc())
        with suppress(BrokenPipeError):
            pickle.dump(answer, answers)
            answers.flush()
