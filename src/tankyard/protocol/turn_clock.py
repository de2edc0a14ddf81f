"""A robot's side times the turns that the engine asks for, since only it knows when one begins and ends.

The wall clock is cheap and the CPU clock is not. So that is read only now and then, and after a long turn, which then
counts as the lesser of the two. TurnClock.java and `handover_compiled` do the same, on the same clocks.
"""

import time
from collections.abc import Callable

from tankyard.protocol.mailbox import CPU_READING_NANOSECONDS, Mailbox

cpu_clock = time.process_time_ns
"""A runtime that reads another sets it, for its process."""


def begin_timed_turn(box: Mailbox) -> None:
    now = box.turn_began = time.perf_counter_ns()
    if now > box.cpu_reading_due and box.reads_cpu:
        box.cpu_reading, box.cpu_reading_due = cpu_clock(), now + CPU_READING_NANOSECONDS
        box.turn_began = time.perf_counter_ns()


def end_timed_turn(box: Mailbox) -> None:
    took = time.perf_counter_ns() - box.turn_began
    if took > CPU_READING_NANOSECONDS and box.reads_cpu:
        before, box.cpu_reading = box.cpu_reading, cpu_clock()
        took = min(took, box.cpu_reading - before)
    box.turn_nanoseconds = took


def timing_turns(end_turn: Callable[[], object], box: Mailbox) -> Callable[[], None]:
    """For a hand-over that times nothing itself."""

    def end_and_time_turn() -> None:
        end_timed_turn(box)
        end_turn()
        begin_timed_turn(box)

    return end_and_time_turn
