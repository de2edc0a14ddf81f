"""Starting unconfined robots by forking a process that has tankyard imported, as starting Python is slow.

The template forks a keeper for each robot, which forks the robot, and later ends it and says how it ended.
"""

import json
import os
import signal
import socket
import subprocess
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, BinaryIO, NoReturn

_MOST_BYTES, _MOST_DESCRIPTORS = 2**16, 8
_GRACE_LOOKS, _LOOK_SECONDS = 100, 0.03  # for a robot whose engine has gone to put its files back


class Forked:
    """The engine's hold on one robot's process. It has what we use of `Popen`."""

    def __init__(self, keeper: socket.socket, lifeline: int) -> None:
        self._keeper, self._lifeline = keeper, lifeline
        self.pid, self.returncode = 0, -int(signal.SIGKILL)

    def kill(self) -> None:
        """And wait until it has gone. Without its keeper, it ends as its lifeline is closed."""
        with self._keeper, suppress(OSError, ValueError):
            try:
                self._keeper.send(b".")
                self.returncode = int(self._keeper.recv(_MOST_BYTES))
            finally:
                os.close(self._lifeline)


class Template:
    """The engine's end."""

    def __init__(self, start: Callable[..., "subprocess.Popen[bytes]"]) -> None:
        self._socket, theirs = socket.socketpair()
        with theirs:
            self._process = start(stdin=theirs.fileno(), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        self._lock = threading.Lock()

    def fork(self, start: Sequence[Any], tokens: Sequence[int], output: BinaryIO) -> Forked | None:
        """None if the template has gone."""
        (ours, theirs), (lifeline, our_lifeline) = socket.socketpair(), os.pipe()
        robot = Forked(ours, our_lifeline)
        try:
            with self._lock, suppress(OSError, ValueError):  # one at a time, so that no two requests run together
                with theirs:
                    descriptors = theirs.fileno(), lifeline, output.fileno(), *tokens
                    socket.send_fds(self._socket, [json.dumps(start).encode()], descriptors)
                robot.pid = int(ours.recv(_MOST_BYTES))
        finally:
            os.close(lifeline)
            if not robot.pid:
                robot.kill()
        return robot if robot.pid else None

    def close(self) -> None:
        self._socket.close()
        self._process.kill()
        self._process.wait()

    def disown(self) -> None:
        """In a forked copy of the engine."""
        self._socket.close()
        self._process.returncode = 0


def serve_forks(prepare: Callable[[list[Any]], None], run: Callable[[list[Any], list[int]], NoReturn]) -> None:
    """In the template, until its engine has gone. The signals that would stop it stay blocked, as in a keeper."""
    engine = socket.socket(fileno=os.dup(0))
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # keepers need no collecting
    while (request := socket.recv_fds(engine, _MOST_BYTES, _MOST_DESCRIPTORS))[0]:
        line, lifeline, output, *tokens = descriptors = request[1]
        prepare(start := json.loads(request[0]))
        if os.fork() == 0:
            try:
                engine.close()
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                for standard, descriptor in enumerate((lifeline, output, output)):
                    os.dup2(descriptor, standard)
                if robot := os.fork():
                    _keep(robot, line, descriptors[1:])
                else:
                    for descriptor in line, lifeline, output:
                        os.close(descriptor)
                    run(start, tokens)
            except BaseException as error:
                os.write(2, f"{type(error).__name__}: {error}".encode(errors="replace"))
            finally:
                os._exit(1)
        for descriptor in descriptors:
            os.close(descriptor)


def _keep(robot: int, line: int, unneeded: Sequence[int]) -> None:
    """The robot is not collected until the engine asks, so its id cannot be reused meanwhile."""
    for descriptor in unneeded:
        os.close(descriptor)
    is_asked = False
    with suppress(OSError):
        os.write(line, b"%d" % robot)
        is_asked = bool(os.read(line, 1))
    for _ in range(0 if is_asked else _GRACE_LOOKS):
        if os.waitpid(robot, os.WNOHANG)[0]:
            return
        time.sleep(_LOOK_SECONDS)
    os.kill(robot, signal.SIGKILL)
    status = os.waitstatus_to_exitcode(os.waitpid(robot, 0)[1])
    with suppress(OSError):
        os.write(line, b"%d" % status)
