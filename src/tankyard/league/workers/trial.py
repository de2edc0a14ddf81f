"""Trying a robot out before its battles, in a worker."""

from collections.abc import Callable, Sequence

from tankyard.battle.contestant import inspect_robot
from tankyard.battle.results import BattleResult, RemovalKind
from tankyard.entrants.finding import bundled_side
from tankyard.entrants.sides import Side
from tankyard.errors import RobotLoadError
from tankyard.hosting.host import Hosts
from tankyard.hosting.machine import raise_if_machines_fault
from tankyard.league.staging import storable
from tankyard.league.workers.jobs import Unfit
from tankyard.settings import Hosting

Play = Callable[[Sequence[Side], int, int], BattleResult]
"""Plays sides for some rounds, with a seed."""


def try_loading(side: Side, hosting: Hosting, hosts: Hosts) -> Unfit | None:
    for number, member in enumerate(side.members):
        try:
            kind = inspect_robot(member, hosting, hosts).robot_kind
        except RobotLoadError as error:
            raise_if_machines_fault(error)
            return Unfit(0, number, storable(str(error), member))
        if kind == "Sentry" and not side.is_team:
            return Unfit(0, number, "It is a sentry, and a sentry guards a battle but does not compete in it.")
    return None


def try_playing(side: Side, play: Play) -> Unfit | None:
    """A robot that hangs whenever it plays, wins or dies would cost seconds in most rounds of every battle."""
    members = side.members
    pack = Side([*bundled_side("Sniper").members] * 3, "Pack")
    for opponent, rounds in (bundled_side("Duck"), 1), (pack, 2):
        if not any(map(_hung_in, play([side, opponent], rounds, 0).removals.values())):
            continue
        result = play([side, opponent], rounds + 1, 1)
        for number, (name, member) in enumerate(zip(result.removals, members, strict=False)):
            if {rounds, rounds + 1} <= _hung_in(result.removals[name]):  # once in a battle costs little
                errors = [storable(error, member) for error in result.errors[name][:3]]
                return Unfit(0, number, "\n".join(["It hung in round after round of its trial.", *errors]))
    return None


def _hung_in(removals: Sequence[tuple[int, RemovalKind]]) -> set[int]:
    """The rounds, from 1."""
    return {number for number, kind in removals if kind in ("slow", "asleep")}
