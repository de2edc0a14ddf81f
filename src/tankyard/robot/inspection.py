"""Looking a robot's class over before it fights: what kind it is, and whether its methods can ever be called."""

import dis
import inspect
import re
from types import FunctionType
from typing import Any

from tankyard.errors import RobotLoadError
from tankyard.robot.advanced import AdvancedRobot, Sentry
from tankyard.robot.authors_code import AuthorsCode, authors_members, code_in, source_of
from tankyard.robot.basic import Robot
from tankyard.robot.compiled import CompiledRobot
from tankyard.robot.events import EVENT_CLASSES, KeyEvent, MouseEvent, RobotStatus
from tankyard.robot.other_games import TANK_ROYALE, porting_advice
from tankyard.robot.rate_control import RateControlRobot
from tankyard.robot.team import Droid, TeamRobot
from tankyard.text import nearest, snake_case

KINDS = (Droid, Sentry, RateControlRobot, TeamRobot, AdvancedRobot, Robot)
_ARGUMENTS = dict.fromkeys(EVENT_CLASSES, ("self", "event")) | {"on_paint": ("self", "graphics"), "run": ("self",)}
CALLED_METHODS = frozenset(_ARGUMENTS)
_INPUT_HANDLERS = [name for name, event in EVENT_CLASSES.items() if issubclass(event, KeyEvent | MouseEvent)]
_GAMES_VALUES = {*RobotStatus.__match_args__, "heading", "gun_heading", "radar_heading", "params"}
_DEFAULTS = {name: getattr(TeamRobot, name) for name in _ARGUMENTS}


def overrides(robot: Robot | type[Robot], name: str) -> bool:
    """Whether the author has written this handler."""
    method = getattr(robot, name, None)
    return method is not None and getattr(method, "__func__", method) is not _DEFAULTS[name]


def written_handlers(robot: Robot) -> dict[str, Any]:
    """By name. It does without `vars(robot)`, after which Python finds each of the robot's attributes more slowly."""
    return {name: getattr(robot, name) for name in EVENT_CLASSES if overrides(robot, name)}


def describe(robot_class: type[Robot]) -> dict[str, Any]:
    """What the battle needs to know of a robot."""
    return {
        "name": robot_class.__name__,
        "robot_kind": next(kind.__name__ for kind in KINDS if issubclass(robot_class, kind)),
        "summary": (robot_class.__doc__ or "").strip().partition("\n")[0][:200],
        "paints": overrides(robot_class, "on_paint"),
        "takes_input": any(overrides(robot_class, name) for name in _INPUT_HANDLERS),
        "never_waits": issubclass(robot_class, CompiledRobot),
    }


def swapped_handlers(robot_class: type[Robot]) -> set[str]:
    """The handlers that the robot's code may assign to as it runs."""
    codes = (code for code in code_in(authors_members(robot_class).values()) if EVENT_CLASSES.keys() & code.co_names)
    stored = {step.argval for code in codes for step in dis.get_instructions(code) if step.opname == "STORE_ATTR"}
    return stored & EVENT_CLASSES.keys()


def check_members(robot_class: type[Robot], folder: str = "") -> None:
    """Refuse a handler that is misspelt or could not be called, and a field that hides one of the game's values."""
    code = AuthorsCode(robot_class, folder)
    for name, member in code.members.items():
        if isinstance(member, FunctionType):
            fault = _signature_fault(name, member) if name in _ARGUMENTS else _spelling_fault(name, code)
            if fault:
                place = inspect.unwrap(member).__code__
                porting = porting_advice(source_of(place.co_filename))
                raise RobotLoadError(f"{place.co_filename}, line {place.co_firstlineno}: {fault}\n{porting}".rstrip())
        elif name in _GAMES_VALUES and not isinstance(member, property):
            raise RobotLoadError(
                f"{_place_of_field(robot_class, name)}: this hides self.{name}, which belongs to the game. "
                f"Pick another name, such as my_{name}."
            )


def init_fault(robot_class: type[Robot]) -> str:
    """Empty if the game can make one, which it does without arguments."""
    method = authors_members(robot_class).get("__init__")
    if not isinstance(method, FunctionType) or _takes(method, "self"):
        return ""
    place = f"{method.__code__.co_filename}, line {method.__code__.co_firstlineno}"
    return f"{place}: the game makes your robot, and gives it no arguments. Write: def __init__(self):"


def _takes(method: FunctionType, *arguments: str) -> bool:
    try:
        inspect.signature(method, follow_wrapped=False).bind(*arguments)
    except TypeError:
        return False
    return True


def _place_of_field(robot_class: type[Robot], name: str) -> str:
    owner = next(cls for cls in robot_class.__mro__ if name in vars(cls))
    try:
        lines, first = inspect.getsourcelines(owner)
    except (OSError, TypeError):
        return f"{owner.__name__}.{name}"
    offset = next((number for number, line in enumerate(lines) if re.search(rf"(?<![\w.]){name}\s*[=:,]", line)), 0)
    return f"{inspect.getfile(owner)}, line {first + offset}"


def _signature_fault(name: str, method: FunctionType) -> str | None:
    right = f"def {name}({', '.join(_ARGUMENTS[name])}):"
    if inspect.iscoroutinefunction(method) or inspect.isgeneratorfunction(method):
        return f"{name} must be an ordinary method, without async or yield. Write: {right}"
    return None if _takes(method, *_ARGUMENTS[name]) else f"{name} has the wrong arguments. Write: {right}"


def _spelling_fault(name: str, code: AuthorsCode) -> str | None:
    spelling = snake_case(name)
    if spelling.startswith("on") or spelling == "run":
        same_words = (known for known in _ARGUMENTS if sorted(known.split("_")) == sorted(spelling.split("_")))
        starts_one = (known for known in _ARGUMENTS if len(spelling) > 5 and known.startswith(spelling))
        meant = next(same_words, None) or nearest(spelling, _ARGUMENTS, cutoff=0.8) or next(starts_one, None)
        meant = meant and TANK_ROYALE.methods.get(name, meant)
    else:
        is_like_run = re.fullmatch(r"r+u+n+|rnu|urn|ru|rn|rum|rub|ryn|rin", spelling.strip("_"))
        meant = "run" if is_like_run and not overrides(code.robot_class, "run") else None
    if meant not in _ARGUMENTS or code.may_call(name):
        return None
    return f"{name} is never called, as no handler has that name. Rename it to {meant}."
