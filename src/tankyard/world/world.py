"""The world: what is in it, and the passing of its time."""

import math
import random
import sys
import threading
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, Self, TypeVar, cast, overload

import numpy as np
from numpy.typing import NDArray

from tankyard.clock import Clock
from tankyard.errors import SettingError
from tankyard.world.checks import (
    LARGEST_SIDE,
    SMALLEST_RADIUS,
    PlacementError,
    WorldError,
    not_negative,
    positive,
)
from tankyard.world.copying import copy_world
from tankyard.world.elements import Element
from tankyard.world.physics.agenda import end_of_instant
from tankyard.world.physics.queries import Point
from tankyard.world.physics.state import ALARMED, COLLIDED, CROSSED, NOBODY
from tankyard.world.placing import check_inside, claim_for_wall, keep_if_clear
from tankyard.world.senses import Kind, Sighting, checked_most
from tankyard.world.space import Space
from tankyard.world.timers import Timer
from tankyard.world.walls import Wall
from tankyard.world.zones import Zone

T = TypeVar("T", bound=Element | Wall | Zone)

MOST_ZONES = 10_000
_identities = random.Random()  # not the shared one, whose sequence users rely on

# An event this close after a moment counts as at it, so that advance(motion.duration) always sees the motion arrive.
_ROUNDING = 1 + 1e-15

LOADING_SCENE = ContextVar("LOADING_SCENE", default=False)


class World:
    """A rectangle with (0, 0) at its bottom left, and a solid border. Units are metres, seconds and degrees."""

    def __init__(self, width: float, height: float, *, restitution: float = 1) -> None:
        self._width = width = positive("width", width, SMALLEST_RADIUS, LARGEST_SIDE)
        self._height = height = positive("height", height, SMALLEST_RADIUS, LARGEST_SIDE)
        self._space = Space(self, width, height)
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
            claim_for_wall(self._space, wall)

    def __repr__(self) -> str:
        return f"<World {self._width:g} × {self._height:g} with {len(self._elements)} elements, at {self.time:g} s>"

    def __copy__(self) -> Self:
        return self.copy()

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        with self._space.lock:
            return cast(Self, copy_world(self, memo))

    def __getstate__(self) -> dict[str, Any]:
        self.copy()  # refuses by name what a pickle could not keep either
        return self.__dict__ | self._standing_still()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __del__(self) -> None:
        if getattr(getattr(self, "_space", None), "scripts", None) and not sys.is_finalizing():
            self._space.end_scripts()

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
            self._space.count_reading()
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
    def zones(self) -> tuple[Zone, ...]:
        with self._space.lock:
            return tuple(self._space.zones.owners)

    @property
    def border(self) -> tuple[Wall, Wall, Wall, Wall]:
        """The south, east, north and west sides."""
        return self._border

    @property
    def collisions(self) -> int:
        """How many there have been."""
        self._space.count_reading()
        return int(self._space.header["collisions"])

    @property
    def at_rest(self) -> bool:
        """Whether nothing moves, spins or is waiting to."""
        with self._space.lock:
            self._space.count_reading(10)
            return self._space.rest_time() <= self._space.now

    def poses(self) -> NDArray[np.float64]:
        """A row of x, y and heading for each of `elements`, all at one instant."""
        return self._readings()[:, :3]

    def velocities(self) -> NDArray[np.float64]:
        """A row of velocity along x and y for each of `elements`."""
        return self._readings()[:, 3:]

    def add(self, thing: T) -> T:
        """Put a ball, a rover, a wall or a zone into the world, and return it. Solid things may not overlap."""
        with self._space.lock:
            if isinstance(thing, Wall):
                self._add_wall(thing)
            elif isinstance(thing, Element):
                self._add_element(thing)
            elif isinstance(thing, Zone):
                self._add_zone(thing)
            else:
                raise SettingError(f"A world holds balls, rovers, walls and zones, such as Ball(1, 1), not {thing!r}.")
        return thing

    def remove(self, thing: Element | Wall | Zone) -> None:
        """Take something out. An element's script ends, and it keeps its last pose."""
        with self._space.lock:
            if isinstance(thing, Zone) and thing._space is self._space:
                self._space.remove_zone(thing)
                thing._space = None
                return
            if isinstance(thing, Wall) and thing in self._walls:
                slot = self._walls.pop(thing)
            elif isinstance(thing, Element) and thing._drive and thing._drive.space is self._space:
                slot = thing._driver().slot
                thing._leave()
                del self._elements[slot]
                self._slots = None
            else:
                raise WorldError(f"Cannot remove {thing}: it is not something that was added to this world.")
            self._space.release(slot)

    def copy(self, *, scripts: bool = True) -> Self:
        """Another world, which goes on exactly as this one would, and apart from it.

        A running script cannot be copied. With `scripts=False`, the copy's rovers only finish their present motions.
        """
        with self._space.lock:
            return cast(Self, copy_world(self, {}, scripts=scripts))

    @overload
    def find(self, thing: str) -> Any: ...
    @overload
    def find(self, thing: T) -> T: ...
    def find(self, thing: Any) -> Any:
        """The first element, zone or wall of a name; or this world's twin of something in its original, or a copy."""
        with self._space.lock:
            if isinstance(thing, Element) and thing._drive:
                likely = self._elements.get(thing._drive.slot)
                if likely is not None and likely._identity == thing._identity:
                    return likely
            things: list[Any] = [*self._elements.values(), *self._space.zones.owners]
            if isinstance(thing, Element | Zone):
                found = (each for each in things if each._identity == thing._identity)
            elif isinstance(thing, Wall):
                found = (wall for wall in (*self._walls, *self._border) if vars(wall) == vars(thing))
            else:
                found = (each for each in (*things, *self._walls, *self._border) if each.name == thing)
            for each in found:
                return each
        raise WorldError(f"This world has no {thing!r}. It may have been removed, or added after the copy was made.")

    def close(self) -> None:
        """End every script and handler that is waiting, so that nothing of theirs keeps the world in memory."""
        with self._space.lock:
            if self._advancing:
                raise WorldError("A script or handler cannot close the world. To end the run, use stop().")
            self._space.end_scripts()
            self._space.hold(self)

    def ray(
        self, start: Point, heading: float, reach: float = math.inf, *, width: float = 0, kind: Kind = None
    ) -> Sighting | None:
        """The first thing along a heading from a point. These four are an element's senses, from anywhere."""
        return self._space.senses.ray(NOBODY, start, heading, reach, width, kind)

    def can_see(self, start: Element | Zone | Point, target: Element | Zone | Point, *, kind: Kind = None) -> bool:
        """Whether nothing is on the line between two points or elements."""
        return self._space.senses.can_see(start, target, kind)

    def nearest(self, point: Point, kind: Kind = None, reach: float = math.inf) -> Sighting | None:
        found: Sighting | None = self._space.senses.near(NOBODY, point, reach, kind, 1, False)
        return found

    def within(self, point: Point, reach: float, kind: Kind = None, *, most: int | None = None) -> list[Sighting]:
        found: list[Sighting] = self._space.senses.near(NOBODY, point, reach, kind, checked_most(most), True)
        return found

    def after(self, seconds: float, callback: Callable[..., object], *args: Any) -> Timer:
        """Call a function, with these arguments, at exactly that many simulated seconds from now."""
        if not callable(callback):
            raise SettingError(f"after() needs a function to call, as in after(2, rover.move, 1), not {callback!r}.")
        with self._space.lock:
            self._space.count_reading(5)
            return self._space.call_at(self._space.now + not_negative("seconds", seconds), callback, *args)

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

    def _standing_still(self) -> dict[str, Any]:
        """What differs in a copy: nothing is advancing it."""
        time, residue = (self._space.now, 0.0) if self._advancing else (self._time, self._time_residue)
        return {"_time": time, "_time_residue": residue, "_advancing": False, "_stopping": False, "_clock": None}

    def _readings(self) -> NDArray[np.float64]:
        with self._space.lock:
            self._space.count_reading(5)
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
        timers = space.timers.heap
        if space.next_event <= limit or (timers and timers[0][0] <= limit):
            self._advancing, self._stopping = True, False
            space.advancer, space.readings = threading.get_ident(), 0
            try:
                self._handle_events(limit)
            except BaseException:
                self._stopping = True
                space.recover()
                raise
            finally:
                self._advancing, space.advancer = False, 0
                if space.scripts or space._world is not self:
                    space.hold(self)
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
        timers = space.timers.heap
        while not self._stopping:
            timer = timers[0][0] if timers else math.inf
            until = end_of_instant(timer) if timer <= limit else limit
            if space.next_event <= until:
                outcome = space.run_until(until)
                if outcome == ALARMED:
                    space.owners[space.header["first"]]._drive.reach_alarm()
                elif outcome == COLLIDED:
                    self._report_collision(space.header)
                elif outcome == CROSSED and space.header["second"] != NOBODY:
                    self._report_crossing(space.header["first"], space.header["second"])
            elif timer <= limit:
                space.now = space.last_timer = max(timer, space.now)
                space.timers.ring_first()
            else:
                return

    def _report_collision(self, header: Any) -> None:
        first, second = self._space.owners[header["first"]], self._space.owners[header["second"]]
        normal, closing = complex(header["normal"]), float(header["closing"])
        first._collided(second, -normal, closing)
        if isinstance(second, Element):
            second._collided(first, normal, closing)

    def _report_crossing(self, slot: int, index: int) -> None:
        element, zones = self._space.owners[slot], self._space.zones
        handler = "on_enter" if zones.inside[slot, index] else "on_leave"
        element._crossed(zones.owners[index], handler)
        getattr(zones.owners[index], handler)(element)

    def _add_zone(self, zone: Zone) -> None:
        if not hasattr(zone, "_shape"):
            raise WorldError(f"{type(zone).__name__}.__init__ must call super().__init__(x, y, ...).")
        if zone._space is not None:
            raise WorldError(f"{zone} is in a world already. Remove it from there first, or add a new one.")
        if (min(max(zone.x, 0), self._width), min(max(zone.y, 0), self._height)) not in zone:
            raise PlacementError(f"Cannot place {zone}: it lies outside the {self._width:g} × {self._height:g} world.")
        if len(self._space.zones.owners) == MOST_ZONES:
            raise WorldError(f"A world holds at most {MOST_ZONES:,} zones. Remove some, or make them larger.")
        self._space.add_zone(zone, zone._shape)
        zone._space, zone._identity = self._space, _identities.getrandbits(62)

    def _add_element(self, element: Element) -> None:
        if not hasattr(element, "_outside"):
            raise WorldError(f"{type(element).__name__}.__init__ must call super().__init__(x, y, ...).")
        if element._drive is not None:
            raise WorldError(f"{element} is in a world already. Remove it from there first, or add a new one.")
        position = element._outside[0]
        check_inside(self._space, element.name, element.radius, position)
        slot = keep_if_clear(self._space, self._space.claim(element, element._build(), position))
        self._elements[slot] = element
        self._slots = None
        element._identity = _identities.getrandbits(62)
        element._enter(self._space, slot)

    def _add_wall(self, wall: Wall) -> None:
        if wall in self._walls:
            raise WorldError(f"This world has {wall} already.")
        if not all(0 <= x <= self._width for x in (wall.x1, wall.x2)) or not all(
            0 <= y <= self._height for y in (wall.y1, wall.y2)
        ):
            raise PlacementError(f"Cannot place {wall}: it leaves the {self._width:g} × {self._height:g} world.")
        self._walls[wall] = keep_if_clear(self._space, claim_for_wall(self._space, wall))
