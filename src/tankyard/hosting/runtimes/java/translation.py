"""Our events, bullets and messages as Robocode's."""

import base64
import zlib
from collections.abc import Callable
from typing import Any

from jpype import JClass, JString

from tankyard.hosting.runtimes.java.jvm import Bridge, HiddenAccess
from tankyard.protocol import limits
from tankyard.robot import events
from tankyard.robot.bullet import Bullet

_SERIALISED = "java"
_PLAIN_MESSAGES: dict[Any, type] = {
    JClass(f"java.lang.{name}"): plain
    for name, plain in (("String", str), ("Double", float), ("Integer", int), ("Boolean", bool))
}
_KEY_NAMES = {"Backspace": "BACK_SPACE", "PageUp": "PAGE_UP", "PageDown": "PAGE_DOWN", "CapsLock": "CAPS_LOCK"}
_NO_LETTER = "\uffff"


class Names(dict[str | None, Any]):
    """Each name as one `String` for the whole battle, as robots compare names with `==`."""

    def __missing__(self, name: str | None) -> Any:
        return self.setdefault(name, None if name is None else JString(name))


class Translator:
    """For the events that Python's loop has queued. Tank.java does the same straight from the mailbox."""

    tank: Any

    def __init__(self, bridge: Any) -> None:
        self.names = Names()
        self._bridge = bridge
        self._shots: dict[Bullet, int] = {}
        self._others_bullets: dict[Bullet, Any] = {}
        self._makers: dict[type[events.Event], Callable[[Any], Any]] = {}

    def start_round(self) -> None:
        self._shots.clear()
        self._others_bullets.clear()

    def note_shot(self, bullet: Bullet) -> None:
        self._shots[bullet] = len(self._shots)

    def bullet(self, bullet: Bullet) -> Any:
        if bullet in self._shots:
            return self.tank.firedBullet(self._shots[bullet])
        if bullet not in self._others_bullets:
            self._others_bullets[bullet] = self.tank.spentBullet(
                bullet.heading_radians,
                bullet.x,
                bullet.y,
                bullet.power,
                self.names[bullet.name],
                self.names[bullet.victim],
            )
        return self._others_bullets[bullet]

    def event(self, event: events.Event) -> Any:
        if (make := self._makers.get(type(event))) is None:
            make = self._makers[type(event)] = self._maker(type(event))
        return make(event)

    def _maker(self, event_class: type[events.Event]) -> Callable[[Any], Any]:
        """What turns an event of this class into Robocode's, which has the same name."""
        make, bullet, names = JClass(f"robocode.{event_class.__name__}"), self.bullet, self.names
        if issubclass(event_class, events.KeyEvent):
            return lambda e: make(_key_event(e))
        if issubclass(event_class, events.MouseEvent):
            return lambda e: make(_mouse_event(e))
        makers: dict[type[events.Event], Callable[[Any], Any]] = {
            events.ScannedRobotEvent: lambda e: make(
                names[e.name], e.energy, e.bearing_radians, e.distance, e.heading_radians, e.velocity, e.is_sentry_robot
            ),
            events.StatusEvent: lambda e: make(_status(e.status)),
            events.HitByBulletEvent: lambda e: make(e.bearing_radians, bullet(e.bullet)),
            events.HitWallEvent: lambda e: make(e.bearing_radians),
            events.HitRobotEvent: lambda e: make(names[e.name], e.bearing_radians, e.energy, e.is_my_fault),
            events.BulletHitEvent: lambda e: make(names[e.name], e.energy, bullet(e.bullet)),
            events.BulletHitBulletEvent: lambda e: make(bullet(e.bullet), bullet(e.hit_bullet)),
            events.BulletMissedEvent: lambda e: make(bullet(e.bullet)),
            events.RobotDeathEvent: lambda e: make(names[e.name]),
            events.MessageEvent: self._message_event,
            events.CustomEvent: lambda e: e.condition,
            events.DeathEvent: lambda e: make(),
            events.WinEvent: lambda e: make(),
            events.SkippedTurnEvent: lambda e: make(e.skipped_turn),
            events.RoundEndedEvent: lambda e: make(e.round, e.turns, e.total_turns),
            events.BattleEndedEvent: lambda e: make(e.is_aborted, _results(e, names)),
        }
        return makers[event_class]

    def event_list(self, queued: list[Any]) -> Any:
        found = JClass("java.util.Vector")()  # which the oldest robots take it for
        for event in queued:
            found.add(Bridge.stamp(self.event(event), event.time, event.priority))
        return found

    def _message_event(self, event: events.MessageEvent) -> Any:
        match event.message:
            case (str(tag), str(text)) if tag == _SERIALISED:
                data = zlib.decompressobj().decompress(base64.b64decode(text), limits.MESSAGE_BYTES)
                return self._bridge.messageEvent(self.names[event.sender], data)
        return JClass("robocode.MessageEvent")(self.names[event.sender], _boxed(event.message))


def _boxed(message: object) -> Any:
    if message is None:
        return None
    if isinstance(message, int) and not -(2**31) <= message < 2**31:
        return JClass("java.lang.Double")(float(message))
    boxed = next((java for java, plain in _PLAIN_MESSAGES.items() if type(message) is plain), None)
    return boxed(message) if boxed else JClass("java.lang.String")(repr(message))


def plain_message(message: Any) -> object:
    """Text and numbers stay what they are, so that Python teammates can read them."""
    if message is None:
        return None
    if plain := _PLAIN_MESSAGES.get(type(message)):
        return plain(message)
    data = JClass("java.io.ByteArrayOutputStream")()
    with JClass("java.io.ObjectOutputStream")(data) as stream:
        stream.writeObject(message)
    if data.size() > limits.MESSAGE_BYTES:
        raise ValueError(f"A message can be {limits.MESSAGE_BYTES} bytes at most, and this one is {data.size()}.")
    return _SERIALISED, base64.b64encode(zlib.compress(bytes(data.toByteArray()), 1)).decode()


def _status(s: Any) -> Any:
    if not isinstance(s, events.RobotStatus):  # Java made it, and then handed the tick over
        return s
    return HiddenAccess.createStatus(
        *(s.energy, s.x, s.y, s.heading_radians, s.gun_heading_radians, s.radar_heading_radians, s.velocity),
        *(s.turn_remaining_radians, s.radar_turn_remaining_radians, s.gun_turn_remaining_radians),
        *(s.distance_remaining, s.gun_heat, s.others, s.num_sentries, s.round_num, s.num_rounds, s.time),
    )


def _results(event: events.BattleEndedEvent, names: Names) -> Any:
    s = event.results
    return JClass("robocode.BattleResults")(
        *(names[s.name], event.rank, s.total, s.survival, s.last_survivor, s.bullet_damage, s.bullet_bonus),
        *(s.ram_damage, s.ram_bonus, s.firsts, s.seconds, s.thirds),
    )


def _awt_start(awt_class: Any, event: events.Event) -> tuple[Any, int, int, int]:
    """The source, kind, time and modifiers that each of AWT's events begins with."""
    kind = event.handler.removeprefix("on_").removesuffix("_moved" if "wheel" in event.handler else "").upper()
    return JClass("net.sf.robocode.security.SafeComponent").getSafeEventComponent(), getattr(awt_class, kind), 0, 0


def _key_event(event: events.KeyEvent) -> Any:
    awt_class, key = JClass("java.awt.event.KeyEvent"), event.key
    letter = key if len(key) == 1 and key < _NO_LETTER else _NO_LETTER
    if isinstance(event, events.KeyTypedEvent):
        code, letter = awt_class.VK_UNDEFINED, letter.replace(_NO_LETTER, "?")
    elif letter != _NO_LETTER:
        code = awt_class.getExtendedKeyCodeForChar(ord(letter))
    else:
        name = _KEY_NAMES.get(key, key.removeprefix("Arrow").upper())
        code = getattr(awt_class, f"VK_{name}", awt_class.VK_UNDEFINED)
    return awt_class(*_awt_start(awt_class, event), code, letter)


def _mouse_event(event: events.MouseEvent) -> Any:
    awt_class = JClass("java.awt.event.MouseEvent")
    start = *_awt_start(awt_class, event), round(event.x), round(event.y), 0, 0, int(event.button > 0), False
    if isinstance(event, events.MouseWheelMovedEvent):
        return JClass("java.awt.event.MouseWheelEvent")(*start, 0, 1, round(event.wheel))
    return awt_class(*start, event.button if event.button <= 3 else 0)
