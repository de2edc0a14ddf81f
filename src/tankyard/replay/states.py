"""What a replay tells of one tick. Lengths are pixels and angles are degrees, both to a hundredth."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(slots=True)
class TankState:
    name: str
    tint: str  # its side's colour in labels and charts, `#rrggbb`
    x: float
    y: float
    heading: float
    gun_heading: float
    radar_heading: float
    velocity: float
    energy: float
    gun_heat: float
    alive: bool
    scanning: bool  # its radar was on in this tick
    # Standing orders, as this tick left them
    distance_remaining: float = 0.0
    turn_remaining: float = 0.0
    gun_turn_remaining: float = 0.0
    radar_turn_remaining: float = 0.0
    max_velocity: float = 8.0
    max_turn_rate: float = 10.0
    score: float = 0.0  # in this round so far
    # From its robot
    colors: dict[str, str] = field(default_factory=dict)
    debug: dict[str, str] = field(default_factory=dict)
    printed: str = ""  # in this tick
    drawing: list[Any] = field(default_factory=list)
    errors: tuple[str, ...] = ()  # each at the first tick of the round that had it


@dataclass(slots=True)
class BulletState:
    owner: int  # index into the tick's tanks
    x: float
    y: float
    heading: float
    power: float


@dataclass(slots=True)
class EventRecord:
    """An event as the engine raised it, whether or not the robot handled it. What a kind lacks is 0."""

    kind: str  # "ScannedRobot", "HitByBullet", "HitWall", "HitRobot", "RobotDeath", "BulletHit", "BulletMissed", …
    tank: int  # who gets it, as an index into the tick's tanks
    other: int | None
    bearing: float = 0.0
    distance: float = 0.0
    power: float = 0.0
    energy: float = 0.0  # the other tank's
    x: float = 0.0  # of the scanned tank, or of the bullet
    y: float = 0.0
    is_my_fault: bool = False


@dataclass(slots=True)
class Tick:
    round: int  # from 1
    time: int
    tanks: list[TankState]  # in entry order, the dead included
    bullets: list[BulletState] = field(default_factory=list)
    events: list[EventRecord] = field(default_factory=list)
