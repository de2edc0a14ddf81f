"""The observation: a tank's own state, and what its radar last showed of the others."""

import ctypes
import inspect
import math
from collections.abc import Callable, Sequence
from typing import Protocol, TypeVar

from tankyard.rules import GUN_TURN_RATE_RADIANS, HALF_PI, HALF_TANK, MAX_BULLET_POWER, MAX_VELOCITY, START_ENERGY

BOUND = 10.0
"""No number in an observation is larger in size."""
DISTANCE_UNIT = 500.0  # pixels
TIME_UNIT = 20.0  # ticks
_OLDEST = 5.0  # in time units
_LEAST_DROP, _MOST_DROP = 0.09, 3.01  # a shot's cost, with room for rounding

S = TypeVar("S", bound=ctypes.Structure)


def numbers(kind: type[ctypes.c_float | ctypes.c_double]) -> Callable[[type[S]], type[S]]:
    """Lay a structure out as one number of this kind for each annotation."""

    def lay_out(cls: type[S]) -> type[S]:
        cls._fields_ = [(name, kind) for name in inspect.get_annotations(cls)]
        return cls

    return lay_out


@numbers(ctypes.c_float)
class OwnView(ctypes.Structure):
    """The start of an observation. docs/rl-reference.md gives each field's meaning."""

    x: float
    y: float
    heading_sin: float
    heading_cos: float
    velocity: float
    energy: float
    gun_heat: float
    gun_sin: float
    gun_cos: float
    radar_sin: float
    radar_cos: float
    room_ahead: float
    room_behind: float
    others: float


@numbers(ctypes.c_float)
class ContactView(ctypes.Structure):
    """One for each contact, nearest first. Those left over are zeros."""

    known: float
    is_teammate: float
    age: float
    distance: float
    bearing_sin: float
    bearing_cos: float
    gun_bearing_sin: float
    gun_bearing_cos: float
    aim: float
    radar_bearing_sin: float
    radar_bearing_cos: float
    heading_sin: float
    heading_cos: float
    velocity: float
    sideways: float
    energy: float
    drop: float
    drop_age: float


@numbers(ctypes.c_double)
class Contact(ctypes.Structure):
    """What a tank remembers of another. It starts as zeros."""

    known: float  # 1 from its first scan until its death
    time: float  # of the latest scan
    x: float
    y: float
    heading_sin: float
    heading_cos: float
    velocity: float
    energy: float
    is_teammate: float
    drop: float  # its latest loss of energy that could have been a shot, or 0
    drop_time: float
    gap: float  # the squared distance, while contacts are being ranked


class Pose(Protocol):
    """One of the engine's tanks, or a robot."""

    @property
    def x(self) -> float: ...
    @property
    def y(self) -> float: ...
    @property
    def heading_radians(self) -> float: ...
    @property
    def gun_heading_radians(self) -> float: ...
    @property
    def radar_heading_radians(self) -> float: ...
    @property
    def velocity(self) -> float: ...
    @property
    def energy(self) -> float: ...
    @property
    def gun_heat(self) -> float: ...


Direction = tuple[float, float]
"""The sine and cosine of an angle. For a compass direction, that is a step east and a step north."""


def direction(angle: float) -> Direction:
    """Of an angle from 0 to 2π, to within 0.0003. Polynomials are several times as fast as the C library."""
    half = angle * 0.5 - HALF_PI
    square = half * half
    sin = half * (0.9996949 + square * (-0.1656700 + square * 0.0075134))
    cos = 0.9999932 + square * (-0.4999124 + square * (0.0414877 - square * 0.0012712))
    return -2 * sin * cos, sin * sin - cos * cos


def relative(line: Direction, zero: Direction) -> Direction:
    """`line` as seen when facing `zero`: its parts to the right and ahead."""
    return line[0] * zero[1] - line[1] * zero[0], line[0] * zero[0] + line[1] * zero[1]


def line_to(tank: Pose, x: float, y: float) -> tuple[Direction, float]:
    """The direction and the distance from a tank to a point."""
    east, north = x - tank.x, y - tank.y
    distance = math.sqrt(east * east + north * north)
    scale = 1 / (distance + 1e-9)
    return (east * scale, north * scale), distance


def clip(value: float, most: float) -> float:
    value = most if value > most else value
    return -most if value < -most else value


def turn_toward(bearing: Direction) -> float:
    """The radians to turn to face this bearing: close when it is small, and at least 1 when it is behind."""
    return bearing[0] if bearing[1] > 0 else math.copysign(1.0, bearing[0])


def remember(
    contact: Contact, time: int, x: float, y: float, heading: float, velocity: float, energy: float, is_teammate: bool
) -> None:
    """Take in a scan."""
    drop = contact.energy - energy
    if _LEAST_DROP < drop < _MOST_DROP:
        contact.drop, contact.drop_time = drop, time
    contact.known, contact.time, contact.x, contact.y, contact.is_teammate = 1.0, time, x, y, is_teammate
    contact.heading_sin, contact.heading_cos = direction(heading)
    contact.velocity, contact.energy = velocity, energy


def observe(
    own: OwnView,
    views: Sequence[ContactView],
    view_count: int,
    tank: Pose,
    contacts: Sequence[Contact],
    time: int,
    others: int,
    width: float,
    height: float,
) -> int:
    """Fill in an observation, and return how many of the `views` were needed."""
    body = direction(tank.heading_radians)
    gun, radar = direction(tank.gun_heading_radians), direction(tank.radar_heading_radians)
    own.x, own.y = 2 * tank.x / width - 1, 2 * tank.y / height - 1
    own.heading_sin, own.heading_cos = body
    own.velocity, own.energy, own.gun_heat = tank.velocity / MAX_VELOCITY, _energy(tank.energy), tank.gun_heat
    own.gun_sin, own.gun_cos = relative(gun, body)
    own.radar_sin, own.radar_cos = relative(radar, body)
    ahead_x, behind_x = _room(tank.x, width, body[0])
    ahead_y, behind_y = _room(tank.y, height, body[1])
    own.room_ahead, own.room_behind = min(ahead_x, ahead_y, 1.0), min(behind_x, behind_y, 1.0)
    own.others = min(others * 0.1, BOUND)

    start_ranking(tank, contacts)
    for place in range(view_count):
        nearest = take_nearest(contacts)
        if nearest < 0:
            return place
        _view_contact(views[place], contacts[nearest], tank, time, body, gun, radar)
    return view_count


def start_ranking(tank: Pose, contacts: Sequence[Contact]) -> None:
    for contact in contacts:
        east, north = contact.x - tank.x, contact.y - tank.y
        contact.gap = east * east + north * north if contact.known else math.inf


def take_nearest(contacts: Sequence[Contact]) -> int:
    """The index of the nearest contact that has not been taken since `start_ranking`, or -1."""
    nearest, least, index = -1, math.inf, 0
    for contact in contacts:
        # A tie goes by position, because a robot does not list the others in the engine's order.
        if contact.gap < least or (contact.gap == least and nearest >= 0 and _is_left_of(contact, contacts[nearest])):
            nearest, least = index, contact.gap
        index += 1  # noqa: SIM113 (compiled records cannot be enumerated)
    if nearest >= 0:
        contacts[nearest].gap = math.inf
    return nearest


def _is_left_of(contact: Contact, other: Contact) -> bool:
    return contact.x < other.x or (contact.x == other.x and contact.y < other.y)


def _energy(energy: float) -> float:
    return min(energy * (1 / START_ENERGY), BOUND)


def _age(ticks: float) -> float:
    return min(ticks * (1 / TIME_UNIT), _OLDEST)


def _room(position: float, side: float, step: float) -> tuple[float, float]:
    """How far a tank can drive forward and backward before it meets the walls at the ends of one axis."""
    scale = 1 / (DISTANCE_UNIT * abs(step) + 1e-9)
    middle, half = (position - side * 0.5) * math.copysign(1.0, step), side * 0.5 - HALF_TANK
    return (half - middle) * scale, (half + middle) * scale


def _view_contact(
    view: ContactView, contact: Contact, tank: Pose, time: int, body: Direction, gun: Direction, radar: Direction
) -> None:
    line, distance = line_to(tank, contact.x, contact.y)
    from_gun, course = relative(line, gun), relative((contact.heading_sin, contact.heading_cos), line)
    velocity = contact.velocity / MAX_VELOCITY
    view.known, view.is_teammate, view.age = 1.0, contact.is_teammate, _age(time - contact.time)
    view.distance = min(distance * (1 / DISTANCE_UNIT), BOUND)
    view.bearing_sin, view.bearing_cos = relative(line, body)
    view.gun_bearing_sin, view.gun_bearing_cos = from_gun
    view.aim = clip(turn_toward(from_gun) * (1 / GUN_TURN_RATE_RADIANS), 1.0)
    view.radar_bearing_sin, view.radar_bearing_cos = relative(line, radar)
    view.heading_sin, view.heading_cos = course
    view.velocity, view.sideways, view.energy = velocity, velocity * course[0], _energy(contact.energy)
    view.drop, view.drop_age = contact.drop * (1 / MAX_BULLET_POWER), _age(time - contact.drop_time)
