"""The results in a database, as they are. No battle is played."""

import dataclasses
import os
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from tankyard.league.fixtures import Fixture, Terms
from tankyard.league.report.standings import TournamentResult, rank
from tankyard.league.store.database import Store, Stored
from tankyard.league.store.naming import StoredRobots
from tankyard.text import counted


@dataclass(frozen=True, repr=False, eq=False)
class StoredResult(TournamentResult):
    """Standings over all stored battles with the same settings, whatever their seeds and commands."""

    terms: Terms = dataclasses.field(kw_only=True)

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | self.terms.to_dict()

    def interval_note(self) -> str:
        is_missing = any(each.aps_low is None for each in self.standings)
        return "Some robots met too seldom for an interval." * is_missing

    def summary(self) -> str:
        settings = self.terms.unusual() | {"behaviour_version": self.terms.behaviour_version}
        others = (
            f"{name.replace('_', ' ')} {'off' if value is None else value}"
            for name, value in settings.items()
            if name not in ("rounds", "width", "height")
        )
        size = f"{counted(self.rounds, 'round')} on {self.rules.width} × {self.rules.height}"
        return ", ".join([f"{counted(len(self.battles), 'stored battle')} of {size}", *others])


def stored_results(db: str | os.PathLike[str], names: Collection[str] = ()) -> list[StoredResult]:
    """Standings for each set of settings in a database, the largest first. `names` keeps battles among those robots.

    A robot that was stored in several versions has a line for each: `ada #1`, and then `ada #2`.
    """
    with closing(Store(db)) as store:
        battles = list(store.battles())
        robots = StoredRobots(store, {side for each in battles for side in each.sides})
    players, chosen = robots.players, robots.named(names)
    battles = [each for each in battles if not names or chosen.issuperset(each.sides)]
    results = []
    for (terms, size), group in _by_settings(battles).items():
        played = [
            (Fixture(terms, tuple(players[side] for side in each.sides), each.seed, each.key), each.outcome)
            for each in group
        ]
        present = sorted({player for each, _ in played for player in each.players}, key=lambda player: player.name)
        standings, pairs = rank(present, played, {})
        kind = "duels" if size == 2 else "melee"
        results.append(
            StoredResult(
                standings,
                [],
                pairs,
                [],
                kind,
                store.seed,
                terms.rounds,
                terms.rules,
                played,
                0,
                store.path,
                terms=terms,
            )
        )
    return sorted(results, key=lambda result: -len(result.battles))


def _by_settings(battles: Iterable[Stored]) -> dict[tuple[Terms, int], list[Stored]]:
    """Battles without a robot from a file are the same under any isolation, so they count under each."""
    groups: dict[tuple[Terms, int], list[Stored]] = defaultdict(list)
    for battle in battles:
        groups[battle.terms, len(battle.sides)].append(battle)
    shared = set()
    for (terms, size), group in groups.items():
        if terms.isolation and (without_files := (terms.as_played(frozenset()), size)) in groups:
            group += groups[without_files]
            shared.add(without_files)
    return {settings: group for settings, group in groups.items() if settings not in shared}
