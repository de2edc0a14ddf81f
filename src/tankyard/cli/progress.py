"""How far the work has come, and how long is left."""

import datetime
import sys
import threading
import time
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

from tankyard.cli.output import say

if TYPE_CHECKING:
    from rich.progress import Progress

_FIRST_SECONDS = 1.0
_BAR_SECONDS, _LOG_SECONDS = 0.1, 15.0


class ProgressBar(AbstractContextManager["ProgressBar"]):
    """It appears at a terminal once the work has proved long.

    Work that is done `by_workers` also writes a line to a log now and then, and its messages go above the bar.
    """

    def __init__(self, *, by_workers: bool = False) -> None:
        self._by_workers = by_workers
        self._terminal = sys.stderr if sys.stderr.isatty() else None
        self._bar: Progress | None = None
        self._waiting: threading.Timer | None = None
        self._due = time.monotonic() + _FIRST_SECONDS
        self._unit, self._first = "", (0.0, 0)

    def __exit__(self, *_: object) -> None:
        if self._waiting:
            self._waiting.cancel()
            self._waiting.join()
        if self._bar:
            self._bar.stop()

    def show(self, done: int, total: int, unit: str, note: str = "") -> None:
        now = time.monotonic()
        if unit != self._unit or done < self._first[1]:
            self._unit, self._first = unit, (now, done)
        self._latest = now, self._first, done, total, unit, note
        if now < self._due:
            return
        if not self._by_workers:
            self._draw()
        elif not (self._waiting and self._waiting.is_alive()):
            self._waiting = threading.Timer(_BAR_SECONDS, self._draw)  # they answer a whole batch at once
            self._waiting.start()

    def _draw(self) -> None:
        now, (began, done_before), done, total, unit, note = self._latest
        if done in (0, total):
            return
        self._due = now + (_BAR_SECONDS if self._terminal else _LOG_SECONDS)
        text = f"{done}/{total} {unit}"
        if done > done_before:
            text += f", {datetime.timedelta(seconds=round((now - began) * (total - done) / (done - done_before)))} left"
        text += f", {note}" * bool(note)
        if self._terminal:
            bar = self._bar or self._start()
            bar.update(bar.task_ids[0], completed=done, total=total, description=text, refresh=True)
        elif self._by_workers:
            say(text)

    def _start(self) -> "Progress":
        from rich.console import Console
        from rich.progress import BarColumn, Progress

        self._bar = Progress(
            BarColumn(20),
            "{task.description}",
            console=Console(file=self._terminal),
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=self._by_workers,  # a robot in this process has the streams in turn
        )
        self._bar.add_task("")
        self._bar.start()
        return self._bar
