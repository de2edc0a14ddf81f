"""What can be entered, found by loading each robot as a battle would."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from tankyard.battle.contestant import inspect_robot
from tankyard.entrants.collection import is_collection, robots_at
from tankyard.entrants.downloads.students import students_among
from tankyard.entrants.finding import bundled_side, survey
from tankyard.entrants.leftovers import fault_of, passed_over, warn_of_leftovers
from tankyard.entrants.sides import Side
from tankyard.errors import RobotLoadError
from tankyard.hosting.confinement.isolations import isolation_of
from tankyard.robot.basic import Robot
from tankyard.robot.inspection import describe
from tankyard.samples import BUNDLED
from tankyard.settings import Hosting

_Found = list[tuple[Path, Side | RobotLoadError]]


@dataclass(frozen=True)
class Listing:
    entry: str
    """What to enter: a path or a name."""
    name: str = ""
    kind: str = ""
    summary: str = ""
    error: str | None = None
    """Why it cannot be entered."""


def _kind(robot_kind: str, is_compiled: bool) -> str:
    """To the game, a `CompiledRobot` is an `AdvancedRobot`."""
    return "CompiledRobot" if is_compiled and robot_kind == "AdvancedRobot" else robot_kind


def bundled_listings() -> list[Listing]:
    """From their classes alone, since loading a compiled one could take many seconds."""
    found = []
    for name in BUNDLED:
        members = bundled_side(name).members
        leader = describe(cast(type[Robot], members[0].source.maker))
        kind = f"team of {len(members)}" if len(members) > 1 else _kind(leader["robot_kind"], leader["never_waits"])
        found.append(Listing(name, name, kind, leader["summary"]))
    return found


def listings(places: Sequence[Path] | None, hosting: Hosting) -> list[Listing]:
    """The robots in these files and folders, or in the working folder itself."""
    return _listings(survey(robots_at(None)) if places is None else _found_at(places), hosting)


def entry_listings(entries: Sequence[Path], hosting: Hosting) -> list[Listing]:
    """For some of what `entries_at` gave. A folder among them that is not one robot's was passed over."""
    students = students_among(entries)
    faults = {
        path: fault for path in entries if path not in students and is_collection(path) and (fault := fault_of(path))
    }
    return _listings([*survey(path for path in entries if path not in faults), *faults.items()], hosting)


def _listings(found: _Found, hosting: Hosting) -> list[Listing]:
    for _, side in found:  # any question for the user is asked now, one at a time
        for member in [] if isinstance(side, RobotLoadError) else side.members:
            isolation_of(member.source, hosting)
    if hosting.isolation == "none":  # on this thread, where Ctrl-C can reach them
        return [_listing(path, side, hosting) for path, side in found]
    with ThreadPoolExecutor(2 * (os.cpu_count() or 1)) as pool:
        return list(pool.map(lambda each: _listing(each[0], each[1], hosting), found))


def _found_at(places: Sequence[Path]) -> _Found:
    students, paths, faults = students_among(places), [], _Found()
    for place in places:
        if place in students:
            paths.append(place)
        elif not place.exists():
            raise RobotLoadError(f"There is no {place}. Name a robot's file, or a folder of robots.")
        else:
            paths += (robots := robots_at(place))
            faults += passed_over(place, robots)
            warn_of_leftovers(place, robots)
    return [*survey(paths), *faults]


def _listing(place: Path | str, side: Side | RobotLoadError, hosting: Hosting) -> Listing:
    entry = str(place)
    try:
        if isinstance(side, RobotLoadError):
            raise side
        leader, *_ = (inspect_robot(member, hosting) for member in side.members)
    except RobotLoadError as error:
        return Listing(entry, error=str(error))
    if side.team_name:
        return Listing(entry, side.team_name, f"team of {len(side.members)}", leader.summary)
    return Listing(entry, leader.name, _kind(leader.robot_kind, leader.never_waits), leader.summary)
