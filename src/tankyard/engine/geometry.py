"""Where tanks, bullets and beams touch."""

from tankyard.engine.jit import kernel
from tankyard.engine.state import Bullet, Field, Tank
from tankyard.rules import HALF_TANK, RADAR_SCAN_RADIUS, TANK_SIZE


@kernel
def boxes_overlap(tank: Tank, other: Tank) -> bool:
    return abs(tank.box_x - other.box_x) < TANK_SIZE and abs(tank.box_y - other.box_y) < TANK_SIZE


@kernel
def segment_touches_box(run_x: float, run_y: float, box_x: float, box_y: float) -> bool:
    """Whether the segment from the origin to `run` touches the tank's box centred on `box`."""
    return (
        min(run_x, 0.0) - HALF_TANK <= box_x <= max(run_x, 0.0) + HALF_TANK
        and min(run_y, 0.0) - HALF_TANK <= box_y <= max(run_y, 0.0) + HALF_TANK
        and abs(run_x * box_y - run_y * box_x) <= HALF_TANK * (abs(run_x) + abs(run_y))
    )


@kernel
def segments_cross(bullet: Bullet, other: Bullet) -> bool:
    run_x, run_y = bullet.x - bullet.from_x, bullet.y - bullet.from_y
    other_run_x, other_run_y = other.x - other.from_x, other.y - other.from_y
    gap_x, gap_y = bullet.from_x - other.from_x, bullet.from_y - other.from_y
    cross = other_run_y * run_x - other_run_x * run_y
    return (
        cross != 0
        and 0 <= (other_run_x * gap_y - other_run_y * gap_x) / cross <= 1
        and 0 <= (run_x * gap_y - run_y * gap_x) / cross <= 1
    )


@kernel
def beam_touches(tank: Tank, other: Tank) -> bool:
    """Whether the sector that `tank`'s radar swept in this tick touches `other`."""
    x, y = other.x - tank.x, other.y - tank.y
    from_x, from_y, to_x, to_y = tank.sweep_from_x, tank.sweep_from_y, tank.sweep_to_x, tank.sweep_to_y
    if segment_touches_box(from_x * RADAR_SCAN_RADIUS, from_y * RADAR_SCAN_RADIUS, x, y):
        return True
    if segment_touches_box(to_x * RADAR_SCAN_RADIUS, to_y * RADAR_SCAN_RADIUS, x, y):
        return True
    # Neither edge touches the box, so its part within range is wholly in or out, and its nearest point tells which.
    x, y = x - max(-HALF_TANK, min(x, HALF_TANK)), y - max(-HALF_TANK, min(y, HALF_TANK))
    sweep = from_x * to_y - from_y * to_x
    between = (from_x * y - from_y * x) * sweep > 0 and (x * to_y - y * to_x) * sweep > 0
    return between and x * x + y * y <= RADAR_SCAN_RADIUS**2


@kernel
def depth(field: Field, x: float, y: float) -> float:
    """The distance from a point to the nearest wall; negative outside the field."""
    return min(min(x, field.width - x), min(y, field.height - y))
