"""What a robot's calls mean in compiled code. Those that are not named here are compiled as they are written."""

import ast
import dataclasses
import inspect
import typing
from collections.abc import Container
from random import Random
from typing import Any

from tankyard.compiling.objects import shapes
from tankyard.compiling.objects.dialect import Dialect, InPython, RefusalError
from tankyard.compiling.objects.program import CallState, PropertyRead
from tankyard.engine import events as kinds
from tankyard.hosting.runtimes.compiled.context import CompiledContext
from tankyard.hosting.runtimes.compiled.turn import NOT_PAINTING, NOT_WATCHED
from tankyard.hosting.runtimes.compiled.twister import Twister
from tankyard.protocol.mailbox import Mailbox
from tankyard.protocol.setup import Roster, Setup
from tankyard.robot.advanced import AdvancedRobot
from tankyard.robot.basic import Robot
from tankyard.robot.compiled import BLOCKING_CALLS, CompiledRobot
from tankyard.robot.event_control import EventControl
from tankyard.robot.events import EVENT_CLASSES, Event
from tankyard.robot.graphics import Graphics, PendingDisplay
from tankyard.robot.runtime import decoding
from tankyard.robot.runtime.contexts import BattleContext, RobotContext
from tankyard.robot.runtime.link import Link
from tankyard.robot.team import TeamRobot

PYTHON_PLACES = "start, on_round_ended or on_battle_ended, which run as plain Python"
STAND_INS: dict[type, type] = {RobotContext: CompiledContext, Random: Twister}
COMPILED_EVENTS: list[type[Event]] = [
    *(event_class for event_class, _ in decoding.KINDS.values()),
    EVENT_CLASSES["on_status"],
    EVENT_CLASSES["on_skipped_turn"],
]
"""The handlers of all others run as plain Python."""


def _getter(name: str) -> Any:
    return inspect.getattr_static(AdvancedRobot, name).fget


_QUEUES: dict[Any, InPython] = {
    getter: InPython(
        shapes.ListOf(shapes.Reference(typing.get_args(getter.__annotations__["return"])[0])), is_property=True
    )
    for getter in (each.fget for each in vars(EventControl).values() if isinstance(each, property))
}
USES_OF_THE_QUEUE = {
    *(PropertyRead(each.__name__) for each in _QUEUES),
    EventControl.clear_all_events,
    EventControl.set_event_priority,
}
"""A robot whose compiled code has any of these gets its events from Python's loop, where the queue is."""

_IN_PYTHON: dict[Any, InPython] = {
    **_QUEUES,
    **dict.fromkeys((EventControl.clear_all_events, EventControl.set_event_priority), InPython()),
    **dict.fromkeys((Link.warn, CompiledContext.report_failure), InPython()),
    **dict.fromkeys((TeamRobot.broadcast_message, TeamRobot.send_message), InPython()),
    **{method: InPython() for name, method in vars(Robot).items() if "color" in name},
    **{method: InPython(mute_bit=NOT_PAINTING) for name, method in inspect.getmembers(Graphics) if name[0] != "_"},
    CompiledContext.missing_param: InPython(shapes.FLOAT),
    Robot.set_debug_property: InPython(mute_bit=NOT_WATCHED),
    EventControl.get_event_priority: InPython(shapes.INT),
    _getter("data_quota_available"): InPython(shapes.INT, is_property=True),
}


def _set_interruptible(robot: Any, interruptible: bool) -> None:
    """A handler that never waits is never interrupted."""


def _is_teammate(robot: Any, name: str) -> bool:
    roster = robot._robot_context.battle.roster
    for index in roster.teammates:
        if roster.names[index] == name:
            return True
    return bool(name == robot.name)


_DRAWS = [name for name in vars(Twister) if name[0] != "_" and hasattr(Random, name)]
_DRAWS_LEFT_OUT = {name for name in dir(Random) if name[0] != "_"} - set(_DRAWS)
_OWN_RANDOM = "compiled code draws its random numbers from self.random, as in self.random.uniform(0, 1)."
_REFUSALS: dict[Any, str] = {
    **{vars(CompiledRobot)[name]: reason for name, reason in BLOCKING_CALLS.items()},
    **{"random": _OWN_RANDOM, "numpy.random": _OWN_RANDOM},
    **dict.fromkeys(
        ("copy", dataclasses.replace),
        "compiled code copies an object by calling its class with each field, and a list or an array with .copy().",
    ),
    **dict.fromkeys(
        (_getter("data_dir"), _getter("data_directory"), AdvancedRobot.get_data_file, open),
        f"compiled code cannot use files. Load and save in {PYTHON_PLACES}.",
    ),
    **dict.fromkeys(
        (EventControl.add_custom_event, EventControl.remove_custom_event),
        "compiled code cannot add or remove a condition. Do that in start, or test it in tick.",
    ),
    _getter("memory"): "compiled code has no self.memory. Use a field: it lasts as long.",
    _getter("params"): (
        'compiled code reads a parameter by a fixed name, as in self.params.get("power", 2.0). '
        "For more, copy it to a field in start."
    ),
}


def field_for_param(name: str) -> str:
    return f"params[{name!r}]"


def dialect_for(robot_class: type, params: Container[str]) -> Dialect:
    def read(robot: ast.expr, name: str) -> ast.expr:
        return ast.Attribute(ast.Attribute(robot, "_robot_context", ast.Load()), field_for_param(name), ast.Load())

    def rewrite(node: ast.expr) -> ast.expr:
        """Each parameter is a field of the context, so that another value needs no new code."""
        match node:
            case ast.Subscript(ast.Attribute(robot, "params"), ast.Constant(str(name)), context):
                if not isinstance(context, ast.Load):
                    raise RefusalError("compiled code cannot change a parameter. Copy it to a field in start.")
                missing = ast.Attribute(ast.Attribute(robot, "_robot_context", ast.Load()), "missing_param", ast.Load())
                return read(robot, name) if name in params else ast.Call(missing, [node.slice], [])
            case ast.Call(ast.Attribute(ast.Attribute(robot, "params"), "get"), [ast.Constant(str(name)), *default]):
                return read(robot, name) if name in params else next(iter(default), ast.Constant(None))
            case ast.Compare(ast.Constant(str(name)), [ast.In() | ast.NotIn() as test], [ast.Attribute(_, "params")]):
                return ast.Constant((name in params) == isinstance(test, ast.In))
            case ast.Attribute(ast.Attribute(_, "random"), name) if name in _DRAWS_LEFT_OUT:
                raise RefusalError(f"self.random has no {name} in compiled code. It has {', '.join(_DRAWS)}.")
        return node

    uncounted = {robot_class, CompiledContext, Mailbox, CallState, kinds.Event, Link, PendingDisplay, Twister}
    return Dialect(
        _IN_PYTHON,
        {EventControl.set_interruptible: _set_interruptible, TeamRobot.is_teammate: _is_teammate},
        _REFUSALS,
        uncounted | {BattleContext, Setup, Roster},
        rewrite,
        PYTHON_PLACES,
    )
