"""What a robot can do, read from its classes, for the editor's completion and the Help tab."""

import dataclasses
import functools
import inspect
from typing import Any

from tankyard import rules
from tankyard.robot import events
from tankyard.robot.advanced import AdvancedRobot
from tankyard.robot.basic import Robot
from tankyard.robot.graphics import Graphics

_NOT_IN_CLASS = "on_key", "on_mouse", "on_message"  # nobody steers a robot here, and there are no teams


@functools.cache
def reference() -> dict[str, Any]:
    """Lists of `{name, parameters, doc, advanced}`. A value, as against a call, has None for its parameters."""
    robot = [each for each in _members(AdvancedRobot) if not each["name"].startswith(_NOT_IN_CLASS)]
    for each in robot:
        each["advanced"] = not hasattr(Robot, each["name"])
    handlers = [each for each in robot if each["name"].startswith("on_")]
    kinds = [each for each in vars(events).values() if isinstance(each, type) and "handler" in vars(each)]
    return {
        "self": [each for each in robot if each not in handlers and each["name"] != "run"],
        "handlers": handlers,
        "events": {kind.handler: _fields(kind) for kind in kinds if issubclass(kind, events.Event)},
        "graphics": _members(Graphics),
        "rules": [each for each in _members(rules) if each["doc"]],
    }


def _members(owner: object) -> list[dict[str, Any]]:
    """In the order in which they were written."""
    spaces = [vars(each) for each in getattr(owner, "__mro__", [owner])]
    spaces.sort(key=lambda space: "ahead" not in space)  # the first calls that she needs come first
    found = {name: inspect.getattr_static(owner, name) for space in spaces for name in space if name[0] != "_"}
    return [
        {"name": name, "parameters": _parameters(member), "doc": (inspect.getdoc(member) or "").replace("`", "")}
        for name, member in found.items()
        if inspect.isfunction(member) or isinstance(member, property | functools.cached_property)
    ]


def _parameters(member: object) -> list[str] | None:
    """Those that must be given, or else the first."""
    if not inspect.isfunction(member):
        return None
    given = [each for name, each in inspect.signature(member).parameters.items() if name != "self"]
    needed = [each for each in given if each.default is each.empty] or [
        each for each in given[:1] if each.default is None
    ]
    return [each.name for each in needed]


def _fields(kind: type[events.Event]) -> list[dict[str, Any]]:
    fields = [{"name": each.name, "parameters": None, "doc": ""} for each in dataclasses.fields(kind)]
    return _members(kind) + [each for each in fields if each["name"] != "priority"]
