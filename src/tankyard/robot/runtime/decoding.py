"""The engine's events as a robot's handlers get them. Plain robots call these, and compiled ones compile them."""

from collections.abc import Callable, Sequence
from typing import Protocol

from tankyard.engine import events as kinds
from tankyard.protocol.mailbox import Shot
from tankyard.robot import events
from tankyard.robot.bullet import Bullet
from tankyard.rules import bullet_speed


class Reader(Protocol):
    names: Sequence[str]
    sentries: Sequence[bool]

    def own_bullet(self, slot: int) -> Bullet: ...


def _scanned_robot(raw: kinds.Event, reader: Reader) -> events.Event:
    name, is_sentry = reader.names[raw.other], reader.sentries[raw.other]
    return events.ScannedRobotEvent(
        name, raw.bearing, raw.distance, raw.heading, raw.velocity, raw.energy, raw.x, raw.y, is_sentry
    )


def _hit_by_bullet(raw: kinds.Event, reader: Reader) -> events.Event:
    bullet = Bullet(Shot(raw.x, raw.y, raw.heading, raw.power, raw.tank, False), raw.other, reader.names)
    speed = bullet_speed(raw.power)
    return events.HitByBulletEvent(reader.names[raw.other], raw.bearing, raw.heading, raw.power, speed, bullet)


def _hit_wall(raw: kinds.Event, reader: Reader) -> events.Event:
    return events.HitWallEvent(raw.bearing)


def _hit_robot(raw: kinds.Event, reader: Reader) -> events.Event:
    return events.HitRobotEvent(reader.names[raw.other], raw.bearing, raw.energy, raw.at_fault)


def _robot_death(raw: kinds.Event, reader: Reader) -> events.Event:
    return events.RobotDeathEvent(reader.names[raw.other])


def _bullet_hit(raw: kinds.Event, reader: Reader) -> events.Event:
    return events.BulletHitEvent(reader.names[raw.other], raw.energy, reader.own_bullet(raw.tag))


def _bullet_missed(raw: kinds.Event, reader: Reader) -> events.Event:
    return events.BulletMissedEvent(reader.own_bullet(raw.tag))


def _bullet_hit_bullet(raw: kinds.Event, reader: Reader) -> events.Event:
    other = Bullet(Shot(raw.other_x, raw.other_y, raw.heading, raw.power, -1, False), raw.other, reader.names)
    return events.BulletHitBulletEvent(reader.own_bullet(raw.tag), other)


KINDS: dict[int, tuple[type[events.Event], Callable[[kinds.Event, Reader], events.Event]]] = {
    kinds.SCANNED_ROBOT: (events.ScannedRobotEvent, _scanned_robot),
    kinds.HIT_BY_BULLET: (events.HitByBulletEvent, _hit_by_bullet),
    kinds.HIT_WALL: (events.HitWallEvent, _hit_wall),
    kinds.HIT_ROBOT: (events.HitRobotEvent, _hit_robot),
    kinds.ROBOT_DEATH: (events.RobotDeathEvent, _robot_death),
    kinds.BULLET_HIT: (events.BulletHitEvent, _bullet_hit),
    kinds.BULLET_MISSED: (events.BulletMissedEvent, _bullet_missed),
    kinds.BULLET_HIT_BULLET: (events.BulletHitBulletEvent, _bullet_hit_bullet),
}
"""For each kind, its class and what makes one."""
