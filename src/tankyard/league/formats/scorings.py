"""A challenge's figures: of one battle, and of many."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from tankyard.league.fixtures import Fixture, Outcome
from tankyard.league.formats.course import Season
from tankyard.league.formats.history import Estimate
from tankyard.league.report.faults import errors_in
from tankyard.league.report.figures import DIGITS, interval
from tankyard.league.statistics import Floats, mean_and_half_width, plain_share

_SHARED_PARTS = {"PERCENT_SCORE": "total", "SURVIVAL_FIRSTS": "firsts", "SURVIVAL_SCORE": "survival"}
_BOUNDS = dict.fromkeys(_SHARED_PARTS, (0.0, 100.0)) | {"BULLET_DAMAGE": (0.0, math.inf)}
LineBattles = list[tuple[Fixture, Outcome]]


def figure(scoring: str, outcome: Outcome, rounds: int) -> float:
    """The first side's figure for one battle."""
    own, *others = outcome.sides
    if part := _SHARED_PARTS.get(scoring):
        return math.fsum([plain_share(getattr(own, part), getattr(other, part)) for other in others]) / len(others)
    if scoring == "BULLET_DAMAGE":
        return own.bullet_damage / rounds
    charged = own.unshot_energy if scoring == "STRICT_MOVEMENT" else 0.0
    unhurt = 100 - (sum(other.bullet_damage for other in others) + charged) / (len(others) * rounds)
    # A crash leaves no energy to shoot away, and any round that it lost may have been lost so.
    return min(unhurt, 100 * own.firsts / rounds) if errors_in(own) or own.forfeits else unhurt


def samples_of(seeds: Sequence[int]) -> list[list[int]]:
    """The lines, by their first battles' seeds. Lines with one seed have one luck, and are no further evidence."""
    samples = defaultdict(list)
    for line, seed in enumerate(seeds):
        samples[seed].append(line)
    return list(samples.values())


def by_line(seasons: Sequence[Season], lines: int) -> list[LineBattles]:
    """The stored battles. Lines of one sample keep only the seasons that they all have."""
    battles: list[LineBattles] = [[] for _ in range(lines)]
    for season in seasons:
        lacking = {each.seed for each, outcome in season if not outcome}
        for own, (each, outcome) in zip(battles, season, strict=True):
            if outcome and each.seed not in lacking:
                own.append((each, outcome))
    return battles


class Scoresheet:
    """Lines may have different numbers of battles, or none."""

    def __init__(self, scoring: str, rounds: int, group_sizes: Sequence[int], tanks: Sequence[int]) -> None:
        """`tanks` has the number of enemy tanks in each line."""
        self._scoring, self._rounds, self._tanks = scoring, rounds, tanks
        ends = np.cumsum(group_sizes).tolist()
        self.groups = [range(end - size, end) for size, end in zip(group_sizes, ends, strict=True)]
        self.battles: list[LineBattles] = [[] for _ in tanks]
        self.figures: list[list[float]] = [[] for _ in tanks]

    def add(self, line: int, battle: Fixture, outcome: Outcome) -> None:
        self.battles[line].append((battle, outcome))
        self.figures[line].append(figure(self._scoring, outcome, self._rounds))

    def anew(self, scoring: str | None = None, battles: Sequence[LineBattles] | None = None) -> "Scoresheet":
        """With another scoring, or other battles."""
        sheet = Scoresheet(scoring or self._scoring, self._rounds, list(map(len, self.groups)), self._tanks)
        for line, own in enumerate(self.battles if battles is None else battles):
            for each in own:
                sheet.add(line, *each)
        return sheet

    def judge(self, seasons: list[Season]) -> tuple[int, Estimate] | None:
        """The score of another version, if it has played every line."""
        battles = by_line(seasons, len(self.battles))
        return (sum(map(len, battles)), self.anew(battles=battles).overall()) if all(battles) else None

    def overall(self) -> Estimate:
        return self.estimate(self.groups)

    def samples(self, groups: Sequence[Sequence[int]]) -> tuple[list[list[int]], list[Floats], Floats]:
        """The independent samples in a mean of these groups' means: their lines, their figures and their weights."""
        played = list(filter(None, ([line for line in group if self.figures[line]] for group in groups)))
        weight = {line: 1 / (len(group) * len(played)) for group in played for line in group}
        lines = list(weight)
        samples = [[lines[at] for at in each] for each in samples_of([self.battles[line][0][0].seed for line in lines])]
        shares = [[weight[line] for line in sample] for sample in samples]
        figures = [
            np.average([self.figures[line] for line in sample], axis=0, weights=own)
            for sample, own in zip(samples, shares, strict=True)
        ]
        return samples, figures, np.array(list(map(sum, shares)))

    def estimate(self, groups: Sequence[Sequence[int]]) -> Estimate:
        """The mean of these groups' means, over the lines that have been played. At least one has."""
        samples, figures, weights = self.samples(groups)
        # Each enemy tank is another 100 points of damage to be done.
        scale = max(self._tanks[each[0]] for each in samples) if self._scoring == "BULLET_DAMAGE" else 1
        mean, width = mean_and_half_width([each / scale for each in figures], weights, self._rounds)
        bounds = _BOUNDS.get(self._scoring, (-math.inf, 100.0))
        return round(scale * mean, DIGITS), *interval(scale * mean, scale * width, *bounds)
