"""Round robins, melees and knockouts."""

import itertools
import math
import operator
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal, Unpack

from tankyard.entrants.downloads.students import Student
from tankyard.entrants.entrants import Enterable
from tankyard.errors import SettingError
from tankyard.league.fixtures import MAX_BATTLES, Fixture, Outcome, Terms, battle_seed, fixture
from tankyard.league.formats.draws import bracket_order, melee_groups
from tankyard.league.league import League, Options
from tankyard.league.players import Player
from tankyard.league.report.figures import DIGITS
from tankyard.league.report.standings import Match, TournamentResult, rank
from tankyard.league.statistics import share
from tankyard.settings import MAX_ROBOTS, Rules, check_range, check_room

Format = Literal["duels", "melee", "teams", "knockout"]
DEFAULTS: dict[str, tuple[Rules, int]] = {
    "duels": (Rules(), 35),
    "melee": (Rules(1000, 1000), 35),
    "teams": (Rules(1200, 1200), 10),
    "knockout": (Rules(), 35),
}
"""Each format's rules and rounds."""
_MELEE_SIZE = 10
_IDENTITY = operator.attrgetter("identity")


def checked_melee_size(format: str, size: int | None) -> int | None:
    """None for any other format."""
    if size is None:
        return _MELEE_SIZE if format == "melee" else None
    check_range("The size of a melee", size, 2, MAX_ROBOTS, whole=True)
    if format != "melee":
        raise SettingError("Only a melee has a size. Add --format melee, or leave out --melee-size.")
    return size


def tournament(
    robots: "Iterable[Enterable | Student]",
    *,
    format: Format = "duels",
    battles: int = 3,
    rounds: int | None = None,
    rules: Rules | None = None,
    melee_size: int | None = None,
    top: int | None = None,
    play: bool = True,
    **options: Unpack[Options],
) -> TournamentResult:
    """Rank robots. They are entered as in `Battle`, and one that does not load is listed while the rest play.

    Each pairing has `battles` battles, or in a melee at least that many. A knockout is drawn by lot, or with `top`,
    among that many of the best of a round robin. Without `play`, the result is of those of its battles that `db` has.
    `options` are those of `tankyard.league.league.League`.
    """
    if format not in DEFAULTS:
        raise SettingError(f"The format must be duels, melee, teams or knockout, not {format!r}.")
    check_range("The number of battles", battles, 1, MAX_BATTLES, whole=True)
    melee_size = checked_melee_size(format, melee_size)
    if top is not None:
        check_range("The number of finalists", top, 2, 1024, whole=True)
        if format != "knockout":
            raise SettingError("Only a knockout has finalists. Add --format knockout, or leave out --top.")
    usual_rules, usual_rounds = DEFAULTS[format]
    with League(only_reads=not play, **options) as league:
        terms = league.terms(usual_rules if rules is None else rules, usual_rounds if rounds is None else rounds)

        def hold(players: list[Player]) -> _Event:
            event = _Event(league, terms, players, battles)
            with suppress(_UnplayedError):
                if melee_size:
                    event.melees(min(melee_size, len(players)))
                elif format == "knockout":
                    event.knockout(top)
                else:
                    event.round_robin()
            return event

        event, broken = league.play_with(
            robots, terms, hold, least=2, teams_only=format == "teams", may_start_early=format in ("duels", "teams")
        )
    if not (met := {player for each, _ in event.played for player in each.players}):
        raise SettingError(
            f"{league.store.path} has no battles of this tournament, with the robots as they are now and these "
            "options. Play it first, or see what is stored with tankyard results."
        )
    standings, pairs = rank([each for each in event.players if each in met], event.played, event.stages)
    return TournamentResult(
        standings,
        broken,
        pairs,
        event.bracket,
        format,
        league.seed,
        terms.rounds,
        terms.rules,
        event.played,
        league.played,
        league.store.path,
    )


class _UnplayedError(Exception):
    """A league that only reads has come to battles that are not stored."""


@dataclass
class _Event:
    league: League
    terms: Terms
    players: list[Player]
    battles: int
    played: list[tuple[Fixture, Outcome]] = field(default_factory=list)
    bracket: list[list[Match]] = field(default_factory=list)
    stages: dict[Player, int] = field(default_factory=dict)
    """How far each got in the knockout."""

    def _fixture(self, players: Sequence[Player], occasion: object) -> Fixture:
        ordered = tuple(sorted(players, key=_IDENTITY))
        return fixture(self.terms, ordered, battle_seed(self.league.seed, ordered, occasion))

    def _play(self, fixtures: Sequence[Fixture], to_follow: int = 0) -> list[tuple[Fixture, Outcome]]:
        if self.league.only_reads:
            stored = self.league.store.outcomes(each.key for each in fixtures)
            if any(each.key not in stored for each in fixtures):
                self.played += [(each, stored[each.key]) for each in fixtures if each.key in stored]
                raise _UnplayedError
        played = list(zip(fixtures, self.league.play(fixtures, to_follow), strict=True))
        self.played += played
        return played

    def _check_size(self, battles: int, players_in_each: int) -> None:
        largest = sorted(len(player.members) for player in self.players)[-players_in_each:]
        check_room(self.terms.rules, sum(largest))
        if battles > MAX_BATTLES:
            raise SettingError(f"That is {battles:,} battles, and {MAX_BATTLES:,} is the most. Lower --battles.")

    def round_robin(self) -> None:
        self._check_size(math.comb(len(self.players), 2) * self.battles, 2)
        pairs = list(itertools.combinations(self.players, 2))
        self._play([self._fixture(pair, number) for number in range(self.battles) for pair in pairs])

    def melees(self, size: int) -> None:
        """The draw is stored, so that a robot who joins later adds groups and changes none."""
        players, store, draw = self.players, self.league.store, f"{self.league.seed} {size}"
        self._check_size(math.comb(len(players), 2) * self.battles // math.comb(size, 2), size)
        numbers = {player.name: number for number, player in enumerate(players)}
        earlier = [[numbers[name] for name in names] for names in store.melees(draw) if numbers.keys() >= set(names)]
        kept, drawn = melee_groups(len(players), size, self.battles, self.league.seed, earlier)
        if not self.league.only_reads:
            store.add_melees(draw, [[players[number].name for number in group] for group in drawn])
        repeats: Counter[frozenset[int]] = Counter()
        fixtures = []
        for group in kept + drawn:
            fixtures.append(self._fixture([players[number] for number in group], repeats[frozenset(group)]))
            repeats[frozenset(group)] += 1
        self._play(fixtures)

    def knockout(self, top: int | None) -> None:
        if top:
            self.round_robin()
            by_name = {player.name: player for player in self.players}
            seeded = [by_name[standing.name] for standing in rank(self.players, self.played, {})[0][:top]]
        else:
            self._check_size((len(self.players) - 1) * self.battles, 2)
            seeded = sorted(self.players, key=lambda player: battle_seed(self.league.seed, [player], "draw"))
        self.stages = dict.fromkeys(seeded, 1)
        places = bracket_order(len(seeded))
        while len(places) > 1:
            ties = [
                [seeded[seed] for seed in places[at : at + 2] if seed is not None] for at in range(0, len(places), 2)
            ]
            places = [seeded.index(winner) for winner in self._play_stage(ties, seeded)]

    def _play_stage(self, ties: list[list[Player]], seeded: list[Player]) -> list[Player]:
        """Return the winners. A dead heat goes to the better seed."""
        occasions = [f"knockout {number}" for number in range(self.battles)]
        fixtures = [self._fixture(tie, occasion) for tie in ties if len(tie) == 2 for occasion in occasions]
        played = iter(self._play(fixtures, to_follow=(len(ties) - 1) * self.battles))
        winners, matches = [], []
        for tie in ties:
            battles = list(itertools.islice(played, self.battles * (len(tie) - 1)))
            scores = {player: _mean_score(player, battles) for player in tie if battles}
            winner = max(sorted(tie, key=seeded.index), key=lambda player: scores.get(player, 0))
            names, ids = [player.name for player in tie], [each.id for each, _ in battles]
            matches.append(Match(names, winner.name, list(scores.values()), ids))
            winners.append(winner)
            self.stages[winner] += 1
        self.bracket.append(matches)
        return winners


def _mean_score(player: Player, duels: Sequence[tuple[Fixture, Outcome]]) -> float:
    own = duels[0][0].players.index(player)
    totals = ([outcome.sides[side].total for _, outcome in duels] for side in (own, 1 - own))
    return round(float(share(*totals).mean()), DIGITS)
