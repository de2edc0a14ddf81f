"""The world: what is in it, and how that is found, sensed and copied."""

import math
import random
from typing import Any, Self, TypeVar, cast, overload

import numpy as np
from numpy.typing import NDArray

from tankyard.errors import SettingError
from tankyard.text import nearest
from tankyard.world.checks import LARGEST_SIDE, SMALLEST_RADIUS, PlacementError, WorldError, between, positive
from tankyard.world.copying import copy_world
from tankyard.world.elements import Element
from tankyard.world.physics.queries import Point
from tankyard.world.physics.state import NOBODY
from tankyard.world.placing import check_inside, claim_for_wall, keep_if_clear
from tankyard.world.senses import Kind, Sighting, checked_most
from tankyard.world.simulation import Simulation
from tankyard.world.walls import Wall
from tankyard.world.zones import Zone

T = TypeVar("T", bound=Element | Wall | Zone)

MOST_ZONES = 10_000
_identities = random.Random()  # not the shared one, whose sequence users rely on


class World(Simulation):
    """A rectangle with (0, 0) at its bottom left, and a solid border. Units are metres, seconds and degrees."""

    def __init__(self, width: float, height: float, *, restitution: float = 1) -> None:
        self._width = width = positive("width", width, SMALLEST_RADIUS, LARGEST_SIDE)
        self._height = height = positive("height", height, SMALLEST_RADIUS, LARGEST_SIDE)
        super().__init__(width, height)
        self._elements: dict[int, Element] = {}  # by slot, in the order of adding
        self._walls: dict[Wall, int] = {}
        self._slots: NDArray[np.intp] | None = None  # of the elements, until they change
        self._lay_border(restitution)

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

    @property
    def width(self) -> float:
        return self._width

    @property
    def height(self) -> float:
        return self._height

    @property
    def restitution(self) -> float:
        """The border's."""
        return self._border[0].restitution

    @restitution.setter
    def restitution(self, restitution: float) -> None:
        between("restitution", restitution, 0, 1)
        with self._space.lock:
            for wall in reversed(self._border):
                self._space.release(self._space.owners.index(wall))
            self._lay_border(restitution)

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
                raise WorldError(
                    f"Cannot remove {thing}: it is not something that was added to this world. "
                    "It may be removed already, or be another world's, whose twin here find() gives."
                )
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
        if isinstance(thing, str) and (closest := nearest(thing, [str(each.name) for each in things], 0.8)):
            raise WorldError(f"This world has no {thing!r}. It has {closest!r}.")
        raise WorldError(f"This world has no {thing!r}. It may have been removed, or added after the copy was made.")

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

    def _readings(self) -> NDArray[np.float64]:
        with self._space.lock:
            self._space.count_reading(5)
            if self._slots is None:
                self._slots = np.fromiter(self._elements, np.intp, len(self._elements))
            readings = self._space.poses(self._slots)
        readings[:, 2] = readings[:, 2] % 360 % 360
        return readings

    def _lay_border(self, restitution: float) -> None:
        width, height = self._width, self._height
        self._border = (
            Wall(0, 0, width, 0, restitution=restitution, name="south border"),
            Wall(width, 0, width, height, restitution=restitution, name="east border"),
            Wall(0, height, width, height, restitution=restitution, name="north border"),
            Wall(0, 0, 0, height, restitution=restitution, name="west border"),
        )
        for wall in self._border:
            claim_for_wall(self._space, wall)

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
