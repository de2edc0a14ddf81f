"""Lesson: bearings, and ramming. A bearing counts from your own heading, so turning by it faces the target."""

import math

from tankyard import AdvancedRobot, RobotDeathEvent, ScannedRobotEvent


class Rammer(AdvancedRobot):
    """Charges at the nearest enemy, and fires at point-blank range."""

    def run(self) -> None:
        self.set_colors("firebrick", "dimgray", "salmon", bullet="red")
        self.prey = ""
        self.prey_distance = math.inf
        self.turn_radar_right(math.inf)  # this never ends: the handlers do the rest

    def on_scanned_robot(self, event: ScannedRobotEvent) -> None:
        if event.is_sentry_robot or (event.name != self.prey and event.distance > self.prey_distance):
            return
        self.prey, self.prey_distance = event.name, event.distance
        self.set_turn_right(event.bearing)
        # A fast tank turns badly, so face the prey first. Then aim to drive right through it.
        self.set_ahead(event.distance + 50 if abs(event.bearing) < 60 else 0)
        # A kill by ramming earns a bonus of 30%, and one by bullet only 20%: so spare an enemy that is nearly dead.
        if abs(event.bearing) < 15 and event.distance < 150 and event.energy > 16:
            self.set_fire(3)

    def on_robot_death(self, event: RobotDeathEvent) -> None:
        if event.name == self.prey:
            self.prey_distance = math.inf
