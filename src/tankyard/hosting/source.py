"""Where a robot's code comes from."""

import os
import re
import zipfile
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tankyard.errors import RobotLoadError

# Stored in databases, and hashed into fingerprints and seeds. They only look like modules, and must never change.
PYTHON_LOADER = "tankyard.hosting.loading"
JAVA_LOADER = "tankyard.hosting.java.loader"
MAIN_FILE = "robot.py"
MAX_FILE_BYTES = 16 * 2**20
MAX_UNPACKED_BYTES = 256 * 2**20
MAX_UNPACKED_FILES = 10_000


@dataclass(frozen=True)
class RobotSource:
    """Either trusted code in this process (`maker`), or a file or folder that must not be trusted (`path`)."""

    maker: Callable[[], Any] | None = None
    path: Path | None = None
    loader: str = PYTHON_LOADER
    """The id of its runtime."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """JSON for the loader."""

    @property
    def label(self) -> str:
        """What to call it before it has loaded."""
        return str(self.path) if self.path else getattr(self.maker, "__name__", "robot")

    def default_data_dir(self) -> Path:
        """It outlasts edits and moves, and no other robot can claim it by a name or as a copy."""
        from tankyard.hosting.saving.data_folders import folder_for_place, follow  # a robot's process needs none of it

        if self.path:
            entered, file = self.path.parent.resolve() / self.path.name, self.path.resolve()
            class_name = self.options.get("class_name", "")
            usual = folder_for_place(self.path.stem, f"{file} {class_name}")
            with suppress(OSError):
                file = (self.loader == PYTHON_LOADER and main_file(file)) or file
            return follow(usual, entered, file, class_name)
        import inspect

        name, home = getattr(self.maker, "__qualname__", "robot"), getattr(self.maker, "__module__", "")
        if home.startswith("tankyard."):
            return folder_for_place(name, f"{home} {name}")
        place = getattr(inspect.getmodule(self.maker), "__file__", None) or Path.cwd()
        file = Path(place).resolve()
        return follow(folder_for_place(name, f"{place} {name}"), file, file, name)


def main_file(folder: Path) -> Path | None:
    """A robot folder's `robot.py`, in any letter case."""
    found = [path for path in folder.iterdir() if path.name.lower() == MAIN_FILE and path.is_file()]
    return max(found, default=None)


def stray_robots(folder: Path) -> list[str]:
    """The files beside a `robot.py` that look like robots, and that nothing there imports. No code is run."""
    texts = {}
    for path in sorted(folder.glob("*.py")):
        with suppress(OSError), path.open("rb") as file:
            texts[path] = file.read(2**16)
    import_lines = (line for text in texts.values() for line in re.findall(rb"(?m)^[ \t]*(?:from|import) .*", text))
    imported = {word for line in import_lines for word in re.findall(rb"\w+", line)} | {b"robot"}
    return [
        path.name
        for path, text in texts.items()
        if os.fsencode(path.stem) not in imported and re.search(rb"(?m)^class \w+\([\w.]*(Robot|Droid|Sentry)\)", text)
    ]


def check_size(path: Path) -> None:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise RobotLoadError(
            f"{path} is {path.stat().st_size / 2**20:.1f} MB, and a robot's file can be {MAX_FILE_BYTES >> 20} MB at "
            "most. Move its data to other files in a folder with its robot.py."
        )


def unpack(archive: Path, into: Path) -> Path:
    """Unpack a zipped robot, and return its folder: the top one, or the one folder that was zipped."""
    try:
        with zipfile.ZipFile(archive) as opened:
            entries = opened.infolist()
            if len(entries) > MAX_UNPACKED_FILES or sum(entry.file_size for entry in entries) > MAX_UNPACKED_BYTES:
                raise RobotLoadError(
                    f"{archive} is too large: a robot's zip can hold {MAX_UNPACKED_FILES} files "
                    f"of {MAX_UNPACKED_BYTES >> 20} MB in all. Leave out what the robot does not need."
                )
            if any(entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for entry in entries):
                raise NotImplementedError("it is not compressed the usual way")  # others inflate without a bound
            opened.extractall(into)  # it keeps every name inside the folder, and makes no links
    except (zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, ValueError) as error:
        raise RobotLoadError(f"{archive} cannot be unpacked ({error}). Zip the robot's folder again.") from None
    folders = [into] if main_file(into) else [path for path in into.iterdir() if path.is_dir() and main_file(path)]
    files = [path for path in into.rglob("*.py") if path.is_file() and not path.name.startswith(".")]
    if not folders and len(files) == 1:
        return files[0].rename(files[0].with_name(MAIN_FILE)).parent
    if len(folders) != 1:
        raise RobotLoadError(f"{archive} must hold one {MAIN_FILE}. Give the robot's file that name, and zip it again.")
    return folders[0]
