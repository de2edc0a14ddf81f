"""Python's side of the compiled core: it owns the arrays, hands out slots, and sizes the grid."""

import heapq
import itertools
import math
import threading
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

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
)
from tankyard.world.walls import Wall

FEW = 32  # up to this many bodies and walls, trying every pair is quicker than a grid
OFF_GRID = 8  # how many bodies may be too wide for the cells that suit the rest
SHARE = 0.55  # bodies to a cell, if they are spread evenly: fewer mean more crossings, and more mean more pairs
CROWD = 2.5  # the cells shrink while the average body finds more than this in its own
MOST_CELLS_ACROSS = 1 << 16
SLOW_CHECKS = 500  # placements that are checked against everything, after a change of walls

Pose = tuple[complex, complex, float, float, float]  # position, course, speed, heading and rate of spin

_PATH_FIELDS = ["origin", "course", "since", "speed", "gain", "curve", "until"]
_BUILD_FIELDS = ["kind", "radius", "length", "watched", "alarm", "driven"]
_CACHE_LINE = 64  # bytes


class Space:
    """Bodies and timers at one instant, `now`. Whoever touches it holds `lock`."""

    def __init__(self, width: float, height: float) -> None:
        self.lock = threading.RLock()
        self.now = 0.0
        self.next_event = math.inf  # no event comes earlier
        self.timers: list[tuple[float, int, Callable[[], object]]] = []  # a heap
        self.last_timer = 0.0
        self.commands = 0  # how many have been given, to anything
        self.owners: list[Any] = []  # the element or wall in each slot
        self._width, self._height = width, height
        self._timer_order = itertools.count()
        self._vacant: list[int] = []
        self._walls_changed = False
        self._added = 0  # bodies, since the grid was last reviewed
        self._oversize = 0  # of those, how many are too wide for it
        self._cell = 0.0
        self._header = np.zeros(1, HEADER)
        self._header["depth"] = max(1e-12, 4e-15 * max(width, height))
        self._header["instant_end"] = -1
        self.header = self._header[0]
        self.bodies, self._matter, self.spins = (np.zeros(0, dtype) for dtype in (BODY, MATTER, SPIN))
        self._grow()

    def call_at(self, time: float, callback: Callable[[], object]) -> None:
        heapq.heappush(self.timers, (time, next(self._timer_order), callback))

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
        if build.kind == WALL:
            self._walls_changed = True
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
        self.owners[slot] = None
        self._vacant.append(slot)
        self.renew(slot)

    def renew(self, slot: int) -> None:
        """Call after changing a body's path or alarm."""
        renew(self._state, slot, slot + 1, self.now)
        self.next_event = self.now

    def roll(self, slot: int, position: complex, course: complex, speed: float, gain: float) -> None:
        roll(self.bodies, slot, self.now, position, course, speed, gain)

    def set_thrust(self, slot: int, thrust: float) -> None:
        self._matter["thrust"][slot] = thrust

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
        other, depth = find_overlap(self._state, slot, self.now, use_grid)
        return (None if other == NOBODY else self.owners[other]), depth

    def run_until(self, limit: float) -> int:
        """Handle events up to `limit` or to one that Python must see, which `now` then moves to. Returns which."""
        if self._added * 4 > len(self.owners) > FEW or self._walls_changed:
            self._review_grid()
        outcome, self.next_event = run_until(self._state, limit)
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
        if self.timers or bodies["speed"].any() or bodies["gain"].any() or (bodies["alarm"] < math.inf).any():
            return math.inf
        return float(max(self.last_timer, bodies["since"].max(), self.spins["until"].max()))

    def _grow(self) -> None:
        capacity = max(2 * len(self.bodies), FEW)
        self.bodies, self._matter, self.spins = (_grown(a, capacity) for a in (self.bodies, self._matter, self.spins))
        self.paths, self._builds = self.bodies[_PATH_FIELDS], self.bodies[_BUILD_FIELDS]  # views, to write rows to
        self._rebuild()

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
        smallest = max(float(widest) / WIDEST * 1.001, max(self._width, self._height) / MOST_CELLS_ACROSS)
        cell = math.sqrt(SHARE * self._width * self._height / len(self.owners))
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
        if self._cell and (self._width / self._cell + 3) * (self._height / self._cell + 3) <= buckets:
            stride = int(self._width / self._cell) + 3
        self.header["cell"], self.header["stride"] = self._cell, stride
        self.bodies["bucket"] = NOBODY
        agenda = _grown(np.zeros(0, NODE), 2 * capacity)
        agenda["time"] = math.inf
        self._state = State(
            self._header,
            self.bodies,
            self._matter,
            agenda,
            np.full(buckets + 1, NOBODY, np.int32),
            *self._index_walls(buckets, stride),
            np.empty(capacity + 1, np.int32),
        )
        self._walls_changed = False
        self._slow_checks = 0
        renew(self._state, 0, len(self.owners), self.now)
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


def _grown(rows: NDArray[Any], count: int) -> NDArray[Any]:
    """A longer copy, which starts at the start of a cache line."""
    memory = np.zeros(count * rows.itemsize + _CACHE_LINE, np.uint8)
    grown = np.ndarray(count, rows.dtype, memory, -memory.ctypes.data % _CACHE_LINE)
    grown[: len(rows)] = rows
    return grown
