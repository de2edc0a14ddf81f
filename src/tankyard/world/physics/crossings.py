"""When a body's centre crosses the edge of a zone.

Crossings have an agenda of their own, and change no path, so a zone has no effect on any motion.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tankyard.compiling.jit import entry_point, kernel
from tankyard.world.physics.agenda import queue
from tankyard.world.physics.impacts import SEARCH_STEPS, jerk_limit, time_to_cover
from tankyard.world.physics.paths import dot, kinematics, scale, travel
from tankyard.world.physics.state import BALL, NOBODY, ROVER, Record, State

# In the header's `depth` beyond the edge. The edge is inside, and what slides along it does not flicker in and out.
ENTERED, LEFT = 1.5, 2.5


@kernel
def beyond(zone: Record, point: complex) -> tuple[complex, float]:
    """The outward direction at a point, and how far outside the zone it is: below 0 within."""
    offset = point - zone.centre
    across, up = abs(offset.real) - zone.half.real, abs(offset.imag) - zone.half.imag
    if across <= 0 and up <= 0:
        return 1j, max(across, up) - zone.radius
    outward = complex(math.copysign(max(across, 0.0), offset.real), math.copysign(max(up, 0.0), offset.imag))
    distance = abs(outward)
    return scale(outward, 1 / distance), distance - zone.radius


@kernel
def has_crossed(gap: float, inside: bool, depth: float) -> bool:
    return gap >= LEFT * depth if inside else gap <= ENTERED * depth


@kernel
def time_within(body: Record, zone: Record, time: float, window: float, margin: float) -> float:
    """A time for which a body cannot get `margin` beyond a zone that it is in."""
    position, velocity, acceleration = kinematics(body, time)
    offset, radius, gain = position - zone.centre, zone.radius + margin, abs(body.gain)
    if zone.radius > 0:  # follow half the squared distance from the centre, which is smooth
        fastest = abs(velocity) + gain * window
        bend = fastest * fastest + radius * (5 * gain + fastest * abs(body.curve))
        return time_to_cover((radius * radius - dot(offset, offset)) / 2, dot(offset, velocity), bend)
    slack = jerk_limit(body, time, window) * window / 3
    least, side = math.inf, 1j
    for _ in range(4):
        room = abs(dot(side, zone.half)) + margin - dot(side, offset)
        least = min(least, time_to_cover(room, dot(side, velocity), dot(side, acceleration) + slack))
        side *= 1j
    return least


@kernel
def find_crossing(body: Record, zone: Record, inside: bool, now: float, horizon: float, depth: float) -> float:
    """When to look again: at the crossing, or where the search was cut short. It steps as `find_impact` does."""
    time = now
    window = 1 / abs(body.curve) if body.curve != 0 else 0.0
    for _ in range(SEARCH_STEPS):
        position, velocity, acceleration = kinematics(body, time)
        normal, gap = beyond(zone, position)
        if has_crossed(gap, inside, depth):
            break
        if inside:
            step = time_within(body, zone, time, window, (LEFT + 0.5) * depth)
        else:
            pressing = jerk_limit(body, time, window) * window / 3 - dot(normal, acceleration)
            step = time_to_cover(gap - (ENTERED - 0.5) * depth, -dot(normal, velocity), pressing)
        if body.curve != 0:
            step = min(step, window)
            window = 4 * step
        time += max(step, time * 2.3e-16)
        if time >= horizon:
            return math.inf
    return time


@kernel
def cross_next(state: State, zones: NDArray[Any], inside: NDArray[np.bool_], slot: int, now: float) -> int:
    """The zone whose edge a body has just crossed. If none, NOBODY, and its next look is queued."""
    body, depth = state.bodies[slot], state.header[0].depth
    due = math.inf
    if body.kind == BALL or body.kind == ROVER:
        horizon = state.agenda[len(state.agenda) // 2 + slot].time  # it looks again after each of its events
        position, _, speed = travel(body, now)
        span = min(horizon - now, 1e18)
        farthest = (abs(speed) + abs(body.gain) * span) * span + 2 * LEFT * depth
        for index in range(state.header[0].zones):
            zone, is_in = zones[index], inside[slot, index]
            offset = position - zone.centre
            clear = max(abs(offset.real) - zone.half.real, abs(offset.imag) - zone.half.imag) - zone.radius
            if clear > farthest and not is_in:
                continue
            if has_crossed(beyond(zone, position)[1], is_in, depth):
                inside[slot, index] = not is_in
                return index
            due = min(due, find_crossing(body, zone, is_in, now, horizon, depth))
    queue(state.crossings, slot, due)
    return NOBODY


@entry_point
def look_again(crossings: NDArray[Any], slots: int, now: float) -> None:
    for slot in range(slots):
        queue(crossings, slot, now)
