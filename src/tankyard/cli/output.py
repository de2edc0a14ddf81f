"""Printing, the same way in every command."""

import json
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from typing import Any, TypeVar

T = TypeVar("T")

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_PROGRESS_AFTER_SECONDS = 1.0


def plain(text: str) -> str:
    """Text that cannot steer a terminal: control characters are spelled out."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def show(text: str) -> None:
    """Print a result."""
    print(plain(text))


def show_json(value: Any) -> None:
    print(json.dumps(value, indent=2))


def say(text: str) -> None:
    """Print what is not the result."""
    print(plain(text), file=sys.stderr)


@contextmanager
def reporting(print_result: Callable[[T], object], as_json: bool) -> Iterator[Callable[[T], None]]:
    """A function that prints the result at once. With `as_json`, all else that is printed goes to standard error."""
    results_stream = sys.stdout

    def report(result: T) -> None:
        with redirect_stdout(results_stream):
            print_result(result)
        results_stream.flush()

    with redirect_stdout(sys.stderr if as_json else results_stream):
        yield report


@contextmanager
def progress(what: str, total: int) -> Iterator[Callable[[int], None]]:
    """A function to tell how many are done. A bar appears at a terminal once the work has proved long."""
    began, update = time.monotonic(), None
    terminal = sys.stderr if sys.stderr.isatty() else None

    def report(done: int) -> None:
        nonlocal update
        if not update and terminal and time.monotonic() - began > _PROGRESS_AFTER_SECONDS:
            from rich.console import Console
            from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

            columns = what, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), "left"
            streams = {"redirect_stdout": False, "redirect_stderr": False}
            bar = stack.enter_context(Progress(*columns, console=Console(file=terminal), transient=True, **streams))  # type: ignore[arg-type]
            task = bar.add_task(what, total=total, completed=done)
            update = lambda done: bar.update(task, completed=done)  # noqa: E731
        if update:
            update(done)

    with ExitStack() as stack:
        yield report
