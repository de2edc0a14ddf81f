"""Tournaments, comparisons and challenges, their statistics, and the store of their battles."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tankyard.league.challenges import challenge
    from tankyard.league.comparison import compare
    from tankyard.league.repairing import repair
    from tankyard.league.replaying import replay_battle
    from tankyard.league.rrc import Challenge, read_challenge
    from tankyard.league.stored import stored_results
    from tankyard.league.tournaments import tournament
else:
    # A worker imports this package too, and should not wait for NumPy.
    _LAZY = {
        "Challenge": "rrc",
        "challenge": "challenges",
        "compare": "comparison",
        "read_challenge": "rrc",
        "repair": "repairing",
        "replay_battle": "replaying",
        "stored_results": "stored",
        "tournament": "tournaments",
    }

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module 'tankyard.league' has no attribute {name!r}")
        return getattr(importlib.import_module(f"tankyard.league.{_LAZY[name]}"), name)


__all__ = [
    "Challenge",
    "challenge",
    "compare",
    "read_challenge",
    "repair",
    "replay_battle",
    "stored_results",
    "tournament",
]
