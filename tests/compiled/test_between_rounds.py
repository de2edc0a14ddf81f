"""Rounds that end and start in compiled code come out as they do in Python."""

import pytest

from tankyard import Battle, CompiledRobot, Entrant, Robot, Rules, ScannedRobotEvent, Sentry, TeamRobot
from tankyard.errors import SettingError
from tankyard.hosting.host import Hosts

BRIEF = Rules(400, 400, inactivity_time=1)


class Caller(CompiledRobot, TeamRobot):
    def __init__(self):
        if self.params.get("reorders"):
            self.set_event_priority(ScannedRobotEvent, 70)

    def tick(self):
        self.set_turn_radar_right(45)
        for _ in range(600 * (self.time == 0)):  # twice as many would be too many for a tick
            self.broadcast_message(1)

    def on_scanned_robot(self, event):
        if self.time < 9:
            print(self.round_num, event.priority)


class Halver(CompiledRobot):
    share: float = 1.0

    def start(self):
        self.share = 2**-self.round_num

    def tick(self):
        if self.time == 0:
            print(float(self.share))


def uncompiled(robot_class):
    return type(robot_class.__name__, (robot_class,), {"compiled": False})


@pytest.mark.parametrize(("robot_class", "params"), [(Caller, {}), (Caller, {"reorders": True}), (Halver, {})])
def test_a_compiled_robot_starts_each_round_as_an_uncompiled_one_does(robot_class, params):
    def console(robot_class):
        robots = [Entrant(robot_class, "It", params={"reorders": False, **params}), "Duck"]
        return Battle(robots, rounds=3, seed=1, rules=BRIEF).run().consoles["It"]

    assert console(robot_class) == console(uncompiled(robot_class)) != ""


class Idle(Robot):
    pass


class Guard(Sentry):
    pass


class ChangingRounds(Hosts):
    changes_rounds = True


@pytest.mark.parametrize("hosts", [Hosts(), ChangingRounds()])
def test_a_later_round_without_room_for_the_tanks_is_an_error(hosts):
    rules = Rules(400, 400, inactivity_time=1, sentry_border=140)  # the first tank may leave none for the second
    Battle([Idle, Idle, Guard], rounds=1, seed=1, rules=rules).run()
    with pytest.raises(SettingError, match="cannot all be placed"):
        Battle([Idle, Idle, Guard], rounds=20, seed=1, rules=rules).run_once((), hosts=hosts)
