"""A compiled robot's part in a battle, from the side of its Python.

Machine code serves ordinary turns by itself, from within the event loop's `end_turn`. In any other turn that returns,
and the loop goes on as for a plain robot, but with compiled handlers. The robot's fields are in its Python objects or
in the heap's copies of them, and are moved only when the other side needs them.
"""

import functools
import threading
from collections.abc import Callable, Mapping
from ctypes import addressof
from typing import Any

from tankyard.compiling.objects.dialect import NoSourceError
from tankyard.compiling.objects.program import FAILED, Instance
from tankyard.compiling.objects.reach import is_ours
from tankyard.compiling.objects.shapes import BOOL, TEXT, Maybe, Reference, Shape
from tankyard.hosting.runtimes.compiled import turn
from tankyard.hosting.runtimes.compiled.building import build, params_of
from tankyard.hosting.runtimes.compiled.context import CompiledContext
from tankyard.hosting.runtimes.compiled.dialect import COMPILED_EVENTS, USES_OF_THE_QUEUE
from tankyard.hosting.runtimes.compiled.launching import bind_kernel
from tankyard.hosting.runtimes.compiled.twister import Twister
from tankyard.protocol.handover_compiled import look_for_engine, robots_end_of
from tankyard.robot.bullet import Bullet
from tankyard.robot.compiled import CompiledRobot, keep_ticking
from tankyard.robot.events import Event
from tankyard.robot.inspection import overrides
from tankyard.robot.runtime.contexts import RobotContext
from tankyard.system.base import Channel


class _Bullets(dict[int, Bullet]):
    """Python learns of a bullet that compiled code has fired only when an event is to carry it."""

    def __init__(self, context: CompiledContext) -> None:
        self._context = context

    def __missing__(self, slot: int) -> Bullet:
        return Bullet(self._context.shot_in(slot), self._context.own, self._context.names)


def machine_for(channel: Channel | None, sample: CompiledRobot, context: RobotContext) -> "Machine | None":
    try:
        return Machine(channel, sample, context)
    except NoSourceError as error:
        context.link.warn(f"{type(sample).__name__} runs uncompiled, as {error.reason}.")
        return None


class Machine:
    _robot: CompiledRobot
    _stand_in: CompiledContext

    def __init__(self, channel: Channel | None, sample: CompiledRobot, context: RobotContext) -> None:
        program, files = build(sample, context)
        self._context, self._link, self._box = context, context.link, context.box
        self._code = code = Instance(program, files, threading.get_ident(), context.link, context.link.note_place)
        self._heap, self._state = code.heap, code.state
        self._turn, self._tick = code.entry("turn"), code.entry("tick")
        self._entries = {
            each.handler: code.entry(each.handler) for each in COMPILED_EVENTS if overrides(sample, each.handler)
        }
        self._link.turns.state, self._turn_address = code.address, code.address_of("turn")
        self._link.turns.events = addressof(self._link.events)
        self._channel, self._serve = channel, None
        if channel:
            self._end = robots_end_of(channel, self._turn_address, code.address)
            self._serve = bind_kernel("serve_turns", context.battle.setup.program, addressof(self._end))
        authors = (layout for cls, layout in program.layouts.items() if not is_ours(cls.__module__))
        self._draws = Twister in program.layouts
        self._keeps_bullets = any(_has_bullet(field.shape) for layout in authors for field in layout.fields)
        self._uses_queue = any(call.function in USES_OF_THE_QUEUE for call in program.calls)
        self._is_in_heap = self._is_ticking = False

    def start_round(self, robot: CompiledRobot, handlers: Mapping[str, Any]) -> dict[str, Callable[[Any], object]]:
        if not hasattr(self, "_robot"):
            self._place_what_lasts(robot)
        loop, self._stand_in.is_dead = self._context.loop, False
        loop.bullets, loop.end_turn = _Bullets(self._stand_in), self._serve_turns
        return {
            name: functools.partial(self._call, self._entries[name])
            if name in self._entries
            else functools.partial(self._call_python, handler)
            for name, handler in handlers.items()
        }

    def _place_what_lasts(self, robot: CompiledRobot) -> None:
        context, lasting = self._context, self._code.lasting
        self._robot, self._stand_in = robot, CompiledContext(context, self._state, self._report_failure)
        has_priorities = any(given != kind.default_priority for kind, given in context.loop.priorities.items())
        needs_python = self._draws or self._keeps_bullets or has_priorities or context.uses_data
        self._stand_in.changes_rounds = not needs_python
        self._heap.stand_ins = {id(context): self._stand_in, id(context.random): self._stand_in.random}
        for part in self._box, self._state, self._link, context.show, context.battle:
            lasting.place_object(part, type(part))
        lasting.place_list(self._stand_in.names, TEXT)
        lasting.place_list(self._stand_in.sentries, BOOL)
        if not self._keeps_bullets:
            lasting.place_list(self._stand_in.bullets, Maybe(Reference(Bullet)))
        self._heap.clear()

    def run(self) -> None:
        start = functools.partial(self._call_python, self._robot.start)
        self._is_ticking = True
        try:
            keep_ticking(self._context, start if _has_start(self._robot) else _nothing, lambda: self._call(self._tick))
        finally:
            self._is_ticking = False

    def end_round(self) -> None:
        self._move_to_python()

    def close(self) -> None:
        self._code.close()
        vars(self).clear()

    def _serve_turns(self) -> None:
        """End the turn, and return in the next one that machine code cannot take."""
        link, loop, state = self._link, self._context.loop, self._state
        if not self._is_ticking or self._uses_queue or loop.conditions or not loop.status_leads:
            link.end_turn()
            return self._share_if_needed()
        self._move_to_heap()
        link.turns.function, link.turns.objects = self._turn_address, state.root
        try:
            while True:
                state.result = turn.DONE
                self._end_turn()
                if state.result != turn.DONE or self._turn() != turn.DONE:  # the hand-over need not have tried
                    break
        finally:
            link.turns.function = 0
        if state.result == FAILED:
            raise self._code.take_error()
        return self._share_if_needed()

    def _end_turn(self) -> None:
        if not (self._serve and self._channel):
            self._link.end_turn()
            return
        while self._serve() < 0:
            look_for_engine(self._channel, self._link.end_turn)

    def _call(self, entry: Callable[[], int], event: Event | None = None) -> None:
        self._move_to_heap()
        if event:
            self._state.argument = self._heap.place_object(event, type(event))
        self._state.muted = turn.NOT_PAINTING * (not self._box.painting)
        error = self._code.take_error() if entry() == FAILED else None
        self._share_if_needed()
        if error:
            raise error

    def _call_python(self, method: Callable[..., object], *arguments: object) -> None:
        self._move_to_python()
        method(*arguments)

    def _report_failure(self) -> None:
        """Of a handler, in the midst of a compiled turn."""
        if not isinstance(error := self._code.take_error(), Exception):
            raise error
        self._link.report(error)

    def _share_if_needed(self) -> None:
        """With what Python may do next without telling us: test a condition, paint, or hand on a bullet."""
        context = self._context
        is_painting = context.paint and self._box.painting
        if context.loop.conditions or is_painting or self._keeps_bullets or self._heap.is_crowded:
            self._move_to_python()

    def _move_to_heap(self) -> None:
        if self._is_in_heap:
            return
        context, stand_in = self._context, self._stand_in
        stand_in.shots_ordered, stand_in.radar_for_body_chosen = context.shots_ordered, context.radar_for_body_chosen
        if context.battle.params:
            vars(stand_in).update(params_of(context))
        if self._draws:
            stand_in.random.copy_from(context.random)
        if self._keeps_bullets:
            stand_in.bullets = list(map(context.loop.bullets.get, range(stand_in.shot_count)))
        try:
            self._state.root = self._heap.place_object(self._robot, type(self._robot))
        except BaseException:
            self._heap.clear()
            raise
        self._heap.note_size()
        self._is_in_heap = True

    def _move_to_python(self) -> None:
        if not self._is_in_heap:
            return
        context, stand_in = self._context, self._stand_in
        self._heap.take_object(0, self._state.root, type(self._robot))
        self._heap.clear()
        self._is_in_heap = self._state.is_crowded = False
        context.shots_ordered, context.radar_for_body_chosen = stand_in.shots_ordered, stand_in.radar_for_body_chosen
        if self._draws:
            stand_in.random.copy_to(context.random)
        context.loop.bullets.update({slot: bullet for slot, bullet in enumerate(stand_in.bullets) if bullet})


def _nothing() -> None:
    pass


def _has_start(robot: CompiledRobot) -> bool:
    return type(robot).start is not CompiledRobot.start


def _has_bullet(shape: Shape) -> bool:
    """Or an event, which may carry one."""
    is_carrier = isinstance(shape, Reference) and issubclass(shape.cls, Bullet | Event)
    return is_carrier or any(map(_has_bullet, shape.parts))
