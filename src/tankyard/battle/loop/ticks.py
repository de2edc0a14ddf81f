"""Playing on, tick after tick and round after round, until Python is needed."""

from tankyard.battle.loop.orders import clear_orders, collect
from tankyard.battle.loop.posting import post, rouse
from tankyard.battle.loop.seats import (
    ANSWERED,
    CALLED,
    EMPTY,
    WAITING,
    LoopState,
    Seat,
    box_of,
    flags_of,
    listed_tanks,
    loop_state_at,
    seats,
)
from tankyard.battle.loop.timing import time_slow_turn
from tankyard.compiling.jit import array_of, call_at, kernel
from tankyard.engine.frames import write_frame
from tankyard.engine.start import start_round
from tankyard.engine.state import Field, Tank, field_at, tanks
from tankyard.engine.tick import tick
from tankyard.protocol import handover_compiled, mailbox
from tankyard.protocol.mailbox import CompiledTurns

# Why `advance` has returned, unless it is with the number of listed robots that must be called
PAUSED = 0
ROBOTS_SLOW = -1
OUTBOXES_FILLED = -2  # or a robot has resigned, or has something for spectators

_NO_CALL = -1
_waiter_array, _turns_array, _tank_array = array_of(handover_compiled.Waiter), array_of(CompiledTurns), array_of(Tank)


def begin_round(address: int) -> int:
    """Start a round and post to every robot. Return how many were listed, or -1 if the tanks found no room."""
    state = loop_state_at(address)
    field = field_at(state.field)
    return post(state, field, mailbox.START_ROUND) if _start_round(state, field) else -1


def call_roused(address: int) -> int:
    """Post the state's `call` to the seats that Python has roused, and return how many were listed."""
    state = loop_state_at(address)
    return post(state, field_at(state.field), state.call)


def advance(address: int) -> int:
    """Play on until Python is needed, and return why."""
    state = loop_state_at(address)
    field = field_at(state.field)
    while True:
        state.listed = _await_answers(state, field)
        if state.listed:
            return ROBOTS_SLOW
        state.listed = collect(state, field)
        if state.listed:
            return OUTBOXES_FILLED
        call = _next_call(state, field)
        if call == _NO_CALL:
            return PAUSED
        listed = _call_those_beside(state, field, post(state, field, call))
        if listed:
            return listed


@kernel
def _next_call(state: LoopState, field: Field) -> int:
    """Play until some robots have been roused."""
    goes_on = state.round_num < state.last_round
    if state.has_ended:
        return mailbox.START_ROUND if goes_on and _start_round(state, field) else _NO_CALL
    while not field.over:
        if field.time >= state.pause_at or state.frame_buffer_used > state.frame_buffer_full_at:
            return _NO_CALL
        tick(field)
        _record(state, field)
        if rouse(state, field):
            return mailbox.TICK
    if not goes_on:
        return _NO_CALL
    close_round(state, field)
    for seat in seats(state, field):
        seat.roused = seat.state == WAITING
        if seat.roused:
            box_of(seat).inbox_size = 0
    return mailbox.END_ROUND


@kernel
def close_round(state: LoopState, field: Field) -> None:
    state.earlier_ticks += field.decided_at if field.decided_at else field.time
    state.has_ended = True
    if state.ended_rounds:
        kept = _tank_array(state.ended_rounds, (state.ended_count + 1) * field.tank_count)
        for tank in tanks(field):
            kept[state.ended_count * field.tank_count + tank.index] = tank  # type: ignore[index]
        state.ended_count += 1


@kernel
def _start_round(state: LoopState, field: Field) -> bool:
    """Whether the tanks found room. If not, the loop stops, and Python's attempt will come out the same."""
    random_state = field.random_state
    if not start_round(field):
        field.random_state, field.over, state.last_round = random_state, True, 0
        return False
    state.round_num, state.has_ended = state.round_num + 1, False
    for seat in seats(state, field):
        seat.told_dead = seat.told_decided = seat.has_mail = False
        seat.saved_distance = seat.saved_turn = 0.0
        seat.missed_ticks = seat.console_read = 0
        seat.timed_turns = seat.nanoseconds = seat.worst_nanoseconds = 0
        seat.roused = seat.state != EMPTY
        if seat.roused:
            box = box_of(seat)
            box.round_num, box.console_size = state.round_num, 0
            clear_orders(box)
    _record(state, field)
    return True


@kernel
def _call_those_beside(state: LoopState, field: Field, count: int) -> int:
    """Call the listed robots that run beside the engine, and leave the others listed."""
    waiter, order, listed = _waiter_array(state.waiter, 1)[0], listed_tanks(state, field), 0
    is_first = True
    for place in range(count):
        seat = seats(state, field)[order[place].index]
        if seat.runs_beside:
            if is_first:
                handover_compiled.begin_turn(waiter)
            handover_compiled.ring(waiter, flags_of(seat), seat.wake_handle)
            is_first = False
        elif not _has_served(seat):
            order[listed].index = order[place].index
            listed += 1
    return listed


@kernel
def _has_served(seat: Seat) -> bool:
    """Take the turn of a compiled robot in this process, if that needs no Python."""
    if not seat.compiled_turns:
        return False
    turns = _turns_array(seat.compiled_turns, 1)[0]
    return turns.function != 0 and call_at(turns.function, turns.state) == 0


@kernel
def _await_answers(state: LoopState, field: Field) -> int:
    """Wait a moment for the robots in other processes, and list those that Python must go on waiting for."""
    waiter, listed = _waiter_array(state.waiter, 1)[0], 0
    for index in range(field.tank_count):
        seat = seats(state, field)[index]
        if seat.state == CALLED:
            if listed == 0 and handover_compiled.wait(waiter, flags_of(seat), seat.sleep_handle):
                seat.state = ANSWERED
            else:
                if seat.posted_tick and flags_of(seat).robots_turn:
                    time_slow_turn(seat, waiter.began)
                listed_tanks(state, field)[listed].index = index
                listed += 1
    handover_compiled.end_turn(waiter)
    return listed


@kernel
def _record(state: LoopState, field: Field) -> None:
    if state.frame_buffer:
        state.frame_buffer_used += write_frame(field, state.frame_buffer + state.frame_buffer_used)
