"""What the user of the compiler tells it, and how the compiler says no."""

import ast
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from tankyard.compiling.objects.shapes import NONE, Shape

T = TypeVar("T")


class InPython(NamedTuple):
    """A method that compiled code leaves to Python."""

    result: Shape = NONE
    mute_bit: int = 0
    """While that is set in the state's `muted`, it is not called, and the texts given to it are not made."""
    is_property: bool = False


@dataclass(frozen=True)
class Dialect:
    in_python: Mapping[Any, InPython]
    replacements: Mapping[Any, Any]
    """Functions that are compiled in place of others."""
    refusals: Mapping[Any, str]
    """Why a function cannot be called, or anything in a module used, with the cure."""
    uncounted: Container[type]
    """Classes whose objects only Python makes, so that references to them need no counting."""
    rewrite: Callable[[ast.expr], ast.expr]
    """Is given each expression of the author's first."""
    python_places: str
    """Completes the cure "Move it to ..."."""


class RefusalError(Exception):
    """Something cannot be compiled. `file` is empty until the author's line is known."""

    def __init__(self, reason: str, file: str = "", line: int = 0) -> None:
        super().__init__(reason)
        self.reason, self.file, self.line = reason, file, line


class NoSourceError(RefusalError):
    """As for code that was typed at Python's prompt."""


def object_at(cls: type[T], address: int) -> T:
    """The record at an address."""
    return cls.from_address(address)  # type: ignore[attr-defined,no-any-return]


def succeeds(function: Callable[..., object], *arguments: object) -> bool:
    """For compiled code, which has no `try`. After False, `Instance.take_error` has what was raised."""
    raise NotImplementedError
