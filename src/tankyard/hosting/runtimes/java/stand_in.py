"""The Python robot that stands in for a Java one. It has only the handlers that the Java class has, so it can sleep."""

import ctypes
import functools
import gc
import sys
from collections.abc import Callable, Mapping
from typing import Any

import jpype.nio
from jpype import JArray, JBoolean, JClass, JProxy, JString

from tankyard.errors import RobotLoadError
from tankyard.hosting.runtimes.java import jvm
from tankyard.hosting.runtimes.java.dice import Dice
from tankyard.hosting.runtimes.java.peer import Peer
from tankyard.hosting.runtimes.java.translation import Translator
from tankyard.protocol.setup import Setup
from tankyard.robot import events
from tankyard.robot.advanced import AdvancedRobot, Sentry
from tankyard.robot.basic import Robot
from tankyard.robot.graphics import Graphics
from tankyard.robot.team import Droid, TeamRobot
from tankyard.system.base import Channel

_KINDS: dict[str, type[Robot]] = {
    "BorderSentry": Sentry,
    "Droid": Droid,
    "robotinterfaces.ITeamRobot": TeamRobot,
    "robotinterfaces.IAdvancedRobot": AdvancedRobot,
}
_the_dice = functools.cache(Dice)
# Once, as a robot that can see them is given a new JVM for each battle
_align_identity_hashes = functools.cache(lambda: jvm.Bridge.alignIdentityHashes())


class Easel:
    """Takes what the Java canvas has drawn."""

    def __init__(self, peer: Peer) -> None:
        self._peer = peer

    def circle(self, x: float, y: float, radius: float, argb: int, width: float, fill: bool) -> None:
        self._peer.robot.graphics.circle(x, y, radius, _color(argb), width or 1, fill=bool(fill))

    def path(self, coordinates: Any, argb: int, width: float, fill: bool) -> None:
        graphics, numbers = self._peer.robot.graphics, memoryview(coordinates).tolist()
        points = zip(numbers[::2], numbers[1::2], strict=True)
        if fill:
            graphics.polygon(points, _color(argb), fill=True)
        else:
            graphics.path(points, _color(argb), width or 1)

    def text(self, text: Any, x: float, y: float, argb: int, size: float) -> None:
        self._peer.robot.graphics.text(x, y, jvm.python_text(text), _color(argb), size)


def _color(argb: int) -> str:
    return f"#{argb & 0xFFFFFF:06x}{argb >> 24 & 0xFF:02x}"


def _shared_with_java(memory: Any, size: int) -> Any:
    buffer = jpype.nio.convertToDirectBuffer((ctypes.c_ubyte * size).from_buffer(memory))
    return buffer.order(JClass("java.nio.ByteOrder").nativeOrder())


def _java_channel(channel: Channel) -> Any:
    if sys.platform == "win32":
        return JProxy("tankyard.HandOver.Channel", {"wake": channel.wake, "sleep": lambda: channel.sleep(None)})
    return JClass("tankyard.HandOver").pipes(channel.sleep_handle, channel.wake_handle)


class LoadedClass:
    """A robot's Java class, through one battle. Its static fields last as long."""

    def __init__(self, setup: Setup, channel: Channel) -> None:
        self._setup, self._channel, self._dice = setup, channel, _the_dice()
        self._bridge, class_name = (
            jvm.new_bridge(setup.program.file, setup.data_dir),
            setup.program.options["class_name"],
        )
        try:
            self._own_methods = str(self._bridge.load(class_name)).lower().split()
        except JClass("java.lang.NoSuchMethodException"):
            raise RobotLoadError(f"{class_name} needs a public constructor without arguments.") from None
        except JClass("java.lang.Throwable") as thrown:
            error = jvm.as_python_error(thrown)
            raise RobotLoadError(f"{class_name} cannot be loaded. {type(error).__name__}: {error}") from None
        if not self.is_a("robotinterfaces.IBasicRobot"):
            raise RobotLoadError(f"{class_name} is not a robot. It must extend a class such as robocode.Robot.")
        self._peer = Peer(Translator(self._bridge))
        self._java_peer: Any = None

    def is_a(self, name: str) -> bool:
        return bool(self._bridge.isA(f"robocode.{name}"))

    def handles(self, handler: str) -> bool:
        if self.is_a("Robot"):
            return handler.replace("_", "") in self._own_methods
        if handler == "on_paint":  # it hands out listeners, of which nothing is known before it is made
            return self.is_a("robotinterfaces.IPaintRobot")
        return not handler.startswith(("on_key", "on_mouse")) or self.is_a("robotinterfaces.IInteractiveRobot")

    def start_round(self, robot: Any) -> None:
        self._peer.robot = robot
        self._peer.translator.start_round()
        self._dice.seed(robot.random)
        if self._java_peer is None:
            self._java_peer = self._make_java_peer(robot)
            _align_identity_hashes()
        self._check(self._bridge.make(self._java_peer))

    def _make_java_peer(self, robot: Robot) -> Any:
        peer, setup, shared = self._peer, self._setup, self._peer.shared
        link, roster = robot._robot_context.link, robot._robot_context.battle.roster
        mailbox = _shared_with_java(link.memory, link.layout.outbox_at)
        self._bridge.printTo(mailbox, link.layout.console_at)
        if setup.is_profiled:
            self._bridge.startSampling(mailbox)
        names = JArray(JString)([peer.translator.names[name] for name in roster.names])
        tank = peer.translator.tank = JClass("tankyard.Tank")(
            *(mailbox, link.layout.events_at, link.layout.shot_count),
            *(names, JArray(JBoolean)(list(roster.sentries)), roster.own, roster.rounds),
        )
        turns = shared.turns = JClass("tankyard.Turns")(
            *(self._bridge, tank, JClass("tankyard.HandOver")(mailbox, _java_channel(self._channel))),
            JProxy("tankyard.Python", inst=peer),
            _shared_with_java(shared.progress, ctypes.sizeof(shared.progress)),
            self.handles("on_status"),
        )
        peer.interruption = turns.interruption
        canvas = JClass("tankyard.Canvas")(JProxy("tankyard.Canvas.Easel", inst=Easel(peer)), mailbox)
        return JClass("tankyard.Peer").of(
            self._bridge, turns, canvas, setup.width, setup.height, setup.gun_cooling_rate, setup.sentry_border
        )

    def run(self) -> None:
        self._play(self._bridge.run)

    def paint(self) -> None:
        with self._dice.borrowed():
            self._check(self._bridge.paint())

    def handle(self, event: events.Event) -> None:
        peer = self._peer
        self._play(peer.shared.turns.deliver, peer.translator.event(event), event.time, event.priority)

    def handle_scan(self, e: events.ScannedRobotEvent) -> None:
        peer = self._peer
        self._play(
            peer.shared.turns.deliverScan, peer.translator.names[e.name], e.energy, e.bearing_radians, e.distance,
            e.heading_radians, e.velocity, e.is_sentry_robot, e.time, e.priority,
        )  # fmt: skip

    def _play(self, code: Callable[..., Any], *arguments: Any) -> None:
        """Run code of the robot's that may take turns."""
        loop, shared = self._peer.loop, self._peer.shared
        shared.lend(loop)
        thrown = code(*arguments)
        shared.take_back(loop)
        self._check(thrown)

    def _check(self, thrown: Any) -> None:
        if thrown is not None:
            raise self._peer.blame(thrown)

    def take_samples(self) -> str:
        return jvm.python_text(self._bridge.takeSamples())

    def release(self) -> bool:
        """Let go of the robot, and return whether nothing of it is left in the JVM."""
        is_sound = self._bridge.release() and not self._peer.has_strained_jvm
        vars(self._peer).clear()  # it and its Java side hold each other, which neither collector can see
        vars(self).clear()
        gc.collect()
        return bool(is_sound and jvm.Bridge.freeMemory())


def stand_in_for(java: LoadedClass, options: Mapping[str, Any]) -> type[Robot]:
    def start_round(robot: Robot) -> None:
        java.start_round(robot)

    def run(robot: Robot) -> None:
        java.run()

    def handle(robot: Robot, event: events.Event) -> None:
        java.handle(event)

    def handle_scan(robot: Robot, event: events.ScannedRobotEvent) -> None:
        java.handle_scan(event)

    def on_paint(robot: Robot, graphics: Graphics) -> None:
        java.paint()

    members: dict[str, object] = {"__init__": start_round, "run": run, "__doc__": options.get("summary")}
    handlers = dict.fromkeys(events.EVENT_CLASSES, handle) | {"on_scanned_robot": handle_scan, "on_paint": on_paint}
    members |= {name: handler for name, handler in handlers.items() if java.handles(name)}
    kind = next((kind for name, kind in _KINDS.items() if java.is_a(name)), Robot)
    return type(f"{options['class_name']} {options.get('version', '')}".strip(), (kind,), members)
