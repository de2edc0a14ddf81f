"""The main loop of a robot's own process, confined or not."""

import importlib
import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from tankyard.hosting.seat import RobotSeat, RoutedStream
from tankyard.protocol.handover import robots_end
from tankyard.protocol.mailbox import EXITED, Layout
from tankyard.robot.mistakes import describe_error
from tankyard.robot.runner import RobotMaker
from tankyard.robot.runtime.link import RoundOver
from tankyard.system.base import Channel

PRELOAD_VARIABLE = "TANKYARD_PRELOAD"
_USUAL_MODULES = (
    "encodings.utf_8_sig",
    "tankyard.hosting.confinement.many_seats",
    "tankyard.hosting.runtimes.python.loading",
)


def preload() -> None:
    """In a process from which robots are forked. If a module fails, each robot will find out why for itself."""
    for module in _USUAL_MODULES:
        importlib.import_module(module)
    if module := os.environ.pop(PRELOAD_VARIABLE, ""):
        with suppress(Exception):
            importlib.import_module(module)


def serve(channel: Channel, layout: Layout, on_engine_gone: Callable[[], object]) -> NoReturn:
    """Play its battles. Until it has loaded, descriptors 1 and 2 lead to where the engine looks if this fails."""
    seat = RobotSeat(channel.memory, layout, robots_end(channel, on_engine_gone), channel)
    link = seat.link
    seat.loader.claim_process(link)
    sys.stdout = sys.stderr = stream = RoutedStream(link)
    threading.excepthook = lambda failure: print(describe_error(failure.exc_value or failure.exc_type()))
    sys.unraisablehook = lambda failure: print(describe_error(failure.exc_value or failure.exc_type()))
    sys.dont_write_bytecode = True
    sys.breakpointhook = lambda *_, **__: stream.warn("breakpoint() was ignored. To debug, use --isolation none.")

    def load() -> RobotMaker:
        make = seat.loader.load()
        _stop_start_up_output()
        return make

    try:
        if seat.setup.seat_layout:
            from tankyard.hosting.confinement.many_seats import serve_many

            _stop_start_up_output()
            serve_many(channel, seat.setup, link.end_turn)
        while True:
            try:
                seat.play(load)
            except BaseException as error:  # such as a KeyboardInterrupt that the robot raised itself
                link.report(error)
                with suppress(RoundOver):
                    link.resign(EXITED)
            link.box.has_ended = seat.loader.release() if seat.setup.data_root else seat.loader.end_process()
            link.end_turn()  # only a warm process is given another, with the setup of its next battle
            seat = RobotSeat(channel.memory, layout, link.end_turn, channel)
            link = stream.stream = seat.link
    finally:
        os._exit(1)


def _stop_start_up_output() -> None:
    for descriptor in 1, 2:
        os.dup2(0, descriptor)  # which leads nowhere
