"""Which robot keeps a battle from being repeated, as far as its code shows, and what its author should do."""

from collections.abc import Sequence

from tankyard.hosting.runtimes.registry import runtime_of
from tankyard.hosting.source import RobotSource


def blame(robots: Sequence[tuple[str, RobotSource]]) -> str:
    """`robots` are a battle's, by name. The bundled ones are never the cause."""
    likely, possible = [], []
    for name, source in robots:
        if source.path:
            runtime = runtime_of(source)
            possible.append(f"{name} may use something that is not seeded. {runtime.advice.unseeded}")
            if uses := sorted(runtime.unseeded_in(source))[:5]:
                likely.append(f"{name} uses what is not seeded ({', '.join(uses)}). {runtime.advice.unseeded}")
    return ". ".join(dict.fromkeys(likely or possible)) or "It has only bundled robots, which may have changed since"
