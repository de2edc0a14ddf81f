"""How the engine and a robot's process hand their mailbox to each other."""

import os
import select
import socket
import threading
from collections.abc import Callable
from typing import Any, Protocol

from tankyard.protocol.mailbox import Mailbox


class Bell(Protocol):
    @property
    def is_robots_turn(self) -> bool: ...

    def ring(self) -> object:
        """Hand the mailbox over. May raise OSError if the other side has gone."""

    def wait(self, seconds: float | None) -> bool:
        """Whether the mailbox came back in time. Raises EOFError or OSError if the other side has gone."""

    def close(self) -> None: ...


class SocketBell:
    """One byte for each hand-over. It works on every system."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self.close = connection.close
        self.is_robots_turn = True

    def ring(self) -> None:
        self.is_robots_turn = True
        self._connection.send(b".")  # the latest wait's timeout holds here too, should the robot not listen

    def wait(self, seconds: float | None) -> bool:
        if self._connection.gettimeout() != seconds:
            self._connection.settimeout(seconds)
        try:
            heard = self._connection.recv(1)
        except (TimeoutError, BlockingIOError):
            return False
        if not heard:
            raise EOFError
        self.is_robots_turn = False
        return True


class PipeBell:
    """For Linux: a flag in the mailbox says whose turn it is, and a pipe wakes a side that has gone to sleep.

    Waking takes longer than most turns do, so a waiter first watches the flag for a moment. This is the engine's end,
    for the calls that `battle.relay` does not make. Libc's semaphores would be simpler, but a robot could corrupt them.
    """

    def __init__(self, read_end: int, write_end: int, box: Mailbox) -> None:
        box.turn = True  # the robot starts to load at once
        self.read_end, self.write_end, self._box = read_end, write_end, box
        self._barrier = _make_barrier(threading.Lock())
        self._poll = select.poll()
        self._poll.register(read_end, select.POLLIN)
        os.set_blocking(read_end, False)
        os.set_blocking(write_end, False)

    @property
    def is_robots_turn(self) -> bool:
        return self._box.turn

    def ring(self) -> None:
        self._barrier()
        self._box.turn = True
        os.write(self.write_end, b".")

    def wait(self, seconds: float | None) -> bool:
        self._box.engine_asleep = True
        if self._box.turn and self._poll.poll(seconds and seconds * 1000) and not os.read(self.read_end, 64):
            raise EOFError
        if self._box.turn:
            return False
        self._box.engine_asleep = False
        self._barrier()
        return True

    def close(self) -> None:
        os.close(self.read_end)
        os.close(self.write_end)
        del self._box


def _make_barrier(lock: Any) -> Callable[[], None]:
    """Python has no memory barrier, but releasing a lock and taking it again is one, on x86 and on Arm."""
    release, acquire = lock.release, lock.acquire
    acquire()

    def barrier() -> None:
        release()
        acquire()

    return barrier


def robots_end(read_end: int, write_end: int, box: Mailbox) -> Callable[[], None]:
    """The other end of a `PipeBell`: a function that ends the robot's turn and waits for the next."""
    # Only its owner can release this kind of lock, which keeps the robot's other threads from ending its turn.
    barrier, sched_yield = _make_barrier(threading.RLock()), os.sched_yield

    def end_turn() -> None:
        spins = box.sleepers_spins if box.wake_when else box.spins
        barrier()
        box.turn = False
        if box.engine_asleep:  # if this misses the engine dozing off, it looks again within 2 ms
            os.write(write_end, b".")
        while spins:
            sched_yield()
            if box.turn:
                return barrier()
            spins -= 1
        box.robot_asleep = True
        barrier()
        while not box.turn:
            if not os.read(read_end, 64):
                os._exit(1)
        box.robot_asleep = False
        return barrier()

    return end_turn
