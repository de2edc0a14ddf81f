"""The compiled loop of a batch: a step of every battle, then one hand-over to each process with turns to take."""

from ctypes import Structure

from tankyard.battle import tick_loop
from tankyard.compiling.jit import array_of, call_at, kernel
from tankyard.engine.state import Index, field_at
from tankyard.layout import record
from tankyard.protocol import handover_compiled
from tankyard.protocol.batch import SEATS_AT, WORKLIST_AT, Worklist
from tankyard.protocol.mailbox import FLAGS_AT, NEVER, NEXT_TICK, Flags, Mailbox

# Why `step` has returned
BATTLES_STOPPED = 0  # some need Python; the others' turns are listed, but not yet taken
TURNS_TAKEN = 1  # and Python is waiting for one
PROCESSES_SLOW = 2  # or one has found that it cannot be shared


@record
class BatchState(Structure):
    advance: int  # the address of `tick_loop.advance`
    waiter: int  # address
    battles: int  # address
    battle_count: int
    processes: int  # the address of their addresses
    process_count: int
    is_awaited: bool  # Python has listed a turn itself


@record
class BatchedBattle(Structure):
    loop_state: int  # address
    reason: int  # why `advance` stopped it
    is_running: bool
    has_posted: bool


@record
class BatchProcess(Structure):
    """Ours: nothing that the robot writes decides where we do."""

    memory: int  # address
    sleep_handle: int
    wake_handle: int
    listed: int
    closing: int  # a bit for each seat whose turn has the longer allowance
    is_rung: bool
    is_restless: bool  # in one of the listed seats, it had asked for every tick


_state_array, _battle_array, _process_array = array_of(BatchState), array_of(BatchedBattle), array_of(BatchProcess)
_loop_state_array, _waiter_array = array_of(tick_loop.LoopState), array_of(handover_compiled.Waiter)
_flags_array, _worklist_array, _index_array = array_of(Flags), array_of(Worklist), array_of(Index)
_mailbox_array = array_of(Mailbox)


def step(address: int) -> int:
    """Play on until Python is needed, and return why."""
    state = _state_array(address, 1)[0]
    while True:
        if _advance_battles(state):
            return BATTLES_STOPPED
        if not _take_turns(state):
            return PROCESSES_SLOW
        for battle in _battle_array(state.battles, state.battle_count):
            battle.has_posted = False
        if state.is_awaited:
            return TURNS_TAKEN


@kernel
def list_turn(process: BatchProcess, seat: int, is_closing: bool) -> None:
    _index_array(process.memory + SEATS_AT, process.listed + 1)[process.listed].index = seat
    process.listed += 1
    process.closing |= int(is_closing) << seat


@kernel
def _advance_battles(state: BatchState) -> bool:
    any_stopped = False
    for battle in _battle_array(state.battles, state.battle_count):
        if battle.is_running and not battle.has_posted:
            count = call_at(state.advance, battle.loop_state)
            if count > 0:
                _list_turns(_loop_state_array(battle.loop_state, 1)[0], count)
                battle.has_posted = True
            else:
                battle.reason, battle.is_running, any_stopped = count, False, True
    return any_stopped


@kernel
def _list_turns(loop_state: tick_loop.LoopState, count: int) -> None:
    field = field_at(loop_state.field)
    for place in range(count):
        seat = tick_loop.seats(loop_state, field)[tick_loop.listed_tanks(loop_state, field)[place].index]
        process = _process_array(seat.sleep_handle, 1)[0]
        list_turn(process, seat.wake_handle, seat.is_closing)
        process.is_restless |= seat.wake_when == NEXT_TICK


@kernel
def _take_turns(state: BatchState) -> bool:
    """Whether all have been taken. If not, call it again."""
    waiter = _waiter_array(state.waiter, 1)[0]
    handover_compiled.begin_turn(waiter)
    for address in _index_array(state.processes, state.process_count):
        process = _process_array(address.index, 1)[0]
        if process.listed and not process.is_rung:
            _worklist_array(process.memory + WORKLIST_AT, 1)[0].count = process.listed
            may_doze = state.process_count > 2 and not process.is_restless  # or it would take turns from the others
            _mailbox_array(process.memory, 1)[0].wake_when = NEVER if may_doze else NEXT_TICK
            handover_compiled.ring(waiter, _flags_array(process.memory + FLAGS_AT, 1)[0], process.wake_handle)
            process.is_rung = True
    for address in _index_array(state.processes, state.process_count):
        process = _process_array(address.index, 1)[0]
        if process.is_rung:
            has_answered = handover_compiled.wait(
                waiter, _flags_array(process.memory + FLAGS_AT, 1)[0], process.sleep_handle
            )
            if not has_answered or _worklist_array(process.memory + WORKLIST_AT, 1)[0].cannot_share:
                handover_compiled.end_turn(waiter)
                return False
            process.listed = process.closing = 0
            process.is_rung = process.is_restless = False
    handover_compiled.end_turn(waiter)
    return True
