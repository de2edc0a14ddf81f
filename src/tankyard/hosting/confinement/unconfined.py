"""An unconfined robot's process. It has no supervisor, so it keeps its own journal."""

import _thread
import gc
import json
import os
import signal
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from tankyard.hosting.confinement.robots_process import preload, serve
from tankyard.hosting.runtimes.python import machine_calls
from tankyard.hosting.saving.journal import Journal, key_of
from tankyard.hosting.saving.workspace import Workspace, open_for_writing
from tankyard.protocol.mailbox import FLAGS_AT, Flags, Layout
from tankyard.system import system


def main() -> None:
    """It is one robot's process if it is told how to start, and otherwise a template for them."""
    if start := os.environ.pop("TANKYARD_START", ""):
        _run(*json.loads(start))
    from tankyard.hosting.confinement.template import serve_forks

    preload()
    gc.freeze()  # so that a robot's collector does not copy the pages that it shares with us
    serve_forks(lambda start: machine_calls.load(start[-1]), _run)


def _run(start: list[Any], tokens: list[Any]) -> NoReturn:
    sizes, engine, folder, data_dir, _ = start
    layout, workspace = Layout(*sizes), Workspace(Path(folder))
    channel = system.open_channel(layout.size, tokens)
    Flags.from_buffer(channel.memory, FLAGS_AT).pid = os.getpid()
    wait_for_engine_to_end = system.lifeline(engine)
    os.dup2(os.open(os.devnull, os.O_RDWR), 0)
    _thread.start_new_thread(lambda: (wait_for_engine_to_end(), _die(workspace)), ())
    system.take_signals(lambda number: _die(workspace, number))
    _keep_journal(workspace.journal, Path(data_dir))
    serve(channel, layout, lambda: _die(workspace))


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
            journal.keep(str(path), by_thread=threading.current_thread() is not threading.main_thread())


def _die(workspace: Workspace, by_signal: int = 0) -> NoReturn:
    if not _dying.acquire(blocking=False):  # the other thread is at it
        threading.Event().wait(60)
    try:
        _in_journal.is_busy = True
        unfinished = open_for_writing(os.getpid()) if workspace.journal.entries() else {}
        for descriptor in 1, 2, *unfinished.values():
            with suppress(OSError):  # so that what the robot still writes goes nowhere
                os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
        workspace.close(False, unfinished)
        if by_signal:
            signal.signal(by_signal, signal.SIG_DFL)
            signal.raise_signal(by_signal)
    finally:
        os._exit(1)
