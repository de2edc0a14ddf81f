"""A robot in a process of its own, unconfined, by means that Linux, macOS and Windows all have."""

import json
import mmap
import os
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from tankyard.hosting.bell import Bell, SocketBell
from tankyard.hosting.host import Host
from tankyard.robot.mailbox import Layout

ROBOT_ENVIRONMENT = {
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "OPENBLAS_NUM_THREADS": "1",  # a pool of threads would spin on the robot's clock
    "OMP_NUM_THREADS": "1",
    "MALLOC_ARENA_MAX": "2",  # each arena reserves 64 MB of the memory limit
}


def python_command(module: str) -> list[str]:
    """Runs a module's `main` on this very copy of tankyard, without the working folder on the import path."""
    find_this_copy = "sys.path.insert(0, sys.argv.pop()); import tankyard; sys.path.append(sys.path.pop(0))"
    start = f"import sys; {find_this_copy}; from {module} import main; main()"
    return [sys.executable, "-P", "-c", start, str(Path(__file__).parents[2])]


def describe_exit(status: int) -> str:
    """`status` is an exit code, or a signal's number negated."""
    import signal

    if status < 0:
        return f"its process crashed ({signal.strsignal(-status)})"
    return f"its process exited with status {status}"


class RemoteHost(Host):
    """A robot that runs beside the engine: `call` only rings its bell."""

    bell: Bell
    pid: int
    warm_up_seconds = 0.0
    """CPU time, in all, by which its first slow turns may pass their allowance."""

    def cpu_seconds(self) -> float:
        raise NotImplementedError

    def is_asleep(self) -> bool:
        """Whether all of its threads wait for something other than a processor."""
        with suppress(OSError):
            states = ((thread / "stat").read_bytes().rpartition(b") ")[2][:1] for thread in self.own_threads())
            return not any(state in b"RD" for state in states)
        return False  # a thread has just ended

    def own_threads(self) -> list[Path]:
        """Oldest first. Linux only."""
        return list(Path(f"/proc/{self.pid}/task").iterdir())


class ProcessHost(RemoteHost):
    def __init__(self, layout: Layout, setup: dict[str, Any]) -> None:
        import psutil

        ours, theirs = socket.socketpair()
        with theirs, ExitStack() as stack:
            start: dict[str, Any] = {"layout": layout}
            if sys.platform == "win32":
                start["memory"], shared = f"tankyard-{os.urandom(16).hex()}", []
                memory = mmap.mmap(-1, layout.size, tagname=start["memory"])
            else:
                file = stack.enter_context(tempfile.TemporaryFile())
                file.truncate(layout.size)
                memory = mmap.mmap(file.fileno(), layout.size)
                start["memory"], start["socket"] = shared = [file.fileno(), theirs.fileno()]
            super().__init__(memory, layout, setup)
            self._process = subprocess.Popen(
                python_command("tankyard.hosting.child"),
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env=os.environ | ROBOT_ENVIRONMENT,
                pass_fds=shared,
                start_new_session=True,  # Ctrl-C is the engine's to handle
                bufsize=0,
            )
            if sys.platform == "win32":
                start["socket"] = theirs.share(self._process.pid).hex()
            assert self._process.stdin
            self._process.stdin.write(json.dumps(start).encode() + b"\n")
        self.pid = self._process.pid
        self._watched = psutil.Process(self.pid)
        self.bell = SocketBell(ours)
        self.call = self.bell.ring

    def cpu_seconds(self) -> float:
        import psutil

        with suppress(psutil.Error):
            return sum(self._watched.cpu_times()[:2])
        return 0.0

    def is_asleep(self) -> bool:
        import psutil

        if sys.platform == "linux":
            return super().is_asleep()
        with suppress(psutil.Error):
            return self._watched.status() not in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
        return True

    def stop(self) -> str | None:
        with self._process:
            self._process.kill()
        self.bell.close()
        del self.box, self.memory
        return describe_exit(self._process.returncode)
