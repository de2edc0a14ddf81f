"""One robot against a fixed list of battles, scored as RoboRunner does."""

import dataclasses
import itertools
import math
import os
import warnings
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from tankyard.entrants.entrants import Enterable
from tankyard.errors import RobotLoadError, TankyardWarning
from tankyard.league.fixtures import MAX_BATTLES, Outcome, Terms, battle_seed, fixture
from tankyard.league.formats.rrc import Challenge, read_challenge
from tankyard.league.league import League, Options
from tankyard.league.players import Player
from tankyard.league.report.faults import Faults, errors_in, refuse_errors, warn_of_errors
from tankyard.league.report.figures import DIGITS, extent, interval, span
from tankyard.league.statistics import Floats, half_width, share, spread_of_mean
from tankyard.settings import Rules, check_range, check_room
from tankyard.tables import table

_SHARED_PARTS = {"PERCENT_SCORE": "total", "SURVIVAL_FIRSTS": "firsts", "SURVIVAL_SCORE": "survival"}
_BOUNDS = dict.fromkeys(_SHARED_PARTS, (0.0, 100.0)) | {"BULLET_DAMAGE": (0.0, math.inf)}
_LEAST_DAMAGE_IN_A_DEFEAT = 25  # of a tank's 100 energy; below that, it mostly ran itself down


@dataclass(frozen=True)
class Line:
    """One of a challenge's battles, over all the times that it was played."""

    opponents: list[str]
    score: float
    low: float | None
    high: float | None
    worst_battle: str


@dataclass(frozen=True)
class Group:
    name: str
    score: float
    low: float | None
    high: float | None
    lines: list[Line]


@dataclass(frozen=True, repr=False)
class ChallengeResult:
    challenge: str
    robot: str
    scoring: str
    score: float
    """The mean of the groups' means."""
    low: float | None
    high: float | None
    """The ends of a 95% interval."""
    groups: list[Group]
    conduct: Faults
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
        def row(name: str, figures: Line | Group | ChallengeResult, battle: str = "") -> list[str]:
            return [name, f"{figures.score:.2f}", span(figures.low, figures.high), battle]

        rows = [["Opponents", "Score", "95% interval", "Worst battle"]]
        for group in self.groups:
            heading = group.name or "Others" * (len(self.groups) > 1)
            rows += [row(heading, group)] * bool(heading)
            rows += [
                row("  " * bool(heading) + ", ".join(each.opponents), each, each.worst_battle) for each in group.lines
            ]
        rows.append(row("Overall", self))
        played = extent(self.battles, self.rounds, self.rules, self.seed)
        summary = f"{self.robot} in {self.challenge}, by {self.scoring}: {played}"
        return "\n\n".join([*self.conduct.notes(self.robot), f"{table(rows, [0])}\n{summary}"])


def figure(scoring: str, outcome: Outcome, rounds: int) -> float:
    """The first side's figure for one battle."""
    own, *others = outcome.sides
    if part := _SHARED_PARTS.get(scoring):
        return float(share(getattr(own, part), [getattr(other, part) for other in others]).mean())
    if scoring == "BULLET_DAMAGE":
        return own.bullet_damage / rounds
    unhurt = 100 - sum(other.bullet_damage for other in others) / (len(others) * rounds)
    # A crash leaves no energy to shoot away, and any round that it lost may have been lost so.
    return min(unhurt, 100 * own.firsts / rounds) if errors_in(own) or own.forfeits else unhurt


def challenge(
    file: str | os.PathLike[str] | Challenge,
    robot: Enterable,
    *,
    battles: int = 10,
    allow_errors: bool = False,
    **options: Unpack[Options],
) -> ChallengeResult:
    """Play each line of a `.rrc` file or a `Challenge` `battles` times. Every robot gets the same seeds.

    The robot's error or forfeit raises `RobotError`, unless `allow_errors`. An opponent's gives a warning.
    Opponents are looked up beside the file too. `options` are those of `tankyard.league.league.League`.
    """
    wanted, path = (file, None) if isinstance(file, Challenge) else (read_challenge(file), Path(file))
    lines = [line for group in wanted.groups.values() for line in group]
    check_range("The number of battles", battles, 1, MAX_BATTLES // len(lines), whole=True)
    with League(**options) as league:
        terms = league.terms(wanted.rules, wanted.rounds)
        lineups = _enter(league, terms, lines, path)
        challenger = league.gather_one(robot, terms)
        check_room(terms.rules, max(sum(len(each.members) for each in (challenger, *line)) for line in lineups))
        fixtures = [
            fixture(terms, (challenger, *opponents), battle_seed(league.seed, opponents, number))
            for number in range(battles)
            for opponents in lineups
        ]
        conduct, outcomes = Faults(), []
        others: dict[str, Faults] = defaultdict(Faults)
        with closing(league.play(fixtures)) as played:
            for each, outcome in zip(fixtures, played, strict=True):
                outcomes.append(outcome)
                if not allow_errors:
                    refuse_errors(each, outcome, 0)
                for side, player in enumerate(each.players):
                    (others[player.name] if side else conduct).add(player, outcome.sides[side])
    for name, other in others.items():
        warn_of_errors(name, other)
    if wanted.scoring not in _BOUNDS and not conduct.error_count:
        _warn_of_self_harm(challenger, outcomes, terms.rounds)
    figures = np.array([figure(wanted.scoring, outcome, terms.rounds) for outcome in outcomes]).reshape(battles, -1).T
    bounds = _BOUNDS.get(wanted.scoring, (-math.inf, 100.0))
    seeds = [each.seed for each in fixtures[: len(lines)]]
    tanks = [sum(len(each.members) for each in line) if wanted.scoring == "BULLET_DAMAGE" else 1 for line in lineups]

    def estimate(among: Sequence[int], weights: Floats) -> tuple[float, float | None, float | None]:
        score = round(float(weights @ figures[among].mean(axis=1)), DIGITS)
        scale = max(tanks[line] for line in among)  # each enemy tank is another 100 points of damage to be done
        width = _half_width(figures[among] / scale, weights, [seeds[line] for line in among], terms.rounds)
        return score, *interval(score, scale * width, *bounds)

    numbers, groups, weights = iter(range(len(lines))), [], np.zeros(len(lines))
    for name, group in wanted.groups.items():
        own = list(itertools.islice(numbers, len(group)))
        weights[own] = 1 / (len(own) * len(wanted.groups))
        rows = [
            Line(
                [opponent.name for opponent in lineups[line]],
                *estimate([line], np.ones(1)),
                worst_battle=fixtures[figures[line].argmin() * len(lines) + line].id,
            )
            for line in own
        ]
        groups.append(Group(name, *estimate(own, np.full(len(own), 1 / len(own))), lines=rows))
    return ChallengeResult(
        wanted.name,
        challenger.name,
        wanted.scoring,
        *estimate(range(len(lines)), weights),
        groups=groups,
        conduct=conduct,
        battles=len(fixtures),
        seed=league.seed,
        rounds=terms.rounds,
        rules=terms.rules,
        played=league.played,
    )


def _enter(
    league: League, terms: Terms, lines: Sequence[Sequence[Enterable]], named_in: Path | None
) -> list[list[Player]]:
    """Each line's opponents. A score without one of them would mean something else, so all must load."""
    found: dict[str | int, list[Player]] = {}
    faults = []
    for entrant in itertools.chain(*lines):
        if _key(entrant) not in found:
            try:
                found[_key(entrant)], unreadable = league.gather([entrant], named_in=named_in)
                faults += [each.error for each in unreadable]
            except RobotLoadError as error:
                found[_key(entrant)] = []
                faults.append(str(error))
    everyone = list(itertools.chain(*found.values()))
    if faults := faults or [each.error for each in league.try_out(everyone, terms)[1]]:
        raise RobotLoadError("\n".join(dict.fromkeys(faults)))
    return [[player for entrant in line for player in found[_key(entrant)]] for line in lines]


def _key(entrant: Enterable) -> str | int:
    return entrant if isinstance(entrant, str) else id(entrant)


def _half_width(figures: Floats, weights: Floats, seeds: Sequence[int], rounds: int) -> float:
    """For the weighted mean of the rows' means. Rows with one seed are the same battles, and no further evidence."""
    if (battles := figures.shape[1]) == 1:
        return math.nan
    samples = np.unique(seeds, return_inverse=True)[1]
    merged_weights = np.bincount(samples, weights).astype(float)
    merged = np.zeros((len(merged_weights), battles))
    np.add.at(merged, samples, figures * (weights / merged_weights[samples])[:, None])
    spread = spread_of_mean(merged_weights, merged.var(axis=1, ddof=1), battles)
    return float(half_width(*spread, merged_weights.max() / battles, rounds))


def _warn_of_self_harm(challenger: Player, outcomes: Sequence[Outcome], rounds: int) -> None:
    """RoboRunner's figure counts only bullets, so a robot that disables itself looks hard to hit."""
    lost = sum(rounds - outcome.sides[0].firsts for outcome in outcomes)
    damage = sum(other.bullet_damage for outcome in outcomes for other in outcome.sides[1:])
    if damage < _LEAST_DAMAGE_IN_A_DEFEAT * lost:
        warnings.warn(
            f"{challenger.name} lost most of its energy to other things than bullets, such as its own shots or walls, "
            "and this scoring counts only bullets. Stop it firing or hitting walls, or score by PERCENT_SCORE.",
            TankyardWarning,
            stacklevel=3,
        )
