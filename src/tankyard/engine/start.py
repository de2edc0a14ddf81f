"""The start of a round."""

import math

from tankyard import rules
from tankyard.compiling.jit import kernel
from tankyard.engine.geometry import boxes_overlap, depth, unit_vector
from tankyard.engine.rng import uniform
from tankyard.engine.scoring import clear_score
from tankyard.engine.state import Field, Tank, damage_table, tanks

LEADER_ENERGY = 100.0
DROID_ENERGY = 20.0
SENTRY_ENERGY = 400.0
_PLACEMENT_TRIES = 100_000


@kernel
def start_round(field: Field) -> bool:
    """Reset everything but the random state. Return False if some tank found no room."""
    field.time = field.decided_at = field.inactive_ticks = field.bullets_fired = field.crossable_below = 0
    field.bullet_count = field.event_count = field.death_count = field.players_alive = field.sentries_alive = 0
    field.loss_pool, field.over = 0.0, False
    for entry in damage_table(field):
        entry.value = 0.0
    for tank in tanks(field):
        if not _place(field, tank):
            return False
        _reset(tank)
        field.sentries_alive += tank.is_sentry
        field.players_alive += not tank.is_sentry
    return True


@kernel
def _place(field: Field, tank: Tank) -> bool:
    margin = rules.HALF_TANK if tank.is_sentry else rules.TANK_SIZE + field.sentry_border * field.has_sentries
    for attempt in range(_PLACEMENT_TRIES):
        x = margin + uniform(field) * (field.width - 2 * margin)
        y = margin + uniform(field) * (field.height - 2 * margin)
        heading = uniform(field) * rules.TWO_PI
        if attempt == 0:
            x = x if math.isnan(tank.start_x) else tank.start_x
            y = y if math.isnan(tank.start_y) else tank.start_y
            heading = heading if math.isnan(tank.start_heading) else tank.start_heading
        tank.x = tank.box_x = x
        tank.y = tank.box_y = y
        tank.heading_radians = tank.gun_heading_radians = tank.radar_heading_radians = heading
        if _is_free(field, tank):
            return True
    return False


@kernel
def _is_free(field: Field, tank: Tank) -> bool:
    if tank.is_sentry and depth(field, tank.x, tank.y) > field.sentry_border - rules.HALF_TANK:
        return False
    for placed in range(tank.index):  # noqa: SIM110 (Numba has no generator expressions)
        if boxes_overlap(tank, tanks(field)[placed]):
            return False
    return True


@kernel
def _reset(tank: Tank) -> None:
    bonus = LEADER_ENERGY * tank.is_leader + DROID_ENERGY * tank.is_droid + SENTRY_ENERGY * tank.is_sentry
    tank.energy, tank.gun_heat, tank.velocity = rules.START_ENERGY + bonus, rules.START_GUN_HEAT, 0.0
    tank.distance_remaining = tank.turn_remaining_radians = 0.0
    tank.gun_turn_remaining_radians = tank.radar_turn_remaining_radians = 0.0
    tank.max_velocity, tank.max_turn_rate_radians = rules.MAX_VELOCITY, rules.MAX_TURN_RATE_RADIANS
    tank.fire_power, tank.assisted_heading, tank.fire_tag, tank.death_rank = 0.0, -1.0, 0, 0
    tank.sweep_from_x, tank.sweep_from_y = tank.sweep_to_x, tank.sweep_to_y = unit_vector(tank.heading_radians)
    tank.adjust_gun_for_body = tank.adjust_radar_for_body = tank.adjust_radar_for_gun = tank.scan_ordered = False
    tank.won = tank.drained = tank.removed = tank.overshooting = tank.rammed = tank.scanned = tank.assist_ready = False
    tank.alive, tank.scoring = True, not tank.is_sentry
    clear_score(tank)
