"""Is the new version better? Both play the same opponents on the same seeds, until the answer is clear."""

import dataclasses
import itertools
import math
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np

from tankyard.entrants.entrants import Enterable
from tankyard.errors import SettingError
from tankyard.league.fixtures import MAX_BATTLES, Fixture, Outcome, Terms, battle_seed, fixture
from tankyard.league.league import League, Options
from tankyard.league.players import Broken, Player
from tankyard.league.report.faults import Faults, refuse_errors, warn_of_errors
from tankyard.league.report.figures import DIGITS, broken_notes, extent, interval, span
from tankyard.league.statistics import SequentialTest, Verdict, share
from tankyard.settings import Rules, check_range
from tankyard.tables import table

_LEAST_BATCH = 200  # battles; workers wait for each other only at the end of a batch
_OPPONENTS_SHOWN = 10


@dataclass(frozen=True)
class Version:
    name: str
    aps: float
    conduct: Faults


@dataclass(frozen=True)
class Opponent:
    name: str
    new: float
    old: float
    """The versions' mean scores against it."""
    difference: float
    low: float | None
    high: float | None
    """The ends of a 95% interval. Among many opponents, some stand out by chance."""
    worst_battle: str
    """The id of the new version's battle that fell furthest short of the old one's."""


@dataclass(frozen=True, repr=False)
class Comparison:
    verdict: Verdict
    """`same` means within the margin, and `undecided` that the battles ran out first."""
    difference: float
    """In points of APS, new less old."""
    low: float | None
    high: float | None
    """The ends of a 95% interval, which allows for having stopped as soon as the answer was clear."""
    margin: float
    new: Version
    old: Version
    opponents: list[Opponent]
    """Those that moved most come first."""
    broken: list[Broken]
    battles: int
    seed: int
    rounds: int
    rules: Rules
    played: int
    """How many battles this call played, and did not find in the database."""

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {name: value for name, value in dataclasses.asdict(self).items() if name != "played"}

    def __repr__(self) -> str:
        new, old = self.new, self.old
        rows = [["Opponent", "New", "Old", "Change", "95% interval", "Worst battle"]]
        rows += [
            [
                *(each.name, f"{each.new:.2f}", f"{each.old:.2f}", f"{each.difference:+.2f}"),
                *(span(each.low, each.high, "+.2f"), each.worst_battle),
            ]
            for each in self.opponents[:_OPPONENTS_SHOWN]
        ]
        hidden = len(self.opponents) - _OPPONENTS_SHOWN
        verdict = {
            "better": f"{new.name} is better than {old.name}.",
            "worse": f"{new.name} is worse than {old.name}.",
            "same": f"{new.name} and {old.name} are the same to within {self.margin:g}. Lower --margin to look closer.",
            "undecided": f"Undecided between {new.name} and {old.name}. Raise --max-battles or --margin.",
        }[self.verdict]
        known = f" (95% interval {span(self.low, self.high, '+.2f')})" * (self.low is not None)
        return "\n\n".join(
            [
                *broken_notes(self.broken),
                *new.conduct.notes(new.name),
                *old.conduct.notes(old.name),
                table(rows, [0]) + f"\n... and {hidden} that moved less" * (hidden > 0),
                f"{verdict}\nAPS {new.aps:.2f} against {old.aps:.2f}: {self.difference:+.2f}{known}\n"
                + extent(self.battles, self.rounds, self.rules, self.seed),
            ]
        )


def compare(
    new: Enterable,
    old: Enterable,
    against: Iterable[Enterable],
    *,
    margin: float = 1.0,
    max_battles: int = 100_000,
    rounds: int = 35,
    rules: Rules = Rules(),  # noqa: B008 (it is frozen)
    allow_errors: bool = False,
    **options: Unpack[Options],
) -> Comparison:
    """Play until `new` proves better than `old`, worse, or within `margin` points of APS.

    `max_battles` counts both versions' battles. An error or a forfeit of `new` raises `RobotError`, unless
    `allow_errors`. `options` are those of `tankyard.league.league.League`.
    """
    check_range("The margin, in points of APS,", margin, 0.001, 100)
    check_range("The most battles", max_battles, 2, MAX_BATTLES, whole=True)
    with League(**options) as league:
        terms = league.terms(rules, rounds)
        versions = league.gather_one(new, terms), league.gather_one(old, terms)

        def play(opponents: list[Player]) -> _Trial:
            if max_battles < 2 * len(opponents):
                raise SettingError(f"Meeting each opponent takes {2 * len(opponents)} battles. Raise --max-battles.")
            trial = _Trial(versions, opponents, SequentialTest(len(opponents), margin, terms.rounds), allow_errors)
            trial.play(league, terms, max_battles // (2 * len(opponents)))
            return trial

        trial, broken = league.play_with(against, terms, play, least=1)
    new_version, old_version = trial.versions()
    warn_of_errors(old_version.name, old_version.conduct)
    for opponent, conduct in trial.opponents_conduct.items():
        warn_of_errors(opponent.name, conduct)
    test = trial.test
    low, high = interval(test.difference, test.half_width, -100.0, 100.0)
    return Comparison(
        test.verdict,
        round(test.difference, DIGITS),
        low,
        high,
        margin,
        new_version,
        old_version,
        opponents=trial.opponents(),
        broken=broken,
        battles=trial.sums.size * test.passes,
        seed=league.seed,
        rounds=terms.rounds,
        rules=rules,
        played=league.played,
    )


class _Trial:
    """A pass is one battle of each version against each opponent. They are judged in order, whenever they end."""

    def __init__(
        self, versions: tuple[Player, Player], opponents: list[Player], test: SequentialTest, allow_errors: bool
    ) -> None:
        self._versions, self._opponents = versions, opponents
        self.test, self._allow_errors = test, allow_errors
        self.opponents_conduct = {opponent: Faults() for opponent in opponents}
        self.sums = np.zeros((len(opponents), 2))
        self._conducts = Faults(), Faults()
        self._worst = [(math.inf, "")] * len(opponents)

    def play(self, league: League, terms: Terms, most_passes: int) -> None:
        test, pass_size = self.test, self.sums.size
        while test.passes < most_passes:
            end = min(test.passes + max(test.passes // 2, math.ceil(_LEAST_BATCH / pass_size)), most_passes)
            fixtures = [
                fixture(terms, (version, opponent), battle_seed(league.seed, [opponent], number))
                for number in range(test.passes, end)
                for opponent in self._opponents
                for version in self._versions
            ]
            to_follow = max(0, round(min(test.passes_needed(), most_passes)) - end) * pass_size
            with closing(league.play(fixtures, to_follow, may_stop=True)) as outcomes:
                played = zip(fixtures, outcomes, strict=True)
                while one_pass := list(itertools.islice(played, pass_size)):
                    self._add(one_pass)
                    if test.verdict != "undecided":
                        return
                    if math.isfinite(test.half_width):
                        league.note = f"so far {test.difference:+.2f} ± {test.half_width:.2f}"

    def _add(self, one_pass: list[tuple[Fixture, Outcome]]) -> None:
        if not self._allow_errors:
            for each, outcome in one_pass[::2]:
                refuse_errors(each, outcome, 0)
        totals = np.array([[side.total for side in outcome.sides] for _, outcome in one_pass])
        scores = share(totals[:, 0], totals[:, 1]).reshape(-1, 2)
        differences = scores[:, 0] - scores[:, 1]
        self.sums += scores
        self.test.add(differences)
        for number, difference in enumerate(differences.tolist()):
            self._worst[number] = min(self._worst[number], (difference, one_pass[2 * number][0].id))
        for conduct, (each, outcome) in zip(itertools.cycle(self._conducts), one_pass):
            conduct.add(each.players[0], outcome.sides[0])
            self.opponents_conduct[each.players[1]].add(each.players[1], outcome.sides[1])

    def versions(self) -> tuple[Version, Version]:
        new, old = self._versions
        choices = (
            (new.name, old.name),
            (new.name + new.params_label, old.name + old.params_label),
            (new.entry, old.entry),
            (f"{new.name} (new)", f"{old.name} (old)"),
        )
        names = next(names for names in choices if names[0] != names[1])
        aps = (self.sums.mean(axis=0) / self.test.passes).round(DIGITS).tolist()
        return Version(names[0], aps[0], self._conducts[0]), Version(names[1], aps[1], self._conducts[1])

    def opponents(self) -> list[Opponent]:
        test = self.test
        widths = [test.half_width_against(slice(at, at + 1)) for at in range(len(self._opponents))]
        means = (self.sums / test.passes).round(DIGITS).tolist()
        opponents = [
            Opponent(player.name, new, old, round(change, DIGITS), *interval(change, width, -100.0, 100.0), worst)
            for player, (new, old), change, width, (_, worst) in zip(
                self._opponents, means, test.means.tolist(), widths, self._worst, strict=True
            )
        ]
        return sorted(opponents, key=lambda each: -abs(each.difference))
