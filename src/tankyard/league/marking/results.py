"""What marking comes to: a mark for each student, as a table, as JSON and as a spreadsheet."""

import dataclasses
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tankyard.entrants.downloads.choosing import Choice, some_of
from tankyard.league.report.figures import extent
from tankyard.league.report.spreadsheet import write_rows
from tankyard.settings import Rules
from tankyard.tables import table
from tankyard.text import counted, indented


@dataclass(frozen=True)
class Mark:
    student: str
    label: str
    """Her name, with her id if another has the same. No two are equal."""
    id: str
    late: bool | None
    choice: Choice
    notes: tuple[str, ...]
    """For the teacher."""
    identical_to: tuple[str, ...] = ()
    """The labels of those with the same code."""
    reason: str = ""
    """Why she has no score."""
    score: float | None = None
    """Her mean share of the score, from 0 to 100."""
    scores: dict[str, float] = field(default_factory=dict)
    """The same against each opponent."""
    problems: str = ""
    """How many errors, forfeits and missed ticks her robot had."""
    errors: tuple[str, ...] = ()
    page: str = ""
    """Its path in the folder of marks."""

    @property
    def file(self) -> str:
        return self.choice.file

    def to_dict(self) -> dict[str, Any]:
        own = {each.name: getattr(self, each.name) for each in dataclasses.fields(self) if each.name != "choice"}
        return own | {"file": self.file, "helpers": self.choice.helpers, "ignored": dict(self.choice.ignored)}

    def remarks(self) -> list[str]:
        """All that the teacher should look at."""
        ignored = self.choice.ignored
        lines = [self.reason, *self.notes, f"Its battles had {self.problems}." * bool(self.problems), *self.errors[:1]]
        if self.file and any(ignored.values()):
            lines.append(
                f"Chose {self.file} over {some_of([f'{name} ({why})' for name, why in ignored.items() if why])}."
            )
        return list(filter(None, lines))


@dataclass(frozen=True, repr=False)
class Preview:
    """Who handed in what. Nothing has been played."""

    marks: list[Mark]
    platform: str
    strays: list[str]
    """Files in the download that are nobody's."""

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {"students": [each.to_dict() for each in self.marks], "platform": self.platform, "strays": self.strays}

    def __repr__(self) -> str:
        rows = [["Student", "Robot", "With", "Ignored"]]
        rows += [
            [_name(each), each.file or "-", some_of(each.choice.helpers), some_of(list(each.choice.ignored))]
            for each in self.marks
        ]
        ready = sum(not each.reason for each in self.marks)
        return self._report(table(rows, range(4)), f"{ready:,} with a robot to play. Nothing was played.")

    def _report(self, rows: str, outcome: str) -> str:
        remarks = [indented(f"{each.label}:", lines) for each in self.marks if (lines := each.remarks())]
        groups = dict.fromkeys(
            tuple(sorted([each.label, *each.identical_to])) for each in self.marks if each.identical_to
        )
        others = [f"The same code was handed in by: {'; '.join(group)}." for group in groups]
        others += ["If you gave that code out, name it with --starter."] * any(len(group) > 2 for group in groups)
        undecided = any(each.choice.candidates for each in self.marks)
        others += ["To say which file is her robot, add a --roster with the columns student and file."] * undecided
        others += [f"No student's, and left out: {some_of(self.strays, most=100)}."] * bool(self.strays)
        students = counted(len(self.marks), "student") + f" from {self.platform}" * bool(self.platform)
        return "\n\n".join(filter(None, ["\n".join(remarks), "\n".join(others), f"{rows}\n{students}, {outcome}"]))


@dataclass(frozen=True, repr=False)
class MarkingResult(Preview):
    opponents: list[str]
    battles: int
    """For each student, against each opponent."""
    rounds: int
    rules: Rules
    seed: int
    played: int
    """How many battles this call played, and did not find in the database."""
    out: Path

    def to_dict(self) -> dict[str, Any]:
        settings = {name: getattr(self, name) for name in ("opponents", "battles", "rounds", "seed")}
        return super().to_dict() | settings | {"rules": dataclasses.asdict(self.rules)}

    def summary(self) -> str:
        return extent(self.battles * len(self.opponents), self.rounds, self.rules, self.seed)

    def write_csv(self, path: str | os.PathLike[str]) -> None:
        rows = [
            {
                "student": each.student,
                "id": each.id,
                "late": {None: "", True: "yes", False: "no"}[each.late],
                "file": each.file,
                "score": each.score,
                "reason": each.reason,
                **{f"against {name}": each.scores.get(name) for name in self.opponents},
                "problems": "\n".join(filter(None, [each.problems, *each.errors[:1]])),
                "passed_over": each.choice.passed_over(),
                "identical_to": some_of(each.identical_to, "; "),
                "notes": " ".join(each.notes),
                "page": each.page,
            }
            for each in self.marks
        ]
        write_rows(path, rows)

    def __repr__(self) -> str:
        rows = [["Student", "Robot", "Score", *self.opponents]]
        for each in self.marks:
            figures = [each.score, *map(each.scores.get, self.opponents)]
            rows.append([_name(each), each.file or "-", *("-" if one is None else f"{one:.2f}" for one in figures)])
        marked = sum(each.score is not None for each in self.marks)
        return self._report(table(rows, [0, 1]), f"{marked:,} with a score. Each played {self.summary()}.")


def _name(mark: Mark) -> str:
    return mark.label + " (late)" * bool(mark.late)
