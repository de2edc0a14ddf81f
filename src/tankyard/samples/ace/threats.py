"""The enemy's shots: noticing them, and working out where each is dangerous."""

import numpy as np

from tankyard import Bullet, rules
from tankyard.samples.ace.forecast import BINS, Forecaster, shade
from tankyard.samples.ace.geometry import Point, distance, gap_to_wall, inside, project
from tankyard.samples.ace.shadows import Shot, shadows_of
from tankyard.samples.ace.wavefront import Span, Wave
from tankyard.samples.ace.waves import Waves

DEPTH = 12_000
SHOTS_KEPT = 16


class Threats:
    shots: list[Shot]  # our own latest, for their shadows
    live: list[Wave]  # those that can still hit us, soonest first

    def __init__(self, waves: Waves, forecaster: Forecaster) -> None:
        self.waves, self.forecaster = waves, forecaster
        self.shots, self.live = [], []
        self.energy_change = 0.0  # what the enemy has gained in this tick, for reasons that we know of
        self.has_news = False

    def start_round(self) -> None:
        self.waves.start_round()
        self.shots.clear()
        self.live.clear()

    def update(self) -> None:
        waves, me, enemy = self.waves, self.waves.target.ago(0), self.waves.shooter.ago(0)
        if len(waves.shooter.states) > 2:  # a shot that shows now was fired in the last tick, and aimed before that
            power = self.power_fired()
            wave = waves.aimed(2, waves.shooter.ago(1).place, power if power else waves.power)
            waves.send(wave, power > 0)
            if power:
                self.forecaster.consult(wave, DEPTH)
                self.has_news = True
        for wave in waves.advance():
            if wave.has_bullet:  # it was not where we were, nor in a shadow
                outcome = self.unshaded(wave)
                shade(outcome, wave.covered, -1.0)
                self.forecaster.learn(wave, outcome)

        known = len(self.live)
        self.live.clear()
        for wave in waves.flying:
            if wave.has_bullet and not wave.has_passed(me.place, me.time):
                rank, left = 0, ticks_left(wave, me.place, me.time)
                while rank < len(self.live) and ticks_left(self.live[rank], me.place, me.time) < left:
                    rank += 1
                self.live.insert(rank, wave)
        if len(self.live) < 2 and 0 <= me.time + 1 - waves.cool_at < 4 and enemy.energy > 0:
            # A gun-heat wave: its gun is ready, so dodge before the shot shows.
            ago = 0 if me.time < waves.cool_at else 1
            origin = inside(project(enemy.place, enemy.heading, enemy.velocity * (1 - ago)), waves.field)
            self.live.append(waves.aimed(ago, origin, waves.power))
            self.forecaster.consult(self.live[-1], DEPTH // 8)
            self.has_news = True
        self.has_news = self.has_news or len(self.live) != known
        if self.has_news:
            for wave in self.live:
                self.forecaster.blend(wave, self.unshaded(wave))

    def power_fired(self) -> float:
        """Bullets cannot be seen, but they cost energy. It is 0 if the enemy has not just fired."""
        now, before = self.waves.shooter.ago(0), self.waves.shooter.ago(1)
        drop = before.energy + self.energy_change - now.energy
        if now.velocity == 0 and abs(before.velocity) > 2:
            for wall in range(4):
                if gap_to_wall(now.place, self.waves.field, wall) < 0:
                    if before.time < self.waves.cool_at:
                        return 0.0
                    drop -= rules.wall_hit_damage(min(abs(before.velocity) + 1, rules.MAX_VELOCITY))
                    break
        is_possible = before.time >= self.waves.cool_at - 1 or drop > 0.11  # idleness costs 0.1 in every tick
        return min(drop, rules.MAX_BULLET_POWER) if 0.01 < drop < 3.01 and is_possible else 0.0

    def unshaded(self, wave: Wave) -> np.ndarray:
        """The part of each bin in which a bullet would get past ours."""
        bins = np.ones(BINS)
        for shot in self.shots:
            for shadow in shadows_of(shot, wave):
                shade(bins, shadow.span, -shadow.certainty)
        return bins

    def add_shot(self, shot: Shot) -> None:
        self.shots.append(shot)
        if len(self.shots) > SHOTS_KEPT:
            self.shots.pop(0)
        self.has_news = True

    def end_shot(self, bullet: Bullet, time: int) -> None:
        for shot in self.shots:
            if abs(rules.normal_relative_angle(shot.heading - bullet.heading_radians)) < 1e-9:
                shot.last_tick = min(shot.last_tick, time - 1)
                self.has_news = True

    def find(self, bullet: Bullet, time: int, has_hit: bool) -> None:
        """Learn from an enemy's bullet, which has hit us or one of ours."""
        found = self.waves.find(bullet, time, has_hit)
        if found is not None:
            factor, outcome = found.factor_of(bullet.heading_radians), np.zeros(BINS)
            shade(outcome, Span(factor - 0.01, factor + 0.01), 1.0)
            self.forecaster.learn(found, outcome)
            for wave in self.waves.flying:
                if wave.has_bullet:
                    self.forecaster.consult(wave, DEPTH)
            self.has_news = True


def ticks_left(wave: Wave, place: Point, time: int) -> float:
    return (distance(wave.origin, place) - wave.radius(time)) / wave.speed
