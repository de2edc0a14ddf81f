"""Where robots' machine code is kept. Code that a confined robot has made is as little to be trusted as the robot.

An unconfined robot keeps its own. A confined one sends it to the engine, which never looks inside, and keeps it in a
folder that is named after all the robot's files, and that only a confined robot with those very files can read.
"""

import base64
import hashlib
import os
import re
from pathlib import Path

from tankyard import cache
from tankyard.protocol.setup import Program
from tankyard.robot.runtime.link import Link

CONFINED_VARIABLE = "TANKYARD_CONFINED"
_ROBOTS = "robots"
_MOST_BYTES, _MOST_FOLDERS, _MOST_IN_FOLDER = 200 * 2**20, 1000, 8
_MAY_BE_COMPILED = re.compile(rb"CompiledRobot|tankyard\.samples\b.*\b[Aa]ce\b")


def may_be_compiled(robot: Path) -> bool:
    """`robot` is its file or folder. A wrong guess costs only time."""
    return any(_MAY_BE_COMPILED.search(file.read_bytes()) for file in _files_of(robot, "*.py"))


def _files_of(robot: Path, pattern: str) -> list[Path]:
    found = sorted(robot.rglob(pattern)) if robot.is_dir() else [robot]
    return [file for file in found if file.is_file() and os.access(file, os.R_OK)]


def folder_for(robot: Path) -> Path | None:
    """In the engine. None if there is no cache."""
    digest = hashlib.sha256()
    for file in _files_of(robot, "*"):
        with file.open("rb") as content:
            digest.update(bytes(file.relative_to(robot)) + b"\0" + hashlib.file_digest(content, "sha256").digest())
    folder = cache.folder(f"{_ROBOTS}/confined-{digest.hexdigest()}")
    if folder and not any(folder.iterdir()):  # a robot that never loads leaves a folder too
        cache.trim(_ROBOTS, _MOST_FOLDERS, _MOST_BYTES)
    return folder


def keep(folder: str, key: str, code: bytes) -> None:
    """In the engine, for a confined robot."""
    _write(f"{_ROBOTS}/{Path(folder).name}", key, code)


def _write(folder: str, key: str, code: bytes) -> None:
    cache.write(f"{folder}/{key}", code)
    cache.trim(folder, _MOST_IN_FOLDER, _MOST_BYTES)
    cache.trim(_ROBOTS, _MOST_FOLDERS, _MOST_BYTES)


def read(key: str, program: Program) -> bytes | None:
    """Where the robot runs."""
    if CONFINED_VARIABLE not in os.environ:
        return cache.read(f"{_ROBOTS}/unconfined-{key}/{key}")
    folder = program.options.get("code_folder")
    return cache.read_file(Path(folder, key)) if folder else None


def write(key: str, code: bytes, link: Link) -> None:
    """Where the robot runs."""
    if CONFINED_VARIABLE not in os.environ:
        _write(f"{_ROBOTS}/unconfined-{key}", key, code)
    elif 2 * len(code) < link.layout.inbox_at - link.layout.outbox_at:
        link.send("compiled", key=key, code=base64.b64encode(code).decode())
