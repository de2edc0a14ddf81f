"""What an element knows: where it is, what it is doing, and what it senses."""

import math
from typing import Protocol

from tankyard.world.checks import WorldError, point_of
from tankyard.world.compass import absolute, bearing_of, relative
from tankyard.world.drive import Drive
from tankyard.world.motions import Move, Rotation
from tankyard.world.senses import NOWHERE, Kind, Sighting, checked_most
from tankyard.world.space import Pose
from tankyard.world.walls import Solid


class _Positioned(Protocol):
    @property
    def position(self) -> tuple[float, float]: ...


Target = _Positioned | tuple[float, float]
"""An element, a zone or a point."""


class Readings(Solid):
    """The half of `Element` that changes nothing. Every reading is computed for the world's present time."""

    name: str
    _radius: float
    _outside: Pose  # while it is in no world
    _drive: Drive | None

    def __repr__(self) -> str:
        return f"{self.name} at ({self.x:g}, {self.y:g})"

    @property
    def x(self) -> float:
        return self._pose()[0].real

    @property
    def y(self) -> float:
        return self._pose()[0].imag

    @property
    def position(self) -> tuple[float, float]:
        position = self._pose()[0]
        return position.real, position.imag

    @property
    def heading(self) -> float:
        """Which way it faces, in degrees clockwise from north."""
        return absolute(self._pose()[3])

    @property
    def radius(self) -> float:
        return self._radius

    @property
    def moving(self) -> Move | None:
        """The move that it is carrying out, if any."""
        if not (drive := self._drive):
            return None
        drive.space.count_reading()
        return drive.move

    @property
    def rotating(self) -> Rotation | None:
        """The rotation that it is carrying out, if any."""
        if not (drive := self._drive):
            return None
        drive.space.count_reading()
        return drive.rotation

    def distance_to(self, target: Target) -> float:
        """From its centre to a point, or to another element's centre."""
        return abs(self._offset_to(target))

    def bearing_to(self, target: Target) -> float:
        """The rotation that would face it towards a point or another element."""
        return relative(bearing_of(self._offset_to(target)) - self.heading)

    def ray(
        self, bearing: float = 0, reach: float = math.inf, *, width: float = 0, kind: Kind = None
    ) -> Sighting | None:
        """The first thing along a bearing from its heading, within `reach` of its rim.

        A ray as wide as the element says how far it could move. With a `kind`, it passes through all else.
        """
        drive = self._driver()
        return drive.space.senses.ray(drive.slot, NOWHERE, bearing, reach, width, kind)

    def can_see(self, target: Target, *, kind: Kind = None) -> bool:
        """Whether nothing (of this `kind`) is on the line from its centre to a point, or to another's centre."""
        return self._driver().space.senses.can_see(self, target, kind)

    def nearest(self, kind: Kind = None, reach: float = math.inf) -> Sighting | None:
        """The thing whose surface is nearest, seen or not."""
        drive = self._driver()
        found: Sighting | None = drive.space.senses.near(drive.slot, NOWHERE, reach, kind, 1, False)
        return found

    def within(self, reach: float, kind: Kind = None, *, most: int | None = None) -> list[Sighting]:
        """Everything within `reach` of its rim, seen or not, nearest first."""
        drive = self._driver()
        found: list[Sighting] = drive.space.senses.near(drive.slot, NOWHERE, reach, kind, checked_most(most), True)
        return found

    def _pose(self) -> Pose:
        drive = self._drive
        if drive is None:
            return self._outside
        with drive.space.lock:
            if drive.space.advancer:
                drive.space.count_reading()
            return drive.space.locate(drive.slot) if drive is self._drive else self._outside

    def _driver(self) -> Drive:
        if self._drive is None:
            raise WorldError(f"{self} is in no world. Add it to one first, with world.add().")
        return self._drive

    def _offset_to(self, target: Target) -> complex:
        return (target._pose()[0] if isinstance(target, Readings) else point_of(target)) - self._pose()[0]
