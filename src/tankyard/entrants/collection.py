"""The one walk of a folder of robots."""

import os
from collections.abc import Iterator
from pathlib import Path

from tankyard.entrants.downloads.students import students_in
from tankyard.errors import RobotLoadError
from tankyard.files import can_be_searched
from tankyard.hosting.runtimes.registry import RUNTIMES

MAX_COLLECTION = 5000
_DEPTH = 2  # as in `class/Student Name/my_robot.py`


def is_collection(path: Path) -> bool:
    """Whether it is a folder, and not one robot's, or a class's download."""
    return (path.is_dir() and not _is_robot(path)) or bool(students_in(path))


def robots_at(place: Path | None) -> list[Path]:
    """A collection's robots, or the one that is named. With None, those at the top of the working folder."""
    try:
        if place is None:
            return robots_in(Path(), depth=1)
        return robots_in(place) if is_collection(place) else [place]
    except OSError as error:
        raise unreadable(place or "The working folder", error) from None


def unreadable(what: object, error: Exception) -> RobotLoadError:
    return RobotLoadError(f"{what} cannot be read: {getattr(error, 'strerror', error)}.")


def robots_in(collection: Path, depth: int = _DEPTH) -> list[Path]:
    """The files and folders that are meant as robots or teams, in order of name, or a download's students."""
    if students := students_in(collection):
        return list(students)
    found: list[Path] = []
    for path in contents_of(collection):
        if not (path.is_file() or can_be_searched(path)):
            continue
        if (depth > 1 or path.is_file()) and (students := students_in(path)):
            found += students
        elif _is_robot(path):
            found.append(path)
        elif depth > 1 and path.is_dir():
            found += robots_in(path, depth - 1)
            found += [robot for runtime in RUNTIMES for robot in runtime.deeper_robots(path)]
        if len(found) > MAX_COLLECTION:
            raise RobotLoadError(f"{collection} has more than {MAX_COLLECTION} robots. Name a smaller folder.")
    return found


def _is_robot(path: Path) -> bool:
    return any(runtime.recognises(path) for runtime in RUNTIMES)


def contents_of(folder: Path) -> Iterator[Path]:
    """All but what is hidden, and virtual environments."""
    for path in sorted(folder.iterdir(), key=lambda path: (path.name.casefold(), path.name)):
        if not (path.name.startswith((".", "__")) or os.path.exists(path / "pyvenv.cfg")):  # noqa: PTH110 (never raises)
            yield path
