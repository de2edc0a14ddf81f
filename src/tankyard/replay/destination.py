"""The file that a replay is recorded to. One recording has it at a time, and an earlier replay stays to the end."""

import os
import sys
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO

from tankyard.replay.errors import ReplayError, UnsavedError

if sys.platform != "win32":
    import fcntl

MAGIC = b"\x89TANKYARD\r\n"
OTHER_FORMATS = ".gif", ".html", ".htm", ".mp4", ".mov", ".avi", ".webm", ".mkv", ".png", ".jpg"
"""What people hope to get by naming a file so."""
_BUFFER_BYTES = 1 << 18

StrPath = str | os.PathLike[str]


class Destination:
    """`file` is always a new one, so two recordings can never mix. It is `path`, or if that exists, `path`.part."""

    def __init__(self, path: StrPath) -> None:
        self._name = path
        self._target = self._draft = Path(os.path.realpath(path))
        try:
            with ExitStack() as held:
                if self._target.is_char_device():  # such as /dev/null
                    self.file: IO[bytes] = self._target.open("w+b")
                    self._held = None
                    return
                if self._target.exists():
                    _claim(held.enter_context(self._target.open("r+b")), path)
                    self._draft = self._target.with_name(f"{self._target.name}.part")
                    if self._draft.exists():  # left by a recording that was killed
                        check_writable(self._draft)
                        self._draft.unlink()
                self.file = held.enter_context(self._draft.open("x+b", _BUFFER_BYTES))
                _claim(self.file, path)
                self._identity = os.fstat(self.file.fileno())
                self._held = held.pop_all()
        except FileExistsError:
            raise _in_use(path) from None
        except OSError as error:
            raise UnsavedError.of(path, error) from None

    @property
    def replaces(self) -> bool:
        return self._draft != self._target

    def close(self, *, keep: bool) -> None:
        """Put the recording in its place, or remove it."""
        if self._held is None:
            self.file.close()
            return
        try:
            if keep:
                self.file.flush()
                if not self._is_ours():
                    raise UnsavedError(f"{self._draft} was moved or replaced as it was recorded. Record it again.")
                if sys.platform == "win32":  # it cannot rename an open file
                    self._held.close()
                self._draft.replace(self._target)
        except OSError as error:
            keep = False
            raise UnsavedError.of(self._name, error) from None
        finally:
            with suppress(OSError):  # closing tries once more to write what failed
                self._held.close()
            with suppress(OSError):
                if not keep and self._is_ours():
                    self._draft.unlink()

    def _is_ours(self) -> bool:
        return self._draft.exists() and os.path.samestat(self._identity, self._draft.stat())


def check_writable(path: StrPath) -> None:
    """Refuse a place where a replay cannot be written, or where it would replace something other than a replay."""
    if (suffix := Path(path).suffix.lower()) in OTHER_FORMATS:
        raise ReplayError(
            f"A recording is a replay, and not a {suffix} file. Record to a name such as duel.replay, and then make "
            "a clip or a page of it with `tankyard view duel.replay --gif duel.gif` or `--html duel.html`."
        )
    target = Path(os.path.realpath(path))
    try:
        if target.is_char_device():
            return
        if target.exists():
            with target.open("r+b") as file:
                _claim(file, path)
        tempfile.TemporaryFile(dir=target.parent).close()
    except OSError as error:
        raise UnsavedError.of(path, error) from None


def _claim(file: IO[bytes], path: StrPath) -> None:
    """Have this replay to ourselves until it is closed. Windows sees to that by itself."""
    if sys.platform != "win32":
        with suppress(OSError):  # some network disks have no locks
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise _in_use(path) from None
    if not MAGIC.startswith(file.read(len(MAGIC))):
        raise ReplayError(f"{path} exists and is not a replay, so it is left alone. Record under another name.")


def _in_use(path: StrPath) -> ReplayError:
    return ReplayError(f"Another recording is being made to {path}. Record under another name, or wait for it to end.")
