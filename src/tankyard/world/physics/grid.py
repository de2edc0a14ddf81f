"""Who is near whom: square cells, hashed into buckets.

A body stays filed under a cell until it is `MARGIN` beyond it, and is narrow enough that it can then touch only
bodies of the eight cells around. Those too wide for that are kept off the grid, and are near everything.
"""

import math

from tankyard.engine.jit import kernel
from tankyard.world.physics.impacts import time_to_cover
from tankyard.world.physics.paths import travel
from tankyard.world.physics.state import NOBODY, VACANT, State

MARGIN = 0.05  # cells
WIDEST = 1 - 2 * MARGIN  # cells: the largest diameter on the grid


@kernel
def unfile(state: State, slot: int) -> None:
    body = state.bodies[slot]
    if body.bucket == NOBODY:
        return
    if body.previous == NOBODY:
        state.buckets[body.bucket] = body.next
    else:
        state.bodies[body.previous].next = body.next
    if body.next != NOBODY:
        state.bodies[body.next].previous = body.previous
    body.bucket = NOBODY


@kernel
def file(state: State, slot: int, now: float) -> float:
    """File a body under the cell that it is in. Returns a time before which it cannot leave that cell's margin."""
    header, body, path = state.header[0], state.bodies[slot], state.paths[slot]
    cell = header.cell
    bucket = len(state.buckets) - 1
    stay = math.inf
    if 2 * state.shapes[slot].radius <= WIDEST * cell:
        position, course, speed = travel(path, now)
        x, y = position.real / cell, position.imag / cell
        body.column, body.row = int(x), int(y)
        bucket = (body.column + body.row * header.stride) & (bucket - 1)
        if body.driven:
            across, up = abs(x - body.column - 0.5), abs(y - body.row - 0.5)
            room = 0.5 + MARGIN - (across if across > up else up)
            stay = time_to_cover(room * cell, abs(speed), abs(path.gain))
        else:
            across, up = room_ahead(x - body.column, course.real), room_ahead(y - body.row, course.imag)
            stay = time_to_cover((across if across < up else up) * cell, speed, path.gain)
    if bucket != body.bucket:
        unfile(state, slot)
        body.bucket, body.previous, body.next = bucket, NOBODY, state.buckets[bucket]
        if body.next != NOBODY:
            state.bodies[body.next].previous = slot
        state.buckets[bucket] = slot
    return now + stay


@kernel
def room_ahead(within: float, pace: float) -> float:
    """How many cells' length a straight path has before it leaves the margin along one axis."""
    return ((1 - within if pace > 0 else within) + MARGIN) / (abs(pace) + 1e-100)


@kernel
def gather(state: State, slot: int) -> int:
    """List in `state.nearby` every slot that a filed body could touch from its cell, and count them."""
    header, body = state.header[0], state.bodies[slot]
    off_grid = len(state.buckets) - 1
    count = 0
    if body.bucket == off_grid:
        for other in range(header.slots):
            state.nearby[count] = other
            count += state.shapes[other].kind != VACANT and other != slot
        return count
    for index in range(state.wall_starts[body.bucket], state.wall_starts[body.bucket + 1]):
        state.nearby[count] = state.wall_slots[index]
        count += 1
    for index in range(10):
        around = body.bucket + index % 3 - 1 + (index // 3 - 1) * header.stride
        neighbour = state.buckets[around & (off_grid - 1) if index < 9 else off_grid]
        while neighbour != NOBODY:
            state.nearby[count] = neighbour
            count += neighbour != slot
            neighbour = state.bodies[neighbour].next
    return count
