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

COMPILED_TEMPLATE = '''\
import math

from tankyard import CompiledRobot, HitWallEvent, ScannedRobotEvent, rules


class {name}(CompiledRobot):
    """Circles its enemy and leads its shots. It runs as machine code."""

    # Declare each field here, with its first value. Fields last through the battle.
    direction: int = 1
    power: float = 2.0

    def start(self):
        # This is called at the start of each round, as plain Python: it can also read files.
        self.set_colors(body="steelblue", gun="white", radar="gold")
        self.set_adjust_gun_for_robot_turn(True)
        self.set_adjust_radar_for_gun_turn(True)

    def tick(self):
        # This is called in every tick, after the handlers below. Give orders with the set_ calls, and return.
        if self.radar_turn_remaining == 0:
            self.set_turn_radar_right(360)
        if self.random.random() < 0.03:
            self.direction = -self.direction
        self.set_ahead(100 * self.direction)

    def on_scanned_robot(self, event: ScannedRobotEvent):
        toward = self.heading + event.bearing
        across = event.velocity * math.sin(math.radians(event.heading - toward))
        self.set_turn_radar_to(toward)
        self.set_turn_radar_right(2 * self.radar_turn_remaining)  # past it, so that it is seen again
        self.set_turn_gun_to(toward + math.degrees(math.asin(across / rules.bullet_speed(self.power))) / 2)
        self.set_turn_to(toward + 90)
        self.set_fire(self.power)

    def on_hit_wall(self, event: HitWallEvent):
        self.direction = -self.direction
'''
