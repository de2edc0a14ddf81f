"""The Python robot that stands in for a Java one. It has only the handlers that the Java class has, so it can sleep."""

import ctypes
from collections.abc import Callable
from typing import Any

import jpype.nio
from jpype import JClass, JProxy

from tankyard.errors import RobotLoadError
from tankyard.hosting.runtimes.java import jvm
from tankyard.hosting.runtimes.java.dice import Dice
from tankyard.hosting.runtimes.java.peer import SHORT_CUTS, Peer
from tankyard.hosting.runtimes.java.translation import Translator
from tankyard.protocol.mailbox import Mailbox
from tankyard.protocol.setup import Program
from tankyard.robot import events
from tankyard.robot.advanced import AdvancedRobot, Sentry
from tankyard.robot.basic import Robot
from tankyard.robot.graphics import Graphics
from tankyard.robot.team import Droid, TeamRobot

_KINDS: dict[str, type[Robot]] = {
    "BorderSentry": Sentry,
    "Droid": Droid,
    "robotinterfaces.ITeamRobot": TeamRobot,
    "robotinterfaces.IAdvancedRobot": AdvancedRobot,
}
_PEERS = {"ITeamRobot": "ITeamRobotPeer", "IAdvancedRobot": "IAdvancedRobotPeer", "IJuniorRobot": "IJuniorRobotPeer"}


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


class LoadedClass:
    """A robot's Java class, through one battle. Its static fields last as long."""

    def __init__(self, jar: str, class_name: str) -> None:
        self._bridge, self._dice = jvm.connect(), Dice()
        url = JClass("java.io.File")(jar).toURI().toURL()
        self._loader = JClass("java.net.URLClassLoader")([url], jvm.Bridge.class_.getClassLoader())
        JClass("java.lang.Thread").currentThread().setContextClassLoader(self._loader)
        try:
            self._class = self._loader.loadClass(class_name)
            self._class.getConstructor()
            methods = self._class.getMethods()
        except JClass("java.lang.NoSuchMethodException"):
            raise RobotLoadError(f"{class_name} needs a public constructor without arguments.") from None
        except JClass("java.lang.Throwable") as thrown:
            error = jvm.as_python_error(thrown)
            raise RobotLoadError(f"{class_name} cannot be loaded. {type(error).__name__}: {error}") from None
        if not self.is_a("robotinterfaces.IBasicRobot"):
            raise RobotLoadError(f"{class_name} is not a robot. It must extend a class such as robocode.Robot.")
        own = (method for method in methods if self._loader.equals(method.getDeclaringClass().getClassLoader()))
        self._own_methods = {str(method.getName()).lower() for method in own}
        self._peer = Peer(Translator(self._loader))
        self._java_peer: Any = None
        self._canvas: Any = None

    def is_a(self, name: str) -> bool:
        return bool(JClass(f"robocode.{name}").class_.isAssignableFrom(self._class))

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
            jvm.Bridge.alignIdentityHashes()
        self._check(self._bridge.make(self._class, self._java_peer))

    def _make_java_peer(self, robot: Robot) -> Any:
        mailbox = jpype.nio.convertToDirectBuffer((ctypes.c_ubyte * ctypes.sizeof(Mailbox)).from_buffer(robot._mailbox))
        mailbox.order(JClass("java.nio.ByteOrder").nativeOrder())
        easel = JProxy("tankyard.Canvas.Easel", inst=Easel(self._peer))
        self._canvas = JClass("tankyard.Canvas")(easel, mailbox, Mailbox.painting.offset)  # type: ignore[attr-defined]
        whole, real, table = JClass("java.lang.Integer"), JClass("java.lang.Double"), JClass("java.util.HashMap")
        offsets = {call: whole(getattr(Mailbox, field).offset) for call, field in SHORT_CUTS.items()}
        fixed = {
            "getName": self._peer.translator.names[robot.name],
            "getBattleFieldWidth": real(robot.battlefield_width),
            "getBattleFieldHeight": real(robot.battlefield_height),
            "getGunCoolingRate": real(robot.gun_cooling_rate),
            "getNumRounds": whole(robot.num_rounds),
            "getSentryBorderSize": whole(robot.sentry_border_size),
            "getGraphics": self._canvas.create(),
            "getCall": None,  # these two count calls, and we set no limit
            "setCall": None,
        }
        kind = next((peer for each, peer in _PEERS.items() if self.is_a(f"robotinterfaces.{each}")), None)
        peer = JProxy(f"robocode.robotinterfaces.peer.{kind or 'IStandardRobotPeer'}", inst=self._peer)
        return JClass("tankyard.ShortCuts").before(peer, mailbox, table(offsets), table(fixed))

    def run(self) -> None:
        self._check(self._bridge.run())

    def paint(self) -> None:
        with self._dice.borrowed():
            self._check(self._bridge.paint(self._canvas.create()))

    def handler(self, event_class: type[events.Event]) -> Callable[[Robot, Any], None]:
        translate, deliver, blame = self._peer.translator.maker(event_class), self._bridge.deliver, self._peer.blame
        deliver_scan, names = self._bridge.deliverScan, self._peer.translator.names

        def handle(robot: Robot, event: events.Event) -> None:
            if (thrown := deliver(translate(event), event.time, event.priority)) is not None:
                raise blame(thrown)

        def handle_scan(robot: Robot, e: events.ScannedRobotEvent) -> None:
            thrown = deliver_scan(
                names[e.name], e.energy, e.bearing_radians, e.distance, e.heading_radians, e.velocity,
                e.is_sentry_robot, e.time, e.priority,
            )  # fmt: skip
            if thrown is not None:
                raise blame(thrown)

        return handle_scan if event_class is events.ScannedRobotEvent else handle

    def _check(self, thrown: Any) -> None:
        if thrown is not None:
            raise self._peer.blame(thrown)


def stand_in_for(program: Program) -> type[Robot]:
    options = program.options
    java = LoadedClass(program.file, options["class_name"])

    def start_round(robot: Robot) -> None:
        java.start_round(robot)

    def run(robot: Robot) -> None:
        java.run()

    def on_paint(robot: Robot, graphics: Graphics) -> None:
        java.paint()

    members: dict[str, object] = {"__init__": start_round, "run": run, "__doc__": options.get("summary")}
    members |= {name: java.handler(event) for name, event in events.EVENT_CLASSES.items() if java.handles(name)}
    if java.handles("on_paint"):
        members["on_paint"] = on_paint
    kind = next((kind for name, kind in _KINDS.items() if java.is_a(name)), Robot)
    return type(f"{options['class_name']} {options.get('version', '')}".strip(), (kind,), members)
