"""What can be entered in a battle, and how a path or a name is found."""

import dataclasses
import importlib
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from tankyard.errors import RobotLoadError, SettingError
from tankyard.hosting.source import RobotSource, main_file
from tankyard.robot import plain_data
from tankyard.robot.basic import Robot
from tankyard.robot.mistakes import nearest
from tankyard.samples import BUNDLED

MAX_NAME_LENGTH = 100
MAX_PARAMS_BYTES = 16 * 2**20
MAX_COLLECTION = 5000
_COLLECTION_DEPTH = 2  # as in `class/Student Name/my_robot.py`
_ROBOT_SUFFIXES = (".py", ".zip")

Enterable: TypeAlias = "str | os.PathLike[str] | Callable[[], Robot] | RobotSource | Entrant | Team"


@dataclass(frozen=True)
class Entrant:
    """One robot, with a name or parameters of your choosing."""

    source: "str | os.PathLike[str] | Callable[[], Robot] | RobotSource"
    name: str | None = None
    params: Mapping[str, Any] | None = None
    """Plain data, which the robot reads as `self.params`."""
    data_dir: str | os.PathLike[str] | None = None
    """A folder to use as `self.data_dir`, in place of the robot's usual one."""

    def __post_init__(self) -> None:
        if self.name is not None:
            _check_name(self.name)
        if not isinstance(self.params, Mapping | None):
            raise SettingError(f"An entrant's params must be a dict, not {self.params!r}.")
        try:
            size = len(self.encoded_params())
        except (TypeError, ValueError) as error:
            raise SettingError(f"An entrant's params must be plain data. {error}") from None
        if size > MAX_PARAMS_BYTES:
            raise SettingError(
                f"An entrant's params can be {MAX_PARAMS_BYTES >> 20} MB at most. Put data in its folder."
            )

    def encoded_params(self) -> str:
        return plain_data.encode(dict(self.params or {}))


@dataclass(frozen=True)
class Team:
    """Robots that fight as one side. The first member is the leader."""

    name: str
    members: Sequence[Enterable]

    def __post_init__(self) -> None:
        _check_name(self.name)
        if isinstance(self.members, str | os.PathLike) or not self.members:
            raise SettingError(f"The team {self.name} needs a list of members, its leader first.")


def _check_name(name: object) -> None:
    if not (isinstance(name, str) and name.strip() and len(name) <= MAX_NAME_LENGTH and name.isprintable()):
        raise SettingError(f"A name must be one line of 1 to {MAX_NAME_LENGTH} characters, not {name!r}.")


def source_of(entrant: Entrant) -> RobotSource:
    """The source of an entrant that came from `expand`."""
    assert isinstance(entrant.source, RobotSource)
    return entrant.source


def members_of(side: Entrant | Team) -> list[Entrant]:
    """The robots of a side that came from `expand`."""
    return [side] if isinstance(side, Entrant) else [member for member in side.members if isinstance(member, Entrant)]


def expand(entrants: Iterable[Enterable], folders: Sequence[Path] = ()) -> list[Entrant | Team]:
    """The sides that these stand for, each robot an `Entrant` with a `RobotSource`. No robot's code is run.

    A collection gives all of its robots. A name is looked for as a path, then in `folders`, then among the bundled.
    """
    if isinstance(entrants, str | os.PathLike) or not isinstance(entrants, Iterable):
        raise SettingError(f'The entrants must be a list, as in ["my_robot.py", "Spinner"], not {entrants!r}.')
    sides, faults = [], []
    for entrant in entrants:
        try:
            sides += _expand_one(entrant, folders)
        except RobotLoadError as error:
            faults.append(str(error))
    if faults:
        raise RobotLoadError("\n".join(dict.fromkeys(faults)))
    return sides


def _expand_one(entrant: Enterable, folders: Sequence[Path]) -> list[Entrant | Team]:
    if isinstance(entrant, Team):
        return [Team(entrant.name, [one for side in expand(entrant.members, folders) for one in members_of(side)])]
    if isinstance(entrant, Entrant):
        return [_with_choices(entrant, _expand_one(entrant.source, folders))]
    if isinstance(entrant, RobotSource):
        return [Entrant(entrant)]
    if isinstance(entrant, str | os.PathLike):
        return _find(os.fspath(entrant), folders)
    if callable(entrant):
        return [Entrant(RobotSource(maker=entrant))]
    hint = f"Enter the class {type(entrant).__name__}, without brackets" if isinstance(entrant, Robot) else None
    raise RobotLoadError(f"{entrant!r} cannot be entered. {hint or 'Enter a path, a name, a robot class or a Team'}.")


def _with_choices(choices: Entrant, found: list[Entrant | Team]) -> Entrant | Team:
    if len(found) != 1:
        raise RobotLoadError(f"{choices.source} holds {len(found)} robots, and an Entrant is one. Name one of them.")
    side = found[0]
    if isinstance(side, Team):
        members = [dataclasses.replace(choices, source=member.source, name=None) for member in members_of(side)]
        return Team(choices.name or side.name, members)
    return dataclasses.replace(choices, source=side.source, name=choices.name or side.name)


def _find(name: str, folders: Sequence[Path]) -> list[Entrant | Team]:
    bundled = next((known for known in BUNDLED if known.lower() == name.strip().lower()), None)
    places = [Path(name), *(folder / f"{name}{suffix}" for folder in folders for suffix in ("", *_ROBOT_SUFFIXES))]
    try:
        path = next((place for place in places if name and place.exists()), None)
        if path and not (bundled and path.is_dir() and not main_file(path)):
            return _from_path(path)
    except (OSError, ValueError) as error:
        raise RobotLoadError(f"{name} cannot be read: {getattr(error, 'strerror', error)}.") from None
    if bundled:
        return [bundled_side(bundled)]
    raise RobotLoadError(_not_found(name, folders))


def bundled_side(name: str) -> Entrant | Team:
    members = []
    for member in BUNDLED[name]:
        module, _, class_name = member.partition(":")
        robot_class = getattr(importlib.import_module(f"tankyard.samples.{module}"), class_name)
        members.append(Entrant(RobotSource(maker=robot_class)))
    return members[0] if len(members) == 1 else Team(name, members)


def _from_path(path: Path) -> list[Entrant | Team]:
    if path.is_dir() and not main_file(path):
        if paths := robots_in(path):
            return [side for robot in paths for side in _from_path(robot)]
        raise RobotLoadError(f"{path} has no robots. A robot is a .py file, or a folder or zip with a robot.py.")
    if not (path.is_dir() or (path.is_file() and path.suffix.lower() in _ROBOT_SUFFIXES)):
        raise RobotLoadError(f"{path} is not a robot. A robot is a .py file, or a folder or zip with a robot.py.")
    return [Entrant(RobotSource(path=path))]


def robots_in(collection: Path, depth: int = _COLLECTION_DEPTH) -> list[Path]:
    """The files and folders in a collection that may be robots, in order of name."""
    found: list[Path] = []
    for path in sorted(collection.iterdir(), key=lambda path: (path.name.casefold(), path.name)):
        if path.name.startswith((".", "__")):
            continue
        if path.is_file():
            found += [path] * (path.suffix.lower() in _ROBOT_SUFFIXES)
        elif path.is_dir() and os.access(path, os.R_OK | os.X_OK) and not (path / "pyvenv.cfg").exists():
            if main_file(path):
                found.append(path)
            elif depth > 1:
                found += robots_in(path, depth - 1)
        if len(found) > MAX_COLLECTION:
            raise RobotLoadError(f"{collection} has more than {MAX_COLLECTION} robots. Name a smaller folder.")
    return found


def _not_found(name: str, folders: Sequence[Path]) -> str:
    beside = [folder for folder in (Path(name).parent, *folders) if folder.is_dir() and os.access(folder, os.R_OK)]
    match = nearest(name, [*BUNDLED, *(str(path) for folder in beside for path in robots_in(folder, depth=1))])
    places = ", ".join(["the working folder", *map(str, folders)])
    cure = f"Did you mean {match}?" if match else "`tankyard robots` lists what can be entered."
    return f"There is no robot {name!r} in {places} or the bundled robots. {cure}"
