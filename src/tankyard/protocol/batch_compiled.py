"""A robot's end of a batch, compiled. For a compiled robot, one call takes its turns in step after step."""

from ctypes import Structure

from tankyard.compiling.jit import array_of, call_at, kernel, prefetch
from tankyard.engine.state import Index
from tankyard.layout import record
from tankyard.protocol.batch import MOST_SEATS, SEATS_AT, WORKLIST_AT, Worklist
from tankyard.protocol.handover_compiled import RobotsEnd, has_next_turn
from tankyard.protocol.mailbox import NEVER, NEXT_TICK, CompiledTurns, Mailbox

NO_SEAT = -1
_AHEAD, _LINE = 2, 64  # in seats, and in bytes


@record
class SeatsEnd(Structure):
    robots_end: int  # address
    turns: int  # the address of each seat's `CompiledTurns`
    count: int  # of the listed seats
    taken: int


_seats_end_array, _robots_end_array = array_of(SeatsEnd), array_of(RobotsEnd)
_turns_array, _worklist_array, _index_array = array_of(CompiledTurns), array_of(Worklist), array_of(Index)
_mailbox_array = array_of(Mailbox)


def serve_seats(address: int) -> int:
    """Return the first seat whose turn needs Python, or `NO_SEAT` after a sleep that brought no turn."""
    seats = _seats_end_array(address, 1)[0]
    end = _robots_end_array(seats.robots_end, 1)[0]
    worklist = _worklist_array(end.mailbox + WORKLIST_AT, 1)[0]
    while True:
        while seats.taken < seats.count:
            worklist.at_work = seat = _index_array(end.mailbox + SEATS_AT, MOST_SEATS)[seats.taken].index
            seats.taken += 1
            if seats.taken + _AHEAD < seats.count:
                coming = _index_array(end.mailbox + SEATS_AT, MOST_SEATS)[seats.taken + _AHEAD].index
                _fetch_ahead(_turns_array(seats.turns, MOST_SEATS)[coming])
            turns = _turns_array(seats.turns, MOST_SEATS)[seat]
            if not turns.function or call_at(turns.function, turns.state):
                return seat
        if not end.is_waiting:  # or the engine may be listing other seats by now
            _ask_to_be_woken(seats, end)
        if not has_next_turn(end):
            return NO_SEAT
        seats.count, seats.taken = worklist.count, 0


@kernel
def _ask_to_be_woken(seats: SeatsEnd, end: RobotsEnd) -> None:
    """The process expects the next tick if one of the seats does that have just had their turns."""
    wake_when = NEVER
    for listed in _index_array(end.mailbox + SEATS_AT, seats.count):
        if _mailbox_array(_turns_array(seats.turns, MOST_SEATS)[listed.index].mailbox, 1)[0].wake_when == NEXT_TICK:
            wake_when = NEXT_TICK
            break
    _mailbox_array(end.mailbox, 1)[0].wake_when = wake_when


@kernel
def _fetch_ahead(turns: CompiledTurns) -> None:
    if turns.function:
        for line in range(7):
            prefetch(turns.mailbox + line * _LINE)
        for line in range(4):
            prefetch(turns.state + line * _LINE)
            prefetch(turns.objects + line * _LINE)
        prefetch(turns.events)
        prefetch(turns.events + _LINE)
