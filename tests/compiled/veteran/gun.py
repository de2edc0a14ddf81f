from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from geometry import BINS, WEIGHTS, Point, clamp

from tankyard import Bullet, normal_relative_angle, rules


@dataclass
class Wave:
    origin: Point
    bearing: float
    speed: float
    fired: int
    features: np.ndarray
    bullet: Bullet | None = None

    def radius(self, time):
        return (time - self.fired) * self.speed


class Gun:
    waves: list[Wave]
    NEIGHBOURS = 5

    def __init__(self, robot):
        self.robot = robot
        self.waves = []
        self.seen = np.zeros((500, 3))
        self.factors = np.zeros(500)
        self.visits = np.zeros(BINS)
        self.count = 0

    def learn(self, enemy: Point):
        for wave in [each for each in self.waves if each.radius(self.robot.time) > each.origin.distance(enemy)]:
            angle = math.atan2(enemy.x - wave.origin.x, enemy.y - wave.origin.y)
            factor = clamp(normal_relative_angle(angle - wave.bearing) / math.asin(8 / wave.speed), -1, 1)
            self.seen[self.count % 500] = wave.features
            self.factors[self.count % 500] = factor
            self.count += 1
            self.visits *= 0.99
            self.visits[round((factor + 1) / 2 * (BINS - 1))] += 1
            self.waves.remove(wave)

    def guess(self, features):
        known = min(self.count, len(self.factors))
        if known < self.NEIGHBOURS:
            return int(np.argmax(self.visits)) / BINS
        distances = np.empty(known)
        for row in range(known):
            distances[row] = sum((self.seen[row, k] - features[k]) ** 2 * WEIGHTS[k] for k in range(3)) + row * 1e-9
        total = 0.0
        for row in np.argsort(distances)[: self.NEIGHBOURS]:
            total += self.factors[row]
        return total / self.NEIGHBOURS

    def aim(self, event, power):
        robot = self.robot
        bearing = robot.heading_radians + event.bearing_radians
        self.learn(Point(event.x, event.y))
        features = np.array([event.distance / 800, event.velocity / 8, robot.gun_heat])
        speed = rules.bullet_speed(power)
        robot.set_turn_gun_to_radians(bearing + self.guess(features) * math.asin(8 / speed))
        bullet = robot.set_fire(power)
        if bullet:
            self.waves.append(Wave(Point(robot.x, robot.y), bearing, speed, robot.time, features, bullet=bullet))
