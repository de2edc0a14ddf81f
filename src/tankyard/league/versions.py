"""The versions of robots that a database has seen."""

import datetime
import warnings
from collections.abc import Sequence

from tankyard.errors import TankyardWarning
from tankyard.league.players import Player
from tankyard.league.store.database import Store, StoredVersion

_MOST_NAMED = 5


def note_versions(store: Store, players: Sequence[Player]) -> None:
    """Add the new ones, and warn of any that differs from an earlier one in nothing but its saved data."""
    now = datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds")
    new = [each for each in players if not store.has_version(each.fingerprint)]
    changed = [each.name for each in new if each.has_data and store.has_version_with_any_data(each.without_data)]
    store.add_versions(
        [
            StoredVersion(each.fingerprint, each.without_data, each.name, each.entry, each.params_label, now)
            for each in new
        ]
    )
    if changed:
        names = ", ".join(changed[:_MOST_NAMED]) + f" and {len(changed) - _MOST_NAMED} more" * (
            len(changed) > _MOST_NAMED
        )
        warnings.warn(
            f"The saved data of {names} has changed since the stored battles were played, so they do not count, and "
            "the same seeds may give other battles. For results that do not depend on saved data, always add "
            "--clean-data (in Python, clean_data=True).",
            TankyardWarning,
            stacklevel=1,
        )
