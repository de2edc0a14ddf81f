"""Names as Robocode writes them, `package.Class version*`, and the Java robots and teams that they stand for."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tankyard.errors import RobotLoadError
from tankyard.hosting.runtimes.java.jars import JavaRobot, JavaTeam, full_name, is_robot_class, loose_robot, read_jar
from tankyard.hosting.runtimes.java.properties import read_properties

_NAME = re.compile(r"([\w$]{1,200}(?:\.[\w$]{1,200}){0,20})(?:\s+([^*]{0,40}?))?\s*\*?")
_MAX_JARS = 20_000


class RobocodeName(NamedTuple):
    class_name: str
    version: str
    """Empty for any."""

    def fits(self, entry: JavaRobot | JavaTeam) -> bool:
        return entry.class_name == self.class_name and self.version in ("", entry.version)


class Found(NamedTuple):
    file: Path
    entry: JavaRobot | JavaTeam | None
    """None for a `.team` file."""


def parse_name(text: str) -> RobocodeName | None:
    """The `*` that marks a loose class is dropped, as those are preferred anyway."""
    match = _NAME.fullmatch(text.strip()) if len(text) < 300 else None
    return RobocodeName(match[1], match[2] or "") if match else None


def look_up(name: RobocodeName, folders: Sequence[Path]) -> Found | None:
    """The first folder that has it decides. There, a loose class comes first, and then the latest version in a jar.

    Robocode calls a jar `package.Class_version.jar`. Other jars are opened last, as there may be thousands.
    """
    for folder in folders:
        if found := _loose(name, folder) or _well_named(name, folder):
            return found
    return next(filter(None, (_latest(name, _jars(folder, "")) for folder in folders)), None)


def _loose(name: RobocodeName, folder: Path) -> Found | None:
    """The folder may be where the packages begin, or the package's own, as a team's file is."""
    parts = name.class_name.split(".")
    for start in range(len(parts)):
        if start and list(folder.resolve().parts[-start:]) != parts[:start]:
            continue
        place = folder.joinpath(*parts[start:])
        if is_robot_class(file := place.with_suffix(".class")) and name.fits(robot := loose_robot(file)):
            return Found(file, robot)
        file = place.with_suffix(".team")
        if os.path.isfile(file) and name.version in ("", read_properties(file).get("team.version")):  # noqa: PTH113
            return Found(file, None)
    return None


def _well_named(name: RobocodeName, folder: Path) -> Found | None:
    if "/" not in name.version and os.path.isfile(jar := folder / f"{file_stem(name)}.jar"):  # noqa: PTH113
        read_jar(jar)  # if it is damaged, say so
        return _latest(name, [jar])
    return _latest(name, _jars(folder, f"{name.class_name}_"))


def _jars(folder: Path, start: str) -> list[Path]:
    jars = [*folder.glob(f"{start}*.jar"), *(folder.glob(f"*/{start}*.jar") if folder != Path() else ())]
    return sorted(filter(os.path.isfile, jars))[:_MAX_JARS]


def _latest(name: RobocodeName, jars: list[Path]) -> Found | None:
    found: list[Found] = []
    for jar in jars:
        with suppress(RobotLoadError):
            found += [Found(jar, entry) for entry in read_jar(jar) if name.fits(entry)]
    return max(found, key=lambda each: _in_order(each.entry.version if each.entry else ""), default=None)


def file_stem(entry: RobocodeName | JavaRobot | JavaTeam) -> str:
    return f"{entry.class_name}_{entry.version}"


def _in_order(version: str) -> list[tuple[int, str]]:
    """So that 1.10 comes after 1.9."""
    return [(int(digits or -1), rest) for digits, rest in re.findall(r"(\d*)(\D*)", version)]


def names_like(text: str, folders: Iterable[Path]) -> Iterator[str]:
    """The names of loose robots in this name's package, and of jars, to suggest in place of a misspelt one."""
    package = text.partition(" ")[0].split(".")[:-1]
    for folder in folders:
        classes = filter(is_robot_class, folder.joinpath(*package).glob("*.class"))
        yield from (".".join([*package, file.stem]) for file in classes)
        yield from (" ".join(jar.stem.rsplit("_", 1)) for jar in folder.glob("*.jar"))


def main_entries(jar: Path) -> list[JavaRobot | JavaTeam]:
    """What a jar enters as: what it is named after, or else its teams, or else its robots."""
    entries = read_jar(jar)
    named = [entry for entry in entries if jar.stem == file_stem(entry)]
    if found := named[:1] or [entry for entry in entries if isinstance(entry, JavaTeam)] or list(entries):
        return sorted(found, key=full_name)
    raise RobotLoadError(f"{jar} has no robots. Make the jar with Robocode's menu item Robot > Package.")


def member_in(jar: Path, text: str) -> JavaRobot | None:
    """A team's member in the team's own jar, where the version that the team names is often out of date."""
    name = parse_name(text)
    robots = [entry for entry in read_jar(jar) if isinstance(entry, JavaRobot)]
    same_class = [robot for robot in robots if name and robot.class_name == name.class_name]
    return max(same_class, key=lambda robot: bool(name and name.fits(robot)), default=None)
