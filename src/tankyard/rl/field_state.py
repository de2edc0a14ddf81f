"""A whole field as numbers, in the field's own frame: what PettingZoo calls the state."""

import math

import numpy as np
from numpy.typing import NDArray

from tankyard import rules
from tankyard.engine.state import Field, bullets, tanks
from tankyard.rl.full_state import BULLET_SPEED_UNIT, BULLETS_PER_TANK
from tankyard.rl.portable.sight import BOUND

_TANK = "alive x y heading_sin heading_cos gun_sin gun_cos radar_sin radar_cos velocity energy gun_heat".split()
_BULLET = "known x y step_x step_y power".split()
_TANK_SIZE = len(_TANK) + BULLETS_PER_TANK * len(_BULLET)


def field_state_names(tank_count: int) -> list[str]:
    own = [*_TANK, *(f"bullet{place}.{name}" for place in range(BULLETS_PER_TANK) for name in _BULLET)]
    return [f"tank_{tank}.{name}" for tank in range(tank_count) for name in own]


def field_state(field: Field) -> NDArray[np.float32]:
    """Each tank, followed by its oldest bullets in flight."""

    def position(x: float, y: float) -> tuple[float, float]:
        return 2 * x / field.width - 1, 2 * y / field.height - 1

    rows: list[list[float]] = []
    for tank in tanks(field):
        angles = tank.heading_radians, tank.gun_heading_radians, tank.radar_heading_radians
        directions = (part(angle) for angle in angles for part in (math.sin, math.cos))
        condition = tank.velocity / rules.MAX_VELOCITY, tank.energy / rules.START_ENERGY, tank.gun_heat
        rows.append([1.0, *position(tank.x, tank.y), *directions, *condition] if tank.alive else [0.0] * len(_TANK))
    for bullet in bullets(field):
        step = bullet.step_x / BULLET_SPEED_UNIT, bullet.step_y / BULLET_SPEED_UNIT
        rows[bullet.owner] += 1.0, *position(bullet.x, bullet.y), *step, bullet.power / rules.MAX_BULLET_POWER
    padded = [(row + [0.0] * _TANK_SIZE)[:_TANK_SIZE] for row in rows]
    return np.array(padded, np.float32).ravel().clip(-BOUND, BOUND)
