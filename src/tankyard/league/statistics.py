"""The arithmetic of standings and comparisons. It knows no robots, processes or files."""

import functools
import heapq
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Verdict = Literal["better", "worse", "same", "undecided"]

ALPHA = 0.05
_ELO_PER_LOGIT = 400 / math.log(10)
_MEAN_RATING = 1500
_LEAST_PASSES = 3
_LEAST_UNSEEN_DIFFERENCE = 10.0  # points
_LEAST_FREEDOM_WITHOUT_REPEATS = 3
_LEAST_SMART_SEASONS = 3
_UNEVEN_WIDENING = 1.1  # by simulation: where counts follow the variances seen, those tend to be too low
_POOLED_BATTLES = 3  # how much the other samples' variance counts in a sample's, so that a quiet start starves none


def plain_share(own: Any, other: Any) -> Any:
    """A pair's score: 100·A/(A+B), or 50 when both are 0. For two numbers, it is far quicker than NumPy."""
    is_blank = own + other == 0
    return 100 * ((own + 0.5 * is_blank) / (own + other + is_blank))


def share(own: ArrayLike, other: ArrayLike) -> Floats:
    return np.asarray(plain_share(np.asarray(own, float), np.asarray(other, float)))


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


def _unseen_swing(battles: ArrayLike, rounds: int) -> Floats:
    """How many points a battle may lie from all of those played, with no sign of it in their variance.

    That is one round that goes the other way. Among very few battles it is more, as their rounds may go together.
    """
    return np.asarray(100 / np.clip(np.square(battles) / 4, 1, rounds))


@functools.cache
def _gauss_points() -> tuple[Floats, Floats]:
    return np.polynomial.legendre.leggauss(24)


def student_factor(freedom: ArrayLike) -> Floats:
    """How many standard errors a 95% interval takes, by Student's t with 1 or more degrees of freedom.

    With t = √freedom · sinh(u), the density of u is smooth, as cosh(u) ** -freedom, so a few points integrate it.
    """
    freedom = np.asarray(freedom, dtype=float)
    lgamma = np.vectorize(math.lgamma, otypes=[float])
    area = (1 - ALPHA) / 2 * math.sqrt(math.pi) * np.exp(lgamma(freedom / 2) - lgamma((freedom + 1) / 2))
    points, weights = _gauss_points()
    end = np.zeros_like(freedom)
    for _ in range(10):  # Newton's method
        density = np.cosh(np.multiply.outer((points + 1) / 2, end)) ** -freedom
        end += (area - end / 2 * np.tensordot(weights, density, 1)) * np.cosh(end) ** freedom
    return np.asarray(np.sqrt(freedom) * np.sinh(end))


def half_width(variance: ArrayLike, freedom: ArrayLike, weight: ArrayLike, rounds: int) -> Floats:
    """Of a 95% interval for a mean of scores from 0 to 100, in which no battle has more than `weight`.

    Student's alone is too narrow whenever an upset has not happened yet, so it is widened by those that are due.
    """
    unseen_rate = 1 - np.power(ALPHA / 2, weight)  # the exact bound for what has never happened
    unseen = unseen_rate * _unseen_swing(np.divide(1, weight), rounds)
    return np.asarray(np.hypot(student_factor(freedom) * np.sqrt(variance), unseen))


def mean_and_half_width(samples: Sequence[Floats], weights: Floats, rounds: int) -> tuple[float, float]:
    """For a weighted mean of independent samples' means. The width is NaN if any has only one value."""
    counts = np.array([len(sample) for sample in samples])
    mean = float(weights @ [sample.mean() for sample in samples])
    if counts.min() == 1:
        return mean, math.nan
    spread = spread_of_mean(weights, np.array([sample.var(ddof=1) for sample in samples]), counts)
    widening = _UNEVEN_WIDENING if np.ptp(counts) else 1.0
    return mean, widening * float(half_width(*spread, (weights / counts).max(), rounds))


def first_smart_seasons(seasons: int) -> int:
    """How many battles every sample gets, before any gets more."""
    return min(seasons, max(_LEAST_SMART_SEASONS, math.ceil(0.4 * seasons)))


def next_smart_battles(samples: Sequence[Floats], weights: Floats, costs: Sequence[int], left: int) -> list[int]:
    """How many more values to draw of each sample, so that the weighted mean's variance falls most.

    Each value has its sample's cost, and together they cost what is `left`. They are chosen all at once: choosing
    again and again would stop each sample where it looked calm, and bias its mean.
    """
    more, counts = [0] * len(samples), np.array([len(sample) for sample in samples])
    if left <= 0:
        return more
    squares = np.array([sample.var() * len(sample) for sample in samples])
    pooled = squares.sum() / (counts - 1).sum() or 1.0
    doubts = (weights**2 * (squares + _POOLED_BATTLES * pooled) / (counts - 1 + _POOLED_BATTLES)).tolist()

    def offer(number: int) -> tuple[float, int]:
        count = int(counts[number]) + more[number]
        return -round(doubts[number] / (count * (count + 1)), 12), number

    offers = sorted(map(offer, range(len(samples))))
    while offers:
        if costs[number := heapq.heappop(offers)[1]] <= left:
            more[number] += 1
            left -= costs[number]
            heapq.heappush(offers, offer(number))
    return more


def battle_means(who: Ints, values: Floats) -> tuple[Floats, Floats]:
    """`values[battle, seat]` are figures against the opponent `who[battle, seat]`. Each opponent is met at least once.

    Returns their means for each opponent, and for each battle its part of the mean of those, times the battles.
    """
    meetings = np.bincount(who.ravel())
    weighted = values / meetings[who][..., None]
    by_opponent = np.zeros((len(meetings), values.shape[-1]))
    np.add.at(by_opponent, who, weighted)
    return by_opponent, weighted.sum(axis=1) * (len(who) / len(meetings))


@dataclass(frozen=True)
class Measures:
    """For each robot. A figure that the battles cannot give is NaN."""

    pairs: Floats
    """Its mean score against each other."""
    aps: Floats
    aps_half_width: Floats
    pwin: Floats
    rating: Floats


def measure(count: int, who: Ints, totals: Floats, rounds: int) -> Measures:
    """Each row of `who` lists the robots in a battle, and the same row of `totals` their scores."""
    size = who.shape[1]
    own, other = np.nonzero(~np.eye(size, dtype=bool))
    cells, scores = who[:, own] * count + who[:, other], share(totals[:, own], totals[:, other])

    def by_pair(values: Floats) -> Floats:
        return np.bincount(cells.ravel(), values.ravel(), count * count).reshape(count, count).astype(float)

    meetings = by_pair(np.ones_like(scores))
    met, divisor = meetings > 0, np.maximum(meetings, 1)
    means, weights = by_pair(scores) / divisor, met / met.sum(axis=1, keepdims=True)
    has_repeats = meetings[met].min() > 1
    if size == 2 and has_repeats:
        variances = by_pair((scores - means.ravel()[cells]) ** 2) / np.maximum(meetings - 1, 1)
        variance, freedom = spread_of_mean(weights, variances, meetings)
        heaviest = (weights / divisor).max(axis=1)
    else:
        # A pair is predicted from its robots' other scores alone, or a small field's noise would explain itself.
        apart = (means.sum(axis=1, keepdims=True) - means) / np.maximum(met.sum(axis=1, keepdims=True) - 1, 1)
        surprises = scores - share(apart * (100 - apart.T), apart.T * (100 - apart)).ravel()[cells]
        variance, freedom, heaviest = _spread_by_battle(count, who, (weights / divisor).ravel()[cells], surprises)
        if not has_repeats:
            freedom[freedom.round(6) < _LEAST_FREEDOM_WITHOUT_REPEATS] = np.nan
    if met.sum() < count * (count - 1):  # a bare knockout: only the lucky play on, so their scores flatter them
        freedom[:] = np.nan
    strengths = bradley_terry(by_pair(0.5 + 0.5 * np.sign(totals[:, own] - totals[:, other])))
    return Measures(
        pairs=np.where(met, means, np.nan),
        aps=(weights * means).sum(axis=1),
        aps_half_width=half_width(variance, freedom, heaviest, rounds),
        pwin=100 * (weights * (means.round(9) > 50)).sum(axis=1),
        rating=_MEAN_RATING + _ELO_PER_LOGIT * (strengths - strengths.mean()),
    )


def _spread_by_battle(count: int, who: Ints, weights: Floats, surprises: Floats) -> tuple[Floats, Floats, Floats]:
    """The variance of each APS where pairs give no independent repeats: they met once, or share their battles.

    Each battle then counts once, by how far the robot's scores lay from what was predicted.
    Also returns the degrees of freedom, and the weight of each robot's heaviest battle.
    """
    robots = who.ravel()
    weight, surprise = (each.reshape(len(robots), -1).sum(axis=1) for each in (weights, weights * surprises))
    surprise -= weight * np.bincount(robots, surprise, count)[robots]
    variance = np.bincount(robots, surprise**2 / np.maximum(1 - weight, 1e-9), count).astype(float)
    freedom = 1 / np.bincount(robots, weight**2, count) - 1
    heaviest = np.zeros(count)
    np.maximum.at(heaviest, robots, weight)
    return variance, np.where(freedom > 1e-6, freedom, np.nan), heaviest


def anytime_factor(passes: int, freedom: float, prior_passes: float) -> float:
    """How many standard errors to allow, so that 95% of runs hold the true value at every look, however many.

    It is where the Bayes factor of a t test, with a normal prior worth `prior_passes`, reaches 1 / `ALPHA`.
    """
    shrink = prior_passes / (prior_passes + passes)
    bound = (ALPHA**2 * shrink) ** (-1 / (freedom + 1))
    return math.sqrt(freedom * (bound - 1) / (1 - shrink * bound)) if shrink * bound < 1 else math.inf


class SequentialTest:
    """Whether paired differences average above 0, below it, or within `margin` of it. Look after every pass."""

    def __init__(self, opponents: int, margin: float, rounds: int) -> None:
        self._margin, self._rounds = margin, rounds
        self.passes = 0
        self.means, self._squares = np.zeros(opponents), np.zeros(opponents)
        self._half_width: float | None = None

    def add(self, differences: Floats) -> None:
        """One difference for each opponent."""
        self.passes += 1
        surprise = differences - self.means
        self.means += surprise / self.passes
        self._squares += surprise * (differences - self.means)
        self._half_width = None

    @property
    def half_width(self) -> float:
        if self._half_width is None:
            self._half_width = self.half_width_against(slice(None))
        return self._half_width

    def half_width_against(self, opponents: slice) -> float:
        """Of the 95% interval for the mean difference against these. It holds whenever the test is stopped."""
        if self.passes < _LEAST_PASSES:
            return math.inf
        variances = self._squares[opponents] / (self.passes - 1)
        count, battles = len(variances), len(variances) * self.passes
        variance, freedom = spread_of_mean(np.full(count, 1 / count), variances, self.passes)
        # A change may show in only a few battles. Until many have agreed, allow for one more that would not.
        unseen = max(_LEAST_UNSEEN_DIFFERENCE, float(_unseen_swing(battles, self._rounds)))
        error = math.sqrt(variance + (unseen / battles) ** 2)
        return error * anytime_factor(self.passes, float(freedom), max(1, 10 / len(self.means)))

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
