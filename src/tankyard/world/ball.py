"""Balls: they roll and spin by themselves, and bounce."""

import math
from contextlib import nullcontext

from tankyard.world.checks import not_negative, number, positive
from tankyard.world.compass import unit_vector
from tankyard.world.drive import Drive
from tankyard.world.elements import Element
from tankyard.world.physics.state import BALL, Build

_BACKWARD = "To roll backward, use direction=180."


class Ball(Element):
    """A disc that rolls straight on at `speed`, and spins at `rotation_speed`, until something changes that.

    `friction` takes that many m/s off its speed each second, and `acceleration` adds that many. `spin_friction`
    takes degrees a second off its spin likewise; by default the rim slows as the ball does.
    """

    def __init__(
        self,
        x: float,
        y: float,
        heading: float = 0,
        *,
        radius: float = 0.1,
        speed: float = 0,
        direction: float = 0,
        rotation_speed: float = 0,
        acceleration: float | None = None,
        friction: float = 0,
        spin_friction: float | None = None,
        mass: float = 1,
        restitution: float = 1,
        name: str | None = None,
        color: str | None = None,
    ) -> None:
        super().__init__(x, y, heading, radius, direction, acceleration, restitution, name, color)
        self._mass = positive("mass", mass)
        self._friction = not_negative("friction", friction)
        if spin_friction is None:
            self._spin_friction = math.degrees(self._friction / self._radius)
        else:
            self._spin_friction = not_negative("spin_friction", spin_friction)
        position, course, _, heading, _ = self._outside
        speed, rate = not_negative("speed", speed, _BACKWARD), number("rotation_speed", rotation_speed)
        self._outside = position, course, speed, heading, rate

    @property
    def mass(self) -> float:
        return self._mass

    @property
    def friction(self) -> float:
        return self._friction

    @property
    def speed(self) -> float:
        """How fast it is going now. Setting it sends it rolling in its `direction`."""
        return abs(self._pose()[2])

    @speed.setter
    def speed(self, speed: float) -> None:
        self.roll(speed)

    @property
    def rotation_speed(self) -> float:
        """How fast it is spinning now, in degrees a second clockwise. Setting it sets it spinning."""
        return self._pose()[4]

    @rotation_speed.setter
    def rotation_speed(self, rate: float) -> None:
        rate = number("rotation_speed", rate)
        if not (drive := self._drive):
            self._outside = *self._outside[:4], rate
            return
        with drive.space.lock:
            drive.spin(self.heading, rate, self._spin_friction)

    def roll(self, speed: float, direction: float | None = None) -> None:
        """Send it rolling freely, in degrees from its heading; by default, the way that it is going."""
        speed = not_negative("speed", speed, _BACKWARD)
        drive = self._drive
        with drive.space.lock if drive else nullcontext():
            position, course, old_speed, heading, rate = self._pose()
            if direction is not None or old_speed <= 0:
                course = unit_vector(
                    heading + (self.direction if direction is None else number("direction", direction))
                )
            if drive:
                drive.roll(position, course, speed, self._gain())
            else:
                self._outside = position, course, speed, heading, rate

    def _redirect(self) -> None:
        if not self.moving:
            self.roll(self.speed, self._direction)

    def _regear(self) -> None:
        if drive := self._drive:
            with drive.space.lock:
                drive.space.set_thrust(drive.slot, self._acceleration or 0.0)
                if not self.moving:
                    self.roll(self.speed)

    def _gain(self) -> float:
        return (self._acceleration or 0.0) - self._friction

    def _usual_speeds(self) -> tuple[float, float]:
        return self.speed, abs(self.rotation_speed)

    def _usual_direction(self) -> float:
        return self.direction

    def _build(self) -> Build:
        thrust, watched = self._acceleration or 0.0, self._overrides("on_collision")
        return Build(BALL, self._restitution, self._radius, 0.0, 1 / self._mass, self._friction, thrust, watched)

    def _set_going(self, drive: Drive) -> None:
        drive.set_going(self._outside, self._gain(), self._spin_friction)
