"""How the engine and a robot's process wake each other: with one byte, which also orders their memory accesses."""

import functools
import os
import select
import socket
import time
from typing import Protocol

from tankyard.robot.mailbox import Mailbox

_SPINS = range(100)
_BUSY_SECONDS = 0.002  # a spin this long means that the machine has other work
_BACK_OFF = 30  # so that spinning on a busy machine wastes a thirtieth of the time at most


class Bell(Protocol):
    def ring(self) -> object:
        """Raises OSError if the other side has gone."""

    def wait(self, seconds: float | None) -> bool:
        """Whether the other side rang in time. Raises EOFError or OSError if it has gone."""

    def close(self) -> None: ...


class SocketBell:
    """Works on every system."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self.close = connection.close

    def ring(self) -> None:
        self._connection.settimeout(0)  # never wait for a robot that does not listen
        self._connection.send(b".")

    def wait(self, seconds: float | None) -> bool:
        self._connection.settimeout(seconds)
        try:
            heard = self._connection.recv(1)
        except (TimeoutError, BlockingIOError):
            return False
        if not heard:
            raise EOFError
        return True


class PipeBell:
    """For Linux. A process that blocks is slow to wake, so a waiter first watches a hint in the mailbox for a moment.

    The hint only says when to read. The pipe decides, so a robot gains nothing by forging it.
    """

    def __init__(self, read_end: int, write_end: int, box: Mailbox, *, is_robot: bool) -> None:
        self._read_end, self._write_end, self._box, self._is_robot = read_end, write_end, box, is_robot
        self.ring = functools.partial(os.write, write_end, b".")
        self._poll = select.poll()
        self._poll.register(read_end, select.POLLIN)
        self._no_spinning_until = 0.0 if len(os.sched_getaffinity(0)) > 1 else float("inf")
        os.set_blocking(read_end, is_robot)
        os.set_blocking(write_end, is_robot)

    def wait(self, seconds: float | None) -> bool:
        box, mine = self._box, self._is_robot
        if box.robots_turn is not mine and (began := time.perf_counter()) > self._no_spinning_until:
            for _ in _SPINS:
                os.sched_yield()
                if box.robots_turn is mine or time.perf_counter() - began > _BUSY_SECONDS:
                    break
            if (spun := time.perf_counter() - began) > _BUSY_SECONDS:
                self._no_spinning_until = began + spun * _BACK_OFF
        if not mine and box.robots_turn and not self._poll.poll(seconds and seconds * 1000):
            return False
        try:
            if os.read(self._read_end, 1):
                return True
        except BlockingIOError:  # the hint came just before the byte
            return bool(self._poll.poll(seconds and seconds * 1000)) and self.wait(0)
        raise EOFError

    def close(self) -> None:
        os.close(self._read_end)
        os.close(self._write_end)
        del self._box
