"""Copying a world. `copy.deepcopy` does what belongs to users; our own parts are copied directly, for speed."""

import copy
import dis
import functools
import gc
import weakref
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from types import CodeType, FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import Any

from tankyard.world.ball import Ball
from tankyard.world.checks import WorldError, is_users
from tankyard.world.drive import Drive
from tankyard.world.elements import Element
from tankyard.world.motions import Motion
from tankyard.world.rover import Rover
from tankyard.world.scripts import Script
from tankyard.world.space import Space
from tankyard.world.timers import Timer, Timers
from tankyard.world.walls import Wall
from tankyard.world.zones import Zone

_HANDLERS = ("on_arrival", "on_collision", "on_enter", "on_leave")
_PLAIN = {str, int, float, bool, complex, bytes, type(None)}
_MOST_SEARCHED = 10_000  # objects, in a search for the original
_BALL, _ROVER, _ZONE = (frozenset(vars(each)) for each in (Ball(0, 0), Rover(0, 0), Zone(0, 0, radius=1)))
_BALL_SIZE = len(_BALL)
_IN_A_SPACE = Zone, Motion, Timer, Script
_DEAD_ENDS = ModuleType, Wall, type
_WORLD = {
    *("_width", "_height", "_border", "_space", "_elements", "_walls", "_slots"),
    *("_time", "_time_residue", "_advancing", "_stopping", "_paused", "_clock"),
}

Memo = dict[int, Any]  # as for deepcopy: each twin, by the id of its original


def copy_world(world: Any, memo: Memo, *, scripts: bool = True) -> Any:
    """Callers hold the world's lock."""
    space, new = world._space, object.__new__
    memo[id(space)] = twin_space = new(Space)
    memo[id(world)] = twin = new(type(world))
    owners: list[Any] = []
    unfinished: list[Any] = []  # all twins are made first, since what is left may refer to any of them
    for slot, owner in enumerate(space.owners):
        kind = type(owner)
        if kind is Wall or owner is None:  # it never changes
            owners.append(memo.setdefault(id(owner), owner))
            continue
        memo[id(owner)] = each = new(kind)
        owners.append(each)
        if drive := (state := owner.__dict__).get("_drive"):
            each.__dict__ = state = state.copy()
            state["_drive"] = Drive(twin_space, slot)
            if state["_script"]:
                memo[id(owner._script)] = state["_script"] = Script(twin_space, each)
            elif kind is Ball and len(state) == _BALL_SIZE and not drive.move and not drive.rotation:
                continue
        unfinished.append(owner)
    zones = []
    for zone in space.zones.owners:
        memo[id(zone)] = each = new(type(zone))
        each.__dict__ = zone.__dict__.copy()
        each._space = twin_space
        zones.append(each)
    twin_space.copy_from(space, twin, owners, zones)
    twin.__dict__ = world.__dict__ | world._standing_still()
    twin._space, twin._elements = twin_space, {slot: owners[slot] for slot in world._elements}
    twin._walls = {owners[slot]: slot for slot in world._walls.values()}

    is_plain = len(world.__dict__) == len(_WORLD) and not _extras(world.__class__)[0]
    if is_plain and not unfinished and not zones and not space.timers.heap:
        return twin
    copier = _Copier(world, memo, scripts)
    copier.timers(space.timers, twin_space)
    for owner in unfinished:
        copier.finish(owner)
    for zone in space.zones.owners:
        copier.attributes(zone, _ZONE)
    copier.attributes(world, _WORLD)
    copier.check_apart()
    return twin


class _Copier:
    def __init__(self, world: Any, memo: Memo, scripts: bool) -> None:
        self._world, self._memo, self._scripts = world, memo, scripts
        self._copied: list[tuple[Any, str, Any]] = []  # users' things: whose, what, and the copy
        self._classes: set[type] = set()

    def timers(self, timers: Timers, space: Space) -> None:
        for _, _, timer in sorted(timers.heap):
            if not timer.pending:
                continue
            callback = timer._callback
            script = getattr(callback, "__self__", None)
            if isinstance(script, Script):
                if self._scripts:
                    script.check_can_be_copied()
                if not self._scripts or id(script) not in self._memo:  # or its rover has been removed
                    continue
            twin = self._memo.setdefault(id(timer), object.__new__(Timer))
            twin.__init__(space, timer.time, *self._deep((callback, timer._args), None, f"timer for {timer.time:g} s"))
            space.timers.push(twin)

    def finish(self, owner: Any) -> None:
        twin = self._memo[id(owner)]
        if isinstance(owner, Element):
            drive, twin_drive = owner._driver(), twin._drive
            twin_drive.final_heading, twin_drive.line = drive.final_heading, drive.line
            twin_drive.move, twin_drive.rotation = self._motion(drive.move), self._motion(drive.rotation)
            if isinstance(owner, Rover) and owner._main:
                twin._main = self._deep(owner._main, owner, "script", check=False) if self._scripts else None
            if owner._script and self._scripts:
                owner._script.check_can_be_copied()
                vars(twin._script).update(self._deep(owner._script.progress(), owner, "script"))
        self.attributes(owner, _BALL if isinstance(owner, Ball) else _ROVER if isinstance(owner, Rover) else ())

    def attributes(self, owner: Any, ours: Any) -> None:
        """Copy what a user has added to one of our objects, and note its handlers."""
        twin, added = self._memo[id(owner)], owner.__dict__
        slots, handlers = _extras(owner.__class__)
        if len(added) != len(ours):
            for name in added.keys() - ours:
                twin.__dict__[name] = self._deep(added[name], owner, name)
        for slot in slots:
            if hasattr(owner, slot.__name__):
                slot.__set__(twin, self._deep(slot.__get__(owner), owner, slot.__name__))
        if handlers and type(owner) not in self._classes:
            self._classes.add(type(owner))
            self._copied += [(owner, name, getattr(twin, name)) for name in handlers]

    def check_apart(self) -> None:
        """Functions are not copied, so one that names the original would have the copy act on it."""
        seen = {id(self._memo[id(self._world)])}
        for owner, what, copied in self._copied:
            if found := _find_original(copied, self._world._space, seen):
                raise WorldError(
                    f"Cannot copy {_whose(owner)} {what}: it uses `{found}`, which would still mean the original. "
                    "Reach things through self or an argument, as in self.world, self.target or "
                    "world.after(1, ball.roll, 5)."
                )

    def _motion(self, motion: Any) -> Any:
        if motion is None or id(motion) in self._memo:
            return motion and self._memo[id(motion)]
        self._memo[id(motion)] = twin = object.__new__(type(motion))
        twin.__dict__ = motion.__getstate__() | {"_space": self._memo[id(motion._space)]}
        return twin

    def _deep(self, value: Any, owner: Any, what: str, *, check: bool = True) -> Any:
        if type(value) in _PLAIN:
            return value
        try:
            copied = copy.deepcopy(value, self._memo)
        except (TypeError, copy.Error) as error:
            raise WorldError(f"Cannot copy {_whose(owner)} {what}: {error}. Keep that outside the world.") from error
        if check and (type(copied) is not list or not _PLAIN.issuperset(map(type, copied))):
            self._copied.append((owner, what, copied))
        return copied


@functools.lru_cache(maxsize=1000)
def _extras(kind: Any) -> tuple[list[Any], list[str]]:
    """The `__slots__` of one of our classes or a user's subclass, and the names of the handlers that it overrides."""
    members = [each for base in kind.__mro__ for each in vars(base).values()]
    ours = [getattr(base, name, None) for base in (Element, Zone) for name in _HANDLERS]
    handlers = [name for name in _HANDLERS if getattr(kind, name, None) not in ours]
    return [each for each in members if isinstance(each, MemberDescriptorType)], handlers


def _whose(owner: Any) -> str:
    return "the" if owner is None else f"{getattr(owner, 'name', 'the world')}'s"


def _find_original(start: Any, space: Space, seen: set[int]) -> str | None:
    """The variable by which something leads to a part of `space`, if it does."""
    waiting: deque[tuple[Any, Any, str]] = deque([(start, None, "")])  # each with the `self` and the name on its way
    for _ in range(_MOST_SEARCHED):
        if not waiting:
            break
        each, holder, name = waiting.popleft()
        if type(each) is weakref.ProxyType:  # as a scene's `world` is
            with suppress(ReferenceError):
                waiting.append((getattr(each, "_space", None), None, name))
            continue
        if type(each) in _PLAIN or id(each) in seen or isinstance(each, _DEAD_ENDS):
            continue
        if isinstance(each, FunctionType):
            seen.add(id(each))
            waiting += ((value, holder, name or used) for used, value in _used_by(each, holder))
        elif isinstance(each, MethodType):
            waiting += [(each.__func__, each.__self__, name), (each.__self__, None, name)]
        elif (home := _space_of(each)) is not None:
            if home is space:
                return name or repr(each)
        else:
            seen.add(id(each))
            waiting += ((part, holder, name) for part in gc.get_referents(each)[:_MOST_SEARCHED])
    return None


def _space_of(thing: Any) -> Any:
    """The space that one of our objects is part of, False if it is in none, and None for any other object."""
    if isinstance(thing, Space):
        return thing
    if isinstance(thing, Element):
        return thing._drive.space if thing._drive else False
    return (thing._space or False) if isinstance(thing, _IN_A_SPACE) else None


def _used_by(function: FunctionType, holder: Any) -> Iterator[tuple[str, Any]]:
    """The variables that a user's function takes from outside, and the members of its class that it names."""
    code = function.__code__
    if not is_users(code.co_filename):
        return
    outer, members = _names_in(code)
    yield from ((name, function.__globals__.get(name)) for name in outer)
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        yield from ((name, value) for value in gc.get_referents(cell))  # none, if the cell is empty
    if function.__defaults__ or function.__kwdefaults__:
        yield "a default argument", (function.__defaults__, function.__kwdefaults__)
    if holder is not None:
        yield from (("", getattr(type(holder), name)) for name in members if hasattr(type(holder), name))


@functools.lru_cache(maxsize=1000)
def _names_in(code: CodeType) -> tuple[frozenset[str], frozenset[str]]:
    """The globals and the attributes that some code names."""
    outer = {each.argval for each in dis.get_instructions(code) if each.opname == "LOAD_GLOBAL"}
    members = set(code.co_names)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            outer |= _names_in(inner)[0]
            members |= _names_in(inner)[1]
    return frozenset(outer), frozenset(members)
