"""A `Channel`, a clock and `give_way` for compiled code, on Windows."""

from ctypes import addressof

from tankyard.compiling.jit import c_function, kernel
from tankyard.system.room import Room

_set_event, _wait = c_function("SetEvent"), c_function("WaitForSingleObject")
_switch_to_thread = c_function("SwitchToThread")
_counter, _frequency = c_function("QueryPerformanceCounter"), c_function("QueryPerformanceFrequency")


@kernel
def nanoseconds(room: Room) -> int:
    _counter(addressof(room), 0, 0)
    _frequency(addressof(room) + 8, 0, 0)
    return int(room.first / room.second * 1e9)


@kernel
def cpu_nanoseconds(room: Room) -> int:
    """Windows counts CPU time too coarsely for a turn, so the wall clock stands in."""
    return nanoseconds(room)


@kernel
def give_way() -> None:
    _switch_to_thread(0, 0, 0)


@kernel
def wake(room: Room, handle: int) -> None:
    _set_event(handle, 0, 0)


@kernel
def sleep(room: Room, handle: int, milliseconds: int) -> None:
    _wait(handle, milliseconds, 0)
