"""A battlefield's whole state, the random state included, as one block of memory.

The block is a `Field`, then its tanks, then the arrays whose offsets the field holds. It has no pointers, so a copy of
it is a saved game.
"""

from collections.abc import Sequence
from ctypes import Structure, addressof, sizeof
from typing import Any, cast

from tankyard import rules
from tankyard.compiling.jit import array_of, kernel, kernels_from
from tankyard.engine.events import Event
from tankyard.layout import record


@record
class Field(Structure):
    # Settings
    width: float  # pixels
    height: float
    gun_cooling_rate: float  # heat a tick
    inactivity_time: int  # ticks
    sentry_border: float  # pixels
    shuffle: bool
    has_sentries: bool
    tank_count: int
    side_count: int
    # Layout, in bytes from the start of the field
    bullets_at: int
    events_at: int
    damage_at: int
    order_at: int
    grid_at: int
    size: int
    # State
    random_state: int
    time: int  # ticks since the round began
    decided_at: int  # the tick that decided the round, or 0
    over: bool  # the survivors have had their last ticks too
    bullet_count: int
    event_count: int  # of this tick
    death_count: int  # of this tick
    bullets_fired: int  # in this round
    crossable_below: int  # of any two bullets that could cross, one has a lower number than this
    players_alive: int  # tanks other than sentries
    sentries_alive: int
    inactive_ticks: int
    loss_pool: float  # energy lost and not yet counted as activity


@record
class Tank(Structure):
    # Pose and condition
    x: float
    y: float
    heading_radians: float
    gun_heading_radians: float
    radar_heading_radians: float
    velocity: float  # pixels a tick; negative in reverse
    velocity_at_death: float  # which its robot goes on reading, though the wreck stands still
    energy: float
    gun_heat: float
    # Standing orders. What remains may be NaN. The engine expects limits between 0 and the game's own.
    distance_remaining: float
    turn_remaining_radians: float
    gun_turn_remaining_radians: float
    radar_turn_remaining_radians: float
    max_velocity: float
    max_turn_rate_radians: float
    # Orders for one tick
    fire_power: float  # 0 for no shot
    fire_tag: int  # comes back in the bullet's events
    assisted_heading: float  # where fire assist would send the shot, or -1
    # Carried from one phase or tick to the next
    box_x: float  # the centre of the box that others collide with
    box_y: float
    sweep_from_x: float  # unit vectors along the edges of the radar's beam
    sweep_from_y: float
    sweep_to_x: float
    sweep_to_y: float
    death_rank: int  # from 1, among those that died in this tick
    # This round's score: its points, and then its places
    survival: float
    last_survivor: float
    bullet_damage: float
    bullet_bonus: float
    ram_damage: float
    ram_bonus: float
    firsts: int
    seconds: int
    thirds: int
    # Fixed for the battle
    index: int
    side: int  # teammates share one
    start_x: float  # NaN for random
    start_y: float
    start_heading: float
    is_leader: bool
    is_droid: bool
    is_sentry: bool
    has_radar: bool
    is_advanced: bool  # walls hurt it, and it has no fire assist
    # Flags that its robot sets
    adjust_gun_for_body: bool
    adjust_radar_for_body: bool
    adjust_radar_for_gun: bool
    scan_ordered: bool
    # Flags that the engine sets
    alive: bool
    won: bool
    scoring: bool  # not a sentry, not removed, and the round is still open
    drained: bool  # held at energy 0 for the rest of the round
    removed: bool  # to die in the next tick, with no score for the round
    overshooting: bool
    rammed: bool  # it drove into another tank in its latest move
    scanned: bool  # its radar was on in this tick
    assist_ready: bool  # gun and radar swept as one in this tick


@record
class Bullet(Structure):
    x: float
    y: float
    from_x: float  # the start of its latest segment
    from_y: float
    step_x: float  # pixels a tick
    step_y: float
    heading: float  # radians
    power: float
    owner: int
    tag: int
    number: int  # counts the round's shots from 0
    active: bool


@record
class Number(Structure):
    value: float


@record
class Index(Structure):
    index: int  # whose turn it is, in a shuffled phase


FIELD_SIZE = sizeof(Field)
_POINTS_AT, _PLACES_AT = (cast(Any, field).offset for field in (Tank.survival, Tank.firsts))
SCORE_PARTS: int = (_PLACES_AT - _POINTS_AT) // sizeof(Number)
field_array = array_of(Field)
_tank_array = array_of(Tank)
_bullet_array = array_of(Bullet)
event_array = array_of(Event)
number_array = array_of(Number)
_index_array = array_of(Index)


@kernel
def field_at(address: int) -> Field:
    return field_array(address, 1)[0]


@kernel
def tanks(field: Field) -> Sequence[Tank]:
    return _tank_array(addressof(field) + FIELD_SIZE, field.tank_count)


@kernel
def points(tank: Tank) -> Sequence[Number]:
    """The parts of the tank's score in this round."""
    return number_array(addressof(tank) + _POINTS_AT, SCORE_PARTS)


@kernel
def bullets(field: Field) -> Sequence[Bullet]:
    """The bullets in flight, oldest first."""
    return _bullet_array(addressof(field) + field.bullets_at, field.bullet_count)


@kernel
def events(field: Field) -> Sequence[Event]:
    """The latest tick's events, for all tanks, in the order they arose."""
    return event_array(addressof(field) + field.events_at, field.event_count)


@kernel
def damage_table(field: Field) -> Sequence[Number]:
    """What each side has done to each tank in this round, at `side * tank_count + victim`."""
    return number_array(addressof(field) + field.damage_at, field.side_count * field.tank_count)


@kernel
def turns(field: Field, count: int) -> Sequence[Index]:
    return _index_array(addressof(field) + field.order_at, count)


@kernel
def add_event(field: Field, tank: Tank, kind: int, other: int) -> Event:
    """A blank event for `tank`, to be filled in. There is room for all that can happen in a tick."""
    field.event_count += 1
    event = events(field)[field.event_count - 1]
    event.kind, event.tank, event.other, event.tag, event.at_fault = kind, tank.index, other, 0, False
    event.bearing = event.distance = event.heading = event.velocity = event.energy = event.power = 0.0
    event.x = event.y = event.other_x = event.other_y = 0.0
    return event


kernels_from(rules)
