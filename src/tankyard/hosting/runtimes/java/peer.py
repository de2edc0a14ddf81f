"""Robocode's peer interfaces, through which a Java robot acts. Each call goes on to our own robot API."""

import functools
import math
import sys
import threading
from collections.abc import Callable
from typing import Any, TypeVar, cast

from jpype import JArray, JClass, JString

from tankyard import rules
from tankyard.hosting.runtimes.java.jvm import as_python_error
from tankyard.hosting.runtimes.java.translation import JavaCondition, Translator, plain_message
from tankyard.robot import events, orders
from tankyard.robot.advanced import AdvancedRobot
from tankyard.robot.runtime.event_loop import HandlerInterrupted
from tankyard.robot.runtime.link import RoundOver

SHORT_CUTS = {
    **{"getX": "x", "getY": "y", "getVelocity": "velocity", "getEnergy": "energy", "getGunHeat": "gun_heat"},
    **{"getTime": "time", "getOthers": "others", "getNumSentries": "num_sentries", "getRoundNum": "round_num"},
    "getBodyHeading": "heading_radians",
    "getGunHeading": "gun_heading_radians",
    "getRadarHeading": "radar_heading_radians",
    "getDistanceRemaining": "distance_remaining",
    "getBodyTurnRemaining": "turn_remaining_radians",
    "getGunTurnRemaining": "gun_turn_remaining_radians",
    "getRadarTurnRemaining": "radar_turn_remaining_radians",
    "setMove": "distance_remaining",
    "setTurnBody": "turn_remaining_radians",
    "setTurnGun": "gun_turn_remaining_radians",
    "setTurnRadar": "radar_turn_remaining_radians",
}
"""The calls that ShortCuts.java answers, each with the field of the mailbox that it reads or writes."""

_EVENT_NAMED = {event.__name__: event for event in events.EVENT_CLASSES.values()}
_MAIN_THREAD = threading.get_ident()
_Method = TypeVar("_Method", bound=Callable[..., Any])


def _takes_time(method: _Method) -> _Method:
    """Our ways of leaving a robot's code cross Java as `Error`s, which its `catch (Exception e)` lets through."""

    @functools.wraps(method)
    def blocking(peer: "Peer", *arguments: Any) -> Any:
        if threading.get_ident() != _MAIN_THREAD:
            raise JClass("robocode.exception.RobotException")("Only the robot's own thread can take a turn.")
        try:
            return method(peer, *arguments)
        except HandlerInterrupted:
            thrown = peer.interruption
        except RoundOver:
            box = peer.robot._mailbox
            ending = "Death" if not box.alive else "Win" if box.won else "Aborted"
            thrown = peer.ending = JClass(f"robocode.exception.{ending}Exception")()
        except JClass("java.lang.Throwable"):
            raise
        except Exception as error:  # a condition has failed, or it may not block here
            thrown = JClass("java.lang.IllegalStateException")(f"{type(error).__name__}: {error}")
        raise thrown

    return cast("_Method", blocking)


def _event_list(name: str) -> Callable[["Peer"], Any]:
    return lambda peer: peer.translator.event_list(getattr(peer.robot, name))


def _colouring(part: str) -> Callable[["Peer", Any], None]:
    def set_color(peer: "Peer", color: Any) -> None:
        if color is not None:
            peer.robot.set_colors(**{part: f"#{color.getRGB() & 0xFFFFFF:06x}"})

    return set_color


class Peer:
    """One serves the whole battle. Java sees only the interfaces that its kind of robot may use."""

    robot: AdvancedRobot
    """This round's. It is a plain `Robot` for Java's `Robot` and `JuniorRobot`."""

    def __init__(self, translator: Translator) -> None:
        self.translator = translator
        self.interruption = JClass("robocode.exception.EventInterruptedException")(0)
        self.ending: Any = None

    def blame(self, thrown: Any) -> BaseException:
        """What to raise for something that came out of the robot's code."""
        if self.interruption.equals(thrown):
            return HandlerInterrupted()
        return RoundOver() if self.ending is not None and self.ending.equals(thrown) else as_python_error(thrown)

    @_takes_time
    def execute(self) -> None:
        self.robot.do_nothing()

    @_takes_time
    def move(self, distance: float) -> None:
        self.robot.ahead(distance)

    @_takes_time
    def turnBody(self, radians: float) -> None:
        self.robot.turn_right_radians(radians)

    @_takes_time
    def turnGun(self, radians: float) -> None:
        self.robot.turn_gun_right_radians(radians)

    @_takes_time
    def turnRadar(self, radians: float) -> None:
        self.robot.turn_radar_right_radians(radians)

    @_takes_time
    def fire(self, power: float) -> Any:
        return self.translator.bullet(self.robot.fire(power))

    @_takes_time
    def rescan(self) -> None:
        self.robot.scan()

    @_takes_time
    def stop(self, overwrite: bool) -> None:
        self.robot.stop(bool(overwrite))

    @_takes_time
    def resume(self) -> None:
        self.robot.resume()

    @_takes_time
    def waitFor(self, condition: Any) -> None:
        self.robot.wait_for(self._condition(condition))

    @_takes_time
    def turnAndMove(self, distance: float, radians: float) -> None:
        """A junior robot's curve, on which the move and the turn end together."""
        robot = self.robot
        if distance == 0 or math.isnan(distance):
            robot.turn_right_radians(radians)
            return
        speed, ticks = _plan_curve(abs(distance), abs(math.degrees(radians)))
        box = robot._mailbox
        limits = box.max_velocity, box.max_turn_rate_radians  # a handler may drive a curve in the middle of another
        AdvancedRobot.set_max_velocity(robot, speed)
        self.setMove(distance)
        self.setTurnBody(radians)
        for _ in range(ticks):
            AdvancedRobot.set_max_turn_rate_radians(robot, robot.velocity * radians / abs(distance))
            robot.do_nothing()
        box.max_velocity, box.max_turn_rate_radians = limits

    def setMove(self, distance: float) -> None:
        orders.set_ahead(self.robot, distance)

    def setTurnBody(self, radians: float) -> None:
        orders.set_turn_right_radians(self.robot, radians)

    def setTurnGun(self, radians: float) -> None:
        self.robot.set_turn_gun_right_radians(radians)

    def setTurnRadar(self, radians: float) -> None:
        self.robot.set_turn_radar_right_radians(radians)

    def setFire(self, power: float) -> Any:
        bullet = orders.set_fire(self.robot, power)
        return bullet and self.translator.bullet(bullet)

    def setStop(self, overwrite: bool) -> None:
        self.robot.set_stop(bool(overwrite))

    def setResume(self) -> None:
        self.robot.set_resume()

    def setMaxVelocity(self, velocity: float) -> None:
        self.robot.set_max_velocity(velocity)

    def setMaxTurnRate(self, radians: float) -> None:
        self.robot.set_max_turn_rate_radians(radians)

    def setAdjustGunForBodyTurn(self, independent: bool) -> None:
        self.robot.set_adjust_gun_for_robot_turn(bool(independent))

    def setAdjustRadarForBodyTurn(self, independent: bool) -> None:
        self.robot.set_adjust_radar_for_robot_turn(bool(independent))

    def setAdjustRadarForGunTurn(self, independent: bool) -> None:
        self.robot.set_adjust_radar_for_gun_turn(bool(independent))

    def isAdjustGunForBodyTurn(self) -> bool:
        return self.robot.is_adjust_gun_for_robot_turn

    def isAdjustRadarForBodyTurn(self) -> bool:
        return self.robot.is_adjust_radar_for_robot_turn

    def isAdjustRadarForGunTurn(self) -> bool:
        return self.robot.is_adjust_radar_for_gun_turn

    setBodyColor, setGunColor, setRadarColor = _colouring("body"), _colouring("gun"), _colouring("radar")
    setBulletColor, setScanColor = _colouring("bullet"), _colouring("scan")

    def setDebugProperty(self, key: object, value: object) -> None:
        self.robot.set_debug_property(str(key), value)

    def _condition(self, condition: Any) -> JavaCondition:
        if condition is None:
            raise JClass("java.lang.NullPointerException")("A condition cannot be null.")
        return JavaCondition(condition, self.blame)

    def addCustomEvent(self, condition: Any) -> None:
        self.robot.add_custom_event(self._condition(condition), int(condition.getPriority()))

    def removeCustomEvent(self, condition: Any) -> None:
        self.robot.remove_custom_event(self._condition(condition))

    def setInterruptible(self, interruptible: bool) -> None:
        self.robot.set_interruptible(bool(interruptible))

    def getEventPriority(self, name: object) -> int:
        event_class = _EVENT_NAMED.get(str(name).removeprefix("robocode."))
        return self.robot.get_event_priority(event_class) if event_class else -1

    def setEventPriority(self, name: object, priority: int) -> None:
        if event_class := _EVENT_NAMED.get(short_name := str(name).removeprefix("robocode.")):
            self.robot.set_event_priority(event_class, int(priority))
        elif short_name != "PaintEvent":  # painting is outside our queue
            self.robot._robot_context.link.warn(f"there is no event called {name}.")

    def clearAllEvents(self) -> None:
        self.robot.clear_all_events()

    getAllEvents = _event_list("all_events")
    getStatusEvents = _event_list("status_events")
    getScannedRobotEvents = _event_list("scanned_robot_events")
    getHitByBulletEvents = _event_list("hit_by_bullet_events")
    getHitWallEvents = _event_list("hit_wall_events")
    getHitRobotEvents = _event_list("hit_robot_events")
    getBulletHitEvents = _event_list("bullet_hit_events")
    getBulletHitBulletEvents = _event_list("bullet_hit_bullet_events")
    getBulletMissedEvents = _event_list("bullet_missed_events")
    getRobotDeathEvents = _event_list("robot_death_events")

    def getMessageEvents(self) -> Any:
        queued = [event for event in self.robot.all_events if isinstance(event, events.MessageEvent)]
        return self.translator.event_list(queued)

    def getDataDirectory(self) -> Any:
        return JClass("java.io.File")(str(self.robot.data_dir))

    def getDataFile(self, name: object) -> Any:
        file = JClass("java.io.File")(str(self.robot.data_dir), str(name).replace("*", ""))
        sys.audit("tankyard.data_file", str(file.getPath()))  # Java opens it out of Python's sight
        return file

    def getDataQuotaAvailable(self) -> int:
        return self.robot.data_quota_available

    def _teammates(self) -> list[str]:
        roster = self.robot._robot_context.battle.roster  # not `robot.teammates`, which a sentry lacks
        return [roster.names[index] for index in roster.teammates]

    def getTeammates(self) -> Any:
        names = [self.translator.names[name] for name in self._teammates()]
        return JArray(JString)(names) if names else None

    def isTeammate(self, name: object) -> bool:
        return str(name) in (self.robot.name, *self._teammates())

    def broadcastMessage(self, message: Any) -> None:
        self.sendMessage(None, message)

    def sendMessage(self, name: object, message: Any) -> None:
        """A name stands for every member whose name begins with it."""
        context = self.robot._robot_context
        roster = context.battle.roster
        named = [index for index in (roster.own, *roster.teammates) if roster.names[index].startswith(str(name))]
        try:
            plain = plain_message(message)
            for recipient in [None] if name is None else named:
                context.send_message(recipient, plain)
        except ValueError as error:
            raise JClass("java.io.IOException")(str(error)) from None


def _plan_curve(distance: float, degrees: float) -> tuple[float, int]:
    """The top speed at which the body can still turn enough, and the ticks that Robocode allows for the curve."""
    top = min(rules.MAX_VELOCITY, rules.MAX_TURN_RATE / (degrees / distance + 0.75))
    covered, ticks = 0, 1
    for speed in range(1, math.ceil(top)):
        brakes_longer = speed > 2 and speed % 2  # each odd speed adds one more tick of braking
        covered += speed + (speed - 2) * brakes_longer
        if covered >= distance:
            return top, ticks
        ticks += 1 + brakes_longer
    return top, ticks + int(min((distance - covered) / top + 1, 2**31)) if top > 0 else ticks
