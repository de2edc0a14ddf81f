"""Java robots, from the engine's side."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path, PurePosixPath

from tankyard.errors import RobotLoadError
from tankyard.files import temporary_folder
from tankyard.hosting.archives import files_in
from tankyard.hosting.runtimes.base import Advice, Hint, Launch, ListedTeam, Runtime
from tankyard.hosting.runtimes.java import robocode_names
from tankyard.hosting.runtimes.java.classfile import is_robot, read_class
from tankyard.hosting.runtimes.java.installation import GET_ROBOCODE, find_runtime, robot_folders
from tankyard.hosting.runtimes.java.jars import (
    JAVA_LOADER,
    JavaRobot,
    JavaTeam,
    as_jar,
    full_name,
    is_robot_class,
    loose_robot,
    robots_below,
)
from tankyard.hosting.runtimes.java.properties import listed_robots, read_properties
from tankyard.hosting.source import RobotSource
from tankyard.protocol.setup import Program
from tankyard.settings import MAX_ROBOTS

_LIBRARY_JARS = re.compile(r"(?i)(robocode|gradle-wrapper|maven-wrapper|junit|hamcrest)[-.]")
_COMPILERS = "C1 CompilerThread0", "C2 CompilerThread0"
_BESIDES_THE_HEAP = 2**30  # address space for the JVM's code, classes and threads, and for Python
_UNSEEDED = re.compile(
    rb"(currentTimeMillis|nanoTime|SecureRandom|randomUUID)|java/(?:util/(Date|Calendar)|time/(\w{1,40}))"
)


class JavaRuntime(Runtime):
    id = JAVA_LOADER
    suffixes = ".jar", ".team"
    robots_are = "from Robocode, a .jar, .class or .team"
    needs_own_process = True
    reuse = "in turn"
    advice = Advice(
        loops="ahead(...), doNothing() or execute()",
        sleeps="doNothing()",
        loads_slowly="Move its heavy work from its static initialisers into run",
        catches_everything="Catch Exception, not Throwable or Error",
        unseeded="It should take its time from getTime(), and its random numbers from Math.random() or new Random()",
    )

    def prepare(self, source: RobotSource, memory_limit: int, cleanup: ExitStack) -> Launch:
        java, heap = find_runtime(), memory_limit // 2
        jar = as_jar(source, cleanup.enter_context(temporary_folder()))
        options = {**source.options, "jvm": str(java.jvm), "class_path": list(map(str, java.class_path)), "heap": heap}
        return Launch(
            Program(f"{__package__}.loader", str(jar), options=options),
            max(memory_limit, heap + _BESIDES_THE_HEAP),
            readable=[jar, *java.readable],
            warm_up_seconds=2.0,
            unclocked_threads=_COMPILERS,
        )

    def recognises(self, path: Path) -> bool:
        return super().recognises(path) or (path.suffix == ".class" and is_robot_class(path))

    def read(self, path: Path) -> Sequence[RobotSource | ListedTeam]:
        match path.suffix.lower() if path.is_file() else None:
            case ".jar":
                return [_entered(entry, path) for entry in robocode_names.main_entries(path)]
            case ".class":
                return [loose_robot(path).source]
            case ".team":
                return [_team_in_file(path, path.stem)]
            case ".java":
                raise RobotLoadError(
                    f"{path} must be compiled first, in Robocode or with javac. Then enter its .class file."
                )
        return []

    def deeper_robots(self, folder: Path) -> list[Path]:
        return robots_below(folder)

    def robots_among(self, files: Mapping[str, Callable[[], bytes]]) -> list[str]:
        """Jars, or if there is none, robots' class files."""
        jars = [name for name in files if name.lower().endswith(".jar")]
        if jars := [name for name in jars if not _LIBRARY_JARS.match(PurePosixPath(name).name)]:
            return jars
        parsed = ((name, read_class(read())) for name, read in files.items() if name.lower().endswith(".class"))
        classes = {name: found for name, found in parsed if found}
        by_name = {each.name: each for each in classes.values()}
        parents = {parent for each in classes.values() for parent in each.parents}
        return [name for name, each in classes.items() if is_robot(each, by_name.get) and each.name not in parents]

    def look_up(self, name: str, folders: Sequence[Path]) -> RobotSource | ListedTeam | None:
        wanted = robocode_names.parse_name(name)
        if not (wanted and (found := robocode_names.look_up(wanted, [*folders, *robot_folders()]))):
            return None
        return _entered(found.entry, found.file) if found.entry else _team_in_file(found.file, wanted.class_name)

    def hint_for(self, name: str, folders: Sequence[Path]) -> Hint | None:
        if (
            "." not in name
            or not robocode_names.parse_name(name)
            or name.lower().endswith((".class", ".java", ".battle"))
        ):
            return None
        own = robot_folders()
        cure = "Name its folder with --robots." if own else f"For its samples, install {GET_ROBOCODE}."
        return Hint(own, list(robocode_names.names_like(name, [*folders, *own])), cure)

    def name_of(self, source: RobotSource) -> str:
        return f"{source.options['class_name']} {source.options.get('version', '')}".strip()

    def data_owner(self, path: Path, source: RobotSource) -> tuple[Path, str]:
        return path, source.options["class_name"]

    def pack(self, source: RobotSource) -> bytes | None:
        if not (source.path and source.path.is_dir()):
            return None
        with temporary_folder() as scratch:  # loose classes share their folder with much else
            return as_jar(source, scratch).read_bytes()

    def unseeded_in(self, source: RobotSource) -> set[str]:
        with temporary_folder() as scratch:
            classes = files_in(as_jar(source, scratch), source.path, ".class").values()
        return {b"".join(groups).decode() for code in classes for groups in _UNSEEDED.findall(code)}


def _entered(entry: JavaRobot | JavaTeam, file: Path) -> RobotSource | ListedTeam:
    if isinstance(entry, JavaRobot):
        return entry.source
    members: list[RobotSource | str] = []
    for name in entry.members:
        if packed := robocode_names.member_in(file, name):
            members.append(packed.source)
        elif robocode_names.parse_name(name):  # a stranger's jar cannot enter a file by its path
            members.append(f"{name.rstrip('*')}*")
        else:
            raise RobotLoadError(f"The team in {file} has a member {name!r:.100}, which is not a Java robot's name.")
    return ListedTeam(full_name(entry), members, file)


def _team_in_file(path: Path, name: str) -> ListedTeam:
    return ListedTeam(name, listed_robots(read_properties(path), "team.members", path, MAX_ROBOTS), path)
