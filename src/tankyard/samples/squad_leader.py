"""Lesson: teams. The leader is the eyes of the squad, and tells its droids (squad_droid.py) whom to shoot."""

import math

from tankyard import RobotDeathEvent, ScannedRobotEvent, TeamRobot


class SquadLeader(TeamRobot):
    """A leader that picks one target at a time for its blind droids."""

    def run(self) -> None:
        self.set_colors("royalblue", "gold", "gold", bullet="lightskyblue")
        self.set_adjust_gun_for_robot_turn(True)
        self.set_adjust_radar_for_gun_turn(True)
        self.target: ScannedRobotEvent | None = None
        self.set_turn_radar_right(math.inf)
        while True:  # its death costs each droid 30 energy and its sight, so it never stands still for long
            self.ahead(self.random.uniform(80, 220))
            self.back(self.random.uniform(80, 220))

    def on_scanned_robot(self, event: ScannedRobotEvent) -> None:
        if self.is_teammate(event.name) or event.is_sentry_robot:  # a radar sees friends too
            return
        if self.target and event.name != self.target.name and event.distance > self.target.distance - 100:
            return  # it changes targets only for a much nearer one
        self.target = event
        # A message is plain data. It gives a place on the field, as a bearing means nothing from somewhere else.
        self.broadcast_message({"x": event.x, "y": event.y, "heading": event.heading, "velocity": event.velocity})
        self.set_turn_right(event.bearing + 90)
        self.set_turn_gun_to(self.heading + event.bearing)
        if event.distance < 250 and abs(self.gun_turn_remaining) < 10:
            self.set_fire(2)

    def on_robot_death(self, event: RobotDeathEvent) -> None:
        if self.target and event.name == self.target.name:
            self.target = None
