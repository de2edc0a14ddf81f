"""What a comparison comes to."""

import dataclasses
import os
from dataclasses import dataclass
from typing import Any, NamedTuple

from tankyard.league.formats.history import History, PastVersion
from tankyard.league.formats.paired import FIGURES, Scorer
from tankyard.league.players import Broken
from tankyard.league.report.faults import Faults
from tankyard.league.report.figures import as_plain_data, broken_notes, extent, span
from tankyard.league.report.spreadsheet import write_rows
from tankyard.league.statistics import Verdict
from tankyard.settings import Rules
from tankyard.tables import table

_OPPONENTS_SHOWN = 10


@dataclass(frozen=True)
class Version:
    name: str
    aps: float
    conduct: Faults


@dataclass(frozen=True)
class Change:
    new: float
    old: float
    difference: float
    low: float | None
    high: float | None
    """The ends of a 95% interval for the difference."""

    def __str__(self) -> str:
        return f"{self.new:.1f} {f'({self.difference:+.1f})':>7}"


@dataclass(frozen=True)
class Opponent:
    name: str
    new: float
    old: float
    """The versions' mean scores against it."""
    difference: float
    low: float | None
    high: float | None
    """The ends of a 95% interval. Among many opponents, some stand out by chance."""
    worst_battle: str
    """The id of the new version's battle that fell furthest short of the old one's."""
    old_battle: str
    """The old version's, on the same seed."""
    survival: Change
    """A version's share of the pair's survival points."""
    damage: Change
    enemy_damage: Change
    """The version's bullet damage for each round, and the opponent's."""


class Look(NamedTuple):
    """The difference in APS as it stood after some battles."""

    battles: int
    difference: float
    low: float | None
    high: float | None


@dataclass(frozen=True, repr=False)
class Comparison:
    verdict: Verdict
    """`same` means within the margin, and `undecided` that the battles ran out first."""
    difference: float
    """In points of APS, new less old."""
    low: float | None
    high: float | None
    """The ends of a 95% interval, which allows for having stopped as soon as the answer was clear."""
    margin: float
    new: Version
    old: Version
    survival: Change
    damage: Change
    enemy_damage: Change
    opponents: list[Opponent]
    """Those that moved most come first."""
    broken: list[Broken]
    format: str
    battles: int
    seed: int
    rounds: int
    rules: Rules
    played: int
    """How many battles this call played, and did not find in the database."""
    looks: list[Look]
    past: History = dataclasses.field(compare=False)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return as_plain_data(self, leave_out=("played", "looks", "past"))

    def history(self) -> list[PastVersion]:
        """The APS of every version in the database that has met these opponents on these seeds, oldest first."""
        return self.past.read(Scorer(self.past.course).judge)

    @property
    def worst_pair(self) -> tuple[str, str]:
        """The ids of the new and the old version's battle, against the opponent where the new one lost most."""
        opponent = min(self.opponents, key=lambda each: each.difference)
        return opponent.worst_battle, opponent.old_battle

    def write_html(self, path: str | os.PathLike[str], title: str | None = None) -> None:
        """A report in one file, with plots and the history of the versions."""
        from tankyard.league.report.versions_page import write_page

        write_page(path, "comparison.html", title or "Comparison", self, self.history(), self.past.db)

    def write_csv(self, path: str | os.PathLike[str]) -> None:
        """A row for each opponent."""
        rows = []
        for opponent in self.opponents:
            row = dataclasses.asdict(opponent)
            nested = {f"{name}_{part}": value for name in FIGURES[1:] for part, value in row.pop(name).items()}
            rows.append(row | nested)
        write_rows(path, rows)

    def conclusion(self) -> str:
        new, old = self.new.name, self.old.name
        return {
            "better": f"{new} is better than {old}.",
            "worse": f"{new} is worse than {old}.",
            "same": f"{new} and {old} are the same to within {self.margin:g}. Lower --margin to look closer.",
            "undecided": f"Undecided between {new} and {old}. Raise --max-battles or --margin.",
        }[self.verdict]

    def summary(self) -> str:
        return extent(self.battles, self.rounds, self.rules, self.seed, "melee" if self.format == "melee" else "battle")

    def __repr__(self) -> str:
        new, old = self.new, self.old
        rows = [
            ["Opponent", "New", "Old", "Change", "95% interval", "Survival", "Damage", "Enemy damage", "Worst battle"]
        ]
        rows += [
            [
                *(each.name, f"{each.new:.2f}", f"{each.old:.2f}", f"{each.difference:+.2f}"),
                *(span(each.low, each.high, "+.2f"), str(each.survival), str(each.damage), str(each.enemy_damage)),
                each.worst_battle,
            ]
            for each in self.opponents[:_OPPONENTS_SHOWN]
        ]
        hidden = len(self.opponents) - _OPPONENTS_SHOWN
        changes = {
            "APS": Change(new.aps, old.aps, self.difference, self.low, self.high),
            "Survival": self.survival,
            "Damage": self.damage,
            "Enemy damage": self.enemy_damage,
        }
        overall = [
            f"{name} {each.new:.2f} against {each.old:.2f}: {each.difference:+.2f}"
            + f" (95% interval {span(each.low, each.high, '+.2f')})" * (each.low is not None)
            for name, each in changes.items()
        ]
        return "\n\n".join(
            [
                *broken_notes(self.broken),
                *new.conduct.notes(new.name),
                *old.conduct.notes(old.name),
                table(rows, [0]) + f"\n... and {hidden} that moved less (--csv has them all)" * (hidden > 0),
                "\n".join([self.conclusion(), *overall, self.summary()]),
            ]
        )
