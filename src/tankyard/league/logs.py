"""What robots printed and wrote in a league's battles, kept in a folder for each battle."""

import json
import os
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tankyard.battle.results import BattleResult
from tankyard.entrants.names import unique_names
from tankyard.entrants.sides import Member
from tankyard.entrants.snapshot import Files, read_files
from tankyard.errors import RobotLoadError, SettingError, TankyardWarning, WriteError
from tankyard.files import write_whole
from tankyard.hosting.archives import write_files
from tankyard.league.fixtures import Fixture, Outcome
from tankyard.league.players import Player

_INDEX = "battle.json"
_LONGEST_FOLDER = 60  # characters, of up to 4 bytes each


@dataclass(frozen=True)
class Log:
    """Of one robot in one battle."""

    console: str
    files: Files
    """Those in its data folder that it made or changed."""


@dataclass(frozen=True)
class Logged:
    outcome: Outcome
    logs: Sequence[Log]
    """For each robot, team members counted singly."""


def logs_of(result: BattleResult, robots: Sequence[Member], data_before: Sequence[Files]) -> list[Log]:
    """In a worker, while the battle's data folders are still there."""
    logs = []
    for robot, before, console in zip(robots, data_before, result.consoles.values(), strict=True):
        folder, files = Path(robot.data_dir or ""), {}
        try:
            files = read_files(folder) if folder.is_dir() and not folder.is_symlink() else {}
        except (RobotLoadError, OSError) as error:
            console += f"\ntankyard: Its files were not kept: {error}\n"
        if path := robot.source.path:
            console = console.replace(str(path), path.name)
        logs.append(Log(console, {name: content for name, content in files.items() if before.get(name) != content}))
    return logs


class LogFolder:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._top, self._has_warned = Path(path).resolve(), False
        if self._top.exists() and not self._top.is_dir():
            raise SettingError(f"{path} is a file. Name a folder in which to keep the consoles and files.")

    def check_is_outside(self, players: Sequence[Player]) -> None:
        for source in (member.source for player in players for member in player.members):
            if source.path and self._top.is_relative_to(source.path.resolve()):
                raise SettingError(f"{self._top} would become part of the robot {source.label}. Keep logs elsewhere.")

    def has(self, battle: Fixture) -> bool:
        return (self._top / battle.id / _INDEX).exists()

    def add(self, battle: Fixture, logged: Logged, stored: Outcome) -> None:
        """The index is written last, so a folder that has it is whole."""
        folder, outcome = self._top / battle.id, logged.outcome
        seats = [
            (player, side) for player, side in zip(battle.players, outcome.sides, strict=True) for _ in player.members
        ]
        names = _folder_names([player.name for player, _ in seats])
        is_as_stored = [side.total for side in outcome.sides] == [side.total for side in stored.sides]
        robots = [
            {"folder": name, "name": player.name + player.params_label, "entry": player.entry, "total": side.total}
            for name, (player, side) in zip(names, seats, strict=True)
        ]
        try:
            folder.mkdir(parents=True, exist_ok=True)
            for name, log in zip(names, logged.logs, strict=True):
                write_files(
                    {b"console.txt": log.console.encode(errors="replace")} if log.console else {}, folder / name
                )
                write_files(log.files, folder / name / "data")
        except OSError as error:
            raise WriteError(folder, error) from None
        index = {"version": 1, "id": battle.id, "seed": battle.seed, "as_stored": is_as_stored, "robots": robots}
        write_whole(folder / _INDEX, json.dumps(index, indent=2).encode())
        if not (is_as_stored or self._has_warned):
            self._has_warned = True
            warnings.warn(
                f"Battle {battle.id} was played again for its consoles and files, and came out otherwise. The stored "
                f"result stands. For the reason, run: tankyard tournament --replay {battle.id}",
                TankyardWarning,
                stacklevel=1,
            )


def _folder_names(names: Sequence[str]) -> list[str]:
    """In lower case, since some disks take `A` and `a` for one name."""
    return unique_names([re.sub(r"\W+", "_", name[-_LONGEST_FOLDER:]).lower() for name in names])
