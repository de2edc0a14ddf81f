"""Balls: they roll and spin by themselves, and bounce."""

import math
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from types import MethodType
from typing import Any

from tankyard.errors import SettingError
from tankyard.world.checks import WorldError, not_negative, number, positive
from tankyard.world.compass import unit_vector
from tankyard.world.drive import Drive
from tankyard.world.elements import Collision, Element
from tankyard.world.physics.state import BALL, ROVER, Build

_BACKWARD = "To roll backward, use direction=180."


class _CollisionHandler:
    """The core reports a ball's collisions only if it has a handler, so it must hear when one is assigned."""

    def __get__(self, ball: "Ball | None", kind: type["Ball"]) -> Any:
        if ball is None:
            return Element.on_collision
        usual = MethodType(Element.on_collision, ball)
        return vars(ball).get("on_collision", usual) if kind.on_collision is Element.on_collision else usual

    def __set__(self, ball: "Ball", handler: Callable[[Collision], object]) -> None:
        vars(ball)["on_collision"] = handler
        if hasattr(ball, "_drive"):
            ball._rebuild()

    def __delete__(self, ball: "Ball") -> None:
        del vars(ball)["on_collision"]


class Ball(Element):
    """A disc that rolls straight on at `speed`, and spins at `rotation_speed`, until something changes that.

    `friction` takes that many m/s off its speed each second, and `acceleration` adds that many. `spin_friction`
    takes degrees a second off its spin likewise; by default the rim slows as the ball does.
    With `mass=math.inf` it is a fixed obstacle.
    """

    on_collision = _CollisionHandler()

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
        self._mass = _checked_mass(mass)
        self._friction = not_negative("friction", friction)
        self._spin_friction = None if spin_friction is None else not_negative("spin_friction", spin_friction)
        position, course, _, heading, _ = self._outside
        speed, rate = not_negative("speed", speed, _BACKWARD), number("rotation_speed", rotation_speed)
        self._outside = position, course, speed, heading, rate
        self._check_free(speed or self._acceleration)

    @property
    def mass(self) -> float:
        """Setting it keeps the velocity, but `math.inf` fixes the ball where it is."""
        return self._mass

    @mass.setter
    def mass(self, mass: float) -> None:
        mass = _checked_mass(mass)
        with self._space_lock():
            if mass == math.inf:
                self._acceleration = None
                self.roll(0)
            self._mass = mass
            self._rebuild()

    @property
    def friction(self) -> float:
        return self._friction

    @friction.setter
    def friction(self, friction: float) -> None:
        friction = not_negative("friction", friction)
        with self._space_lock():
            self._friction = friction
            self._regear()
            self._respin()

    @property
    def spin_friction(self) -> float:
        return math.degrees(self._friction / self._radius) if self._spin_friction is None else self._spin_friction

    @spin_friction.setter
    def spin_friction(self, friction: float | None) -> None:
        self._spin_friction = None if friction is None else not_negative("spin_friction", friction)
        self._respin()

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
            drive.spin(self.heading, rate, self.spin_friction)

    def roll(self, speed: float, direction: float | None = None) -> None:
        """Send it rolling freely, in degrees from its heading; by default, the way that it is going."""
        speed = not_negative("speed", speed, _BACKWARD)
        with self._space_lock():
            _, course, old_speed, heading, _ = self._pose()
            if direction is not None or old_speed <= 0:
                course = unit_vector(
                    heading + (self.direction if direction is None else number("direction", direction))
                )
            self._launch(course, speed)

    def _set_velocity(self, velocity: tuple[float, float]) -> None:
        try:
            x, y = velocity
        except (TypeError, ValueError):
            raise SettingError(f"velocity must be a pair such as (1, 0), not {velocity!r}. Or set speed.") from None
        vector = complex(number("velocity", x), number("velocity", y))
        with self._space_lock():
            if vector:
                self._launch(vector / abs(vector), abs(vector))
            else:
                self.roll(0)

    def _launch(self, course: complex, speed: float) -> None:
        self._check_free(speed)
        position, _, _, heading, rate = self._pose()
        if self._drive:
            self._drive.roll(position, course, speed, self._gain())
        else:
            self._outside = position, course, speed, heading, rate

    def _check_free(self, motion: float | None) -> None:
        if motion and self._mass == math.inf:
            raise WorldError(f"{self.name} cannot roll: its infinite mass fixes it. Give it a finite mass first.")

    def _space_lock(self) -> AbstractContextManager[object]:
        return self._drive.space.lock if self._drive else nullcontext()

    def _redirect(self) -> None:
        if not self.moving:
            self.roll(self.speed, self._direction)

    def _accelerate(self, acceleration: float | None) -> None:
        self._check_free(acceleration)
        with self._space_lock():
            self._acceleration = acceleration
            self._regear()

    def _regear(self) -> None:
        self._rebuild()
        if self._drive and not self.moving:
            self.roll(self.speed)

    def _respin(self) -> None:
        with self._space_lock():
            if not self.rotating and (rate := self.rotation_speed):
                self.rotation_speed = rate

    def _gain(self) -> float:
        return (self._acceleration or 0.0) - self._friction

    def _usual_speeds(self) -> tuple[float, float]:
        return self.speed, abs(self.rotation_speed)

    def _usual_direction(self) -> float:
        return self.direction

    def _build(self) -> Build:
        thrust, watched = self._acceleration or 0.0, self._overrides("on_collision")
        kind = BALL if self._mass < math.inf else ROVER  # to the core, a rover is what nothing pushes
        return Build(kind, self._restitution, self._radius, 0.0, 1 / self._mass, self._friction, thrust, watched)

    def _set_going(self, drive: Drive) -> None:
        drive.set_going(self._outside, self._gain(), self.spin_friction)


def _checked_mass(mass: float) -> float:
    return math.inf if mass == math.inf else positive("mass", mass)
