"""Lesson: waves. You cannot see a bullet, but you can tell when it was fired and how fast it flies.

So it is somewhere on a growing circle: a wave. A place on a wave is given as a guess factor: 0 is straight at the
target, 1 as far ahead as the target could drive before the wave arrives, and -1 as far back. Surfer tallies the guess
factors at which it is hit, and drives to where the tally is lowest. Its gun does the reverse: it tallies those at
which its own waves reach the enemy, and shoots where the tally is highest.
"""

import math
from dataclasses import dataclass
from math import acos, atan2, cos, hypot, sin

from tankyard import (
    AdvancedRobot,
    Bullet,
    BulletHitBulletEvent,
    BulletHitEvent,
    Graphics,
    HitByBulletEvent,
    HitRobotEvent,
    ScannedRobotEvent,
    rules,
)
from tankyard.rules import HALF_PI, HALF_TANK, PI, normal_relative_angle

BINS = 31  # a tally has this many bins, for the guess factors from -1 to 1
MIDDLE = BINS // 2
# A tank is wider than a bin, so what is added to one bin spills over to its neighbours.
BUMPS = tuple(tuple(1 / (1 + ((other - peak) / 2) ** 2) for other in range(BINS)) for peak in range(BINS))
MARGIN = 22.0  # from the tank's centre to a wall; at 18 they would touch
STRIDE = 2  # when it looks ahead, it steers and weighs a stop once in this many ticks

Tally = list[float]
Order = tuple[float, float]  # for one tick: the turn and the distance


@dataclass(slots=True)
class Tuning:
    """The numbers to experiment with: `Entrant("Surfer", params={"distance": 400})`."""

    distance: float = 500.0  # how far from the enemy it likes to be
    retreat: float = 1.2  # how steeply it slants away from an enemy that is nearer than that
    wall_stick: float = 120.0  # how far ahead it looks for walls
    power: float = 2.0  # of a shot at long range
    close_range: float = 250.0  # nearer than this, it shoots at full power
    dodge_decay: float = 0.85  # the weight that older hits keep after each new one
    aim_decay: float = 0.98  # the same for the gun's tallies


@dataclass(slots=True)
class Wave:
    x: float
    y: float
    time: int  # when its radius was 0
    speed: float
    direction: float  # to the target, when the shooter aimed
    side: int  # 1 if the target was going clockwise around the shooter, or else -1
    tallies: list[Tally]  # for situations like this one, from the vaguest likeness to the closest

    def bin_width(self) -> float:
        """As an angle, which is negative if the target was going anticlockwise."""
        return self.side * math.asin(rules.MAX_VELOCITY / self.speed) / MIDDLE

    def bin_at(self, x: float, y: float) -> int:
        offset = normal_relative_angle(atan2(x - self.x, y - self.y) - self.direction)
        return max(0, min(MIDDLE + round(offset / self.bin_width()), BINS - 1))

    def direction_of(self, place: float) -> float:
        return self.direction + (place - MIDDLE) * self.bin_width()

    def gap_to(self, x: float, y: float, time: int) -> float:
        """How far the wave still has to go."""
        return hypot(x - self.x, y - self.y) - self.speed * (time - self.time)

    def learn(self, x: float, y: float, decay: float) -> None:
        bump = BUMPS[self.bin_at(x, y)]
        for tally in self.tallies:
            tally[:] = [old * decay + new for old, new in zip(tally, bump, strict=True)]

    def odds(self) -> Tally:
        """The tallies in one. The closer the likeness, the more it counts."""
        return [vague + 5 * fair + 25 * close for vague, fair, close in zip(*self.tallies, strict=True)]


class Surfer(AdvancedRobot):
    """A duellist: dodges by wave surfing, and aims with guess factors."""

    def run(self) -> None:
        self.set_colors("teal", "white", "aquamarine", bullet="aquamarine", scan="aquamarine")
        self.set_adjust_gun_for_robot_turn(True)
        self.set_adjust_radar_for_gun_turn(True)
        self.tuning = Tuning(**self.params)
        margin = MARGIN + (self.sentry_border_size if self.num_sentries else 0)
        self.bounds = margin, self.battlefield_width - margin, self.battlefield_height - margin
        self.aiming_heat = 3.5 * self.gun_cooling_rate  # three ticks are enough to bring the gun round
        self.side = self.enemy_side = 1  # which way each goes around the other
        while True:
            self.enemy: ScannedRobotEvent | None = None
            self.enemy_energy = 0.0
            self.steady_since = self.time  # when the enemy last changed speed
            self.past: list[tuple[float, float, float]] = []  # what the enemy saw of us in the last two ticks
            self.incoming: list[Wave] = []
            self.outgoing: list[Wave] = []
            self.aimed: Wave | None = None  # the shot that the gun is turning for
            self.surfed: Wave | None = None
            self.plan: list[Order] = []  # the orders that dodge it, last first
            self.turn_radar_right(math.inf)  # returns only when the lock is lost, as when the enemy dies

    def on_scanned_robot(self, event: ScannedRobotEvent) -> None:
        last = self.enemy or event
        if event.is_sentry_robot or event.name != last.name:
            return
        heading = self.heading_radians
        direction = heading + event.bearing_radians
        radar_turn = normal_relative_angle(direction - self.radar_heading_radians)
        self.set_turn_radar_right_radians(radar_turn + math.copysign(0.25, radar_turn))

        # A shot shows as a small drop in the enemy's energy, unless that came with a dead stop against a wall.
        drop = self.enemy_energy - event.energy
        if 0.09 < drop < 3.01 and len(self.past) == 2 and abs(last.velocity - event.velocity) < 2.01:
            self.notice_shot(last, drop)
        if event.velocity != last.velocity:
            self.steady_since = event.time
        self.enemy, self.enemy_energy = event, event.energy
        across = self.velocity * sin(event.bearing_radians)  # the part of our velocity that crosses its line of fire
        self.past = [*self.past[-1:], (direction + PI, across, event.distance)]

        self.move(event)
        self.shoot(event, direction)

    def tallies(self, purpose: str, name: str, *situation: int) -> list[Tally]:
        """Tallies for ever more of the situation. They are kept in `memory`, so each round builds on the last."""
        keys = [(purpose, name, *situation[:known]) for known in (0, 2, len(situation))]
        memory = self.memory
        for key in keys:
            if key not in memory:  # until it knows better, it takes straight at the target to be likeliest
                memory[key] = [0.01 * share for share in BUMPS[MIDDLE]]
        return [memory[key] for key in keys]

    # Dodging

    def notice_shot(self, shooter: ScannedRobotEvent, power: float) -> None:
        """The bullet left from where the enemy stood a tick ago, and was aimed a tick before that."""
        direction, across, distance = self.past[0]
        side = self.side if abs(across) < 0.1 else 1 if across > 0 else -1
        braking = round((abs(across) - abs(self.past[1][1])) / 2)
        tallies = self.tallies("dodge", shooter.name, round(abs(across) / 3), int(distance / 300), braking)
        wave = Wave(shooter.x, shooter.y, self.time - 1, rules.bullet_speed(power), direction, side, tallies)
        self.incoming.append(wave)

    def move(self, enemy: ScannedRobotEvent) -> None:
        x, y, time = self.x, self.y, enemy.time
        if self.surfed and self.surfed.gap_to(x, y, time) < 0:  # it has passed
            self.forget(self.surfed)
        if not self.surfed and self.incoming:
            # Looking ahead is the costly part. But it is exact, so once for each wave is enough.
            wave = self.surfed = min(self.incoming, key=lambda wave: wave.gap_to(x, y, time) / wave.speed)
            odds = wave.odds()
            _, self.plan, self.side = min(self.dodge(wave, odds, side, enemy) for side in (1, -1))
        if self.surfed:
            turn, distance = self.plan.pop() if self.plan else (0.0, 0.0)
        else:
            course = self.course(x, y, enemy, self.side)
            if cos(course - atan2(enemy.x - x, enemy.y - y)) > 0.6:  # a wall is steering it into the enemy
                self.side = -self.side
            turn, distance = order_for(course, self.heading_radians)
        self.set_turn_right_radians(turn)
        self.set_ahead(distance)

    def dodge(self, wave: Wave, odds: Tally, side: int, enemy: ScannedRobotEvent) -> tuple[float, list[Order], int]:
        """Drive a copy of the tank one way until the wave arrives. Return the danger and plan of the best stop."""
        tank = self.predictor()
        orders: list[Order] = []
        least, stop_after = math.inf, 0
        while True:
            x, y, heading = tank.x, tank.y, tank.heading_radians
            order = order_for(self.course(x, y, enemy, side), heading)
            arrived = wave.gap_to(x, y, enemy.time + len(orders)) < HALF_TANK + wave.speed
            if not arrived:  # where it would come to rest, if it braked now
                roll = math.copysign(rules.braking_distance(tank.velocity), tank.velocity)
                x, y = x + roll * sin(heading), y + roll * cos(heading)
            danger = odds[wave.bin_at(x, y)] / (1 + hypot(x - enemy.x, y - enemy.y)) ** 2
            if arrived and danger < least:  # the best is not to stop at all, but to drive on while the wave goes by
                return danger, [order] * 4 + orders[::-1], side
            if arrived:
                return least, orders[:stop_after][::-1], side
            if danger < least:
                least, stop_after = danger, len(orders)
            tank.turn_remaining_radians, tank.distance_remaining = order
            for _ in range(STRIDE):
                orders.append((tank.turn_remaining_radians, tank.distance_remaining))
                tank.step()

    def course(self, x: float, y: float, enemy: ScannedRobotEvent, side: int) -> float:
        """The direction that circles the enemy, slants toward the distance that it likes, and bends along walls."""
        tuning, (low, right, top) = self.tuning, self.bounds
        across, up = x - enemy.x, y - enemy.y
        slant = tuning.retreat * (1 - hypot(across, up) / tuning.distance)
        course = atan2(across, up) + side * (HALF_PI - (slant if slant > -0.3 else -0.3))
        stick = tuning.wall_stick
        for _ in range(2):  # in a corner, bending away from one wall leads to the next
            tip_x, tip_y = x + stick * sin(course), y + stick * cos(course)
            if tip_y > top:
                wall, room = 0.0, top - y
            elif tip_x > right:
                wall, room = HALF_PI, right - x
            elif tip_y < low:
                wall, room = PI, y - low
            elif tip_x < low:
                wall, room = -HALF_PI, x - low
            else:
                break
            course = wall + side * (acos(max(-1.0, min(room / stick, 1.0))) + 0.001)
        return course

    def forget(self, wave: Wave) -> None:
        self.incoming.remove(wave)
        self.surfed = None  # plan afresh

    def learn_from(self, bullet: Bullet) -> None:
        """A bullet has shown itself, so now we know where on its wave it was."""
        for wave in self.incoming:
            if abs(wave.speed - bullet.velocity) < 0.1 and abs(wave.gap_to(bullet.x, bullet.y, self.time)) < 50:
                wave.learn(bullet.x, bullet.y, self.tuning.dodge_decay)
                self.forget(wave)
                return

    def on_hit_by_bullet(self, event: HitByBulletEvent) -> None:
        if self.enemy and event.name == self.enemy.name:
            self.enemy_energy += rules.bullet_hit_bonus(event.power)
            self.learn_from(event.bullet)
        self.count("hits taken")

    def on_bullet_hit_bullet(self, event: BulletHitBulletEvent) -> None:
        self.learn_from(event.hit_bullet)

    def on_hit_robot(self, event: HitRobotEvent) -> None:
        if self.enemy and event.name == self.enemy.name:
            self.enemy_energy -= rules.ROBOT_HIT_DAMAGE
        self.surfed = None  # the one thing that a predictor cannot foresee

    # Aiming

    def shoot(self, enemy: ScannedRobotEvent, direction: float) -> None:
        if self.outgoing and self.outgoing[0].gap_to(enemy.x, enemy.y, enemy.time) < HALF_TANK:
            self.outgoing.pop(0).learn(enemy.x, enemy.y, self.tuning.aim_decay)
        heat = self.gun_heat
        if heat > self.aiming_heat:
            return
        tuning = self.tuning
        # Most long shots miss, so it spends less on them as its energy runs down.
        power = 3.0 if enemy.distance < tuning.close_range else min(tuning.power, self.energy / 25)
        power = rules.bullet_power(min(power, enemy.energy / 4), 3)  # no more than the kill takes
        wave = self.aimed
        if wave and heat == 0 and abs(self.gun_turn_remaining) < 1 and self.energy > power:
            self.set_fire(power)
            wave.x, wave.y, wave.time, wave.speed = self.x, self.y, enemy.time, rules.bullet_speed(power)
            self.outgoing.append(wave)
            self.aimed = None
            self.count("shots")
        elif heat > self.aiming_heat / 3:
            self.set_turn_gun_to_radians(direction)
        else:
            self.aim(enemy, direction, rules.bullet_speed(power))

    def aim(self, enemy: ScannedRobotEvent, direction: float, speed: float) -> None:
        across = enemy.velocity * sin(enemy.heading_radians - direction)
        if abs(across) > 0.1:
            self.enemy_side = 1 if across > 0 else -1
        closing = -enemy.velocity * cos(enemy.heading_radians - direction)
        steady = min((enemy.time - self.steady_since) // 10, 2)
        situation = round(abs(across) / 2), round(closing / 5), int(enemy.distance / 200), steady
        tallies = self.tallies("aim", enemy.name, *situation)
        wave = self.aimed = Wave(self.x, self.y, enemy.time, speed, direction, self.enemy_side, tallies)
        odds = wave.odds()
        self.set_turn_gun_to_radians(wave.direction_of(odds.index(max(odds)) if enemy.energy else MIDDLE))

    def on_bullet_hit(self, event: BulletHitEvent) -> None:
        if self.enemy and event.name == self.enemy.name:
            self.enemy_energy -= rules.bullet_damage(event.bullet.power)
        self.count("hits")

    # Showing

    def count(self, what: str) -> None:
        """Keep a count through the battle, and show it beside the tank's state in the viewer."""
        self.memory[what] = self.memory.get(what, 0) + 1
        self.set_debug_property(what, self.memory[what])

    def on_paint(self, graphics: Graphics) -> None:
        """The enemy's waves go from green where it feels safe to red where it expects the bullet. Its own are blue."""
        for wave in self.incoming:
            radius, odds = wave.speed * (self.time - wave.time), wave.odds()
            worst, extent = max(odds), math.degrees(wave.bin_width())
            for place, danger in enumerate(odds):
                red = round(255 * danger / worst)
                start = math.degrees(wave.direction_of(place)) - abs(extent) / 2
                width = 4 if wave is self.surfed else 2
                graphics.arc(wave.x, wave.y, radius, start, abs(extent), (red, 255 - red, 60), width)
        for wave in self.outgoing:
            radius, reach = wave.speed * (self.time - wave.time), math.degrees(abs(wave.bin_width())) * MIDDLE
            graphics.arc(wave.x, wave.y, radius, math.degrees(wave.direction) - reach, 2 * reach, "#87cefa60")


def order_for(course: float, heading: float) -> Order:
    """Full speed along a course: in reverse, if that takes less turning."""
    turn = (course - heading + HALF_PI) % math.tau - HALF_PI
    return (turn, 100.0) if turn < HALF_PI else (turn - PI, -100.0)
