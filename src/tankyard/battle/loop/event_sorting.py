"""Puts a robot's events in the order in which it will handle them, which spares it a sort in Python."""

from collections.abc import Sequence

from tankyard.compiling.jit import kernel, kernels_from
from tankyard.engine.events import Event
from tankyard.engine.state import Index
from tankyard.protocol import event_order
from tankyard.protocol.event_order import SortKey, compare, priority_of

MOST_SORTED = 32  # the work grows with the square of the count

kernels_from(event_order)


@kernel
def sort_events(events: Sequence[Event], chosen: Sequence[Index], count: int, priorities: int) -> bool:
    """Sort the numbers of some events. Return whether every stable sort would give this order.

    That is so unless ties form a chain whose ends are no tie, as scans at 100, 100.6 and 101.2 do.
    """
    for unsorted in range(1, count):
        place, number = unsorted, chosen[unsorted].index
        key = _key(events[number], priorities)
        while place > 0 and compare(key, _key(events[chosen[place - 1].index], priorities)) < 0:
            chosen[place].index = chosen[place - 1].index
            place -= 1
        chosen[place].index = number
    ties_from = 0  # where the present run of ties begins
    for place in range(1, count):
        key = _key(events[chosen[place].index], priorities)
        if compare(_key(events[chosen[place - 1].index], priorities), key) != 0:
            ties_from = place
        for earlier in range(place):
            order = compare(_key(events[chosen[earlier].index], priorities), key)
            if order > 0 or (order == 0) != (earlier >= ties_from):
                return False
    return True


@kernel
def _key(event: Event, priorities: int) -> SortKey:
    return 0, priority_of(event.kind, priorities), event.kind, event.distance, event.at_fault
