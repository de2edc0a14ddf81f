"""The compiled opponents. They drive and shoot by the rules, but read positions from the field and use no radar."""

import math

from tankyard import rules
from tankyard.compiling.jit import kernel
from tankyard.engine.geometry import depth
from tankyard.engine.rng import uniform
from tankyard.engine.state import Field, Tank, tanks
from tankyard.rl.match import Driver
from tankyard.rl.portable.sight import direction, line_to, relative, turn_toward

STILL, EASY, MEDIUM, HARD, EXPERT, MIXED = range(6)
LEVELS = {"still": STILL, "easy": EASY, "medium": MEDIUM, "hard": HARD, "expert": EXPERT, "mixed": MIXED}

_ON_TARGET = 0.1  # radians
_AIMING_TICKS = 2  # before the gun is cool
_WALL_FEELER = 110.0  # pixels
_ORBIT = 300.0  # pixels
_STRAIGHT = 1e-5  # radians a tick


@kernel
def prepare_opponent(field: Field, tank: Tank, driver: Driver) -> None:
    driver.level = EASY + int(uniform(field) * HARD) if driver.kind == MIXED else driver.kind
    driver.rethink_at, driver.orbit, driver.target_heading = 0, _ORBIT, 0.0
    if driver.level == EXPERT:
        driver.orbit += (uniform(field) - 0.15) * 0.8 * _ORBIT
    tank.adjust_gun_for_body, tank.has_radar = True, False


@kernel
def drive_opponent(field: Field, tank: Tank, driver: Driver) -> None:
    """Give one tick's orders. Most ticks need none, as the earlier ones still stand."""
    if driver.level == STILL or tank.energy == 0:
        return
    if field.time >= driver.rethink_at or tank.distance_remaining == 0:
        _rethink(field, tank, driver)
    if driver.level >= HARD:
        tank.turn_remaining_radians = _orbit(field, tank, _nearest_rival(field, tank), driver.orbit)
    if tank.gun_heat <= _AIMING_TICKS * (1 + (driver.level == EXPERT)) * field.gun_cooling_rate:
        _shoot(field, tank, driver, _nearest_rival(field, tank))


@kernel
def _rethink(field: Field, tank: Tank, driver: Driver) -> None:
    """An easy opponent dawdles and aims badly, a medium one drives in circles, and the others dodge."""
    tank.distance_remaining = math.copysign(math.inf, uniform(field) - 0.5)
    tank.turn_remaining_radians = math.copysign(math.inf, uniform(field) - 0.5)
    driver.aim_error, ticks = 0.0, 30
    if driver.level == EASY:
        tank.max_velocity, tank.max_turn_rate_radians = uniform(field) * rules.MAX_VELOCITY, uniform(field) * 0.03
        driver.aim_error = 0.6 * (uniform(field) - 0.5)
    elif driver.level == MEDIUM:
        tank.max_velocity, ticks = (0.5 + 0.5 * uniform(field)) * rules.MAX_VELOCITY, 120
    elif driver.level == EXPERT:  # runs of any length, with a stop between them
        tank.distance_remaining, ticks = math.copysign(40 + 260 * uniform(field), tank.distance_remaining), 150
    driver.rethink_at = field.time + 5 + int(uniform(field) * ticks)


@kernel
def _shoot(field: Field, tank: Tank, driver: Driver, target: Tank) -> None:
    line, distance = line_to(tank, target.x, target.y)
    aim = turn_toward(relative(line, direction(tank.gun_heading_radians))) + driver.aim_error
    power = 1.0 if driver.level == EASY else 3.0 if distance < _ORBIT else 2.0
    error = aim
    if driver.level == HARD:  # at where the target will be, if it drives straight on
        aim += target.velocity * relative(direction(target.heading_radians), line)[0] / rules.bullet_speed(power)
        error = aim
    elif driver.level == EXPERT:
        x, y = _meeting_point(field, tank, driver, target, rules.bullet_speed(power))
        aim = rules.normal_relative_angle(math.atan2(x - tank.x, y - tank.y) - tank.gun_heading_radians)
        error = tank.gun_turn_remaining_radians  # from where it aimed a tick ago
    tank.gun_turn_remaining_radians = aim
    tank.fire_power = power if abs(error) < _ON_TARGET and tank.energy > power else 0.0


@kernel
def _meeting_point(field: Field, tank: Tank, driver: Driver, target: Tank, speed: float) -> tuple[float, float]:
    """Where a bullet would find the target, if that keeps to its arc."""
    turn = rules.normal_relative_angle(target.heading_radians - driver.target_heading)
    turn = turn if _STRAIGHT < abs(turn) < 1.01 * rules.MAX_TURN_RATE_RADIANS else _STRAIGHT
    driver.target_heading, radius = target.heading_radians, target.velocity / turn
    x, y = target.x, target.y
    for _ in range(3):
        heading = target.heading_radians + turn * line_to(tank, x, y)[1] / speed
        x = rules.within_walls(target.x + radius * (math.cos(target.heading_radians) - math.cos(heading)), field.width)
        y = rules.within_walls(target.y + radius * (math.sin(heading) - math.sin(target.heading_radians)), field.height)
    return x, y


@kernel
def _nearest_rival(field: Field, tank: Tank) -> Tank:
    nearest, least = 0, math.inf
    for other in tanks(field):
        east, north = other.x - tank.x, other.y - tank.y
        gap = east * east + north * north if other.alive and other.side != tank.side else math.inf
        if gap < least:
            nearest, least = other.index, gap
    return tanks(field)[nearest]


@kernel
def _orbit(field: Field, tank: Tank, target: Tank, orbit: float) -> float:
    """The turn that keeps the target abeam at a good distance, or that steers clear of a wall."""
    line, distance = line_to(tank, target.x, target.y)
    (east, north), way = direction(tank.heading_radians), math.copysign(1.0, tank.distance_remaining)
    course = east * way, north * way
    if depth(field, tank.x + _WALL_FEELER * course[0], tank.y + _WALL_FEELER * course[1]) < rules.HALF_TANK:
        return math.copysign(1.0, relative((field.width / 2 - tank.x, field.height / 2 - tank.y), course)[0])
    right, ahead = relative(line, course)
    return math.copysign(1.0, right) * (math.copysign(0.3, distance - orbit) - ahead)
