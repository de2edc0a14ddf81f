"""Lesson: an `AdvancedRobot` gives orders with `set_` calls, and they are all carried out together."""

import math

from tankyard import AdvancedRobot, HitRobotEvent, HitWallEvent, ScannedRobotEvent


class Spinner(AdvancedRobot):
    """Drives in circles, and fires hard whenever its gun swings past someone."""

    def run(self) -> None:
        self.set_colors("mediumorchid", "indigo", "plum", bullet="violet")
        self.direction = 1
        self.set_max_velocity(6)  # a slower tank turns more tightly
        while True:
            self.set_ahead(self.direction * math.inf)  # only an order: nothing moves yet
            self.turn_right(360)  # a blocking call lets ticks pass, so now it drives and turns at once

    def on_scanned_robot(self, event: ScannedRobotEvent) -> None:
        # Unlike `fire`, this takes no tick of its own.
        self.set_fire(3 if event.distance < 300 else 2)

    def on_hit_wall(self, event: HitWallEvent) -> None:
        self.reverse()

    def on_hit_robot(self, event: HitRobotEvent) -> None:
        if event.is_my_fault:
            self.reverse()

    def reverse(self) -> None:
        """A collision ends the move, so order another, away from the obstacle."""
        self.direction = -self.direction
        self.set_ahead(self.direction * math.inf)
