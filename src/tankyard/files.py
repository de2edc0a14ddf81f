"""Writing a file whole or not at all, and removing folders that a robot has had its way with."""

import itertools
import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tankyard.errors import WriteError


def write_whole(path: str | os.PathLike[str], content: bytes) -> None:
    """If it fails or is stopped, what was at `path` is still there."""
    with replacing(path) as draft:
        draft.write_bytes(content)


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Where to write a file that takes the place of `path` once the block has ended well."""
    try:
        if os.path.exists(path) and not os.path.isfile(path):  # noqa: PTH110, PTH113 (such as /dev/stdout)
            yield Path(path)
            return
        target = Path(path).resolve()
        draft = target.with_name(f".tankyard-{os.urandom(8).hex()}")
        try:
            yield draft
            if target.exists():
                target.open("ab").close()  # a read-only file is not ours to replace
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            with suppress(OSError):
                draft.unlink()
    except (BrokenPipeError, WriteError):
        raise
    except OSError as error:
        raise WriteError(path, error) from None


def remove_tree(top: str | os.PathLike[str]) -> None:
    """As much as can be removed. Unlike `shutil.rmtree`, at any depth: each subfolder is first moved up to the top."""
    fresh_names = (f"{os.urandom(8).hex()}-{number}" for number in itertools.count())
    folders = [Path(top)]
    while folders:
        folder = folders.pop()
        with suppress(OSError):
            for entry in list(os.scandir(folder)):
                with suppress(OSError):
                    if entry.is_dir(follow_symlinks=False):
                        Path(entry).chmod(stat.S_IRWXU)
                        folders.append(Path(entry).rename(Path(top, next(fresh_names))))
                    else:
                        Path(entry).unlink()
            folder.rmdir()
    with suppress(OSError):
        Path(top).rmdir()


@contextmanager
def temporary_folder(inside: Path | None = None) -> Iterator[Path]:
    folder = Path(tempfile.mkdtemp(prefix="tankyard-", dir=inside)).resolve()
    try:
        yield folder
    finally:
        remove_tree(folder)


def can_be_searched(path: Path) -> bool:
    return path.is_dir() and os.access(path, os.R_OK | os.X_OK)
