"""The order of events: by time, and within one instant by place, so that it never depends on a world's history.

Events that only rounding could tell apart are at one instant. While that is being played, the agenda holds their ranks
in place of their times. A rank is below 0, so they come before all else.
"""

import math
from typing import Any

from numpy.typing import NDArray

from tankyard.compiling.jit import kernel
from tankyard.world.physics.impacts import separation
from tankyard.world.physics.paths import scale, travel
from tankyard.world.physics.state import WALL, Record

FIRST = -math.inf  # the rank of a body that must look again
_HEAD_START = 1e6  # m: more than any place


@kernel
def end_of_instant(time: float) -> float:
    return time * (1 + 4e-15) + 1e-12


@kernel
def place(point: complex) -> float:
    """Points in order along a line that no layout is likely to lie square to."""
    return 1 + point.real + 0.6180339887 * point.imag


@kernel
def rank_of_ending(body: Record, now: float) -> float:
    """Paths and motions end before anything collides."""
    return -_HEAD_START - place(travel(body, now)[0])


@kernel
def rank_of_contact(body: Record, other: Record, now: float) -> float:
    position = travel(body, now)[0]
    normal = separation(position - travel(other, now)[0], other.course, other.length)[0]
    rank = -place(position - scale(normal, body.radius))
    if other.kind == WALL:  # two that meet are touched at one point
        rank -= 1e-7 * place(other.origin + scale(other.course, other.length / 2))
    return rank


@kernel
def queue(agenda: NDArray[Any], slot: int, time: float) -> None:
    """Set the time of a body's event."""
    node = len(agenda) // 2 + slot
    while node > 0:
        agenda[node].time, agenda[node].slot = time, slot
        rival_time, rival = agenda[node ^ 1].time, agenda[node ^ 1].slot
        slot = rival if rival_time < time else slot
        time = rival_time if rival_time < time else time
        node >>= 1


@kernel
def others_are_due(agenda: NDArray[Any], slot: int, partner: int, end: float) -> bool:
    """Whether any body but these two has an event by `end`."""
    one, two = len(agenda) // 2 + slot, len(agenda) // 2 + partner
    found = False
    while one > 1:
        found |= (one ^ 1 != two) & ((agenda[one ^ 1].time <= end) | (agenda[two ^ 1].time <= end))
        one >>= 1
        two >>= 1
    return found


@kernel
def next_due(agenda: NDArray[Any], after: int, end: float) -> int:
    """The lowest slot above `after` that has an event by `end`, or -1."""
    leaves = len(agenda) // 2
    node = leaves + after + 1
    if node == len(agenda):
        return -1
    while agenda[node].time > end:
        while node & 1:
            node >>= 1
        if node == 0:
            return -1
        node += 1
    while node < leaves:
        node = 2 * node + (agenda[2 * node].time > end)
    return node - leaves
