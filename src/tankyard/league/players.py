"""Who takes part: each robot or team packed, and named after its file."""

import dataclasses
import os
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from tankyard.entrants.collection import is_collection, robots_at
from tankyard.entrants.downloads.students import Student, side_for
from tankyard.entrants.entrants import Enterable
from tankyard.entrants.finding import expand, survey
from tankyard.entrants.leftovers import passed_over, warn_of_leftovers
from tankyard.entrants.names import MAX_NAME_LENGTH, unique_names
from tankyard.entrants.sides import Member, Side
from tankyard.entrants.snapshot import OWN_PATH, Package, digest, pack
from tankyard.entrants.written_params import label_of
from tankyard.errors import RobotLoadError
from tankyard.hosting.machine import raise_if_machines_fault
from tankyard.hosting.runtimes.registry import runtime_of
from tankyard.settings import Isolation
from tankyard.short_names import shortened
from tankyard.text import encodable, printable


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
    params_label: str = ""

    @property
    def without_data(self) -> str:
        """The fingerprint that it would have with no saved data."""
        return digest(self.is_team, [member.without_data for member in self.members])

    @property
    def has_data(self) -> bool:
        return self.fingerprint != self.without_data

    def bare(self) -> "Player":
        """Enough to find its battles by, without its code."""
        return dataclasses.replace(self, members=())

    def as_entered(self, member: int, text: str) -> str:
        """A stored error, with the robot's path as it was entered this time."""
        source = self.members[member].source
        advice = source.path and runtime_of(source).lacks_when_packed(source, text)
        return text.replace(OWN_PATH, printable(source.label)) + (f"\n{advice}" if advice else "")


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
    def team_name(self) -> str | None:
        return self.side.team_name if isinstance(self.side, Side) else None

    @property
    def lone_robot(self) -> Member | None:
        return self.side.members[0] if isinstance(self.side, Side) and not self.side.is_team else None

    @property
    def own_name(self) -> str:
        """What its language calls it, if not after its file."""
        return runtime_of(robot.source).name_of(robot.source) if (robot := self.lone_robot) else ""

    @property
    def entry(self) -> str:
        robot = self.lone_robot
        is_shared = robot and self.path and self.own_name and not robot.source.shown_as and self.path.is_dir()
        return printable(str(self.names()[0] if is_shared or not self.path else self.path))

    def names(self) -> tuple[str, ...]:
        """A short name, and longer ones for when another has the same."""
        short, long = self._plain_names()
        params = label_of(self.side.members[0].params) if isinstance(self.side, Side) else ""
        return short, short + params, long, long + params

    def _plain_names(self) -> tuple[str, str]:
        robot, path = self.lone_robot, self.path
        given = robot.name or self.own_name if robot else self.team_name
        if not path:
            name = given or (robot.source.label if robot else "robot")
            return name, name
        inside = path.relative_to(self.collection) if self.collection else Path(Path(os.path.abspath(path)).name)  # noqa: PTH100
        short = given or (inside.with_suffix("") if os.path.isfile(path) else inside).as_posix()  # noqa: PTH113
        return short, f"{given} ({path.as_posix()})" if given else path.as_posix()

    def place(self) -> tuple[Path | None, str]:
        """What is the same if a robot is reached twice, as by its file and by its folder."""
        if robot := self.lone_robot:
            path = robot.source.path or self.path
            return path and path.resolve(), repr((robot.source.options, robot.params))
        return self.path and self.path.resolve(), self.team_name or ""


def gather(
    entrants: "Iterable[Enterable | Student]",
    folders: Sequence[Path],
    leave_out: Collection[Path],
    *,
    named_in: Path | None = None,
    teams_only: bool = False,
    clean_data: bool = False,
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
            members = tuple(pack(member, leave_out, clean_data=clean_data) for member in each.side.members)
        except RobotLoadError as error:
            raise_if_machines_fault(error)
            broken.append(Broken(name, each.entry, encodable(str(error))))
            continue
        is_team = each.side.is_team
        identity = digest(is_team, [member.identity for member in members])
        copies[identity] += 1
        fingerprint = digest(is_team, [member.fingerprint for member in members])
        identity, params = digest(identity, copies[identity]), printable(label_of(each.side.members[0].params))
        players.append(Player(name, each.entry, members, is_team, fingerprint, identity, params_label=params))
    return players, broken


def _find(
    entrants: "Iterable[Enterable | Student]", folders: Sequence[Path], named_in: Path | None, teams_only: bool
) -> list[_Found]:
    named, collected, faults = [], [], []
    for entrant in [entrants] if isinstance(entrants, str | os.PathLike) else entrants:
        if isinstance(entrant, Student):
            collected.append(_found_student(entrant))
            continue
        path = Path(entrant) if isinstance(entrant, str | os.PathLike) and os.path.exists(entrant) else None  # noqa: PTH110
        try:
            if path and not named_in and (paths := robots_at(path)) not in ([], [path]):
                warn_of_leftovers(path, paths)
                findings = [*survey(paths, folders), *passed_over(path, paths)]
                found = [_Found(side, file, path) for file, side in findings]
                has_teams = teams_only and any(each.team_name for each in found)
                collected += [each for each in found if not (has_teams and each.lone_robot)]
                continue
            if path and not is_collection(path):
                warn_of_leftovers(path, [path])
            team_file = path if path and path.is_file() else None
            for side in expand([entrant], folders, named_in=named_in):
                source = side.members[0].source
                named.append(_Found(side, team_file if side.is_team else source.path and Path(source.label)))
        except RobotLoadError as error:
            faults.append(str(error))
    if faults:
        raise RobotLoadError("\n".join(dict.fromkeys(faults)))
    seen = {each.place() for each in named}
    once = {each.place(): each for each in sorted(collected, key=lambda each: str(each.collection))}
    return named + [each for place, each in once.items() if place not in seen]


def _found_student(student: Student) -> _Found:
    try:
        return _Found(side_for(student.entry, student.choice), student.entry, student.entry.parent)
    except RobotLoadError as error:
        return _Found(error, student.entry, student.entry.parent)


def _names(found: Sequence[_Found]) -> list[str]:
    above = _common_folder(found)
    choices = [[printable(name.replace(above, "", 1)) for name in each.names()] for each in found]
    counts = Counter(choice for names in choices for choice in enumerate(names))
    free = [[name for place, name in enumerate(names) if counts[place, name] == 1] for names in choices]
    unique = unique_names([own[0] if own else names[-1] for own, names in zip(free, choices, strict=True)])
    return list(shortened(unique, MAX_NAME_LENGTH).values())


def _common_folder(found: Sequence[_Found]) -> str:
    """What all full paths start with. It tells no robot from another, and a report should not show it."""
    paths = [each.path.as_posix() for each in found if each.path and each.path.is_absolute()]
    folder = os.path.commonprefix(paths).rpartition("/")[0]  # noqa: RUF071 (commonpath refuses two drives)
    return f"{folder}/" if folder else ""
