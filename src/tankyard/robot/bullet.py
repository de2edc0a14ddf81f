"""A bullet, as robots see it."""

import math
import weakref
from collections.abc import Sequence

from tankyard.protocol.mailbox import Shot
from tankyard.rules import bullet_speed


class Bullet:
    """A bullet. One of your own stays current while it flies, and is the very object that its events carry."""

    __slots__ = ("__weakref__", "_names", "_owner", "_shot")
    _shot: Shot
    _owner: int
    _names: Sequence[str]

    def __init__(self, shot: Shot, owner: int, names: Sequence[str]) -> None:
        self._shot = shot
        self._owner = owner
        self._names = names

    @property
    def x(self) -> float:
        """Where it is, or where it ended."""
        return self._shot.x

    @property
    def y(self) -> float:
        """Where it is, or where it ended."""
        return self._shot.y

    @property
    def heading(self) -> float:
        """The compass direction of its flight, in degrees."""
        return self._shot.heading * 180 / math.pi

    @property
    def heading_radians(self) -> float:
        """`heading` in radians."""
        return self._shot.heading

    @property
    def power(self) -> float:
        """The energy that it cost."""
        return self._shot.power

    @property
    def velocity(self) -> float:
        """How far it flies in a tick."""
        return bullet_speed(self._shot.power)

    @property
    def name(self) -> str:
        """The robot that fired it."""
        return self._names[self._owner]

    @property
    def victim(self) -> str | None:
        """The robot that it hit, if any."""
        return self._names[self._shot.victim] if self._shot.victim >= 0 else None

    @property
    def is_active(self) -> bool:
        """Whether it is still flying."""
        return self._shot.active

    def __repr__(self) -> str:
        return f"Bullet(name={self.name!r}, x={self.x}, y={self.y}, power={self.power}, is_active={self.is_active})"


def retire(bullets: dict[int, Bullet], slot: int) -> None:
    """Free a slot. If anything still holds its bullet, that keeps its last state."""
    held = weakref.ref(bullets.pop(slot))
    if bullet := held():
        bullet._shot = Shot.from_buffer_copy(bullet._shot)
        bullet._shot.active = False
