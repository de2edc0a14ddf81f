"""Who is near whom: square cells, hashed into buckets.

A body stays filed under a cell until it is `MARGIN` beyond it, and is narrow enough that it can then touch only
bodies of the eight cells around. Those too wide for that are kept off the grid, and are near everything.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tankyard.compiling.jit import kernel
from tankyard.world.physics.impacts import time_to_cover
from tankyard.world.physics.paths import travel
from tankyard.world.physics.state import NOBODY, VACANT, Record, State

MARGIN = 0.05  # cells
WIDEST = 1 - 2 * MARGIN  # cells: the largest diameter on the grid


@kernel
def unfile(bodies: NDArray[Any], buckets: NDArray[np.int32], slot: int) -> None:
    body = bodies[slot]
    if body.bucket == NOBODY:
        return
    if body.previous == NOBODY:
        buckets[body.bucket] = body.next
    else:
        bodies[body.previous].next = body.next
    if body.next != NOBODY:
        bodies[body.next].previous = body.previous
    body.bucket = NOBODY


@kernel
def file(header: Record, bodies: NDArray[Any], buckets: NDArray[np.int32], slot: int, now: float) -> float:
    """File a body under the cell that it is in. Returns a time before which it cannot leave that cell's margin."""
    body, cell = bodies[slot], header.cell
    bucket = len(buckets) - 1
    stay = math.inf
    if 2 * body.radius <= WIDEST * cell:
        position, course, speed = travel(body, now)
        x, y = position.real / cell, position.imag / cell
        column, row = int(x), int(y)
        bucket = (column + row * header.stride) & (bucket - 1)
        if body.driven:
            across, up = abs(x - column - 0.5), abs(y - row - 0.5)
            room = 0.5 + MARGIN - (across if across > up else up)
            stay = time_to_cover(room * cell, abs(speed), abs(body.gain))
        else:
            across, up = room_ahead(x - column, course.real), room_ahead(y - row, course.imag)
            stay = time_to_cover((across if across < up else up) * cell, speed, body.gain)
    if bucket != body.bucket:
        unfile(bodies, buckets, slot)
        body.bucket, body.previous, body.next = bucket, NOBODY, buckets[bucket]
        if body.next != NOBODY:
            bodies[body.next].previous = slot
        buckets[bucket] = slot
    return now + stay


@kernel
def room_ahead(within: float, pace: float) -> float:
    """How many cells' length a straight path has before it leaves the margin along one axis."""
    return ((1 - within if pace > 0 else within) + MARGIN) / (abs(pace) + 1e-100)


@kernel
def gather(state: State, slot: int) -> int:
    """List in `state.nearby` every slot that a filed body could touch from its cell, itself too, and count them."""
    bodies, buckets, nearby = state.bodies, state.buckets, state.nearby
    bucket, off_grid = bodies[slot].bucket, len(buckets) - 1
    count = 0
    if bucket == off_grid:
        for other in range(state.header[0].slots):
            nearby[count] = other
            count += bodies[other].kind != VACANT
        return count
    # The buckets' first bodies, then the ones after those. Counting in place of branching lets their loads overlap.
    nearby[0] = buckets[off_grid]
    count += nearby[0] != NOBODY
    for row in range(-1, 2):
        for column in range(-1, 2):
            nearby[count] = first = buckets[(bucket + row * state.header[0].stride + column) & (off_grid - 1)]
            count += first != NOBODY
    followed = 0
    while followed < count:
        nearby[count] = following = bodies[nearby[followed]].next
        count += following != NOBODY
        followed += 1
    for index in range(state.wall_starts[bucket], state.wall_starts[bucket + 1]):
        nearby[count] = state.wall_slots[index]
        count += 1
    return int(count)
