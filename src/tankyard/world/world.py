"""The world: what is in it, and the passing of its time."""

import heapq
import math
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from tankyard.clock import Clock
from tankyard.errors import SettingError
from tankyard.world.checks import LARGEST_SIDE, SMALLEST_RADIUS, PlacementError, WorldError, not_negative, positive
from tankyard.world.elements import Element
from tankyard.world.physics.agenda import end_of_instant
from tankyard.world.physics.events import TOUCHING
from tankyard.world.physics.state import ALARMED, COLLIDED, WALL, Build
from tankyard.world.space import Space
from tankyard.world.walls import Wall

T = TypeVar("T", bound=Element | Wall)

# An event this close after a moment counts as at it, so that advance(motion.duration) always sees the motion arrive.
_ROUNDING = 1 + 1e-15

LOADING_SCENE = ContextVar("LOADING_SCENE", default=False)


class World:
    """A rectangle with (0, 0) at its bottom left, and a solid border. Units are metres, seconds and degrees."""

    def __init__(self, width: float, height: float, *, restitution: float = 1) -> None:
        self._width = width = positive("width", width, SMALLEST_RADIUS, LARGEST_SIDE)
        self._height = height = positive("height", height, SMALLEST_RADIUS, LARGEST_SIDE)
        self._space = Space(width, height)
        self._time = 0.0
        self._time_residue = 0.0  # what rounding has dropped from the sum of the steps
        self._elements: dict[int, Element] = {}  # by slot, in the order of adding
        self._walls: dict[Wall, int] = {}
        self._slots: NDArray[np.intp] | None = None  # of the elements, until they change
        self._advancing = False
        self._stopping = False
        self._paused = False
        self._clock: Clock | None = None
        self._border = (
            Wall(0, 0, width, 0, restitution=restitution, name="south border"),
            Wall(width, 0, width, height, restitution=restitution, name="east border"),
            Wall(0, height, width, height, restitution=restitution, name="north border"),
            Wall(0, 0, 0, height, restitution=restitution, name="west border"),
        )
        for wall in self._border:
            self._claim_for_wall(wall)

    def __repr__(self) -> str:
        return f"<World {self._width:g} × {self._height:g} with {len(self._elements)} elements, at {self.time:g} s>"

    @property
    def width(self) -> float:
        return self._width

    @property
    def height(self) -> float:
        return self._height

    @property
    def time(self) -> float:
        """Simulated seconds since the world was made. In a script or handler, the instant of its event."""
        with self._space.lock:
            return self._space.now if self._advancing else self._time

    @property
    def elements(self) -> tuple[Element, ...]:
        """The balls and rovers, in the order in which they were added."""
        with self._space.lock:
            return tuple(self._elements.values())

    @property
    def walls(self) -> tuple[Wall, ...]:
        """The walls that were added."""
        with self._space.lock:
            return tuple(self._walls)

    @property
    def border(self) -> tuple[Wall, Wall, Wall, Wall]:
        """The south, east, north and west sides."""
        return self._border

    @property
    def collisions(self) -> int:
        """How many there have been."""
        return int(self._space.header["collisions"])

    @property
    def at_rest(self) -> bool:
        """Whether nothing moves, spins or is waiting to."""
        with self._space.lock:
            return self._space.rest_time() <= self._space.now

    def poses(self) -> NDArray[np.float64]:
        """A row of x, y and heading for each of `elements`, all at one instant."""
        return self._readings()[:, :3]

    def velocities(self) -> NDArray[np.float64]:
        """A row of velocity along x and y for each of `elements`."""
        return self._readings()[:, 3:]

    def add(self, thing: T) -> T:
        """Put a ball, a rover or a wall into the world, and return it. It may touch others, but not overlap them."""
        with self._space.lock:
            if isinstance(thing, Wall):
                self._add_wall(thing)
            elif isinstance(thing, Element):
                self._add_element(thing)
            else:
                raise SettingError(f"A world holds balls, rovers and walls, such as Ball(x=1, y=1), not {thing!r}.")
        return thing

    def remove(self, thing: Element | Wall) -> None:
        """Take something out. An element's script ends, and it keeps its last pose."""
        with self._space.lock:
            if isinstance(thing, Wall) and thing in self._walls:
                slot = self._walls.pop(thing)
            elif isinstance(thing, Element) and thing._world is self:
                slot = thing._driver().slot
                thing._leave()
                del self._elements[slot]
                self._slots = None
            else:
                raise WorldError(f"Cannot remove {thing}: it is not something that was added to this world.")
            self._space.release(slot)

    def after(self, seconds: float, callback: Callable[[], object]) -> None:
        """Call a function at exactly that many simulated seconds from now."""
        if not callable(callback):
            raise SettingError(f"after() needs a function to call, such as lambda: rover.move(1), not {callback!r}.")
        with self._space.lock:
            self._space.call_at(self._space.now + not_negative("seconds", seconds), callback)

    def advance(self, seconds: float) -> None:
        """Let simulated time pass, as fast as it can be computed. One call and many shorter ones end the same."""
        seconds = not_negative("seconds", seconds, "Time only goes forward.")
        with self._space.lock:
            # Kahan's summation, so that 360 steps of 1/60 s make exactly 6.
            step = seconds + self._time_residue
            target = self._time + step
            self._advance_to(target, step - (target - self._time))

    def run(
        self,
        duration: float | None = None,
        *,
        refresh: float = 1 / 60,
        speed: float = 1,
        on_refresh: Callable[["World"], object] | None = None,
    ) -> None:
        """Let time pass with the wall clock, `speed` times as fast, refreshing every `refresh` real seconds.

        It returns after `duration` simulated seconds or, with none, at the moment when everything is at rest.
        With `math.inf` it goes on until `stop()`. A late refresh costs nothing: the next one catches up.
        """
        if LOADING_SCENE.get():
            raise WorldError(
                "A scene only sets its world up, and `tankyard world` runs it. "
                'Put this call under `if __name__ == "__main__":`.'
            )
        seconds = math.inf if duration is None or duration == math.inf else not_negative("duration", duration)
        with self._space.lock:
            if self._clock or self._advancing:
                raise WorldError("This world is running already. stop() it before you run it again.")
            end = self._time + seconds
            clock = Clock(speed if speed == math.inf else positive("speed", speed), start=self._time)
            readings = clock.refreshes(positive("refresh", refresh))
            self._clock = clock
            if self._paused:
                clock.pause()
                clock.seek(self._time)
        try:
            for reading in readings:
                over = self._refresh(reading, end, until_rest=duration is None)
                if on_refresh:
                    on_refresh(self)
                if over:
                    return
        finally:
            self._clock = None

    @property
    def running(self) -> bool:
        """Whether `run` is going on, paused or not."""
        return self._clock is not None

    @property
    def paused(self) -> bool:
        return self._paused

    def pause(self) -> None:
        """Hold the time of `run` still. Refreshes go on, and commands are still taken."""
        with self._space.lock:
            self._paused = True
            if clock := self._clock:
                clock.pause()
                clock.seek(self.time)

    def resume(self) -> None:
        with self._space.lock:
            self._paused = False
            if clock := self._clock:
                clock.resume()

    def stop(self) -> None:
        """Make `run` or `advance` return. Called from a script or handler, it does so at that very instant."""
        self._stopping = self._advancing
        if clock := self._clock:
            clock.stop()

    def _readings(self) -> NDArray[np.float64]:
        with self._space.lock:
            if self._slots is None:
                self._slots = np.fromiter(self._elements, np.intp, len(self._elements))
            readings = self._space.poses(self._slots)
        readings[:, 2] = readings[:, 2] % 360 % 360
        return readings

    def _refresh(self, reading: float, end: float, *, until_rest: bool) -> bool:
        """Catch up with a clock. Returns whether the run is over."""
        with self._space.lock:
            began, self._stopping = self._time, False
            self._advance_to(max(min(reading, end), began))
            if until_rest and (rest := self._space.rest_time()) <= self._space.now:
                # Nothing has changed since then, so that is when the run ended.
                self._time = self._space.now = max(rest, began)
                return True
            return self._stopping or self._time >= end

    def _advance_to(self, target: float, residue: float = 0.0) -> None:
        space = self._space
        if self._advancing:
            raise WorldError("A script or handler cannot advance the world. To let time pass there, use wait().")
        limit = target * _ROUNDING
        if space.next_event <= limit or (space.timers and space.timers[0][0] <= limit):
            self._advancing, self._stopping = True, False
            try:
                self._handle_events(limit)
            except BaseException:
                self._stopping = True
                space.recover()
                raise
            finally:
                self._advancing = False
                if self._stopping:
                    self._time, self._time_residue = space.now, 0.0
            if self._stopping:
                return
        self._time, self._time_residue = target, residue
        if target > space.now:
            space.now = target

    def _handle_events(self, limit: float) -> None:
        """Handle everything up to `limit` in order of time. At one instant, collisions come before scripts."""
        space = self._space
        timers = space.timers
        while not self._stopping:
            timer = timers[0][0] if timers else math.inf
            until = end_of_instant(timer) if timer <= limit else limit
            if space.next_event <= until:
                outcome = space.run_until(until)
                if outcome == ALARMED:
                    space.owners[space.header["first"]]._drive.reach_alarm()
                elif outcome == COLLIDED:
                    self._report_collision(space.header)
            elif timer <= limit:
                space.now = space.last_timer = max(timer, space.now)
                heapq.heappop(timers)[2]()
            else:
                return

    def _report_collision(self, header: Any) -> None:
        first, second = self._space.owners[header["first"]], self._space.owners[header["second"]]
        normal, closing = complex(header["normal"]), float(header["closing"])
        first._collided(second, -normal, closing)
        if isinstance(second, Element):
            second._collided(first, normal, closing)

    def _add_element(self, element: Element) -> None:
        if not hasattr(element, "_outside"):
            raise WorldError(f"{type(element).__name__}.__init__ must call super().__init__(x, y, ...).")
        if element._world is not None:
            raise WorldError(f"{element} is in a world already. Remove it from there first, or add a new one.")
        position = element._outside[0]
        self._check_inside(element, position)
        slot = self._keep_if_clear(self._space.claim(element, element._build(), position))
        self._elements[slot] = element
        self._slots = None
        element._enter(self, slot)

    def _check_room(self, element: Element, position: complex) -> None:
        """Refuse a position where an element of this world would not fit."""
        slot = element._driver().slot
        path, driven = self._space.paths[slot].item(), element.moving is not None
        self._check_inside(element, position)
        self._space.roll(slot, position, 1j, 0.0, 0.0)
        self._space.renew(slot)
        try:
            self._check_clear(slot)
        finally:
            self._space.paths[slot], self._space.bodies["driven"][slot] = path, driven
            self._space.renew(slot)

    def _add_wall(self, wall: Wall) -> None:
        if wall in self._walls:
            raise WorldError(f"This world has {wall} already.")
        if not all(0 <= x <= self._width for x in (wall.x1, wall.x2)) or not all(
            0 <= y <= self._height for y in (wall.y1, wall.y2)
        ):
            raise PlacementError(f"Cannot place {wall}: it leaves the {self._width:g} × {self._height:g} world.")
        self._walls[wall] = self._keep_if_clear(self._claim_for_wall(wall))

    def _claim_for_wall(self, wall: Wall) -> int:
        start = complex(wall.x1, wall.y1)
        span = complex(wall.x2, wall.y2) - start
        return self._space.claim(wall, Build(WALL, wall.restitution, length=abs(span)), start, span / abs(span))

    def _keep_if_clear(self, slot: int) -> int:
        try:
            self._check_clear(slot)
        except PlacementError:
            self._space.release(slot)
            raise
        return slot

    def _check_clear(self, slot: int) -> None:
        other, overlap = self._space.overlap(slot)
        if other is not None:
            raise PlacementError(
                f"Cannot place {self._space.owners[slot]}: it overlaps {other} by {overlap:.3g} m. "
                "Move one of them, or make it smaller."
            )

    def _check_inside(self, element: Element, position: complex) -> None:
        x, y, margin = position.real, position.imag, element.radius - TOUCHING
        if not (margin <= x <= self._width - margin and margin <= y <= self._height - margin):
            raise PlacementError(
                f"Cannot place {element.name} at ({x:g}, {y:g}): with radius {element.radius:g}, "
                f"it does not lie inside the {self._width:g} × {self._height:g} world."
            )
