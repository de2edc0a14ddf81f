"""Python robots as they lie on disk: a file, or a folder or zip with a robot.py. No code is run."""

import re
from contextlib import suppress
from pathlib import Path

from tankyard.errors import RobotLoadError
from tankyard.hosting.archives import open_archive
from tankyard.hosting.source import MAX_FILE_BYTES

MAIN_FILE = "robot.py"
_ROBOT_CLASS = re.compile(rb"(?m)^class \w+\([\w.]*(Robot|Droid|Sentry)\)")


def main_file(folder: Path) -> Path | None:
    """A robot folder's `robot.py`, in any letter case."""
    found = [path for path in folder.iterdir() if path.name.lower() == MAIN_FILE and path.is_file()]
    return max(found, default=None)


def stray_robots(folder: Path) -> list[str]:
    """The files beside a `robot.py` that look like robots, and that nothing there imports."""
    texts = {path: start_of(path) for path in sorted(folder.glob("*.py"))}
    imported = {"robot"}.union(*map(imported_by, texts.values()))
    return [path.name for path, text in texts.items() if path.stem not in imported and _ROBOT_CLASS.search(text)]


def start_of(path: Path, size: int = 2**16) -> bytes:
    with suppress(OSError):
        if path.is_file():  # a pipe would block
            with path.open("rb") as file:
                return file.read(size)
    return b""


def imported_by(code: bytes) -> set[str]:
    """Every word of its import statements."""
    lines = re.findall(rb"(?m)^[ \t]*(?:from|import) .*", code)
    return {word.decode() for line in lines for word in re.findall(rb"\w+", line)}


def check_size(path: Path) -> None:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise RobotLoadError(
            f"{path} is {path.stat().st_size / 2**20:.1f} MB, and a robot's file can be {MAX_FILE_BYTES >> 20} MB at "
            "most. Move its data to other files in a folder with its robot.py."
        )


def unpack(archive: Path, into: Path) -> Path:
    """Unpack a zipped robot, and return its folder: the top one, or the one folder that was zipped."""
    with open_archive(archive, archive) as opened:
        opened.extractall(into)  # it keeps every name inside the folder, and makes no links
    folders = [into] if main_file(into) else [path for path in into.iterdir() if path.is_dir() and main_file(path)]
    files = [path for path in into.rglob("*.py") if path.is_file() and not path.name.startswith(".")]
    if not folders and len(files) == 1:
        return files[0].rename(files[0].with_name(MAIN_FILE)).parent
    if not files and any(path.suffix in (".class", ".java", ".jar") for path in into.rglob("*")):
        raise RobotLoadError(
            f"{archive} holds Java, and a zip is for a Python robot. Unzip it and enter the robot's .jar or .class "
            "file, or make a jar with Robocode's menu item Robot > Package. A .java file must be compiled first."
        )
    if len(folders) != 1:
        raise RobotLoadError(f"{archive} must hold one {MAIN_FILE}. Give the robot's file that name, and zip it again.")
    return folders[0]
