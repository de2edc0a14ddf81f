"""The main loop of a robot's own process."""

import importlib
import json
import mmap
import os
import random
import signal
import socket
import sys
import threading
from collections.abc import Callable
from typing import NoReturn

from tankyard.hosting import loading
from tankyard.hosting.bell import SocketBell
from tankyard.robot.career import Career
from tankyard.robot.link import Link
from tankyard.robot.mailbox import EXITED, Layout
from tankyard.robot.mistakes import OTHER_THREAD, describe_error


def serve(memory: mmap.mmap, layout: Layout, end_turn: Callable[[], None]) -> NoReturn:
    """Play a battle. The engine ends this process when it has no more use for it."""
    link = Link(memory, layout, end_turn)
    sys.stdout = sys.stderr = link
    threading.excepthook = lambda failure: print(describe_error(failure.exc_value or failure.exc_type()))
    sys.dont_write_bytecode = True
    sys.breakpointhook = lambda *_, **__: link.warn("breakpoint() was ignored. To debug, use --isolation none.")
    try:
        setup = link.read_inbox()
        random.seed(setup["seed"] - 1)
        if setup["loader"] == loading.__name__:
            _keep_noting_whereabouts(link)
        Career(link, setup).play(lambda: importlib.import_module(setup["loader"]).load(setup))
    except BaseException as error:  # such as a KeyboardInterrupt that the robot raised itself
        link.report(error)
        link.resign(EXITED)
    finally:
        os._exit(1)


def _keep_noting_whereabouts(link: Link) -> None:
    """So that a robot that is stuck in a loop can be told where."""
    if sys.platform != "win32":
        signal.signal(signal.SIGPROF, lambda _, frame: link.note_whereabouts(frame))
        signal.setitimer(signal.ITIMER_PROF, 0.1, 0.1)


def main() -> None:
    """An unconfined process: it finds its mailbox and its bell on standard input."""
    start = json.loads(sys.stdin.buffer.readline())
    if sys.platform == "win32":
        connection = socket.fromshare(bytes.fromhex(start["socket"]))
        memory = mmap.mmap(-1, start["layout"][-1], tagname=start["memory"])
    else:
        connection = socket.socket(fileno=start["socket"])
        memory = mmap.mmap(start["memory"], start["layout"][-1])
    threading.Thread(target=_die_with_engine, args=[os.dup(0)], daemon=True).start()
    sys.stdin = open(os.devnull)  # noqa: PTH123, SIM115
    bell = SocketBell(connection)

    def end_turn() -> None:
        if threading.current_thread() is not threading.main_thread():
            raise RuntimeError(OTHER_THREAD)
        try:
            bell.ring()
            bell.wait(None)
        except (OSError, EOFError):
            os._exit(1)

    serve(memory, Layout(*start["layout"]), end_turn)


def _die_with_engine(lifeline: int) -> None:
    os.read(lifeline, 1)
    os._exit(1)
