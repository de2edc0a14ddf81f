"""Tournaments, comparisons and challenges, their statistics, and the store of their battles."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tankyard.league.formats.challenges import challenge
    from tankyard.league.formats.comparison import compare
    from tankyard.league.formats.rrc import Challenge, read_challenge
    from tankyard.league.formats.tournaments import tournament
    from tankyard.league.store.repairing import repair
    from tankyard.league.store.replaying import replay_battle
    from tankyard.league.store.results import stored_results
else:
    # A worker imports this package too, and should not wait for NumPy.
    _LAZY = {
        "Challenge": "formats.rrc",
        "challenge": "formats.challenges",
        "compare": "formats.comparison",
        "read_challenge": "formats.rrc",
        "repair": "store.repairing",
        "replay_battle": "store.replaying",
        "stored_results": "store.results",
        "tournament": "formats.tournaments",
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
