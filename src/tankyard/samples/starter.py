"""Lesson: a plain `Robot` does one thing at a time, and its handlers break in when something happens."""

from tankyard import HitWallEvent, Robot, ScannedRobotEvent


class Starter(Robot):
    """Drives a little, looks around, and shoots at whatever it sees."""

    def run(self) -> None:
        self.set_colors("skyblue", "steelblue", "white")
        while True:
            # Each call returns when the tank has done it, which takes many ticks.
            self.ahead(120)
            self.turn_gun_left(360)  # the radar sits on the gun, so this looks all around
            self.turn_left(120)

    def on_scanned_robot(self, event: ScannedRobotEvent) -> None:
        # It aims at where the enemy is now, so it seldom hits one that moves.
        self.fire(1)

    def on_hit_wall(self, event: HitWallEvent) -> None:
        self.back(60)
