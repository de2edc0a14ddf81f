"""Who takes part: each robot or team packed, and named after its file."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from tankyard.entrants.entrants import Enterable
from tankyard.entrants.finding import expand, robots_in
from tankyard.entrants.names import MAX_NAME_LENGTH, unique_names
from tankyard.entrants.sides import Side
from tankyard.entrants.snapshot import OWN_PATH, Package, digest, pack
from tankyard.errors import RobotLoadError
from tankyard.hosting.machine import raise_if_machines_fault
from tankyard.hosting.source import main_file
from tankyard.settings import Isolation
from tankyard.text import encodable, printable

_MISTAKEN_SUFFIXES = (".ipynb", ".rar", ".7z", ".tar", ".tar.gz", ".tgz", ".py.txt", ".pyc")


@dataclass(frozen=True, eq=False)
class Player:
    """One side in a league's battles."""

    name: str
    entry: str
    """Its path, or else its name."""
    members: tuple[Package, ...]
    is_team: bool
    fingerprint: str
    identity: str
    """Unlike the fingerprint, it tells two copies of a robot apart, so that they get battles of their own."""
    isolations: frozenset[Isolation] = frozenset()
    """How its members from files will run."""

    def as_entered(self, member: int, text: str) -> str:
        """A stored error, with the robot's path as it was entered this time."""
        source = self.members[member].source
        text = text.replace(OWN_PATH, printable(source.label))
        # A worker has only the file, so this advice must be added here.
        missing = re.search(r"No module named '(\w{1,60})'$", text)
        if missing and source.path and source.path.is_file() and (source.path.parent / f"{missing[1]}.py").is_file():
            text += "\nA lone file cannot import its neighbours. Give them a folder of their own, with it as robot.py."
        return text


@dataclass(frozen=True)
class Broken:
    """A robot that could not take part."""

    name: str
    entry: str
    error: str


@dataclass(frozen=True)
class _Found:
    side: Side | RobotLoadError
    path: Path | None
    collection: Path | None = None

    @property
    def entry(self) -> str:
        is_shared = self.path and self.path.is_dir() and _java_name(self.side)
        return printable(str(self.names()[0] if is_shared or not self.path else self.path))

    def names(self) -> tuple[str, str]:
        """A short name, and a longer one for when another has the same."""
        side, path = self.side, self.path
        given = None if isinstance(side, RobotLoadError) else side.name or _java_name(side)
        if not path:
            name = given or (side.members[0].source.label if isinstance(side, Side) else "robot")
            return name, name
        inside = path.relative_to(self.collection) if self.collection else Path(Path(os.path.abspath(path)).name)  # noqa: PTH100
        short = given or (inside if path.is_dir() else inside.with_suffix("")).as_posix()
        return short, f"{given} ({path.as_posix()})" if given else path.as_posix()


def _java_name(side: Side | RobotLoadError) -> str:
    options = side.members[0].source.options if isinstance(side, Side) and not side.is_team else {}
    return f"{options.get('class_name', '')} {options.get('version', '')}".strip()


def gather(
    entrants: Iterable[Enterable],
    folders: Sequence[Path],
    leave_out: Collection[Path],
    *,
    named_in: Path | None = None,
    teams_only: bool = False,
) -> tuple[list[Player], list[Broken]]:
    """The players in order of name, and those that cannot be read. No robot's code is run.

    With `teams_only`, a collection that has teams gives only those, and not their members besides.
    """
    found = _find(entrants, folders, named_in, teams_only)
    players, broken = [], []
    copies: Counter[str] = Counter()
    for name, each in sorted(zip(_names(found), found, strict=True), key=lambda pair: (pair[0].casefold(), pair[0])):
        try:
            if isinstance(each.side, RobotLoadError):
                raise each.side
            members = tuple(pack(member, leave_out) for member in each.side.members)
        except RobotLoadError as error:
            raise_if_machines_fault(error)
            broken.append(Broken(name, each.entry, encodable(str(error))))
            continue
        is_team = each.side.is_team
        identity = digest(is_team, [member.identity for member in members])
        copies[identity] += 1
        fingerprint = digest(is_team, [member.fingerprint for member in members])
        players.append(Player(name, each.entry, members, is_team, fingerprint, digest(identity, copies[identity])))
    return players, broken


def _find(
    entrants: Iterable[Enterable], folders: Sequence[Path], named_in: Path | None, teams_only: bool
) -> list[_Found]:
    if isinstance(entrants, str | os.PathLike):
        entrants = [entrants]
    named, collected, faults = [], [], []
    for entrant in entrants:
        if not named_in and (paths := _collection(entrant)):
            collection = Path(str(entrant))
            found = [each for path in paths for each in _in_collection(path, collection, folders)]
            found += _passed_over(collection, paths)
            has_teams = teams_only and any(isinstance(each.side, Side) and each.side.is_team for each in found)
            collected += [
                each for each in found if not (has_teams and isinstance(each.side, Side) and not each.side.is_team)
            ]
            continue
        try:
            sides = expand([entrant], folders, named_in=named_in)
            named += [_Found(side, _path_of(side, entrant)) for side in sides]
        except RobotLoadError as error:
            raise_if_machines_fault(error)
            faults.append(str(error))
    if faults:
        raise RobotLoadError("\n".join(dict.fromkeys(faults)))
    seen = {_place(each) for each in named}
    once = {_place(each): each for each in sorted(collected, key=lambda each: str(each.collection))}
    return named + [each for place, each in once.items() if place not in seen]


def _path_of(side: Side, entrant: Enterable) -> Path | None:
    if not side.is_team:
        return side.members[0].source.path
    return Path(entrant) if isinstance(entrant, str | os.PathLike) and os.path.isfile(entrant) else None  # noqa: PTH113


def _place(found: _Found) -> tuple[Path | None, str]:
    """What is the same if a robot is reached twice, as by its file and by its folder."""
    side, path = found.side, found.path
    if isinstance(side, Side) and not side.is_team:
        (robot,) = side.members
        path = robot.source.path or path
        return path and path.resolve(), repr((robot.source.options, robot.params))
    return path and path.resolve(), side.team_name or "" if isinstance(side, Side) else ""


def _collection(entrant: Enterable) -> list[Path]:
    if isinstance(entrant, str | os.PathLike) and os.fspath(entrant) and os.path.isdir(entrant):  # noqa: PTH112
        return [] if main_file(Path(entrant)) else robots_in(Path(entrant))
    return []


def _in_collection(path: Path, collection: Path, folders: Sequence[Path]) -> Iterator[_Found]:
    try:
        yield from (_Found(side, path, collection) for side in expand([path], folders))
    except RobotLoadError as error:
        yield _Found(error, path, collection)


def _passed_over(collection: Path, robots: Sequence[Path]) -> Iterator[_Found]:
    """What looks handed in but gave no robot, so that nobody drops out of a class unnoticed."""
    used = {path.relative_to(collection).parts[0] for path in robots}
    for path in collection.iterdir():
        if path.name in used or path.name.startswith((".", "__")) or os.path.exists(path / "pyvenv.cfg"):  # noqa: PTH110
            continue
        if path.is_dir():
            fault = "has no robot at its top level. Put the robot's .py file or zip there, not in a folder below."
        elif path.name.lower().endswith(_MISTAKEN_SUFFIXES):
            fault = "cannot be entered. Save the robot as a .py file, or as a .zip with a robot.py."
        else:
            continue
        yield _Found(RobotLoadError(f"{path} {fault}"), path, collection)


def _names(found: Sequence[_Found]) -> list[str]:
    choices = [[printable(name)[-(MAX_NAME_LENGTH - 8) :] for name in each.names()] for each in found]
    counts = Counter(short for short, _ in choices)
    names = [short if counts[short] == 1 else long for short, long in choices]
    return unique_names(names)
