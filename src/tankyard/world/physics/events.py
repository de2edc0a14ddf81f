"""The event loop. Each body keeps just its earliest event, and looks for the next one whenever that falls due.

A pair is always covered by whichever of the two looked last. An event whose partner has since changed its path is
stale, and only makes its owner look again.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tankyard.compiling.jit import entry_point, kernel
from tankyard.world.physics.agenda import (
    FIRST,
    end_of_instant,
    next_due,
    others_are_due,
    place,
    queue,
    rank_of_contact,
    rank_of_ending,
)
from tankyard.world.physics.bounces import collide, halt
from tankyard.world.physics.calling import always_alike
from tankyard.world.physics.crossings import cross_next
from tankyard.world.physics.grid import file, gather, unfile
from tankyard.world.physics.impacts import find_impact, noise, on_course, separation, steady_wait
from tankyard.world.physics.paths import coast, set_path, travel
from tankyard.world.physics.state import (
    ALARM,
    ALARMED,
    BALL,
    COLLIDED,
    CROSSED,
    NOBODY,
    PATH_END,
    REACHED,
    ROVER,
    TIRED,
    VACANT,
    WALL,
    State,
)

EVENTS_IN_A_STRETCH = 1 << 18  # then Python gets a turn, to hear Ctrl-C and to review the grid
OVERSHOOT = 1e-6  # s: a search for an impact passes it slightly, and then steps back
TOUCHING = 1e-9  # m: bodies may be placed overlapping by this much, since a tight rack is computed with rounding


@always_alike
@entry_point
def run_until(state: State, zones: NDArray[Any], inside: NDArray[np.bool_], limit: float) -> tuple[int, float]:
    """Handle events up to `limit`, or to one that Python must see.

    Returns why it stopped, and when: for REACHED, that is the time of the next event.
    """
    header, bodies, agenda = state.header[0], state.bodies, state.agenda
    looks = 0
    while True:
        now, slot = agenda[1].time, agenda[1].slot
        if header.zones and state.crossings[1].time < now:
            now, slot = state.crossings[1].time, state.crossings[1].slot
            if now > limit:
                return REACHED, now
            header.first, header.second = slot, cross_next(state, zones, inside, slot, now)
            looks += 1
            if header.second != NOBODY or looks == EVENTS_IN_A_STRETCH:
                return CROSSED, now
            continue
        if now > limit:
            return REACHED, now
        body = bodies[slot]
        partner: Any = np.int64(body.partner)  # as wide as `slot`, or `predict` would be compiled twice
        collides = partner >= 0 and bodies[partner].version == body.partner_version
        if now < 0:
            now = header.instant
        elif collides or partner < NOBODY:
            header.instant, header.instant_end = now, end_of_instant(now)
            if is_tied(agenda, bodies, slot, partner if collides else slot, header.instant_end):
                rank_ties(state)
                continue
        header.events += 1
        outcome = TIRED if header.events % EVENTS_IN_A_STRETCH == 0 else REACHED
        if partner == ALARM:
            now = header.instant = body.alarm if body.alarm > now else now
            body.alarm = math.inf
            header.first = slot
            outcome = ALARMED
        elif partner == PATH_END:
            halt(body, now, travel(body, body.until)[0])
        elif collides:
            other = bodies[partner]
            swap = other.kind == BALL
            if body.driven or body.watched or other.driven or other.watched:
                outcome = COLLIDED
                if other.kind == body.kind:  # the first is told first
                    swap = place(other.origin) > place(body.origin)
            header.first, header.second = (partner, slot) if swap else (slot, partner)
            collide(header, bodies, state.matter, now)
            if other.kind != WALL:
                predict(state, partner, now)
        predict(state, slot, now)
        if outcome != REACHED:
            return outcome, now


@kernel
def is_tied(agenda: NDArray[Any], bodies: NDArray[Any], slot: int, partner: int, end: float) -> bool:
    """Whether anything else may happen at the instant of this event."""
    other = bodies[partner]
    is_due = (partner != slot) & (agenda[len(agenda) // 2 + partner].time <= end)  # & and | spare branches
    has_another = is_due & ((other.partner != slot) | other.tied)
    return bool(has_another | bodies[slot].tied | others_are_due(agenda, slot, partner, end))


@kernel
def rank_ties(state: State) -> None:
    """Queue the events of the present instant by rank."""
    header, bodies, agenda = state.header[0], state.bodies, state.agenda
    slot = next_due(agenda, -1, header.instant_end)
    while slot >= 0:
        body = bodies[slot]
        partner: Any = np.int64(body.partner)
        collides = partner >= 0 and bodies[partner].version == body.partner_version
        rank = rank_of_contact(body, bodies[partner], header.instant) if collides else math.inf
        if body.tied or not collides:
            predict(state, slot, header.instant)
        # A fresh look can put off a contact that is slow to begin, so what was known stands unless it is outranked.
        if rank < agenda[len(agenda) // 2 + slot].time:
            body.partner, body.partner_version = partner, bodies[partner].version
            queue(agenda, slot, rank)
        slot = next_due(agenda, slot, header.instant_end)


@kernel
def predict(state: State, slot: int, now: float) -> None:
    """Find a body's next event, and queue it."""
    header, bodies = state.header[0], state.bodies
    body, depth = bodies[slot], header.depth
    due, partner = file(header, bodies, state.buckets, slot, now), NOBODY
    if body.until <= due:
        due, partner = body.until, PATH_END
    if body.alarm <= due:
        due, partner = body.alarm, ALARM
    horizon, tied = end_of_instant(due), False
    touching = 0  # how many it hits at the present instant, which are moved to the start of `nearby`
    position, velocity = coast(body, now)
    for index in range(gather(state, slot)):
        neighbour = state.nearby[index]
        other = bodies[neighbour]
        time, certain = math.nan, True
        if body.steady and other.steady:
            other_position, other_velocity = coast(other, now)
            offset, closing, reach = position - other_position, velocity - other_velocity, body.radius + other.radius
            if not on_course(offset, closing, reach):
                continue
            time = now + steady_wait(offset, closing, reach, noise(velocity, other_velocity, depth), depth)
        if math.isnan(time) and neighbour != slot:
            until = horizon + OVERSHOOT if horizon + OVERSHOOT < other.until else other.until
            time, certain = find_impact(body, other, now, until, depth)
        if time < horizon:
            if certain and time <= header.instant_end:
                state.nearby[touching] = neighbour
                touching += 1
            tied = due <= end_of_instant(time)
            if time < due:
                due, partner = time, neighbour if certain else NOBODY
                horizon = end_of_instant(due if due > header.instant_end else header.instant_end)
    if due <= header.instant_end:
        if body.until <= header.instant_end or body.alarm <= header.instant_end:
            due, partner = rank_of_ending(body, now), ALARM if body.alarm <= body.until else PATH_END
        else:
            for neighbour in state.nearby[:touching]:
                rank = rank_of_contact(body, bodies[neighbour], now)
                if rank < due:
                    due, partner = rank, neighbour
    body.partner, body.tied = partner, tied
    if partner >= 0:
        body.partner_version = bodies[partner].version
    queue(state.agenda, slot, due)
    if header.zones:
        queue(state.crossings, slot, now)


@always_alike
@entry_point
def renew(state: State, start: int, stop: int, now: float) -> None:
    """Take note that Python has changed, added or removed the bodies in a range of slots."""
    header, due = state.header[0], now
    if now <= header.instant_end:
        header.instant, due = now if now > header.instant else header.instant, FIRST
    for slot in range(start, stop):
        body = state.bodies[slot]
        body.version += 1
        body.partner = NOBODY
        disc = body.kind == BALL or body.kind == ROVER
        body.steady = disc and body.gain == 0 and body.curve == 0 and body.until == math.inf
        if disc:
            file(header, state.bodies, state.buckets, slot, now)
        else:
            unfile(state.bodies, state.buckets, slot)
        queue(state.agenda, slot, due if disc else math.inf)


@entry_point
def roll(bodies: NDArray[Any], slot: int, time: float, at: complex, course: complex, speed: float, gain: float) -> None:
    set_path(bodies[slot], time, at, course, speed, gain)


@always_alike
@entry_point
def find_overlap(state: State, slot: int, now: float, use_grid: bool) -> tuple[int, float]:
    """A slot that overlaps this one, or NOBODY, and by how much."""
    bodies = state.bodies
    is_wall = bodies[slot].kind == WALL
    for index in range(gather(state, slot) if use_grid else state.header[0].slots):
        other = state.nearby[index] if use_grid else index
        disc, obstacle = (bodies[other], bodies[slot]) if is_wall else (bodies[slot], bodies[other])
        if other != slot and obstacle.kind != VACANT and (disc.kind == BALL or disc.kind == ROVER):
            offset = travel(disc, now)[0] - travel(obstacle, now)[0]
            overlap = disc.radius + obstacle.radius - separation(offset, obstacle.course, obstacle.length)[1]
            if overlap > TOUCHING:
                return other, overlap
    return NOBODY, 0.0
