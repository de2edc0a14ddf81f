"""Orbiter as a `CompiledRobot`. It plays the very same battles."""

import math

from tankyard import CompiledRobot, normal_relative_angle


class CompiledOrbiter(CompiledRobot):
    direction: int = 1

    def start(self):
        self.direction = 1
        self.set_adjust_gun_for_robot_turn(True)
        self.set_adjust_radar_for_gun_turn(True)

    def tick(self):
        if self.radar_turn_remaining_radians == 0:
            self.set_turn_radar_right_radians(math.inf)
        if self.time % 37 == 0:
            self.direction = -self.direction
        self.set_ahead(100 * self.direction)

    def on_scanned_robot(self, event):
        toward = self.heading_radians + event.bearing_radians
        lead = math.asin(event.velocity * math.sin(event.heading_radians - toward) / 14)
        self.set_turn_radar_right_radians(2 * normal_relative_angle(toward - self.radar_heading_radians))
        self.set_turn_gun_right_radians(normal_relative_angle(toward + lead - self.gun_heading_radians))
        self.set_turn_right_radians(normal_relative_angle(event.bearing_radians + math.pi / 2))
        self.set_fire(2)

    def on_hit_wall(self, event):
        self.direction = -self.direction
