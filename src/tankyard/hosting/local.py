"""A robot in the engine's own process, on a greenlet. It is not confined, and has no time limit."""

import mmap
import sys
import threading
from collections.abc import Callable
from contextvars import ContextVar
from pathlib import Path
from typing import Any, ClassVar, TextIO

from greenlet import getcurrent, greenlet

from tankyard.hosting import loading
from tankyard.hosting.host import Host
from tankyard.robot.career import Career
from tankyard.robot.link import Link
from tankyard.robot.mailbox import QUIT, Layout

# Each greenlet has its own context, so this follows the running robot at no cost to a switch.
_console: ContextVar[Link | None] = ContextVar("console", default=None)


class _RoutedStream:
    """Stands in for a standard stream: what a robot writes goes to its console, and all else goes through."""

    def __init__(self, stream: TextIO) -> None:
        self.stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(_console.get() or self.stream, name)


class _Routing:
    """Routes the standard streams for as long as any thread hosts a robot."""

    _lock = threading.Lock()
    _users = 0
    _breakpointhook: ClassVar[list[Callable[..., Any]]] = []

    @classmethod
    def join(cls) -> None:
        with cls._lock:
            cls._users += 1
            for name in "stdout", "stderr":
                if not isinstance(getattr(sys, name), _RoutedStream):
                    setattr(sys, name, _RoutedStream(getattr(sys, name)))
            if cls._users == 1:
                cls._breakpointhook.append(sys.breakpointhook)
                sys.breakpointhook = cls._debug

    @classmethod
    def leave(cls) -> None:
        with cls._lock:
            cls._users -= 1
            if cls._users == 0:
                sys.breakpointhook = cls._breakpointhook.pop()
                for name in "stdout", "stderr":
                    if isinstance(routed := getattr(sys, name), _RoutedStream):
                        setattr(sys, name, routed.stream)

    @classmethod
    def _debug(cls, *args: Any, **kwargs: Any) -> Any:
        """`breakpoint()`: from here on the robot prints to the terminal, as its debugger must."""
        import os
        import pdb

        _console.set(None)
        if cls._breakpointhook[0] is not sys.__breakpointhook__ or os.environ.get("PYTHONBREAKPOINT"):
            return cls._breakpointhook[0](*args, **kwargs)
        return pdb.Pdb().set_trace(sys._getframe(1))


class LocalHost(Host):
    def __init__(self, layout: Layout, setup: dict[str, Any], maker: Callable[[], Any] | None) -> None:
        super().__init__(mmap.mmap(-1, layout.size, access=mmap.ACCESS_COPY), layout, setup)
        self._modules = None if maker else loading.PrivateModules(setup["folder"] and Path(setup["folder"]))
        self._maker = maker
        self._greenlet = greenlet(self._play)
        self.call = self._greenlet.switch
        _Routing.join()

    def _play(self) -> None:
        engine = getcurrent().parent
        assert engine is not None
        link = Link(self.memory, self.layout, engine.switch)
        _console.set(link)
        setup = link.read_inbox()
        Career(link, setup).play(lambda: self._maker or loading.load(setup, self._modules))

    def stop(self) -> None:
        try:
            if self._greenlet:  # it has started and not ended
                self.box.call = QUIT
                self._greenlet.switch()
        finally:
            _Routing.leave()
            if self._modules:
                self._modules.close()
