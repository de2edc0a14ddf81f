"""Recording and reading replays. Every battle imports this package, so it loads nothing until asked."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tankyard.replay.reader import Replay

__all__ = ["Replay"]


def __getattr__(name: str) -> Any:
    if name == "Replay":
        from tankyard.replay.reader import Replay

        return Replay
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
