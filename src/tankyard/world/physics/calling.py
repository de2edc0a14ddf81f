"""Calling compiled code without Numba's check of the arguments' types, which takes longer than most calls do."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])


def compiled_for(function: F, *examples: Any) -> F:
    """An entry point's code for arguments like these. Numbers are converted, but arrays must be of just these types."""
    dispatcher: Any = function
    return cast(F, dispatcher.compile(tuple(map(dispatcher.typeof_pyval, examples))))


def always_alike(function: F) -> F:
    """For an entry point whose arguments are always of the types that they have in its first call."""

    code: Any = None

    def call(*args: Any) -> Any:
        nonlocal code
        if code is None:
            code = compiled_for(function, *args)
        return code(*args)

    return cast(F, call)
