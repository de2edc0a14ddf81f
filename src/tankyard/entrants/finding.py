"""How a path or a name is found."""

import dataclasses
import importlib
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tankyard.entrants.collection import is_collection, robots_in, unreadable
from tankyard.entrants.downloads.students import side_of, students_among
from tankyard.entrants.entrants import Enterable, Entrant, Team
from tankyard.entrants.leftovers import fault_of
from tankyard.entrants.names import MAX_NAME_LENGTH
from tankyard.entrants.sides import Member, Side
from tankyard.entrants.suggestions import not_found, what_a_robot_is
from tankyard.errors import RobotLoadError, SettingError
from tankyard.hosting.machine import raise_if_machines_fault
from tankyard.hosting.runtimes.base import ListedTeam
from tankyard.hosting.runtimes.registry import RUNTIMES
from tankyard.hosting.source import RobotSource
from tankyard.robot.basic import Robot
from tankyard.samples import BUNDLED
from tankyard.text import printable


@dataclass(frozen=True)
class _Search:
    """Where names are looked for."""

    folders: Sequence[Path]
    named_in: Path | None = None
    """The file that lists them, whose folder comes first."""
    for_team: bool = False

    @property
    def places(self) -> list[Path]:
        beside = [self.named_in.parent] if self.named_in else []
        return list(dict.fromkeys([*beside, Path(), *map(Path, self.folders)]))


def expand(entrants: Iterable[Enterable], folders: Sequence[Path] = (), *, named_in: Path | None = None) -> list[Side]:
    """The sides that these stand for. No robot's code is run.

    A collection gives all of its robots. A name is looked for as a path, then in `folders`, then among the bundled,
    and then by each runtime, as a name in its own style. With `named_in`, that file's folder is searched first.
    """
    if isinstance(entrants, str | os.PathLike) or not isinstance(entrants, Iterable):
        raise SettingError(f'The entrants must be a list, as in ["my_robot.py", "Spinner"], not {entrants!r}.')
    return _expand_all(entrants, _Search(folders, named_in))


def survey(paths: Iterable[Path], folders: Sequence[Path] = ()) -> list[tuple[Path, Side | RobotLoadError]]:
    """What each of a collection's files gives. One that is broken gives its error, and does not stop the rest."""
    return _survey(list(paths), _Search(folders))


def _survey(paths: Sequence[Path], search: _Search) -> list[tuple[Path, Side | RobotLoadError]]:
    students = students_among(paths)

    def find(path: Path, search: _Search) -> list[Side]:
        return [side_of(path, students[path])] if path in students else _from_path(path, search)

    return [(path, side) for path in paths for side in _attempt(find, path, search)]


def _expand_all(entrants: Iterable[Enterable], search: _Search) -> list[Side]:
    return _sound_sides([side for entrant in entrants for side in _attempt(_expand_one, entrant, search)])


def _attempt(
    find: Callable[[Any, _Search], list[Side]], what: object, search: _Search
) -> Sequence[Side | RobotLoadError]:
    try:
        return find(what, search)
    except (RobotLoadError, OSError) as error:
        raise_if_machines_fault(error)
        return [error if isinstance(error, RobotLoadError) else unreadable(what, error)]


def _sound_sides(found: Sequence[Side | RobotLoadError]) -> list[Side]:
    """Raises one error that has all the faults, if there are any."""
    if faults := [each for each in found if isinstance(each, RobotLoadError)]:
        raise RobotLoadError("\n".join(dict.fromkeys(map(str, faults))))
    return [each for each in found if isinstance(each, Side)]


def _expand_one(entrant: Enterable, search: _Search) -> list[Side]:
    if isinstance(entrant, Side):
        return [entrant]
    if isinstance(entrant, Team):
        return [_team(entrant.name, entrant.members, search)]
    if isinstance(entrant, Entrant):
        return [_with_choices(entrant, _expand_one(entrant.source, search))]
    if isinstance(entrant, RobotSource):
        return [Side.alone(entrant)]
    if isinstance(entrant, str | os.PathLike):
        return _find(os.fspath(entrant), search)
    if callable(entrant):
        return [Side.alone(RobotSource(maker=entrant))]
    hint = f"Enter the class {type(entrant).__name__}, without brackets" if isinstance(entrant, Robot) else None
    raise RobotLoadError(f"{entrant!r} cannot be entered. {hint or 'Enter a path, a name, a robot class or a Team'}.")


def _with_choices(choices: Entrant, found: list[Side]) -> Side:
    if len(found) != 1:
        raise RobotLoadError(f"{choices.source} holds {len(found)} robots, and an Entrant is one. Name one of them.")
    (side,) = found
    chosen = {field: value for field in ("params", "data_dir") if (value := getattr(choices, field)) is not None}
    members = [dataclasses.replace(member, **chosen) for member in side.members]
    name = choices.name or side.name
    return Side(members, name) if side.is_team else Side([dataclasses.replace(members[0], name=name)])


def _find(name: str, search: _Search) -> list[Side]:
    bundled = next((known for known in BUNDLED if known.lower() == name.strip().lower()), None)
    beside = [search.named_in.parent] if search.named_in else []
    places = [*_spellings(name, beside), Path(name), *_spellings(name, search.folders)]
    try:
        path = next((place for place in places if name and place.exists()), None)
        if path and not (bundled and is_collection(path)):
            return _from_path(path, search)
        if bundled:
            return [bundled_side(bundled)]
        for entry, student in students_among([Path(name)]).items():
            return [side_of(entry, student)]
        for runtime in RUNTIMES:
            if found := runtime.look_up(name, search.places):
                return [_side(found, search)]
    except (OSError, ValueError) as error:
        raise unreadable(name, error) from None
    raise RobotLoadError(f"{search.named_in}: " * bool(search.named_in) + not_found(name, search.places))


def _spellings(name: str, folders: Sequence[Path]) -> list[Path]:
    suffixes = ["", *(suffix for runtime in RUNTIMES for suffix in runtime.suffixes)]
    return [Path(folder, f"{name}{suffix}") for folder in folders for suffix in suffixes]


def bundled_side(name: str) -> Side:
    members = []
    for member in BUNDLED[name]:
        module, _, class_name = member.partition(":")
        robot_class = getattr(importlib.import_module(f"tankyard.samples.{module}"), class_name)
        members.append(Member(RobotSource(maker=robot_class)))
    return Side(members, name if len(members) > 1 else None)


def _from_path(path: Path, search: _Search) -> list[Side]:
    if is_collection(path):
        if not (paths := robots_in(path)):
            raise RobotLoadError(f"{path} has no robots. {what_a_robot_is()}")
        return _sound_sides([side for _, side in _survey(paths, search)])
    for runtime in RUNTIMES:
        if found := runtime.read(path):
            return [_side(each, search) for each in found]
    raise fault_of(path) or RobotLoadError(f"{path} is not a robot. {what_a_robot_is()}")


def _side(found: RobotSource | ListedTeam, search: _Search) -> Side:
    if isinstance(found, RobotSource):
        return Side.alone(found)
    if search.for_team:
        raise RobotLoadError(f"{search.named_in} has the team {found.file} as a member. List its robots one by one.")
    name = printable(found.name, instead="").strip()[:MAX_NAME_LENGTH] or "Team"
    return _team(name, found.members, _Search(search.folders, found.file, for_team=True))


def _team(name: str, members: Iterable[Enterable], search: _Search) -> Side:
    return Side([member for side in _expand_all(members, search) for member in side.members], name)
