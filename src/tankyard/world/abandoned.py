"""Freeing a world that only its own waiting scripts still hold, as through a closure.

Python's collector cannot see into a waiting greenlet, so it takes all that a script holds to be in use. Before each
full collection we count as it does, but with the scripts' variables. If that explains every reference by which the
world can be reached, nothing outside has it. A reference that we cannot see keeps the world.
"""

import gc
import inspect
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from types import CellType, FrameType, FunctionType, ModuleType
from typing import Any
from weakref import WeakSet

from greenlet import greenlet

from tankyard.world import scripts
from tankyard.world.space import Space
from tankyard.world.timers import Timer

_CAN_COUNT = sys.version_info < (3, 14)  # from then on, a variable may borrow its reference
_MOST_OBJECTS = 50_000
_OLDEST_GENERATION = 2
_NOT_ENTERED = ModuleType, FrameType, greenlet  # whatever these hold counts as held from outside
_INSIDES = Space, scripts.Script, Timer  # to hold one of these is not to hold its world
_RESUMABLE = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR  # the collector sees into these

_spaces: WeakSet[Space] = WeakSet()


def watch(space: Space) -> None:
    if _CAN_COUNT and _end_abandoned not in gc.callbacks:
        gc.callbacks.append(_end_abandoned)
    _spaces.add(space)


def _end_abandoned(phase: str, about: dict[str, int]) -> None:
    if about["generation"] != _OLDEST_GENERATION or phase != "start" or sys.is_finalizing():
        return
    for space in list(_spaces):
        if space.lock.acquire(blocking=False):
            try:
                if space.scripts and not space.advancer and _Census(space).is_abandoned():
                    space.let_go()
            finally:
                space.lock.release()


class _Census:
    """Who holds what, of all that a world and its scripts lead to. Objects are known by `_key`."""

    def __init__(self, space: Space) -> None:
        self._objects: dict[int, Any] = {}
        self._holders: dict[int, list[int]] = defaultdict(list)
        self._in_scripts: Counter[int] = Counter()
        self._insides: set[int] = set()
        self._world = _key(world := space.world_if_alive())
        found = [world]
        for frame in (frame for script in space.scripts for frame in script.frames()):
            found += self._count_variables(frame)
        for each in found:
            if id(each) not in self._objects and len(self._objects) < _MOST_OBJECTS:
                self._objects[id(each)] = each
                key, parts = _key(each), _parts_of(each)
                for part in parts:
                    self._holders[_key(part)].append(key)
                found += parts
                if issubclass(type(each), _INSIDES):
                    self._insides.add(key)

    def _count_variables(self, frame: FrameType) -> Iterator[Any]:
        code = frame.f_code
        if code.co_flags & _RESUMABLE or not code.co_flags & inspect.CO_OPTIMIZED:
            return
        variables = dict(snapshot := frame.f_locals)
        if type(snapshot) is dict:  # up to Python 3.12, the frame would keep it
            snapshot.clear()
        self._in_scripts[~id(code)] += 1  # the function
        for name, value in variables.items():
            self._in_scripts[~id(value) if name in code.co_cellvars or name in code.co_freevars else id(value)] += 1
            if frame.f_globals is vars(scripts):
                self._insides.add(_key(value))
            yield value

    def is_abandoned(self) -> bool:
        self._objects[0] = object()  # it has only the references that counting takes
        *counts, ours = map(sys.getrefcount, self._objects.values())
        references: Counter[int] = Counter()
        for each, count in zip(self._objects.values(), counts, strict=False):
            references[_key(each)] += count - ours
        leading, seen = [self._world], {self._world, *self._insides}
        for key in leading:
            if references[key] > len(self._holders[key]) + self._in_scripts[key]:
                return False
            leading += (new := set(self._holders[key]) - seen)
            seen |= new
        return True


def _key(thing: Any) -> int:
    """A frame shows only its function's code and its cells' contents, so those that share them are counted as one."""
    if type(thing) is FunctionType:
        return ~id(thing.__code__)
    if type(thing) is CellType:
        return ~id(next(iter(gc.get_referents(thing)), None))
    return id(thing)


def _parts_of(thing: Any) -> list[Any]:
    kind = type(thing)
    if issubclass(kind, _NOT_ENTERED) or (issubclass(kind, type) and "<locals>" not in thing.__qualname__):
        return []
    parts = list(filter(gc.is_tracked, gc.get_referents(thing)))
    if kind is FunctionType:
        return [part for part in parts if part is not thing.__globals__ and part is not thing.__builtins__]
    return parts
