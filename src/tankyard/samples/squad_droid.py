"""Lesson: a `Droid` has more energy but no radar. All it knows comes from its leader (squad_leader.py)."""

import math

from tankyard import Droid, HitRobotEvent, MessageEvent, rules

POWER = 2
RANGE = 180  # how close it likes to be


class SquadDroid(Droid):
    """Closes in on the target that its leader names, and shoots at it."""

    def run(self) -> None:
        self.set_colors("royalblue", "lightsteelblue", bullet="lightskyblue")
        self.set_adjust_gun_for_robot_turn(True)
        self.flank = self.random.choice((-30, 30))  # coming in at a slant keeps droids out of each other's fire
        # When `run` returns, the robot lives on, and its handlers are still called.

    def on_message_received(self, event: MessageEvent) -> None:
        target = event.message
        across, up = target["x"] - self.x, target["y"] - self.y
        distance = math.hypot(across, up)
        self.set_turn_to(math.degrees(math.atan2(across, up)) + self.flank)
        self.set_ahead(distance - RANGE)

        travel = target["velocity"] * distance / rules.bullet_speed(POWER)  # while the bullet flies
        heading = math.radians(target["heading"])
        self.turn_gun_to_radians(math.atan2(across + travel * math.sin(heading), up + travel * math.cos(heading)))
        self.set_fire(POWER)

    def on_hit_robot(self, event: HitRobotEvent) -> None:
        if self.is_teammate(event.name):
            self.flank = self.random.choice((-30, 30))
            self.back(40 if abs(event.bearing) < 90 else -40)
