"""The engine's side of `PipeBell`, compiled: a second Python on a processor slows the first by half."""

import os
import sys
from ctypes import Structure, addressof

from tankyard.compiling.jit import c_function, kernel, memory_barrier
from tankyard.layout import record
from tankyard.protocol.mailbox import Mailbox

_ON_LINUX = sys.platform == "linux"
_POLLIN = 1 << 32  # where a `struct pollfd` has its events
_CLOCK_MONOTONIC = 1
_SPIN_NANOSECONDS = 200_000
_ROBOT_SPINS = 100
_STALL_NANOSECONDS = 1_000_000  # a wait this long means a busy machine or a slow robot, and spinning helps with neither
_STALL_COST = 20  # after a stall, spinning stops for this many times as long,
_STALL_CREDIT_NANOSECONDS = 200_000_000  # less this much if there has been none lately
_LONGEST_STALL_NANOSECONDS = 500_000_000  # a longer one was a pause, such as at a breakpoint

_read, _write, _poll = c_function("read"), c_function("write"), c_function("poll")
_sched_yield, _clock_gettime = c_function("sched_yield"), c_function("clock_gettime")


@record
class Relay(Structure):
    seconds: int  # a `struct timespec`, and then room for system calls to write in
    nanoseconds: int
    began: int  # when the present wait did, in nanoseconds
    no_spinning_until: int
    poll_milliseconds: int
    sleepers_spins: int
    spinning: bool


def new_relay(poll_seconds: float, processes: int) -> Relay:
    crowded = not _ON_LINUX or processes > len(os.sched_getaffinity(0))
    sleepers_spins = 0 if crowded else _ROBOT_SPINS  # in a crowd they would take turns from robots with work to do
    return Relay(poll_milliseconds=int(poll_seconds * 1000), sleepers_spins=sleepers_spins)


@kernel
def _now(relay: Relay) -> int:
    _clock_gettime(_CLOCK_MONOTONIC, addressof(relay), 0)
    return relay.seconds * 1_000_000_000 + relay.nanoseconds


@kernel
def begin_turn(relay: Relay) -> None:
    if _ON_LINUX:
        relay.began = _now(relay)
        relay.spinning = relay.began > relay.no_spinning_until


@kernel
def ring(relay: Relay, box: Mailbox, write_end: int) -> None:
    if _ON_LINUX:
        box.spins, box.sleepers_spins = _ROBOT_SPINS * relay.spinning, relay.sleepers_spins * relay.spinning
        memory_barrier()
        box.turn = True
        memory_barrier()
        if box.robot_asleep:
            _write(write_end, addressof(box), 1)


@kernel
def wait(relay: Relay, box: Mailbox, read_end: int) -> bool:
    """Whether the robot answered within a moment."""
    if _ON_LINUX:
        while box.turn and relay.spinning and _now(relay) - relay.began < _SPIN_NANOSECONDS:
            _sched_yield(0, 0, 0)
        if box.turn:
            box.engine_asleep = True
            memory_barrier()
            relay.seconds = read_end | _POLLIN
            if box.turn and _poll(addressof(relay), 1, relay.poll_milliseconds) > 0:
                _read(read_end, addressof(relay), 16)
            box.engine_asleep = False
    answered = not box.turn
    memory_barrier()
    return answered


@kernel
def end_turn(relay: Relay) -> None:
    if _ON_LINUX and relay.spinning:
        now = _now(relay)
        if now - relay.began > _STALL_NANOSECONDS:
            debt = max(relay.no_spinning_until, now - _STALL_CREDIT_NANOSECONDS)
            relay.no_spinning_until = debt + _STALL_COST * min(now - relay.began, _LONGEST_STALL_NANOSECONDS)
        relay.spinning = False
