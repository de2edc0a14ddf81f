"""What `tournament`, `compare` and `challenge` share: options, progress, and the note of what was stored."""

import datetime
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Protocol

from typer import Option

from tankyard.cli import options
from tankyard.cli.output import say, show, show_json

if TYPE_CHECKING:
    from rich.live import Live

    from tankyard.league.league import Options, Progress

DEFAULT_DB = Path("tankyard.db")
_FIRST_PROGRESS_SECONDS = 1.0
_LOG_SECONDS = 15.0
_BAR_WIDTH = 20

Db = Annotated[Path, Option(metavar="FILE", help="Where battles are kept, so that none is played twice.")]
Seed = Annotated[int | None, Option(help="Decides every battle's seed.  [default: the database's own]")]
Workers = Annotated[int | None, Option(help="How many battles to play at once.  [default: one for each core]")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Play on this Dask cluster.")]


class _Result(Protocol):
    def to_dict(self) -> dict[str, Any]: ...


class _Meter:
    """Battles done and time left: one live line at a terminal, and a line now and then in a log."""

    def __init__(self, cleanup: ExitStack) -> None:
        self._cleanup = cleanup
        self._live: Live | None = None
        self._began, self._due = 0.0, time.monotonic() + _FIRST_PROGRESS_SECONDS
        self.played = 0

    def __call__(self, progress: "Progress") -> None:
        now, at_terminal = time.monotonic(), sys.stderr.isatty()
        if progress.unit == "battles":
            self.played, self._began = progress.done, self._began or now
        if now < self._due or progress.done in (0, progress.total):
            return
        self._due = now + (0.1 if at_terminal else _LOG_SECONDS)
        text = f"{progress.done}/{progress.total} {progress.unit}"
        if progress.unit == "battles":
            left = datetime.timedelta(seconds=round((now - self._began) * (progress.total / progress.done - 1)))
            text += f", {left} left" + f", {progress.note}" * bool(progress.note)
        if at_terminal:
            self._draw(progress.done / progress.total, text)
        else:
            say(text)

    def _draw(self, fraction: float, text: str) -> None:
        from rich.console import Console
        from rich.live import Live
        from rich.progress_bar import ProgressBar
        from rich.table import Table

        if not self._live:
            live = Live(console=Console(stderr=True), auto_refresh=False, transient=True, redirect_stdout=False)
            self._live = self._cleanup.enter_context(live)
        line = Table.grid(padding=(0, 1))
        line.add_row(ProgressBar(1, fraction, width=_BAR_WIDTH), text)
        self._live.update(line, refresh=True)


@contextmanager
def playing(
    db: Path,
    seed: int | None,
    workers: int | None,
    scheduler: str | None,
    folders: list[Path] | None,
    isolation: options.Isolation,
    time_limit: str | None,
    memory_limit: float,
    data_quota: float,
) -> Iterator["Options"]:
    """The keywords for a league's call, with its progress shown."""
    from tankyard.league.report.figures import counted

    cleanup = ExitStack()
    meter = _Meter(cleanup)
    try:
        with cleanup:
            yield {
                "db": db,
                "seed": seed,
                "workers": workers,
                "scheduler": scheduler,
                "folders": folders or (),
                "isolation": isolation,
                "time_limit": options.parse_time_limit(time_limit),
                "memory_limit": memory_limit,
                "data_quota": data_quota,
                "on_progress": meter,
            }
    except KeyboardInterrupt:
        say(f"Stopped after {counted(meter.played, 'battle')}, kept in {db}. The same command goes on from here.")
        raise
    if meter.played:
        say(f"Played {counted(meter.played, 'battle')}, kept in {db}.")
    else:
        say(f"Played 0 battles: all were in {db}.")


def print_result(result: _Result, *, as_json: bool) -> None:
    if as_json:
        show_json(result.to_dict())
    else:
        show(str(result))
