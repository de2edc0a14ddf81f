"""What happened to a tank in a tick. An event holds only what that tank may know."""

from ctypes import Structure

from tankyard.layout import record

# The kinds, with the fields that each fills in besides `kind` and `tank`.
SCANNED_ROBOT = 0  # other, bearing, distance, heading, velocity, energy, x, y: all of the scanned tank
HIT_BY_BULLET = 1  # other (the shooter), bearing, and the bullet's heading, power, x, y
HIT_WALL = 2  # bearing
HIT_ROBOT = 3  # other, bearing, the other's energy, at_fault
ROBOT_DEATH = 4  # other
BULLET_HIT = 5  # other (the victim), its energy, and the bullet's tag, x, y
BULLET_MISSED = 6  # the bullet's tag, x, y
BULLET_HIT_BULLET = 7  # its own bullet's tag, x, y; other (an owner), and its bullet's heading, power, other_x, other_y
# Replays store the numbers, so a new kind goes at the end.
KIND_NAMES = "ScannedRobot HitByBullet HitWall HitRobot RobotDeath BulletHit BulletMissed BulletHitBullet".split()


@record
class Event(Structure):
    kind: int
    other: int  # index of the other tank involved, or -1
    bearing: float  # radians, from the tank's heading
    distance: float  # pixels
    heading: float  # radians
    velocity: float  # pixels a tick
    energy: float
    x: float
    y: float
    tank: int  # index of the tank that gets the event
    tag: int
    power: float
    other_x: float
    other_y: float
    at_fault: bool
