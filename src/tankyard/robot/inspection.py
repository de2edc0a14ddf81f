"""Looking a robot's class over before it fights: what kind it is, and whether its methods can ever be called."""

import inspect
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any

from tankyard.errors import RobotLoadError
from tankyard.robot.advanced import AdvancedRobot, Sentry
from tankyard.robot.basic import Robot
from tankyard.robot.events import EVENT_CLASSES, KeyEvent, MouseEvent
from tankyard.robot.mistakes import nearest, snake_case
from tankyard.robot.rate_control import RateControlRobot
from tankyard.robot.team import Droid, TeamRobot

KINDS = (Droid, Sentry, RateControlRobot, TeamRobot, AdvancedRobot, Robot)
_ARGUMENTS = dict.fromkeys(EVENT_CLASSES, ("self", "event")) | {"on_paint": ("self", "graphics"), "run": ("self",)}
_INPUT_HANDLERS = [name for name, event in EVENT_CLASSES.items() if issubclass(event, KeyEvent | MouseEvent)]
_DEFAULTS = {name: getattr(TeamRobot, name) for name in _ARGUMENTS}


def overrides(robot: Robot | type[Robot], name: str) -> bool:
    """Whether the author has written this handler."""
    method = getattr(robot, name, None)
    return method is not None and getattr(method, "__func__", method) is not _DEFAULTS[name]


def describe(robot_class: type[Robot]) -> dict[str, Any]:
    """What the battle needs to know of a robot."""
    return {
        "name": robot_class.__name__,
        "robot_kind": next(kind.__name__ for kind in KINDS if issubclass(robot_class, kind)),
        "summary": (robot_class.__doc__ or "").strip().partition("\n")[0][:200],
        "paints": overrides(robot_class, "on_paint"),
        "takes_input": any(overrides(robot_class, name) for name in _INPUT_HANDLERS),
    }


def check_methods(robot_class: type[Robot]) -> None:
    """Refuse a handler that is misspelt, or that could not be called."""
    authors_classes = [cls for cls in robot_class.__mro__ if cls not in RateControlRobot.__mro__]
    methods = {name: value for cls in reversed(authors_classes) for name, value in vars(cls).items()}
    for name, method in methods.items():
        if isinstance(method, FunctionType):
            fault = _signature_fault(name, method) if name in _ARGUMENTS else _spelling_fault(name, method, methods)
            if fault:
                code = inspect.unwrap(method).__code__
                raise RobotLoadError(f"{code.co_filename}, line {code.co_firstlineno}: {fault}")


def _signature_fault(name: str, method: FunctionType) -> str | None:
    right = f"def {name}({', '.join(_ARGUMENTS[name])}):"
    if inspect.iscoroutinefunction(method) or inspect.isgeneratorfunction(method):
        return f"{name} must be an ordinary method, without async or yield. Write: {right}"
    try:
        inspect.signature(method, follow_wrapped=False).bind(*_ARGUMENTS[name])
    except TypeError:
        return f"{name} has the wrong arguments. Write: {right}"
    return None


def _spelling_fault(name: str, method: FunctionType, methods: dict[str, Any]) -> str | None:
    spelling = snake_case(name)
    if not (spelling.startswith("on") or spelling == "run"):
        return None
    same_words = (known for known in _ARGUMENTS if sorted(known.split("_")) == sorted(spelling.split("_")))
    starts_one = (known for known in _ARGUMENTS if len(spelling) > 5 and known.startswith(spelling))
    meant = next(same_words, None) or nearest(spelling, _ARGUMENTS, cutoff=0.8) or next(starts_one, None)
    if not meant or name in _names_used([*methods.values(), *method.__globals__.values()]):
        return None  # a helper of the author's own
    return f"{name} is never called, as no handler has that name. Rename it to {meant}."


def _names_used(values: list[Any]) -> Iterator[str]:
    for value in values:
        if isinstance(value, property):
            value = value.fget
        code = value.__code__ if isinstance(value, FunctionType) else value
        if isinstance(code, CodeType):
            yield from code.co_names
            yield from (constant for constant in code.co_consts if isinstance(constant, str))
            yield from _names_used(list(code.co_consts))
        elif isinstance(value, type) and not value.__module__.startswith("tankyard."):
            yield from _names_used([member for member in vars(value).values() if not isinstance(member, type)])
