"""Raw frames into a chunk's tables, and those into bytes, in compiled code."""

import math
import mmap
from ctypes import Structure, addressof, c_char, c_uint8, sizeof, string_at

from tankyard.engine.battlefield import bullets_per_tank
from tankyard.engine.events import SCANNED_ROBOT
from tankyard.engine.jit import array_of, kernel
from tankyard.engine.native import bind
from tankyard.engine.scoring import total_score
from tankyard.engine.settings import Rules
from tankyard.engine.state import Field, bullets, events, field_at, tanks
from tankyard.layout import record
from tankyard.replay.tables import FULL_TURN, INFINITE, TABLES

_DEGREES = 180 / math.pi
_TANK_COLUMNS = len(TABLES["tanks"])
_TANKS, _BULLETS, _SCANS, _EVENTS = range(4)
_LONGEST_NUMBER = 7  # bytes


@record
class _Cell(Structure):
    value: float


class _Octet(Structure):
    value: int
    _fields_ = (("value", c_uint8),)


@record
class _Column(Structure):
    scale: float
    order: int
    wrap: int  # stored units in a full turn, or 0


@record
class _Table(Structure):
    rows: int
    room: int  # rows; also the distance from one column's cells to the next's
    width: int  # columns
    copies: int  # of those columns: one set for each tank
    cells: int  # address
    columns: int  # address


@record
class _Job(Structure):
    frames: int  # address of the next frame to take
    frames_end: int
    last_tick: int  # take no frame after this one
    packing: bool  # pack the tables, instead of taking frames
    first_tick: int
    first_bullet: int  # the number of the bullet in row 0
    round_over: bool  # in the latest frame taken
    output: int  # address


_JOB_SIZE = sizeof(_Job)
_job_array = array_of(_Job)
_table_array = array_of(_Table)
_column_array = array_of(_Column)
_cell_array = array_of(_Cell)
_octet_array = array_of(_Octet)


class Packer:
    """Gathers one chunk after another."""

    def __init__(self, rules: Rules, tank_count: int) -> None:
        ticks = max(32, min(2048, 8192 // tank_count))
        in_flight = tank_count * bullets_per_tank(rules)
        rooms = [
            ticks,
            in_flight + ticks * tank_count,
            tank_count * (tank_count + 8 * ticks),
            # Either table must have room for all of one tick's events.
            tank_count * (2 * tank_count + 3) + 2 * in_flight + 4 * ticks,
        ]
        rooms[_SCANS] += rooms[_EVENTS]
        self._memory: list[object] = []
        address = self._allocate(_JOB_SIZE + len(TABLES) * sizeof(_Table))
        self._job = _job_array(address, 1)[0]
        self._tables = _table_array(address + _JOB_SIZE, len(TABLES))
        cell_count = 0
        for table, room, (name, columns) in zip(self._tables, rooms, TABLES.items(), strict=True):
            # An odd spacing keeps the columns from sharing cache lines' sets.
            table.room, table.width, table.copies = room + 9, len(columns), tank_count if name == "tanks" else 1
            cell_count += (cells := table.room * table.width * table.copies)
            table.cells = self._allocate(cells * sizeof(_Cell))
            table.columns = self._allocate(len(columns) * sizeof(_Column))
            for target, column in zip(_column_array(table.columns, len(columns)), columns, strict=True):
                target.scale, target.order = column.scale, column.order
                target.wrap = FULL_TURN * column.scale * column.wraps
        self._job.output = self._allocate((cell_count + len(TABLES)) * _LONGEST_NUMBER)
        self._tank_table = self._tables[_TANKS]
        self._work = bind(gather_or_pack, address)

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
        job.frames_end, job.last_tick, job.packing = start + frames.nbytes, last_tick, False
        self._work()
        return job.frames - start

    def pack(self) -> bytes:
        """The chunk so far. The next one starts empty."""
        self._job.packing = True
        return string_at(self._job.output, self._work())

    def _allocate(self, size: int) -> int:
        self._memory.append(
            c_char.from_buffer(mmap.mmap(-1, size, access=mmap.ACCESS_COPY))
        )  # untouched pages are free
        return addressof(self._memory[-1])  # type: ignore[arg-type]


def gather_or_pack(address: int) -> int:
    """The one way in, so that there is one thing to compile and load."""
    job = _job_array(address, 1)[0]
    tables = _table_array(address + _JOB_SIZE, 4)
    if job.packing:
        end = job.output
        for table in tables:
            end = _pack_table(table, end)
            table.rows = 0
        return end - job.output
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
        _gather_tanks(frame, tables[_TANKS])
        _gather_bullets(frame, tables[_BULLETS], offset, job.first_bullet)
        _gather_events(frame, tables[_SCANS], tables[_EVENTS], offset)
        job.round_over = frame.over
        job.frames += frame.size
    return 0


@kernel
def _put(table: _Table, first_column: int, row: int, values: tuple[float, ...]) -> None:
    room = table.room
    cells = _cell_array(table.cells + 8 * (first_column * room + row), len(values) * room)
    for column in range(len(values)):
        cells[column * room].value = values[column]


@kernel
def _gather_tanks(frame: Field, table: _Table) -> None:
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
        _put(table, tank.index * _TANK_COLUMNS, table.rows, values)
    table.rows += 1


@kernel
def _gather_bullets(frame: Field, table: _Table, offset: int, first_bullet: int) -> None:
    """A bullet flies straight, so it gets one row, where it is first seen; later frames only lengthen its life."""
    lives = _cell_array(table.cells + 8 * table.room, table.room)
    for bullet in bullets(frame):
        row = bullet.number - first_bullet
        if not 0 <= row < table.room:
            continue
        while table.rows <= row:  # shots that ended unseen get this one's values, but no life
            place = (bullet.x, bullet.y, bullet.step_x, bullet.step_y)
            _put(table, 0, table.rows, (float(offset), 0.0, float(bullet.owner), bullet.power))
            _put(table, 4, table.rows, place)
            table.rows += 1
        lives[row].value += 1


@kernel
def _gather_events(frame: Field, scans: _Table, others: _Table, offset: int) -> None:
    count = frame.tank_count
    for event in events(frame):
        if event.kind == SCANNED_ROBOT:  # all that a scan tells is in the two tanks' rows
            _put(scans, 0, scans.rows, (float((offset * count + event.tank) * count + event.other),))
            scans.rows += 1
        else:
            _put(others, 0, others.rows, (float(offset), float(event.kind), float(event.tank), float(event.other)))
            facts = (event.bearing * _DEGREES, event.power, event.energy, event.x, event.y, 1.0 * event.at_fault)
            _put(others, 4, others.rows, facts)
            others.rows += 1


@kernel
def _pack_table(table: _Table, end: int) -> int:
    end = _pack_token(table.rows << 2, end)
    columns = _column_array(table.columns, table.width)
    for index in range(table.width * table.copies):
        end = _pack_column(columns[index % table.width], table.cells + 8 * index * table.room, table.rows, end)
    return end


@kernel
def _pack_column(column: _Column, cells: int, rows: int, end: int) -> int:
    scale, order, wrap = column.scale, column.order, column.wrap
    last = last_change = zeros = 0
    for cell in _cell_array(cells, rows):
        stored = math.floor(max(-INFINITE, min(INFINITE, cell.value * scale)) + 0.5)
        change = stored - last
        if wrap and abs(change) > wrap >> 1:
            change -= wrap if change > 0 else -wrap
        number = change - last_change
        if order > 0:
            last = stored
        if order > 1:
            last_change = change
        if number == 0:
            zeros += 1
            continue
        if zeros:
            end, zeros = _pack_token(zeros << 1 | 1, end), 0
        end = _pack_token(((number << 1) ^ (number >> 63)) << 1, end)
    return _pack_token(zeros << 1 | 1, end) if zeros else end


@kernel
def _pack_token(token: int, end: int) -> int:
    octets = _octet_array(end, _LONGEST_NUMBER)
    size = 0
    while token >= 128:
        octets[size].value = token & 127 | 128
        token >>= 7
        size += 1
    octets[size].value = token
    return end + size + 1
