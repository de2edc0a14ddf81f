"""What a challenge comes to."""

import dataclasses
import os
from dataclasses import dataclass
from typing import Any

from tankyard.league.formats.history import History, PastVersion
from tankyard.league.formats.scorings import Scoresheet
from tankyard.league.report.faults import Faults
from tankyard.league.report.figures import as_plain_data, extent, span
from tankyard.league.report.spreadsheet import write_rows
from tankyard.settings import Rules
from tankyard.tables import table
from tankyard.text import counted


@dataclass(frozen=True)
class Line:
    """One of a challenge's battles, over all the times that it was played. With none, it has no score."""

    opponents: list[str]
    score: float | None = None
    low: float | None = None
    high: float | None = None
    worst_battle: str | None = None
    battles: int = 0


@dataclass(frozen=True)
class Group:
    name: str
    score: float | None
    low: float | None
    high: float | None
    lines: list[Line]

    @property
    def battles(self) -> int:
        return sum(line.battles for line in self.lines)


@dataclass(frozen=True, repr=False)
class ChallengeResult:
    challenge: str
    robot: str
    scoring: str
    score: float
    """The mean of the groups' means."""
    low: float | None
    high: float | None
    """The ends of a 95% interval."""
    groups: list[Group]
    conduct: Faults
    battles: int
    seed: int
    rounds: int
    rules: Rules
    played: int
    """How many battles this call played, and did not find in the database."""
    past: History = dataclasses.field(compare=False)
    blank_sheet: Scoresheet = dataclasses.field(compare=False)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return as_plain_data(self, leave_out=("played", "past", "blank_sheet"))

    def history(self) -> list[PastVersion]:
        """The score of every version in the database that has played all these lines on these seeds, oldest first."""
        return self.past.read(self.blank_sheet.judge)

    def rows(self) -> list[tuple[str, str, "Line | Group | ChallengeResult"]]:
        """Each is a `group`, a `line` or the `overall` score, with its name and its figures."""
        rows: list[tuple[str, str, Line | Group | ChallengeResult]] = []
        for group in self.groups:
            if heading := group.name or "Others" * (len(self.groups) > 1):
                rows.append(("group", heading, group))
            rows += [("line", ", ".join(each.opponents), each) for each in group.lines]
        return [*rows, ("overall", "Overall", self)]

    def write_html(self, path: str | os.PathLike[str], title: str | None = None) -> None:
        """A report in one file, with plots and the history of the versions."""
        from tankyard.league.report.versions_page import write_page

        write_page(path, "challenge.html", title or self.challenge, self, self.history(), self.past.db)

    def write_csv(self, path: str | os.PathLike[str]) -> None:
        """The rows of the table."""
        columns = "score", "low", "high", "battles", "worst_battle"
        rows, group = [], ""
        for kind, name, figures in self.rows():
            group = {"group": name, "line": group, "overall": ""}[kind]
            about = {"kind": kind, "group": group, "opponents": name * (kind == "line")}
            rows.append(about | {column: getattr(figures, column, None) for column in columns})
        write_rows(path, rows)

    def summary(self) -> str:
        unplayed = sum(not line.battles for group in self.groups for line in group.lines)
        played = extent(self.battles, self.rounds, self.rules, self.seed)
        return f"by {self.scoring}: {played}" + f". It leaves out {counted(unplayed, 'unplayed line')}" * bool(unplayed)

    def __repr__(self) -> str:
        has_groups = any(kind == "group" for kind, _, _ in self.rows())
        rows = [["Opponents", "Score", "95% interval", "Battles", "Worst battle"]]
        rows += [
            [
                *("  " * (has_groups and kind == "line") + name, "-" if each.score is None else f"{each.score:.2f}"),
                *(span(each.low, each.high), f"{each.battles:,}", getattr(each, "worst_battle", None) or ""),
            ]
            for kind, name, each in self.rows()
        ]
        summary = f"{self.robot} in {self.challenge}, {self.summary()}"
        return "\n\n".join([*self.conduct.notes(self.robot), f"{table(rows, [0])}\n{summary}"])
