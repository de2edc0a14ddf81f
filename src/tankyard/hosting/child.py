"""The main loop of a robot's own process."""

import importlib
import mmap
import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from tankyard.hosting.runtimes.python import loading
from tankyard.hosting.runtimes.python.ending import end_program
from tankyard.hosting.runtimes.python.numba_clock import NumbaWatcher
from tankyard.hosting.runtimes.python.seeding import seed_process
from tankyard.protocol.mailbox import EXITED, Layout
from tankyard.robot.mistakes import describe_error
from tankyard.robot.runner import RobotRunner
from tankyard.robot.runtime.link import Link, RoundOver


def serve(memory: mmap.mmap, layout: Layout, end_turn: Callable[[], None]) -> NoReturn:
    """Play a battle. The engine ends this process when it has no more use for it."""
    link = Link(memory, layout, end_turn)
    sys.stdout = sys.stderr = link
    threading.excepthook = lambda failure: print(describe_error(failure.exc_value or failure.exc_type()))
    sys.unraisablehook = lambda failure: print(describe_error(failure.exc_value or failure.exc_type()))
    sys.dont_write_bytecode = True
    sys.breakpointhook = lambda *_, **__: link.warn("breakpoint() was ignored. To debug, use --isolation none.")
    try:
        setup = link.read_inbox()
        is_python = setup["loader"] == loading.__name__
        if is_python:
            seed_process(setup["seed"] - 1)
            _keep_noting_whereabouts(link)
            sys.meta_path.insert(0, NumbaWatcher(link.box))
        try:
            RobotRunner(link, setup).play(lambda: importlib.import_module(setup["loader"]).load(setup))
        except BaseException as error:  # such as a KeyboardInterrupt that the robot raised itself
            link.report(error)
            with suppress(RoundOver):
                link.resign(EXITED)
        link.box.has_ended = not is_python or end_program(loading.own_modules())
        end_turn()
    finally:
        os._exit(1)


def _keep_noting_whereabouts(link: Link) -> None:
    """So that a robot that is stuck in a loop can be told where."""
    if sys.platform != "win32":
        signal.signal(signal.SIGPROF, lambda _, frame: link.note_whereabouts(frame))
        signal.siginterrupt(signal.SIGPROF, False)  # a call that waits for the supervisor must not fail
        signal.setitimer(signal.ITIMER_PROF, 0.1, 0.1)
