"""What tankyard needs of an operating system, and as much of it as can be written for all."""

import mmap
import os
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from types import FrameType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from subprocess import Popen

Token = Any
"""JSON that stands for something that two processes share: a descriptor, or a name."""


class Channel(ABC):
    """One end of some shared memory, and of a way for each of two processes to wake the other."""

    memory: mmap.mmap
    sleep_handle: int
    wake_handle: int
    """These two are for the system's kernels."""
    tokens: Sequence[Token] = ()
    """From which the other process opens its end."""

    @abstractmethod
    def wake(self) -> None: ...

    @abstractmethod
    def sleep(self, seconds: float | None) -> None:
        """Until it is woken, or that long. It may return sooner, and raises `EOFError` if the other has gone."""

    @abstractmethod
    def join(self, pid: int) -> None:
        """The other process has been started, and has its tokens."""

    @abstractmethod
    def close(self) -> None: ...


class ProcessWatch:
    """How another process spends its time."""

    clock_step = 0.016
    """By how much a reading of its CPU time may be off."""
    _IDLE_LASTS_SECONDS, _STALLED_SECONDS = 0.05, 1.0

    def __init__(self, pid: int, unclocked_threads: Sequence[str] = ()) -> None:
        self.pid = pid
        self._process: Any = None
        self._cpu = self._idle = 0.0
        self._worked_at = self._idle_at = time.monotonic()

    def cpu_seconds(self) -> float:
        import psutil

        with suppress(psutil.Error):
            self._process = self._process or psutil.Process(self.pid)
            if (cpu := sum(self._process.cpu_times()[:2])) != self._cpu:
                self._cpu, self._worked_at = cpu, time.monotonic()
        return self._cpu

    def is_asleep(self) -> bool:
        """Whether time in which it does not work is its own doing, and not for lack of a processor.

        Windows and macOS call a sleeping process running. But none waits for a processor while one is idle.
        """
        import psutil

        now, idle = time.monotonic(), psutil.cpu_times().idle
        if idle != self._idle:
            self._idle, self._idle_at = idle, now
        return now - self._idle_at < self._IDLE_LASTS_SECONDS or now - self._worked_at > self._STALLED_SECONDS


class System(ABC):
    watch = ProcessWatch
    can_fork = False
    give_way: Callable[[], object]
    """Lets another process have this processor."""

    @abstractmethod
    def make_channel(self, size: int) -> Channel: ...

    @abstractmethod
    def open_channel(self, size: int, tokens: Sequence[Token]) -> Channel: ...

    @abstractmethod
    def start_process(self, command: Sequence[str], tokens: Sequence[Token] = (), **options: Any) -> "Popen[bytes]":
        """One that Ctrl-C does not reach, as that is ours to handle. It must call `take_signals`."""

    @abstractmethod
    def take_signals(self, on_stop: Callable[[int], object]) -> None:
        """`on_stop` is called with the number of a signal that asks this process to end."""

    @abstractmethod
    def lifeline(self, parent: int) -> Callable[[], object]:
        """A function that returns when our parent has ended. Our standard input must be a pipe from it."""

    @abstractmethod
    def sample_work(self, note: Callable[[FrameType | None], object], seconds: float) -> None:
        """From now on, call `note` that often with where the main thread is at work."""

    @abstractmethod
    def describe_exit(self, status: int) -> str: ...

    @abstractmethod
    def may_be_a_kill(self, status: int) -> bool:
        """Whether a system or a person ends a process so. Any other end is of its own doing."""

    @abstractmethod
    def quote(self, argument: object) -> str:
        """For a command that the user is to copy into a terminal."""

    def usable_cores(self) -> list[int]:
        return list(range(os.cpu_count() or 1))

    def keep_to_cores(self, pid: int, cores: Sequence[int]) -> None:  # noqa: B027
        """Where that is known to help."""
