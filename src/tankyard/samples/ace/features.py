"""What a shooter sees as it aims, as numbers from about 0 to 1. Shots with like numbers tend to end alike."""

import math

import numpy as np

from tankyard import rules
from tankyard.rules import HALF_PI, MAX_VELOCITY, normal_relative_angle
from tankyard.samples.ace.geometry import (
    ROUGH_STEP,
    Point,
    along_walls,
    clamp,
    direction,
    distance,
    gap_to_wall,
    inside,
    project,
    steer,
    tank_at,
)
from tankyard.samples.ace.track import State, Track
from tankyard.samples.ace.wavefront import NO_SPAN, Wave

FEATURES = 20
FLIGHT_TIME, POWER, SPEED, FULL_SPEED, SIDEWAYS, APPROACH, ACCELERATION, TURNING = range(8)
SINCE_REVERSAL, SINCE_SLOWING, SINCE_SPEED_CHANGE, LAST_8, LAST_16, LAST_32 = range(8, 14)
WALL_AHEAD, WALL_BEHIND, REACH_AHEAD, REACH_BEHIND = range(14, 18)
UNREAL, GUN_PHASE = range(18, 20)  # `Waves` fills these in


def make_wave(shooter: Track, target: Track, ago: int, origin: Point, power: float, field: Point) -> Wave:
    """The wave of a shot that was aimed some ticks ago, and so is fired from `origin` a tick after that."""
    own, seen, before = shooter.ago(ago), target.ago(ago), target.ago(ago + 1)
    bearing, gap = direction(own.place, seen.place), max(distance(own.place, seen.place), 1.0)
    clockwise = 1 if seen.forward * math.sin(seen.heading - bearing) >= 0 else -1
    speed = rules.bullet_speed(power)
    escape_angle, flight = math.asin(MAX_VELOCITY / speed), gap / speed
    features = np.zeros(FEATURES)
    none = np.zeros(0)
    wave = Wave(
        origin, seen.time + 1, power, speed, bearing, clockwise * escape_angle, 0.0, features, none, none, NO_SPAN
    )

    ahead = seen.place
    for _ in range(3):
        ahead = inside(project(seen.place, seen.heading, seen.velocity * distance(own.place, ahead) / speed), field)
    wave.linear_factor = wave.factor_of(direction(own.place, ahead))

    features[FLIGHT_TIME] = math.log(1 + flight / 10) / 2
    features[POWER] = power / 3
    features[SPEED] = abs(seen.velocity) / MAX_VELOCITY
    features[FULL_SPEED] = 1.0 if abs(seen.velocity) > 7.9 else 0.0
    features[SIDEWAYS] = abs(seen.velocity * math.sin(seen.heading - bearing)) / MAX_VELOCITY
    features[APPROACH] = -seen.velocity * math.cos(seen.heading - bearing) / MAX_VELOCITY / 2
    features[ACCELERATION] = clamp((seen.velocity - before.velocity) * seen.forward, -1.0, 1.0) / 2
    features[TURNING] = normal_relative_angle(seen.heading - before.heading) * clockwise * 3
    features[SINCE_REVERSAL] = 1 - 1 / (1 + 2 * (seen.time - seen.reversed_at) / flight)
    features[SINCE_SLOWING] = 1 - 1 / (1 + 2 * (seen.time - seen.slowed_at) / flight)
    features[SINCE_SPEED_CHANGE] = 1 - 1 / (1 + 2 * (seen.time - seen.changed_speed_at) / flight)
    for index in range(3):
        ticks = 8 << index
        past = target.ago(ago + ticks).place
        sideways = (seen.place.x - past.x) * math.cos(bearing) - (seen.place.y - past.y) * math.sin(bearing)
        features[LAST_8 + index] = sideways * clockwise / ticks / MAX_VELOCITY / 2
    for back in range(2):
        way = -clockwise if back else clockwise
        features[WALL_AHEAD + back] = min(orbit_to_wall(own.place, bearing, gap, way, field) / escape_angle, 1.5) / 1.5
        features[REACH_AHEAD + back] = abs(wave.factor_at(furthest_escape(wave, seen, way, field)))
    return wave


def orbit_to_wall(centre: Point, bearing: float, radius: float, clockwise: int, field: Point) -> float:
    """The angle that a tank can drive round a circle before it meets a wall."""
    least = math.pi
    for wall in range(4):
        gap = gap_to_wall(centre, field, wall) + 2  # so that a tank which touches the wall is not yet past it
        if gap < radius:
            least = min(least, ((wall * HALF_PI - bearing) * clockwise - math.acos(gap / radius)) % math.tau)
    return least


def furthest_escape(wave: Wave, target: State, clockwise: int, field: Point) -> Point:
    """Where the wave would catch a target that fled to one side."""
    tank, place, time = tank_at(target.place, target.heading, target.velocity, field), target.place, target.time
    while wave.radius(time + 1) < distance(wave.origin, place):
        if (time - target.time) % ROUGH_STEP == 0:
            steer(tank, along_walls(place, field, wave.bearing + clockwise * HALF_PI, clockwise), 100.0)
        tank.step()
        place, time = Point(tank.x, tank.y), time + 1
    return place
