"""What the full state adds to an observation: the others' guns, and the bullets. No robot can see these."""

import math
from collections.abc import Sequence
from ctypes import Structure, c_float, sizeof

from tankyard import rules
from tankyard.compiling.jit import array_of, kernel
from tankyard.engine.state import Field, Tank, bullets, tanks
from tankyard.rl.match import Plan
from tankyard.rl.portable import sight
from tankyard.rl.portable.interface import Interface
from tankyard.rl.portable.sight import BOUND, DISTANCE_UNIT, Contact, clip, direction, line_to, relative

BULLETS_PER_TANK = 6  # the most that one has in flight, by the default rules
_MOST_BULLETS = 32
BULLET_SPEED_UNIT = 20.0


@sight.numbers(c_float)
class GunView(Structure):
    gun_sin: float
    gun_cos: float
    gun_heat: float


@sight.numbers(c_float)
class BulletView(Structure):
    known: float
    is_friendly: float
    distance: float
    bearing_sin: float
    bearing_cos: float
    step_right: float
    step_ahead: float
    power: float


_GUN_VIEW_SIZE = sizeof(GunView)
_gun_views = array_of(GunView)
_bullet_views = array_of(BulletView)


def bullet_view_count(interface: Interface) -> int:
    return min(BULLETS_PER_TANK * (interface.contacts + 1), _MOST_BULLETS) if interface.observation == "full" else 0


def observation_names(interface: Interface) -> list[str]:
    """The name of each number in an observation."""
    if interface.observation != "full":
        return list(interface.scan_names)
    groups = ("contact", interface.contacts, GunView), ("bullet", bullet_view_count(interface), BulletView)
    return interface.scan_names + [
        f"{name}{place}.{field[0]}" for name, count, view in groups for place in range(count) for field in view._fields_
    ]


@kernel
def see_everyone(field: Field, tank: Tank, known: Sequence[Contact]) -> None:
    """As if the tank had scanned all that live."""
    for other in tanks(field):
        if other.index != tank.index:
            contact = known[other.index - (other.index > tank.index)]
            heading, is_teammate = other.heading_radians, other.side == tank.side
            sight.remember(contact, field.time, other.x, other.y, heading, other.velocity, other.energy, is_teammate)
            contact.known = other.alive


@kernel
def observe_hidden(plan: Plan, field: Field, tank: Tank, known: Sequence[Contact], address: int) -> None:
    """Fill in the end of an observation, which starts as zeros."""
    sight.start_ranking(tank, known)
    for view in _gun_views(address, plan.contact_views):
        nearest = sight.take_nearest(known)
        if nearest >= 0:
            other = tanks(field)[nearest + (nearest >= tank.index)]
            view.gun_sin, view.gun_cos = relative(
                direction(other.gun_heading_radians), line_to(other, tank.x, tank.y)[0]
            )
            view.gun_heat = other.gun_heat
    _observe_bullets(field, tank, address + plan.contact_views * _GUN_VIEW_SIZE, plan.bullet_views)


@kernel
def _observe_bullets(field: Field, tank: Tank, address: int, room: int) -> None:
    views, count, body = _bullet_views(address, room), 0, direction(tank.heading_radians)
    for bullet in bullets(field):
        line, distance = line_to(tank, bullet.x, bullet.y)
        distance = clip(distance / DISTANCE_UNIT, BOUND)
        if distance >= (views[room - 1].distance if count == room else math.inf):
            continue
        count = min(count + 1, room)
        place = count - 1
        while place > 0 and views[place - 1].distance > distance:
            views[place] = views[place - 1]  # type: ignore[index]
            place -= 1
        view = views[place]
        view.known, view.is_friendly, view.distance = 1.0, tanks(field)[bullet.owner].side == tank.side, distance
        view.bearing_sin, view.bearing_cos = relative(line, body)
        step = bullet.step_x / BULLET_SPEED_UNIT, bullet.step_y / BULLET_SPEED_UNIT
        view.step_right, view.step_ahead = relative(step, body)
        view.power = bullet.power / rules.MAX_BULLET_POWER
