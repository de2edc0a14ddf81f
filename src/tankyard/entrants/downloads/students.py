"""A download's students as entrants. Each is entered as `DOWNLOAD/Her Name`, whether or not that is a real path."""

import atexit
import functools
import tempfile
import threading
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from tankyard.entrants.downloads.choosing import Choice, choose
from tankyard.entrants.downloads.copies import Copies
from tankyard.entrants.downloads.starters import given_code
from tankyard.entrants.downloads.submissions import LazyFiles, Submission, labels_of, recognised_download
from tankyard.entrants.names import MAX_NAME_LENGTH
from tankyard.entrants.sides import Member, Side
from tankyard.errors import RobotLoadError, TankyardWarning
from tankyard.files import remove_tree
from tankyard.hosting.saving.data_folders import folder_for_place
from tankyard.text import printable

_copying = threading.Lock()


@dataclass(frozen=True)
class Student:
    """A tournament's entrant whose robot has been chosen already, as with a roster."""

    entry: Path
    choice: Choice


def students_in(download: Path) -> dict[Path, Submission]:
    """Empty if it is not a download that we recognise."""
    found = recognised_download(download)
    submissions = found.submissions if found else []
    return {download / label: each for label, each in zip(labels_of(submissions), submissions, strict=True)}


def students_among(paths: Iterable[Path]) -> dict[Path, Submission]:
    """Those of these paths that stand for students."""
    paths = list(paths)
    everyone = {path: each for top in {path.parent for path in paths} for path, each in students_in(top).items()}
    return {path: everyone[path] for path in paths if path in everyone}


def origins_of(paths: Iterable[Path]) -> dict[Path, list[Path]]:
    """For each robot or student, the real files and folders that hold it."""
    students = students_among(paths := list(paths))
    own = {path: each.files.origins for path, each in students.items() if isinstance(each.files, LazyFiles)}
    return {path: (own[path] or [path.parent]) if path in own else [path] for path in paths}


def side_of(entry: Path, submission: Submission) -> Side:
    return side_for(entry, choose(submission, given_code()))


def side_for(entry: Path, choice: Choice) -> Side:
    """Raises `RobotLoadError` if she cannot play, and warns of files that are passed over and of borrowed code."""
    if choice.reason:
        raise RobotLoadError(f"{entry}: {choice.reason}")
    with _copying:
        source = _copies().source(choice, printable(str(entry)))
    if any(why or not name.lower().startswith("readme") for name, why in choice.ignored.items()):
        message = f"{entry.name} plays {choice.file}. Passed over: {choice.passed_over()}."
        warnings.warn(message, TankyardWarning, stacklevel=2)
    for note in choice.notes:
        warnings.warn(f"{entry.name}: {note}", TankyardWarning, stacklevel=2)
    data_dir = folder_for_place(entry.name, f"{entry.parent.resolve()} {entry.name}")
    return Side([Member(source, _shortened(entry.name), data_dir=data_dir)])


def _shortened(name: str) -> str:
    half = MAX_NAME_LENGTH // 2 - 1
    return name if len(name) <= MAX_NAME_LENGTH else f"{name[:half]}…{name[-half:]}"


@functools.cache
def _copies() -> Copies:
    """They must outlast any `Battle` that was made of them."""
    folder = Path(tempfile.mkdtemp(prefix="tankyard-"))
    atexit.register(remove_tree, folder)
    return Copies(folder)
