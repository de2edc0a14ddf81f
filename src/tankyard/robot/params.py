"""Noticing a parameter that a robot is given and never reads, as when its name is mistyped."""

import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from tankyard.errors import WARNING
from tankyard.robot.authors_code import AuthorsCode, code_in
from tankyard.text import nearest

_MOST_NAMES = 10


class WatchedParams(dict[str, Any]):
    """Notes what is asked of it. Any use of the whole, such as `**params`, reads every name."""

    def __init__(self, params: dict[str, Any], unread: list[str]) -> None:
        super().__init__(params)
        self._unread = dict.fromkeys(unread)
        self._missed: dict[str, str] = {}
        """The names that were asked for in vain, each to where."""

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        """It is copied and saved as a plain dict."""
        return dict, (self.copy(),)

    def complaint(self, *, in_team: bool) -> str:
        """Empty if all were read. A slip in the spelling is an error, and anything else a warning."""
        for name in list(self._unread)[:_MOST_NAMES]:
            if meant := nearest(str(name), self._missed, cutoff=0.75):
                return (
                    f"{self._missed[meant]}: this asks for the parameter {meant!r}, but the robot was given {name!r}, "
                    "which it never read. Spell the two alike."
                )
        if in_team or not self._unread:  # a team's members are all given the same, and each may read its share
            return ""
        text = f"the robot never read {_listed(self._unread)} from self.params, so that had no effect."
        if place := next(iter(self._missed.values()), None):
            return f"{WARNING}{place}: {text} It asks for {_listed(self._missed)}. Correct the name, or leave it out."
        return f"{WARNING}{text} Read it in the robot, or leave it out."


def _listed(names: Iterable[str]) -> str:
    return ", ".join(f"{name!r:.60}" for name in list(names)[:_MOST_NAMES])


def _reading_one(method: Callable[..., Any]) -> Callable[..., Any]:
    def read(self: WatchedParams, name: Any, *default: Any) -> Any:
        if self._unread:
            self._unread.pop(name, None)
            if isinstance(name, str) and name not in self._missed and not dict.__contains__(self, name):
                caller = sys._getframe(1)
                self._missed[name] = f"{caller.f_code.co_filename}, line {caller.f_lineno}"
        return method(self, name, *default)

    return read


def _reading_all(method: Callable[..., Any]) -> Callable[..., Any]:
    def read(self: WatchedParams, *arguments: Any) -> Any:
        self._unread.clear()
        return method(self, *arguments)

    return read


for _name in "__getitem__", "__contains__", "get", "pop", "setdefault":
    setattr(WatchedParams, _name, _reading_one(getattr(dict, _name)))
for _name in "__iter__", "__repr__", "__eq__", "__or__", "__ror__", "keys", "values", "items", "copy", "popitem":
    setattr(WatchedParams, _name, _reading_all(getattr(dict, _name)))


def watched(params: dict[str, Any], robot_class: type) -> dict[str, Any]:
    """A name that the robot's code spells out needs no watching: it may be read only now and then."""
    if not params:
        return params
    code = AuthorsCode(robot_class)
    classes = [helper for helper in code.helpers if isinstance(helper, type)]
    readers = [each for each in code_in(code.helpers) if "params" in each.co_names]
    spelt = {
        text for each in [*code_in([*code.members.values(), *classes]), *readers] for text in _texts(each.co_consts)
    }
    unread = [name for name in params if name not in spelt]
    return WatchedParams(params, unread) if unread else params


def _texts(constants: Iterable[object]) -> Iterator[str]:
    for constant in constants:
        if isinstance(constant, str):
            yield constant
        elif isinstance(constant, tuple | frozenset):
            yield from _texts(constant)
