"""What a ray meets, and what is near a point.

They only read the grid, so sensing has no effect on any motion. They take the arrays by address, since handing over
the arrays themselves costs more than a search does.
"""

import math
from typing import Any

import numpy as np

from tankyard.compiling.jit import array_of, entry_point, kernel
from tankyard.world.checks import LARGEST
from tankyard.world.compass import unit_vector
from tankyard.world.physics.events import TOUCHING
from tankyard.world.physics.impacts import separation
from tankyard.world.physics.paths import cross, dot, scale, travel, turn
from tankyard.world.physics.state import BODY, HEADER, NOBODY, SPIN, VACANT, WALL, Record

OVERHANG = 0.501  # cells: how far a body reaches beyond the cell that it is filed under; see grid.py
REFUSED = -2  # a number makes no sense

Point = tuple[float, float]

ARRAYS = ("header", "bodies", "spins", "buckets", "wall_starts", "wall_slots", "new_walls", "stamps", "found")
SEARCH = np.dtype(
    [
        *((name, "i8") for name in ARRAYS),  # their addresses
        ("off_grid", "i8"),  # the last bucket
        ("new_wall_count", "i8"),  # walls that the grid may not know yet
        ("width", "f8"),
        ("height", "f8"),
        ("stamp", "i8"),  # counts the passes; a slot that has it in `stamps` has been tried in this one
        ("wanted", "i8"),  # the address of a number for each slot, which is 0 to pass it over; 0 for all
        ("now", "f8"),
        ("origin", "c16"),
        ("course", "c16"),  # of a ray; 0 in a search around the origin
        ("end", "c16"),  # of a line of sight
        ("radius", "f8"),  # half a ray's width
        ("reach", "f8"),  # from the origin; a ray's shrinks to what it has met
        ("count", "i8"),  # of `found`
    ],
    align=True,
)
FOUND = np.dtype([("slot", "i8"), ("distance", "f8"), ("bearing", "f8"), ("x", "f8"), ("y", "f8")])

_records: Any = array_of
_searches, _headers, _bodies, _spins, _found = map(_records, (SEARCH, HEADER, BODY, SPIN, FOUND))
_ints, _longs = _records(np.dtype([("value", "i4")])), _records(np.dtype([("value", "i8")]))


@kernel
def run_to_disc(offset: complex, course: complex, reach: float) -> float:
    """How far a point goes before it is within `reach` of `offset`. To graze or to leave is not to meet."""
    along, miss = dot(offset, course), abs(cross(course, offset))
    if along <= 0 or miss >= reach - TOUCHING:
        return math.inf
    return max(along - math.sqrt(reach * reach - miss * miss), 0.0)


@kernel
def run_to_wall(offset: complex, course: complex, radius: float, wall: Record) -> float:
    """How far a disc goes before it meets a wall that starts at `offset`. No ray slips between two that join."""
    across = cross(wall.course, -offset)
    closing = -math.copysign(1.0, across) * cross(wall.course, course)
    if closing > 1e-12 and abs(across) + radius > TOUCHING:
        run = max(abs(across) - radius, 0.0) / closing
        if -TOUCHING <= dot(scale(course, run) - offset, wall.course) <= wall.length + TOUCHING:
            return run
    tip = max(radius, 1.01 * TOUCHING)
    return min(run_to_disc(offset, course, tip), run_to_disc(offset + scale(wall.course, wall.length), course, tip))


@kernel
def try_slot(search: Record, slot: int) -> None:
    if search.wanted != 0 and _ints(search.wanted, 0)[slot].value == 0:
        return
    body, stamp = _bodies(search.bodies, 0)[slot], _longs(search.stamps, 0)[slot]
    if stamp.value == search.stamp or body.kind == VACANT:
        return
    stamp.value = search.stamp
    offset = travel(body, search.now)[0] - search.origin
    is_ray = search.course != 0
    if not is_ray:
        distance = max(separation(-offset, body.course, body.length)[1] - body.radius, 0.0)
    elif body.kind == WALL:
        distance = run_to_wall(offset, search.course, search.radius, body)
    elif math.sqrt(dot(offset, offset)) < body.radius - TOUCHING:
        distance = 0.0
    else:
        distance = run_to_disc(offset, search.course, body.radius + search.radius)
    if distance <= search.reach and distance < math.inf:
        if is_ray:
            search.reach, search.count = distance, 0
        found = _found(search.found, 0)[search.count]
        found.slot, found.distance = slot, distance
        search.count += 1


@kernel
def try_bucket(search: Record, bucket: int) -> None:
    slot: Any = np.int64(_ints(search.buckets, 0)[bucket].value)
    while slot != NOBODY:
        try_slot(search, slot)
        slot = np.int64(_bodies(search.bodies, 0)[slot].next)
    if bucket != search.off_grid:
        starts = _ints(search.wall_starts, 0)
        for index in range(starts[bucket].value, starts[bucket + 1].value):
            slot = np.int64(_ints(search.wall_slots, 0)[index].value)
            try_slot(search, slot)


@kernel
def try_cells(search: Record, low: complex, high: complex) -> int:
    """Try all that could reach into a box, whose corners are in cells. Returns how many cells that took."""
    header = _headers(search.header, 0)[0]
    left, right = int(max(low.real - OVERHANG, 0.0)), int(min(high.real, search.width / header.cell) + OVERHANG)
    bottom, top = int(max(low.imag - OVERHANG, 0.0)), int(min(high.imag, search.height / header.cell) + OVERHANG)
    cells: int = max(right + 1 - left, 0) * max(top + 1 - bottom, 0)
    if cells <= header.slots:
        for row in range(bottom, top + 1):
            for column in range(left, right + 1):
                try_bucket(search, (column + row * header.stride) & (search.off_grid - 1))
    return cells


@kernel
def try_grid(search: Record) -> bool:
    """Try the cells that matter. Returns False where trying every slot is quicker."""
    header = _headers(search.header, 0)[0]
    if header.cell == 0 or not (0 <= search.origin.real <= search.width and 0 <= search.origin.imag <= search.height):
        return False
    try_bucket(search, search.off_grid)
    for index in range(search.new_wall_count):
        try_slot(search, _longs(search.new_walls, 0)[index].value)
    start = scale(search.origin, 1 / header.cell)
    if search.course == 0:
        around = search.reach / header.cell
        return bool(try_cells(search, start - complex(around, around), start + complex(around, around)) <= header.slots)
    around, cells, gone = search.radius / header.cell, 0, 0.0
    while gone <= min(search.reach, search.width + search.height) / header.cell:
        one, two = start + scale(search.course, gone), start + scale(search.course, gone + 2)
        low = complex(min(one.real, two.real) - around, min(one.imag, two.imag) - around)
        high = complex(max(one.real, two.real) + around, max(one.imag, two.imag) + around)
        cells += 1 + try_cells(search, low, high)
        if cells > header.slots:
            return False
        gone += 2
    return True


@kernel
def make_pass(search: Record, own: int, spared: int, reach: float) -> None:
    search.stamp += 1
    search.reach, search.count = reach, 0
    for slot in (own, spared):
        if slot != NOBODY:
            _longs(search.stamps, 0)[slot].value = search.stamp
    if not try_grid(search):
        for slot in range(_headers(search.header, 0)[0].slots):
            try_slot(search, slot)


@kernel
def begin(search: Record, now: float, wanted: int, own: int, point: complex) -> tuple[float, float]:
    """Start from the body in slot `own`, or else from a point. Returns its heading and radius."""
    search.now, search.wanted, search.origin, search.course = now, wanted, point, 0j
    if own == NOBODY:
        return 0.0, 0.0
    body = _bodies(search.bodies, 0)[own]
    search.origin = travel(body, now)[0]
    return turn(_spins(search.spins, 0)[own], now)[0], body.radius


@kernel
def closest_point(search: Record, slot: int, point: complex) -> complex:
    body = _bodies(search.bodies, 0)[slot]
    normal, distance = separation(point - travel(body, search.now)[0], body.course, body.length)
    return point - scale(normal, max(distance - body.radius, 0.0))


@kernel
def as_bearing(degrees: float, own: int) -> float:
    """In (-180, 180] for a body, and in [0, 360) for a point."""
    degrees = degrees % 360 % 360
    return degrees - 360 if own != NOBODY and degrees > 180 else degrees


@kernel
def bearing_to(search: Record, point: complex, heading: float, own: int) -> float:
    offset = point - search.origin
    return as_bearing(math.degrees(math.atan2(offset.real, offset.imag)) - heading, own)


@kernel
def sort(found: Any, count: int) -> None:
    """Shell's sort, by distance and then by slot. NumPy's cannot be used without allocating."""
    gap = count
    while gap > 1:
        gap = max(gap * 5 // 11, 1)
        for index in range(gap, count):
            distance, slot = found[index].distance, found[index].slot
            hole = index
            while hole >= gap and (found[hole - gap].distance, found[hole - gap].slot) > (distance, slot):
                found[hole].distance, found[hole].slot = found[hole - gap].distance, found[hole - gap].slot
                hole -= gap
            found[hole].distance, found[hole].slot = distance, slot


@kernel
def are_sound(x: float, y: float, angle: float, reach: float, width: float) -> bool:
    """Whether the checks in checks.py would pass these. Here they cost nothing."""
    within_limits = abs(x) <= LARGEST and abs(y) <= LARGEST and abs(angle) <= LARGEST and 0 <= width <= LARGEST
    return within_limits and (0 <= reach <= LARGEST or reach == math.inf)


@entry_point
def cast(
    address: int, now: float, wanted: int, own: int, x: float, y: float, angle: float, reach: float, width: float
) -> tuple[int, float, float, Point]:
    """The slot, distance, bearing and point of the first thing that a ray meets. With none, NOBODY and its end."""
    if not are_sound(x, y, angle, reach, width):
        return REFUSED, 0.0, 0.0, (x, y)
    search = _searches(address, 0)[0]
    heading, rim = begin(search, now, wanted, own, complex(x, y))
    search.course, search.radius = unit_vector(heading + angle), width / 2
    lead = search.radius - rim if own != NOBODY else 0.0  # the ray's front is this far past the rim as it starts
    make_pass(search, own, own, max(reach - lead, 0.0))
    end = search.origin + scale(search.course, min(search.reach, abs(search.origin) + search.width + search.height))
    bearing = as_bearing(angle, own)
    if search.count == 0:
        return NOBODY, reach, bearing, (end.real, end.imag)
    slot = _found(search.found, 0)[0].slot
    if width > 0:
        end = closest_point(search, slot, end)
        bearing = bearing_to(search, end, heading, own)
    return slot, max(search.reach + lead, 0.0), bearing, (end.real, end.imag)


@entry_point
def look(
    address: int, now: float, wanted: int, own: int, x: float, y: float, target: int, goal_x: float, goal_y: float
) -> int:
    """What is on the line to the body in slot `target`, or else to the goal. The search's `end` is as far as it got."""
    if not (are_sound(x, y, goal_x, 0.0, 0.0) and abs(goal_y) <= LARGEST):
        return REFUSED
    search = _searches(address, 0)[0]
    rim = begin(search, now, wanted, target, complex(goal_x, goal_y))[1]
    search.end = search.origin
    begin(search, now, wanted, own, complex(x, y))
    line = search.end - search.origin
    length = math.sqrt(dot(line, line))
    if length <= rim + TOUCHING:
        return NOBODY
    search.course, search.radius = scale(line, 1 / length), 0.0
    make_pass(search, own, target, length - rim - TOUCHING)
    if search.count == 0:
        return NOBODY
    search.end = search.origin + scale(search.course, search.reach)
    return int(_found(search.found, 0)[0].slot)


@entry_point
def collect(
    address: int, now: float, wanted: int, own: int, x: float, y: float, reach: float, most: int
) -> tuple[int, int, float, float, Point]:
    """Fill `found` with up to `most` things within `reach`, nearest first. Returns how many, and the first."""
    if not are_sound(x, y, 0.0, reach, 0.0):
        return REFUSED, NOBODY, 0.0, 0.0, (x, y)
    search = _searches(address, 0)[0]
    heading, rim = begin(search, now, wanted, own, complex(x, y))
    header, found = _headers(search.header, 0)[0], _found(search.found, 0)
    so_far = reach if most >= header.slots or header.cell == 0 else min(reach, header.cell * 0.75)
    while True:
        make_pass(search, own, own, so_far + rim + TOUCHING)
        if search.count >= most or so_far >= reach:
            break
        so_far = min(2 * so_far, reach) if so_far < header.cell * math.sqrt(header.slots) / 12 else reach
    sort(found, search.count)
    count: int = min(search.count, most)
    for index in range(count):
        each = found[index]
        point = closest_point(search, each.slot, search.origin)
        each.distance, each.bearing = max(each.distance - rim, 0.0), bearing_to(search, point, heading, own)
        each.x, each.y = point.real, point.imag
    first = found[0]
    return count, first.slot, first.distance, first.bearing, (first.x, first.y)
