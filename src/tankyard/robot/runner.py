"""A robot's whole battle, from its own side: it is loaded, and then made anew and run for each round."""

import copy
import dataclasses
import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from random import Random
from typing import Any, cast
from weakref import WeakValueDictionary

from tankyard.errors import WARNING, RobotLoadError
from tankyard.protocol import limits, mailbox, plain_data
from tankyard.protocol.setup import Roster, Setup
from tankyard.robot.advanced import AdvancedRobot
from tankyard.robot.basic import Robot
from tankyard.robot.compiled import CompiledRobot, Compiler, MachineCode, check_compiled, has_breakpoint
from tankyard.robot.events import EVENT_CLASSES
from tankyard.robot.inspection import check_members, describe, init_fault, overrides, swapped_handlers, written_handlers
from tankyard.robot.mistakes import describe_error
from tankyard.robot.params import WatchedParams, watched
from tankyard.robot.runtime.contexts import BattleContext, RobotContext, current_context
from tankyard.robot.runtime.garbage import collect_garbage
from tankyard.robot.runtime.link import Link, RoundOver
from tankyard.robot.silent_mistakes import silent_mistakes

RobotMaker = Callable[[], Robot]
_Handlers = dict[str, Callable[[Any], object]]
_looked_over: dict[object, tuple[str, bool]] = {}


def _look_over(robot_class: type[Robot], setup: Setup, is_made_bare: bool) -> tuple[str, bool]:
    """Refuse it, or return its warnings and whether it is a `CompiledRobot` with a breakpoint."""
    key = setup.program.file, robot_class.__name__, *vars(robot_class)
    if found := _looked_over.get(key):
        return found
    check_members(robot_class, setup.program.folder)
    if is_made_bare and (fault := init_fault(robot_class)):
        raise RobotLoadError(fault)
    is_debugged = False
    if issubclass(robot_class, CompiledRobot):
        check_compiled(robot_class)
        is_debugged = robot_class.compiled and has_breakpoint(robot_class)
    found = "\n".join(silent_mistakes(robot_class, setup.program.folder)), is_debugged
    if setup.data_root:  # a warm process has the same files in all its battles
        _looked_over[key] = found
    return found


class RobotRunner:
    def __init__(
        self,
        link: Link,
        setup: Setup,
        shared_random: Random,
        compiler: Compiler,
        speed_up: Callable[[Robot], None],
    ) -> None:
        self._link, self._compiler, self._speed_up = link, compiler, speed_up
        self._machine_code: MachineCode | None = None
        self._lasting_robot: tuple[CompiledRobot, _Handlers] | None = None
        self._context = RobotContext(link, BattleContext(setup, plain_data.decode(setup.params), shared_random))
        self._swapped: set[str] = set()
        self._warnings = ""
        self._robots: WeakValueDictionary[int, Robot] = WeakValueDictionary()  # by id, as a robot need not hash

    def play(self, load: Callable[[], RobotMaker]) -> None:
        """Answer the engine's calls until it says to quit, and then let go of all that the robot kept."""
        try:
            with suppress(RoundOver):  # it has resigned
                self._play_rounds(self._load(load))
        finally:
            self._release()

    def _release(self) -> None:
        """Nothing is emptied: an `atexit` function, or whoever started the battle, may still hold a robot."""
        if self._machine_code:
            self._machine_code.close()
        del self._context, self._machine_code, self._lasting_robot
        if self._robots:
            collect_garbage()

    def _load(self, load: Callable[[], RobotMaker]) -> RobotMaker | None:
        try:
            make = load()
            robot_class = self._class_made_by(make)
            self._warnings, is_debugged = _look_over(robot_class, self._context.battle.setup, make is robot_class)
            if issubclass(robot_class, CompiledRobot):
                self._compile(robot_class, make, is_debugged)
            self._context.battle.params = watched(self._context.battle.params, robot_class)
            self._swapped = swapped_handlers(robot_class)
            self._link.send("loaded", **describe(robot_class))
        except (Exception, SystemExit) as error:
            text = str(error) if isinstance(error, RobotLoadError) else describe_error(error)
            self._link.send("failed", text=text[-limits.ERROR_LENGTH :])
            return None
        return make

    def _class_made_by(self, make: RobotMaker) -> type[Robot]:
        if isinstance(make, type) and issubclass(make, Robot):
            return make
        with self._sample(cast(RobotMaker, make)) as robot:
            return type(robot)

    @contextmanager
    def _sample(self, make: RobotMaker) -> Iterator[Robot]:
        """A robot that is made only to be looked at, and is dropped with all that it puts in `memory`."""
        battle = self._context.battle
        self._context.battle = dataclasses.replace(battle, params=copy.deepcopy(battle.params), memory={})
        try:
            yield self._make_robot(make)
        finally:
            self._context.battle = battle

    def _compile(self, robot_class: type[CompiledRobot], make: RobotMaker, is_debugged: bool) -> None:
        """The sample is made even if it is not to be compiled, so that the battle is the same."""
        if is_debugged:
            self._link.warn(f"{robot_class.__name__} has a breakpoint(), so it runs uncompiled.")
        self._link.paint_text, self._context.battle.roster = io.StringIO(), Roster(rounds=1)
        try:
            with self._sample(make) as robot:
                self._link.paint_text = None
                if robot_class.compiled and not is_debugged:
                    self._machine_code = self._compiler(cast(CompiledRobot, robot), self._context)
        finally:
            self._link.paint_text = None

    def _play_rounds(self, make: RobotMaker | None) -> None:
        link = self._link
        while link.box.call != mailbox.QUIT:
            link.end_turn()
            if make and link.box.call == mailbox.START_ROUND:
                self._play_round(make)

    def _play_round(self, make: RobotMaker) -> None:
        link, box, context = self._link, self._link.box, self._context
        if roster := link.read_inbox().get("roster"):
            context.battle.roster = Roster(**roster)
        context.start_round()
        link.report_text(self._warnings and WARNING + self._warnings)
        loop = context.loop
        try:
            loop.unwinder.play_out(lambda: self._live(make))
            while box.call != mailbox.QUIT and not box.resigned:  # it can no longer act, but still gets the news
                if box.call == mailbox.SHOW:
                    context.present()
                else:
                    loop.handle_last_events()
                if box.call == mailbox.END_ROUND:
                    self._report_unread_params()
                    if context.uses_data:
                        link.send("saves")
                    break
                link.end_turn()
        except SystemExit as error:
            link.report(error)
            link.resign(mailbox.EXITED)
        finally:
            if self._machine_code:
                self._machine_code.end_round()
            context.end_round()

    def _report_unread_params(self) -> None:
        """After the last round, unless an error may have kept the robot from reading them."""
        battle, link = self._context.battle, self._link
        is_last = link.box.round_num == battle.roster.rounds - 1
        if isinstance(battle.params, WatchedParams) and is_last and not link.has_raised:
            link.report_text(battle.params.complaint(in_team=bool(battle.roster.teammates)))

    def _live(self, make: RobotMaker) -> None:
        context, loop = self._context, self._context.loop
        try:
            robot, handlers = self._lasting_robot or self._robot_with_handlers(make)
            loop.is_plain = not isinstance(robot, AdvancedRobot)
            context.paint = robot.on_paint if overrides(robot, "on_paint") else None
            if isinstance(robot, CompiledRobot):
                self._lasting_robot = robot, handlers
                handlers = self._machine_code.start_round(robot, handlers) if self._machine_code else handlers
            else:
                self._speed_up(robot)
            loop.set_handlers({EVENT_CLASSES[name]: handler for name, handler in handlers.items()})
            loop.take_in_tick()
            loop.run_handlers()
            (self._machine_code or robot).run()
        except Exception as error:
            self._link.report(error)
            self._link.box.drained = True
        loop.execute_until(mailbox.NEVER)

    def _robot_with_handlers(self, make: RobotMaker) -> tuple[Robot, _Handlers]:
        robot = self._make_robot(make)
        handlers = written_handlers(robot)
        return robot, handlers | {name: lambda event: getattr(robot, event.handler)(event) for name in self._swapped}

    def _make_robot(self, make: RobotMaker) -> Robot:
        token = current_context.set(self._context)
        try:
            robot = make()
        finally:
            current_context.reset(token)
        if not isinstance(robot, Robot):
            raise RobotLoadError(f"{make!r} made {robot!r}, which is not a robot. Enter a subclass of tankyard.Robot.")
        robot._mailbox, robot._robot_context = self._context.box, self._context
        self._robots[id(robot)] = robot
        return robot
