"""An ordinary turn, as it is compiled. The engine has put its events in order, so they are handled as they lie.

For a robot that has no Python to run between rounds, the turns that end and start one are ordinary too.
"""

from collections.abc import Callable, Mapping
from ctypes import sizeof
from typing import Any

from tankyard.compiling.objects.dialect import object_at, succeeds
from tankyard.engine import events as kinds
from tankyard.protocol.event_order import priority_of
from tankyard.protocol.mailbox import END_ROUND, SHOW, START_ROUND, TICK, TICK_WITH_NEWS
from tankyard.robot import events
from tankyard.robot.runtime import decoding

# What it returns, unless `tick` has raised.
DONE = 0
UNUSUAL = 1  # it has done nothing, and Python is to take the turn
_GOES_ON = 2

# Bits of the state's `muted`
NOT_PAINTING = 1
NOT_WATCHED = 2

_EVENT_SIZE = sizeof(kinds.Event)
_STATUS_PRIORITY = events.StatusEvent.default_priority
_Step = Callable[..., None]


def make_turn(tick: _Step, handlers: Mapping[type[events.Event], _Step], start: _Step | None) -> Callable[[Any], int]:
    """It is put together from the handlers that the robot has, so that nothing else need be compiled.

    Without `start`, rounds are left to Python.
    """
    prepare = _round_step(start) if start else _only_ticks
    handle_status = _status_step(handlers[events.StatusEvent]) if events.StatusEvent in handlers else _skip_status
    handle: _Step = _skip_event
    for kind, (event_class, decode) in reversed(decoding.KINDS.items()):
        if event_class in handlers:
            handle = _event_step(kind, decode, handlers[event_class], handle)

    def turn(robot: Any) -> int:
        context, box = robot._robot_context, robot._mailbox
        # Spectators would have asked for what was left to show.
        context.state.muted = NOT_PAINTING * (not box.painting) + NOT_WATCHED * box.has_show
        if box.call != TICK or not box.in_order or context.state.is_crowded:
            outcome: int = prepare(robot)
            if outcome != _GOES_ON:
                return outcome
        handle_status(robot)
        for number in range(box.event_count):
            handle(robot, object_at(kinds.Event, context.events_at + number * _EVENT_SIZE))
        tick(robot)
        return DONE

    return turn


def _only_ticks(robot: Any) -> int:
    return UNUSUAL


def _round_step(start: _Step) -> Callable[[Any], int]:
    def prepare(robot: Any) -> int:
        context, box = robot._robot_context, robot._mailbox
        if box.call == START_ROUND:  # the last one ended here, so Python is still in the midst of it
            context.shots_ordered, context.radar_for_body_chosen, context.is_dead = 0, False, False
            start(robot)
            return _GOES_ON
        if box.call == TICK_WITH_NEWS and context.is_dead:
            return DONE
        if box.call == SHOW:  # spectators must be told its colours again in each round
            context.changes_rounds = False
        if not context.changes_rounds or box.inbox_size:
            return UNUSUAL
        if box.call == END_ROUND:
            return DONE
        if box.call != TICK_WITH_NEWS or box.missed_ticks or not box.in_order:
            return UNUSUAL
        context.is_dead = not box.alive
        return _GOES_ON

    return prepare


def _skip_status(robot: Any) -> None:
    pass


def _skip_event(robot: Any, raw: kinds.Event) -> None:
    pass


def _event_step(kind: int, decode: Any, handler: _Step, otherwise: _Step) -> _Step:
    def handle(robot: Any, raw: kinds.Event) -> None:
        if raw.kind != kind:
            otherwise(robot, raw)
            return
        event = decode(raw, robot._robot_context)
        event.time, event.priority = robot._mailbox.time, priority_of(kind, robot._mailbox.priorities)
        if not succeeds(handler, robot, event):
            robot._robot_context.report_failure()

    return handle


def _status_step(handler: _Step) -> _Step:
    def handle(robot: Any) -> None:
        box = robot._mailbox
        status = events.RobotStatus(
            box.x, box.y, box.heading_radians, box.gun_heading_radians, box.radar_heading_radians, box.velocity,
            box.energy, box.gun_heat, box.distance_remaining, box.turn_remaining_radians,
            box.gun_turn_remaining_radians, box.radar_turn_remaining_radians, box.others, box.num_sentries, box.time,
            box.round_num, robot.num_rounds,
        )  # fmt: skip
        if not succeeds(handler, robot, events.StatusEvent(status, time=box.time, priority=_STATUS_PRIORITY)):
            robot._robot_context.report_failure()

    return handle
