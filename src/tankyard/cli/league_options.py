"""What `tournament`, `compare`, `challenge` and `mark` share: options, progress, and the note of what was stored."""

import itertools
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

from typer import Option

from tankyard.cli import options
from tankyard.cli.groups import Group
from tankyard.cli.output import say
from tankyard.cli.progress import ProgressBar
from tankyard.errors import SettingError
from tankyard.settings import Hosting
from tankyard.system import system
from tankyard.text import counted

if TYPE_CHECKING:
    from tankyard.league.league import Options, Progress

DEFAULT_DB = Path("tankyard.db")
Seed = Annotated[int | None, Option(help="Decides every battle's seed.  [default: the database's own]")]
Db = Annotated[Path, Option(metavar="FILE", help="Where battles are kept, so that none is played twice.")]
_Keep = Annotated[Path | None, Option(metavar="DIR", help="Keep what robots print and write in each battle.")]
Workers = Annotated[int | None, Option(help="How many battles to play at once.  [default: one for each core]")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Play on this Dask cluster.")]
FormatRounds = Annotated[int | None, Option(help="How many rounds to play in a battle.  [default: 35; teams 10]")]
FormatSize = Annotated[
    str | None, Option(metavar="WxH", help="The field.  [default: 800x600; melee 1000x1000; teams 1200x1200]")
]
MeleeSize = Annotated[int | None, Option(help="How many robots play in each melee.  [default: 10]")]
Roster = Annotated[Path | None, Option(metavar="FILE", help="The class, as CSV with the columns student, id and file.")]
Starters = Annotated[
    list[Path] | None, Option("--starter", metavar="PATH", help="A file, folder or zip that you gave out.")
]


def db_option(db: Path) -> str:
    """For the end of a command that is printed for copying."""
    return f" --db {system.quote(db)}" * (db != DEFAULT_DB)


def all_opponents(against: list[str] | None, more: list[str] | None, example: str) -> list[str]:
    """An option takes one value, so the rest of `--against` come as arguments, after those of the command itself."""
    words = [part for word in sys.argv for part in (word.split("=", 1) if word.startswith("--") else [word])]
    rest = words[words.index("--against") + 2 :] if against else []
    next_ones = list(itertools.takewhile(lambda word: not word.startswith("-"), rest))
    if more and not (against and more[: len(next_ones)] == next_ones):
        raise SettingError(f"Name your own first, and then the opponents after --against, as in: {example}")
    return [*(against or ()), *(more or ())]


class LeagueOptions(NamedTuple):
    seed: Seed = None
    db: Db = DEFAULT_DB
    workers: Workers = None
    scheduler: Scheduler = None
    folders: options.RobotFolders = None
    clean_data: options.CleanData = False
    keep: _Keep = None

    @contextmanager
    def playing(self, hosting: Hosting, *, only_reads: bool = False) -> Iterator["Options"]:
        """The keywords for a league's call, with its progress shown."""
        played = 0

        def on_progress(progress: "Progress") -> None:
            nonlocal played
            played = progress.done if progress.unit == "battles" else played
            bar.show(progress.done, progress.total, progress.unit, progress.note)

        try:
            with ProgressBar(by_workers=True) as bar:
                yield {
                    "db": self.db,
                    "seed": self.seed,
                    "workers": self.workers,
                    "scheduler": self.scheduler,
                    "folders": self.folders or (),
                    "clean_data": self.clean_data,
                    "keep": self.keep,
                    "hosting": hosting,
                    "on_progress": on_progress,
                }
        except KeyboardInterrupt:
            say(f"Stopped after {counted(played, 'battle')}, kept in {self.db}. The same command goes on from here.")
            raise
        where = ", kept" if played else ": this shows what is" if only_reads else ": all were"
        say(f"Played {counted(played, 'battle')}{where} in {self.db}.")
        if self.keep:
            say(f"Each battle's consoles and files are in {self.keep}, under its id.")


LeagueGroup = Annotated[LeagueOptions, Group(LeagueOptions)]
