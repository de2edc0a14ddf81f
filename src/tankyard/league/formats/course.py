"""The battles that `compare` and `challenge` put a robot through. Every robot gets the same opponents and seeds."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from tankyard.league.fixtures import Fixture, Outcome, Terms, battle_seed, fixture
from tankyard.league.players import Player
from tankyard.league.store.database import Store

LineUp = tuple[Player, ...]
Season = list[tuple[Fixture, Outcome | None]]
_FIRST_LOOK = 2  # seasons


@dataclass(frozen=True)
class Course:
    """A season is one battle against each line-up."""

    terms: Terms
    seed: int
    lines: Sequence[LineUp]
    melee_size: int | None = None
    """If there is one, each line is one opponent, and each season deals them into melees anew."""
    _seasons: dict[int, list[tuple[LineUp, int]]] = field(default_factory=dict, compare=False, repr=False)
    """Each one's line-ups and seeds, which a history needs for every version."""

    def bare(self) -> "Course":
        """Enough to find its battles by, for a result to keep."""
        return Course(self.terms, self.seed, [tuple(map(Player.bare, line)) for line in self.lines], self.melee_size)

    def line_ups(self, season: int) -> Sequence[LineUp]:
        if not self.melee_size:
            return self.lines
        dealt = sorted(self.lines, key=lambda line: battle_seed(self.seed, line, f"melee {season}"))
        size = min(self.melee_size - 1, len(dealt))
        padded = list(itertools.chain(*dealt, *dealt[: -len(dealt) % size]))
        groups = (padded[start : start + size] for start in range(0, len(padded), size))
        return [tuple(sorted(group, key=lambda player: player.identity)) for group in groups]

    def battle(self, robot: Player, opponents: LineUp, season: int) -> Fixture:
        return fixture(self.terms, (robot, *opponents), battle_seed(self.seed, opponents, season))

    def season(self, robot: Player, number: int) -> list[Fixture]:
        if number not in self._seasons:
            self._seasons[number] = [(line, battle_seed(self.seed, line, number)) for line in self.line_ups(number)]
        return [fixture(self.terms, (robot, *opponents), seed) for opponents, seed in self._seasons[number]]

    def stored_seasons(self, store: Store, robot: Player) -> Iterator[Season]:
        """Those in which any battle is stored, up to the first long gap."""
        start, end = 0, _FIRST_LOOK
        while True:
            seasons = [self.season(robot, number) for number in range(start, end)]
            if not (outcomes := store.outcomes(each.key for season in seasons for each in season)):
                return
            for season in seasons:
                if any(each.key in outcomes for each in season):
                    yield [(each, outcomes.get(each.key)) for each in season]
            start, end = end, end + max(_FIRST_LOOK, end // 2)
