"""A robot in a confined process of its own: the engine's side. Linux only."""

import atexit
import itertools
import json
import os
import site
import socket
import subprocess
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from tankyard.errors import ConfinementError, HostingError, ProcessKilledError
from tankyard.hosting.confinement.base import Ending, ProcessConfinement
from tankyard.hosting.confinement.own_process import ROBOT_ENVIRONMENT, python_command
from tankyard.hosting.confinement.robots_process import PRELOAD_VARIABLE
from tankyard.hosting.runtimes.python import machine_calls
from tankyard.protocol.mailbox import Layout
from tankyard.system import system
from tankyard.system.base import ProcessWatch
from tankyard.system.linux import LinuxWatch, state_of

_KEPT_VARIABLES = ("LD_LIBRARY_PATH", "PYTHONHOME", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
_ids = itertools.count()


class _ForkServer:
    """The engine's line to `fork_server`."""

    def __init__(self, preload: str) -> None:
        self.socket, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        kept = {name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ}
        kept[PRELOAD_VARIABLE] = preload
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
        raise ProcessKilledError(f"the process that starts robots {system.describe_exit(self.process.wait())}")

    def close(self) -> None:
        self.socket.close()
        self.process.wait()


_servers: dict[str, _ForkServer] = {}  # by what each has preloaded, which would count against others' memory limits
_server_lock = threading.Lock()


def _running_server(preload: str = "") -> _ForkServer:
    """Start the fork server if it is not running, without waiting for it."""
    with _server_lock:
        if preload not in _servers or _servers[preload].process.poll() is not None:
            _servers[preload] = _ForkServer(preload)
        return _servers[preload]


def _forget_servers() -> None:
    """A forked copy of the engine, such as a pool's worker, starts servers of its own."""
    global _server_lock
    while _servers:
        server = _servers.popitem()[1]
        server.socket.close()
        server.process.returncode = 0  # it is not this process's child
    _server_lock = threading.Lock()


def _close_servers() -> None:
    for server in _servers.values():
        server.close()


os.register_at_fork(after_in_child=_forget_servers)
atexit.register(_close_servers)


class _Watch(LinuxWatch):
    server_pid: int

    def is_asleep(self) -> bool:
        """Waiting for its supervisor is not sleep. If that was idle, and the robot has not run since, it is not."""
        cpu = self.cpu_seconds()
        with suppress(OSError):
            if state_of(Path(f"/proc/{self.server_pid}")) in "RD":
                return False
        return super().is_asleep() and self.cpu_seconds() == cpu


class LinuxSandbox(ProcessConfinement):
    _server: _ForkServer | None = None

    @classmethod
    def problem(cls) -> str | None:
        with suppress(ProcessKilledError):
            return _running_server().problem()
        return _running_server().problem()

    @classmethod
    def warm_up(cls) -> None:
        _running_server()

    def _start(self, layout: Layout) -> ProcessWatch:
        self._server, self._key = _running_server(self._launch.preload), str(next(_ids))
        if problem := self._server.problem():
            raise ConfinementError(f"This system cannot confine robots: {problem}.")
        with suppress(OSError):  # in a read-only home, only a robot that uses the folder fails
            Path(self._setup.data_dir).mkdir(parents=True, exist_ok=True)
        request = {
            "start": self._key,
            "layout": layout,
            "readable": [str(path) for path in self._launch.readable],
            "data_dir": self._setup.data_dir,
            "machine_code": self._launch.program.options.get(machine_calls.OPTION, {}),
            "is_warm": bool(self._setup.data_root),
            "data_quota": self._setup.data_quota,
            "workspace": str(self._workspace.folder),
            "memory_limit": self._launch.memory_limit,
        }
        reply = self._server.ask(request, self._hand_over.tokens)
        if "error" in reply:
            raise HostingError(f"A robot's process could not be started: {reply['error']}. Enter fewer robots.")
        watch = _Watch(reply["pid"], self._launch.unclocked_threads)
        watch.server_pid = self._server.process.pid
        return watch

    def _stop(self, has_ended: bool) -> Ending:
        try:
            if self._server and (ending := self._server.ask({"stop": self._key, "has_ended": has_ended}).get("ending")):
                return Ending(**ending)
        except ProcessKilledError as error:  # and the robot with it
            return Ending(our_fault=error.what, put_back=self._workspace.close(has_ended)[0])
        self._workspace.close(has_ended)  # it never started
        return Ending()
