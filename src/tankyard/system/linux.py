"""Linux."""

import fcntl
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from tankyard.system import libc
from tankyard.system.base import ProcessWatch
from tankyard.system.posix import Posix

# Pythons that were built for old systems, as conda's and uv's are, lack these names and `os.memfd_create`.
_MFD_CLOEXEC, _MFD_ALLOW_SEALING = 1, 2
_F_ADD_SEALS, _SEAL_SEAL, _SEAL_SHRINK, _SEAL_GROW = 1033, 1, 2, 4
_THREAD_NAME_LENGTH = 15


def _read(path: str) -> bytes:
    """One of the small files in /proc. They are read so often that `Path` would cost more than the reading."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        return os.read(descriptor, 4096)
    finally:
        os.close(descriptor)


def state_of(thread: Path | str) -> str:
    """By its folder in /proc: R if it runs or waits for a processor, D for a disk, T if it is stopped."""
    return chr(_read(f"{thread}/stat").rpartition(b") ")[2][0])


class LinuxWatch(ProcessWatch):
    clock_step = 0.0

    def __init__(self, pid: int, unclocked_threads: Sequence[str] = ()) -> None:
        self.pid = pid
        self._unclocked_names = [name[:_THREAD_NAME_LENGTH].encode() + b"\n" for name in unclocked_threads]
        self._unclocked: list[str] = []

    def cpu_seconds(self) -> float:
        with suppress(OSError):
            return time.clock_gettime(~self.pid << 3 | 2) - self._unclocked_seconds()  # the clock of all its threads
        return 0.0

    def _unclocked_seconds(self) -> float:
        with suppress(OSError, ValueError):
            if len(self._unclocked) < len(self._unclocked_names):
                # The oldest of each name is the runtime's own: a robot's threads come later, whatever it calls them.
                by_name = {_read(f"{thread}/comm"): thread for thread in reversed(self._threads())}
                self._unclocked = [by_name[name] for name in self._unclocked_names if name in by_name]
            return sum(int(_read(f"{thread}/schedstat").partition(b" ")[0]) for thread in self._unclocked) / 1e9
        return 0.0

    def is_asleep(self) -> bool:
        with suppress(OSError, IndexError):
            return not any(state_of(thread) in "RD" for thread in self._threads() if thread not in self._unclocked)
        return False  # a thread has just ended

    def _threads(self) -> list[str]:
        folder = f"/proc/{self.pid}/task"
        return [f"{folder}/{name}" for name in os.listdir(folder)]  # noqa: PTH208


class Linux(Posix):
    watch = LinuxWatch

    def _memory_file(self, size: int) -> int:
        memory_file = libc.call("memfd_create", b"tankyard-mailbox", _MFD_CLOEXEC | _MFD_ALLOW_SEALING)
        os.ftruncate(memory_file, size)
        # A robot that could shrink this memory would crash the engine when it next read there.
        fcntl.fcntl(memory_file, _F_ADD_SEALS, _SEAL_SHRINK | _SEAL_GROW | _SEAL_SEAL)
        return memory_file

    def usable_cores(self) -> list[int]:
        return sorted(os.sched_getaffinity(0))

    def keep_to_cores(self, pid: int, cores: Sequence[int]) -> None:
        with suppress(OSError):
            os.sched_setaffinity(pid, cores)
