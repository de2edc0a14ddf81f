"""Rays, lines of sight and what is near: for an element, or from a point."""

import math
from operator import index
from typing import Any, NamedTuple, TypeAlias, get_args

import numpy as np
from numpy.typing import NDArray

from tankyard.errors import SettingError
from tankyard.world.checks import WorldError, not_negative, number, point_of
from tankyard.world.physics.calling import compiled_for
from tankyard.world.physics.queries import ARRAYS, FOUND, REFUSED, SEARCH, Point, cast, collect, look
from tankyard.world.physics.state import NOBODY
from tankyard.world.walls import Solid

Kind: TypeAlias = Any  # what `isinstance` takes, or None for everything

# What a recording is told of: each is a line between two points, but a RANGE is a circle through the second.
RAY_HIT, RAY_MISS, SEEN, HIDDEN, NEAR, RANGE = range(6)
MOST_NOTED = 2000  # between two frames

NOWHERE = 0.0, 0.0  # in place of a point, for a search from an element

_UNREADABLE = TypeError, ValueError, OverflowError
_ALL = 1 << 62
_new = tuple.__new__  # twice as quick as a named tuple's own constructor


class Sighting(NamedTuple):
    """Something that was sensed."""

    other: Any  # an element or a wall
    distance: float  # m to its surface, from the sensing element's rim or from the point
    bearing: float  # degrees to `point`, from the element's heading or from north
    point: tuple[float, float]  # on its surface


class Senses:
    """A space's searches. Each starts from the element in slot `own` or, if that is NOBODY, from the point `at`.

    They are written for speed: the compiled search tests the numbers, and the checks here only name what it refused.
    """

    def __init__(self, space: Any) -> None:
        self._space, self._owners, self._lock = space, space.owners, space.lock
        self._address = 0  # of the search, once it is set up
        self._kinds: dict[Kind, tuple[int, NDArray[np.int32]]] = {}  # which slots are of each, and at what address

    def forget(self) -> None:
        """The space has new arrays, or a new wall."""
        self._address = 0

    def note_owner(self, slot: int) -> None:
        for kind, (_, wanted) in self._kinds.items() if self._address else ():
            wanted[slot] = isinstance(self._owners[slot], kind)

    def ray(self, own: int, at: Any, angle: float, reach: float, width: float, kind: Kind) -> Sighting | None:
        space = self._space
        with self._lock:
            wanted = 0 if kind is None and self._address and not space.advancer else self._prepare(kind)
            try:
                x, y = at
                slot, distance, bearing, point = _code.cast(
                    self._address, space.now, wanted, own, x, y, angle, reach, width
                )
            except _UNREADABLE:
                slot = REFUSED
            if slot == REFUSED:
                angle, width = number("A ray's angle", angle), not_negative("width", width)
                return self.ray(own, _point(at), angle, _reach(reach), width, kind)
            if space.sensed is not None:
                self._note(own, RAY_MISS if slot == NOBODY else RAY_HIT, complex(*point))
            return None if slot == NOBODY else _new(Sighting, (self._owners[slot], distance, bearing, point))

    def can_see(self, start: Any, target: Any, kind: Kind) -> bool:
        """Each end is an element or a point."""
        space = self._space
        with self._lock:
            wanted = 0 if kind is None and self._address and not space.advancer else self._prepare(kind)
            own = other = NOBODY
            if type(start) is not tuple:
                own, start = self._slot_or_point(start)
            if type(target) is not tuple:
                other, target = self._slot_or_point(target)
            try:
                (x, y), (goal_x, goal_y) = start, target
                slot = _code.look(self._address, space.now, wanted, own, x, y, other, goal_x, goal_y)
            except _UNREADABLE:
                slot = REFUSED
            if slot == REFUSED:
                return self.can_see(_point(start), _point(target), kind)
            if space.sensed is not None:
                self._note(own, SEEN if slot == NOBODY else HIDDEN, self._search["end"].item())
            return slot == NOBODY

    def near(self, own: int, at: Any, reach: float, kind: Kind, most: int, as_list: bool) -> Any:
        """A list of up to `most` sightings, or else the first or None."""
        space, owners = self._space, self._owners
        with self._lock:
            wanted = 0 if kind is None and self._address and not space.advancer else self._prepare(kind)
            try:
                x, y = at
                count, slot, distance, bearing, point = _code.collect(
                    self._address, space.now, wanted, own, x, y, reach, most
                )
            except _UNREADABLE:
                count = REFUSED
            if count == REFUSED:
                return self.near(own, _point(at), _reach(reach), kind, most, as_list)
            if space.sensed is not None:
                self._note_near(own, reach, count)
            if not as_list:
                return _new(Sighting, (owners[slot], distance, bearing, point)) if count else None
            rows = self._found[:count].tolist()
            return [_new(Sighting, (owners[slot], distance, bearing, (x, y))) for slot, distance, bearing, x, y in rows]

    def _slot_or_point(self, target: Any) -> tuple[int, Point]:
        if not (drive := getattr(target, "_drive", None)):
            point = point_of(target)
            return NOBODY, (point.real, point.imag)
        if drive.space is not self._space:
            raise WorldError(f"{target} is in another world. In a copy, world.find() gives its twin.")
        return drive.slot, NOWHERE

    def _prepare(self, kind: Kind) -> int:
        """Returns the address of the slots that are wanted."""
        self._space.count_reading()
        if not self._address:
            self._set_up()
        if kind is None:
            return 0
        try:
            return self._kinds[kind][0]
        except (KeyError, TypeError):
            _check_kind(kind)
        wanted = np.zeros(len(self._found), np.int32)
        wanted[: len(self._owners)] = [isinstance(owner, kind) for owner in self._owners]
        self._kinds[kind] = wanted.ctypes.data, wanted
        return self._kinds[kind][0]

    def _set_up(self) -> None:
        space = self._space
        _code.load()
        self._found = np.zeros(len(space.bodies), FOUND)
        new_walls = space.new_walls().astype(np.int64)
        own = {"new_walls": new_walls, "stamps": np.zeros(len(space.bodies), np.int64), "found": self._found}
        self._arrays = space.state._asdict() | own | {"spins": space.spins}  # kept, for the addresses to stay good
        self._search = search = np.zeros(1, SEARCH)
        for name in ARRAYS:
            search[name] = self._arrays[name].ctypes.data
        search["off_grid"], search["new_wall_count"] = len(space.state.buckets) - 1, len(new_walls)
        search["width"], search["height"] = space.width, space.height
        self._kinds.clear()
        self._address = search.ctypes.data

    def _note_near(self, own: int, reach: float, count: int) -> None:
        if reach < math.inf:
            rim = 0.0 if own == NOBODY else self._owners[own]._radius
            self._note(own, RANGE, self._search["origin"].item() + reach + rim)
        for *_, x, y in self._found[: min(count, MOST_NOTED)].tolist():
            self._note(own, NEAR, complex(x, y))

    def _note(self, own: int, mark: int, end: complex) -> None:
        if len(sensed := self._space.sensed) < MOST_NOTED:
            sensed.append((None if own == NOBODY else self._owners[own], mark, self._search["origin"].item(), end))


class _Code:
    """The compiled searches, once any is needed."""

    def load(self) -> None:
        if "collect" not in vars(self):
            start = 0, 0.0, 0, 0, 0.0, 0.0
            self.cast = compiled_for(cast, *start, 0.0, 0.0, 0.0)
            self.look = compiled_for(look, *start, 0, 0.0, 0.0)
            self.collect = compiled_for(collect, *start, 0.0, 0)


_code = _Code()


def checked_most(most: int | None) -> int:
    if most is not None and (not hasattr(most, "__index__") or most < 0):
        raise SettingError(f"most must be a whole number, 0 or more, not {most!r}.")
    return _ALL if most is None else min(index(most), _ALL)


def _point(at: Any) -> Point:
    if isinstance(at, Solid):
        raise SettingError(f"The world senses from a point, not from {at}. An element has senses of its own.")
    point = point_of(at)
    return point.real, point.imag


def _reach(reach: float) -> float:
    return math.inf if reach == math.inf else not_negative("reach", reach)


def _check_kind(kind: Kind) -> None:
    for each in kind if isinstance(kind, tuple) else get_args(kind) or [kind]:
        if not (isinstance(each, type) and issubclass(each, Solid)):
            raise SettingError(f"kind must be Ball, Rover, Wall, a subclass of one or a tuple of those, not {kind!r}.")
