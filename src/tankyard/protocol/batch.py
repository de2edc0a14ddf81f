"""One process that plays many battles at once. Its memory is a mailbox with its setup, a worklist, and a mailbox each.

One turn of the process serves a turn of every seat on the worklist.
"""

from ctypes import Structure, sizeof

from tankyard.layout import record
from tankyard.protocol.mailbox import SHOTS_AT, Layout

MOST_SEATS = 256
MOST_BATTLES = 48  # of a tournament. More would overflow the processor's cache
_ROOM = 2**17  # for a seat's console and outbox, and its messages. A robot that needs more plays alone
_PAGE, _STAGGER = 4096, 21 * 64  # mailboxes at the same place in their pages would fight over the processor's cache


@record
class Worklist(Structure):
    """It is followed by the numbers of the seats, as 64-bit integers."""

    count: int
    at_work: int  # the seat whose turn it is
    cannot_share: bool  # the robot has done something by which its battles could affect each other


WORKLIST_AT = SHOTS_AT  # its own mailbox has no shots
SEATS_AT = WORKLIST_AT + sizeof(Worklist)


def seat_layout(alone: Layout, setup_bytes: int) -> Layout:
    """With less room than a robot has alone, as some systems set all of it aside."""
    outbox_at = alone.console_at + _ROOM
    inbox_at = outbox_at + _ROOM
    size = inbox_at + (setup_bytes // _ROOM + 2) * _ROOM
    return alone._replace(outbox_at=outbox_at, inbox_at=inbox_at, size=size + (_STAGGER - size) % _PAGE)


def process_layout(seat: Layout, seats: int) -> Layout:
    inbox_at = SEATS_AT + 8 * MOST_SEATS
    return Layout(0, inbox_at, inbox_at, inbox_at, inbox_at, inbox_at, seat_offset(seat, seats))


def seat_offset(seat: Layout, number: int) -> int:
    return _ROOM + number * seat.size


def seat_memory(memory: memoryview, seat: Layout, number: int) -> memoryview:
    return memory[seat_offset(seat, number) : seat_offset(seat, number + 1)]
