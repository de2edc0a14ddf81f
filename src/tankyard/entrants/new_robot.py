"""What `tankyard new` writes. Marking knows it by its code, so keep an earlier one known if the code changes."""

TEMPLATE = '''\
from tankyard import HitByBulletEvent, HitWallEvent, Robot, ScannedRobotEvent


class {name}(Robot):
    """Drives in a square and shoots at whatever it sees."""

    def run(self):
        # This is called at the start of each round.
        self.set_colors(body="seagreen", gun="white", radar="gold")
        while True:
            # Each of these returns when it is done. Meanwhile, the handlers below are called as things happen.
            self.ahead(150)
            self.turn_gun_right(360)  # the radar sits on the gun, so this looks all around
            self.turn_right(90)

    def on_scanned_robot(self, event: ScannedRobotEvent):
        # The radar has found someone. Power goes from 0.1 to 3: a stronger bullet is slower, and costs more energy.
        self.fire(3 if event.distance < 200 else 1)

    def on_hit_by_bullet(self, event: HitByBulletEvent):
        # Turn side-on to the shooter, so that the next move is a dodge.
        self.turn_right(event.bearing + 90)

    def on_hit_wall(self, event: HitWallEvent):
        self.back(50)
'''
