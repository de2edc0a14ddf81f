"""Watching two stored battles side by side."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from tankyard.cli.output import say
from tankyard.cli.progress import ProgressBar
from tankyard.files import temporary_folder
from tankyard.settings import Isolation


def watch_stored_pair(ids: Sequence[str], db: Path, isolation: Isolation, *, drawings: bool = False) -> None:
    from tankyard.league.store.listing import caption_of
    from tankyard.league.store.replaying import StoredBattle
    from tankyard.viewer.side_by_side import watch_pair

    with temporary_folder() as folder:
        replays = []
        for number, battle_id in enumerate(ids):
            with ExitStack() as cleanup, ProgressBar() as bar:
                path = folder / f"{number}.replay"
                stored = StoredBattle(battle_id, db, cleanup, isolation, record=path, drawings=drawings)
                rounds = stored.battle.rounds
                result = stored.battle.run(on_round=lambda done: bar.show(done, rounds, "rounds"))  # noqa: B023
                if mismatch := stored.checked(result).mismatch:
                    say(f"{battle_id}: {mismatch}")
            replays.append((caption_of(db, battle_id), path))
        watch_pair(replays)
