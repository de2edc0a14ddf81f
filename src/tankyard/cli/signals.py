"""Ctrl-C, SIGTERM and SIGHUP all end a command in one way: by unwinding it, without a traceback."""

import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from tankyard.interrupts import STOP_SIGNALS

_ECHO_SECONDS = 1.0  # `timeout` and a closing terminal each send their signal twice


class Terminated(KeyboardInterrupt):
    """SIGTERM or SIGHUP."""


def run_until_stopped(command: Callable[[Callable[[], bool]], None]) -> None:
    """Run a command, and exit. If a signal ends it, the status is 128 plus the signal's number.

    The command is given a function that says whether a signal has come.
    """
    terminations: list[tuple[int, float]] = []

    def terminate(number: int, _: object) -> None:
        if terminations and time.monotonic() - terminations[-1][1] < _ECHO_SECONDS:
            return
        terminations.append((number, time.monotonic()))
        raise Terminated

    def on_unraisable(report: Any) -> None:
        """An interrupt that lands in a finalizer or a C library's callback is dropped, so send it again."""
        if not issubclass(report.exc_type, KeyboardInterrupt):
            sys.__unraisablehook__(report)
            return
        number = signal.SIGINT
        if terminations:
            number = signal.Signals(terminations[-1][0])
            terminations[-1] = number, -_ECHO_SECONDS
        again = threading.Timer(0.1, _signal_main_thread, [number])
        again.daemon = True
        again.start()

    def was_signalled() -> bool:
        with suppress(BlockingIOError):
            return not set(STOP_SIGNALS).isdisjoint(arrivals.recv(4096, socket.MSG_PEEK))
        return False

    status: str | int | None = 0
    try:
        # A library that is interrupted as it loads may print that, or raise another error in its place.
        arrivals, sender = socket.socketpair()
        arrivals.setblocking(False)
        sender.setblocking(False)
        signal.set_wakeup_fd(sender.detach(), warn_on_full_buffer=False)
        sys.excepthook = lambda *error: None if was_signalled() else sys.__excepthook__(*error)
        sys.unraisablehook = on_unraisable
        for number in STOP_SIGNALS:
            if number != signal.SIGINT and signal.getsignal(number) != signal.SIG_IGN:  # as under `nohup`
                signal.signal(number, terminate)
        if sys.platform != "win32":
            signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)  # `run` blocks them while Python starts
        try:
            command(was_signalled)
        except SystemExit as ending:
            status = ending.code
        except Exception:
            if not was_signalled():
                raise
            status = 128 + signal.SIGINT
        _let_clear_up()
    except KeyboardInterrupt:
        _let_clear_up()
        status = 128 + signal.SIGINT
    sys.exit(128 + terminations[0][0] if terminations else status)


def _signal_main_thread(number: int) -> None:
    if sys.platform == "win32":
        signal.raise_signal(number)
    else:
        signal.pthread_kill(threading.main_thread().ident or 0, number)  # which also wakes it


def _let_clear_up() -> None:
    """All that is left is Python's own exit. Only a user who insists cuts that short."""
    times: list[float] = []

    def insist(number: int, _: object) -> None:
        times.append(time.monotonic())
        if times[-1] - times[0] > _ECHO_SECONDS:
            os._exit(128 + number)

    for number in STOP_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, insist)
