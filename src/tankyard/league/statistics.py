"""The arithmetic of standings and comparisons. It knows no robots, processes or files."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Verdict = Literal["better", "worse", "same", "undecided"]

ALPHA = 0.05
_ELO_PER_LOGIT = 400 / math.log(10)
_MEAN_RATING = 1500
_LEAST_PASSES = 3
_UNSEEN_DIFFERENCE = 10.0  # points


def share(own: ArrayLike, other: ArrayLike) -> Floats:
    """A pair's score: 100·A/(A+B), or 50 when both are 0."""
    both = np.add(own, other, dtype=float)
    return np.asarray(100 * np.divide(own, both, out=np.full_like(both, 0.5), where=both != 0))


def bradley_terry(wins: Floats, prior: float = 1.0) -> Floats:
    """The likeliest log-strengths, if `i` beat `j` `wins[i, j]` times.

    Each also has `prior` drawn games against a strength of 0, so that an unbeaten robot's is finite.
    """
    games, strengths = wins + wins.T, np.zeros(len(wins))
    for _ in range(100):  # Newton's method
        odds, against_prior = _logistic(strengths[:, None] - strengths), _logistic(strengths)
        slope = (wins - games * odds).sum(axis=1) + prior * (0.5 - against_prior)
        weights = games * odds * (1 - odds)
        curvature = np.diag(weights.sum(axis=1) + prior * against_prior * (1 - against_prior)) - weights
        step = np.linalg.solve(curvature, slope)
        longest = np.abs(step).max()
        strengths += step / max(1.0, longest / 2)
        if longest < 1e-9:
            break
    return strengths


def _logistic(logits: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(logits / 2)


def spread_of_mean(weights: Floats, variances: Floats, counts: ArrayLike) -> tuple[Floats, Floats]:
    """The variance of a weighted sum of samples' means, and its degrees of freedom, by Welch and Satterthwaite.

    The samples lie along the last axis. Each with any weight has at least two values.
    """
    counts = np.maximum(counts, 2)
    parts = weights**2 * variances / counts
    variance, unsteadiness = parts.sum(axis=-1), (parts**2 / (counts - 1)).sum(axis=-1)
    pooled = np.array(((counts - 1) * (weights > 0)).sum(axis=-1), dtype=float)
    return variance, np.divide(variance**2, unsteadiness, out=pooled, where=unsteadiness > 0)


def half_width(variance: ArrayLike, freedom: ArrayLike) -> Floats:
    """Of Student's 95% interval."""
    from scipy.special import stdtrit

    return np.asarray(stdtrit(freedom, 1 - ALPHA / 2) * np.sqrt(variance))


@dataclass(frozen=True)
class Measures:
    """For each robot. A figure that the battles cannot give is NaN."""

    pairs: Floats
    """Its mean score against each other."""
    aps: Floats
    aps_half_width: Floats
    pwin: Floats
    rating: Floats


def measure(count: int, who: Ints, totals: Floats) -> Measures:
    """Each row of `who` lists the robots in a battle, and the same row of `totals` their scores."""
    size = who.shape[1]
    own, other = np.nonzero(~np.eye(size, dtype=bool))
    cells, scores = who[:, own] * count + who[:, other], share(totals[:, own], totals[:, other])

    def by_pair(values: Floats) -> Floats:
        return np.bincount(cells.ravel(), values.ravel(), count * count).reshape(count, count).astype(float)

    meetings = by_pair(np.ones_like(scores))
    met, divisor = meetings > 0, np.maximum(meetings, 1)
    means, weights = by_pair(scores) / divisor, met / met.sum(axis=1, keepdims=True)
    if size == 2 and meetings[met].min() > 1:
        variances = by_pair((scores - means.ravel()[cells]) ** 2) / np.maximum(meetings - 1, 1)
        variance, freedom = spread_of_mean(weights, variances, meetings)
    else:
        strengths = bradley_terry(means / 100, prior=0.01)
        surprises = scores - 100 * _logistic(strengths[who[:, own]] - strengths[who[:, other]])
        variance, freedom = _spread_by_battle(count, who, (weights / divisor).ravel()[cells], surprises)
        if size == 2 and len(who) < count:  # a bare knockout: the strengths explain every score, noise and all
            freedom[:] = np.nan
    strengths = bradley_terry(by_pair(0.5 + 0.5 * np.sign(totals[:, own] - totals[:, other])))
    return Measures(
        pairs=np.where(met, means, np.nan),
        aps=(weights * means).sum(axis=1),
        aps_half_width=half_width(variance, freedom),
        pwin=100 * (weights * (means.round(9) > 50)).sum(axis=1),
        rating=_MEAN_RATING + _ELO_PER_LOGIT * (strengths - strengths.mean()),
    )


def _spread_by_battle(count: int, who: Ints, weights: Floats, surprises: Floats) -> tuple[Floats, Floats]:
    """The variance of each APS where pairs give no independent repeats: they met once, or share their battles.

    Each battle then counts once, by how far the robot's scores lay from what everyone's strengths predict.
    """
    robots = who.ravel()
    weight, surprise = (each.reshape(len(robots), -1).sum(axis=1) for each in (weights, weights * surprises))
    surprise -= weight * np.bincount(robots, surprise, count)[robots]
    variance = np.bincount(robots, surprise**2 / np.maximum(1 - weight, 1e-9), count).astype(float)
    freedom = 1 / np.bincount(robots, weight**2, count) - 1
    return variance, np.where(freedom > 1e-6, freedom, np.nan)


def anytime_factor(passes: int, freedom: float, prior_passes: float) -> float:
    """How many standard errors to allow, so that 95% of runs hold the true value at every look, however many.

    It is where the Bayes factor of a t test, with a normal prior worth `prior_passes`, reaches 1 / `ALPHA`.
    """
    shrink = prior_passes / (prior_passes + passes)
    bound = (ALPHA**2 * shrink) ** (-1 / (freedom + 1))
    return math.sqrt(freedom * (bound - 1) / (1 - shrink * bound)) if shrink * bound < 1 else math.inf


class SequentialTest:
    """Whether paired differences average above 0, below it, or within `margin` of it. Look after every pass."""

    def __init__(self, opponents: int, margin: float) -> None:
        self._margin = margin
        self.passes = 0
        self.means, self._squares = np.zeros(opponents), np.zeros(opponents)
        self.half_width = math.inf

    def add(self, differences: Floats) -> None:
        """One difference for each opponent."""
        self.passes += 1
        surprise = differences - self.means
        self.means += surprise / self.passes
        self._squares += surprise * (differences - self.means)
        if self.passes >= _LEAST_PASSES:
            opponents = len(self.means)
            variance, freedom = spread_of_mean(np.full(opponents, 1 / opponents), self.variances, self.passes)
            # A change may show in only a few battles. Until many have agreed, allow for one more that would not.
            error = math.sqrt(variance + (_UNSEEN_DIFFERENCE / (opponents * self.passes)) ** 2)
            self.half_width = error * anytime_factor(self.passes, float(freedom), max(1, 10 / opponents))

    @property
    def variances(self) -> Floats:
        return self._squares / max(self.passes - 1, 1)

    @property
    def difference(self) -> float:
        return float(self.means.mean())

    @property
    def verdict(self) -> Verdict:
        if abs(self.difference) > self.half_width:
            return "better" if self.difference > 0 else "worse"
        return "same" if abs(self.difference) + self.half_width < self._margin else "undecided"

    def passes_needed(self) -> float:
        """A guess at how many it will take in all."""
        if math.isinf(self.half_width):
            return self.passes + _LEAST_PASSES
        wanted = max(abs(self.difference), self._margin - abs(self.difference))
        return self.passes * (self.half_width / wanted) ** 2
