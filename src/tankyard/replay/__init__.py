"""Recording and reading replays. Every battle imports this package, so it loads nothing until asked."""

from typing import TYPE_CHECKING

from tankyard.lazy import on_first_use

if TYPE_CHECKING:
    from tankyard.replay.reader import Replay
else:
    __getattr__ = on_first_use(__name__, {"Replay": "reader"})

__all__ = ["Replay"]
