"""Reading a battle's replay tick by tick."""

import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Annotated, Any

import msgspec

from tankyard.engine.events import KIND_NAMES
from tankyard.errors import SettingError
from tankyard.replay.reel import Entry, Reel, ReplayError, StrPath
from tankyard.replay.states import BulletState, EventRecord, TankState, Tick
from tankyard.replay.tables import MAX_CELLS, Column, unpack
from tankyard.rules import normal_relative_angle_degrees
from tankyard.settings import MAX_ROBOTS, Rules

_Color = Annotated[str, msgspec.Meta(pattern=r"\A#[0-9a-fA-F]{6}([0-9a-fA-F]{2})?\Z")]
_NOTE_TYPES: dict[str, Any] = {
    "console": str,
    "error": str,
    "colors": dict[str, _Color],
    "debug": dict[str, str | None],
    "drawing": list[Any],
}
_DAMAGE = (ValueError, LookupError, OverflowError, RecursionError, SettingError, msgspec.MsgspecError)
_Table = dict[str, list[Any]]


class _Side(msgspec.Struct):
    name: str
    tint: _Color


class _Robot(msgspec.Struct):
    name: str
    side: Annotated[int, msgspec.Meta(ge=0)]


class _Header(msgspec.Struct):
    seed: str
    rules: Rules
    sides: list[_Side]
    robots: Annotated[list[_Robot], msgspec.Meta(min_length=1, max_length=MAX_ROBOTS)]
    tables: dict[str, list[Column]]


class Replay(AbstractContextManager["Replay"]):
    """A recorded battle. Only a few thousand ticks are in memory at a time.

    with Replay("duel.replay") as replay:
        for tick in replay.ticks(round=1):
            print(tick.time, [tank.energy for tank in tick.tanks])
    """

    def __init__(self, path: StrPath) -> None:
        self._reel = reel = Reel.open(path)
        if reel.header["stage"] != "battle":
            reel.close()
            raise ReplayError(f"{path} is a replay of a {reel.header['stage']}, and this works only for battles.")
        try:
            header = msgspec.convert(reel.header, _Header)
            self._tints = [header.sides[robot.side].tint for robot in header.robots]
            self.seed = int(header.seed)
        except _DAMAGE as error:
            reel.close()
            raise reel.damaged(error) from None
        self._tables = header.tables
        self._chunks = [entry for entry in reel.entries if entry.meta["type"] == "chunk"]
        self.rules: Rules = header.rules
        self.names: list[str] = [robot.name for robot in header.robots]
        """The robots, in the order of each tick's tanks."""
        self.rounds: int = reel.rounds
        self.tick_count: int = sum(entry.meta["count"] for entry in self._chunks)
        self.complete: bool = reel.complete
        """False if the recording was cut short."""
        scored = (entry.meta.get("scores", []) for entry in reversed(reel.entries) if "scores" in entry.meta)
        self.scores: list[dict[str, Any]] = next(scored, [])
        """After the last whole round, with the keys of a result's `scores`."""

    def ticks(self, round: int | None = None) -> Iterator[Tick]:
        """Every tick of one round, counted from 1, or of them all."""
        if round is not None and not 1 <= round <= self.rounds:
            raise SettingError(f"The replay {self._reel.name} has rounds 1 to {self.rounds}, not {round}.")
        chunks = [entry for entry in self._chunks if round in (None, entry.meta["round"])]
        return (tick for entry in chunks for tick in self._decoded(entry))

    def __iter__(self) -> Iterator[Tick]:
        return self.ticks()

    def close(self) -> None:
        self._reel.close()

    def __exit__(self, *_: object) -> None:
        self.close()

    def _decoded(self, entry: Entry) -> list[Tick]:
        data = self._reel.read(entry)
        round, start, count = (entry.meta[key] for key in ("round", "start", "count"))
        notes_at = 4 + int.from_bytes(data[:4], "little")
        try:
            arrays = unpack(data[4:notes_at], self._tables, len(self.names))
            if arrays["tanks"]["x"].shape[1] != count:
                raise ValueError("a chunk has the wrong number of ticks")
            tables = {name: {key: cells.tolist() for key, cells in table.items()} for name, table in arrays.items()}
            tracks = [self._track(tables["tanks"], index) for index in range(len(self.names))]
            ticks = [Tick(round, start + at, list(tanks)) for at, tanks in enumerate(zip(*tracks, strict=True))]
            _add_bullets(ticks, tables["bullets"])
            _add_events(ticks, tables["events"])
            _add_scans(ticks, tables["scans"])
            _add_notes(ticks, msgspec.json.decode(data[notes_at:], type=list[tuple[int, int, str, Any]]))
        except _DAMAGE as error:
            raise self._reel.damaged(f"in round {round}, {error}") from None
        return ticks

    def _track(self, table: _Table, index: int) -> list[TankState]:
        pose = ["x", "y", "heading", "gun_heading", "radar_heading", "velocity", "energy", "gun_heat"]
        orders = ["distance_remaining", "turn_remaining", "gun_turn_remaining", "radar_turn_remaining"]
        orders += ["max_velocity", "max_turn_rate", "score"]
        if not all(abs(value) < 1e9 for name in pose for value in table[name][index]):
            raise ValueError("a tank is out of all bounds")
        flags = [int(value) for value in table["flags"][index]]
        columns = [
            *(table[name][index] for name in pose),
            [bool(value & 1) for value in flags],
            [bool(value & 2) for value in flags],
            *(table[name][index] for name in orders),
        ]
        return [TankState(self.names[index], self._tints[index], *row) for row in zip(*columns, strict=True)]


def _rows(table: _Table, *names: str) -> Iterator[tuple[Any, ...]]:
    return zip(*(table[name] for name in names), strict=True)


def _index(value: float, count: int) -> int:
    if not 0 <= value < count:
        raise ValueError("a row names a tick or a tank that is not there")
    return int(value)


def _add_bullets(ticks: list[Tick], table: _Table) -> None:
    if sum(map(abs, table["ticks"])) > MAX_CELLS:
        raise ValueError("a chunk holds too many bullets")
    for offset, life, owner, power, x, y, step_x, step_y in _rows(
        table, "offset", "ticks", "owner", "power", "x", "y", "step_x", "step_y"
    ):
        heading = math.degrees(math.atan2(step_x, step_y)) % 360
        for age in range(int(life)):
            tick = ticks[_index(offset + age, len(ticks))]
            shooter = _index(owner, len(tick.tanks))
            tick.bullets.append(BulletState(shooter, x + age * step_x, y + age * step_y, heading, power))


def _add_events(ticks: list[Tick], table: _Table) -> None:
    for offset, kind, tank, other, bearing, power, energy, x, y, is_my_fault in _rows(
        table, "offset", "kind", "tank", "other", "bearing", "power", "energy", "x", "y", "is_my_fault"
    ):
        tick = ticks[_index(offset, len(ticks))]
        who, whom = _index(tank, len(tick.tanks)), None if other < 0 else _index(other, len(tick.tanks))
        name = KIND_NAMES[_index(kind, len(KIND_NAMES))]
        tick.events.append(EventRecord(name, who, whom, bearing, 0.0, power, energy, x, y, bool(is_my_fault)))


def _add_scans(ticks: list[Tick], table: _Table) -> None:
    count = len(ticks[0].tanks)
    for key in table["key"]:
        offset, pair = divmod(_index(key, len(ticks) * count * count), count * count)
        who, whom = divmod(pair, count)
        scanner, seen = ticks[offset].tanks[who], ticks[offset].tanks[whom]
        x, y = seen.x - scanner.x, seen.y - scanner.y
        bearing = normal_relative_angle_degrees(math.degrees(math.atan2(x, y)) - scanner.heading)
        scan = EventRecord("ScannedRobot", who, whom, bearing, math.hypot(x, y), 0.0, seen.energy, seen.x, seen.y)
        ticks[offset].events.append(scan)


def _add_notes(ticks: list[Tick], notes: list[tuple[int, int, str, Any]]) -> None:
    by_offset = defaultdict(list)
    for time, robot, kind, value in notes:
        if kind in _NOTE_TYPES:
            note = (_index(robot, len(ticks[0].tanks)), kind, msgspec.convert(value, _NOTE_TYPES[kind]))
            by_offset[max(0, min(len(ticks) - 1, time - ticks[0].time))].append(note)
    for offset, tick in enumerate(ticks):
        for tank, before in zip(tick.tanks, ticks[max(0, offset - 1)].tanks, strict=True):
            tank.colors, tank.debug = before.colors, before.debug
        for robot, kind, value in by_offset.get(offset, ()):
            tank = tick.tanks[robot]
            if kind == "console":
                tank.printed += value
            elif kind == "error":
                tank.errors = (*tank.errors, value)
            elif kind == "colors":
                tank.colors = tank.colors | value
            elif kind == "debug":
                tank.debug = {key: text for key, text in (tank.debug | value).items() if text is not None}
            else:
                tank.drawing = tank.drawing + value
