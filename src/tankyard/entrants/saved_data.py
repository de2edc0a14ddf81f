"""Where a robot's saved data is."""

import dataclasses
import inspect
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from tankyard.entrants.sides import Member, Side
from tankyard.hosting.runtimes.registry import runtime_of
from tankyard.hosting.saving.data_folders import folder_for_place, follow
from tankyard.hosting.source import RobotSource


def default_data_dir(source: RobotSource) -> Path:
    """It outlasts edits and moves, and no other robot can claim it by a name or as a copy."""
    if path := source.path:
        file, which = runtime_of(source).data_owner(real := path.resolve(), source)
        return follow(folder_for_place(path.stem, f"{real} {which}"), path.parent.resolve() / path.name, file, which)
    name, home = getattr(source.maker, "__qualname__", "robot"), getattr(source.maker, "__module__", "")
    if home.startswith("tankyard."):
        return folder_for_place(name, f"{home} {name}")
    place = getattr(inspect.getmodule(source.maker), "__file__", None) or Path.cwd()
    file = Path(place).resolve()
    return follow(folder_for_place(name, f"{place} {name}"), file, file, name)


def holds_data(folder: str) -> bool:
    with suppress(OSError), os.scandir(folder) as entries:
        return any(entries)
    return False


def with_clean_data(sides: Sequence[Side], scratch: Path) -> list[Side]:
    """Each robot has an empty data folder under `scratch`. Those that shared a folder still do."""
    folders: dict[Path, Path] = {}

    def cleaned(member: Member) -> Member:
        usual = Path(member.data_dir or default_data_dir(member.source)).resolve()
        return dataclasses.replace(member, data_dir=folders.setdefault(usual, scratch / str(len(folders))))

    return [dataclasses.replace(side, members=list(map(cleaned, side.members))) for side in sides]
