"""An unconfined robot's process. It has no supervisor, so it keeps its own journal."""

import json
import mmap
import os
import signal
import socket
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from tankyard.hosting import child
from tankyard.hosting.runtimes.python.ending import LIFELINE
from tankyard.hosting.saving.journal import Journal, key_of
from tankyard.hosting.saving.workspace import Workspace, open_for_writing
from tankyard.protocol.handover import SocketBell
from tankyard.protocol.mailbox import Layout
from tankyard.robot.mistakes import OTHER_THREAD


def main() -> None:
    """It finds its mailbox and its bell on standard input."""
    start = json.loads(sys.stdin.buffer.readline())
    workspace = Workspace(Path(start["workspace"]))
    if sys.platform == "win32":
        connection = socket.fromshare(bytes.fromhex(start["socket"]))
        memory = mmap.mmap(-1, start["layout"][-1], tagname=start["memory"])
    else:
        connection = socket.socket(fileno=start["socket"])
        memory = mmap.mmap(start["memory"], start["layout"][-1])
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the engine's to handle
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
        for ending in signal.SIGHUP, signal.SIGTERM:
            if signal.getsignal(ending) is not signal.SIG_IGN:
                signal.signal(ending, lambda number, _: _die(workspace, number))
    threading.Thread(target=_die_with_engine, args=[os.dup(0), workspace], name=LIFELINE, daemon=True).start()
    sys.stdin = open(os.devnull)  # noqa: PTH123, SIM115
    _keep_journal(workspace.journal, Path(start["data_dir"]))
    bell = SocketBell(connection)

    def end_turn() -> None:
        if threading.current_thread() is not threading.main_thread():
            raise RuntimeError(OTHER_THREAD)
        try:
            bell.ring()
            bell.wait(None)
        except (OSError, EOFError):
            _die(workspace)

    child.serve(memory, Layout(*start["layout"]), end_turn)


_in_journal = threading.local()
_dying = threading.Lock()


def _keep_journal(journal: Journal, data_dir: Path) -> None:
    def before_opening(event: str, arguments: tuple[Any, ...]) -> None:
        if event not in ("open", "tankyard.data_file") or isinstance(arguments[0], int) or vars(_in_journal):
            return
        flags = arguments[2] if event == "open" else os.O_RDWR
        _in_journal.is_busy = True
        try:
            with suppress(FileNotFoundError, NotADirectoryError, PermissionError, ValueError):
                name = os.fsdecode(arguments[0])
                if flags & (os.O_WRONLY | os.O_RDWR) or name.startswith(str(data_dir)):
                    _before_opening(journal, data_dir, Path(name).resolve(), flags)
        finally:
            del _in_journal.is_busy

    sys.addaudithook(before_opening)


def _before_opening(journal: Journal, data_dir: Path, path: Path, flags: int) -> None:
    if path.is_relative_to(data_dir) and path.is_file():
        journal.forget(key_of(path.stat()))  # we do not see files being closed
        if flags & (os.O_WRONLY | os.O_RDWR) and not flags & os.O_APPEND:
            journal.keep(str(path))


def _die_with_engine(lifeline: int, workspace: Workspace) -> None:
    os.read(lifeline, 1)
    _die(workspace)


def _die(workspace: Workspace, by_signal: int = 0) -> NoReturn:
    if not _dying.acquire(blocking=False):  # the other thread is at it
        threading.Event().wait(60)
    try:
        _in_journal.is_busy = True
        unfinished = open_for_writing(os.getpid())
        for descriptor in unfinished.values():
            with suppress(OSError):  # so that what the robot still writes goes nowhere
                os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
        workspace.close(False, unfinished)
        if by_signal:
            signal.signal(by_signal, signal.SIG_DFL)
            signal.raise_signal(by_signal)
    finally:
        os._exit(1)
