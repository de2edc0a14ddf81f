"""The robot that runs as machine code. It is compiled in `hosting/runtimes/compiled`."""

import copy
import dis
import inspect
import itertools
from collections.abc import Callable, Mapping
from types import FunctionType, ModuleType
from typing import Any, ClassVar, NoReturn, Protocol, Self

from tankyard.errors import RobotLoadError
from tankyard.robot.advanced import AdvancedRobot
from tankyard.robot.authors_code import AuthorsCode, authors_members, code_in
from tankyard.robot.basic import Robot
from tankyard.robot.rate_control import RateControlRobot
from tankyard.robot.runtime.contexts import RobotContext

COMPILING_MEGABYTES = 512
"""The least memory limit within which a robot is compiled."""
_WAITING_CURES = {
    "execute": "Leave it out: the tick is played when tick returns.",
    "do_nothing": "Leave it out: the tick is played when tick returns.",
    "wait_for": "Test the condition in tick.",
    "scan": "Turn the radar with self.set_turn_radar_right(...).",
}
BLOCKING_CALLS = {
    name: f"{name} waits for ticks to pass, which a CompiledRobot cannot do. "
    + _WAITING_CURES.get(name, f"Use self.set_{name}(...), which returns at once.")
    for name in (*_WAITING_CURES, *vars(Robot))
    if name in _WAITING_CURES or hasattr(AdvancedRobot, f"set_{name}")
}
"""Each with why it is refused."""


class CompiledRobot(AdvancedRobot):
    """An `AdvancedRobot` that runs as machine code. Override `start`, `tick` and some handlers, and never wait.

    Declare its fields in the class, as in `direction: int = 1`. They last through the battle.
    """

    compiled: ClassVar[bool] = True
    """Set it to False in your class to play the same battle as plain Python."""

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        robot = super().__new__(cls, *args, **kwargs)
        vars(robot).update(copy.deepcopy(_first_values(cls)))  # the class may play in other battles too
        return robot

    def start(self) -> None:
        """Called at the start of each round. It can do whatever plain Python can."""

    def tick(self) -> None:
        """Called in every tick, after its handlers. The tick is played when it returns."""

    def run(self) -> None:
        """Calls `start` and `tick`. Do not override it."""
        keep_ticking(self._robot_context, self.start, self.tick)


def _refusing(name: str) -> Callable[..., NoReturn]:
    def refuse(*_: object, **__: object) -> NoReturn:
        raise RuntimeError(BLOCKING_CALLS[name])

    return refuse


for _name in BLOCKING_CALLS:
    setattr(CompiledRobot, _name, _refusing(_name))


def keep_ticking(context: RobotContext, start: Callable[[], object], tick: Callable[[], object]) -> NoReturn:
    start()
    while True:
        tick()
        context.loop.execute()


def _first_values(robot_class: type) -> dict[str, Any]:
    return {
        name: value
        for name, value in authors_members(robot_class).items()
        if not (name.startswith("__") or name == "_abc_impl" or callable(value))
        and not (isinstance(value, ModuleType) or hasattr(type(value), "__get__"))
    }


class MachineCode(Protocol):
    """One robot's, for one battle."""

    def start_round(self, robot: CompiledRobot, handlers: Mapping[str, Any]) -> dict[str, Callable[[Any], object]]:
        """Return what to call in place of each handler."""

    def run(self) -> None: ...

    def end_round(self) -> None: ...

    def close(self) -> None: ...


Compiler = Callable[[CompiledRobot, RobotContext], MachineCode | None]
"""It is given a robot that is made only to show what its fields hold, and raises `RobotLoadError`."""


def check_compiled(robot_class: type[CompiledRobot]) -> None:
    """Refuse what is wrong whether it is compiled or not."""
    members = authors_members(robot_class)
    for name, member in members.items():
        if isinstance(member, FunctionType) and (fault := _fault_in(name, member, members)):
            raise RobotLoadError(f"{member.__code__.co_filename}, line {member.__code__.co_firstlineno}: {fault}")
    blocking = BLOCKING_CALLS.keys() - members.keys()
    for code in code_in(members.values()):
        steps = dis.get_instructions(code) if blocking.intersection(code.co_names) else ()
        for holder, step in itertools.pairwise(steps):
            if holder.argval == "self" and step.opname.startswith("LOAD_") and step.argval in blocking:
                line = step.positions and step.positions.lineno
                raise RobotLoadError(f"{code.co_filename}, line {line}: {BLOCKING_CALLS[step.argval]}")
    if issubclass(robot_class, RateControlRobot):
        raise RobotLoadError(f"{robot_class.__name__} cannot be both a CompiledRobot and a RateControlRobot. Pick one.")


def _fault_in(name: str, method: FunctionType, members: Mapping[str, Any]) -> str:
    if name == "run":
        return "a CompiledRobot has no run. Put what it does once a round in start, and in each tick in tick."
    meant = name.lower().removeprefix("on").strip("_")
    if meant in ("start", "tick") and meant not in members:
        return f"{name} is never called. Rename it to {meant}."
    if name in ("start", "tick"):
        waits = inspect.isgeneratorfunction(method) or inspect.iscoroutinefunction(method)
        if waits or method.__code__.co_argcount - len(method.__defaults__ or ()) != 1:
            return f"{name} must be an ordinary method that takes only self. Write: def {name}(self):"
    return ""


def has_breakpoint(robot_class: type) -> bool:
    code = AuthorsCode(robot_class)
    return any("breakpoint" in each.co_names for each in code_in([*code.members.values(), *code.helpers]))
