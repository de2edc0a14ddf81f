"""What a battle comes to."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

from tankyard.battle.times import FunctionTime, TurnTimes
from tankyard.robot.score import Score
from tankyard.settings import Rules, Start
from tankyard.tables import table
from tankyard.text import counted

_PARTS = dataclasses.fields(Score)[2:]  # after the name and the total
POINTS = tuple(part.name for part in _PARTS if part.type is float)
PLACES = tuple(part.name for part in _PARTS if part.type is int)
COLUMNS = (
    *("Rank", "Robot", "Total", "Share", "Survival", "Surv bonus", "Bullet dmg", "Bullet bonus"),
    *("Ram dmg", "Ram bonus", "1sts", "2nds", "3rds"),
)
RemovalKind = Literal["slow", "asleep", "ended", "limit"]
DataUse = Literal["began", "left"]
_NOT_IN_JSON = "removals", "reasons", "lost_rounds", "unshot_energy", "saved_data"
_OF_THIS_MACHINE = "times", "profiles"


def rank_of(score: Score, scores: Sequence[Score]) -> int:
    """1 for the best. Equal totals share a rank."""
    return 1 + sum(other.total > score.total for other in scores)


@dataclass(frozen=True, repr=False)
class BattleResult:
    scores: list[Score]
    """For each robot or team, in entry order."""
    seed: int
    rounds: int
    rules: Rules
    starts: Sequence[Start] | None
    ticks: int
    """The sum of the rounds' deciding ticks."""
    consoles: dict[str, str]
    """Each robot's name to what it printed, its errors included. The middle of a very long console is left out."""
    errors: dict[str, list[str]]
    """Each robot's name to its different errors and forfeits."""
    missed_ticks: dict[str, int]
    """Each robot's name to the ticks that went by while it was over its time."""
    forfeits: dict[str, int]
    """Each robot's name to the rounds that it was removed from."""
    replay: Path | None = None
    """Where the battle was recorded, if it was."""
    removals: dict[str, list[tuple[int, RemovalKind]]] = dataclasses.field(default_factory=dict)
    """Each robot's name to the rounds, from 1, in which it was stopped, and why."""
    reasons: dict[str, str] = dataclasses.field(default_factory=dict)
    """Each of the `errors` that tells of a removal, to its reason, which a console has after the round and the tick."""
    lost_rounds: Sequence[Sequence[int]] = ()
    """For each of the `scores`, the rounds, from 1, that it did not win."""
    unshot_energy: Sequence[float] = ()
    """For each of the `scores`, by how much the others' bullet damage fell short of 100, summed over those rounds."""
    saved_data: dict[str, DataUse] = dataclasses.field(default_factory=dict, compare=False)
    """The names of robots that `began` with saved data, or had none and `left` some."""
    times: dict[str, TurnTimes] = dataclasses.field(default_factory=dict, compare=False)
    """Of the robots that were timed."""
    profiles: dict[str, list[FunctionTime]] = dataclasses.field(default_factory=dict, compare=False)

    @property
    def ranking(self) -> list[Score]:
        """The scores, best first."""
        return sorted(self.scores, key=lambda score: -score.total)

    def to_dict(self, *, times: bool = False) -> dict[str, Any]:
        """What `--json` prints. Without `times` and profiles, it is the same whenever the battle is."""
        left_out = _NOT_IN_JSON if times else (*_NOT_IN_JSON, *_OF_THIS_MACHINE)
        starts = self.starts and [None if start is None else list(start) for start in self.starts]
        fields = {name: value for name, value in dataclasses.asdict(self).items() if name not in left_out}
        return fields | {"starts": starts, "replay": self.replay and str(self.replay)}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        scores, replay = [Score(**score) for score in data["scores"]], data["replay"] and Path(data["replay"])
        data = {name: value for name, value in data.items() if name not in _OF_THIS_MACHINE}
        return cls(**{**data, "scores": scores, "rules": Rules(**data["rules"]), "replay": replay})

    def rows(self) -> list[list[str]]:
        """The ranked table under `COLUMNS`."""
        everyone = sum(score.total for score in self.scores) or 1
        return [
            [
                *(str(rank_of(score, self.scores)), score.name, f"{score.total:.0f}", f"{score.total / everyone:.0%}"),
                *(f"{getattr(score, part):.0f}" for part in POINTS + PLACES),
            ]
            for score in self.ranking
        ]

    def __repr__(self) -> str:
        """Each heading takes two lines, so that the table fits a narrow terminal."""
        above, _, below = zip(*(heading.rpartition(" ") for heading in COLUMNS), strict=True)
        rows = [[row[0], *(f" {cell}" for cell in row[1:4]), *row[4:]] for row in (above, below, *self.rows())]
        return f"{table(rows, [1], gap=' ')}\n{counted(self.rounds, 'round')}, {self.ticks} ticks, seed {self.seed}"

    def _repr_html_(self) -> str | None:
        """In a notebook, a recorded battle is a player."""
        if not self.replay:
            return None
        from tankyard.viewer.export import notebook_html

        return notebook_html(self.replay, caption=repr(self))
