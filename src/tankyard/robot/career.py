"""A robot's whole battle, from its own side: it is loaded, and then made anew and run for each round."""

import copy
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

from tankyard.errors import RobotLoadError
from tankyard.robot import mailbox, plain_data
from tankyard.robot.advanced import AdvancedRobot
from tankyard.robot.basic import Robot
from tankyard.robot.event_loop import Roster
from tankyard.robot.events import EVENT_CLASSES
from tankyard.robot.inspection import check_members, describe, overrides, swapped_handlers
from tankyard.robot.link import MAX_ERROR_LENGTH, Link, RoundOver
from tankyard.robot.mistakes import describe_error
from tankyard.robot.pilot import Pilot, Posting, current_pilot

RobotMaker = Callable[[], Robot]


class Career:
    def __init__(self, link: Link, setup: dict[str, Any]) -> None:
        self._link = link
        params, data_dir = plain_data.decode(setup["params"]), Path(setup["data_dir"])
        self._posting = Posting(setup["rules"], setup["seed"], params, data_dir, setup["data_quota"])
        self._swapped: set[str] = set()

    def play(self, load: Callable[[], RobotMaker]) -> None:
        """Answer the engine's calls until it says to quit."""
        link = self._link
        try:
            make = self._load(load)
            while link.box.call != mailbox.QUIT:
                link.end_turn()
                if make and link.box.call == mailbox.START_ROUND:
                    self._play_round(make)
        except RoundOver:
            pass  # it has resigned

    def _load(self, load: Callable[[], RobotMaker]) -> RobotMaker | None:
        try:
            make = load()
            if isinstance(make, type) and issubclass(make, Robot):
                robot_class = make
            else:
                trial = copy.deepcopy(self._posting)  # one is made and dropped, to learn what this callable makes
                robot_class = type(_make_robot(cast(RobotMaker, make), Pilot(self._link, trial)))
            check_members(robot_class)
            self._swapped = swapped_handlers(robot_class)
            self._link.send("loaded", **describe(robot_class))
        except (Exception, SystemExit) as error:
            text = str(error) if isinstance(error, RobotLoadError) else describe_error(error)
            self._link.send("failed", text=text[-MAX_ERROR_LENGTH:])
            return None
        return make

    def _play_round(self, make: RobotMaker) -> None:
        link, box = self._link, self._link.box
        if roster := link.read_inbox().get("roster"):
            self._posting.roster = Roster(**roster)
        pilot = Pilot(link, self._posting)
        loop = pilot.loop
        loop.set_roster(self._posting.roster)
        try:
            loop.unwinder.play_out(lambda: self._live(make, pilot))
            while box.call != mailbox.QUIT and not box.resigned:  # it can no longer act, but still gets the news
                if box.call == mailbox.SHOW:
                    pilot.present()
                else:
                    loop.take_in_tick()
                    while loop.queue:
                        loop.unwinder.play_out(loop.run_handlers)
                if box.call == mailbox.END_ROUND:
                    break
                link.end_turn()
        except SystemExit as error:
            link.report(error)
            link.resign(mailbox.EXITED)
        finally:
            pilot.close()

    def _live(self, make: RobotMaker, pilot: Pilot) -> None:
        loop = pilot.loop
        try:
            robot = _make_robot(make, pilot)
            loop.is_plain = not isinstance(robot, AdvancedRobot)
            pilot.paint = robot.on_paint if overrides(robot, "on_paint") else None
            handlers = {name: getattr(robot, name) for name in EVENT_CLASSES if overrides(robot, name)}
            handlers |= {name: lambda event: getattr(robot, event.handler)(event) for name in self._swapped}
            loop.set_handlers({EVENT_CLASSES[name]: handler for name, handler in handlers.items()})
            loop.take_in_tick()
            loop.run_handlers()
            robot.run()
        except Exception as error:
            self._link.report(error)
            self._link.box.drained = True
        loop.execute_until(mailbox.NEVER)


def _make_robot(make: RobotMaker, pilot: Pilot) -> Robot:
    token = current_pilot.set(pilot)
    try:
        robot = make()
    finally:
        current_pilot.reset(token)
    if not isinstance(robot, Robot):
        raise RobotLoadError(f"{make!r} made {robot!r}, which is not a robot. Enter a subclass of tankyard.Robot.")
    robot._mailbox, robot._pilot = pilot.box, pilot
    return robot
