"""Ending a robot as Python ends a program, so that what it has written reaches its files."""

import atexit
import gc
import io
import sys
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from types import ModuleType
from typing import Any

from tankyard.robot.runtime.garbage import collect_garbage

_JOIN_SECONDS = 2.0
_ARCHIVES = {"shelve": "Shelf", "zipfile": "ZipFile", "tarfile": "TarFile"}


def end_program(own_modules: Iterable[ModuleType]) -> bool:
    """In a robot's own process. Return False if one of its threads may be in the midst of writing.

    The interpreter's own exit would take longer than a short battle, and wait for ever for a thread that loops.
    """
    for call in reversed(threading._threading_atexits):  # type: ignore[attr-defined]  # this ends pools of threads
        call()
    deadline = time.monotonic() + _JOIN_SECONDS
    for thread in threading.enumerate():
        if not thread.daemon and thread is not threading.current_thread():
            thread.join(deadline - time.monotonic())
    atexit._run_exitfuncs()
    in_use = _files_of_other_threads()
    if in_use is None:
        for module in own_modules:  # so that a zip or a shelf is finalised before its file is closed
            vars(module).clear()
        collect_garbage()
    objects = gc.get_objects()
    for file in *(_archives(objects) if in_use is not None else ()), *_outermost(_open_files(objects)):
        if not any(file is each for each in in_use or ()):
            _close(file)
    return in_use is None


def _close(file: io.IOBase) -> None:
    try:
        file.close()
    except Exception as error:
        print(f"tankyard: {getattr(file, 'name', 'A file')} could not be finished: {error}")


def _archives(objects: Iterable[Any]) -> list[Any]:
    """What is finished only when it is closed, for when a thread may still need the modules that hold it."""
    kinds = {getattr(sys.modules.get(module), name, None) for module, name in _ARCHIVES.items()}
    return [each for each in objects if any(kind in type(each).__mro__ for kind in kinds)]


def _open_files(objects: Iterable[object]) -> list[io.IOBase]:
    found = []
    for each in objects:
        # `isinstance` would ask each object for its class, and run code of a library's or the robot's.
        if io.IOBase.__base__ in type(each).__mro__:
            with suppress(Exception):
                if not each.closed and each.writable() and each.fileno() > 2:  # type: ignore[attr-defined]
                    found.append(each)
    return found  # type: ignore[return-value]


def _outermost(files: list[io.IOBase]) -> list[io.IOBase]:
    """Leaving out those that another writes through, as text does through a buffer."""
    inner = {id(getattr(file, name, None)) for file in files for name in ("buffer", "raw", "fileobj", "_fp")}
    return [file for file in files if id(file) not in inner]


def _files_of_other_threads() -> list[object] | None:
    """None if the robot has no other thread."""
    threads = [each for each in threading.enumerate() if type(each).__name__ != "_DummyThread"]
    if len(threads) < 2:
        return None
    held: list[object] = []
    for thread in threads:
        frame = None if thread is threading.current_thread() else sys._current_frames().get(thread.ident or 0)
        while frame:
            held += frame.f_locals.values()
            frame = frame.f_back
    return held
