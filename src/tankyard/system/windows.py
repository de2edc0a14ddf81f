"""Windows. In a virtual environment its python.exe is a launcher, so nothing here is shared by a child's id."""

import _thread
import ctypes
import math
import mmap
import os
import re
import sys
import threading
import time
from collections.abc import Callable, Sequence
from types import FrameType
from typing import TYPE_CHECKING, Any

from tankyard.system.base import Channel, System, Token

assert sys.platform == "win32"
if TYPE_CHECKING:
    from subprocess import Popen

import _winapi  # noqa: E402

_kernel32 = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel32.CreateEventW.restype = ctypes.c_void_p
_kernel32.SetEvent.argtypes = [ctypes.c_void_p]
_FIRST_CRASH_STATUS = 0xC0000000
_KILL_STATUSES = 1, 15, 0xFFFFFFFF, 0xC000013A  # from the task manager, psutil, PowerShell and a closed console


def _event(name: str) -> int:
    """Made, or opened if it is there. Waking one waiter resets it."""
    if handle := _kernel32.CreateEventW(None, False, False, name):
        return int(handle)
    raise ctypes.WinError(ctypes.get_last_error())


class _Events(Channel):
    def __init__(self, size: int, name: str, own: str, other: str) -> None:
        self.memory = mmap.mmap(-1, size, tagname=name)
        self.sleep_handle, self.wake_handle = _event(f"{name}-{own}"), _event(f"{name}-{other}")
        self.tokens = name, os.getpid()
        self._awaited = [self.sleep_handle]

    def wake(self) -> None:
        _kernel32.SetEvent(self.wake_handle)

    def sleep(self, seconds: float | None) -> None:
        milliseconds = _winapi.INFINITE if seconds is None else math.ceil(seconds * 1000)
        if _winapi.WaitForMultipleObjects(self._awaited, False, milliseconds) == _winapi.WAIT_OBJECT_0 + 1:
            raise EOFError

    def join(self, pid: int) -> None:
        self._awaited.append(_winapi.OpenProcess(_winapi.SYNCHRONIZE, False, pid))  # a launcher ends with its child

    def close(self) -> None:
        for handle in self.wake_handle, *self._awaited:
            _winapi.CloseHandle(handle)


class Windows(System):
    give_way = staticmethod(_kernel32.SwitchToThread)

    def make_channel(self, size: int) -> Channel:
        return _Events(size, f"tankyard-{os.urandom(16).hex()}", "engine", "robot")

    def open_channel(self, size: int, tokens: Sequence[Token]) -> Channel:
        channel = _Events(size, tokens[0], "robot", "engine")
        channel.join(tokens[1])
        return channel

    def start_process(self, command: Sequence[str], tokens: Sequence[Token] = (), **options: Any) -> "Popen[bytes]":
        """Ctrl-C is turned off in a new process group, and with a console of its own Ctrl-Break misses it too."""
        import subprocess

        flags = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
        return subprocess.Popen(command, creationflags=flags, **options)

    def take_signals(self, on_stop: Callable[[int], object]) -> None:
        """None reaches it."""

    def lifeline(self, parent: int) -> Callable[[], object]:
        """Not a read of standard input: while one waits, loading a library such as NumPy hangs."""
        handle = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, parent)
        return lambda: _winapi.WaitForSingleObject(handle, _winapi.INFINITE)

    def sample_work(self, note: Callable[[FrameType | None], object], seconds: float) -> None:
        main = threading.get_ident()

        def keep_sampling() -> None:
            while True:
                time.sleep(seconds)
                note(sys._current_frames().get(main))

        _thread.start_new_thread(keep_sampling, ())

    def describe_exit(self, status: int) -> str:
        return f"crashed (0x{status:08X})" if status >= _FIRST_CRASH_STATUS else f"exited with status {status}"

    def may_be_a_kill(self, status: int) -> bool:
        return status in _KILL_STATUSES

    def quote(self, argument: object) -> str:
        """Double quotes serve in cmd and in PowerShell. What either would expand inside them gets PowerShell's."""
        if re.search(r'["$`%!“”„]', word := str(argument)):
            return "'" + re.sub(r"['\u2018-\u201b]", r"\g<0>\g<0>", word) + "'"
        return word if re.fullmatch(r"[\w./:\\=+-]+", word) else '"' + re.sub(r"\\+$", r"\g<0>\g<0>", word) + '"'
