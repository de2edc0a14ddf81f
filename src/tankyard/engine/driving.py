"""A tank's move: it cools, turns, drives, and runs into walls and other tanks."""

import math

from tankyard import rules
from tankyard.compiling.jit import kernel
from tankyard.engine.energy import kill, lose_energy, set_energy, suffer_inactivity
from tankyard.engine.events import HIT_ROBOT, HIT_WALL
from tankyard.engine.geometry import boxes_overlap, depth, unit_vector
from tankyard.engine.rng import found_first, shuffled
from tankyard.engine.scoring import RAM_KILL_SHARE, earns_points, note_damage
from tankyard.engine.state import Field, Tank, add_event, tanks

# A sentry regains energy from harmless hits, so its firing could keep inactivity away for ever.
SENTRY_ROUND_TICKS = 50_000
_STEP = rules.MAX_VELOCITY + 1  # more than a tank moves in a tick


@kernel
def move_tanks(field: Field) -> None:
    inactive = field.inactive_ticks > field.inactivity_time or (field.has_sentries and field.time > SENTRY_ROUND_TICKS)
    everyone, apart = tanks(field), _duellists_are_apart(field)
    for turn in shuffled(field, field.tank_count, inactive or not apart):
        tank = everyone[turn.index]
        if tank.alive:
            _move(field, tank, apart)
            if inactive:
                suffer_inactivity(field, tank)
    for tank in everyone:
        tank.box_x, tank.box_y = tank.x, tank.y


@kernel
def _duellists_are_apart(field: Field) -> bool:
    """Whether the tanks are two that cannot meet in this tick, nor both hit a wall. Either may then move first."""
    if field.tank_count != 2 or field.has_sentries:
        return False
    one, other = tanks(field)[0], tanks(field)[1]
    gap = max(abs(one.x - other.x), abs(one.y - other.y))
    rooms = depth(field, one.x, one.y) - rules.HALF_TANK, depth(field, other.x, other.y) - rules.HALF_TANK
    # From beyond a wall, a tank could be put back by more than a step.
    return (gap > rules.TANK_SIZE + 2 * _STEP) & (max(rooms) > _STEP) & (min(rooms) >= 0)


@kernel
def _move(field: Field, tank: Tank, is_apart: bool) -> None:
    x, y, heading, gun, radar = (
        tank.x,
        tank.y,
        tank.heading_radians,
        tank.gun_heading_radians,
        tank.radar_heading_radians,
    )
    tank.gun_heat = max(tank.gun_heat - field.gun_cooling_rate, 0.0)
    _turn(tank)
    rules.drive(tank)
    _hit_walls(field, tank)
    tank.box_x, tank.box_y = tank.x, tank.y
    tank.rammed = not is_apart and _ram(field, tank)

    tank.sweep_from_x, tank.sweep_from_y = tank.sweep_to_x, tank.sweep_to_y
    if tank.has_radar and tank.radar_heading_radians != radar:
        tank.sweep_to_x, tank.sweep_to_y = unit_vector(tank.radar_heading_radians)
    moved = (tank.x != x) | (tank.y != y) | (tank.heading_radians != heading)
    turned = (tank.gun_heading_radians != gun) | (tank.radar_heading_radians != radar)
    tank.scanned = (tank.scan_ordered | moved | turned) & tank.has_radar
    tank.scan_ordered = False
    as_one = (gun == radar) & (tank.gun_heading_radians == tank.radar_heading_radians)
    tank.assist_ready = tank.scanned & as_one & (not tank.is_advanced)


@kernel
def _turn(tank: Tank) -> None:
    body_step = 0.0 if tank.rammed else rules.turn_body(tank)
    if tank.adjust_gun_for_body:
        tank.gun_turn_remaining_radians -= body_step
    if tank.adjust_radar_for_body:
        tank.radar_turn_remaining_radians -= body_step

    gun_step = rules.turn_step(tank.gun_turn_remaining_radians, rules.GUN_TURN_RATE_RADIANS)
    tank.gun_turn_remaining_radians -= gun_step
    tank.gun_heading_radians = rules.normal_absolute_angle(tank.gun_heading_radians + body_step + gun_step)
    if tank.adjust_radar_for_gun:
        tank.radar_turn_remaining_radians -= gun_step

    radar_step = rules.turn_step(tank.radar_turn_remaining_radians, rules.RADAR_TURN_RATE_RADIANS)
    tank.radar_turn_remaining_radians -= radar_step
    radar = tank.radar_heading_radians + body_step + gun_step + radar_step
    tank.radar_heading_radians = rules.normal_absolute_angle(radar)


@kernel
def _hit_walls(field: Field, tank: Tank) -> None:
    velocity = tank.velocity
    direction = rules.stop_at_walls(tank, field.width, field.height)
    if tank.is_sentry:
        direction = max(direction, _stop_at_border(field, tank))
    if direction >= 0:
        add_event(field, tank, HIT_WALL, -1).bearing = rules.normal_relative_angle(direction - tank.heading_radians)
        if tank.is_advanced:
            set_energy(tank, tank.energy - rules.wall_hit_damage(velocity))


@kernel
def _stop_at_border(field: Field, sentry: Tank) -> float:
    """Like `stop_at_walls`, for the inner edge of the sentries' strip."""
    line = field.sentry_border - rules.HALF_TANK
    if depth(field, sentry.x, sentry.y) <= line:
        return -1.0
    shift_x = _onto_line(sentry.x, line, field.width) - sentry.x
    shift_y = _onto_line(sentry.y, line, field.height) - sentry.y
    direction = rules.stop_at_line(sentry, shift_x, 0.0 if shift_x != 0 else shift_y)
    sentry.x, sentry.y = _onto_line(sentry.x, line, field.width), _onto_line(sentry.y, line, field.height)
    return direction


@kernel
def _onto_line(position: float, line: float, side: float) -> float:
    """A coordinate that is outside the strip's inner edge, or within one step of it, moves onto that edge."""
    reach = rules.MAX_VELOCITY + 1e-9  # so that rounding cannot carry a sentry across
    if position - line <= reach:
        return line
    return side - line if side - line - position <= reach else position


@kernel
def _ram(field: Field, tank: Tank) -> bool:
    first, found = -1, 0
    if tank.velocity != 0:
        for other in tanks(field):
            if boxes_overlap(tank, other) & (other.index != tank.index) and other.alive:
                off_course = abs(rules.normal_relative_angle(_direction(tank, other) - tank.heading_radians))
                if off_course < rules.HALF_PI if tank.velocity > 0 else off_course > rules.HALF_PI:
                    found += 1
                    if found_first(field, found):
                        first = other.index
    if first >= 0:
        _collide(field, tank, tanks(field)[first])
    return first >= 0


@kernel
def _direction(tank: Tank, other: Tank) -> float:
    return math.atan2(other.x - tank.x, other.y - tank.y)


@kernel
def _collide(field: Field, tank: Tank, other: Tank) -> None:
    direction = _direction(tank, other)
    tank.x -= tank.velocity * math.sin(tank.heading_radians)
    tank.y -= tank.velocity * math.cos(tank.heading_radians)
    tank.velocity = tank.distance_remaining = 0.0
    lose_energy(field, tank, rules.ROBOT_HIT_DAMAGE)
    lose_energy(field, other, rules.ROBOT_HIT_DAMAGE)
    if other.energy == 0:
        kill(field, other)
    if earns_points(tank, other):
        tank.ram_damage += rules.ROBOT_HIT_BONUS
        dealt = note_damage(field, tank, other, rules.ROBOT_HIT_DAMAGE)
        if not other.alive:
            tank.ram_bonus += dealt * RAM_KILL_SHARE
    event = add_event(field, tank, HIT_ROBOT, other.index)
    event.bearing = rules.normal_relative_angle(direction - tank.heading_radians)
    event.energy, event.at_fault = other.energy, True
    event = add_event(field, other, HIT_ROBOT, tank.index)
    event.bearing, event.energy = rules.normal_relative_angle(math.pi + direction - other.heading_radians), tank.energy
