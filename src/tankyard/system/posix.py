"""macOS, and what Linux has in common with it."""

import mmap
import os
import select
import signal
from collections.abc import Callable, Sequence
from types import FrameType
from typing import TYPE_CHECKING, Any

from tankyard.system.base import Channel, System, Token

if TYPE_CHECKING:
    from subprocess import Popen

_STOPS = signal.SIGHUP, signal.SIGTERM


class _Pipes(Channel):
    def __init__(self, memory: mmap.mmap, read_end: int, write_end: int, tokens: Sequence[int] = ()) -> None:
        self.memory, self.sleep_handle, self.wake_handle, self.tokens = memory, read_end, write_end, tokens
        self._poll = select.poll()
        self._poll.register(read_end, select.POLLIN)

    def wake(self) -> None:
        os.write(self.wake_handle, b".")

    def sleep(self, seconds: float | None) -> None:
        if (seconds is None or self._poll.poll(seconds * 1000)) and not os.read(self.sleep_handle, 64):
            raise EOFError

    def join(self, pid: int) -> None:
        tokens, self.tokens = self.tokens, ()
        for descriptor in tokens:
            os.close(descriptor)

    def close(self) -> None:
        self.join(0)
        os.close(self.sleep_handle)
        os.close(self.wake_handle)


class Posix(System):
    can_fork = True
    give_way = staticmethod(os.sched_yield)

    def make_channel(self, size: int) -> Channel:
        memory_file = self._memory_file(size)
        (their_read, our_write), (our_read, their_write) = os.pipe(), os.pipe()
        for ours in our_read, our_write:
            os.set_blocking(ours, False)
        return _Pipes(mmap.mmap(memory_file, size), our_read, our_write, [their_write, their_read, memory_file])

    def _memory_file(self, size: int) -> int:
        import tempfile

        with tempfile.TemporaryFile() as file:
            file.truncate(size)
            return os.dup(file.fileno())

    def open_channel(self, size: int, tokens: Sequence[Token]) -> Channel:
        write_end, read_end, memory_file = tokens
        memory = mmap.mmap(memory_file, size)
        os.close(memory_file)
        for descriptor in read_end, write_end:  # or a program that the robot starts would keep them open
            os.set_inheritable(descriptor, False)
        return _Pipes(memory, read_end, write_end)

    def start_process(self, command: Sequence[str], tokens: Sequence[Token] = (), **options: Any) -> "Popen[bytes]":
        """It stays in our process group, so that Ctrl-Z stops it with us."""
        import subprocess

        before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, *_STOPS])
        try:
            return subprocess.Popen(command, pass_fds=tokens, **options)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)

    def take_signals(self, on_stop: Callable[[int], object]) -> None:
        """SIGINT stays blocked."""
        for number in _STOPS:
            if signal.getsignal(number) != signal.SIG_IGN:  # as under `nohup`
                signal.signal(number, lambda number, _: on_stop(number))
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOPS)

    def lifeline(self, parent: int) -> Callable[[], object]:
        pipe = os.dup(0)
        return lambda: os.read(pipe, 1)

    def sample_work(self, note: Callable[[FrameType | None], object], seconds: float) -> None:
        signal.signal(signal.SIGPROF, lambda _, frame: note(frame))
        signal.siginterrupt(signal.SIGPROF, False)  # a call that waits for the sandbox's supervisor must not fail
        signal.setitimer(signal.ITIMER_PROF, seconds, seconds)

    def describe_exit(self, status: int) -> str:
        """A signal's number is negated."""
        return f"crashed ({signal.strsignal(-status)})" if status < 0 else f"exited with status {status}"

    def may_be_a_kill(self, status: int) -> bool:
        return -status in (signal.SIGKILL, signal.SIGINT, signal.SIGQUIT, *_STOPS)

    def quote(self, argument: object) -> str:
        import shlex

        return shlex.quote(str(argument))
