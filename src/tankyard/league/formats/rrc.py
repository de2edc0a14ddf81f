"""RoboRunner's challenge files."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tankyard.entrants.entrants import Enterable
from tankyard.errors import SettingError
from tankyard.league.errors import ChallengeFileError
from tankyard.settings import Rules

MAX_FILE_BYTES = 2**20
SCORINGS = (
    "PERCENT_SCORE",
    "SURVIVAL_FIRSTS",
    "SURVIVAL_SCORE",
    "BULLET_DAMAGE",
    "MOVEMENT_CHALLENGE",
    "ENERGY_CONSERVED",
    "STRICT_MOVEMENT",
)
_NUMBER = re.compile(r"[0-9]{1,9}")
_ROUNDS = re.compile(r"([0-9]{1,9})\s*(rounds?)?", re.IGNORECASE)


@dataclass(frozen=True)
class Challenge:
    """Battles to put a robot through, and how to score it."""

    name: str
    groups: Mapping[str, Sequence[Sequence[Enterable]]]
    """Each group's name to its battles, each a list of opponents. Battles outside any group have the name ""."""
    scoring: str = "PERCENT_SCORE"
    rounds: int = 35
    rules: Rules = Rules()  # noqa: RUF009 (it is frozen)

    def __post_init__(self) -> None:
        if self.scoring not in SCORINGS:
            raise SettingError(f"The scoring must be one of {', '.join(SCORINGS)}, not {self.scoring!r}.")
        groups = list(self.groups.values()) if isinstance(self.groups, Mapping) else []
        if not (groups and all(groups) and all(isinstance(each, list | tuple) and each for g in groups for each in g)):
            raise SettingError('A challenge needs groups of battles, as in {"Movers": [["Spinner"], ["Surfer"]]}.')


def read_challenge(path: str | os.PathLike[str]) -> Challenge:
    """Read a `.rrc` file. Its opponents are not looked up yet."""
    try:
        with Path(path).open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise ChallengeFileError(f"{path} cannot be read: {error.strerror}. Name a challenge's .rrc file.") from None
    if len(content) > MAX_FILE_BYTES:
        raise ChallengeFileError(f"{path} is over {MAX_FILE_BYTES >> 20} MB. Name a challenge's .rrc file.")
    if b"\0" in content:
        raise ChallengeFileError(f"{path} is not plain text. Save it as UTF-8.")
    numbered = enumerate((" ".join(line.split()) for line in content.decode("utf-8-sig", "replace").splitlines()), 1)
    lines = [(number, line) for number, line in numbered if line and not line.startswith("#")]
    try:
        return _parse(lines)
    except SettingError as error:
        raise ChallengeFileError(f"{path}{error}") from None


def _fault(number: int, text: str) -> SettingError:
    return SettingError(f", line {number}: {text}")


def _parse(lines: list[tuple[int, str]]) -> Challenge:
    if len(lines) < 4:
        raise SettingError(" is too short. It needs a name, a scoring, the rounds and then opponents, a line each.")
    (_, name), (scoring_at, scoring_text), (rounds_at, rounds_text), *rest = lines
    scoring = re.sub("[ -]", "_", scoring_text.upper()).removeprefix("AVERAGE_")
    if scoring not in SCORINGS:
        raise _fault(scoring_at, f"the scoring must be one of {', '.join(SCORINGS)}, not {scoring_text[:60]!r}.")
    if not (rounds := _ROUNDS.fullmatch(rounds_text)) or int(rounds[1]) == 0:
        raise _fault(rounds_at, f"this must give the rounds, as in '35 rounds', not {rounds_text[:60]!r}.")
    size: dict[str, int] = {}
    while rest and len(size) < 2 and _NUMBER.fullmatch(rest[0][1]):
        number, text = rest.pop(0)
        size["height" if size else "width"] = int(text)
        try:
            Rules(**size)  # type: ignore[arg-type]
        except SettingError as error:
            raise _fault(number, str(error)) from None
    if not (groups := _groups(rest)):
        raise SettingError(" has no opponents. List each battle's on a line, with commas between them.")
    return Challenge(name, groups, scoring, int(rounds[1]), Rules(**size))  # type: ignore[arg-type]


def _groups(lines: list[tuple[int, str]]) -> dict[str, list[list[str]]]:
    groups: dict[str, list[list[str]]] = {}
    group, opened_at = "", 0
    for number, line in lines:
        if line == "}":
            if not opened_at:
                raise _fault(number, "this } closes no group. Remove it, or open a group with 'Name {'.")
            group, opened_at = "", 0
        elif line.endswith("{"):
            if opened_at:
                raise _fault(number, f"the group of line {opened_at} is still open. Close it with }} first.")
            group, opened_at = line[:-1].strip() or f"Group {len(groups) + 1}", number
        elif "{" in line or "}" in line:
            raise _fault(number, "put 'Name {', each battle and '}' on lines of their own.")
        elif _NUMBER.fullmatch(line):
            raise _fault(number, "a bare number can only be the width or the height, straight after the rounds.")
        elif opponents := [name.strip() for name in line.split(",") if name.strip()]:
            groups.setdefault(group, []).append(opponents)
    if opened_at:
        raise _fault(opened_at, "this group is never closed. Add a line with }.")
    return groups
