"""The calls that Java leaves to Python (Python.java). Each goes on to our own robot API."""

import functools
import math
import struct
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

from jpype import JArray, JClass, JString

from tankyard import rules
from tankyard.hosting.runtimes.java import shared_loop
from tankyard.hosting.runtimes.java.jvm import as_python_error
from tankyard.hosting.runtimes.java.translation import Translator, plain_message
from tankyard.robot import events, orders
from tankyard.robot.advanced import AdvancedRobot
from tankyard.robot.runtime.event_loop import EventLoop, HandlerInterrupted
from tankyard.robot.runtime.link import RoundOver

_EVENT_NAMED = {event.__name__: event for event in events.EVENT_CLASSES.values()}
_read_remainder = struct.Struct("d").unpack_from
_Method = TypeVar("_Method", bound=Callable[..., Any])


def _uses_loop(method: _Method) -> _Method:
    """Our ways of leaving a robot's code cross Java as `Error`s, which its `catch (Exception e)` lets through."""

    @functools.wraps(method)
    def with_loop(peer: "Peer", *arguments: Any) -> Any:
        loop, shared = peer.loop, peer.shared
        outer, loop.running = loop.running, shared.progress.running
        try:
            shared.take_back(loop)
            return method(peer, *arguments)
        except HandlerInterrupted:
            thrown = peer.interruption
        except RoundOver:
            ending = "Death" if not loop.box.alive else "Win" if loop.box.won else "Aborted"
            thrown = peer.ending = JClass(f"robocode.exception.{ending}Exception")()
        except JClass("java.lang.Throwable"):
            raise
        except Exception as error:  # a condition has failed, or it may not block here
            thrown = JClass("java.lang.IllegalStateException")(f"{type(error).__name__}: {error}")
        finally:
            loop.running = outer
            shared.lend(loop)
        raise thrown

    return cast("_Method", with_loop)


class Peer:
    """One serves the whole battle."""

    robot: AdvancedRobot
    """This round's. It is a plain `Robot` for Java's `Robot` and `JuniorRobot`."""

    def __init__(self, translator: Translator) -> None:
        self.translator, self.shared = translator, shared_loop.SharedLoop()
        self.interruption: Any = None
        self.ending: Any = None
        self.has_strained_jvm = False
        """By an error that can leave one of the JDK's own classes unusable."""

    @property
    def loop(self) -> EventLoop:
        return self.robot._robot_context.loop

    def blame(self, thrown: Any) -> BaseException:
        """What to raise for something that came out of the robot's code."""
        if self.interruption.equals(thrown):
            return HandlerInterrupted()
        if self.ending is not None and self.ending.equals(thrown):
            return RoundOver()
        self.has_strained_jvm |= isinstance(thrown, JClass("java.lang.VirtualMachineError"))
        return as_python_error(thrown)

    def report(self, thrown: Any) -> None:
        self.loop.link.report(self.blame(thrown))

    def endTurn(self) -> None:
        self.loop.end_turn()

    @_uses_loop
    def execute(self, remainder_at: int) -> None:
        """One tick. Given a remainder, it goes on until that is 0 or Java can take turns by itself again."""
        loop = self.loop
        loop.execute()
        while (
            remainder_at >= 0 and not shared_loop.is_idle(loop) and _read_remainder(loop.link.memory, remainder_at)[0]
        ):
            loop.execute()

    @_uses_loop
    def takeInTick(self) -> None:
        shared_loop.take_in_call(self.loop)

    @_uses_loop
    def conditionHolds(self, event: Any, priority: int) -> None:
        shared_loop.queue_custom_event(self.loop, event, priority)

    @_uses_loop
    def finishTick(self) -> None:
        shared_loop.finish_tick(self.loop)

    @_uses_loop
    def finishHandler(self, priority: int, thrown: Any) -> None:
        if thrown is None:
            self.loop.interruptible.discard(priority)
        elif isinstance(error := self.blame(thrown), RoundOver):
            raise error
        elif isinstance(error, Exception):
            self.loop.link.report(error)
        self.loop.run_handlers()

    @_uses_loop
    def rescan(self) -> None:
        self.robot.scan()

    @_uses_loop
    def waitFor(self, condition: Any) -> None:
        def holds() -> object:
            try:
                return condition.getAsBoolean()
            except JClass("java.lang.Throwable") as thrown:
                raise self.blame(thrown) from None
            finally:
                self.shared.take_back(self.loop)

        self.robot.wait_for(holds)

    @_uses_loop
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

    def setFire(self, power: float) -> bool:
        if bullet := orders.set_fire(self.robot, power):
            self.translator.note_shot(bullet)
        return bullet is not None

    setAssistedFire = _uses_loop(setFire)

    def setStop(self, overwrite: bool) -> None:
        orders.set_stop(self.robot, bool(overwrite))

    def setResume(self) -> None:
        orders.set_resume(self.robot)

    def setMaxVelocity(self, velocity: float) -> None:
        self.robot.set_max_velocity(velocity)

    def setMaxTurnRate(self, radians: float) -> None:
        self.robot.set_max_turn_rate_radians(radians)

    def setAdjustRadarForBodyTurn(self, independent: bool) -> None:
        self.robot.set_adjust_radar_for_robot_turn(bool(independent))

    def setAdjustRadarForGunTurn(self, independent: bool) -> None:
        self.robot.set_adjust_radar_for_gun_turn(bool(independent))

    def setColor(self, part: object, rgb: int) -> None:
        self.robot.set_colors(**{str(part): f"#{rgb & 0xFFFFFF:06x}"})

    def setDebugProperty(self, key: object, value: object) -> None:
        self.robot.set_debug_property(str(key), value)

    def acceptCondition(self, priority: int) -> int:
        if not self.loop.conditions:
            self.robot.add_custom_event(lambda: self.shared.test_conditions(self.loop))
        return self.robot._in_range(int(priority))

    @_uses_loop
    def setInterruptible(self, interruptible: bool) -> None:
        AdvancedRobot.set_interruptible(self.robot, bool(interruptible))

    def getEventPriority(self, name: object) -> int:
        event_class = _EVENT_NAMED.get(str(name).removeprefix("robocode."))
        return self.robot.get_event_priority(event_class) if event_class else -1

    @_uses_loop
    def setEventPriority(self, name: object, priority: int) -> None:
        if event_class := _EVENT_NAMED.get(short_name := str(name).removeprefix("robocode.")):
            self.robot.set_event_priority(event_class, int(priority))
        elif short_name != "PaintEvent":  # painting is outside our queue
            self.robot._robot_context.link.warn(f"there is no event called {name}.")

    @_uses_loop
    def clearAllEvents(self) -> None:
        self.robot.clear_all_events()

    @_uses_loop
    def getEvents(self, name: object) -> Any:
        kind = _EVENT_NAMED.get(str(name), events.Event)
        return self.translator.event_list([event for event in self.loop.queue if isinstance(event, kind)])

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
