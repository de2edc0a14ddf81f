"""The one exchange between a robot and the engine: a block of memory that they take turns with.

The block is a `Mailbox`, its `Flags`, the robot's shots, this tick's events, its console, an outbox and an inbox. It
holds only what that robot may know, and the engine trusts nothing that it reads there.
"""

import mmap
from ctypes import Structure, sizeof
from typing import NamedTuple

from tankyard.engine.events import Event
from tankyard.layout import record
from tankyard.protocol import limits

Memory = mmap.mmap | memoryview

# Why the engine has called the robot.
TICK = 0
TICK_WITH_NEWS = 1  # a death, a decided round, missed ticks or something in the inbox
SHOW = 2  # spectators want its colours, debug properties and drawings
START_ROUND = 3
END_ROUND = 4
QUIT = 5

# When a blocked robot must be woken, unless an event in `wake_on` comes first.
NEXT_TICK = 0
MOVE_DONE = 1
TURN_DONE = 2
GUN_TURN_DONE = 3
RADAR_TURN_DONE = 4
NEVER = 5

# Why a robot has given up.
FLOODED = 1
EXITED = 2
KEPT_RUNNING = 3
INTERRUPTED = 4  # by Ctrl-C, in the engine's own process

WHEREABOUTS_BYTES = 1024
CPU_READING_NANOSECONDS = 250_000


@record
class Mailbox(Structure):
    version: int  # of the protocol. It stays first
    # Status, in the order of `RobotStatus`. The robot overwrites the remainders to give orders.
    x: float
    y: float
    heading_radians: float
    gun_heading_radians: float
    radar_heading_radians: float
    velocity: float
    energy: float
    gun_heat: float
    distance_remaining: float
    turn_remaining_radians: float
    gun_turn_remaining_radians: float
    radar_turn_remaining_radians: float
    others: int
    num_sentries: int
    time: int
    round_num: int
    # More from the engine
    call: int
    event_count: int
    missed_ticks: int  # since it was last called
    decided_at: int
    earlier_ticks: int  # the sum of the earlier rounds' deciding ticks
    inbox_size: int
    alive: bool
    won: bool
    overshooting: bool
    painting: bool  # someone wants its drawings
    in_order: bool  # the events are sorted by `priorities`; otherwise they are in the order in which they arose
    # Orders
    max_velocity: float
    max_turn_rate_radians: float
    fire_power: float  # 0 for no shot
    fire_tag: int  # the slot of the shot
    assist_target: int  # the scanned tank that fire assist should aim at, or -1
    saved_distance: float  # what `set_stop` saved
    saved_turn: float
    saved_gun_turn: float
    saved_radar_turn: float
    stopped: bool
    scan_ordered: bool
    adjust_gun_for_body: bool
    adjust_radar_for_body: bool
    adjust_radar_for_gun: bool
    drained: bool
    # More from the robot
    has_show: bool
    wake_when: int
    wake_on: int  # a bit for each kind of event
    priorities: int  # a byte for each kind of event, the lowest for kind 0
    resigned: int
    whereabouts_tick: int
    compilations: int  # begun and ended, so it is odd while Numba is at work
    has_ended: bool  # as a program does, with nothing left half written
    is_timed: bool  # this turn. It and the next are from the engine. See `turn_clock`
    reads_cpu: bool
    console_size: int
    outbox_size: int
    turn_nanoseconds: int  # how long the turn has taken that it is ending
    turn_began: int
    cpu_reading: int
    cpu_reading_due: int


@record
class Flags(Structure):
    """For a `FlagHandOver`."""

    pid: int  # of the robot's process, which an unconfined one gives as it starts
    spins: int  # how often the robot may look at `robots_turn` before it sleeps
    sleepers_spins: int  # the same, when it need not be woken in the next tick
    robots_turn: bool
    robot_asleep: bool
    engine_asleep: bool


@record
class CompiledTurns(Structure):
    """With which a hand-over can serve a compiled robot's turns without Python. It is where the robot runs.

    While `function` is not 0, it may call `function(state)` when the robot's turn comes. If that returns 0, the turn
    has ended. Otherwise it must let the robot's `end_turn` return, as it may also do without having called.
    """

    function: int
    state: int
    mailbox: int  # address. A batch has it for every seat, compiled or not
    events: int  # this and the next are addresses that a turn will touch, to be fetched ahead
    objects: int


@record
class Shot(Structure):
    """One of the robot's own bullets, kept current by the engine."""

    x: float
    y: float
    heading: float
    power: float
    victim: int  # or -1
    active: bool


class Layout(NamedTuple):
    """Where the parts of a robot's memory begin."""

    shot_count: int
    events_at: int
    whereabouts_at: int  # as text, where its code was last seen at work
    console_at: int
    outbox_at: int
    inbox_at: int
    size: int


FLAGS_AT = sizeof(Mailbox)
SHOTS_AT = FLAGS_AT + sizeof(Flags)


def plan_layout(shot_count: int, event_count: int, team_size: int, setup_bytes: int) -> Layout:
    """Most of this memory is never touched, and so costs nothing."""
    events_at = SHOTS_AT + shot_count * sizeof(Shot)
    whereabouts_at = events_at + event_count * sizeof(Event)
    console_at = whereabouts_at + WHEREABOUTS_BYTES
    outbox_at = console_at + limits.CONSOLE_BYTES
    inbox_at = outbox_at + limits.OUTBOX_BYTES
    inbox_bytes = (
        setup_bytes + 2**19 + 7 * team_size * limits.MESSAGE_BYTES_PER_TICK
    )  # quoting can make a text 6 times as long
    return Layout(shot_count, events_at, whereabouts_at, console_at, outbox_at, inbox_at, inbox_at + inbox_bytes)
