"""The main loop of a robot's own process."""

import importlib
import json
import mmap
import os
import random
import socket
import sys
import threading
from typing import NoReturn

from tankyard.hosting.bell import Bell, SocketBell
from tankyard.robot.career import Career
from tankyard.robot.link import Link
from tankyard.robot.mailbox import EXITED, Layout, Mailbox


def serve(memory: mmap.mmap, layout: Layout, bell: Bell) -> NoReturn:
    """Play a battle. The engine ends this process when it has no more use for it."""
    box, ring, wait = Mailbox.from_buffer(memory), bell.ring, bell.wait

    def end_turn() -> None:
        box.robots_turn = False
        try:
            ring()
            wait(None)
        except (OSError, EOFError):
            os._exit(1)

    link = Link(memory, layout, end_turn)
    sys.stdout = sys.stderr = link
    sys.dont_write_bytecode = True
    sys.breakpointhook = lambda *_, **__: link.warn("breakpoint() was ignored. To debug, use --isolation none.")
    try:
        wait(None)
        setup = link.read_inbox()
        random.seed(setup["seed"] - 1)
        Career(link, setup).play(lambda: importlib.import_module(setup["loader"]).load(setup))
    except BaseException as error:  # such as a KeyboardInterrupt that the robot raised itself
        link.report(error)
        link.resign(EXITED)
    finally:
        os._exit(1)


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
    serve(memory, Layout(*start["layout"]), SocketBell(connection))


def _die_with_engine(lifeline: int) -> None:
    os.read(lifeline, 1)
    os._exit(1)
