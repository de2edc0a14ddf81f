"""Ace surfs the enemy's waves and learns its moves, as the champions of Robocode do.

Shared:    `wavefront`, `waves`, `features` and `track` follow each shot, and what its shooter saw as it aimed.
           `forecast` and `views` say where a wave will end, going by those before it.
Dodging:   `threats`, `shadows` and `movement`.
Shooting:  `gun` and `power`.
Until one enemy is left, `melee` does it all.
"""

import math

from tankyard import (
    BulletHitBulletEvent,
    BulletHitEvent,
    CompiledRobot,
    Graphics,
    HitByBulletEvent,
    HitRobotEvent,
    RobotDeathEvent,
    ScannedRobotEvent,
    rules,
)
from tankyard.samples.ace.forecast import chance_in
from tankyard.samples.ace.geometry import Point, direction, distance, project
from tankyard.samples.ace.gun import Gun
from tankyard.samples.ace.melee import Melee
from tankyard.samples.ace.movement import Movement
from tankyard.samples.ace.power import best_power
from tankyard.samples.ace.threats import Threats
from tankyard.samples.ace.track import Track
from tankyard.samples.ace.views import danger_forecaster, gun_forecaster
from tankyard.samples.ace.wavefront import Span
from tankyard.samples.ace.waves import Waves

LOST_AFTER = 20  # ticks. By then the radar has gone round twice


class Ace(CompiledRobot):
    """The champion: compiled, with wave surfing and nearest-neighbour guns."""

    wins: int = 0
    last_won: int = -1  # the round
    seen_at: int = -1

    def __init__(self) -> None:
        field, param = Point(float(self.battlefield_width), float(self.battlefield_height)), self.params.get
        self.me, self.enemy = Track(), Track()
        ours = Waves(self.me, self.enemy, field, self.gun_cooling_rate)
        theirs = Waves(self.enemy, self.me, field, self.gun_cooling_rate)
        dangers = danger_forecaster(theirs, float(param("dodge_learning", 0.06)), float(param("flattening", 0.03)))
        self.threats = Threats(theirs, dangers)
        self.movement = Movement(
            self.threats,
            distance=float(param("distance", 650)),
            retreat=float(param("retreat", 1.1)),
            crowding=float(param("crowding", 0.04)),
            second_wave=float(param("second_wave", 0.7)),
        )
        targets = gun_forecaster(ours, float(param("aim_learning", 0.03)))
        self.gun = Gun(ours, targets, self.movement, shelter=float(param("shelter", 1)))
        self.least_power = float(param("least_power", 0.1))
        self.melee = Melee(field)

    def start(self) -> None:
        self.set_colors("crimson", "white", "black", bullet="white", scan="crimson")
        self.set_adjust_gun_for_robot_turn(True)
        self.set_adjust_radar_for_gun_turn(True)
        self.forget_round()

    def forget_round(self) -> None:
        self.seen_at = -1
        self.me.states.clear()
        self.enemy.states.clear()
        self.melee.foes.clear()
        self.threats.start_round()
        self.gun.start_round()

    def tick(self) -> None:
        if not self.others and self.last_won < self.round_num:
            self.wins, self.last_won = self.wins + 1, self.round_num
            self.forget_round()  # or its lists would be copied to Python for the next `start`
        tank = self.predictor()
        self.set_turn_radar_right_radians(math.inf)
        if self.others == 1 and self.seen_at == self.time:
            self.duel(tank)
        elif self.others > 1 and len(self.melee.foes):
            self.melee.fight(self, tank)
        elif self.others and self.time - self.seen_at > LOST_AFTER:
            self.melee.search(self, tank)
        else:
            tank.distance_remaining = 0.0
        self.set_turn_right_radians(tank.turn_remaining_radians)
        self.set_ahead(tank.distance_remaining)
        self.threats.energy_change = 0.0

    def duel(self, tank: rules.Predictor) -> None:
        here, there = Point(self.x, self.y), self.enemy.ago(0).place
        turn = rules.normal_relative_angle(direction(here, there) - self.radar_heading_radians)
        self.set_turn_radar_right_radians(turn + math.copysign(math.atan2(30, distance(here, there)), turn))

        self.me.add(self.time, here, self.heading_radians, self.velocity, self.energy)
        self.gun.fire(self)
        self.threats.update()
        self.movement.drive(tank, self.time)

        moved = self.predictor()
        moved.turn_remaining_radians, moved.distance_remaining = tank.turn_remaining_radians, tank.distance_remaining
        moved.step()
        power = best_power(self.gun.waves, self.threats.waves, self.wins, self.round_num - self.wins, self.least_power)
        self.gun.aim(self, Point(moved.x, moved.y), power)

    def on_scanned_robot(self, event: ScannedRobotEvent) -> None:
        if event.is_sentry_robot:
            return
        if self.others > 1:
            self.melee.see(event)
        else:
            self.seen_at = self.time
            self.enemy.add(self.time, Point(event.x, event.y), event.heading_radians, event.velocity, event.energy)

    def on_hit_by_bullet(self, event: HitByBulletEvent) -> None:
        if self.others == 1:
            self.threats.energy_change += rules.bullet_hit_bonus(event.power)
            self.threats.find(event.bullet, self.time, True)

    def on_bullet_hit(self, event: BulletHitEvent) -> None:
        if self.others <= 1:
            self.threats.energy_change -= rules.bullet_damage(event.bullet.power)
            self.threats.end_shot(event.bullet, self.time)
            self.gun.waves.find(event.bullet, self.time, True)

    def on_bullet_hit_bullet(self, event: BulletHitBulletEvent) -> None:
        self.threats.end_shot(event.bullet, self.time)
        self.threats.find(event.hit_bullet, self.time, False)
        self.gun.waves.find(event.bullet, self.time, False)

    def on_hit_robot(self, event: HitRobotEvent) -> None:
        self.threats.energy_change -= rules.ROBOT_HIT_DAMAGE

    def on_robot_death(self, event: RobotDeathEvent) -> None:
        self.melee.forget(event.name, self.time)

    def on_paint(self, graphics: Graphics) -> None:
        """The waves that it is dodging. The larger a dot, the likelier the bullet is there."""
        for wave in self.threats.live if self.seen_at == self.time else ():
            for step in range(-20, 21):
                chance = chance_in(wave.chances, Span((step - 0.5) / 20, (step + 0.5) / 20))
                dot = project(wave.origin, wave.angle_of(step / 20), wave.radius(self.time))
                graphics.circle(dot.x, dot.y, 20 * math.sqrt(max(chance, 0)), "crimson", fill=True)
