"""A `Channel`, a clock and `give_way` for compiled code, on Linux and macOS."""

import time
from ctypes import addressof

from tankyard.compiling.jit import c_function, kernel
from tankyard.system.room import Room

_POLLIN = 1 << 32  # where a `struct pollfd` has its events
_CLOCK = int(getattr(time, "CLOCK_UPTIME_RAW", time.CLOCK_MONOTONIC))  # that of `time.perf_counter`, on macOS too
_CPU_CLOCK = int(time.CLOCK_PROCESS_CPUTIME_ID)

_read, _write, _poll = c_function("read"), c_function("write"), c_function("poll")
_sched_yield, _clock_gettime = c_function("sched_yield"), c_function("clock_gettime")


@kernel
def nanoseconds(room: Room) -> int:
    _clock_gettime(_CLOCK, addressof(room), 0)
    return room.first * 1_000_000_000 + room.second


@kernel
def cpu_nanoseconds(room: Room) -> int:
    _clock_gettime(_CPU_CLOCK, addressof(room), 0)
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
