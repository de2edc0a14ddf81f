"""Java robots as they lie on disk: in jars, or as loose classes. All of it is read as untrusted data."""

import functools
import io
import os
import re
import zipfile
from contextlib import AbstractContextManager
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from tankyard.errors import RobotLoadError
from tankyard.files import can_be_searched
from tankyard.hosting.archives import check_total, open_archive, read_entry
from tankyard.hosting.runtimes.java import properties
from tankyard.hosting.runtimes.java.classfile import ClassFile, is_robot, read_class
from tankyard.hosting.source import MAX_FILE_BYTES, MAX_UNPACKED_FILES, RobotSource
from tankyard.settings import MAX_ROBOTS
from tankyard.text import printable

JAVA_LOADER = "tankyard.hosting.java.loader"  # its runtime's id, which only looks like a module
MAX_JAR_BYTES = 64 * 2**20
MAX_INNER_JARS = 20
MAX_ROBOTS_IN_JAR = 1000  # its teams' members included
_MAX_INSPECTED_BYTES = 16 * 2**20  # of properties and classes, to learn what a jar holds
_CLASS_NAME = re.compile(r"[\w$]+(\.[\w$]+)*")


@dataclass(frozen=True)
class JavaRobot:
    class_name: str
    version: str
    path: Path
    """A jar, or the folder of `package`, which holds all of its loose classes."""
    package: str = ""
    inner_jar: str = ""
    """Older teams' jars hold their members' jars."""
    summary: str = ""

    @property
    def source(self) -> RobotSource:
        options = {key: value for key, value in vars(self).items() if key != "path" and value}
        return RobotSource(path=self.path, loader=JAVA_LOADER, options=options)


@dataclass(frozen=True)
class JavaTeam:
    class_name: str
    version: str
    members: tuple[str, ...]


def full_name(entry: JavaRobot | JavaTeam) -> str:
    return f"{entry.class_name} {entry.version}".strip()


def _robot(class_name: str, facts: dict[str, str], path: Path, **place: str) -> JavaRobot:
    summary = " ".join(facts.get("robot.description", "").split())[:200]
    return JavaRobot(class_name, _version(facts, "robot"), path, summary=summary, **place)


def _version(facts: dict[str, str], kind: str) -> str:
    return printable(facts.get(f"{kind}.version", "")[:40], instead="")


def _stamp(path: Path) -> tuple[int, ...]:
    facts = path.stat()
    return facts.st_dev, facts.st_ino, facts.st_mtime_ns, facts.st_size


def _open_jar(file: Path | io.BytesIO, label: object) -> AbstractContextManager[zipfile.ZipFile]:
    return open_archive(file, label, "cannot be read as a jar ({}). Download or package it again.")


def read_jar(path: Path) -> tuple[JavaRobot | JavaTeam, ...]:
    """The robots and teams in a jar."""
    if path.stat().st_size > MAX_JAR_BYTES:
        raise RobotLoadError(f"{path} is too large: a robot's jar can be {MAX_JAR_BYTES >> 20} MB at most.")
    return _read_jar(path, _stamp(path))


@functools.lru_cache(maxsize=4096)
def _read_jar(path: Path, _stamp: object) -> tuple[JavaRobot | JavaTeam, ...]:
    with _open_jar(path, path) as jar:
        found = _contents(jar, path, "")
        if any(isinstance(entry, JavaTeam) for entry in found):
            for name in [name for name in jar.namelist() if name.lower().endswith(".jar")][:MAX_INNER_JARS]:
                with _open_jar(io.BytesIO(read_entry(jar, name)), f"{name} in {path}") as inner:
                    found += _contents(inner, path, name)
    if sum(len(entry.members) if isinstance(entry, JavaTeam) else 1 for entry in found) > MAX_ROBOTS_IN_JAR:
        raise RobotLoadError(f"{path} has more than {MAX_ROBOTS_IN_JAR} robots. Package them one by one.")
    return tuple(dict.fromkeys(found))


def _contents(jar: zipfile.ZipFile, path: Path, inner_jar: str) -> list[JavaRobot | JavaTeam]:
    names = dict.fromkeys(jar.namelist())

    def files(suffix: str, most_bytes: int) -> dict[str, bytes]:
        wanted = [name for name in names if name.endswith(suffix)]
        if sum(jar.getinfo(name).file_size for name in wanted) > most_bytes:
            raise RobotLoadError(f"{path} has too many {suffix} files to search. Package the robot with Robocode.")
        return {name.removesuffix(suffix): read_entry(jar, name) for name in wanted}

    found: list[JavaRobot | JavaTeam] = []
    for name, data in files(".properties", _MAX_INSPECTED_BYTES // 8).items():
        if f"{name}.class" in names and _CLASS_NAME.fullmatch(class_name := name.replace("/", ".")):
            facts = properties.parse_properties(data, f"{name}.properties in {path}")
            found += [_robot(class_name, facts, path, inner_jar=inner_jar)] * ("robot.classname" in facts)
    if not found:  # it was not packaged by Robocode
        classes = {name: read_class(data) for name, data in files(".class", _MAX_INSPECTED_BYTES).items()}
        for name, each in classes.items():
            if each and each.name == name and is_robot(each, classes.get):
                found.append(_robot(name.replace("/", "."), {}, path, inner_jar=inner_jar))
    for name, data in files(".team", properties.MAX_BYTES).items():
        label = f"{name}.team in {path}"
        facts = properties.parse_properties(data, label)
        members = properties.listed_robots(facts, "team.members", label, MAX_ROBOTS)
        found.append(JavaTeam(name.replace("/", "."), _version(facts, "team"), tuple(members)))
    return found


def _class_at(path: Path) -> ClassFile | None:
    try:
        return _read_class(path, _stamp(path)) if path.is_file() else None
    except OSError:
        return None


@functools.lru_cache(maxsize=4096)
def _read_class(path: Path, _stamp: object) -> ClassFile | None:
    with path.open("rb") as file:
        return read_class(file.read(MAX_FILE_BYTES))


def _in_package(folder: Path, package: str, name: str) -> Path | None:
    """Where the class or package of this name is, if inside the folder that stands for `package`."""
    prefix, parts = package.split(".") if package else [], name.split("/")
    return folder.joinpath(*parts[len(prefix) :]) if parts[: len(prefix)] == prefix else None


def _loose_class(folder: Path, package: str, name: str) -> ClassFile | None:
    path = _in_package(folder, package, f"{name}.class")
    found = _class_at(path) if path else None
    return found if found and found.name == name else None


def _classes_used(folder: Path, package: str, name: str) -> set[str]:
    """A class, and those in the folder that it needs."""
    seen, waiting = {name}, [name]
    used: set[str] = set()
    while waiting and len(used) <= MAX_UNPACKED_FILES:
        if found := _loose_class(folder, package, waiting.pop()):
            used.add(found.name)
            waiting += found.uses - seen
            seen |= found.uses
    return used


def _root_of(file: Path, found: ClassFile) -> Path | None:
    """The folder in which its packages begin."""
    parts = f"{found.name}.class".split("/")
    for path in file, Path(os.path.normpath(file.absolute())):
        if list(path.parts[-len(parts) :]) == parts:
            return path.parents[len(parts) - 1]
    return None


def is_robot_class(file: Path) -> bool:
    found = _class_at(file)
    root = (found and _root_of(file, found)) or file.parent
    return found is not None and is_robot(found, functools.partial(_loose_class, root, ""))


def robots_below(folder: Path, depth: int = 6) -> list[Path]:
    """The loose robots in a folder's packages."""
    found: list[Path] = []
    for package in sorted(folder.iterdir()) if depth else ():
        is_package = package.name.isidentifier() and can_be_searched(package) and not package.is_symlink()
        if is_package and not any(package.glob("*.py")):
            found += [*filter(is_robot_class, sorted(package.glob("*.class"))), *robots_below(package, depth - 1)]
    return found


def loose_robot(file: Path) -> JavaRobot:
    """The robot of a `.class` file."""
    found = _class_at(file)
    if not (found and is_robot_class(file)):
        raise RobotLoadError(f"{file} is not a robot. That is a public class that extends one such as robocode.Robot.")
    if not (root := _root_of(file, found)):
        raise RobotLoadError(f"{file} is not in its package's folder. Move it to {found.name}.class.")
    packages = [name.split("/")[:-1] for name in _classes_used(root, "", found.name)]
    shared = [parts[0] for parts in takewhile(lambda parts: len(set(parts)) == 1, zip(*packages, strict=False))]
    described = file.with_suffix(".properties")
    facts = properties.read_properties(described) if described.is_file() else {}
    return _robot(found.name.replace("/", "."), facts, root.joinpath(*shared), package=".".join(shared))


def as_jar(source: RobotSource, scratch: Path) -> Path:
    """The one file that the robot's process may read of it. It is made in `scratch` if need be."""
    assert source.path
    made = scratch / "robot.jar"
    if source.path.is_dir():
        files = _loose_files(source.path, source.options.get("package", ""), source.options["class_name"])
        check_total(len(files), sum(path.stat().st_size for path in files.values()), source.path)
        with zipfile.ZipFile(made, "w", strict_timestamps=False) as jar:
            for name, path in files.items():
                jar.write(path, name)
    elif inner := source.options.get("inner_jar"):
        with _open_jar(source.path, source.path) as jar:
            made.write_bytes(read_entry(jar, inner))
    else:
        return source.path.resolve()
    return made


def _loose_files(folder: Path, package: str, class_name: str) -> dict[str, Path]:
    """Its classes, the others of their packages (a message may be of any class there), and its data."""
    own = class_name.replace(".", "/")
    names = _classes_used(folder, package, own)
    for name in {name.rpartition("/")[0] for name in names} - {""}:
        if place := _in_package(folder, package, name):
            names |= {f"{name}/{path.stem}" for path in place.glob("*.class")}
    classes = (f"{name}.class" for name in names if _loose_class(folder, package, name))
    files = {name: path for name in classes if (path := _in_package(folder, package, name))}
    if data := _in_package(folder.resolve(), package, f"{own}.data"):
        not_linked = (path for path in data.rglob("*") if path.is_file() and path.resolve() == path)
        files |= {f"{own}.data/{path.relative_to(data).as_posix()}": path for path in not_linked}
    return dict(sorted(files.items()))
