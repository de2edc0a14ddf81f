"""The action: numbers from -1 to 1, and the orders that they stand for in each tick."""

import math
from collections.abc import Sequence

from tankyard import rules

from .sight import Contact, Pose, clip, direction, line_to, relative, turn_toward

_FAR = 100.0  # pixels: too far for the tank to start braking
_LOCK_OVERSHOOT = math.radians(12)
_LOCK_PATIENCE = 1  # ticks without a scan, before the radar searches again


def orders_for(drive: float, turn: float, gun: float, fire: float, radar: float) -> tuple[float, ...]:
    """The distance and speed limit, the body's turn and its rate limit, the other two turns, and a power or 0."""
    return (
        math.copysign(_FAR, drive),
        min(abs(drive), 1.0) * rules.MAX_VELOCITY,
        math.copysign(rules.PI, turn),
        min(abs(turn), 1.0) * rules.MAX_TURN_RATE_RADIANS,
        clip(gun, 1.0) * rules.GUN_TURN_RATE_RADIANS,
        clip(radar, 1.0) * rules.RADAR_TURN_RATE_RADIANS,
        max(min(fire, 1.0), 0.0) * rules.MAX_BULLET_POWER,
    )


def locked_radar(tank: Pose, contacts: Sequence[Contact], time: int, others: int) -> float:
    """The radar's action: it sweeps to and fro over the only other tank, and otherwise spins."""
    if others == 1:
        for contact in contacts:
            if contact.known and time - contact.time <= _LOCK_PATIENCE:
                turn = turn_toward(
                    relative(line_to(tank, contact.x, contact.y)[0], direction(tank.radar_heading_radians))
                )
                return (turn + math.copysign(_LOCK_OVERSHOOT, turn)) * (1 / rules.RADAR_TURN_RATE_RADIANS)
    return 1.0
