"""Python robots, from the engine's side."""

import re
import sys
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from tankyard.errors import RobotLoadError
from tankyard.files import temporary_folder
from tankyard.hosting.archives import files_in
from tankyard.hosting.runtimes.base import Advice, Launch, ListedTeam, Runtime
from tankyard.hosting.runtimes.compiled.launching import with_machine_code
from tankyard.hosting.runtimes.python import machine_calls
from tankyard.hosting.runtimes.python.files import (
    MAIN_FILE,
    check_size,
    imported_by,
    main_file,
    start_of,
    stray_robots,
    unpack,
)
from tankyard.hosting.source import MAX_FILE_BYTES, PYTHON_LOADER, RobotSource
from tankyard.protocol.setup import Program

_MISTAKEN_SUFFIXES = ".ipynb", ".rar", ".7z", ".tar", ".tar.gz", ".tgz", ".py.txt", ".pyc"
_UNSEEDED = re.compile(
    rb"(?m)(urandom|SystemRandom)|^[ \t]*(?:from|import) (?:[\w.]+, ?)*(time|datetime|secrets|uuid|threading|torch)\b"
)


class PythonRuntime(Runtime):
    id = PYTHON_LOADER
    suffixes = ".py", ".zip"
    robots_are = "a .py file, or a folder or zip with a robot.py"
    reuse = "at once"
    advice = Advice(
        loops="self.ahead(...), self.do_nothing() or self.execute()",
        sleeps="self.do_nothing()",
        loads_slowly="Move its loop or its heavy work from the top of the file into run",
        catches_everything="Write `except Exception:`, not `except:`",
        unseeded="It should take its time from self.time, and its random numbers from self.random",
    )

    def prepare(self, source: RobotSource, memory_limit: int, cleanup: ExitStack) -> Launch:
        if not source.path:
            return Launch(Program(), memory_limit, maker=source.maker)
        if source.path.is_file():
            check_size(source.path)
        file = inside = source.path.resolve()
        if source.path.suffix.lower() == ".zip" and inside.is_file():
            inside = unpack(source.path, cleanup.enter_context(temporary_folder()))
        if folder := str(inside) * inside.is_dir():
            named = Path(source.options.get("main", "")).name  # a student's robot keeps the name that she gave it
            file = inside / named if named else main_file(inside) or inside / MAIN_FILE
            check_size(file)
        codes = machine_calls.cached_files()
        program = Program(f"{__package__}.loading", str(file), folder, {machine_calls.OPTION: codes})
        return with_machine_code(Launch(program, memory_limit, [inside, *map(Path, codes.values())]), inside)

    def recognises(self, path: Path) -> bool:
        return bool(main_file(path)) if path.is_dir() else super().recognises(path)

    def read(self, path: Path) -> Sequence[RobotSource | ListedTeam]:
        found = super().read(path)
        if found and path.is_dir() and len(strays := stray_robots(path)) > 1:
            raise RobotLoadError(
                f"{path} would be one robot, as it has a robot.py, but it also holds {len(strays)} others, such as "
                f"{strays[0]}. If it is a collection, rename robot.py; if it is one robot, move the others out."
            )
        return found

    def mistake_in(self, file: Path) -> str:
        is_mistaken = file.name.lower().endswith(_MISTAKEN_SUFFIXES)
        return "Save the robot as a .py file, or as a .zip with a robot.py." if is_mistaken else ""

    def data_owner(self, path: Path, source: RobotSource) -> tuple[Path, str]:
        with suppress(OSError):
            path = main_file(path) or path
        return path, ""

    def lacks_when_packed(self, source: RobotSource, error: str) -> str:
        assert source.path
        imported = imported_by(start_of(source.path)) - sys.stdlib_module_names
        if any(repr(name) in error and source.path.with_name(f"{name}.py").is_file() for name in imported):
            return "A lone file cannot import its neighbours. Give them a folder of their own, with it as robot.py."
        return ""

    def unseeded_in(self, source: RobotSource) -> set[str]:
        assert source.path
        texts: Iterable[bytes]
        if source.path.suffix.lower() == ".zip" and source.path.is_file():
            texts = files_in(source.path, source.path, ".py").values()
        else:
            texts = (start_of(path, MAX_FILE_BYTES) for path in [source.path, *source.path.rglob("*.py")])
        return {b"".join(groups).decode() for text in texts for groups in _UNSEEDED.findall(text)}
