"""A guess-factor gun: it fires where the enemy is most likely to be, or nearly so and where the bullet shelters us."""

import math

import numpy as np

from tankyard import CompiledRobot
from tankyard.rules import HALF_TANK
from tankyard.samples.ace.forecast import BINS, Forecaster, chance_in, shade
from tankyard.samples.ace.geometry import Point, direction, distance
from tankyard.samples.ace.movement import Movement, worth
from tankyard.samples.ace.shadows import Shot
from tankyard.samples.ace.wavefront import Span, Wave
from tankyard.samples.ace.waves import Waves

DEPTH = 30_000
AIMS = 50  # to each side


class Gun:
    aimed: list[Wave]  # the one that the gun is turning for, which leaves in the next tick

    def __init__(self, waves: Waves, forecaster: Forecaster, movement: Movement, shelter: float) -> None:
        self.waves, self.forecaster, self.movement, self.shelter = waves, forecaster, movement, shelter
        self.aimed = []
        self.is_aimed = False

    def start_round(self) -> None:
        self.waves.start_round()
        self.aimed = []

    def fire(self, robot: CompiledRobot) -> None:
        """Send the wave that was aimed in the last tick, with a bullet if the gun is ready."""
        if len(self.aimed) and self.aimed[0].fired == robot.time:
            wave = self.aimed[0]
            wave.origin = Point(robot.x, robot.y)
            is_on_target = self.is_aimed and abs(robot.gun_turn_remaining) < 0.5
            is_real = is_on_target and robot.gun_heat == 0 and robot.energy > wave.power + 0.05
            self.waves.send(wave, is_real)
            if is_real:
                robot.set_fire(wave.power)
                shot = Shot(wave.origin, robot.gun_heading_radians, wave.speed, wave.fired, wave.fired + 1000)
                self.movement.threats.add_shot(shot)
        for passed in self.waves.advance():
            outcome = np.zeros(BINS)
            shade(outcome, passed.covered, 1.0)
            self.forecaster.learn(passed, outcome)

    def aim(self, robot: CompiledRobot, origin: Point, power: float) -> None:
        """Turn the gun for a shot from where the tank will be in the next tick."""
        wave = self.waves.aimed(0, origin, power)
        self.aimed = [wave]
        angle = wave.bearing = direction(origin, self.waves.target.ago(0).place)
        ticks_to_cool = robot.gun_heat / robot.gun_cooling_rate
        self.is_aimed = False
        if ticks_to_cool < 2.001 and robot.energy > power + 0.05:
            self.is_aimed = ticks_to_cool < 1.001  # before that, a rough guess gets the gun near enough
            self.forecaster.consult(wave, DEPTH if self.is_aimed else DEPTH // 30)
            self.forecaster.blend(wave, np.ones(BINS))
            angle = self.best_angle(wave, robot.random.random() - 0.5)
        robot.set_turn_gun_to_radians(angle)

    def best_angle(self, wave: Wave, jitter: float) -> float:
        """The jitter is for enemies that shoot down any bullet whose exact direction they can foresee."""
        enemy = self.waves.target.ago(0)
        if enemy.energy == 0:
            return wave.bearing
        half = 1.1 * HALF_TANK / max(distance(wave.origin, enemy.place), 1.0) / abs(wave.escape_angle)
        best, most = wave.bearing, -math.inf
        for step in range(-AIMS, AIMS + 1):
            factor = (step + jitter) / AIMS
            value = chance_in(wave.chances, Span(factor - half, factor + half)) * worth(wave.power)
            shot = Shot(wave.origin, wave.angle_of(factor), wave.speed, wave.fired, wave.fired + 1000)
            value += self.shelter * self.movement.shelter_from(shot)
            if value > most:
                best, most = shot.heading, value
        return best
