"""One tick, phase by phase."""

import math

from tankyard import rules
from tankyard.compiling.jit import kernel
from tankyard.engine.driving import move_tanks
from tankyard.engine.energy import kill
from tankyard.engine.events import SCANNED_ROBOT
from tankyard.engine.geometry import beam_touches
from tankyard.engine.rng import shuffled
from tankyard.engine.scoring import clear_score, score_deaths
from tankyard.engine.shooting import fire_guns, fly_bullets
from tankyard.engine.state import Field, add_event, tanks

TICKS_AFTER_DECISION = 120


@kernel
def tick(field: Field) -> None:
    """Advance one battlefield by one tick."""
    field.time += 1
    field.event_count = field.death_count = 0
    remove_tanks(field)
    fire_guns(field)  # before the guns turn, so a shot follows last tick's aim
    fly_bullets(field)
    move_tanks(field)
    sweep_radars(field)
    score_deaths(field)
    field.inactive_ticks += 1
    field.over = field.decided_at > 0 and field.time >= field.decided_at + TICKS_AFTER_DECISION


@kernel
def remove_tanks(field: Field) -> None:
    """Tanks whose robots have forfeited die, and lose their score if the round is still open."""
    for tank in tanks(field):
        if tank.removed and tank.alive:
            if tank.scoring:
                clear_score(tank)
            tank.scoring = False
            kill(field, tank)


@kernel
def sweep_radars(field: Field) -> None:
    everyone = tanks(field)
    order = shuffled(field, field.tank_count, field.tank_count > 2)  # in a duel, a radar has one tank to find
    for tank in everyone:
        if not tank.scanned:
            continue
        for turn in order:
            other = everyone[turn.index]
            if other.alive and other.index != tank.index and beam_touches(tank, other):
                x, y = other.x - tank.x, other.y - tank.y
                event = add_event(field, tank, SCANNED_ROBOT, other.index)
                event.bearing = rules.normal_relative_angle(math.atan2(x, y) - tank.heading_radians)
                event.distance = math.sqrt(x * x + y * y)
                event.heading, event.velocity, event.energy = other.heading_radians, other.velocity, other.energy
                event.x, event.y = other.x, other.y
