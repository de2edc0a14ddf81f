"""How the engine and a robot take turns with their mailbox."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from tankyard.protocol.mailbox import FLAGS_AT, Flags, Mailbox, Memory
from tankyard.protocol.turn_clock import begin_timed_turn, end_timed_turn
from tankyard.system import system
from tankyard.system.base import Channel, Token


class HandOver(ABC):
    """The engine's end. It is the robot's turn first, in which it loads."""

    memory: Memory
    ring: Callable[[], object]
    """Gives the robot its turn."""
    runs_beside = False
    """Whether the robot works while the engine does."""
    handles = 0, 0
    """With which compiled code sleeps and wakes it, or lists its turn in a batch."""

    turns_at = 0
    """The address of the robot's `CompiledTurns`, only if it is in this process and so is trusted."""

    @abstractmethod
    def __init__(self, size: int) -> None: ...

    @abstractmethod
    def wait(self, seconds: float) -> bool:
        """Whether the robot's turn has ended within that time. Raises `EOFError` if the robot has gone."""

    @abstractmethod
    def close(self) -> None: ...


class FlagHandOver(HandOver):
    """Between processes: a flag in shared memory says whose turn it is, and a side that has gone to sleep is woken.

    Waking takes longer than most turns do, so a waiter first watches the flag for a moment. This end serves the calls
    that `handover_compiled` does not make. Semaphores would be simpler, but a robot could corrupt them.
    """

    runs_beside = True

    def __init__(self, size: int) -> None:
        self._channel = channel = system.make_channel(size)
        self.memory, self.handles = channel.memory, (channel.sleep_handle, channel.wake_handle)
        self.tokens: Sequence[Token] = channel.tokens
        """From which the robot's process opens its end. Then call `join`."""
        self.join, self.ring = channel.join, self._ring
        self.flags = Flags.from_buffer(self.memory, FLAGS_AT)
        self.flags.robots_turn = True
        self._barrier = _make_barrier(threading.Lock())

    def _ring(self) -> None:
        self._barrier()
        self.flags.robots_turn = True
        with suppress(OSError):  # it has gone, which waiting for it will show
            self._channel.wake()

    def wait(self, seconds: float) -> bool:
        flags = self.flags
        flags.engine_asleep = True
        if flags.robots_turn:
            self._channel.sleep(seconds)
        if flags.robots_turn:
            return False
        flags.engine_asleep = False
        self._barrier()
        return True

    def close(self) -> None:
        self._channel.close()
        vars(self).clear()  # so that the memory goes now, and not when the collector next runs


def _make_barrier(lock: Any) -> Callable[[], None]:
    """Python has no memory barrier, but releasing a lock and taking it again is one, on x86 and on Arm."""
    release, acquire = lock.release, lock.acquire
    acquire()

    def barrier() -> None:
        release()
        acquire()

    return barrier


def robots_end(channel: Channel, on_engine_gone: Callable[[], object]) -> Callable[[], None]:
    """The other end of a `FlagHandOver`: a function that ends the robot's turn and waits for the next."""
    box, flags = Mailbox.from_buffer(channel.memory), Flags.from_buffer(channel.memory, FLAGS_AT)
    # Only its owner can release this kind of lock, which keeps the robot's other threads from ending its turn.
    barrier, give_way, wake, sleep = _make_barrier(threading.RLock()), system.give_way, channel.wake, channel.sleep

    def end_turn() -> None:
        if box.is_timed:
            end_timed_turn(box)
        spins = flags.sleepers_spins if box.wake_when else flags.spins
        barrier()
        flags.robots_turn = False
        try:
            if flags.engine_asleep:  # if this misses the engine dozing off, it looks again within 2 ms
                wake()
            while spins:
                give_way()
                if flags.robots_turn:
                    barrier()
                    return begin_timed_turn(box) if box.is_timed else None
                spins -= 1
            flags.robot_asleep = True
            barrier()
            while not flags.robots_turn:
                sleep(None)
        except (EOFError, OSError):
            on_engine_gone()
        flags.robot_asleep = False
        barrier()
        return begin_timed_turn(box) if box.is_timed else None

    return end_turn
