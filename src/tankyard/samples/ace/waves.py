"""All the waves that one tank sends at the other: one in every tick, real or not."""

import math

from tankyard import Bullet, rules
from tankyard.rules import HALF_TANK
from tankyard.samples.ace.features import GUN_PHASE, UNREAL, make_wave
from tankyard.samples.ace.forecast import Log
from tankyard.samples.ace.geometry import Point, distance
from tankyard.samples.ace.track import Track
from tankyard.samples.ace.wavefront import Wave


def luck(gap: float, power: float) -> float:
    """The chance that a shot in a random direction hits."""
    return min(1.0, HALF_TANK / max(gap, 1.0) / math.asin(rules.MAX_VELOCITY / rules.bullet_speed(power)))


class Waves:
    flying: list[Wave]

    def __init__(self, shooter: Track, target: Track, field: Point, cooling_rate: float) -> None:
        self.shooter, self.target, self.field, self.cooling_rate = shooter, target, field, cooling_rate
        self.flying = []
        self.visits = Log(30_000)  # where the target was as each wave passed
        self.real_visits = Log(4000)
        self.bullets = Log(2000)  # where bullets were found, by hitting the target or another bullet
        self.power = 2.0  # of the last shot
        self.fired_at = self.cool_at = 0
        self.hits, self.lucky_hits = 1.2, 1.0  # how many there were, and how many random shots would have made
        self.damage = 0.0

    def start_round(self) -> None:
        self.flying.clear()
        self.fired_at, self.cool_at = 0, math.ceil(rules.START_GUN_HEAT / self.cooling_rate)

    def aimed(self, ago: int, origin: Point, power: float) -> Wave:
        return make_wave(self.shooter, self.target, ago, origin, power, self.field)

    def send(self, wave: Wave, is_real: bool) -> None:
        wave.is_real = wave.has_bullet = is_real
        if is_real:
            self.power, self.fired_at = wave.power, wave.fired
            self.cool_at = wave.fired + math.ceil(rules.gun_heat(wave.power) / self.cooling_rate - 1e-9)
        else:
            wave.features[UNREAL] = 1.0
            wave.features[GUN_PHASE] = min(wave.fired - self.fired_at, abs(self.cool_at - wave.fired), 8) / 8
        self.flying.append(wave)

    def advance(self) -> list[Wave]:
        """Log the waves that have now passed the target, and return the real ones among them."""
        now, index = self.target.ago(0), 0
        passed = self.flying[:0]
        while index < len(self.flying):
            wave = self.flying[index]
            wave.covered = wave.cover(wave.covered, now.place, now.time)
            index += 1
            if wave.has_passed(now.place, now.time - 1):  # a tick late, so that a hit on its last step is known
                index -= 1
                self.flying.pop(index)
                if wave.covered.low < wave.covered.high:
                    factor = (wave.covered.low + wave.covered.high) / 2
                    self.visits.add(wave, factor)
                    if wave.is_real:
                        self.real_visits.add(wave, factor)
                        self.lucky_hits += luck(distance(wave.origin, now.place), wave.power)
                        passed.append(wave)
        return passed

    def find(self, bullet: Bullet, time: int, has_hit: bool) -> Wave | None:
        """Note where a bullet has ended, and return its wave."""
        if has_hit:
            self.hits += 1
            self.damage += rules.bullet_damage(bullet.power)
        for wave in self.flying:
            off = distance(wave.origin, Point(bullet.x, bullet.y)) - wave.radius(time)
            if wave.has_bullet and abs(off) < 3 * wave.speed:
                self.bullets.add(wave, wave.factor_of(bullet.heading_radians))
                wave.has_bullet = False
                return wave
        return None

    def hit_rate(self, gap: float, power: float) -> float:
        return min(0.95, self.hits / self.lucky_hits * luck(gap, power))
