"""Where tanks, bullets and beams touch.

The tests that run on every tick join their parts with `&`, `|` or `max`. With `and`, each part would be a branch that
the processor cannot predict, and a wrong guess costs more than the whole test.
"""

import math

from tankyard.compiling.jit import kernel
from tankyard.engine.state import Bullet, Field, Tank
from tankyard.rules import HALF_PI, HALF_TANK, RADAR_SCAN_RADIUS, TANK_SIZE

BULLET_REACH = 40.0  # more than two bullets' steps, and more than one step and half a tank
_ROUNDING = 0.01  # square pixels: far more than a whole flight's sums can be off by
_BOX_RADIUS = 26.0  # a little more than from a tank's centre to a corner


@kernel
def unit_vector(heading: float) -> tuple[float, float]:
    """The sine and cosine of a heading, to 15 places. The C library's are full of branches, and so slower."""
    quarters = math.floor(heading * (1 / HALF_PI) + 0.5)
    rest = heading - quarters * HALF_PI
    square, sin, cos = rest * rest, 1.0, 1.0
    for power in range(14, 0, -2):  # Taylor's series, from the last term
        sin = 1 - sin * square * (1 / (power * (power + 1)))
        cos = 1 - cos * square * (1 / (power * (power - 1)))
    ahead_sin, ahead_cos = (quarters & 1) * (2 - quarters), (1 - (quarters & 1)) * (abs(quarters - 2) - 1)
    return rest * sin * ahead_cos + cos * ahead_sin, cos * ahead_cos - rest * sin * ahead_sin


@kernel
def boxes_overlap(tank: Tank, other: Tank) -> bool:
    return max(abs(tank.box_x - other.box_x), abs(tank.box_y - other.box_y)) < TANK_SIZE


@kernel
def segment_touches_box(run_x: float, run_y: float, box_x: float, box_y: float) -> bool:
    """Whether the segment from the origin to `run` touches the tank's box centred on `box`."""
    along_x = (min(run_x, 0.0) - HALF_TANK <= box_x) & (box_x <= max(run_x, 0.0) + HALF_TANK)
    along_y = (min(run_y, 0.0) - HALF_TANK <= box_y) & (box_y <= max(run_y, 0.0) + HALF_TANK)
    return along_x & along_y & (abs(run_x * box_y - run_y * box_x) <= HALF_TANK * (abs(run_x) + abs(run_y)))


@kernel
def bullets_cross(bullet: Bullet, other: Bullet) -> bool:
    """Whether a bullet's latest segment crosses that of another owner's live bullet."""
    in_reach = max(abs(other.x - bullet.x), abs(other.y - bullet.y)) <= BULLET_REACH
    if not (in_reach & (other.owner != bullet.owner) and other.active):
        return False
    run_x, run_y = bullet.x - bullet.from_x, bullet.y - bullet.from_y
    other_run_x, other_run_y = other.x - other.from_x, other.y - other.from_y
    gap_x, gap_y = bullet.from_x - other.from_x, bullet.from_y - other.from_y
    cross = other_run_y * run_x - other_run_x * run_y
    if cross == 0:
        return False
    share, other_share = (other_run_x * gap_y - other_run_y * gap_x) / cross, (run_x * gap_y - run_y * gap_x) / cross
    return (min(share, other_share) >= 0) & (max(share, other_share) <= 1)


@kernel
def bullets_could_cross(bullet: Bullet, other: Bullet) -> bool:
    """Whether two owners' bullets reach the meeting of their lines within two ticks of each other."""
    cross = bullet.step_x * other.step_y - bullet.step_y * other.step_x
    lag = (other.x - bullet.x) * (other.step_y - bullet.step_y) - (other.y - bullet.y) * (other.step_x - bullet.step_x)
    return (abs(lag) <= 2 * abs(cross) + _ROUNDING) & (other.owner != bullet.owner)


@kernel
def beam_touches(tank: Tank, other: Tank) -> bool:
    """Whether the sector that `tank`'s radar swept in this tick touches `other`."""
    x, y = other.x - tank.x, other.y - tank.y
    from_x, from_y, to_x, to_y = tank.sweep_from_x, tank.sweep_from_y, tank.sweep_to_x, tank.sweep_to_y
    from_side, to_side = from_x * y - from_y * x, to_x * y - to_y * x
    ahead = max(from_x * x + from_y * y, to_x * x + to_y * y)
    aside = max(min(from_side, to_side), -max(from_side, to_side))
    if max(aside, -ahead) > _BOX_RADIUS:
        return False  # the usual case: the box is well to one side of both edges, or behind them
    on_edge = segment_touches_box(from_x * RADAR_SCAN_RADIUS, from_y * RADAR_SCAN_RADIUS, x, y)
    on_edge |= segment_touches_box(to_x * RADAR_SCAN_RADIUS, to_y * RADAR_SCAN_RADIUS, x, y)
    # If neither edge touches the box, its part within range is wholly in or out, and its nearest point tells which.
    x, y = x - max(-HALF_TANK, min(x, HALF_TANK)), y - max(-HALF_TANK, min(y, HALF_TANK))
    sweep = from_x * to_y - from_y * to_x
    between = min((from_x * y - from_y * x) * sweep, (x * to_y - y * to_x) * sweep) > 0
    return on_edge | (between & (x * x + y * y <= RADAR_SCAN_RADIUS * RADAR_SCAN_RADIUS))


@kernel
def depth(field: Field, x: float, y: float) -> float:
    """The distance from a point to the nearest wall; negative outside the field."""
    return min(min(x, field.width - x), min(y, field.height - y))
