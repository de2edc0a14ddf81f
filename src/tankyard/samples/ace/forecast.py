"""Which guess factor a wave will end at, going by the waves before it. The gun and the movement each have a forecaster.

A forecast blends several opinions, and learns through the battle how far to trust each. The first three are fixed:
anywhere, straight at the target, and where it is heading. Each other is a view of a log, in which the waves that were
most like this one count for most.
"""

import math
from collections.abc import Mapping

import numpy as np

from tankyard.samples.ace.features import FEATURES
from tankyard.samples.ace.geometry import clamp
from tankyard.samples.ace.wavefront import Span, Wave

BINS, WIDEST = 200, 1.25  # a forecast is a chance for each bin, from this guess factor behind to as far ahead
FIXED_OPINIONS = 3
FIXED_BLUR = 0.03
STEPS = 100  # a log has each feature in hundredths, since reading the memory is most of a search's cost
TOO_UNLIKE = 8.0  # a wave that is this much further off than the nearest would count for nothing


def bin_at(factor: float) -> float:
    return clamp((factor + WIDEST) / (2 * WIDEST) * BINS, 0.0, BINS - 1e-9)


def chance_in(totals: np.ndarray, span: Span) -> float:
    """The part of a forecast that lies in a span."""
    if span.high <= span.low:
        return 0.0
    low, high = bin_at(span.low), bin_at(span.high)
    first, last = int(low), int(high)
    below = totals[first] + (low - first) * (totals[first + 1] - totals[first])
    return float(totals[last] + (high - last) * (totals[last + 1] - totals[last]) - below)


class Log:
    """Past waves, oldest first. When it is full, the older half is forgotten."""

    def __init__(self, size: int) -> None:
        self.features = np.zeros((FEATURES, size), np.int8)
        self.bins = np.zeros(size, np.uint8)  # of each one's guess factor
        self.count = 0

    def add(self, wave: Wave, factor: float) -> None:
        if self.count == len(self.bins):
            self.count //= 2
            for row in range(self.count):
                self.bins[row] = self.bins[self.count + row]
                for feature in range(FEATURES):
                    self.features[feature, row] = self.features[feature, self.count + row]
        for feature in range(FEATURES):
            self.features[feature, self.count] = round(clamp(wave.features[feature] * STEPS, -127.0, 127.0))
        self.bins[self.count] = int(bin_at(factor))
        self.count += 1


class View:
    """One way to find a wave's nearest neighbours in a log, with a weight for each feature."""

    def __init__(self, log: Log, weights: Mapping[int, float], trust: float, blur: float, ageing: float) -> None:
        """With an `ageing` of 1, a wave that is twice as old counts for half as much."""
        self.log = log
        self.trust = trust
        self.blur = blur
        self.weights = np.array([weights.get(feature, 0) / STEPS for feature in range(FEATURES)], np.float32)
        self.age_costs = ageing * np.log(np.arange(len(log.bins), 0, -1, dtype=np.float32))  # oldest first
        self.distances = np.zeros(len(log.bins), np.float32)

    def vote(self, wave: Wave, depth: int, bins: np.ndarray) -> None:
        """Add the guess factors of the newest `depth` waves to the bins."""
        count = min(self.log.count, depth)
        first, distances = self.log.count - count, self.distances[:count]
        age_costs = self.age_costs[len(self.age_costs) - count :]
        for row in range(min(len(distances), len(age_costs))):
            distances[row] = age_costs[row]
        for feature in range(FEATURES):
            if self.weights[feature]:
                value = np.float32(wave.features[feature] * STEPS)
                add_gaps(distances, self.log.features[feature][first:], value, self.weights[feature])
        nearest = math.inf
        for row in range(len(distances) - 1, -1, -1):  # the newest tend to be nearest, so most others are passed over
            further = float(distances[row]) - nearest
            if further < TOO_UNLIKE:
                if further < 0:
                    scale(bins, math.exp(further))
                    nearest, further = float(distances[row]), 0.0
                bins[self.log.bins[first + row]] += math.exp(-further)


def add_gaps(distances: np.ndarray, column: np.ndarray, value: np.float32, weight: np.float32) -> None:
    """No index can be out of range here, so the compiled loop checks none, and takes several rows at once."""
    for row in range(min(len(distances), len(column))):
        distances[row] += weight * abs(np.float32(column[row]) - value)


def scale(bins: np.ndarray, factor: float) -> None:
    for index in range(len(bins)):
        bins[index] *= factor


def blur(bins: np.ndarray, width: float) -> None:
    """Spread each bin's votes to both sides, and make them add up to 1."""
    kept = math.exp(-2 * WIDEST / BINS / width)
    bins[0] += 1e-12
    for index in range(1, BINS):
        bins[index] += kept * bins[index - 1] + 1e-12
    total = bins[BINS - 1]
    for index in range(BINS - 2, -1, -1):
        bins[index] += kept * bins[index + 1]
        total += bins[index]
    scale(bins, 1 / total)


class Forecaster:
    def __init__(self, fixed_trust: list[float], views: list[View], learning_rate: float) -> None:
        self.views = views
        self.trust = np.array(fixed_trust + [view.trust for view in views])
        self.trust /= self.trust.sum()
        self.learning_rate = learning_rate

    def consult(self, wave: Wave, depth: int) -> None:
        """Give a wave its opinions."""
        wave.opinions = np.zeros(len(self.trust) * BINS)
        wave.opinions[BINS + int(bin_at(0.0))] = 1.0
        wave.opinions[2 * BINS + int(bin_at(wave.linear_factor))] = 1.0
        for index in range(len(self.trust)):
            bins, width = wave.opinions[index * BINS : (index + 1) * BINS], FIXED_BLUR
            if index >= FIXED_OPINIONS:
                view = self.views[index - FIXED_OPINIONS]
                view.vote(wave, depth, bins)
                width = view.blur
            blur(bins, width)

    def blend(self, wave: Wave, possible: np.ndarray) -> None:
        """Give a wave its chances, of which only the `possible` part of each bin counts."""
        wave.chances = np.zeros(BINS + 1)
        for index in range(BINS):
            chance = 0.0
            for opinion in range(len(self.trust)):
                chance += self.trust[opinion] * wave.opinions[opinion * BINS + index]
            wave.chances[index + 1] = wave.chances[index] + chance * possible[index]

    def learn(self, wave: Wave, outcome: np.ndarray) -> None:
        """Trust those opinions more that gave more to the bins in which the wave may have ended."""
        count = len(self.trust)
        given, blended = np.zeros(count), 1e-9
        for opinion in range(count):
            for index in range(BINS):
                given[opinion] += wave.opinions[opinion * BINS + index] * outcome[index]
            blended += self.trust[opinion] * given[opinion]
        total = 0.0
        for opinion in range(count):
            gain = min(given[opinion] / blended - 1, 5.0)
            self.trust[opinion] = max(self.trust[opinion] * math.exp(self.learning_rate * gain), 0.001)
            total += self.trust[opinion]
        for opinion in range(count):
            self.trust[opinion] /= total


def shade(bins: np.ndarray, span: Span, amount: float) -> None:
    """Add to each bin the amount, times the part of it that is in the span. Bins stay between 0 and 1."""
    low, high = bin_at(span.low), bin_at(span.high)
    for index in range(int(low), int(high) + 1):
        bins[index] = clamp(bins[index] + amount * max(min(high, index + 1.0) - max(low, float(index)), 0.0), 0.0, 1.0)
