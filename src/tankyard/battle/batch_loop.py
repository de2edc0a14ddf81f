"""The compiled loop of a batch: a step of every battle, then one hand-over to each process with turns to take."""

from ctypes import Structure, sizeof

from tankyard.battle.loop import ticks
from tankyard.battle.loop.seats import (
    LoopState,
    Seat,
    listed_tanks,
    loop_state_at,
    seats,
)
from tankyard.compiling.jit import array_of, call_at, kernel
from tankyard.engine.state import Index, field_at
from tankyard.layout import record
from tankyard.protocol import handover_compiled
from tankyard.protocol.batch import SEATS_AT, WORKLIST_AT, Worklist
from tankyard.protocol.mailbox import FLAGS_AT, Flags

# Why `step` has returned
BATTLES_STOPPED = 0  # some need Python; the others' turns are listed, but not yet taken
TURNS_TAKEN = 1  # and Python is waiting for one
PROCESSES_SLOW = 2  # or one has found that it cannot be shared


@record
class BatchState(Structure):
    advance: int  # the address of `ticks.advance`
    waiter: int  # address
    battles: int  # address
    battle_count: int
    processes: int  # the address of their addresses
    process_count: int
    is_awaited: bool  # Python has listed a turn itself


# A battle's stages
IN_PYTHON = 0  # or over
RESUMED = 1
RUNNING = 2
POSTED = 3  # its turns are listed
HELD = 4  # it has paused, or has turns that close a robot's round

# Python runs several times faster just after it has run, so battles wait until this share of them need it.
_HELD_SHARE = 0.3


@record
class BatchedBattle(Structure):
    loop_state: int  # address
    reason: int  # what `advance` returned
    stage: int


@record
class SeatTurn(Structure):
    is_closing: bool  # it has the longer allowance
    closings: int  # how many such turns the seat has had


@record
class BatchProcess(Structure):
    """Ours: nothing that the robot writes decides where we do."""

    memory: int  # address
    sleep_handle: int
    wake_handle: int
    listed: int
    seat_turns: int  # address
    closing_count: int  # of the listed seats
    is_rung: bool


_state_array, _battle_array, _process_array = array_of(BatchState), array_of(BatchedBattle), array_of(BatchProcess)
_waiter_array = array_of(handover_compiled.Waiter)
_flags_array, _worklist_array, _index_array = array_of(Flags), array_of(Worklist), array_of(Index)
_turn_array = array_of(SeatTurn)
_INDEX_SIZE = sizeof(Index)


def step(address: int) -> int:
    """Play on until Python is needed, and return why."""
    state = _state_array(address, 1)[0]
    while True:
        if _advance_battles(state):
            return BATTLES_STOPPED
        if not _take_turns(state):
            return PROCESSES_SLOW
        for battle in _battle_array(state.battles, state.battle_count):
            battle.stage = RUNNING if battle.stage == POSTED else battle.stage
        if state.is_awaited:
            return TURNS_TAKEN


@kernel
def list_turn(process: BatchProcess, seat: int, is_closing: bool) -> None:
    _index_array(process.memory + SEATS_AT + process.listed * _INDEX_SIZE, 1)[0].index = seat
    process.listed += 1
    turn = _turn_array(process.seat_turns, seat + 1)[seat]
    turn.is_closing, turn.closings = is_closing, turn.closings + is_closing
    process.closing_count += is_closing


@kernel
def _advance_battles(state: BatchState) -> bool:
    """Whether any has stopped for Python."""
    any_stopped, held, posted = False, 0, 0
    for battle in _battle_array(state.battles, state.battle_count):
        if battle.stage == RUNNING or battle.stage == RESUMED:
            battle.reason = call_at(state.advance, battle.loop_state)
            if battle.stage == RUNNING and _can_wait(battle):
                battle.stage = HELD
            else:
                any_stopped |= _go_on(battle)
        held += battle.stage == HELD
        posted += battle.stage == POSTED
    if held >= _HELD_SHARE * (held + posted):
        for battle in _battle_array(state.battles, state.battle_count):
            if battle.stage == HELD:
                any_stopped |= _go_on(battle)
    return any_stopped


@kernel
def _can_wait(battle: BatchedBattle) -> bool:
    loop_state = loop_state_at(battle.loop_state)
    for place in range(battle.reason):
        if _listed_seat(loop_state, place).is_closing:
            return True
    return battle.reason == ticks.PAUSED


@kernel
def _go_on(battle: BatchedBattle) -> bool:
    """List its turns, or return that it has stopped."""
    _list_turns(loop_state_at(battle.loop_state), battle.reason)
    battle.stage = POSTED if battle.reason > 0 else IN_PYTHON
    return battle.stage == IN_PYTHON


@kernel
def _listed_seat(loop_state: LoopState, place: int) -> Seat:
    field = field_at(loop_state.field)
    return seats(loop_state, field)[listed_tanks(loop_state, field)[place].index]


@kernel
def _list_turns(loop_state: LoopState, count: int) -> None:
    for place in range(count):
        list_seats_turn(_listed_seat(loop_state, place))


@kernel
def list_seats_turn(seat: Seat) -> None:
    list_turn(_process_array(seat.sleep_handle, 1)[0], seat.wake_handle, seat.is_closing)


@kernel
def _take_turns(state: BatchState) -> bool:
    """Whether all have been taken. If not, call it again."""
    waiter = _waiter_array(state.waiter, 1)[0]
    handover_compiled.begin_turn(waiter)
    is_closing = False
    for address in _index_array(state.processes, state.process_count):
        process = _process_array(address.index, 1)[0]
        if process.listed and not process.is_rung:
            _worklist_array(process.memory + WORKLIST_AT, 1)[0].count = process.listed
            handover_compiled.ring(waiter, _flags_array(process.memory + FLAGS_AT, 1)[0], process.wake_handle)
            process.is_rung = True
        is_closing |= process.closing_count != 0
    waiter.spinning &= not is_closing  # such a step is long by nature, and no sign of a busy machine
    for address in _index_array(state.processes, state.process_count):
        process = _process_array(address.index, 1)[0]
        if process.is_rung:
            has_answered = handover_compiled.wait(
                waiter, _flags_array(process.memory + FLAGS_AT, 1)[0], process.sleep_handle
            )
            if not has_answered or _worklist_array(process.memory + WORKLIST_AT, 1)[0].cannot_share:
                handover_compiled.end_turn(waiter)
                return False
            process.listed = process.closing_count = 0
            process.is_rung = False
    handover_compiled.end_turn(waiter)
    return True
