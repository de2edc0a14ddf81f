"""Tournaments, comparisons and challenges, their statistics, and the store of their battles."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tankyard.league.challenges import challenge
    from tankyard.league.comparison import compare
    from tankyard.league.replaying import replay_battle
    from tankyard.league.rrc import Challenge, read_challenge
    from tankyard.league.tournaments import tournament
else:
    # A worker imports this package too, and should not wait for NumPy.
    _LAZY = {
        "Challenge": "rrc",
        "challenge": "challenges",
        "compare": "comparison",
        "read_challenge": "rrc",
        "replay_battle": "replaying",
        "tournament": "tournaments",
    }

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module 'tankyard.league' has no attribute {name!r}")
        return getattr(importlib.import_module(f"tankyard.league.{_LAZY[name]}"), name)


__all__ = ["Challenge", "challenge", "compare", "read_challenge", "replay_battle", "tournament"]
