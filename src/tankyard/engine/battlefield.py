"""Making a battlefield: its memory, sized for the worst tick that the rules allow."""

import hashlib
import math
import mmap
from collections.abc import Sequence
from ctypes import sizeof
from dataclasses import dataclass

from tankyard.engine.bullet_grid import grid_size
from tankyard.engine.events import Event
from tankyard.engine.state import Bullet, Field, Index, Number, Tank, tanks
from tankyard.rules import MAX_BULLET_POWER, bullet_speed, normal_absolute_angle
from tankyard.settings import Rules, Start, check_room

NO_ROOM = "The tanks cannot all be placed. Enter fewer, give fewer starts, or enlarge the field."


@dataclass(frozen=True)
class TankSpec:
    """What the engine must know of one tank. Sides count from 0, and teammates are listed together."""

    side: int
    is_advanced: bool = True
    is_leader: bool = False
    is_droid: bool = False
    is_sentry: bool = False
    start: Start = None


def bullets_per_tank(rules: Rules) -> int:
    """The most bullets that one tank can have in flight: a shot heats the gun by more than 1."""
    longest_flight = math.hypot(rules.width, rules.height) / bullet_speed(MAX_BULLET_POWER)
    return int(longest_flight / max(1, math.floor(1 / rules.gun_cooling_rate))) + 2


def events_per_tank(rules: Rules, tank_count: int) -> int:
    """The most events that one tank can get in a tick: a scan, ram and death of each tank, and every bullet."""
    return 3 * tank_count + tank_count * bullets_per_tank(rules)


def events_per_tick(rules: Rules, tank_count: int) -> int:
    """The most events that all tanks can get in a tick: scans and deaths, a wall and a ram, and a bullet's two ends."""
    return tank_count * (2 * tank_count + 3 + 2 * bullets_per_tank(rules))


def derive_seed(*parts: object) -> int:
    """A 62-bit seed from which its parts cannot be worked out."""
    return int.from_bytes(hashlib.sha256(" ".join(map(str, parts)).encode()).digest()[:8]) >> 2


def new_field(rules: Rules, specs: Sequence[TankSpec], seed: int, *, shuffle: bool = True) -> Field:
    """A field that is ready for `start_round`. It owns `field.size` bytes; copies of them are fields too."""
    count, sides = len(specs), specs[-1].side + 1
    sentries = sum(spec.is_sentry for spec in specs)
    check_room(rules, count - sentries, sentries)
    bullet_room = count * bullets_per_tank(rules)
    bullets_at = sizeof(Field) + count * sizeof(Tank)
    events_at = bullets_at + bullet_room * sizeof(Bullet)
    damage_at = events_at + events_per_tick(rules, count) * sizeof(Event)
    order_at = damage_at + sides * count * sizeof(Number)
    grid_at = order_at + bullet_room * sizeof(Index)
    size = grid_at + grid_size(Field(width=rules.width, height=rules.height), bullet_room)

    field = Field.from_buffer(mmap.mmap(-1, size, access=mmap.ACCESS_COPY))  # pages never touched cost nothing
    field.width, field.height, field.sentry_border = rules.width, rules.height, rules.sentry_border
    field.gun_cooling_rate, field.inactivity_time = rules.gun_cooling_rate, rules.inactivity_time
    field.shuffle, field.has_sentries, field.tank_count, field.side_count = shuffle, sentries > 0, count, sides
    field.bullets_at, field.events_at, field.damage_at, field.order_at = bullets_at, events_at, damage_at, order_at
    field.grid_at, field.size, field.random_state = grid_at, size, derive_seed(seed, "field")
    for index, (tank, spec) in enumerate(zip(tanks(field), specs, strict=True)):
        tank.index, tank.side, tank.is_advanced = index, spec.side, spec.is_advanced
        tank.is_leader, tank.is_droid, tank.is_sentry = spec.is_leader, spec.is_droid, spec.is_sentry
        tank.has_radar = not spec.is_droid
        start = (None,) * 3 if spec.start is None else spec.start
        tank.start_x, tank.start_y, degrees = (math.nan if part is None else float(part) for part in start)
        tank.start_heading = normal_absolute_angle(math.radians(degrees))
    return field
