"""Tournaments, comparisons, challenges and marking, their statistics, and the store of their battles."""

from typing import TYPE_CHECKING

from tankyard.lazy import on_first_use

if TYPE_CHECKING:
    from tankyard.league.formats.challenges import challenge
    from tankyard.league.formats.comparison import compare
    from tankyard.league.formats.rrc import Challenge, read_challenge
    from tankyard.league.formats.tournaments import tournament
    from tankyard.league.marking.marking import mark
    from tankyard.league.marking.previewing import Submission, preview, read_download, students_of
    from tankyard.league.store.listing import stored_battles, stored_robots
    from tankyard.league.store.repairing import repair
    from tankyard.league.store.replaying import replay_battle
    from tankyard.league.store.results import stored_results
else:
    # A worker imports this package too, and should not wait for NumPy.
    _HOMES = {
        "Challenge": "formats.rrc",
        "Submission": "marking.previewing",
        "challenge": "formats.challenges",
        "compare": "formats.comparison",
        "mark": "marking.marking",
        "preview": "marking.previewing",
        "read_challenge": "formats.rrc",
        "read_download": "marking.previewing",
        "repair": "store.repairing",
        "replay_battle": "store.replaying",
        "stored_battles": "store.listing",
        "stored_results": "store.results",
        "stored_robots": "store.listing",
        "students_of": "marking.previewing",
        "tournament": "formats.tournaments",
    }
    __getattr__ = on_first_use(__name__, _HOMES)

__all__ = [
    "Challenge",
    "Submission",
    "challenge",
    "compare",
    "mark",
    "preview",
    "read_challenge",
    "read_download",
    "repair",
    "replay_battle",
    "stored_battles",
    "stored_results",
    "stored_robots",
    "students_of",
    "tournament",
]
