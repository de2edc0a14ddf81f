"""Guns and bullets."""

import math

from tankyard import rules
from tankyard.compiling.jit import kernel
from tankyard.engine.bullet_grid import any_could_cross, grid_of_bullets, next_crossed, note_crossings
from tankyard.engine.energy import kill, lose_energy, set_energy
from tankyard.engine.events import BULLET_HIT, BULLET_HIT_BULLET, BULLET_MISSED, HIT_BY_BULLET, Event
from tankyard.engine.geometry import BULLET_REACH, depth, segment_touches_box
from tankyard.engine.rng import found_first, shuffled, skip_shuffle
from tankyard.engine.scoring import BULLET_KILL_SHARE, earns_points, note_damage
from tankyard.engine.state import Bullet, Field, Tank, add_event, bullets, tanks

_BULLET_RADIUS = 3.0


@kernel
def can_fire(tank: Tank) -> bool:
    return tank.alive and tank.gun_heat == 0 and tank.energy > 0


@kernel
def fire_guns(field: Field) -> None:
    for tank in tanks(field):
        if can_fire(tank) and tank.fire_power != 0:
            _fire(field, tank)
        tank.fire_power, tank.assisted_heading = 0.0, -1.0


@kernel
def _fire(field: Field, tank: Tank) -> None:
    power = rules.bullet_power(tank.fire_power, tank.energy)
    lose_energy(field, tank, power)
    tank.gun_heat += rules.gun_heat(power)
    assisted = tank.assisted_heading >= 0 and tank.assist_ready
    heading = tank.assisted_heading if assisted else tank.gun_heading_radians
    field.bullet_count += 1
    bullet = bullets(field)[field.bullet_count - 1]
    bullet.x = bullet.from_x = tank.x
    bullet.y = bullet.from_y = tank.y
    speed = rules.bullet_speed(power)
    bullet.step_x, bullet.step_y = speed * math.sin(heading), speed * math.cos(heading)
    bullet.heading, bullet.power, bullet.active = heading, power, True
    bullet.owner, bullet.tag, bullet.number = tank.index, tank.fire_tag, field.bullets_fired
    field.bullets_fired += 1
    note_crossings(field, bullet)


@kernel
def fly_bullets(field: Field) -> None:
    """As if one by one, in a shuffled order. The order matters only if some could cross, or if several end."""
    flying, could_cross, ending = bullets(field), any_could_cross(field), 0
    if not could_cross:
        for bullet in flying:
            _advance(bullet)
            ending += _is_ending(field, bullet)
        if not ending:
            skip_shuffle(field, field.bullet_count)
            return
    grid = grid_of_bullets(field) if could_cross else 0
    for turn in shuffled(field, field.bullet_count, could_cross or ending > 1):
        bullet = flying[turn.index]
        if bullet.active:
            if could_cross:
                _advance(bullet)
            _hit_wall_or_tank(field, bullet)
            if could_cross and bullet.active:
                _cross(field, bullet, grid)
    if field.event_count:  # some have ended
        kept = 0
        for bullet in flying:
            flying[kept] = bullet  # type: ignore[index]
            kept += flying[kept].active
        field.bullet_count = kept


@kernel
def _advance(bullet: Bullet) -> None:
    bullet.from_x, bullet.from_y = bullet.x, bullet.y
    bullet.x += bullet.step_x
    bullet.y += bullet.step_y


@kernel
def _is_ending(field: Field, bullet: Bullet) -> bool:
    ending = _is_at_wall(field, bullet)
    for tank in tanks(field):
        ending |= _touches(bullet, tank)
    return ending


@kernel
def _is_at_wall(field: Field, bullet: Bullet) -> bool:
    return depth(field, bullet.x, bullet.y) <= _BULLET_RADIUS


@kernel
def _touches(bullet: Bullet, tank: Tank) -> bool:
    x, y = tank.x - bullet.from_x, tank.y - bullet.from_y
    in_reach = (max(abs(x), abs(y)) <= BULLET_REACH) & (tank.index != bullet.owner)
    return in_reach and tank.alive and segment_touches_box(bullet.step_x, bullet.step_y, x, y)


@kernel
def _hit_wall_or_tank(field: Field, bullet: Bullet) -> None:
    if _is_at_wall(field, bullet):
        _end(field, bullet, BULLET_MISSED, -1)
        return
    victim = _tank_in_path(field, bullet)
    if victim >= 0:
        _hit_tank(field, bullet, tanks(field)[victim])


@kernel
def _cross(field: Field, bullet: Bullet, grid: int) -> None:
    crossed = _bullet_in_path(field, bullet, grid)
    if crossed >= 0:
        other = bullets(field)[crossed]
        bullet.x, bullet.y, other.x, other.y = bullet.from_x, bullet.from_y, other.from_x, other.from_y
        _hit_bullet(field, bullet, other)
        _hit_bullet(field, other, bullet)


@kernel
def _end(field: Field, bullet: Bullet, kind: int, other: int) -> Event:
    bullet.active = False
    event = add_event(field, tanks(field)[bullet.owner], kind, other)
    event.tag, event.x, event.y = bullet.tag, bullet.x, bullet.y
    return event


@kernel
def _tank_in_path(field: Field, bullet: Bullet) -> int:
    first, found = -1, 0
    for tank in tanks(field):
        if _touches(bullet, tank):
            found += 1
            if found_first(field, found):
                first = tank.index
    return first


@kernel
def _bullet_in_path(field: Field, bullet: Bullet, grid: int) -> int:
    first, found, index, everyone = -1, 0, -1, tanks(field)
    while True:
        index = next_crossed(field, grid, bullet, index)
        if index < 0:
            return first
        from_sentry = everyone[bullet.owner].is_sentry or everyone[bullets(field)[index].owner].is_sentry
        if not (from_sentry and _in_safe_zone(field, bullet)):
            found += 1
            if found_first(field, found):
                first = index


@kernel
def _in_safe_zone(field: Field, bullet: Bullet) -> bool:
    return depth(field, bullet.x, bullet.y) > field.sentry_border


@kernel
def _hit_bullet(field: Field, bullet: Bullet, other: Bullet) -> None:
    event = _end(field, bullet, BULLET_HIT_BULLET, other.owner)
    event.heading, event.power, event.other_x, event.other_y = other.heading, other.power, other.x, other.y


@kernel
def _hit_tank(field: Field, bullet: Bullet, victim: Tank) -> None:
    owner = tanks(field)[bullet.owner]
    harmless = owner.is_sentry and (victim.is_sentry or _in_safe_zone(field, bullet))
    damage = 0.0 if harmless else rules.bullet_damage(bullet.power)
    taken = min(damage, victim.energy)
    lose_energy(field, victim, damage)
    if victim.energy == 0:
        kill(field, victim)
    if earns_points(owner, victim):
        owner.bullet_damage += taken
        dealt = note_damage(field, owner, victim, taken)
        if not victim.alive:
            owner.bullet_bonus += dealt * BULLET_KILL_SHARE
    if not victim.is_sentry:
        set_energy(owner, owner.energy + rules.bullet_hit_bonus(bullet.power))
    event = add_event(field, victim, HIT_BY_BULLET, owner.index)
    event.bearing = rules.normal_relative_angle(bullet.heading + math.pi - victim.heading_radians)
    event.heading, event.power, event.x, event.y = bullet.heading, bullet.power, bullet.x, bullet.y
    _end(field, bullet, BULLET_HIT, victim.index).energy = victim.energy
