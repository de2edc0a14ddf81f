"""Lesson: melee. Keep a map of everyone, stay out of the crowd, and shoot at whoever is nearest."""

import math

from tankyard import AdvancedRobot, RobotDeathEvent, ScannedRobotEvent, rules

MARGIN = 50  # how far it stays from the walls


class Brawler(AdvancedRobot):
    """Made for melee: keeps moving to the safest spot nearby, and picks on the nearest enemy."""

    def run(self) -> None:
        self.set_colors("sienna", "black", "khaki", bullet="khaki")
        self.set_adjust_gun_for_robot_turn(True)
        self.set_adjust_radar_for_gun_turn(True)
        self.enemies: dict[str, ScannedRobotEvent] = {}
        self.set_turn_radar_right(math.inf)  # no lock: a full turn every 8 ticks keeps the whole map fresh
        while True:
            if self.enemies:
                self.shoot(min(self.enemies.values(), key=lambda enemy: enemy.distance))
                if abs(self.distance_remaining) < 20:
                    self.drive_to(*min((self.spot_nearby() for _ in range(12)), key=self.risk))
            self.execute()

    def on_scanned_robot(self, event: ScannedRobotEvent) -> None:
        if not event.is_sentry_robot:
            self.enemies[event.name] = event

    def on_robot_death(self, event: RobotDeathEvent) -> None:
        self.enemies.pop(event.name, None)

    def spot_nearby(self) -> tuple[float, float]:
        direction, distance = self.random.uniform(0, math.tau), self.random.uniform(80, 180)
        x, y = self.x + distance * math.sin(direction), self.y + distance * math.cos(direction)
        margin = MARGIN + (self.sentry_border_size if self.num_sentries else 0)
        return (
            max(margin, min(x, self.battlefield_width - margin)),
            max(margin, min(y, self.battlefield_height - margin)),
        )

    def risk(self, spot: tuple[float, float]) -> float:
        """Strong enemies close by are bad, and so is driving straight at or away from one: that is an easy shot."""
        course = math.atan2(spot[0] - self.x, spot[1] - self.y)
        risk = 10 / (1 + math.dist(spot, (self.x, self.y)) ** 2)  # staying put is a risk too
        for enemy in self.enemies.values():
            in_line = abs(math.cos(course - math.atan2(enemy.x - self.x, enemy.y - self.y)))
            risk += (20 + enemy.energy) * (1 + in_line) / (1 + math.dist(spot, (enemy.x, enemy.y)) ** 2)
        return risk

    def drive_to(self, x: float, y: float) -> None:
        """A tank is as fast in reverse, so never turn by more than a quarter."""
        turn = rules.normal_relative_angle(math.atan2(x - self.x, y - self.y) - self.heading_radians)
        distance = math.dist((x, y), (self.x, self.y))
        if abs(turn) > math.pi / 2:
            turn, distance = turn - math.copysign(math.pi, turn), -distance
        self.set_turn_right_radians(turn)
        self.set_ahead(distance)

    def shoot(self, enemy: ScannedRobotEvent) -> None:
        # The last one alive scores most, so spend little on long shots, and no more than the kill takes.
        power = max(0.1, min(3, 500 / max(enemy.distance, 1), self.energy / 10, enemy.energy / 4))
        if abs(self.gun_turn_remaining) < 1 and self.energy > 1:
            self.set_fire(power)
        # The scan may be some ticks old, so count those as well as the bullet's flight.
        travel = enemy.velocity * (self.time - enemy.time + enemy.distance / rules.bullet_speed(power))
        x = rules.within_walls(enemy.x + travel * math.sin(enemy.heading_radians), self.battlefield_width)
        y = rules.within_walls(enemy.y + travel * math.cos(enemy.heading_radians), self.battlefield_height)
        self.set_turn_gun_to_radians(math.atan2(x - self.x, y - self.y))
