"""The loop's own memory."""

from collections.abc import Sequence
from ctypes import Structure, addressof, sizeof

from tankyard.battle.loop.event_sorting import MOST_SORTED
from tankyard.compiling.jit import array_of, kernel
from tankyard.engine.state import Field, Index
from tankyard.layout import record
from tankyard.protocol.mailbox import FLAGS_AT, SHOTS_AT, Flags, Mailbox, Shot

# A seat's states
EMPTY = 0  # no robot: the tank is driven from outside, or its robot has forfeited
WAITING = 1
CALLED = 2  # its robot's process has been called, and must be waited for
ANSWERED = 3  # or, in this process, will have by the time that the kernel runs again
LATE = 4


@record
class LoopState(Structure):
    """It is followed by a seat for each tank, room to sort each one's events, and a list of tanks for Python."""

    field: int  # address
    waiter: int  # address
    pause_at: int  # tick
    call: int  # what `call_roused` posts
    listed: int  # how many tanks, when they are slow or have left something
    earlier_ticks: int
    round_num: int
    last_round: int  # the loop goes on into rounds up to this one by itself
    has_ended: bool  # the round has been added up, and the robots have been called to finish it
    ended_rounds: int  # the address of room for the tanks as each such round leaves them, or 0
    ended_count: int
    frame_buffer: int  # address for frames, or 0
    frame_buffer_used: int  # bytes
    frame_buffer_full_at: int  # past this, one more frame might not fit


@record
class Seat(Structure):
    mailbox: int  # address. This and the next six are a host's `Connection`
    events: int  # address
    shot_count: int
    runs_beside: bool
    sleep_handle: int
    wake_handle: int
    compiled_turns: int  # address, or 0
    state: int
    wake_when: int
    wake_on: int
    event_count: int
    missed_ticks: int
    console_read: int
    posted_distance: float
    posted_turn: float
    posted_gun_turn: float
    posted_radar_turn: float
    saved_distance: float  # what `set_resume` may restore while the tank is disabled
    saved_turn: float
    posted_tick: int  # of its present turn, or 0 if that has a longer allowance than a tick's
    posted_compilations: int
    sampled_every: int  # turns, while it is quick. 0 if it is not timed at all
    turns_unsampled: int
    turn_weight: int  # for how many turns its present one stands in the mean
    timed_turns: int  # this and the next three are of the round
    nanoseconds: int
    worst_nanoseconds: int
    worst_tick: int
    roused: bool
    has_mail: bool
    is_closing: bool  # this turn starts or ends a round, or tells it of its death, and it may want to load or save
    told_dead: bool
    told_decided: bool


STATE_SIZE = sizeof(LoopState)
_SORTING_SIZE = MOST_SORTED * sizeof(Index)
SEAT_SIZE = sizeof(Seat) + _SORTING_SIZE
_state_array, _seat_array, _index_array = array_of(LoopState), array_of(Seat), array_of(Index)
_mailbox_array, _flags_array, _shot_array = array_of(Mailbox), array_of(Flags), array_of(Shot)


@kernel
def loop_state_at(address: int) -> LoopState:
    return _state_array(address, 1)[0]


@kernel
def seats(state: LoopState, field: Field) -> Sequence[Seat]:
    return _seat_array(addressof(state) + STATE_SIZE, field.tank_count)


@kernel
def listed_tanks(state: LoopState, field: Field) -> Sequence[Index]:
    return _index_array(addressof(state) + STATE_SIZE + field.tank_count * SEAT_SIZE, field.tank_count)


@kernel
def event_numbers(state: LoopState, field: Field, tank: int) -> Sequence[Index]:
    list_at = addressof(state) + STATE_SIZE + field.tank_count * SEAT_SIZE
    return _index_array(list_at - (tank + 1) * _SORTING_SIZE, MOST_SORTED)


@kernel
def box_of(seat: Seat) -> Mailbox:
    return _mailbox_array(seat.mailbox, 1)[0]


@kernel
def flags_of(seat: Seat) -> Flags:
    return _flags_array(seat.mailbox + FLAGS_AT, 1)[0]


@kernel
def shot_of(seat: Seat, tag: int) -> Shot:
    return _shot_array(seat.mailbox + SHOTS_AT, seat.shot_count)[tag]
