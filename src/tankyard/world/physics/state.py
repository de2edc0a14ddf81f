"""The arrays that hold a world. Every ball, rover and wall has one slot: the same row of each."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Record: TypeAlias = Any  # one row of an array below; compiled code reads its fields as attributes

# Kinds of body.
VACANT, BALL, ROVER, WALL = range(4)

# What stands in `partner` when a body's next event is no collision.
NOBODY = -1  # look again: it has changed cell or path, or a search was cut short
PATH_END = -2
ALARM = -3

# Why `run_until` returned.
REACHED, COLLIDED, ALARMED, TIRED, CROSSED = range(5)

# A body's path, its place in the grid and its next event: two cache lines. The first is all that a neighbour reads,
# and that is what keeps the cost of a collision level as a world outgrows the cache.
BODY = np.dtype(
    [
        ("origin", "c16"),  # m: where the path began
        ("course", "c16"),  # unit vector: which way it began; for a wall, which way it lies
        ("since", "f8"),  # s: when it began
        ("speed", "f8"),  # m/s along the course, at the origin; below 0 while a rover sheds speed the other way
        ("radius", "f8"),  # m; 0 for a wall
        ("next", "i4"),  # in its bucket's list
        ("steady", "?"),  # it is a disc, and its path has no gain, curve or end
        ("driven", "?"),  # it is carrying out a move
        ("watched", "?"),  # Python must hear of each of its collisions
        ("kind", "i1"),
        ("gain", "f8"),  # m/s²: change of speed
        ("curve", "f8"),  # rad/s: turning of the course, anticlockwise
        ("until", "f8"),  # s: when the path ends
        ("length", "f8"),  # m; 0 for all but walls
        ("alarm", "f8"),  # s: when Python wants to be called about it
        ("version", "u4"),  # counts the changes of its path
        ("partner_version", "u4"),  # the event is stale if the partner's version is no longer this
        ("partner", "i4"),  # the slot that its next event concerns
        ("previous", "i4"),  # in its bucket's list
        ("bucket", "i4"),
        ("tied", "?"),  # it has another event at the instant of its next
    ],
    align=True,
)

SPIN = np.dtype(
    [
        ("heading", "f8"),  # degrees, when the spin began
        ("since", "f8"),  # s
        ("rate", "f8"),  # degrees/s, clockwise
        ("gain", "f8"),  # degrees/s²
        ("until", "f8"),  # s: when it stops
    ],
    align=True,
)

# What only a collision reads: one cache line.
MATTER = np.dtype(
    [
        ("lightness", "f8"),  # 1/kg; 0 for rovers and walls, which no blow can move
        ("restitution", "f8"),
        ("friction", "f8"),  # m/s²
        ("thrust", "f8"),  # m/s²
        ("last_hit", "f8"),  # s
        ("last_shove", "f8"),  # s: when a moving rover last hit it
        ("last_partner", "i4"),
        ("pinches", "i4"),  # see bounces.py for these three
        ("flurry", "f4"),
        ("strain", "f4"),
    ],
    align=True,
)

NODE = np.dtype([("time", "f8"), ("slot", "i8")], align=True)

ZONE = np.dtype([("centre", "c16"), ("half", "c16"), ("radius", "f8")], align=True)

HEADER = np.dtype(
    [
        ("slots", "i8"),  # how many have ever been used
        ("cell", "f8"),  # m: the side of a grid cell; 0 for no grid
        ("stride", "i8"),  # buckets from one row of cells to the next
        ("depth", "f8"),  # m: an overlap shallower than this is rounding, and no collision
        ("instant", "f8"),  # s: when the latest event was; see agenda.py
        ("instant_end", "f8"),  # s: events up to this are at that instant too
        ("zones", "i8"),
        ("events", "i8"),
        ("collisions", "i8"),
        ("first", "i8"),  # the rest describe the event that `run_until` returned for
        ("second", "i8"),  # for a crossing, the zone
        ("normal", "c16"),  # unit vector from the second towards the first
        ("closing", "f8"),  # m/s
    ],
    align=True,
)


class Build(NamedTuple):
    """What a body is made of."""

    kind: int
    restitution: float
    radius: float = 0.0
    length: float = 0.0
    lightness: float = 0.0
    friction: float = 0.0
    thrust: float = 0.0
    watched: bool = False


class ZoneShape(NamedTuple):
    """One ZONE: a rectangle has half its size in `half`, and a circle has a `radius`."""

    centre: complex
    half: complex
    radius: float


class State(NamedTuple):
    header: NDArray[Any]  # one HEADER
    bodies: NDArray[Any]
    matter: NDArray[Any]
    agenda: NDArray[Any]  # a tournament tree of NODEs: the next event at 1, and slot i's own at capacity + i
    crossings: NDArray[Any]  # likewise, for when to look at the zones; empty until there are any
    buckets: NDArray[np.int32]  # each bucket's first body; the last bucket lists those too large for a cell
    wall_starts: NDArray[np.int32]  # bucket b's walls are wall_slots[wall_starts[b]:wall_starts[b + 1]]
    wall_slots: NDArray[np.int32]
    nearby: NDArray[np.int32]  # scratch
