"""Robocode's `.battle` files."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tankyard.entrants.finding import expand
from tankyard.entrants.sides import Side
from tankyard.errors import SettingError
from tankyard.hosting.runtimes.java.properties import listed_robots, read_properties
from tankyard.rules import HALF_TANK
from tankyard.settings import MAX_ROBOTS, Rules, Start

SUFFIX = ".battle"
DEFAULT_ROUNDS = 10
_ROBOTS, _STARTS, _ROUNDS = (f"robocode.battle.{key}" for key in ("selectedRobots", "initialPositions", "numRounds"))
_START = re.compile(r"\s*(?:\(([^()]*)\)|\??)\s*(?:,|$|(?<=\))(?=\()|(?<=\s)(?=\())")
_NUMBER = re.compile(r"[-+]?(\d{1,9}(\.\d*)?|\.\d+)")


def _truth(text: str) -> bool:
    return bool(("false", "true").index(text.lower()))


_RULES: dict[str, tuple[str, Callable[[str], Any]]] = {
    "width": ("robocode.battleField.width", int),
    "height": ("robocode.battleField.height", int),
    "gun_cooling_rate": ("robocode.battle.gunCoolingRate", float),
    "inactivity_time": ("robocode.battle.rules.inactivityTime", int),
    "hide_names": ("robocode.battle.hideEnemyNames", _truth),
    "sentry_border": ("robocode.battle.sentryBorderSize", int),
}
_EXPECTED = {int: "a whole number", float: "a number such as 0.1", _truth: "true or false"}


@dataclass(frozen=True)
class BattleFile:
    """What a file asks for, under the names of `Battle`'s arguments: `Battle(**vars(read_battle_file(path)))`."""

    entrants: list[Side]
    rounds: int
    rules: Rules
    starts: list[Start] | None = None

    def joined_by(self, others: Sequence[Side]) -> "BattleFile":
        """The same battle with more sides, which start at random."""
        starts = self.starts and self.starts + [None] * _count_robots(others)
        return BattleFile([*self.entrants, *others], self.rounds, self.rules, starts)


def _count_robots(sides: Sequence[Side]) -> int:
    return sum(len(side.members) for side in sides)


def read_battle_file(path: str | os.PathLike[str], folders: Sequence[Path] = (), **chosen: Any) -> BattleFile:
    """Robots are looked for beside the file first. `chosen` are fields of `Rules` that win over the file."""
    path = Path(path)
    facts = read_properties(path)

    def value(key: str, convert: Callable[[str], Any]) -> Any:
        text = facts.get(key.lower())
        try:
            return convert(text) if text else None
        except ValueError:
            raise SettingError(f"{path}: {key} must be {_EXPECTED[convert]}, not {text!r:.60}.") from None

    names = listed_robots(facts, _ROBOTS, path, MAX_ROBOTS)
    in_file = {rule: value(*how) for rule, how in _RULES.items() if rule not in chosen}
    Rules(**chosen)  # so that only the file's own faults are blamed on it
    try:
        rules = Rules(**{rule: given for rule, given in in_file.items() if given is not None}, **chosen)
        starts = _read_starts(facts.get(_STARTS.lower(), ""), rules)
    except SettingError as error:
        raise SettingError(f"{path}: {error}") from None
    rounds = value(_ROUNDS, int)
    entrants = expand(names, folders, named_in=path)
    robots = _count_robots(entrants)
    starts = (starts + [None] * robots)[:robots]
    return BattleFile(entrants, DEFAULT_ROUNDS if rounds is None else rounds, rules, starts if any(starts) else None)


def _read_starts(text: str, rules: Rules) -> list[Start]:
    starts: list[Start] = []
    text, at = " ".join(text.split()), 0
    while at < len(text) and len(starts) < MAX_ROBOTS:
        match = _START.match(text, at)
        parts = [part.strip() for part in (match[1] or "").split(",")] if match else []
        all_numbers = all(part in ("", "?") or _NUMBER.fullmatch(part) for part in parts)
        if not (match and match[0] and len(parts) <= 3 and all_numbers):
            raise SettingError(f"{_STARTS} must list (x,y,degrees) or ? for each robot, not {text[at:]!r:.60}.")
        x, y, degrees = (None if part in ("", "?") else float(part) for part in [*parts, "", ""][:3])
        start = _inside(x, rules.width), _inside(y, rules.height), degrees and degrees % 360
        starts.append(None if start == (None, None, None) else start)
        at = match.end()
    return starts


def _inside(position: float | None, size: int) -> float | None:
    """Files often put a tank at 0, which means against the wall."""
    return None if position is None else max(HALF_TANK, min(position, size - HALF_TANK))
