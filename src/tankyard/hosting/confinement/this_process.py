"""A robot in the engine's own process, on a greenlet. It is not confined, and has no time limit."""

import _thread
import os
import signal
import sys
import threading
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, ClassVar

from tankyard.hosting.confinement.base import Confinement, Ending
from tankyard.hosting.runtimes.base import Launch
from tankyard.hosting.saving.workspace import is_writing_in
from tankyard.hosting.seat import RobotSeat, RoutedStream, current_console
from tankyard.interrupts import STOP_SIGNALS
from tankyard.protocol.handover_greenlet import GreenletHandOver
from tankyard.protocol.mailbox import INTERRUPTED, QUIT, Layout
from tankyard.protocol.setup import Setup

_running: ContextVar["ThisProcess | None"] = ContextVar("running", default=None)
_SAVING_SECONDS = 10.0
_STREAMS = "stdin", "stdout", "stderr"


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
    return STOP_SIGNALS if threading.current_thread() is threading.main_thread() else []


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
                if not isinstance(getattr(sys, name), RoutedStream):
                    setattr(sys, name, RoutedStream(getattr(sys, name)))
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
                    if isinstance(routed := getattr(sys, name), RoutedStream):
                        setattr(sys, name, routed.stream)

    @classmethod
    def _debug(cls, *args: Any, **kwargs: Any) -> Any:
        """`breakpoint()`: from here on the robot prints to the terminal, as its debugger must."""
        import pdb

        current_console.set(None)
        if cls._breakpointhook[0] is not sys.__breakpointhook__ or os.environ.get("PYTHONBREAKPOINT"):
            return cls._breakpointhook[0](*args, **kwargs)
        return pdb.Pdb().set_trace(sys._getframe(1))


class ThisProcess(Confinement):
    _seat: RobotSeat

    def __init__(self, launch: Launch, setup: Setup, layout: Layout, hand_over: GreenletHandOver) -> None:
        def play(end_turn: Callable[[], object]) -> None:
            _running.set(self)
            self._seat = RobotSeat(hand_over.memory, layout, end_turn)
            self._seat.link.turns = hand_over.turns
            self._seat.play(self._seat.loader.load if launch.maker is None else lambda: launch.maker)  # type: ignore[arg-type,return-value]

        self._hand_over, self._data_dir = hand_over, setup.data_dir
        self._interruption: KeyboardInterrupt | None = None
        self._patience = threading.Timer(_SAVING_SECONDS, _thread.interrupt_main)
        hand_over.join(play)
        _Routing.join()
        try:
            hand_over.ring()
        except BaseException:
            self.stop(has_ended=False)
            raise

    def hold_back(self, interruption: KeyboardInterrupt) -> bool:
        """Whether to let the robot end its turn first, as it is saving. Even if not, it may catch everything."""
        is_first, self._interruption = not self._interruption, interruption
        if link := current_console.get():
            link.box.resigned = INTERRUPTED
        if is_saving := bool(is_first and link and is_writing_in(self._data_dir, os.getpid())):
            self._patience.start()
        return is_saving

    def stop(self, has_ended: bool) -> Ending:
        try:
            if self._hand_over.is_playing:
                self._seat.link.box.call = QUIT
                self._hand_over.ring()
            if self._interruption:
                raise self._interruption
        finally:
            self._patience.cancel()
            _Routing.leave()
            if seat := vars(self).pop("_seat", None):
                seat.loader.release()
        return Ending()
