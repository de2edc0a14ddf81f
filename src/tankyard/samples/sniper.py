"""Lesson: leading a shot. A bullet takes time to arrive, so aim at where the target will be by then."""

import math

from tankyard import AdvancedRobot, HitWallEvent, ScannedRobotEvent, normal_relative_angle, rules

RANGE = 400  # how far away it likes to be


class Sniper(AdvancedRobot):
    """Keeps its distance, and leads its shots at targets that drive straight or in circles."""

    def run(self) -> None:
        self.set_colors("darkslategray", "silver", "tomato", bullet="tomato", scan="tomato")
        self.set_adjust_gun_for_robot_turn(True)
        self.set_adjust_radar_for_gun_turn(True)
        self.direction = 1
        self.last_scan: ScannedRobotEvent | None = None
        while True:
            self.turn_radar_right(math.inf)  # Hunter explains this radar lock
            self.last_scan = None

    def on_scanned_robot(self, event: ScannedRobotEvent) -> None:
        last = self.last_scan or event
        if event.is_sentry_robot or event.name != last.name:
            return
        self.last_scan = event
        direction = self.heading_radians + event.bearing_radians
        radar_turn = normal_relative_angle(direction - self.radar_heading_radians)
        self.set_turn_radar_right_radians(radar_turn + math.copysign(0.25, radar_turn))

        # Drive side-on to the enemy, slanting away if it is close, in runs of random length.
        self.set_turn_right(event.bearing + 90 + self.direction * (15 if event.distance < RANGE else -15))
        if self.distance_remaining == 0:
            self.direction = -self.direction
            self.set_ahead(self.direction * self.random.uniform(60, 260))

        if self.gun_heat > 3 * self.gun_cooling_rate:  # no need to work out the lead until the gun is nearly cool
            self.set_turn_gun_to_radians(direction)
            return
        power = 3 if event.distance < 200 else 2
        if self.gun_turn_remaining == 0 and self.energy > power:  # the gun has reached the last tick's aim
            self.set_fire(power)
        turn_rate = normal_relative_angle(event.heading_radians - last.heading_radians) / max(1, event.time - last.time)
        self.set_turn_gun_to_radians(self.lead(event, turn_rate, rules.bullet_speed(power)))

    def lead(self, target: ScannedRobotEvent, turn_rate: float, bullet_speed: float) -> float:
        """Play the target's move forward, tick by tick, until a bullet could have reached it."""
        here = self.x, self.y
        x, y, heading = target.x, target.y, target.heading_radians
        flown = -bullet_speed  # the shot leaves a tick from now
        while flown < math.dist(here, (x, y)):
            flown += bullet_speed
            heading += turn_rate
            x += target.velocity * math.sin(heading)
            y += target.velocity * math.cos(heading)
        x, y = rules.within_walls(x, self.battlefield_width), rules.within_walls(y, self.battlefield_height)
        return math.atan2(x - self.x, y - self.y)

    def on_hit_wall(self, event: HitWallEvent) -> None:
        self.direction = -self.direction
        self.set_ahead(self.direction * 200)
