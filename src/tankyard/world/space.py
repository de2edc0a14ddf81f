"""Python's side of the compiled core: it owns the arrays, hands out slots, and sizes the grid."""

import copy
import math
import threading
import weakref
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from tankyard.world.checks import WorldError
from tankyard.world.physics.arrays import copied, empty_agenda, grown
from tankyard.world.physics.crossings import look_again
from tankyard.world.physics.events import find_overlap, renew, roll, run_until
from tankyard.world.physics.grid import WIDEST
from tankyard.world.physics.paths import locate, locate_all
from tankyard.world.physics.state import (
    BALL,
    BODY,
    HEADER,
    MATTER,
    NOBODY,
    NODE,
    ROVER,
    SPIN,
    TIRED,
    VACANT,
    WALL,
    Build,
    State,
    ZoneShape,
)
from tankyard.world.senses import Senses
from tankyard.world.timers import Timer, Timers
from tankyard.world.walls import Wall
from tankyard.world.zone_table import ZoneTable

FEW = 32  # up to this many bodies and walls, trying every pair is quicker than a grid
OFF_GRID = 8  # how many bodies may be too wide for the cells that suit the rest
SHARE = 0.55  # bodies to a cell, if they are spread evenly: fewer mean more crossings, and more mean more pairs
CROWD = 2.5  # the cells shrink while the average body finds more than this in its own
MOST_CELLS_ACROSS = 1 << 16
SLOW_CHECKS = 500  # placements that are checked against everything, after a change of walls
MOST_READINGS = 1_000_000  # by scripts, handlers and timers at one instant, besides 4 for each pair of bodies
PICKLE_VERSION = 1

T = TypeVar("T")
Pose = tuple[complex, complex, float, float, float]  # position, course, speed, heading and rate of spin

_PATH = BODY[["origin", "course", "since", "speed", "gain", "curve", "until"]]
_BUILD = BODY[["kind", "radius", "length", "watched", "alarm", "driven"]]
_INT = np.dtype(np.int32)
_DTYPES = HEADER, BODY, MATTER, NODE, NODE, _INT, _INT, _INT, _INT, SPIN  # of a State, and the spins
_NOT_PICKLED = {
    *("state", "spins", "_header", "header", "bodies", "_matter", "paths", "_builds"),
    *("lock", "advancer", "scripts", "sensed", "readings", "_read_at", "senses"),
}


class Space:
    """Bodies and timers at one instant, `now`. Whoever touches it holds `lock`."""

    def __init__(self, world: Any, width: float, height: float) -> None:
        self._world = world  # or a weak reference to it
        self.now = 0.0
        self.next_event = math.inf  # no event comes earlier
        self.timers = Timers()
        self.zones = ZoneTable()
        self.last_timer = 0.0
        self.commands = 0  # how many have been given, to anything
        self.owners: list[Any] = []  # the element or wall in each slot
        self.width, self.height = width, height
        self._vacant: list[int] = []
        self._walls_changed = self._zones_changed = False
        self._added = 0  # bodies, since the grid was last reviewed
        self._oversize = 0  # of those, how many are too wide for it
        self._cell = 0.0
        self._header = np.zeros(1, HEADER)
        self._header["depth"] = max(1e-12, 4e-15 * max(width, height))
        self._header["instant_end"] = -1
        self.header = self._header[0]
        self.bodies, self._matter, self.spins = (np.zeros(0, dtype) for dtype in (BODY, MATTER, SPIN))
        self._start()
        self._grow()

    def _start(self) -> None:
        """Set up what a copy does not take from its original."""
        self.lock = threading.RLock()
        self.advancer = 0  # the thread that is advancing it
        self.scripts: dict[Any, None] = {}  # those that have begun and not ended
        self.sensed: list[tuple[Any, int, complex, complex]] | None = None  # while it is recorded
        self.readings = 0  # at the instant `_read_at`
        self._read_at = 0.0
        self.senses = Senses(self)

    def copy_from(self, original: "Space", world: Any, owners: list[Any], zone_owners: list[Any]) -> None:
        """In place of `__init__`. The timers are left to the caller."""
        own = original.__dict__.copy()
        own["_world"], own["owners"], own["_vacant"], own["timers"] = world, owners, original._vacant.copy(), Timers()
        own["zones"] = original.zones.copy(zone_owners)
        self.__dict__ = own
        header, bodies, matter, agenda, crossings, buckets, wall_starts, wall_slots, nearby = original.state
        crossings = copied(crossings) if len(crossings) else crossings
        changing = copied(header), copied(bodies), copied(matter), copied(agenda), crossings, buckets.copy()
        self._adopt(State(*changing, wall_starts, wall_slots, nearby.copy()), copied(original.spins))

    def __getstate__(self) -> dict[str, Any]:
        with self.lock:
            kept = {name: value for name, value in self.__dict__.items() if name not in _NOT_PICKLED}
            arrays = [array.tobytes() for array in (*self.state, self.spins)]
            return kept | {"_world": self.world(), "arrays": arrays, "version": PICKLE_VERSION}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state.pop("version") != PICKLE_VERSION:
            raise WorldError("This world was pickled by a later tankyard. Upgrade to open it.")
        *arrays, spins = map(copied, map(np.frombuffer, state.pop("arrays"), _DTYPES))
        self.__dict__.update(state)
        self._adopt(State(*arrays), spins)

    def _adopt(self, state: State, spins: NDArray[Any]) -> None:
        self.state, self.spins = state, spins
        self._header, self.bodies, self._matter = state[:3]
        self.header = self._header[0]
        self._view_bodies()
        self._start()

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        return copy.deepcopy(self.world(), memo)._space

    def world(self) -> Any:
        if (world := self.world_if_alive()) is None:
            raise WorldError("That world has ended, because nothing held it. Keep it in a variable while you use it.")
        return world

    def world_if_alive(self) -> Any:
        return self._world() if isinstance(self._world, weakref.ref) else self._world

    def let_go(self) -> None:
        """Nothing outside holds its world."""
        self._world = None
        self.end_scripts()

    def hold(self, world: Any) -> None:
        """Python never collects a waiting script, or what that refers to. So while one waits, the link is weak."""
        self._world = weakref.ref(world) if self.scripts else world

    def end_scripts(self) -> None:
        with self.lock:
            for script in list(self.scripts):
                script.end()

    def call_at(self, time: float, callback: Callable[..., object], *args: Any) -> Timer:
        self.timers.push(timer := Timer(self, time, callback, args))
        return timer

    def count_reading(self, weight: int = 1) -> None:
        """Refuse code that polls the world while holding its time still, and so would never end."""
        if not self.advancer or self.advancer != threading.get_ident():
            return
        if self._read_at != self.now:
            self._read_at, self.readings = self.now, 0
        self.readings += weight
        if self.readings > MOST_READINGS and self.readings > MOST_READINGS + 4 * len(self.owners) ** 2:
            self.readings = 0
            if script := next((script for script in self.scripts if script.is_current), None):
                raise WorldError(
                    f"{script} keeps reading or commanding at {self.now:g} s, and never lets time pass. "
                    "Put self.wait(0.1) in its loop, or use self.wait_for(motion)."
                )
            raise WorldError(
                f"A timer or a zone's handler keeps going at {self.now:g} s, and never lets time pass. "
                "Have it return, and look again later with world.after(0.1, ...)."
            )

    def new_walls(self) -> NDArray[np.intp]:
        """The slots of the walls that the grid may not know."""
        return np.flatnonzero(self.bodies["kind"] == WALL if self._walls_changed else [])

    def add_zone(self, owner: Any, shape: ZoneShape) -> None:
        self.zones.add(owner, shape, len(self.bodies))
        if not len(self.state.crossings):
            self.state = self.state._replace(crossings=empty_agenda(len(self.bodies)))
        self.header["zones"] = len(self.zones.owners)
        self._zones_changed, self.next_event = True, self.now

    def remove_zone(self, owner: Any) -> None:
        self.zones.remove(owner)
        self.header["zones"] = len(self.zones.owners)

    def claim(self, owner: Any, build: Build, position: complex, axis: complex = 1j) -> int:
        """Give a slot to something at rest."""
        if self._vacant:
            slot = self._vacant.pop()
            self.owners[slot] = owner
        else:
            slot = len(self.owners)
            if slot == len(self.bodies):
                self._grow()
            self.owners.append(owner)
            self.header["slots"] = slot + 1
        self._builds[slot] = build.kind, build.radius, build.length, build.watched, math.inf, False
        self._matter[slot] = build.lightness, build.restitution, build.friction, build.thrust, 0, -math.inf, 0, 0, 0, 0
        self.roll(slot, position, axis, 0.0, 0.0)
        self.senses.note_owner(slot)
        if build.kind == WALL:
            self._walls_changed = True
            self.senses.forget()
        else:
            self._added += 1
            self._oversize += 2 * build.radius > WIDEST * self._cell
            if self._oversize > FEW or 2 * self._added > slot + FEW:
                self._review_grid()
        self.renew(slot)
        return slot

    def release(self, slot: int) -> None:
        self._walls_changed |= bool(self.bodies["kind"][slot] == WALL)
        self._builds[slot] = VACANT, 0.0, 0.0, False, math.inf, False
        self.roll(slot, 0j, 1j, 0.0, 0.0)
        if self.zones.owners:
            self.zones.inside[slot] = False
        self.owners[slot] = None
        self._vacant.append(slot)
        self.renew(slot)

    def renew(self, slot: int) -> None:
        """Call after changing a body's path or alarm."""
        renew(self.state, slot, slot + 1, self.now)
        self.next_event = self.now

    def roll(self, slot: int, position: complex, course: complex, speed: float, gain: float) -> None:
        roll(self.bodies, slot, self.now, position, course, speed, gain)

    def rebuild_body(self, slot: int, build: Build) -> None:
        """Change what a body is made of. Its size and its path stay."""
        self.bodies["kind"][slot], self.bodies["watched"][slot] = build.kind, build.watched
        for field in ("lightness", "restitution", "friction", "thrust"):
            self._matter[field][slot] = getattr(build, field)

    def locate(self, slot: int) -> Pose:
        return locate(self.bodies, self.spins, slot, self.now)

    def poses(self, slots: NDArray[np.intp]) -> NDArray[np.float64]:
        """Rows of x, y, heading, and velocity along x and y."""
        poses = np.empty((len(slots), 5))
        locate_all(self.bodies, self.spins, slots, self.now, poses)
        return poses

    def overlap(self, slot: int) -> tuple[Any, float]:
        """Something that this slot overlaps, or None, and by how much."""
        if self._walls_changed:  # the grid does not know them yet, and is too dear to rebuild for each
            self._slow_checks += 1
            if self._slow_checks > SLOW_CHECKS:
                self._rebuild()
        use_grid = not self._walls_changed and not isinstance(self.owners[slot], Wall)
        other, depth = find_overlap(self.state, slot, self.now, use_grid)
        return (None if other == NOBODY else self.owners[other]), depth

    def run_until(self, limit: float) -> int:
        """Handle events up to `limit` or to one that Python must see, which `now` then moves to. Returns which."""
        if self._added * 4 > len(self.owners) > FEW or self._walls_changed:
            self._review_grid()
        if self._zones_changed:
            look_again(self.state.crossings, len(self.owners), self.now)
            self._zones_changed = False
        outcome, self.next_event = run_until(self.state, self.zones.shapes, self.zones.inside, limit)
        if outcome:
            self.now = self.next_event
            if outcome == TIRED:
                self._review_grid()
        return outcome

    def recover(self) -> None:
        """Catch up with the core, in case Ctrl-C came before `run_until` could note how far it had got."""
        self.now = self.next_event = max(self.now, float(self.bodies["since"].max()))

    def rest_time(self) -> float:
        """When everything came to rest; infinite if anything still moves, or is waiting to."""
        bodies = self.bodies[: len(self.owners)]
        if self.timers.heap or bodies["speed"].any() or bodies["gain"].any() or (bodies["alarm"] < math.inf).any():
            return math.inf
        return float(max(self.last_timer, bodies["since"].max(), self.spins["until"].max()))

    def _grow(self) -> None:
        capacity = max(2 * len(self.bodies), FEW)
        self.bodies, self._matter, self.spins = (grown(a, capacity) for a in (self.bodies, self._matter, self.spins))
        self._view_bodies()
        if self.zones.owners:
            self.zones.fit(capacity)
        self._rebuild()

    def _view_bodies(self) -> None:
        """Some of their fields at a time, to write rows to."""
        self.paths, self._builds = self.bodies.view(_PATH), self.bodies.view(_BUILD)

    def _review_grid(self) -> None:
        """Start a new grid if the present one no longer suits. When that happens depends on events alone."""
        cell = self._best_cell()
        if self._walls_changed or self._oversize > FEW or not self._cell / 1.3 <= cell <= self._cell * 1.3:
            self._cell = cell
            self._rebuild()
        self._added = self._oversize = 0

    def _best_cell(self) -> float:
        slots = np.flatnonzero((self.bodies["kind"] == BALL) | (self.bodies["kind"] == ROVER))
        if len(self.owners) <= FEW or not len(slots):
            return 0.0
        widest = 2 * np.sort(self.bodies["radius"][slots])[-OFF_GRID - 1 :][0]
        smallest = max(float(widest) / WIDEST * 1.001, max(self.width, self.height) / MOST_CELLS_ACROSS)
        cell = math.sqrt(SHARE * self.width * self.height / len(self.owners))
        x, y, *_ = self.poses(slots).T
        while cell > smallest:
            counts = np.unique(x // cell + y // cell * MOST_CELLS_ACROSS, return_counts=True)[1]
            if counts @ counts <= CROWD * len(slots):
                return cell
            cell *= 0.7
        return smallest

    def _rebuild(self) -> None:
        capacity = len(self.bodies)
        buckets = 4 * capacity
        stride = buckets * 618 // 1000 | 1  # the golden ratio scatters rows that cannot all have their own buckets
        if self._cell and (self.width / self._cell + 3) * (self.height / self._cell + 3) <= buckets:
            stride = int(self.width / self._cell) + 3
        self.header["cell"], self.header["stride"] = self._cell, stride
        self.bodies["bucket"] = NOBODY
        self.senses.forget()
        self.state = State(
            self._header,
            self.bodies,
            self._matter,
            empty_agenda(capacity),
            empty_agenda(capacity if self.zones.owners or self._zones_changed else 0),
            np.full(buckets + 1, NOBODY, np.int32),
            *self._index_walls(buckets, stride),
            np.empty(capacity + 1, np.int32),
        )
        self._walls_changed = False
        self._slow_checks = 0
        renew(self.state, 0, len(self.owners), self.now)
        self.next_event = self.now

    def _index_walls(self, buckets: int, stride: int) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """For each bucket, the walls that pass within a cell of any of its cells."""
        if not self._cell:
            return np.zeros(buckets + 1, np.int32), np.zeros(0, np.int32)
        around = np.add.outer([-stride, 0, stride], [-1, 0, 1]).ravel()
        capacity = len(self.bodies)
        walls = np.flatnonzero(self.bodies["kind"] == WALL)
        # Points along each wall, at most a cell apart.
        steps = (self.bodies["length"][walls] / self._cell).astype(int) + 1
        slots = np.repeat(walls, steps + 1)
        shares = (np.arange(len(slots)) - np.searchsorted(slots, slots)) / np.repeat(steps, steps + 1)
        spans = self.bodies["course"][slots] * self.bodies["length"][slots]
        points = (self.bodies["origin"][slots] + spans * shares) / self._cell
        crossed = points.real.astype(int) + points.imag.astype(int) * stride
        pairs = np.unique(np.add.outer(around, crossed) % buckets * capacity + slots)
        bucket_of, slots = np.divmod(pairs, capacity)
        return np.searchsorted(bucket_of, np.arange(buckets + 1)).astype(np.int32), slots.astype(np.int32)


def twin_of(thing: T, space: Space | None, memo: dict[int, Any]) -> T:
    """A deep copy of an element or a zone. If it is in a world, that is copied too."""
    if space:
        copy.deepcopy(space, memo)
    else:
        memo[id(thing)] = twin = object.__new__(type(thing))
        twin.__dict__ = copy.deepcopy(thing.__dict__, memo)
    return cast(T, memo[id(thing)])
