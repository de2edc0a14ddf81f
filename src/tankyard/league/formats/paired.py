"""The figures of a comparison, season by season."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tankyard.league.fixtures import Played
from tankyard.league.formats.course import Course, Season
from tankyard.league.formats.history import Estimate
from tankyard.league.report.figures import DIGITS, interval
from tankyard.league.statistics import Floats, SequentialTest, battle_means, mean_and_half_width, share

FIGURES = "aps", "survival", "damage", "enemy_damage"


class SeasonFigures(NamedTuple):
    """Of one version. The last axis is `FIGURES`."""

    by_opponent: Floats
    by_battle: Floats
    """Their mean is that of `by_opponent`."""
    battle_with: list[int]
    """For each opponent, the place of a battle that it was in."""


class Scorer:
    def __init__(self, course: Course) -> None:
        self._rounds = course.terms.rounds
        self._numbers = {opponent.identity: number for number, (opponent,) in enumerate(course.lines)}

    def figures(self, season: Played) -> SeasonFigures:
        who = np.array([[self._numbers[player.identity] for player in each.players[1:]] for each, _ in season])
        parts = np.array(
            [[(side.total, side.survival, side.bullet_damage) for side in each.sides] for _, each in season]
        )
        own, others = np.broadcast_arrays(parts[:, :1], parts[:, 1:])
        shares = share(own[..., :2], others[..., :2])
        values = np.concatenate([shares, own[..., 2:] / self._rounds, others[..., 2:] / self._rounds], axis=-1)
        battle_with = np.unique(who, return_index=True)[1] // who.shape[1]
        return SeasonFigures(*battle_means(who, values), battle_with.tolist())

    def judge(self, seasons: list[Season]) -> tuple[int, Estimate] | None:
        """A version's APS over its whole seasons."""
        played = [[(each, outcome) for each, outcome in season if outcome] for season in seasons]
        if not (whole := [own for own, season in zip(played, seasons, strict=True) if len(own) == len(season)]):
            return None
        scores = np.array([self.figures(season).by_battle[:, 0] for season in whole]).T
        mean, width = mean_and_half_width(list(scores), np.full(len(scores), 1 / len(scores)), self._rounds)
        return scores.size, (round(mean, DIGITS), *interval(mean, width, 0.0, 100.0))


class PairedFigures:
    """Opponents in one melee share its luck, so the overall tests count each battle once, and not each opponent."""

    def __init__(self, course: Course, margin: float) -> None:
        self._scorer = Scorer(course)
        opponents, battles, rounds = len(course.lines), len(course.line_ups(0)), course.terms.rounds
        self.overall = [SequentialTest(battles, margin, rounds) for _ in FIGURES]
        self.by_opponent = [SequentialTest(opponents, margin, rounds) for _ in FIGURES]
        self._sums = np.zeros((2, opponents, len(FIGURES)))
        self.worst = [(math.inf, "", "")] * opponents
        """For each opponent, the lowest difference in APS, and the ids of the new and the old version's battle."""

    def add(self, new_season: Played, old_season: Played) -> None:
        new, old = self._scorer.figures(new_season), self._scorer.figures(old_season)
        self._sums += new.by_opponent, old.by_opponent
        differences = new.by_opponent - old.by_opponent
        for tests, values in (self.overall, new.by_battle - old.by_battle), (self.by_opponent, differences):
            for test, column in zip(tests, values.T, strict=True):
                test.add(column)
        for number, (difference, place) in enumerate(zip(differences[:, 0].tolist(), new.battle_with, strict=True)):
            self.worst[number] = min(self.worst[number], (difference, new_season[place][0].id, old_season[place][0].id))

    def changes(self, opponent: int | None = None) -> Sequence[tuple[float, float, float, float | None, float | None]]:
        """For each figure: the new, the old, their difference and its interval. Overall, or against one opponent."""
        tests, among = (
            (self.overall, slice(None)) if opponent is None else (self.by_opponent, slice(opponent, opponent + 1))
        )
        means = (self._sums[:, among].mean(axis=1) / tests[0].passes).T.tolist()
        bounds = 100.0, 100.0, math.inf, math.inf
        return [
            (
                *(round(new, DIGITS), round(old, DIGITS), round(new - old, DIGITS) + 0.0),
                *interval(new - old, test.half_width_against(among), -bound, bound),
            )
            for (new, old), test, bound in zip(means, tests, bounds, strict=True)
        ]
