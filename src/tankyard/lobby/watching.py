"""Noticing that robots' files have changed."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from watchfiles import watch

# Nothing is reported from a network drive, or from a folder that has no robot yet.
_LONGEST_WAIT_MS = 2000
_QUIET_MS = 150  # lets an editor finish writing

Stamp = dict[Path, tuple[int, int]]


def stamp_of(*places: Path) -> Stamp:
    """What changes when a robot's code is saved: the time and size of each of its files."""
    stamp = {}
    for file in (file for place in places for file in (_python_files(place) if place.is_dir() else [place])):
        with suppress(OSError):  # a dangling link, such as an editor's lock
            status = file.stat()
            stamp[file] = status.st_mtime_ns, status.st_size
    return stamp


def times_to_look(folders: Callable[[], set[Path]], stop: threading.Event) -> Iterator[None]:
    """Yield at once, and then whenever the folders may have changed. What lies below them is not watched."""
    yield
    while not stop.is_set():
        try:
            watched = folders()
            for _ in watch(
                *watched,
                recursive=False,
                watch_filter=None,
                step=_QUIET_MS,
                rust_timeout=_LONGEST_WAIT_MS,
                yield_on_timeout=True,
                stop_event=stop,
            ):
                yield
                if folders() != watched:
                    break
        except (OSError, UnicodeError, RuntimeError):  # a folder is gone, watches have run out, or a name is not UTF-8
            if not stop.wait(_LONGEST_WAIT_MS / 1000):
                yield


def _python_files(robot: Path) -> Iterator[Path]:
    for folder, below, names in os.walk(robot):
        if "pyvenv.cfg" in names and Path(folder) != robot:
            below.clear()
        else:
            below[:] = [name for name in below if not name.startswith(".")]
            yield from (Path(folder, name) for name in names if name.endswith(".py"))
