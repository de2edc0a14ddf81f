"""A battle's chunk as four tables of numbers: what their columns are, and how to read them back."""

from typing import TYPE_CHECKING, Annotated, NamedTuple

import msgspec

if TYPE_CHECKING:
    from numpy import float64
    from numpy.typing import NDArray

INFINITE = 10**12  # a stored number of this size stands for infinity
MAX_CELLS = 1 << 23  # in a chunk
FULL_TURN = 360


class Column(NamedTuple):
    name: str
    scale: Annotated[int, msgspec.Meta(ge=1, le=10**6)] = 1  # stored units for each pixel, degree or point
    order: Annotated[int, msgspec.Meta(ge=0, le=2)] = 0  # 0 stores values, 1 their changes, 2 the changes of those
    wraps: bool = False  # a heading


# In the order in which `packing` fills them.
TABLES = {
    "tanks": [
        Column("x", 100, 2),
        Column("y", 100, 2),
        Column("heading", 100, 2, wraps=True),
        Column("gun_heading", 100, 2, wraps=True),
        Column("radar_heading", 100, 2, wraps=True),
        Column("velocity", 100, 1),
        Column("energy", 100, 1),
        Column("gun_heat", 1000, 2),
        Column("distance_remaining", 100, 2),
        Column("turn_remaining", 100, 2),
        Column("gun_turn_remaining", 100, 2),
        Column("radar_turn_remaining", 100, 2),
        Column("max_velocity", 100, 1),
        Column("max_turn_rate", 100, 1),
        Column("score", 100, 1),
        Column("flags", 1, 1),
    ],
    "bullets": [
        Column("offset", 1, 1),
        Column("ticks"),
        Column("owner"),
        Column("power", 1000, 1),
        Column("x", 100),
        Column("y", 100),
        Column("step_x", 10000),
        Column("step_y", 10000),
    ],
    "scans": [Column("key", 1, 1)],
    "events": [
        Column("offset", 1, 1),
        Column("kind"),
        Column("tank"),
        Column("other"),
        Column("bearing", 100),
        Column("power", 1000),
        Column("energy", 100),
        Column("x", 10, 1),
        Column("y", 10, 1),
        Column("is_my_fault"),
    ],
}


def unpack(packed: bytes, tables: dict[str, list[Column]], tank_count: int) -> "dict[str, dict[str, NDArray[float64]]]":
    """Each table's columns by name. Those of `tanks` are indexed by tank, then tick. Raises ValueError if damaged."""
    import numpy as np  # here, because recording does without it

    octets = np.frombuffer(packed, np.uint8).astype(np.int64)
    ends = np.flatnonzero(octets < 128) + 1
    lengths = np.diff(ends, prepend=0)
    if not len(ends) or ends[-1] != len(octets) or lengths.max() > 7:
        raise ValueError("a number in a chunk is malformed")
    starts = ends - lengths
    tokens = np.add.reduceat((octets & 127) << 7 * (np.arange(len(octets)) - np.repeat(starts, lengths)), starts)
    is_run = (tokens & 1).astype(bool)
    repeats = np.where(is_run, tokens >> 1, 1)
    if repeats.sum(dtype=float) > MAX_CELLS:
        raise ValueError("a chunk holds too many numbers")
    numbers = np.repeat(np.where(is_run, 0, (tokens >> 2) ^ -((tokens >> 1) & 1)), repeats)

    unpacked, at = {}, 0
    for name, columns in tables.items():
        copies = tank_count if name == "tanks" else 1
        rows = int(numbers[at]) if at < len(numbers) else -1
        end = at + 1 + copies * len(columns) * rows
        if rows < 0 or end > len(numbers):
            raise ValueError("a table in a chunk is cut short")
        cells, at = numbers[at + 1 : end].reshape(copies, len(columns), rows), end
        table = unpacked[name] = dict[str, "NDArray[float64]"]()
        for index, column in enumerate(columns):
            stored = cells[:, index] if name == "tanks" else cells[0, index]
            for _ in range(column.order):
                stored = stored.cumsum(axis=-1)
            if column.wraps:
                stored = stored % (FULL_TURN * column.scale)
            table[column.name] = np.where(abs(stored) < INFINITE, stored / column.scale, np.copysign(np.inf, stored))
    return unpacked
