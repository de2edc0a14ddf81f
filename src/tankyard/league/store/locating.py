"""Which database a battle is in, when a command was copied from a page and names none."""

from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

from tankyard.league.errors import StoreError
from tankyard.league.report.databases import reported_databases
from tankyard.league.store.database import Store


def database_with(battle_ids: Sequence[str], usual: Path) -> Path:
    """The one that has most of these battles, and `usual` unless another has more."""
    counts = {}
    for db in usual, *reported_databases():
        counts[db] = _count(db, battle_ids)
        if counts[db] == len(battle_ids):
            break
    return max(counts, key=counts.__getitem__)


def _count(db: Path, battle_ids: Sequence[str]) -> int:
    count = 0
    with suppress(StoreError, OSError), closing(Store(db)) as store:  # it may have been moved since
        for battle_id in battle_ids:
            store.battle(battle_id)
            count += 1
    return count
