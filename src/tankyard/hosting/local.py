"""A robot in the engine's own process, on a greenlet. It is not confined, and has no time limit."""

import mmap
import os
import signal
import sys
import threading
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, ClassVar, TextIO

from greenlet import getcurrent, greenlet

from tankyard.hosting.host import Host
from tankyard.hosting.loading import RobotModules
from tankyard.robot.career import Career
from tankyard.robot.link import Link
from tankyard.robot.mailbox import INTERRUPTED, QUIT, Layout

# Each greenlet has its own context, so this follows the running robot at no cost to a switch.
_console: ContextVar[Link | None] = ContextVar("console", default=None)
_STREAMS = "stdin", "stdout", "stderr"


class _RoutedStream:
    """Stands in for a standard stream: what a robot writes goes to its console, and all else goes through."""

    def __init__(self, stream: TextIO) -> None:
        self.stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(_console.get() or self.stream, name)


def _interrupt(*_: object) -> None:
    """Ctrl-C. If it lands in a robot that catches everything, the mark makes the engine raise it again."""
    if link := _console.get():
        link.box.resigned = INTERRUPTED
    raise KeyboardInterrupt


def _replace_interrupt_handler(old: object, new: Callable[..., object]) -> None:
    if threading.current_thread() is threading.main_thread() and signal.getsignal(signal.SIGINT) is old:
        signal.signal(signal.SIGINT, new)


class _Routing:
    """Routes the standard streams for as long as any thread hosts a robot."""

    _lock = threading.Lock()
    _users = 0
    _breakpointhook: ClassVar[list[Callable[..., Any]]] = []

    @classmethod
    def join(cls) -> None:
        with cls._lock:
            cls._users += 1
            for name in _STREAMS:
                if not isinstance(getattr(sys, name), _RoutedStream):
                    setattr(sys, name, _RoutedStream(getattr(sys, name)))
            _replace_interrupt_handler(signal.default_int_handler, _interrupt)
            if cls._users == 1:
                cls._breakpointhook.append(sys.breakpointhook)
                sys.breakpointhook = cls._debug

    @classmethod
    def leave(cls) -> None:
        with cls._lock:
            cls._users -= 1
            if cls._users == 0:
                _replace_interrupt_handler(_interrupt, signal.default_int_handler)
                sys.breakpointhook = cls._breakpointhook.pop()
                for name in _STREAMS:
                    if isinstance(routed := getattr(sys, name), _RoutedStream):
                        setattr(sys, name, routed.stream)

    @classmethod
    def _debug(cls, *args: Any, **kwargs: Any) -> Any:
        """`breakpoint()`: from here on the robot prints to the terminal, as its debugger must."""
        import pdb

        _console.set(None)
        if cls._breakpointhook[0] is not sys.__breakpointhook__ or os.environ.get("PYTHONBREAKPOINT"):
            return cls._breakpointhook[0](*args, **kwargs)
        return pdb.Pdb().set_trace(sys._getframe(1))


class LocalHost(Host):
    def __init__(self, layout: Layout, setup: dict[str, Any], maker: Callable[[], Any] | None) -> None:
        super().__init__(mmap.mmap(-1, layout.size, access=mmap.ACCESS_COPY), layout, setup)
        self._modules = None if maker else RobotModules(setup)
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
        Career(link, setup).play(self._load)

    def _load(self) -> Any:
        return self._modules.load() if self._modules else self._maker

    def stop(self) -> None:
        try:
            if self._greenlet:  # it has started and not ended
                self.box.call = QUIT
                self._greenlet.switch()
                if self.box.resigned == INTERRUPTED:
                    raise KeyboardInterrupt
        finally:
            _Routing.leave()
            if self._modules:
                self._modules.uninstall()
