"""The engine's end of a `FlagHandOver`, compiled, for ordinary ticks. Any Python here would slow the robots' own."""

import sys
from ctypes import Structure, addressof

from tankyard.compiling.jit import array_of, kernel, memory_barrier
from tankyard.layout import record
from tankyard.protocol.mailbox import Flags
from tankyard.system import system
from tankyard.system.room import Room

if sys.platform == "win32":
    from tankyard.system.windows_kernels import give_way, nanoseconds, sleep, wake
else:
    from tankyard.system.posix_kernels import give_way, nanoseconds, sleep, wake

_SPIN_NANOSECONDS = 200_000
_ROBOT_SPINS = 100
_STALL_NANOSECONDS = 1_000_000  # a wait this long means a busy machine or a slow robot, and spinning helps with neither
_STALL_COST = 20  # after a stall, spinning stops for this many times as long,
_STALL_CREDIT_NANOSECONDS = 200_000_000  # less this much if there has been none lately
_LONGEST_STALL_NANOSECONDS = 500_000_000  # a longer one was a pause, such as at a breakpoint
_room_array = array_of(Room)


@record
class Waiter(Structure):
    """How the engine waits for all the robots of a battle."""

    room_first: int  # a `Room`
    room_second: int
    began: int  # when the present wait did, in nanoseconds
    no_spinning_until: int
    poll_milliseconds: int
    sleepers_spins: int
    spinning: bool


def new_waiter(poll_seconds: float, processes: int) -> Waiter:
    crowded = processes > len(system.usable_cores())
    sleepers_spins = 0 if crowded else _ROBOT_SPINS  # in a crowd they would take turns from robots with work to do
    return Waiter(poll_milliseconds=int(poll_seconds * 1000), sleepers_spins=sleepers_spins)


@kernel
def _room(waiter: Waiter) -> Room:
    return _room_array(addressof(waiter), 1)[0]


@kernel
def begin_turn(waiter: Waiter) -> None:
    waiter.began = nanoseconds(_room(waiter))
    waiter.spinning = waiter.began > waiter.no_spinning_until


@kernel
def ring(waiter: Waiter, flags: Flags, wake_handle: int) -> None:
    flags.spins, flags.sleepers_spins = _ROBOT_SPINS * waiter.spinning, waiter.sleepers_spins * waiter.spinning
    memory_barrier()
    flags.robots_turn = True
    memory_barrier()
    if flags.robot_asleep:
        wake(_room(waiter), wake_handle)


@kernel
def wait(waiter: Waiter, flags: Flags, sleep_handle: int) -> bool:
    """Whether the robot answered within a moment."""
    while flags.robots_turn and waiter.spinning and nanoseconds(_room(waiter)) - waiter.began < _SPIN_NANOSECONDS:
        give_way()
    if flags.robots_turn:
        flags.engine_asleep = True
        memory_barrier()
        if flags.robots_turn:
            sleep(_room(waiter), sleep_handle, waiter.poll_milliseconds)
        flags.engine_asleep = False
    answered = not flags.robots_turn
    memory_barrier()
    return answered


@kernel
def end_turn(waiter: Waiter) -> None:
    if waiter.spinning:
        now = nanoseconds(_room(waiter))
        if now - waiter.began > _STALL_NANOSECONDS:
            debt = max(waiter.no_spinning_until, now - _STALL_CREDIT_NANOSECONDS)
            waiter.no_spinning_until = debt + _STALL_COST * min(now - waiter.began, _LONGEST_STALL_NANOSECONDS)
        waiter.spinning = False
