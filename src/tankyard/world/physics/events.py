"""The event loop. Each body keeps just its earliest event, and looks for the next one whenever that falls due.

A pair is always covered by whichever of the two looked last. An event whose partner has since changed its path is
stale, and only makes its owner look again.
"""

import math

from tankyard.engine.jit import entry_point, kernel
from tankyard.world.physics.bounces import collide
from tankyard.world.physics.grid import file, gather, unfile
from tankyard.world.physics.impacts import find_impact, separation, steady_impact
from tankyard.world.physics.paths import set_path, travel
from tankyard.world.physics.state import (
    ALARM,
    ALARMED,
    BALL,
    COLLIDED,
    NOBODY,
    PATH_END,
    REACHED,
    ROVER,
    TIRED,
    WALL,
    State,
)

EVENTS_IN_A_STRETCH = 1 << 18  # then Python gets a turn, to hear Ctrl-C and to review the grid
TOUCHING = 1e-9  # m: bodies may be placed overlapping by this much, since a tight rack is computed with rounding


@entry_point
def run_until(state: State, limit: float) -> tuple[int, float]:
    """Handle events up to `limit`, or to one that Python must see.

    Returns why it stopped, and when: for REACHED, that is the time of the next event.
    """
    header = state.header[0]
    while state.due[1] <= limit:
        now, slot = state.due[1], int(state.winners[1])
        body, path = state.bodies[slot], state.paths[slot]
        partner = int(body.partner)
        header.events += 1
        outcome = REACHED
        if partner == ALARM:
            body.alarm = math.inf
            header.first = slot
            outcome = ALARMED
        elif partner == PATH_END:
            set_path(path, now, travel(path, now)[0], path.course, 0.0, 0.0)
            body.version += 1
        elif partner >= 0 and state.bodies[partner].version == body.partner_version:
            first, second = (partner, slot) if state.shapes[partner].kind == BALL else (slot, partner)
            header.first, header.second = first, second
            if (
                body.driven
                or state.bodies[partner].driven
                or state.shapes[slot].watched
                or state.shapes[partner].watched
            ):
                outcome = COLLIDED
            collide(state, first, second, now)
            if state.shapes[partner].kind != WALL:
                look_again(state, partner, now)
        if outcome == REACHED and header.events % EVENTS_IN_A_STRETCH == 0:
            outcome = TIRED
        if outcome != REACHED:
            look_again(state, slot, now)
            return outcome, now
        predict(state, slot, now)
    return REACHED, state.due[1]


@kernel
def predict(state: State, slot: int, now: float) -> None:
    """Find a body's next event, and queue it."""
    body, path, radius = state.bodies[slot], state.paths[slot], state.shapes[slot].radius
    depth = state.header[0].depth
    due, partner = file(state, slot, now), NOBODY
    if path.until <= due:
        due, partner = path.until, PATH_END
    if body.alarm <= due:
        due, partner = body.alarm, ALARM
    steady = path.gain == 0 and path.curve == 0
    for index in range(gather(state, slot)):
        other = state.nearby[index]
        other_path, other_shape = state.paths[other], state.shapes[other]
        reach = radius + other_shape.radius
        horizon = due if due < other_path.until else other_path.until
        time, certain = math.nan, True
        if steady and other_path.gain == 0 and other_path.curve == 0 and other_shape.length == 0:
            time = steady_impact(path, other_path, reach, now, depth)
        if math.isnan(time):
            time, certain = find_impact(path, other_path, reach, other_shape.length, now, horizon, depth)
        if time < horizon:
            due, partner = time, other if certain else NOBODY
    body.partner = partner
    if partner >= 0:
        body.partner_version = state.bodies[partner].version
    queue(state, slot, due)


@kernel
def look_again(state: State, slot: int, time: float) -> None:
    state.bodies[slot].partner = NOBODY
    queue(state, slot, time)


@kernel
def queue(state: State, slot: int, time: float) -> None:
    """Set the time of a body's event. Of events at one instant, the lowest slot's comes first."""
    due, winners = state.due, state.winners
    node = len(due) // 2 + slot
    due[node], winners[node] = time, slot
    while node > 1:
        left = node & ~1
        winner = left + (due[left + 1] < due[left])
        node >>= 1
        due[node], winners[node] = due[winner], winners[winner]


@entry_point
def renew(state: State, start: int, stop: int, now: float) -> None:
    """Take note that Python has changed, added or removed the bodies in a range of slots."""
    for slot in range(start, stop):
        state.bodies[slot].version += 1
        if state.shapes[slot].kind == BALL or state.shapes[slot].kind == ROVER:
            file(state, slot, now)
            look_again(state, slot, now)
        else:
            unfile(state, slot)
            look_again(state, slot, math.inf)


@entry_point
def find_overlap(state: State, slot: int, now: float) -> tuple[int, float]:
    """A slot that overlaps this one, or NOBODY, and by how much."""
    is_wall = state.shapes[slot].kind == WALL
    for index in range(state.header[0].slots if is_wall else gather(state, slot)):
        other = index if is_wall else state.nearby[index]
        disc, obstacle = (other, slot) if is_wall else (slot, other)
        if state.shapes[disc].kind == BALL or state.shapes[disc].kind == ROVER:
            offset = travel(state.paths[disc], now)[0] - travel(state.paths[obstacle], now)[0]
            distance = separation(offset, state.paths[obstacle].course, state.shapes[obstacle].length)[1]
            overlap = state.shapes[disc].radius + state.shapes[obstacle].radius - distance
            if overlap > TOUCHING:
                return other, overlap
    return NOBODY, 0.0
