"""A `Channel`, a clock and `give_way` for compiled code, on Linux and macOS."""

import time
from ctypes import addressof

from tankyard.compiling.jit import c_function, kernel
from tankyard.system.room import Room

_POLLIN = 1 << 32  # where a `struct pollfd` has its events
_CLOCK = int(time.CLOCK_MONOTONIC)

_read, _write, _poll = c_function("read"), c_function("write"), c_function("poll")
_sched_yield, _clock_gettime = c_function("sched_yield"), c_function("clock_gettime")


@kernel
def nanoseconds(room: Room) -> int:
    _clock_gettime(_CLOCK, addressof(room), 0)
    return room.first * 1_000_000_000 + room.second


@kernel
def give_way() -> None:
    _sched_yield(0, 0, 0)


@kernel
def wake(room: Room, handle: int) -> None:
    _write(handle, addressof(room), 1)


@kernel
def sleep(room: Room, handle: int, milliseconds: int) -> None:
    room.first = handle | _POLLIN
    if _poll(addressof(room), 1, milliseconds) > 0:
        _read(handle, addressof(room), 16)
