"""A robot's side times its own turns, since only it knows when one begins and ends.

The wall clock is cheap and the CPU clock is not. So that is read only now and then, and after a long turn, which then
counts as the lesser of the two. HandOver.java and `handover_compiled` do the same, on the same clocks.
"""

import time
from collections.abc import Callable

from tankyard.protocol.mailbox import CPU_READING_NANOSECONDS, Mailbox


def timing_turns(end_turn: Callable[[], object], box: Mailbox, cpu_clock: Callable[[], int]) -> Callable[[], None]:
    clock, reads_cpu = time.perf_counter_ns, box.reads_cpu

    def end_timed_turn() -> None:
        took = clock() - box.turn_began
        if took > CPU_READING_NANOSECONDS and reads_cpu:
            took = min(took, cpu_clock() - box.cpu_reading)
        box.turn_nanoseconds = took
        end_turn()
        now = box.turn_began = clock()
        if now > box.cpu_reading_due and reads_cpu:
            box.cpu_reading, box.cpu_reading_due = cpu_clock(), now + CPU_READING_NANOSECONDS
            box.turn_began = clock()

    return end_timed_turn
