"""What a robot's handlers are given."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar

from tankyard.robot.bullet import Bullet
from tankyard.robot.score import Score

Condition = Callable[[], object]
"""Any callable without arguments. It holds when what it returns is true."""

PI = math.pi


def _in_degrees(self: Any) -> str:
    """As a dataclass shows itself, but with each angle under its plain name."""
    names = (each.name.removesuffix("_radians") for each in fields(self) if each.repr)
    return f"{type(self).__name__}({', '.join(f'{name}={getattr(self, name)!r}' for name in names)})"


@dataclass(slots=True, eq=False, repr=False, kw_only=True)
class Event:
    """Something that has happened to a robot."""

    handler: ClassVar[str]
    default_priority: ClassVar[int]
    is_critical: ClassVar[bool] = False
    """A critical event has a fixed priority, and is never dropped."""

    time: int = 0
    """The tick in which it was delivered."""
    priority: int = field(default=0, repr=False)
    """Of the events of one tick, those of higher priority are handled first."""

    __repr__ = _in_degrees


class _HasBearing:
    __slots__ = ()
    bearing_radians: float

    @property
    def bearing(self) -> float:
        """Its direction from your body's heading, in degrees: -180 to 180, positive to the right."""
        return self.bearing_radians * 180.0 / PI


class _HasHeading:
    __slots__ = ()
    heading_radians: float

    @property
    def heading(self) -> float:
        """The compass direction that it faces, in degrees: 0 is north and 90 east."""
        return self.heading_radians * 180.0 / PI


@dataclass(slots=True, eq=False, repr=False)
class RobotStatus(_HasHeading):
    """Your own tank in one tick. Each name means what it does on the robot."""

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
    num_rounds: int

    __repr__ = _in_degrees

    @property
    def gun_heading(self) -> float:
        """The gun's compass direction, in degrees."""
        return self.gun_heading_radians * 180.0 / PI

    @property
    def radar_heading(self) -> float:
        """The radar's compass direction, in degrees."""
        return self.radar_heading_radians * 180.0 / PI

    @property
    def turn_remaining(self) -> float:
        """The degrees that the body has left to turn right."""
        return math.degrees(self.turn_remaining_radians)

    @property
    def gun_turn_remaining(self) -> float:
        """The degrees that the gun has left to turn right."""
        return math.degrees(self.gun_turn_remaining_radians)

    @property
    def radar_turn_remaining(self) -> float:
        """The degrees that the radar has left to turn right."""
        return math.degrees(self.radar_turn_remaining_radians)


@dataclass(slots=True, eq=False, repr=False)
class StatusEvent(Event):
    """A new tick has begun."""

    handler, default_priority = "on_status", 99
    status: RobotStatus


@dataclass(slots=True, eq=False, repr=False)
class ScannedRobotEvent(Event, _HasBearing, _HasHeading):
    """Your radar has swept over another robot."""

    handler, default_priority = "on_scanned_robot", 10
    name: str
    bearing_radians: float
    distance: float
    """From your centre to its centre."""
    heading_radians: float
    velocity: float
    energy: float
    x: float
    """Where it is on the field."""
    y: float
    is_sentry_robot: bool = False


@dataclass(slots=True, eq=False, repr=False)
class HitByBulletEvent(Event, _HasBearing, _HasHeading):
    """A bullet has hit you. `bearing` is where it came from, and `heading` where it was going."""

    handler, default_priority = "on_hit_by_bullet", 20
    name: str
    """The robot that fired it."""
    bearing_radians: float
    heading_radians: float
    power: float
    velocity: float
    bullet: Bullet


@dataclass(slots=True, eq=False, repr=False)
class HitWallEvent(Event, _HasBearing):
    """You have driven into a wall."""

    handler, default_priority = "on_hit_wall", 30
    bearing_radians: float


@dataclass(slots=True, eq=False, repr=False)
class HitRobotEvent(Event, _HasBearing):
    """You and another robot have collided."""

    handler, default_priority = "on_hit_robot", 40
    name: str
    bearing_radians: float
    energy: float
    """What the other robot has left."""
    is_my_fault: bool
    """Whether you drove into it."""


@dataclass(slots=True, eq=False, repr=False)
class BulletHitEvent(Event):
    """One of your bullets has hit a robot."""

    handler, default_priority = "on_bullet_hit", 50
    name: str
    energy: float
    """What the victim has left."""
    bullet: Bullet


@dataclass(slots=True, eq=False, repr=False)
class BulletHitBulletEvent(Event):
    """One of your bullets has hit another robot's."""

    handler, default_priority = "on_bullet_hit_bullet", 55
    bullet: Bullet
    hit_bullet: Bullet


@dataclass(slots=True, eq=False, repr=False)
class BulletMissedEvent(Event):
    """One of your bullets has hit a wall."""

    handler, default_priority = "on_bullet_missed", 60
    bullet: Bullet


@dataclass(slots=True, eq=False, repr=False)
class RobotDeathEvent(Event):
    """Another robot has died."""

    handler, default_priority = "on_robot_death", 70
    name: str


@dataclass(slots=True, eq=False, repr=False)
class MessageEvent(Event):
    """A teammate has sent you a message."""

    handler, default_priority = "on_message_received", 75
    sender: str
    message: Any


@dataclass(slots=True, eq=False, repr=False)
class CustomEvent(Event):
    """A condition given to `add_custom_event` holds."""

    handler, default_priority = "on_custom_event", 80
    condition: Condition
    name: str


@dataclass(slots=True, eq=False, repr=False)
class DeathEvent(Event):
    """You have died."""

    handler, default_priority, is_critical = "on_death", -1, True


@dataclass(slots=True, eq=False, repr=False)
class WinEvent(Event):
    """You have won the round."""

    handler, default_priority, is_critical = "on_win", 100, True


@dataclass(slots=True, eq=False, repr=False)
class SkippedTurnEvent(Event):
    """You took too long, and a tick went by without you."""

    handler, default_priority, is_critical = "on_skipped_turn", 100, True
    skipped_turn: int


@dataclass(slots=True, eq=False, repr=False)
class RoundEndedEvent(Event):
    """The round is decided."""

    handler, default_priority, is_critical = "on_round_ended", 110, True
    round: int
    """Counted from 0."""
    turns: int
    """The ticks that it took."""
    total_turns: int
    """The ticks of all rounds so far."""


@dataclass(slots=True, eq=False, repr=False)
class BattleEndedEvent(Event):
    """The last round is over."""

    handler, default_priority, is_critical = "on_battle_ended", 100, True
    results: Score
    """Your score, or your team's."""
    rank: int
    """1 for the winner."""
    is_aborted: bool = False


@dataclass(slots=True, eq=False, repr=False)
class KeyEvent(Event):
    """Someone who is watching live has used a key."""

    default_priority = 98
    key: str
    """As a browser names it: `"w"`, `" "`, `"ArrowUp"`."""


@dataclass(slots=True, eq=False, repr=False)
class MouseEvent(Event):
    """Someone who is watching live has used the mouse, at `(x, y)` on the field."""

    default_priority = 98
    x: float
    y: float
    button: int = 0
    """1 left, 2 middle, 3 right, or 0."""
    wheel: float = 0.0
    """The notches that the wheel has turned, positive toward the user."""


class KeyPressedEvent(KeyEvent):
    """A key has gone down."""

    handler = "on_key_pressed"


class KeyReleasedEvent(KeyEvent):
    """A key has come up."""

    handler = "on_key_released"


class KeyTypedEvent(KeyEvent):
    """A character has been typed."""

    handler = "on_key_typed"


class MousePressedEvent(MouseEvent):
    """A button has gone down."""

    handler = "on_mouse_pressed"


class MouseReleasedEvent(MouseEvent):
    """A button has come up."""

    handler = "on_mouse_released"


class MouseClickedEvent(MouseEvent):
    """A button has gone down and come up again."""

    handler = "on_mouse_clicked"


class MouseMovedEvent(MouseEvent):
    """The pointer has moved."""

    handler = "on_mouse_moved"


class MouseDraggedEvent(MouseEvent):
    """The pointer has moved with a button held."""

    handler = "on_mouse_dragged"


class MouseEnteredEvent(MouseEvent):
    """The pointer has come onto the field."""

    handler = "on_mouse_entered"


class MouseExitedEvent(MouseEvent):
    """The pointer has left the field."""

    handler = "on_mouse_exited"


class MouseWheelMovedEvent(MouseEvent):
    """The wheel has turned."""

    handler = "on_mouse_wheel_moved"


EVENT_CLASSES: dict[str, type[Event]] = {
    value.handler: value for value in list(globals().values()) if isinstance(value, type) and hasattr(value, "handler")
}
"""Each handler's name to the class of its event."""
