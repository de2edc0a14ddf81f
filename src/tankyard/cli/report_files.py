"""The page and the spreadsheet that a command can save beside what it prints."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from typer import Option

from tankyard.cli.groups import Group
from tankyard.cli.output import show, show_json
from tankyard.errors import SettingError, TankyardError, WriteError

if TYPE_CHECKING:
    from tankyard.league.formats.challenge_result import ChallengeResult
    from tankyard.league.formats.comparison_result import Comparison

Csv = Annotated[Path | None, Option(metavar="FILE", help="Save the table for a spreadsheet.")]
ShowHistory = Annotated[bool, Option("--history", help="Also list the earlier versions that played these battles.")]


class ReportFiles(NamedTuple):
    html: Annotated[Path | None, Option("--html", "--report", metavar="FILE", help="Save a report.")] = None
    title: Annotated[str | None, Option(help="The report's heading.")] = None
    csv: Csv = None

    @property
    def paths(self) -> list[Path]:
        return [path for path in (self.html, self.csv) if path]

    def check(self, db: Path) -> None:
        """Now, not after a night's battles."""
        for path in self.paths:
            if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
                raise SettingError(f"{path} cannot be written. Name a file in a folder that exists and is yours.")
            if path.resolve() == db.resolve():
                raise SettingError(f"{path} is the database. Name another file for the report or the CSV.")

    @contextmanager
    def saving(self, result: Any) -> Iterator[None]:
        """Save the files before the block prints, and raise after it, so that no output's failure costs another."""
        failures = []
        heading = [] if self.title is None else [self.title]
        for path, write, more in (self.html, result.write_html, heading), (self.csv, result.write_csv, []):
            try:
                if path:
                    write(path, *more)
            except OSError as error:
                failures.append(str(WriteError(path, error)))
        yield
        if failures:
            sys.stdout.flush()
            raise TankyardError("\n".join(failures))


ReportGroup = Annotated[ReportFiles, Group(ReportFiles)]


def show_with_history(result: "Comparison | ChallengeResult", *, history: bool, as_json: bool) -> None:
    from tankyard.league.formats.history import history_table

    if as_json:
        show_json(result.to_dict() | ({"history": list(map(vars, result.history()))} if history else {}))
    else:
        show(f"{history_table(result.history())}\n\n{result}" if history else str(result))
