"""A value whose copies in child processes keep up with it.

An asynchronous vector has its environments in other processes, so an assignment here would never reach them. Once a
process has been started, each new value is also written to a file, which the copies look at whenever they are read.
"""

import atexit
import functools
import multiprocessing.context
import os
import pickle
import secrets
import tempfile
import weakref
from contextvars import ContextVar
from pathlib import Path
from typing import Any, Generic, TypeVar

import cloudpickle  # type: ignore[import-untyped]

from tankyard.errors import SettingError
from tankyard.files import remove_tree, write_whole

T = TypeVar("T")

_alive: "weakref.WeakSet[Followed[Any]]" = weakref.WeakSet()
_is_publishing = ContextVar("is_publishing", default=False)


class Followed(Generic[T]):
    """Any other copy, such as one that was pickled to disk, is on its own. So is one that has been assigned to."""

    def __init__(self, value: T, what: str) -> None:
        self._value, self._what = value, what
        self._file: Path | None = None  # beside it is one whose size counts the assignments
        self._writer = self._revision = 0
        _alive.add(self)

    def get(self) -> T:
        if self._file and self._writer != os.getpid():
            self._catch_up(self._file)
        return self._value

    def set(self, value: T) -> None:
        if self._writer != os.getpid():
            self._file = None
        if self._file:
            write_whole(self._file, self._pickled(value))
            with self._file.with_suffix(".count").open("ab") as count:
                count.write(b".")
            self._revision += 1
        self._value = value

    def _pickled(self, value: T) -> bytes:
        """A failure is for the copies to raise: the process that was started may have none."""
        token = _is_publishing.set(True)
        try:
            return bytes(cloudpickle.dumps(value))
        except Exception as error:
            return pickle.dumps(SettingError(f"{self._what} cannot be sent to an environment's process ({error})."))
        finally:
            _is_publishing.reset(token)

    def _catch_up(self, file: Path) -> None:
        try:
            if (revision := file.with_suffix(".count").stat().st_size) == self._revision:
                return
            value = pickle.loads(file.read_bytes())
        except FileNotFoundError:  # there has been no assignment, or the writer has ended
            return
        if isinstance(value, SettingError):
            raise value
        self._value, self._revision = value, revision

    def _expect_followers(self) -> None:
        if not self._file:
            self._writer, self._revision = os.getpid(), 0
            self._file = _private_folder(self._writer) / secrets.token_hex(8)

    def __getstate__(self) -> dict[str, Any]:
        if _is_publishing.get() or multiprocessing.context.get_spawning_popen():
            self._expect_followers()
            return vars(self)
        return vars(self) | {"_file": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        _alive.add(self)


@functools.cache
def _private_folder(process: int) -> Path:
    folder = Path(tempfile.mkdtemp(prefix="tankyard-"))
    atexit.register(lambda: remove_tree(folder) if os.getpid() == process else None)
    return folder


def _before_fork() -> None:
    for each in list(_alive):
        each._expect_followers()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork)
