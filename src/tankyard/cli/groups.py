"""Options that are declared once, and reach a command as one object."""

import inspect
from collections.abc import Callable
from typing import Any, NamedTuple, get_args


class Group(NamedTuple):
    """Marks a command's parameter, as in `Annotated[Hosting, Group(build)]`. The options are those of `build`."""

    build: Callable[..., object]


def with_groups_spread(command: Callable[..., None]) -> Callable[..., None]:
    """The command as Typer must see it, with each group's options in the group's place."""
    groups = {}
    spread: list[inspect.Parameter] = []
    for name, parameter in inspect.signature(command).parameters.items():
        match get_args(parameter.annotation):
            case _, Group(build):
                members = inspect.signature(build).parameters
                groups[name] = build, members
                spread += members.values()
            case _:
                spread.append(parameter)

    def run(**given: Any) -> None:
        for name, (build, members) in groups.items():
            given[name] = build(**{member: given.pop(member) for member in members})
        command(**given)

    signature = inspect.Signature([each.replace(kind=each.KEYWORD_ONLY) for each in spread])
    run.__signature__ = signature  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in spread}
    run.__doc__ = command.__doc__
    return run
