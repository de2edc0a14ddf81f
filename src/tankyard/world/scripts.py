"""Running an element's script and handlers, whose commands block, while the world goes on."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from types import AsyncGeneratorType, CoroutineType, FrameType, GeneratorType
from typing import Any

from greenlet import getcurrent, greenlet

from tankyard.world import stalls
from tankyard.world.checks import WorldError
from tankyard.world.space import Space

BACKLOG = 10_000  # events that may wait for a busy handler; beyond it, the oldest are dropped

# A script that keeps driving at a wall is blocked again in no time, and would hold the world at that instant.
INSTANT = 1e-6  # s
TRIES = 20  # turns at giving commands, in one instant
BREATHER = 0.05  # s for which it then waits


class Script:
    """One element's own line of execution. It starts when there is something to run, and ends when there is not."""

    def __init__(self, space: Space, element: Any) -> None:
        self._space, self._element = space, element
        self._main: Callable[[], object] | None = None
        self._events: deque[Callable[[], object]] = deque(maxlen=BACKLOG)
        self._greenlet: greenlet | None = None
        self._thread: threading.Thread | None = None
        self._handling = False
        self._woken = False
        self._cancelled = False
        self._tries = 0
        self._last_try = 0.0

    def __str__(self) -> str:
        return f"{self._element.name}'s {'handler' if self._handling else 'script'}"

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_greenlet": None, "_thread": None}

    def check_can_be_copied(self) -> None:
        if self._greenlet and not self._cancelled:
            raise WorldError(
                f"Cannot copy {self}, which is running. Copy the world before it first advances, "
                "or leave the scripts out with world.copy(scripts=False)."
            )

    def progress(self) -> dict[str, Any]:
        """What a copy takes over, of one that is not running."""
        return {name: getattr(self, name) for name in ("_main", "_events", "_woken", "_tries", "_last_try")}

    @property
    def is_current(self) -> bool:
        """Whether this script is the caller."""
        return getcurrent() is self._greenlet

    def frames(self) -> Iterator[FrameType]:
        """Of the calls in which it is waiting."""
        frame = self._greenlet.gr_frame if self._greenlet else None
        while frame:
            yield frame
            frame = frame.f_back

    def start(self, main: Callable[[], object]) -> None:
        self._main = main
        self._wake()

    def handle(self, handler: Callable[[], object]) -> None:
        """Call a handler at this instant, or once the handler that is now running returns."""
        self._events.append(handler)
        self._wake()

    def poke(self) -> None:
        """Have it look again at what it is waiting for."""
        if self._greenlet and not self.is_current:
            self._wake()

    def block(self, until: Callable[[], bool]) -> None:
        """Give the world its turn until a condition holds, handling events meanwhile."""
        while True:
            self._handle_events()
            if until():
                return
            parent = getcurrent().parent
            assert parent is not None
            parent.switch()

    def wait(self, until: float) -> None:
        rung: list[bool] = []
        self._space.commands += 1
        timer = self._space.call_at(until, self._ring, rung)
        try:
            self.block(lambda: bool(rung))
        finally:
            timer.cancel()

    def _ring(self, rung: list[bool]) -> None:
        rung.append(True)
        self.poke()

    def count_as_instant(self) -> None:
        """Its last command got nowhere, even if that took a moment."""
        self._last_try = self._space.now

    def cancel(self) -> None:
        """End it where it is waiting, since Python never collects a waiting greenlet by itself."""
        self._cancelled = True
        if self._greenlet:
            self._space.call_at(self._space.now, self._resume)

    def end(self) -> None:
        """Cancel it, and unwind it at once if it waits in this thread."""
        self._cancelled = True
        if self.is_current:
            return
        self._space.scripts.pop(self, None)
        try:
            if self._greenlet and self._thread is threading.current_thread():
                self._greenlet.parent = getcurrent()
                self._greenlet.throw()
        finally:
            self._greenlet = None  # one of another thread is unwound there, now that nothing holds it

    def _wake(self) -> None:
        if not self._woken:
            self._woken = True
            now = self._space.now
            stuck = self._tries >= TRIES and now - self._last_try < INSTANT
            self._space.call_at(now + BREATHER if stuck else now, self._resume)

    def _resume(self) -> None:
        self._woken = False
        if self._cancelled:
            self.end()
            return
        if not self._greenlet:
            self._greenlet = greenlet(self._run)
            self._thread = threading.current_thread()
            self._space.scripts[self] = None
        elif self._thread is not threading.current_thread():
            self._wake()
            raise WorldError(
                "A script can only go on in the thread that started it. "
                "Call advance() and run() from one thread; commands may come from any."
            )
        self._greenlet.parent = getcurrent()
        commands = self._space.commands
        stalls.begin_turn(self)
        try:
            self._greenlet.switch()
        finally:
            stalls.end_turn(self)
            if not self._greenlet:
                self._space.scripts.pop(self, None)
        if self._space.commands != commands:
            now = self._space.now
            self._tries = self._tries + 1 if now - self._last_try < INSTANT else 1
            self._last_try = now

    def _run(self) -> None:
        main, self._main = self._main, None
        if main:
            self._call(main)
        self._handle_events()

    def _call(self, function: Callable[[], object]) -> None:
        if isinstance(unstarted := function(), GeneratorType | CoroutineType | AsyncGeneratorType):
            if isinstance(unstarted, CoroutineType):
                unstarted.close()
            raise WorldError(
                f"{self} would never run, since {unstarted.__name__} has `yield` or `async`. Take those and `await` "
                "out: commands such as move() and wait() block by themselves."
            )

    def _handle_events(self) -> None:
        if self._handling:
            return
        self._handling = True
        try:
            while self._events and not self._cancelled:
                self._call(self._events.popleft())
        finally:
            self._handling = False
