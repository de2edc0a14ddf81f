"""Raw frames into the bytes of a chunk's tables, in compiled code."""

import math
import mmap
from collections.abc import Sequence
from ctypes import Structure, addressof, c_char, c_uint8, sizeof, string_at

from tankyard.compiling.jit import array_of, kernel, write_floats
from tankyard.compiling.native import bind
from tankyard.engine.battlefield import bullets_per_tank, events_per_tick
from tankyard.engine.events import SCANNED_ROBOT
from tankyard.engine.scoring import total_score
from tankyard.engine.state import Field, Number, bullets, events, field_at, number_array, tanks
from tankyard.layout import record
from tankyard.replay.tables import FULL_TURN, INFINITE, TABLES
from tankyard.settings import Rules

_DEGREES = 180 / math.pi
_TANK_COLUMNS = len(TABLES["tanks"])
_TANKS, _BULLETS, _SCANS, _EVENTS = range(4)
_LONGEST_TOKEN = 7  # bytes
_WAITING_CELLS = 2048  # of tanks; so few stay in the processor's nearest cache


class _Octet(Structure):
    value: int
    _fields_ = (("value", c_uint8),)


@record
class _Column(Structure):
    last: int  # the latest stored value
    last_change: int
    rows_written: int  # later rows, if any have been packed, are zeros
    end: int  # address of the next byte
    start: int
    scale: float
    order: int
    wrap: int  # stored units in a full turn, or 0


@record
class _Table(Structure):
    rows: int
    rows_packed: int  # the rest wait in `cells`, row after row
    room: int  # rows
    width: int  # columns; in the table of tanks, of them all
    columns: int  # address
    cells: int  # address


@record
class _Job(Structure):
    frames: int  # address of the next frame to take
    frames_end: int
    last_tick: int  # take no frame after this one
    finishing: bool  # finish the chunk, instead of taking frames
    first_tick: int
    first_bullet: int  # the number of the bullet in row 0
    round_over: bool  # in the latest frame taken
    output: int  # address


_JOB_SIZE = sizeof(_Job)
_CELL_SIZE = sizeof(Number)
_job_array = array_of(_Job)
_table_array = array_of(_Table)
_column_array = array_of(_Column)
_octet_array = array_of(_Octet)


class Packer:
    """Gathers one chunk after another."""

    def __init__(self, rules: Rules, tank_count: int) -> None:
        ticks = max(32, min(2048, 8192 // tank_count))
        in_flight = tank_count * bullets_per_tank(rules)
        events_in_a_tick = events_per_tick(rules, tank_count)
        rooms = [
            ticks,
            in_flight + ticks * tank_count,
            events_in_a_tick + 8 * ticks * tank_count,
            events_in_a_tick + 4 * ticks,
        ]
        self._memory: list[c_char] = []
        address = self._allocate(_JOB_SIZE + len(TABLES) * sizeof(_Table))
        self._job = _job_array(address, 1)[0]
        tables = _table_array(address + _JOB_SIZE, len(TABLES))
        most_bytes = 0
        for table, room, (name, layouts) in zip(tables, rooms, TABLES.items(), strict=True):
            layouts = layouts * tank_count if name == "tanks" else layouts
            table.room, table.width = room, len(layouts)
            table.columns = self._allocate(table.width * sizeof(_Column))
            table.cells = self._allocate(table.width * room * _CELL_SIZE)
            column_bytes = (room + 9) * _LONGEST_TOKEN  # not a round number, or the columns would share cache lines
            start = self._allocate(table.width * column_bytes)
            most_bytes += table.width * column_bytes
            for index, (column, layout) in enumerate(
                zip(_column_array(table.columns, table.width), layouts, strict=True)
            ):
                column.scale, column.order = layout.scale, layout.order
                column.wrap = FULL_TURN * layout.scale * layout.wraps
                column.start = column.end = start + index * column_bytes
        self._job.output = self._allocate(most_bytes)
        self._tank_table = tables[_TANKS]
        self._work = bind(take_or_finish, address)

    @property
    def first_tick(self) -> int:
        return self._job.first_tick

    @property
    def ticks(self) -> int:
        return self._tank_table.rows

    @property
    def round_over(self) -> bool:
        return self._job.round_over

    def take(self, frames: memoryview, last_tick: int) -> int:
        """Take frames until the chunk is full or has `last_tick`, and return how many bytes of them that was."""
        job = self._job
        job.frames = start = addressof(c_char.from_buffer(frames))
        job.frames_end, job.last_tick, job.finishing = start + frames.nbytes, last_tick, False
        self._work()
        return job.frames - start

    def finish(self) -> bytes:
        """The chunk's tables. The next chunk starts empty."""
        self._job.finishing = True
        return string_at(self._job.output, self._work())

    def _allocate(self, size: int) -> int:
        """Zeroed memory, of which pages that are never touched cost nothing."""
        self._memory.append(c_char.from_buffer(mmap.mmap(-1, size, access=mmap.ACCESS_COPY)))
        return addressof(self._memory[-1])


def take_or_finish(address: int) -> int:
    """The one way in, so that there is one thing to compile and load."""
    job = _job_array(address, 1)[0]
    tables = _table_array(address + _JOB_SIZE, 4)
    if job.finishing:
        return _finish(job, tables)
    while job.frames < job.frames_end:
        frame = field_at(job.frames)
        offset = tables[_TANKS].rows
        if offset == 0:
            job.first_tick = frame.time
            job.first_bullet = bullets(frame)[0].number if frame.bullet_count else frame.bullets_fired
        elif (
            frame.time > job.last_tick
            or offset == tables[_TANKS].room
            or frame.bullets_fired - job.first_bullet > tables[_BULLETS].room
            or tables[_SCANS].rows + frame.event_count > tables[_SCANS].room
            or tables[_EVENTS].rows + frame.event_count > tables[_EVENTS].room
        ):
            break
        _take_tanks(frame, tables[_TANKS])
        _take_bullets(frame, tables[_BULLETS], offset, job.first_bullet)
        _take_events(frame, tables[_SCANS], tables[_EVENTS], offset)
        job.round_over = frame.over
        job.frames += frame.size
    return 0


@kernel
def _take_tanks(frame: Field, table: _Table) -> None:
    for tank in tanks(frame):
        flags = tank.alive + 2 * tank.scanned + 4 * tank.won
        flags += 8 * tank.adjust_gun_for_body + 16 * tank.adjust_radar_for_body + 32 * tank.adjust_radar_for_gun
        values = (
            tank.x,
            tank.y,
            tank.heading_radians * _DEGREES,
            tank.gun_heading_radians * _DEGREES,
            tank.radar_heading_radians * _DEGREES,
            tank.velocity,
            tank.energy,
            tank.gun_heat,
            tank.distance_remaining,
            tank.turn_remaining_radians * _DEGREES,
            tank.gun_turn_remaining_radians * _DEGREES,
            tank.radar_turn_remaining_radians * _DEGREES,
            tank.max_velocity,
            tank.max_turn_rate_radians * _DEGREES,
            total_score(tank),
            float(flags),
        )
        _put(table, tank.index * _TANK_COLUMNS, values)
    table.rows += 1
    if (table.rows - table.rows_packed) * table.width >= _WAITING_CELLS:
        _pack_rows(table)


@kernel
def _take_bullets(frame: Field, table: _Table, offset: int, first_bullet: int) -> None:
    """A bullet flies straight, so it gets one row, where it is first seen; later frames only lengthen its life."""
    cells = number_array(table.cells, table.room * table.width)
    for bullet in bullets(frame):
        row = bullet.number - first_bullet
        if not 0 <= row < table.room:
            continue
        while table.rows <= row:  # shots that ended unseen get this one's values, but no life
            _put(table, 0, (float(offset), 0.0, float(bullet.owner), bullet.power))
            _put(table, 4, (bullet.x, bullet.y, bullet.step_x, bullet.step_y))
            table.rows += 1
        cells[row * table.width + 1].value += 1


@kernel
def _take_events(frame: Field, scans: _Table, others: _Table, offset: int) -> None:
    count = frame.tank_count
    for event in events(frame):
        if event.kind == SCANNED_ROBOT:  # all that a scan tells is in the two tanks' rows
            _put(scans, 0, (float((offset * count + event.tank) * count + event.other),))
            scans.rows += 1
        else:
            who = (float(offset), float(event.kind), float(event.tank), float(event.other))
            facts = (event.bearing * _DEGREES, event.power, event.energy, event.x, event.y, 1.0 * event.at_fault)
            _put(others, 0, who + facts)
            others.rows += 1


@kernel
def _put(table: _Table, first_column: int, values: tuple[float, ...]) -> None:
    """Fill cells of the row that comes next."""
    first = (table.rows - table.rows_packed) * table.width + first_column
    write_floats(table.cells + first * _CELL_SIZE, values)


@kernel
def _pack_rows(table: _Table) -> None:
    for index, column in enumerate(_column_array(table.columns, table.width)):
        _pack_column(column, table.cells + index * _CELL_SIZE, table.width, table.rows_packed, table.rows)
    table.rows_packed = table.rows


@kernel
def _pack_column(column: _Column, first_cell: int, stride: int, first_row: int, end_row: int) -> None:
    cells = number_array(first_cell, (end_row - first_row) * stride)
    scale, order, wrap, last, last_change = column.scale, column.order, column.wrap, column.last, column.last_change
    written, end, steady = column.rows_written, column.end, math.nan
    for row in range(first_row, end_row):
        value = cells[(row - first_row) * stride].value
        if value == steady:  # most values are the same as a tick ago, and cost only this
            continue
        if math.isnan(value):  # an order that moves nothing
            value = 0.0
        stored = math.floor(max(-INFINITE, min(INFINITE, value * scale)) + 0.5)
        change = stored - last
        if wrap and abs(change) > wrap >> 1:
            change -= wrap if change > 0 else -wrap
        number = change - last_change
        if order > 0:
            last, last_change = stored, change if order > 1 else 0
            steady = math.nan if last_change else value
        if number:
            end = _pack_token(((number << 1) ^ (number >> 63)) << 1, _pack_zeros(row - written, end))
            written = row + 1
    column.last, column.last_change, column.rows_written, column.end = last, last_change, written, end


@kernel
def _pack_zeros(count: int, end: int) -> int:
    return _pack_token(count << 1 | 1, end) if count else end


@kernel
def _pack_token(token: int, end: int) -> int:
    octets = _octet_array(end, _LONGEST_TOKEN)
    size = 0
    while token >= 128:
        octets[size].value = token & 127 | 128
        token >>= 7
        size += 1
    octets[size].value = token
    return end + size + 1


@kernel
def _finish(job: _Job, tables: Sequence[_Table]) -> int:
    end = job.output
    for table in tables:
        _pack_rows(table)
        end = _pack_token(table.rows << 2, end)
        for column in _column_array(table.columns, table.width):
            size = column.end - column.start
            source, target = _octet_array(column.start, size), _octet_array(end, size)
            for at in range(size):
                target[at].value = source[at].value
            end = _pack_zeros(table.rows - column.rows_written, end + size)
            column.end = column.start
            column.last = column.last_change = column.rows_written = 0
        table.rows = table.rows_packed = 0
    return end - job.output
