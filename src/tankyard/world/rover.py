"""Rovers: they stand still until they are commanded, and nothing pushes them about."""

from collections.abc import Callable
from functools import partial
from typing import Any

from tankyard.errors import SettingError
from tankyard.world.checks import not_negative
from tankyard.world.drive import Drive
from tankyard.world.elements import Element
from tankyard.world.physics.state import ROVER, Build


class Rover(Element):
    """A disc that drives as it is told. It knocks balls on, and is blocked by walls, rovers and pinned balls.

    Its script is `script(rover)`, or a subclass's `run`.
    """

    def __init__(
        self,
        x: float,
        y: float,
        heading: float = 0,
        *,
        radius: float = 0.2,
        speed: float = 1,
        direction: float = 0,
        rotation_speed: float = 90,
        acceleration: float | None = None,
        restitution: float = 1,
        script: Callable[[Any], object] | None = None,
        name: str | None = None,
        color: str | None = None,
    ) -> None:
        super().__init__(x, y, heading, radius, direction, acceleration, restitution, name, color)
        if script is not None and not callable(script):
            raise SettingError(f"script must be a function that takes the rover, not {script!r}.")
        self._main = script
        self.speed = speed
        self.rotation_speed = rotation_speed

    @property
    def speed(self) -> float:
        """What its next moves cruise at, in metres a second. How fast it is going now is in `velocity`."""
        return self._speed

    @speed.setter
    def speed(self, speed: float) -> None:
        self._speed = not_negative("speed", speed, "To drive backward, move a negative distance.")

    @property
    def rotation_speed(self) -> float:
        """What its next rotations turn at, in degrees a second."""
        return self._rotation_speed

    @rotation_speed.setter
    def rotation_speed(self, rate: float) -> None:
        self._rotation_speed = not_negative("rotation_speed", rate, "To turn left, rotate by a negative angle.")

    def run(self) -> None:
        """Override to give it a script, which starts when the world next advances. Here, commands block."""

    def _usual_speeds(self) -> tuple[float, float]:
        return self._speed, self._rotation_speed

    def _build(self) -> Build:
        return Build(ROVER, self._restitution, self._radius, watched=True)

    def _set_going(self, drive: Drive) -> None:
        position, course, _, heading, _ = self._outside
        drive.set_going((position, course, 0.0, heading, 0.0), 0.0, 0.0)
        if self._main or type(self).run is not Rover.run:
            self._scripted().start(partial(self._main, self) if self._main else self.run)
