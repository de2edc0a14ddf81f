"""Elements, which are balls or rovers: their settings, commands and handlers."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Self, TypeVar, cast

from tankyard.errors import SettingError
from tankyard.world.checks import SMALLEST_RADIUS, WorldError, between, check_handlers, not_negative, number, positive
from tankyard.world.compass import absolute, bearing_of, relative, unit_vector
from tankyard.world.drive import Drive
from tankyard.world.motions import Motion, Move, Rotation
from tankyard.world.physics.state import Build
from tankyard.world.placing import check_room
from tankyard.world.readings import Readings
from tankyard.world.scripts import Script
from tankyard.world.space import Space, twin_of
from tankyard.world.walls import Wall

if TYPE_CHECKING:
    from tankyard.world.world import World
    from tankyard.world.zones import Zone

M = TypeVar("M", bound=Motion)

_NOWHERE = 1e-6  # m
_COMMAND = 10  # readings that take as long as one


@dataclass(frozen=True, slots=True)
class Collision:
    """What `on_collision` is told."""

    time: float
    other: "Element | Wall"
    bearing: float  # degrees from the heading to the point of contact
    speed: float  # m/s at which the two were closing
    blocked: bool  # whether it ended this element's move


class Element(Readings):
    """What balls and rovers share. Subclass one of those. Any thread may read, and give commands."""

    def __init__(
        self,
        x: float,
        y: float,
        heading: float,
        radius: float,
        direction: float,
        acceleration: float | None,
        restitution: float,
        name: str | None,
        color: str | None,
    ) -> None:
        self.name = type(self).__name__ if name is None else name
        self.color = color
        """A CSS colour, for the viewer."""
        self._radius = positive("radius", radius, least=SMALLEST_RADIUS)
        self._restitution = between("restitution", restitution, 0, 1)
        self._direction = relative(number("direction", direction))
        self._acceleration = _checked_acceleration(acceleration)
        heading = absolute(number("heading", heading))
        position = complex(number("x", x), number("y", y))
        self._outside = position, unit_vector(heading + direction), 0.0, heading, 0.0
        self._identity = 0  # shared with its twins in copies of its world
        self._drive = None
        self._script: Script | None = None

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        check_handlers(cls, Element)

    def __copy__(self) -> Self:
        """One like it as it is now, in no world."""
        twin = object.__new__(type(self))
        twin.__dict__ = self.__dict__ | {"_outside": self._pose(), "_drive": None, "_script": None}
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return twin_of(self, self._drive.space if self._drive else None, memo)

    @property
    def world(self) -> "World":
        return cast("World", self._driver().space.world())

    @property
    def direction(self) -> float:
        """Which way it travels, in degrees from its heading: 0 is forward, 90 right, 180 backward."""
        if move := self.moving:
            return move.direction
        _, course, speed, heading, _ = self._pose()
        return relative(bearing_of(course * unit_vector(heading).conjugate() * 1j)) if speed else self._direction

    @direction.setter
    def direction(self, direction: float) -> None:
        self._direction = relative(number("direction", direction))
        self._redirect()

    @property
    def velocity(self) -> tuple[float, float]:
        """Metres a second along x and y."""
        _, course, speed, _, _ = self._pose()
        return course.real * speed + 0.0, course.imag * speed + 0.0

    @velocity.setter
    def velocity(self, velocity: tuple[float, float]) -> None:
        self._set_velocity(velocity)

    @property
    def restitution(self) -> float:
        """The share of their closing speed that two things part with is the smaller of their restitutions."""
        return self._restitution

    @restitution.setter
    def restitution(self, restitution: float) -> None:
        self._restitution = between("restitution", restitution, 0, 1)
        self._rebuild()

    @property
    def acceleration(self) -> float | None:
        """Metres a second, each second; None if its moves start and stop at once."""
        return self._acceleration

    @acceleration.setter
    def acceleration(self, acceleration: float | None) -> None:
        self._accelerate(_checked_acceleration(acceleration))

    def move(self, distance: float, direction: float | None = None, *, speed: float | None = None) -> Move:
        """Travel `distance` metres, backward if it is negative, in place of any earlier move.

        `direction` is in degrees from the heading. It and `speed` replace the element's own for this one move.
        In the element's own script or handlers this blocks until the move ends; elsewhere it returns at once.
        """
        return self._finish(self.set_move(distance, direction, speed=speed))

    def rotate(self, degrees: float, *, speed: float | None = None) -> Rotation:
        """Turn clockwise, in place of any earlier rotation. During a move, that drives an arc. Blocks like `move`."""
        return self._finish(self.set_rotate(degrees, speed=speed))

    def set_move(self, distance: float, direction: float | None = None, *, speed: float | None = None) -> Move:
        """`move`, without ever blocking."""
        distance = number("distance", distance)
        drive = self._driver()
        with drive.space.lock:
            drive.space.count_reading(_COMMAND)
            direction = self._usual_direction() if direction is None else number("direction", direction)
            cruise = self._cruise("move", "speed", self._usual_speeds()[0] if speed is None else speed)
            direction = relative(direction + 180 if distance < 0 else direction)
            return drive.start_move(abs(distance), direction, cruise, self._acceleration)

    def set_rotate(self, degrees: float, *, speed: float | None = None) -> Rotation:
        """`rotate`, without ever blocking."""
        degrees = number("degrees", degrees)
        drive = self._driver()
        with drive.space.lock:
            drive.space.count_reading(_COMMAND)
            rate = self._cruise("rotate", "rotation_speed", self._usual_speeds()[1] if speed is None else speed)
            return drive.start_rotation(degrees, rate)

    def stop(self) -> None:
        """Stop moving and turning, at once."""
        drive = self._driver()
        with drive.space.lock:
            drive.space.count_reading(_COMMAND)
            position, course, _, heading, _ = self._pose()
            drive.roll(position, course)
            drive.spin(heading)

    def place(self, x: float, y: float, heading: float | None = None) -> None:
        """Put it down somewhere else, at rest."""
        position = complex(number("x", x), number("y", y))
        drive = self._driver()
        with drive.space.lock:
            heading = self.heading if heading is None else number("heading", heading)
            check_room(drive.space, drive.slot, position)
            drive.roll(position, unit_vector(heading))
            drive.spin(heading)

    def wait(self, seconds: float) -> None:
        """Block its own script or handler for some simulated time."""
        self._own_script("wait").wait(self._driver().space.now + not_negative("seconds", seconds))

    def wait_for(self, *motions: Motion) -> None:
        """Block its own script or handler until these motions, its own or others', have ended."""
        script = self._own_script("wait_for")
        for motion in motions:
            motion._waiting.append(script)
        script.block(lambda: all(motion.done for motion in motions))

    def on_arrival(self, move: Move) -> None:
        """Override to act at the instant when a move reaches its end."""

    def on_collision(self, collision: Collision) -> None:
        """Override to act at the instant of a collision, just after the bounce."""

    def on_enter(self, zone: "Zone") -> None:
        """Override to act at the instant when its centre comes into a zone."""

    def on_leave(self, zone: "Zone") -> None:
        """Override to act at the instant when its centre goes out of a zone."""

    def _set_velocity(self, velocity: tuple[float, float]) -> None:
        raise WorldError(f"{self.name}'s velocity comes from its moves. Use move(distance, direction, speed=...).")

    def _rebuild(self) -> None:
        """Tell the core what it is now made of."""
        if drive := self._drive:
            with drive.space.lock:
                drive.space.rebuild_body(drive.slot, self._build())

    def _usual_speeds(self) -> tuple[float, float]:
        """What a move and a rotation cruise at, unless they say."""
        raise NotImplementedError

    def _redirect(self) -> None:
        """Act on a new direction, if that need not wait for the next move."""

    def _accelerate(self, acceleration: float | None) -> None:
        self._acceleration = acceleration

    def _usual_direction(self) -> float:
        return self._direction

    def _build(self) -> Build:
        raise NotImplementedError

    def _set_going(self, drive: Drive) -> None:
        """Start whatever it does by itself, having been added to a world."""
        raise NotImplementedError

    def _enter(self, space: Space, slot: int) -> None:
        self._drive = Drive(space, slot)
        self._set_going(self._drive)

    def _scripted(self) -> Script:
        """Its script, made on demand: most balls never need one."""
        if self._script is None:
            self._script = Script(self._driver().space, self)
        return self._script

    def _leave(self) -> None:
        self._scripted().cancel()
        pose = self._pose()
        Element.stop(self)
        self._outside = pose
        self._drive = self._script = None

    def _collided(self, other: "Element | Wall", towards: complex, closing: float) -> None:
        drive = self._driver()
        blocked = drive.notice_block()
        if self._overrides("on_collision"):
            bearing = relative(bearing_of(towards) - self.heading)
            collision = Collision(drive.space.now, other, bearing, max(closing, 0.0), blocked)
            self._scripted().handle(partial(self.on_collision, collision))

    def _crossed(self, zone: "Zone", handler: str) -> None:
        if self._overrides(handler):
            self._scripted().handle(partial(getattr(self, handler), zone))

    def _motion_ended(self, motion: Motion) -> None:
        if not isinstance(motion, Move):
            return
        if motion.arrived and self._overrides("on_arrival"):
            self._scripted().handle(partial(self.on_arrival, motion))
        elif motion.blocked and abs(motion.covered) < _NOWHERE:
            self._scripted().count_as_instant()

    def _overrides(self, method: str) -> bool:
        return getattr(getattr(self, method), "__func__", None) is not getattr(Element, method)

    def _finish(self, motion: M) -> M:
        if self._script and self._script.is_current:
            self.wait_for(motion)
        return motion

    def _own_script(self, command: str) -> Script:
        if not (self._script and self._script.is_current):
            raise WorldError(f"{command}() is for {self.name}'s own script and handlers. Elsewhere, advance the world.")
        return self._script

    def _cruise(self, command: str, setting: str, speed: float) -> float:
        if speed == 0:
            raise SettingError(
                f"{self.name} cannot {command} at speed 0: it would never arrive. "
                f"Set its {setting}, or pass speed= to {command}()."
            )
        return positive("speed", speed)


def _checked_acceleration(acceleration: float | None) -> float | None:
    if acceleration is None or not not_negative("acceleration", acceleration, "To slow a ball, give it friction."):
        return None
    return positive("acceleration", acceleration)
