"""What each isolation is made of, and which one a robot gets."""

import sys
from collections.abc import Iterable
from typing import Any, NamedTuple

from tankyard.hosting.confinement.base import Confinement
from tankyard.hosting.confinement.consent import require_consent
from tankyard.hosting.confinement.own_process import OwnProcess
from tankyard.hosting.confinement.this_process import ThisProcess
from tankyard.hosting.runtimes.registry import runtime_of
from tankyard.hosting.source import RobotSource
from tankyard.protocol.handover import FlagHandOver, HandOver
from tankyard.protocol.handover_greenlet import GreenletHandOver
from tankyard.settings import Hosting, Isolation

if sys.platform == "linux":  # another system's sandbox is a `ProcessConfinement`, and a branch here
    from tankyard.hosting.confinement.linux.sandbox import LinuxSandbox as _Sandbox
else:

    class _Sandbox(Confinement):
        @classmethod
        def problem(cls) -> str:
            return "only Linux can"


class Parts(NamedTuple):
    hand_over: type[HandOver]
    confinement: Any


PARTS: dict[Isolation, Parts] = {
    "none": Parts(GreenletHandOver, ThisProcess),
    "process": Parts(FlagHandOver, OwnProcess),
    "sandbox": Parts(FlagHandOver, _Sandbox),
}


def confinement_problem() -> str | None:
    """Why this machine cannot confine a robot, if it cannot."""
    problem: str | None = PARTS["sandbox"].confinement.problem()
    return problem


def _wanted_isolation(source: RobotSource, hosting: Hosting) -> Isolation:
    if source.path is None:
        return "none"
    return "process" if hosting.isolation == "none" and runtime_of(source).needs_own_process else hosting.isolation


def warm_up(sources: Iterable[RobotSource], hosting: Hosting) -> int:
    """Begin what takes time, and return how many of these robots will have a process."""
    wanted = [_wanted_isolation(source, hosting) for source in sources]
    for isolation in set(wanted):
        PARTS[isolation].confinement.warm_up()
    return len(wanted) - wanted.count("none")


def isolation_of(source: RobotSource, hosting: Hosting) -> Isolation:
    """Where this robot will run. It may ask the user, and raises rather than run it less confined than wanted."""
    wanted = _wanted_isolation(source, hosting)
    if source.path and (problem := PARTS[wanted].confinement.problem()):
        require_consent(source.path, problem)
        return "process"
    return wanted
