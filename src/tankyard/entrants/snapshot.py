"""A robot as bytes: all that a battle needs of it, to be fingerprinted, stored and sent to workers."""

import functools
import hashlib
import io
import os
import pickle
import tempfile
from collections.abc import Collection
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from tankyard import samples
from tankyard.entrants.finding import bundled_side
from tankyard.entrants.saved_data import default_data_dir
from tankyard.entrants.sides import Member
from tankyard.errors import RobotLoadError
from tankyard.files import temporary_folder
from tankyard.hosting.archives import check_total, files_in, write_files
from tankyard.hosting.runtimes.registry import runtime_of
from tankyard.hosting.source import MAX_UNPACKED_FILES, PYTHON_LOADER, RobotSource
from tankyard.protocol import plain_data

MAX_DEPTH = 100
OWN_PATH = "<robot>"
"""Stands for a robot's path in stored text, because the same robot may be entered from anywhere."""

Files = dict[bytes, bytes]
"""Each path inside a folder to its content. A lone file has the empty path."""


class Contents(msgspec.Struct, frozen=True, omit_defaults=True):
    """One of `bundled`, `pickled` and `files` holds the code."""

    name: str | None
    params: str
    data: Files
    bundled: str | None = None
    pickled: bytes | None = None
    files: Files = {}
    file_name: bytes = b""
    loader: str = PYTHON_LOADER
    options: dict[str, Any] = {}


@dataclass(frozen=True)
class Package:
    source: RobotSource
    fingerprint: str
    """Changes with anything that could change the robot's play."""
    identity: str
    """What seeds are made from: the same on every machine, and whatever the robot has saved."""
    blob: bytes = field(repr=False)
    is_storable: bool = True
    """A pickle is not, since opening somebody's database must run no code."""
    without_data: str = ""
    """The fingerprint that it would have with no saved data."""


def digest(*parts: object) -> str:
    return hashlib.blake2b(msgspec.msgpack.encode(parts), digest_size=16).hexdigest()


def pack(robot: Member, leave_out: Collection[Path] = (), *, clean_data: bool = False) -> Package:
    """Read a robot. Later edits to its files do not reach the package."""
    source = robot.source
    try:
        data = {} if clean_data else saved_files(robot, leave_out)
        files, described = _code_of(source, leave_out)
    except OSError as error:
        raise RobotLoadError(f"{error.filename or source.label} cannot be read: {error.strerror}.") from None
    contents = Contents(robot.name, robot.encoded_params(), data)
    if source.path:
        if not files:
            raise RobotLoadError(f"{source.path} holds only links that lead out of it. Copy the files in.")
        contents = msgspec.structs.replace(
            contents,
            files=files,
            file_name=os.fsencode(Path(os.path.abspath(source.path)).name),  # noqa: PTH100 (a link keeps its suffix)
            loader=source.loader,
            options=dict(source.options),
        )
        code = version = digest(described, source.loader, contents.options)
    elif source.maker is _bundled_class(source.label):
        contents = msgspec.structs.replace(contents, bundled=source.label)
        code, version = source.label, _bundled_version()
    else:
        from tankyard.entrants.pickling import pickle_maker

        assert source.maker
        contents = msgspec.structs.replace(contents, pickled=pickle_maker(source.maker, source.label))
        code, version = source.label, digest(contents.pickled)
    identity = digest(code, contents.name, contents.params)
    blob = msgspec.msgpack.encode(contents)
    fingerprint, without_data = digest(identity, version, data), digest(identity, version, {})
    return Package(source, fingerprint, identity, blob, not contents.pickled, without_data)


def saved_files(robot: Member, leave_out: Collection[Path] = ()) -> Files:
    data_dir = Path(robot.data_dir or default_data_dir(robot.source))
    return read_files(data_dir, leave_out) if data_dir.is_dir() else {}


def _code_of(source: RobotSource, leave_out: Collection[Path]) -> tuple[Files, Files]:
    """The files to send, and those to fingerprint."""
    if archive := runtime_of(source).pack(source):  # it has the files' dates too, which must not count
        return {b"": archive}, files_in(io.BytesIO(archive), source.label)
    files = read_files(source.path, leave_out) if source.path else {}
    return files, files


def _bundled_class(class_name: str | None) -> Any:
    """None if there is none. The others are not loaded, as one of them needs NumPy."""
    for name, members in samples.BUNDLED.items():
        if class_name in (names := [member.partition(":")[2] for member in members]):
            return bundled_side(name).members[names.index(class_name)].source.maker
    return None


@functools.cache
def _bundled_version() -> str:
    return digest([path.read_text("utf-8") for path in sorted(Path(samples.__file__).parent.rglob("*.py"))])


def read_files(top: Path, leave_out: Collection[Path] = ()) -> Files:
    paths = _files_under(top, leave_out) if top.is_dir() else [top]
    check_total(len(paths), sum(path.stat().st_size for path in paths), top)
    names = {os.fsencode("/".join(path.relative_to(top).parts)): path for path in paths}
    return {name: names[name].read_bytes() for name in sorted(names)}


def _files_under(top: Path, leave_out: Collection[Path]) -> list[Path]:
    """A link that leads outside is left out: it would hand the robot a file that the sandbox denies it."""
    inside, found = top.resolve(), list[Path]()
    folders = [(top, 0)]
    while folders and len(found) <= MAX_UNPACKED_FILES:
        folder, depth = folders.pop()
        if depth > MAX_DEPTH:
            raise RobotLoadError(f"{top} has folders more than {MAX_DEPTH} deep. Remove them.")
        for entry in list(os.scandir(folder)):
            if entry.is_dir(follow_symlinks=False):
                if not entry.name.startswith(".") and entry.name != "__pycache__":
                    folders.append((Path(entry), depth + 1))
            elif entry.name != ".DS_Store" and os.path.isfile(entry):  # noqa: PTH113, SIM102 (it never raises)
                if (real := Path(entry).resolve()).is_relative_to(inside) and real not in leave_out:
                    found.append(Path(entry))
    return found


class Unpacked:
    """A package's code, written out once under `folder`, for any number of battles."""

    def __init__(self, blob: bytes, folder: Path) -> None:
        contents = msgspec.msgpack.decode(blob, type=Contents)
        self._folder = folder.resolve()
        self._data_roots: dict[int, Path] = {}
        self.path: Path | None = None
        if contents.files:
            self.path = Path(tempfile.mkdtemp(dir=self._folder), Path(os.fsdecode(contents.file_name)).name)
            write_files(contents.files, self.path)
        self.contents = msgspec.structs.replace(contents, files={})

    def entrant(self, cleanup: ExitStack, copy: int) -> Member:
        """The robot for one battle, with its own copy of its data. `copy` tells it from others of it in that battle."""
        contents = self.contents
        if copy not in self._data_roots:
            self._data_roots[copy] = Path(tempfile.mkdtemp(dir=self._folder))
        data_dir = cleanup.enter_context(temporary_folder(self._data_roots[copy])) / "data"  # it may lock or replace it
        data_dir.mkdir()
        write_files(contents.data, data_dir)
        return Member(self.source(), contents.name, plain_data.decode(contents.params), data_dir)

    def source(self) -> RobotSource:
        contents = self.contents
        if self.path:
            return RobotSource(path=self.path, loader=contents.loader, options=contents.options)
        if contents.pickled:
            try:
                return RobotSource(pickle.loads(contents.pickled))
            except Exception as error:
                raise RobotLoadError(f"A worker cannot load this class ({error!r}). Enter it as a file.") from None
        if not (bundled := _bundled_class(contents.bundled)):
            raise RobotLoadError(f"This version of tankyard has no bundled robot {contents.bundled}.")
        return RobotSource(bundled)
