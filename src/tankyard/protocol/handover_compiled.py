"""Both ends of a `FlagHandOver`, compiled, for ordinary ticks. Any Python here would slow the robots' own."""

import sys
from collections.abc import Callable
from ctypes import Structure, addressof, c_char

from tankyard.compiling.jit import array_of, call_at, kernel, memory_barrier
from tankyard.layout import record
from tankyard.protocol.mailbox import CPU_READING_NANOSECONDS, FLAGS_AT, Flags, Mailbox
from tankyard.system import system
from tankyard.system.base import Channel
from tankyard.system.room import Room

if sys.platform == "win32":
    from tankyard.system.windows_kernels import cpu_nanoseconds, give_way, nanoseconds, sleep, wake
else:
    from tankyard.system.posix_kernels import cpu_nanoseconds, give_way, nanoseconds, sleep, wake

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
    waiter = Waiter(poll_milliseconds=int(poll_seconds * 1000))
    set_crowded(waiter, processes > len(system.usable_cores()))
    return waiter


def set_crowded(waiter: Waiter, is_crowded: bool) -> None:
    """In a crowd, robots that wait for a long move must sleep, or they would take turns from those with work to do."""
    waiter.sleepers_spins = 0 if is_crowded else _ROBOT_SPINS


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


@record
class RobotsEnd(Structure):
    """For a kernel that takes turns with the engine."""

    room_first: int  # a `Room`
    room_second: int
    mailbox: int  # address
    turn: int  # as in `CompiledTurns`
    state: int
    sleep_handle: int
    wake_handle: int
    is_waiting: bool  # its turn has ended already


_end_array, _flags_array = array_of(RobotsEnd), array_of(Flags)
_mailbox_array = array_of(Mailbox)
_NAP_MILLISECONDS = 100


@kernel
def _end_timed_turn(room: Room, box: Mailbox) -> None:
    """This and the next are as in `turn_clock`."""
    took = nanoseconds(room) - box.turn_began
    if took > CPU_READING_NANOSECONDS and box.reads_cpu:
        before, box.cpu_reading = box.cpu_reading, cpu_nanoseconds(room)
        took = min(took, box.cpu_reading - before)
    box.turn_nanoseconds = took


@kernel
def _begin_timed_turn(room: Room, box: Mailbox) -> None:
    box.turn_began = nanoseconds(room)
    if box.turn_began > box.cpu_reading_due and box.reads_cpu:
        box.cpu_reading, box.cpu_reading_due = cpu_nanoseconds(room), box.turn_began + CPU_READING_NANOSECONDS
        box.turn_began = nanoseconds(room)


@kernel
def has_next_turn(end: RobotsEnd) -> bool:
    """End the turn, if it has not been ended, and wait for the next. False after a sleep that brought none."""
    room, flags = _room_array(addressof(end), 1)[0], _flags_array(end.mailbox + FLAGS_AT, 1)[0]
    box = _mailbox_array(end.mailbox, 1)[0]
    if not end.is_waiting:
        if box.is_timed:
            _end_timed_turn(room, box)
        end.is_waiting, spins = True, flags.sleepers_spins if box.wake_when else flags.spins
        memory_barrier()
        flags.robots_turn = False
        memory_barrier()
        if flags.engine_asleep:
            wake(room, end.wake_handle)
        while spins > 0 and not flags.robots_turn:
            give_way()
            spins -= 1
    if not flags.robots_turn:
        flags.robot_asleep = True
        memory_barrier()
        if not flags.robots_turn:
            sleep(room, end.sleep_handle, _NAP_MILLISECONDS)
        if not flags.robots_turn:
            return False
    flags.robot_asleep = end.is_waiting = False
    memory_barrier()
    if box.is_timed:
        _begin_timed_turn(room, box)
    return True


def serve_turns(address: int) -> int:
    """End the turn and serve the next ones. Return 0 in one that needs Python, or -1 if none has come."""
    end = _end_array(address, 1)[0]
    while has_next_turn(end):
        if call_at(end.turn, end.state):
            return 0
    return -1


def robots_end_of(channel: Channel, turn: int = 0, state: int = 0) -> RobotsEnd:
    mailbox = addressof(c_char.from_buffer(channel.memory))
    return RobotsEnd(0, 0, mailbox, turn, state, channel.sleep_handle, channel.wake_handle)


def look_for_engine(channel: Channel, end_turn: Callable[[], object]) -> None:
    """When a kernel has waited in vain, which also lets Python see signals."""
    try:
        channel.sleep(0)
    except (EOFError, OSError):
        end_turn()  # it knows what to do then
