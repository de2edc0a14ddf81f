"""A robot in a confined process of its own: the engine's side. Linux only."""

import atexit
import itertools
import json
import mmap
import os
import site
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from tankyard.errors import ConfinementError, HostingError, ProcessKilledError
from tankyard.hosting.confinement.own_process import ROBOT_ENVIRONMENT, RemoteHost, is_at_work, python_command
from tankyard.hosting.host import Ending
from tankyard.protocol.handover import PipeBell
from tankyard.protocol.mailbox import Layout

_KEPT_VARIABLES = ("LD_LIBRARY_PATH", "PYTHONHOME", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
_SERVER_GONE = "the process that starts robots was killed"
_ids = itertools.count()


class _ForkServer:
    """The engine's line to `fork_server`."""

    def __init__(self) -> None:
        self.socket, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        kept = {name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ}
        with theirs:
            self.process = subprocess.Popen(
                python_command("tankyard.hosting.confinement.linux.fork_server"),
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                cwd="/",
                env=ROBOT_ENVIRONMENT | kept | {"PYTHONUSERBASE": site.getuserbase(), "PATH": os.defpath},
                process_group=0,  # out of reach of Ctrl-C; a new session would be scheduled apart, and slow each turn
            )
        self._lock = threading.Lock()
        self._greeting: dict[str, Any] | None = None

    def problem(self) -> str | None:
        with self._lock:
            self._greeting = self._greeting or self._receive()
        return self._greeting["problem"]  # type: ignore[no-any-return]

    def ask(self, request: dict[str, Any], descriptors: Sequence[int] = ()) -> dict[str, Any]:
        with self._lock:
            number = next(_ids)
            with suppress(ConnectionError):  # which receiving will show
                socket.send_fds(self.socket, [json.dumps(request | {"id": number}).encode()], descriptors)
            while (reply := self._receive())["id"] != number:  # Ctrl-C can leave an earlier reply unread
                pass
        return reply

    def _receive(self) -> dict[str, Any]:
        with suppress(ConnectionError):
            if data := self.socket.recv(2**16):
                return dict(json.loads(data))
        self.process.kill()
        self.process.wait()
        raise ProcessKilledError(_SERVER_GONE)

    def close(self) -> None:
        self.socket.close()
        self.process.wait()


_server: _ForkServer | None = None
_server_lock = threading.Lock()


def warm_up() -> _ForkServer:
    """Start the fork server if it is not running, without waiting for it."""
    global _server
    with _server_lock:
        if _server is None or _server.process.poll() is not None:
            _server = _ForkServer()
        return _server


def confinement_problem() -> str | None:
    """Why this system cannot confine a robot, if it cannot."""
    if sys.platform != "linux":
        return "only Linux can"
    with suppress(ProcessKilledError):
        return warm_up().problem()
    return warm_up().problem()


def _forget_server() -> None:
    """A forked copy of the engine, such as a pool's worker, starts a server of its own."""
    global _server, _server_lock
    if _server:
        _server.socket.close()
        _server.process.returncode = 0  # it is not this process's child
    _server, _server_lock = None, threading.Lock()


if sys.platform == "linux":
    os.register_at_fork(after_in_child=_forget_server)
    atexit.register(lambda: _server.close() if _server else None)


class SandboxHost(RemoteHost):
    def __init__(self, layout: Layout, setup: dict[str, Any], readable: Sequence[Path], memory_limit: int) -> None:
        import fcntl

        self._server, self._key = warm_up(), str(next(_ids))
        if problem := self._server.problem():
            raise ConfinementError(f"This system cannot confine robots: {problem}.")
        with suppress(OSError):  # in a read-only home, only a robot that uses the folder fails
            Path(setup["data_dir"]).mkdir(parents=True, exist_ok=True)
        memory_file = os.memfd_create("tankyard-mailbox", os.MFD_CLOEXEC | os.MFD_ALLOW_SEALING)
        os.ftruncate(memory_file, layout.size)
        # A robot that could shrink this memory would crash the engine when it next read there.
        fcntl.fcntl(memory_file, fcntl.F_ADD_SEALS, fcntl.F_SEAL_SHRINK | fcntl.F_SEAL_GROW | fcntl.F_SEAL_SEAL)
        super().__init__(mmap.mmap(memory_file, layout.size), layout, setup)
        (their_read, our_write), (our_read, their_write) = os.pipe(), os.pipe()
        self.bell = PipeBell(our_read, our_write, self.box)
        self.call = self.bell.ring
        request = {
            "start": self._key,
            "layout": layout,
            "readable": [str(path) for path in readable],
            "data_dir": setup["data_dir"],
            "data_quota": setup["data_quota"],
            "workspace": str(self.workspace.folder),
            "memory_limit": memory_limit,
            "cpus": list(os.sched_getaffinity(0)),
        }
        descriptors = memory_file, their_read, their_write
        try:
            reply = self._server.ask(request, descriptors)
            if "error" in reply:
                raise HostingError(f"A robot's process could not be started: {reply['error']}. Enter fewer robots.")
        except BaseException:
            self.stop()
            raise
        finally:
            for descriptor in descriptors:
                os.close(descriptor)
        self.pid = reply["pid"]

    def cpu_seconds(self) -> float:
        with suppress(OSError):
            return time.clock_gettime(~self.pid << 3 | 2)  # the clock of all its threads
        return 0.0

    def is_asleep(self) -> bool:
        """Waiting for its supervisor is not sleep. If that was idle, and the robot has not run since, it is not."""
        cpu = self.cpu_seconds()
        with suppress(OSError):
            if is_at_work(Path(f"/proc/{self._server.process.pid}")):
                return False
        return super().is_asleep() and self.cpu_seconds() == cpu

    def stop(self) -> Ending:
        has_ended = self.box.has_ended
        try:
            ending = Ending(**self._server.ask({"stop": self._key, "has_ended": has_ended}).get("ending", {}))
        except ProcessKilledError:  # and the robot with it
            ending = Ending(our_fault=_SERVER_GONE, put_back=self.workspace.close(has_ended))
        finally:
            self.bell.close()
            del self.box, self.memory
        self.workspace.close(has_ended)  # if it never started
        return ending
