"""The game's constants and formulas, in plain Python: robots call them, and the engine compiles them.

Angles are radians unless a name says degrees. The order of each expression matters: whether a turn takes 18 ticks
or 19 can hang on the last bit. Python is quicker with two floats than with a float and an int, and with a comparison
than with `min` or `max`.
"""

import math
from dataclasses import dataclass
from typing import Protocol

ACCELERATION = 1.0
DECELERATION = 2.0
MAX_VELOCITY = 8.0
MAX_TURN_RATE = 10.0
GUN_TURN_RATE = 20.0
RADAR_TURN_RATE = 45.0
MAX_TURN_RATE_RADIANS = math.radians(MAX_TURN_RATE)
GUN_TURN_RATE_RADIANS = math.radians(GUN_TURN_RATE)
RADAR_TURN_RATE_RADIANS = math.radians(RADAR_TURN_RATE)
RADAR_SCAN_RADIUS = 1200.0
MIN_BULLET_POWER = 0.1
MAX_BULLET_POWER = 3.0
ROBOT_HIT_DAMAGE = 0.6
ROBOT_HIT_BONUS = 1.2
TANK_SIZE = 36.0
HALF_TANK = TANK_SIZE / 2
START_ENERGY = 100.0
START_GUN_HEAT = 3.0
NEAR_DELTA = 1e-5

PI = math.pi
TWO_PI = 2 * math.pi
_MINUS_PI = -PI
HALF_PI = math.pi / 2
_FULL_SPEED_DISTANCE = 20.0  # from this far, even top speed can still stop in time


def _clamp(value: float, least: float, most: float) -> float:
    value = most if most < value else value
    return value if value > least else least


def normal_absolute_angle(angle: float) -> float:
    """The same direction in [0, 2π)."""
    if angle >= 0 and angle < TWO_PI:
        return angle
    angle = math.fmod(angle, TWO_PI)
    return angle if angle >= 0.0 else angle + TWO_PI


def normal_relative_angle(angle: float) -> float:
    """The same direction in [-π, π): the short way round."""
    if _MINUS_PI < angle < PI:
        return angle
    angle = math.fmod(angle, TWO_PI)
    if angle >= PI:
        return angle - TWO_PI
    return angle + TWO_PI if angle < -PI else angle


def normal_absolute_angle_degrees(angle: float) -> float:
    """The same direction in [0, 360)."""
    angle = math.fmod(angle, 360.0)
    return angle if angle >= 0.0 else angle + 360.0


def normal_relative_angle_degrees(angle: float) -> float:
    """The same direction in [-180, 180): the short way round."""
    angle = math.fmod(angle, 360.0)
    if angle >= 180.0:
        return angle - 360.0
    return angle + 360.0 if angle < -180.0 else angle


def is_near(first: float, second: float) -> bool:
    """Whether two numbers are less than 0.00001 apart."""
    return abs(first - second) < NEAR_DELTA


def normal_near_absolute_angle(angle: float) -> float:
    """Like `normal_absolute_angle`, but an angle that is nearly north, east, south or west becomes exactly that."""
    angle = normal_absolute_angle(angle)
    quarters = math.floor(angle / HALF_PI + 0.5)
    return quarters % 4 * HALF_PI if is_near(angle, quarters * HALF_PI) else angle


def normal_near_absolute_angle_degrees(angle: float) -> float:
    """`normal_near_absolute_angle` in degrees."""
    angle = normal_absolute_angle_degrees(angle)
    quarters = math.floor(angle / 90 + 0.5)
    return quarters % 4 * 90.0 if is_near(angle, quarters * 90.0) else angle


def turn_rate_radians(velocity: float) -> float:
    """How far the body can turn in a tick at this velocity."""
    return (0.4 + 0.6 * (1.0 - abs(velocity) / MAX_VELOCITY)) * MAX_TURN_RATE_RADIANS


def turn_rate(velocity: float) -> float:
    """How many degrees the body can turn in a tick at this velocity: 10 at rest, 4 at top speed."""
    return turn_rate_radians(velocity) * 180 / PI


def bullet_power(wanted: float, energy: float) -> float:
    """The power of the shot that a tank with this much energy fires when it asks for `wanted`."""
    power = _clamp(wanted, MIN_BULLET_POWER, MAX_BULLET_POWER)
    return power if power < energy else energy


def bullet_speed(power: float) -> float:
    """How far a bullet flies in a tick: 19.7 at the least power, 11 at the most."""
    return 20 - 3 * _clamp(power, MIN_BULLET_POWER, MAX_BULLET_POWER)


def bullet_damage(power: float) -> float:
    """The energy that a bullet takes from its victim."""
    return 4 * power + 2 * (power - 1) if power > 1 else 4 * power


def bullet_hit_bonus(power: float) -> float:
    """The energy that a hit gives back to the shooter."""
    return 3 * power


def gun_heat(power: float) -> float:
    """The heat that a shot adds to the gun."""
    return 1 + power / 5


def wall_hit_damage(velocity: float) -> float:
    """The energy that an `AdvancedRobot` loses by driving into a wall."""
    return max(abs(velocity) / 2 - 1, 0.0)


def turn_step(remaining: float, rate: float) -> float:
    """The part of a remaining turn that is made in one tick. Of a NaN, none is."""
    if abs(remaining) >= rate:
        return math.copysign(rate, remaining)
    return 0.0 if math.isnan(remaining) else remaining


def next_velocity(velocity: float, distance: float, max_velocity: float = MAX_VELOCITY) -> float:
    """The velocity in the next tick of a tank that has `distance` left to drive."""
    sign = -1.0 if distance < 0 else 1.0
    velocity, distance = velocity * sign, distance * sign
    goal = max_velocity
    if distance < _FULL_SPEED_DISTANCE:
        ticks = max(1, math.ceil((math.sqrt(4 * distance + 1) - 1) / 2))
        goal = min(goal, DECELERATION * (ticks - 1) + (distance - ticks * (ticks - 1)) / ticks)
    if velocity >= 0.0:
        return sign * _clamp(goal, velocity - DECELERATION, velocity + ACCELERATION)
    braking = -velocity / DECELERATION  # the share of the tick that it takes to stop
    gain = min(1.0, braking) * DECELERATION + max(0.0, 1 - braking) * ACCELERATION
    return sign * _clamp(goal, velocity - ACCELERATION, velocity + gain)


def braking_distance(velocity: float) -> float:
    """How far a tank still rolls if it starts braking now."""
    distance = 0.0
    speed = abs(velocity) - DECELERATION
    while speed > 0.0:
        distance += speed
        speed -= DECELERATION
    return distance


class Body(Protocol):
    """What moves: one of the engine's tanks, or a `Predictor`."""

    x: float
    y: float
    heading_radians: float
    velocity: float
    distance_remaining: float
    turn_remaining_radians: float
    max_velocity: float
    max_turn_rate_radians: float
    overshooting: bool


def turn_body(body: Body) -> float:
    """Turn the body for one tick, and return the angle turned."""
    if body.turn_remaining_radians == 0.0:
        return 0.0
    rate, limit = turn_rate_radians(body.velocity), body.max_turn_rate_radians
    step = turn_step(body.turn_remaining_radians, rate if rate < limit else limit)
    body.turn_remaining_radians -= step
    if body.turn_remaining_radians == 0.0:
        body.heading_radians = normal_near_absolute_angle(body.heading_radians + step)
    else:
        body.heading_radians = normal_absolute_angle(body.heading_radians + step)
    return step


def drive(body: Body) -> None:
    """Change speed and move for one tick."""
    distance = 0.0 if math.isnan(body.distance_remaining) else body.distance_remaining
    velocity = body.velocity = next_velocity(body.velocity, distance, body.max_velocity)
    if body.overshooting and is_near(velocity, 0.0):
        distance = 0.0
        body.overshooting = False
    if not distance * velocity < 0.0:
        body.overshooting = abs(distance) < _FULL_SPEED_DISTANCE and braking_distance(velocity) > abs(distance)
    body.distance_remaining = distance - velocity
    if velocity != 0.0:
        body.x += velocity * math.sin(body.heading_radians)
        body.y += velocity * math.cos(body.heading_radians)


def stop_at_line(body: Body, shift_x: float, shift_y: float) -> float:
    """Stop a body that must shift this far to be back behind a wall, and return the wall's compass direction."""
    direction = (PI if shift_y > 0 else 0.0) if shift_y != 0 else (3 * HALF_PI if shift_x > 0 else HALF_PI)
    if math.fmod(body.heading_radians, HALF_PI) != 0:  # back along the line of travel
        slope = math.tan(body.heading_radians)
        if shift_x == 0:
            shift_x = shift_y * slope
        elif shift_y == 0 or abs(shift_x / slope) > abs(shift_y):
            shift_y = shift_x / slope
        elif abs(shift_y * slope) > abs(shift_x):
            shift_x = shift_y * slope
    body.x += shift_x
    body.y += shift_y
    body.velocity = 0.0
    body.distance_remaining = 0.0
    return direction


def within_walls(position: float, side: float) -> float:
    """The nearest coordinate at which a tank's centre can be, on a field with a side this long."""
    return _clamp(position, HALF_TANK, side - HALF_TANK)


def stop_at_walls(body: Body, width: float, height: float) -> float:
    """Stop a body that has driven into a wall. Return that wall's compass direction, or -1 if it hit none."""
    if HALF_TANK <= body.x <= width - HALF_TANK and HALF_TANK <= body.y <= height - HALF_TANK:
        return -1.0
    direction = stop_at_line(body, within_walls(body.x, width) - body.x, within_walls(body.y, height) - body.y)
    body.x = within_walls(body.x, width)
    body.y = within_walls(body.y, height)
    return direction


@dataclass(slots=True)
class Predictor:
    """A tank to look ahead with. It moves by the engine's own logic, so it is exact until another tank is hit.

    `Robot.predictor()` makes one of your own tank. Change its orders, call `step`, and read where it is.
    """

    x: float
    y: float
    heading_radians: float
    velocity: float = 0.0
    distance_remaining: float = 0.0
    turn_remaining_radians: float = 0.0
    max_velocity: float = MAX_VELOCITY
    max_turn_rate_radians: float = MAX_TURN_RATE_RADIANS
    overshooting: bool = False
    battlefield_width: float = 800.0
    battlefield_height: float = 600.0

    @property
    def heading(self) -> float:
        """The body's heading in degrees."""
        return self.heading_radians * 180 / PI

    def step(self) -> bool:
        """Move on by one tick, and return whether the tank hit a wall."""
        turn_body(self)
        drive(self)
        return stop_at_walls(self, self.battlefield_width, self.battlefield_height) >= 0.0
