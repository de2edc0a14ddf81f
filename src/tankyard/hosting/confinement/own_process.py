"""A robot in a process of its own, unconfined, by means that Linux, macOS and Windows all have."""

import json
import mmap
import os
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import tankyard
from tankyard.hosting.host import Ending, Host
from tankyard.hosting.saving.workspace import Workspace, open_for_writing
from tankyard.protocol.handover import Bell, SocketBell
from tankyard.protocol.mailbox import Layout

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
    return [sys.executable, "-P", "-c", start, str(Path(tankyard.__file__).parents[1])]


def describe_exit(status: int) -> str:
    """`status` is an exit code, or a signal's number negated."""
    if status < 0:
        return f"its process crashed ({signal.strsignal(-status)})"
    return f"its process exited with status {status}"


def is_at_work(thread: Path) -> bool:
    """Whether the thread with this folder in /proc is running, or waiting only for a processor or a disk."""
    return (thread / "stat").read_bytes().rpartition(b") ")[2][:1] in b"RD"


@contextmanager
def _without_ctrl_c() -> Iterator[None]:
    """For processes that are started meanwhile. They stay in our group, so that Ctrl-Z stops them with us."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


class RemoteHost(Host):
    """A robot that runs beside the engine: `call` only rings its bell."""

    bell: Bell
    pid: int
    warm_up_seconds = 0.0
    """CPU time, in all, by which its first slow turns may pass their allowance."""

    def __init__(self, memory: mmap.mmap, layout: Layout, setup: dict[str, Any]) -> None:
        super().__init__(memory, layout, setup)
        self.workspace, self._data_dir = Workspace.make(), setup["data_dir"]

    def is_saving(self) -> bool:
        return any(Path(path).is_relative_to(self._data_dir) for path in open_for_writing(self.pid, appending=True))

    def cpu_seconds(self) -> float:
        raise NotImplementedError

    def is_asleep(self) -> bool:
        """Whether all of its threads wait for something other than a processor."""
        with suppress(OSError):
            return not any(map(is_at_work, self.own_threads()))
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
            start |= {"workspace": str(self.workspace.folder), "data_dir": setup["data_dir"]}
            stack.enter_context(_without_ctrl_c())
            self._process = subprocess.Popen(
                python_command("tankyard.hosting.confinement.unconfined"),
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env=os.environ | ROBOT_ENVIRONMENT,
                pass_fds=shared,
                bufsize=0,
            )
            if sys.platform == "win32":
                start["socket"] = theirs.share(self._process.pid).hex()
            assert self._process.stdin
            with suppress(BrokenPipeError):  # it has gone, which waiting for it will show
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

    def stop(self) -> Ending:
        import psutil

        unfinished = {}
        with self._process:
            try:
                if not self.box.has_ended:
                    with suppress(psutil.Error):
                        self._watched.suspend()
                        unfinished = open_for_writing(self.pid)
            finally:
                self._process.kill()
        self.bell.close()
        del self.box, self.memory
        return Ending(self._process.returncode, put_back=self.workspace.close(False, unfinished))
