"""Lesson: turning body, gun and radar each on its own, and locking the radar on a target."""

import math

from tankyard import AdvancedRobot, ScannedRobotEvent, normal_relative_angle_degrees

RANGE = 150  # how close it likes to be


class Hunter(AdvancedRobot):
    """Locks its radar on one enemy, follows it, and shoots straight at it."""

    def run(self) -> None:
        self.set_colors("forestgreen", "darkolivegreen", "palegreen", bullet="lime", scan="lime")
        self.set_adjust_gun_for_robot_turn(True)
        self.set_adjust_radar_for_gun_turn(True)
        self.target: str | None = None
        while True:
            # While the lock holds, the handler keeps replacing this turn, so the call does not return.
            self.turn_radar_right(math.inf)
            self.target = None  # the radar has come to rest without seeing it: take whoever is seen next

    def on_scanned_robot(self, event: ScannedRobotEvent) -> None:
        if event.is_sentry_robot or self.target not in (None, event.name):
            return
        self.target = event.name
        direction = self.heading + event.bearing

        # A radar sees only what it sweeps over. Swinging it a little past the target crosses it in every tick.
        radar_turn = normal_relative_angle_degrees(direction - self.radar_heading)
        self.set_turn_radar_right(radar_turn + math.copysign(15, radar_turn))

        self.set_turn_to(direction)
        self.set_ahead(event.distance - RANGE)

        self.set_turn_gun_to(direction)
        if abs(self.gun_turn_remaining) < 5:  # a shot leaves before the gun turns, so wait until it is on target
            self.set_fire(3 if event.distance < 2 * RANGE else 1)
