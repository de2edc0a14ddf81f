"""Printing, the same way in every command."""

import errno
import io
import json
import re
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any, Protocol, TypeVar, cast

from tankyard.errors import TankyardWarning, WriteError
from tankyard.replay.errors import UnsavedError

T = TypeVar("T")

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_NO_READER = errno.EPIPE, errno.EINVAL  # a closed pipe, and the same on Windows


class _Result(Protocol):
    def to_dict(self) -> dict[str, Any]: ...


def plain(text: str) -> str:
    """Text that cannot steer a terminal: control characters are spelled out."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def show(text: str) -> None:
    """Print a result."""
    print(plain(text))


def show_json(value: Any) -> None:
    print(json.dumps(value, indent=2))


def show_result(result: _Result, *, as_json: bool) -> None:
    if as_json:
        show_json(result.to_dict())
    else:
        show(str(result))


def say(text: str) -> None:
    """Print what is not the result."""
    print(plain(text), file=sys.stderr)


@contextmanager
def guarded_streams() -> Iterator[None]:
    """Printing never stops the work. A reader that has left, as `head` does, is no error; a full disk is, at the end.

    Our own warnings become plain messages.
    """
    failures: list[OSError] = []
    results_stream = sys.stdout
    _guard(sys.stdout, failures.append)
    _guard(sys.stderr, lambda _: None)
    show_others = warnings.showwarning

    def show_warning(message: Warning | str, category: type[Warning], *place: Any, **more: Any) -> None:
        if issubclass(category, TankyardWarning):
            say(f"Warning: {message}")
        else:
            show_others(message, category, *place, **more)

    warnings.showwarning = show_warning
    try:
        yield
    finally:
        if results_stream:
            results_stream.flush()
        if failures:
            raise WriteError("Standard output", failures[0])


def _guard(stream: object, on_failure: Callable[[OSError], None]) -> None:
    if not isinstance(stream, io.TextIOWrapper):
        return
    stream.reconfigure(errors="backslashreplace")  # a name must not cost the result
    file: Any = getattr(stream.buffer, "raw", stream.buffer)
    unguarded = file.write

    def write(data: bytes) -> Any:
        try:
            return unguarded(data)
        except OSError as error:
            if error.errno not in _NO_READER:
                on_failure(error)
            return len(data)

    file.write = write


@contextmanager
def reporting(print_result: Callable[[T], object], as_json: bool) -> Iterator[Callable[[T], None]]:
    """A function that prints the result at once. With `as_json`, all else that is printed goes to standard error.

    A battle's result is printed even if its recording could not be saved.
    """
    results_stream = sys.stdout

    def report(result: T) -> None:
        with redirect_stdout(results_stream):
            print_result(result)
        results_stream.flush()

    with redirect_stdout(sys.stderr if as_json else results_stream):
        try:
            yield report
        except UnsavedError as error:
            if error.result:
                from tankyard.battle.results import BattleResult

                report(cast(T, BattleResult.from_dict({**error.result, "replay": None})))
            raise
