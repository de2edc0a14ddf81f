"""How often `compare` is wrong and how long it takes, and what `challenge --smart` gains, by seeded simulation.

The product's own statistics judge battles whose scores are drawn by lot. No robot plays.
"""

import numpy as np

from tankyard.league.formats.course import Course
from tankyard.league.players import Player
from tankyard.league.statistics import (
    SequentialTest,
    battle_means,
    first_smart_seasons,
    mean_and_half_width,
    next_smart_battles,
    share,
)

ROUNDS = 35
chance = np.random.default_rng(20)


def duels(opponents, margin, lead=0.0):
    """The difference between the versions' scores on one seed swings by 5 points."""
    test = SequentialTest(opponents, margin, ROUNDS)
    while test.verdict == "undecided":
        test.add(chance.normal(lead, 5, opponents))
    return test.verdict, 2 * opponents * test.passes


def melees(opponents, margin):
    """Each robot's total swings by 15%, so a version's luck is shared by all its pairs in a melee."""
    lines = [(Player("", "", (), False, "", str(number)),) for number in range(opponents)]
    course, skill = Course(None, int(chance.integers(2**32)), lines, 10), np.linspace(-0.6, 0.6, opponents)
    test = SequentialTest(count := len(course.line_ups(0)), margin, ROUNDS)
    while test.verdict == "undecided":
        who = np.array([[int(each.identity) for each in group] for group in course.line_ups(test.passes)])
        new, old = (share(chance.lognormal(0, 0.15, (count, 1)), chance.lognormal(skill[who], 0.15)) for _ in range(2))
        test.add(battle_means(who, (new - old)[..., None])[1][:, 0])
    return test.verdict, 2 * count * test.passes


def show(title, right, runs):
    wrong, battles = np.mean([verdict != right for verdict, _ in runs]), np.median([count for _, count in runs])
    print(f"| {title} | {len(runs):,} | {wrong:.1%} | {battles:,.0f} |", flush=True)


def challenge(smart, seasons=16, swings=(1, 1, 1, 1, 1, 1, 8, 12)):
    """The error of the overall score, and its interval's half width."""
    lines, weights = len(swings), np.full(len(swings), 1 / len(swings))
    samples = [chance.normal(50, swing, first_smart_seasons(seasons) if smart else seasons) for swing in swings]
    while left := seasons * lines - sum(map(len, samples)):
        more = next_smart_battles(samples, weights, [1] * lines, left)
        samples = [np.append(done, chance.normal(50, *how)) for done, *how in zip(samples, swings, more, strict=True)]
    mean, half_width = mean_and_half_width(samples, weights, ROUNDS)
    return abs(mean - 50), half_width


if __name__ == "__main__":
    print("| Versions | Comparisons | Wrong verdicts | Battles, median |\n| --- | --- | --- | --- |")
    show("Equal, in duels with 10 opponents", "same", [duels(10, 1) for _ in range(1000)])
    show("The same, with a margin of 0.3", "same", [duels(10, 0.3) for _ in range(200)])
    show("One is 2 points better", "better", [duels(10, 1, lead=2) for _ in range(1000)])
    for opponents in 9, 13, 30:
        show(f"Equal, in melees among {opponents}, margin 2", "same", [melees(opponents, 2) for _ in range(400)])
    for smart in False, True:
        errors, widths = np.transpose([challenge(smart) for _ in range(500)])
        print(
            f"{'--smart' if smart else 'Even seasons'}: ±{widths.mean():.2f}, holding {np.mean(errors <= widths):.1%}"
        )
