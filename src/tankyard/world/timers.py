"""Calls that are due at a simulated time."""

import heapq
from collections.abc import Callable
from typing import Any


class Timer:
    """What `world.after` returns."""

    __slots__ = ("_args", "_callback", "_space", "_time")

    def __init__(self, space: Any, time: float, callback: Callable[..., object], args: tuple[Any, ...]) -> None:
        self._space, self._time, self._args = space, time, args
        self._callback: Callable[..., object] | None = callback

    def __repr__(self) -> str:
        return f"<Timer for {self._time:g} s, {'pending' if self.pending else 'over'}>"

    @property
    def time(self) -> float:
        """The world's time when it is due."""
        return self._time

    @property
    def pending(self) -> bool:
        """Whether it has neither rung nor been cancelled."""
        return self._callback is not None

    def cancel(self) -> None:
        """Keep it from ringing. If it is no longer pending, nothing happens."""
        with self._space.lock:
            if self._callback is not None:
                self._callback, self._args = None, ()
                self._space.timers.note_cancelled()


class Timers:
    """Timers by time, and at one time in the order of setting. The first in `heap` is always pending."""

    def __init__(self) -> None:
        self.heap: list[tuple[float, int, Timer]] = []
        self.count = 0  # how many have been set
        self._cancelled = 0  # of those in the heap

    def push(self, timer: Timer) -> None:
        self.count += 1
        heapq.heappush(self.heap, (timer._time, self.count, timer))

    def ring_first(self) -> None:
        timer = heapq.heappop(self.heap)[2]
        callback, timer._callback = timer._callback, None
        if self._cancelled:
            self._tidy()
        assert callback is not None
        callback(*timer._args)

    def note_cancelled(self) -> None:
        self._cancelled += 1
        self._tidy()

    def _tidy(self) -> None:
        heap = self.heap
        if 2 * self._cancelled > len(heap):
            heap[:] = sorted(entry for entry in heap if entry[2].pending)
            self._cancelled = 0
        while heap and not heap[0][2].pending:
            heapq.heappop(heap)
            self._cancelled -= 1
