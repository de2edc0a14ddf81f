"""A robot in the engine's own process, on a greenlet. It is not confined, and has no time limit."""

import _thread
import mmap
import os
import signal
import sys
import threading
from collections.abc import Callable
from contextvars import ContextVar
from pathlib import Path
from typing import Any, ClassVar, TextIO

from greenlet import getcurrent, greenlet

from tankyard.hosting.host import Ending, Host
from tankyard.hosting.runtimes.python.loading import RobotModules, own_modules
from tankyard.hosting.saving.workspace import open_for_writing
from tankyard.protocol.mailbox import INTERRUPTED, QUIT, Layout
from tankyard.robot.runner import RobotRunner
from tankyard.robot.runtime.garbage import collect_garbage
from tankyard.robot.runtime.link import Link

# Each greenlet has its own context, so this follows the running robot at no cost to a switch.
_console: ContextVar[Link | None] = ContextVar("console", default=None)
_running: ContextVar["LocalHost | None"] = ContextVar("running", default=None)
_SAVING_SECONDS = 10.0
_STREAMS = "stdin", "stdout", "stderr"


class _RoutedStream:
    """Stands in for a standard stream: what a robot writes goes to its console, and all else goes through."""

    def __init__(self, stream: TextIO) -> None:
        self.stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(_console.get() or self.stream, name)


class _Interruption:
    """Stands in for the handler of Ctrl-C or of a like signal, while robots run in this process."""

    def __init__(self, handler: Callable[..., object]) -> None:
        self.handler = handler

    def __call__(self, *args: object) -> None:
        try:
            self.handler(*args)
        except KeyboardInterrupt as interruption:
            host = _running.get()
            if not (host and host.hold_back(interruption)):
                raise


def _stopping_signals() -> list[int]:
    """Only the main thread may set their handlers."""
    names = ("SIGINT", "SIGTERM", "SIGHUP") if threading.current_thread() is threading.main_thread() else ()
    return [getattr(signal, name) for name in names if hasattr(signal, name)]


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
            for number in _stopping_signals():
                if callable(handler := signal.getsignal(number)) and not isinstance(handler, _Interruption):
                    signal.signal(number, _Interruption(handler))
            if cls._users == 1:
                cls._breakpointhook.append(sys.breakpointhook)
                sys.breakpointhook = cls._debug

    @classmethod
    def leave(cls) -> None:
        with cls._lock:
            cls._users -= 1
            if cls._users == 0:
                for number in _stopping_signals():
                    if isinstance(handler := signal.getsignal(number), _Interruption):
                        signal.signal(number, handler.handler)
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
        self._maker, self._data_dir = maker, setup["data_dir"]
        self._interruption: KeyboardInterrupt | None = None
        self._patience = threading.Timer(_SAVING_SECONDS, _thread.interrupt_main)
        self._holders: list[object] = []
        self._greenlet = greenlet(self._play)
        self.call = self._greenlet.switch
        _Routing.join()

    def _play(self) -> None:
        engine = getcurrent().parent
        assert engine is not None
        link = Link(self.memory, self.layout, engine.switch)
        _console.set(link)
        _running.set(self)
        RobotRunner(link, link.read_inbox()).play(self._load)

    def _load(self) -> Any:
        if not self._modules:
            return self._maker
        robot_class = self._modules.load()
        self._holders = [robot_class, *own_modules()]
        return robot_class

    def hold_back(self, interruption: KeyboardInterrupt) -> bool:
        """Whether to let the robot end its turn first, as it is saving. Even if not, it may catch everything."""
        is_first, self._interruption, self.box.resigned = not self._interruption, interruption, INTERRUPTED
        written = open_for_writing(os.getpid(), appending=True) if is_first else ()
        if is_saving := any(Path(path).is_relative_to(self._data_dir) for path in written):
            self._patience.start()
        return is_saving

    def stop(self) -> Ending:
        try:
            if self._greenlet:  # it has started and not ended
                self.box.call = QUIT
                self._greenlet.switch()
                if self._interruption:
                    raise self._interruption
        finally:
            self._patience.cancel()
            _Routing.leave()
            if self._modules:
                self._modules.uninstall()
            holds_files = any(hasattr(type(each), "close") for one in self._holders for each in vars(one).values())
            self._modules, self._holders = None, []
            if holds_files:
                collect_garbage()
        return Ending()
