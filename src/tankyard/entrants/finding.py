"""How a path or a name is found."""

import dataclasses
import importlib
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from tankyard.entrants.entrants import Enterable, Entrant, Team
from tankyard.entrants.names import MAX_NAME_LENGTH
from tankyard.entrants.sides import Member, Side
from tankyard.errors import RobotLoadError, SettingError
from tankyard.hosting.runtimes.java import robocode_names
from tankyard.hosting.runtimes.java.installation import GET_ROBOCODE, robot_folders
from tankyard.hosting.runtimes.java.jars import JavaRobot, JavaTeam, full_name, is_robot_class, loose_robot
from tankyard.hosting.runtimes.java.properties import listed_robots, read_properties
from tankyard.hosting.source import RobotSource, main_file, stray_robots
from tankyard.robot.basic import Robot
from tankyard.samples import BUNDLED
from tankyard.settings import MAX_ROBOTS
from tankyard.text import nearest, printable

MAX_COLLECTION = 5000
_COLLECTION_DEPTH = 2  # as in `class/Student Name/my_robot.py`
_PACKAGE_DEPTH = 6
_ROBOT_SUFFIXES = (".py", ".zip", ".jar", ".team")
_FILE_SUFFIXES = (*_ROBOT_SUFFIXES, ".class", ".java", ".battle")
_WHAT_A_ROBOT_IS = "A robot is a .py file, or a folder or zip with a robot.py; from Robocode, a .jar, .class or .team."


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
    and then as Robocode's name for a Java robot or a team. With `named_in`, that file's folder is searched first.
    """
    if isinstance(entrants, str | os.PathLike) or not isinstance(entrants, Iterable):
        raise SettingError(f'The entrants must be a list, as in ["my_robot.py", "Spinner"], not {entrants!r}.')
    return _expand_all(entrants, _Search(folders, named_in))


def _expand_all(entrants: Iterable[Enterable], search: _Search) -> list[Side]:
    sides, faults = [], []
    for entrant in entrants:
        try:
            sides += _expand_one(entrant, search)
        except RobotLoadError as error:
            faults.append(str(error))
    if faults:
        raise RobotLoadError("\n".join(dict.fromkeys(faults)))
    return sides


def _expand_one(entrant: Enterable, search: _Search) -> list[Side]:
    if isinstance(entrant, Side):
        return [entrant]
    if isinstance(entrant, Team):
        return [Side([one for side in _expand_all(entrant.members, search) for one in side.members], entrant.name)]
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
        if path and not (bundled and path.is_dir() and not main_file(path)):
            return _from_path(path, search)
        if bundled:
            return [bundled_side(bundled)]
        robocodes = robocode_names.parse_name(name)
        if robocodes and (found := robocode_names.look_up(robocodes, [*search.places, *robot_folders()])):
            if found.entry:
                return [_java_side(found.entry, found.file, search)]
            return [_team_from_file(found.file, robocodes.class_name, search)]
    except (OSError, ValueError) as error:
        raise RobotLoadError(f"{name} cannot be read: {getattr(error, 'strerror', error)}.") from None
    raise RobotLoadError(_not_found(name, search))


def _spellings(name: str, folders: Sequence[Path]) -> list[Path]:
    return [Path(folder, f"{name}{suffix}") for folder in folders for suffix in ("", *_ROBOT_SUFFIXES)]


def bundled_side(name: str) -> Side:
    members = []
    for member in BUNDLED[name]:
        module, _, class_name = member.partition(":")
        robot_class = getattr(importlib.import_module(f"tankyard.samples.{module}"), class_name)
        members.append(Member(RobotSource(maker=robot_class)))
    return Side(members, name if len(members) > 1 else None)


def _from_path(path: Path, search: _Search) -> list[Side]:
    if path.is_dir() and not main_file(path):
        if paths := robots_in(path):
            return [side for robot in paths for side in _from_path(robot, search)]
        raise RobotLoadError(f"{path} has no robots. {_WHAT_A_ROBOT_IS}")
    match path.suffix.lower() if path.is_file() else None:
        case ".jar":
            return [_java_side(entry, path, search) for entry in robocode_names.main_entries(path)]
        case ".class":
            return [Side.alone(loose_robot(path).source)]
        case ".team":
            return [_team_from_file(path, path.stem, search)]
        case ".java":
            raise RobotLoadError(
                f"{path} must be compiled first, in Robocode or with javac. Then enter its .class file."
            )
        case None if path.is_dir() and len(strays := stray_robots(path)) > 1:
            raise RobotLoadError(
                f"{path} would be one robot, as it has a robot.py, but it also holds {len(strays)} others, such as "
                f"{strays[0]}. If it is a collection, rename robot.py; if it is one robot, move the others out."
            )
        case suffix if path.is_dir() or suffix in _ROBOT_SUFFIXES:
            return [Side.alone(RobotSource(path=path))]
    raise RobotLoadError(f"{path} is not a robot. {_WHAT_A_ROBOT_IS}")


def _java_side(entry: JavaRobot | JavaTeam, file: Path, search: _Search) -> Side:
    if isinstance(entry, JavaRobot):
        return Side.alone(entry.source)
    members: list[Enterable] = []
    for name in entry.members:
        if packed := robocode_names.member_in(file, name):
            members.append(packed.source)
        elif robocode_names.parse_name(name):  # a stranger's jar cannot enter a file by its path
            members.append(f"{name.rstrip('*')}*")
        else:
            raise RobotLoadError(f"The team in {file} has a member {name!r:.100}, which is not a Java robot's name.")
    return _team(full_name(entry), members, file, search)


def _team_from_file(path: Path, name: str, search: _Search) -> Side:
    return _team(name, listed_robots(read_properties(path), "team.members", path, MAX_ROBOTS), path, search)


def _team(name: str, members: Sequence[Enterable], file: Path, search: _Search) -> Side:
    if search.for_team:
        raise RobotLoadError(f"{search.named_in} has the team {file} as a member. List its robots one by one.")
    sides = _expand_all(members, _Search(search.folders, file, for_team=True))
    team_name = printable(name, instead="").strip()[:MAX_NAME_LENGTH] or "Team"
    return Side([member for side in sides for member in side.members], team_name)


def robots_in(collection: Path, depth: int = _COLLECTION_DEPTH) -> list[Path]:
    """The files and folders in a collection that may be robots or teams, in order of name."""
    found: list[Path] = []
    for path in sorted(collection.iterdir(), key=lambda path: (path.name.casefold(), path.name)):
        if path.name.startswith((".", "__")):
            continue
        if path.is_file():
            found += [path] * (path.suffix.lower() in _ROBOT_SUFFIXES or _is_robot_class(path))
        elif _can_be_searched(path) and not (path / "pyvenv.cfg").exists():
            if main_file(path):
                found.append(path)
            elif depth > 1:
                found += robots_in(path, depth - 1)
                found += _classes_below(path, _PACKAGE_DEPTH) if depth == _COLLECTION_DEPTH else []
        if len(found) > MAX_COLLECTION:
            raise RobotLoadError(f"{collection} has more than {MAX_COLLECTION} robots. Name a smaller folder.")
    return found


def _can_be_searched(path: Path) -> bool:
    return path.is_dir() and os.access(path, os.R_OK | os.X_OK)


def _is_robot_class(path: Path) -> bool:
    return path.suffix == ".class" and is_robot_class(path)


def _classes_below(folder: Path, depth: int) -> list[Path]:
    """Java's packages lie deeper than other robots are looked for."""
    found: list[Path] = []
    for package in sorted(folder.iterdir()) if depth else ():
        is_package = package.name.isidentifier() and _can_be_searched(package) and not package.is_symlink()
        if is_package and not any(package.glob("*.py")):
            found += [*filter(is_robot_class, sorted(package.glob("*.class"))), *_classes_below(package, depth - 1)]
    return found


def _not_found(name: str, search: _Search) -> str:
    is_java = "." in name and robocode_names.parse_name(name) and not name.lower().endswith(_FILE_SUFFIXES)
    folders = [*search.places, *(robot_folders() if is_java else ())]
    beside = [folder for folder in (Path(name).parent, *folders) if _can_be_searched(folder)]
    known = [*BUNDLED, *(str(path) for folder in beside for path in robots_in(folder, depth=1))]
    if is_java:
        known += robocode_names.names_like(name, folders)
    match = nearest(name, known, cutoff=0.8 if is_java else 0.6)
    places = ", ".join("the working folder" if folder == Path() else str(folder) for folder in folders)
    cure = f"Did you mean {match}?" if match else "`tankyard robots` lists what can be entered."
    if is_java and not match:
        cure = "Name its folder with --robots." if robot_folders() else f"For its samples, install {GET_ROBOCODE}."
    source = f"{search.named_in}: " if search.named_in else ""
    return f"{source}There is no robot {name!r} in {places} or the bundled robots. {cure}"
