"""What a folder or zip holds besides the robots that are entered, so that nobody drops out of a class unnoticed."""

import posixpath
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from tankyard.entrants.collection import contents_of, is_collection, robots_at
from tankyard.entrants.downloads.choosing import some_of
from tankyard.entrants.downloads.code import Code
from tankyard.entrants.downloads.project import DOCUMENTS, PICTURES, TEXT, Project
from tankyard.entrants.downloads.submissions import LazyFiles, recognised_download
from tankyard.entrants.downloads.tree import is_zip, tree_at
from tankyard.errors import RobotLoadError, TankyardWarning
from tankyard.files import can_be_searched
from tankyard.hosting.runtimes.python.files import MAIN_FILE, start_of
from tankyard.hosting.runtimes.registry import RUNTIMES


def entries_at(place: Path | None) -> list[Path]:
    """As `robots_at`, with what looks handed in there but cannot be entered. Empty folders are left out."""
    robots = robots_at(place)
    others = [path for path, _ in passed_over(place, robots)] if place else []
    return robots + [path for path in others if not can_be_searched(path) or any(contents_of(path))]


def passed_over(place: Path, robots: Sequence[Path]) -> Iterator[tuple[Path, RobotLoadError]]:
    """What in a collection looks handed in, but gave none of these robots."""
    if not is_collection(place) or recognised_download(place):
        return
    used = _by_top(place, robots)
    for path in contents_of(place):
        if path not in used and (fault := fault_of(path)):
            yield path, fault


def fault_of(path: Path) -> RobotLoadError | None:
    """For a file or folder that has no robot, if it looks as if it was meant to."""
    if path.is_dir():
        fault = "has no robot at its top level. Put the robot's .py file or zip there, not in a folder below."
        return RobotLoadError(f"{path} {fault}")
    cure = next(filter(None, (runtime.mistake_in(path) for runtime in RUNTIMES)), None)
    if not cure and path.suffix.lower() in TEXT and Code(start_of(path)).has_robot:
        cure = "Its name must end in .py."
    return RobotLoadError(f"{path} cannot be entered. {cure}") if cure else None


def warn_of_leftovers(place: Path, robots: Sequence[Path]) -> None:
    """Of all else in a collection, or in one robot's folder or zip, that may be somebody's work."""
    if download := recognised_download(place):
        left = download.strays
    elif not is_collection(place):
        left = _unplayed(place, [place])
    else:
        used, left = _by_top(place, robots), []
        for path in contents_of(place):
            if path in used and not recognised_download(path):
                left += [f"{path.name}/{name}" for name in _unplayed(path, used[path])]
            elif path.suffix.lower() in (*DOCUMENTS, *PICTURES, ".java") and not path.with_suffix(".class").exists():
                left.append(path.name)
    if left:
        cure = (
            "" if download else " If one is a robot, give it a .py file or a folder of its own in the class's folder."
        )
        warnings.warn(
            f"In {place}, these are not entered: {some_of(left, most=100)}.{cure}", TankyardWarning, stacklevel=2
        )


def _by_top(collection: Path, robots: Sequence[Path]) -> dict[Path, list[Path]]:
    found = defaultdict(list)
    for robot in robots:
        found[collection / robot.relative_to(collection).parts[0]].append(robot)
    return found


def _unplayed(top: Path, robots: Sequence[Path]) -> list[str]:
    """The files in a folder or zip that hold robots, and are no part of those that are entered."""
    with suppress(RobotLoadError):  # entering it says what is wrong
        if top.is_dir() or is_zip(top.name):
            project = Project(LazyFiles({"": [tree_at(top)]}), {})
            played = set()
            for robot in robots:
                place = "/".join(robot.relative_to(top).parts)
                inside = [name for name in project.python if f"{name}/".startswith(f"{place}/" * bool(place))]
                mains = [name for name in inside if posixpath.basename(name).lower() == MAIN_FILE]
                if main := min(mains, key=lambda name: name.count("/"), default=None):
                    inside = [main, *project.needs(main)]
                played.update(inside)  # a zip with several files and no robot.py is refused when it is loaded
            return [name for name in project.python_robots() if name not in played]
    return []
