"""Which of a robot's turns it is asked to time, and adding them up."""

from tankyard.battle.loop.seats import Seat, box_of
from tankyard.compiling.jit import kernel, memory_barrier
from tankyard.protocol.mailbox import Mailbox

_QUICK_NANOSECONDS, _LONGEST_TURN_NANOSECONDS = 150_000, 10**13


@kernel
def ask_for_time(seat: Seat, box: Mailbox, tick: int) -> None:
    """Timing every turn would slow a quick robot by a tenth. A turn that is not sampled has no weight."""
    seat.posted_tick, seat.posted_compilations, box.turn_nanoseconds = tick, box.compilations, 0
    if not tick or seat.nanoseconds > _QUICK_NANOSECONDS * seat.timed_turns:
        seat.turn_weight = 1
    else:
        seat.turns_unsampled = (seat.turns_unsampled + 1) % seat.sampled_every
        seat.turn_weight = 0 if seat.turns_unsampled else seat.sampled_every
    box.is_timed = seat.turn_weight > 0


@kernel
def time_slow_turn(seat: Seat, called_at: int) -> None:
    """Whether or not it was sampled, and so for itself alone."""
    if not seat.turn_weight:
        box_of(seat).turn_began = called_at
        memory_barrier()
        box_of(seat).is_timed = True
    seat.turn_weight = 1


@kernel
def note_time(seat: Seat, claimed: int) -> None:
    took = min(max(claimed, 0), _LONGEST_TURN_NANOSECONDS)
    seat.timed_turns += 1
    seat.nanoseconds += took * seat.turn_weight
    if took > seat.worst_nanoseconds:
        seat.worst_nanoseconds, seat.worst_tick = took, seat.posted_tick
