"""Points, and driving round one without touching a wall. Angles are radians, from north and clockwise."""

import math
from typing import NamedTuple

from tankyard import rules
from tankyard.rules import HALF_PI, HALF_TANK, Predictor, normal_relative_angle

WALL_STICK = 130.0  # it turns away from a wall that is this far ahead, which is a little more than its turning circle
WALL_MARGIN = HALF_TANK + 1
ROUGH_STEP = 2  # a prediction that need not be exact steers only once in this many ticks


class Point(NamedTuple):
    x: float
    y: float


def distance(start: Point, end: Point) -> float:
    return math.sqrt((end.x - start.x) * (end.x - start.x) + (end.y - start.y) * (end.y - start.y))


def direction(start: Point, end: Point) -> float:
    return math.atan2(end.x - start.x, end.y - start.y)


def rough_direction(start: Point, end: Point) -> float:
    """Within 0.0001, and much quicker. The polynomial is Hastings's, for the arctangent."""
    east, north = end.x - start.x, end.y - start.y
    slope = (abs(east) - abs(north)) / (abs(east) + abs(north) + 1e-9)  # from the diagonal
    square = slope * slope
    angle = math.pi / 4 + slope * (0.999215 + square * (-0.3211819 + square * (0.1462766 - square * 0.0389929)))
    return math.copysign(angle if north >= 0 else math.pi - angle, east)


def project(start: Point, angle: float, length: float) -> Point:
    return Point(start.x + math.sin(angle) * length, start.y + math.cos(angle) * length)


def clamp(value: float, least: float, most: float) -> float:
    return least if value < least else most if value > most else value


def inside(place: Point, field: Point) -> Point:
    """The nearest place at which a tank can be. `field` is the far corner."""
    return Point(rules.within_walls(place.x, field.x), rules.within_walls(place.y, field.y))


def gap_to_wall(place: Point, field: Point, wall: int) -> float:
    """How far a tank is from touching a wall. They are numbered clockwise, from 0 in the north."""
    if wall % 2:
        return (field.x - place.x if wall == 1 else place.x) - WALL_MARGIN
    return (field.y - place.y if wall == 0 else place.y) - WALL_MARGIN


def along_walls(place: Point, field: Point, angle: float, clockwise: int) -> float:
    """Wall smoothing: the angle, turned just enough to keep off the walls."""
    if min(place.x, place.y, field.x - place.x, field.y - place.y) > WALL_STICK + WALL_MARGIN:
        return angle
    nearest = math.floor(angle / HALF_PI + 0.5)
    for turn in range(-1, 3):
        wall = (nearest + turn * clockwise) % 4
        gap = gap_to_wall(place, field, wall)
        if gap < WALL_STICK:
            least = math.acos(gap / WALL_STICK)
            if abs(normal_relative_angle(angle - wall * HALF_PI)) < least:
                angle = wall * HALF_PI + clockwise * least
    return angle


def steer(tank: Predictor, angle: float, length: float) -> None:
    """Order a tank to drive in a direction, backward if that takes less turning."""
    turn = normal_relative_angle(angle - tank.heading_radians)
    is_backward = abs(turn) > HALF_PI
    tank.turn_remaining_radians = turn - math.copysign(math.pi, turn) if is_backward else turn
    tank.distance_remaining = -length if is_backward else length


def tank_at(place: Point, heading: float, velocity: float, field: Point) -> Predictor:
    return Predictor(place.x, place.y, heading, velocity, battlefield_width=field.x, battlefield_height=field.y)
