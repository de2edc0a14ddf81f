"""Leaving a robot's code when its round is over, even if it catches everything."""

import sys
from collections.abc import Callable
from types import FrameType
from typing import Any, NoReturn

from tankyard.protocol.mailbox import KEPT_RUNNING
from tankyard.robot.authors_code import is_authors
from tankyard.robot.runtime.link import Link, RoundOver

_MAX_ATTEMPTS = 100


class Unwinder:
    def __init__(self, link: Link) -> None:
        self._link = link
        self._attempts = 0

    def play_out(self, code: Callable[[], object]) -> None:
        """Run the robot's code until it returns or is unwound."""
        tracer = sys.gettrace()
        try:
            code()
        except RoundOver:
            pass
        finally:
            if self._attempts > 1:
                sys.settrace(tracer)
            self._attempts = 0

    def unwind(self) -> NoReturn:
        """The first attempt is an ordinary exception, so that `finally` and `with` still work."""
        self._attempts += 1
        if self._attempts > _MAX_ATTEMPTS:
            self._link.resign(KEPT_RUNNING)
        raise _Insistent(self) if self._attempts > 1 else RoundOver

    def raise_on_next_line(self) -> None:
        """That line is outside the `try` that has just caught us, so each time gets through one more."""
        if self._attempts > 1:
            frame: FrameType | None = sys._getframe()
            while frame and frame.f_code is not Unwinder.play_out.__code__:
                if is_authors(frame.f_code.co_filename):
                    frame.f_trace = self._trace
                frame = frame.f_back
            sys.settrace(lambda *_: None)

    def _trace(self, frame: FrameType, event: str, argument: object) -> Any:
        if event == "line":
            raise _Insistent(self)
        return self._trace


class _Insistent(RoundOver):
    def __init__(self, unwinder: Unwinder) -> None:
        self._unwinder = unwinder

    def __del__(self) -> None:  # as the `except` that swallowed it ends
        self._unwinder.raise_on_next_line()
