"""Which data folder is a robot's. It follows a robot that moves, and never goes to a copy.

A folder is named after the place where its robot was first seen, and is never renamed. Which robot has it now is
recorded in a database beside the folders, where no confined robot can reach.
"""

import hashlib
import os
import re
import sqlite3
import warnings
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

import platformdirs

from tankyard.errors import TankyardWarning
from tankyard.hosting.saving.file_marks import find_near, mark_of, outlasts_changes
from tankyard.text import printable

DATA_FORMAT = "v1"
_HASHED_BYTES = 2**20
_MOST_CONSIDERED = 20  # for each clue, so that the work does not grow with the number of known robots
_MOST_SUGGESTED = 3
_LOCK_SECONDS = 30


class _Robot(NamedTuple):
    """A robot as it was last seen. Paths are bytes, since a file's name need not be text."""

    place: str
    """The name of the folder that its path alone would give it. Empty once another robot has come there."""
    entered: bytes
    file: bytes
    """What stands for it: of a robot's folder, the robot.py."""
    mark: str
    parent_mark: str
    slot: str
    """Its name and the mark of its parent folder. That outlasts an editor that saves by replacing the file."""
    stamp: str
    """Its name, content and date, which a move to another disk keeps."""
    disk: str
    title: str
    """The name of the robot class in its text, if it has one."""
    folder: str = ""

    @property
    def path(self) -> Path:
        return Path(os.fsdecode(self.file))

    @property
    def file_mark(self) -> str:
        return self.mark.partition(":")[0]

    def is_in_place(self) -> bool:
        """Whether some file is there, if only a later version."""
        return bool(self.place) and os.path.lexists(self.entered) and os.path.lexists(self.file)

    def is_alive(self) -> bool:
        """Whether that very file can still be found, or a later version in a parent folder that has moved."""
        if find_near(self.path, self.file_mark):
            return True
        parent = mark_of(self.path.parent) != self.parent_mark and find_near(self.path.parent, self.parent_mark)
        return bool(parent and mark_of(parent / self.path.name))


_SCHEMA = [
    f"CREATE TABLE robots ({', '.join(f'{name} NOT NULL' for name in _Robot._fields)}, PRIMARY KEY (folder))",
    *(f"CREATE INDEX by_{name} ON robots ({name})" for name in ("place", "mark", "slot", "stamp")),
    "CREATE TABLE clues (clue NOT NULL, folder NOT NULL, UNIQUE (folder, clue))",
    "CREATE INDEX by_clue ON clues (clue)",
    "PRAGMA user_version = 1",
]


def folder_for_place(name: str, identity: str) -> Path:
    """The folder of a robot that has never moved."""
    stem = re.sub(r"[^A-Za-z0-9_-]", "_", name)[:40]
    try:
        home = platformdirs.user_data_path("tankyard").expanduser()
    except RuntimeError:  # only a robot that uses its folder fails
        home = Path(os.devnull, "there is no home folder, so set HOME")
    return home / "robots" / DATA_FORMAT / f"{stem}-{_digest(identity)}"


def follow(usual: Path, entered: Path, file: Path, class_name: str) -> Path:
    """The folder of the robot in `file`, where `usual` is its `folder_for_place`. Doubts are given as warnings."""
    index = usual.parent.with_name("owners.sqlite")
    try:
        index.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(index, timeout=_LOCK_SECONDS, isolation_level=None)) as connection:
            owners = _Owners(connection, usual.parent)
            folder = owners.folder_of(usual.name, entered, file, class_name)
        doubts = owners.doubts
    except (OSError, sqlite3.Error) as error:
        folder = usual.name
        doubts = [
            f"{index} cannot be read ({error}), so robots that have moved do not find their saved data. "
            "If it is damaged, delete it: each robot then has the data that was first saved at its path."
        ] * (os.path.isfile(index) and index.stat().st_size > 0)  # noqa: PTH113
    for doubt in doubts:
        warnings.warn(printable(doubt), TankyardWarning, stacklevel=2)
    return usual.with_name(folder)


def _digest(*parts: object) -> str:
    return hashlib.sha256(os.fsencode(" ".join(map(str, parts)))).hexdigest()[:16]


def _observe(place: str, entered: Path, file: Path, class_name: str) -> tuple[_Robot, list[str]]:
    """The robot, and what else it may be known by. Such clues prove nothing, so they lead only to a warning."""
    status, text, parent = file.stat(), b"", mark_of(file.parent) or "0"
    if file.is_file():
        with file.open("rb") as opened:
            text = opened.read(_HASHED_BYTES)
    content = hashlib.sha256(text).hexdigest() if text else ""
    robot = _Robot(
        place,
        os.fsencode(entered),
        os.fsencode(file),
        mark=f"{mark_of(file)}:{_digest(class_name)}",
        parent_mark=parent,
        slot=_digest(parent, file.name, class_name),
        stamp=_digest(file.name, content, status.st_size, status.st_mtime_ns, class_name),
        disk=str(status.st_dev),
        title=b"".join(re.findall(rb"\nclass (\w+)\([\w.]*Robot\b", text)[-1:]).decode(),
    )
    return robot, [_digest(each, class_name) for each in (content, entered.name, parent) if each]


class _Owners:
    def __init__(self, connection: sqlite3.Connection, top: Path) -> None:
        self._sql, self._top = connection.execute, top
        self.doubts: list[str] = []

    def folder_of(self, place: str, entered: Path, file: Path, class_name: str) -> str:
        here = self._find("place", place) if self._is_set_up() else []
        try:
            robot, clues = _observe(place, entered, file, class_name)
        except OSError:  # it has gone since it was found or imported
            return here[0].folder if here else place
        if here and here[0] == robot._replace(folder=here[0].folder):
            return here[0].folder
        self._sql("PRAGMA synchronous = OFF")  # or a tournament would wait for the disk once for each new robot
        with suppress(sqlite3.OperationalError):  # what is read-only needs no lock
            self._sql("BEGIN IMMEDIATE")
        if not self._is_set_up():
            self._set_up()
        robot = robot._replace(folder=self._choose(robot, clues))
        with suppress(sqlite3.OperationalError):  # on a read-only or full disk, the choice is made again next time
            self._record(robot, clues)
            self._sql("COMMIT")
        return robot.folder

    def _is_set_up(self) -> bool:
        return bool(self._sql("PRAGMA user_version").fetchone()[0])

    def _set_up(self) -> None:
        """All that is known of the folders that are there already is their robots' names."""
        for statement in _SCHEMA:
            self._sql(statement)
        for folder in self._top.glob("*-*"):
            self._sql("INSERT INTO clues VALUES (?, ?)", (_name_clue(folder.name), folder.name))

    def _find(self, column: str, value: str) -> list[_Robot]:
        rows = self._sql(f"SELECT * FROM robots WHERE {column} = ? LIMIT {_MOST_CONSIDERED}", (value,))
        return [_Robot(*row) for row in rows]

    def _has_data(self, folder: str) -> bool:
        with suppress(OSError), os.scandir(self._top / folder) as entries:
            return any(entries)
        return False

    def _choose(self, robot: _Robot, clues: list[str]) -> str:
        here = next(iter(self._find("place", robot.place)), None)
        if here and here.mark == robot.mark:
            return here.folder
        is_unclaimed = not self._find("folder", robot.place)
        if moved := self._moved_here(robot):
            if is_unclaimed and self._has_data(robot.place) and not self._has_data(moved.folder):
                self._sql("DELETE FROM robots WHERE folder = ?", (moved.folder,))
                return robot.place  # it was put back where it had been before there were records
            if here and self._has_data(here.folder) and not here.is_alive():
                self._suggest(robot, moved.folder, [here.folder])
            elif is_unclaimed and self._has_data(robot.place):
                self._suggest(robot, moved.folder, [robot.place])
            return moved.folder
        if earlier := self._earlier_version(robot, here):
            self._check_likeness(robot, earlier, clues[0])
            return earlier.folder
        folder = robot.place if is_unclaimed else f"{robot.place.rpartition('-')[0]}-{_digest(*robot)}"
        if not self._has_data(folder):
            self._suggest(robot, folder, self._possibly_its_own(robot, clues))
        return folder

    def _moved_here(self, robot: _Robot) -> _Robot | None:
        """The same file, if it is not still where it was: a link is a copy."""
        same = self._find("mark", robot.mark)
        moved = [each for each in same if not (each.is_in_place() and mark_of(each.path) == each.file_mark)]
        is_file = robot.entered == robot.file
        return max(
            moved, key=lambda each: ((each.entered == each.file) == is_file, self._has_data(each.folder)), default=None
        )

    def _earlier_version(self, robot: _Robot, here: _Robot | None) -> _Robot | None:
        """Another file that this one has taken over from, as after an editor's save or a move to another disk."""
        for each in sorted(self._find("slot", robot.slot), key=lambda each: not each.place):
            has_left = mark_of(each.path.parent) != robot.parent_mark
            if has_left and not find_near(robot.path, each.file_mark):
                return each
        if not (earlier := here):
            alike = self._find("stamp", robot.stamp)
            if len(alike) != 1 or alike[0].disk == robot.disk or not _has_left_its_disk(alike[0]):
                return None
            earlier = alike[0]
        return None if self._has_data(earlier.folder) and earlier.is_alive() else earlier

    def _check_likeness(self, robot: _Robot, earlier: _Robot, content_clue: str) -> None:
        """An editor's save leaves the parent folder alone, and seldom changes the name of the class."""
        has_new_parent = robot.parent_mark != earlier.parent_mark and outlasts_changes(robot.parent_mark)
        if (has_new_parent or robot.title != earlier.title) and self._has_data(earlier.folder):
            query = "SELECT 1 FROM clues WHERE folder = ? AND clue = ?"
            if not self._sql(query, (earlier.folder, content_clue)).fetchone():
                self.doubts.append(
                    f"{os.fsdecode(robot.entered)} has been replaced, and is taken for a new version, which keeps the "
                    f"saved data. If it is another robot, move the files out of {self._top / earlier.folder}."
                )

    def _possibly_its_own(self, robot: _Robot, clues: list[str]) -> list[str]:
        """Folders with data, of robots that were this file, or were here, or were like it and cannot be found."""
        if former := [*self._with_clue(robot.mark), *self._with_clue(robot.place)]:
            return former
        lost: list[str] = []
        searches = _MOST_SUGGESTED
        for clue in [*clues, _name_clue(robot.place)]:
            for folder in self._with_clue(clue):
                if not (owner := self._find("folder", folder)):
                    lost.append(folder)
                elif searches and not owner[0].is_in_place():
                    searches -= 1
                    lost += [folder] * (not owner[0].is_alive())
            if lost:
                break
        return lost

    def _with_clue(self, clue: str) -> Iterator[str]:
        query = f"SELECT folder FROM clues WHERE clue = ? ORDER BY rowid DESC LIMIT {_MOST_CONSIDERED}"
        return (folder for (folder,) in self._sql(query, (clue,)).fetchall() if self._has_data(folder))

    def _suggest(self, robot: _Robot, own: str, folders: list[str]) -> None:
        def described(folder: str) -> str:
            owner = self._find("folder", folder)
            return f"{self._top / folder}" + (f" (saved by {os.fsdecode(owner[0].entered)})" if owner else "")

        if folders:
            self.doubts.append(
                f"{os.fsdecode(robot.entered)} does not get the data in "
                f"{' or '.join(map(described, list(dict.fromkeys(folders))[:_MOST_SUGGESTED]))}, since it may be a "
                f"copy or another robot. If that data is its own, copy the files from there into {self._top / own}."
            )

    def _record(self, robot: _Robot, clues: list[str]) -> None:
        self._sql("UPDATE robots SET place = '' WHERE place = ?", (robot.place,))
        self._sql(f"REPLACE INTO robots VALUES ({', '.join('?' * len(robot))})", robot)
        self._sql("DELETE FROM clues WHERE folder = ? AND clue = ?", (robot.folder, _name_clue(robot.folder)))
        for clue in robot.mark, robot.place, *clues:
            self._sql("REPLACE INTO clues VALUES (?, ?)", (clue, robot.folder))


def _name_clue(folder: str) -> str:
    return f"named {folder.rpartition('-')[0]}"


def _has_left_its_disk(robot: _Robot) -> bool:
    """It has not if the disk is merely unplugged."""
    nearest = next(filter(os.path.exists, robot.path.parents), None)
    return nearest is not None and str(nearest.stat().st_dev) == robot.disk and not robot.is_in_place()
