"""Saying so when a script holds its world still for long. One that reads nothing cannot be told from a slow one."""

import sys
import threading
import time
import traceback
import warnings
from typing import Any

from tankyard.errors import TankyardWarning
from tankyard.world.checks import is_users
from tankyard.world.physics import calling

PATIENCE = 10.0  # s of real time

_turns: dict[Any, tuple[float, int]] = {}  # for each script that has the turn: since when, and in which thread
_watcher: threading.Thread | None = None
_starting = threading.Lock()


def begin_turn(script: Any) -> None:
    global _watcher
    _turns[script] = time.monotonic(), threading.get_ident()
    with _starting:
        if _watcher is None or not _watcher.is_alive():  # a fork leaves no threads
            _watcher = threading.Thread(target=_watch, name="world stalls", daemon=True)
            _watcher.start()


def end_turn(script: Any) -> None:
    _turns.pop(script, None)


def _watch() -> None:
    global _watcher
    while True:
        time.sleep(PATIENCE / 10)
        _warn_of_stalls()
        with _starting:
            if not _turns:
                _watcher = None
                return


def _warn_of_stalls() -> None:
    for script, (began, thread) in _turns.copy().items():
        stack = traceback.extract_stack(sys._current_frames().get(thread))
        if any(each.filename == calling.__file__ for each in stack):  # its first sense is being compiled
            if script in _turns:
                _turns[script] = time.monotonic(), thread
        elif time.monotonic() - began > PATIENCE:
            end_turn(script)  # once is enough
            lines = [f" It is at {each.filename}, line {each.lineno}." for each in stack if is_users(each.filename)]
            warnings.warn(
                f"{script} has held its world still for {PATIENCE:g} s.{lines[0] if lines else ''} "
                "Time passes only while a script waits: put self.wait(0.1) in its loop.",
                TankyardWarning,
                stacklevel=1,
            )
