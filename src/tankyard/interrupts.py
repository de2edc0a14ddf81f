"""Putting off Ctrl-C, and the signals that act like it, for a step that must not be left half done."""

import _signal as signal  # type: ignore[import-not-found]  # the public functions take ten times as long
import threading
from collections.abc import Iterator
from contextlib import contextmanager

STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextmanager
def uninterrupted() -> Iterator[None]:
    """A signal that comes meanwhile is handled afterwards. Blocking it would not do: any thread can receive it."""
    is_main = threading.current_thread() is threading.main_thread()  # the only one in which handlers run
    handlers = {number: handler for number in STOP_SIGNALS if is_main and callable(handler := signal.getsignal(number))}
    received: list[int] = []
    holding = True

    def hold(number: int, _: object) -> None:
        if holding:
            received.append(number)
        else:  # another signal cut the putting back of handlers short
            handlers[number](number, None)

    try:
        for number in handlers:
            signal.signal(number, hold)
        yield
    finally:
        holding = False
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for number in received:
            handlers[number](number, None)
