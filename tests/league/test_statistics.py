import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

from tankyard.league.formats.course import Course
from tankyard.league.formats.draws import bracket_order, melee_groups
from tankyard.league.players import Player
from tankyard.league.statistics import (
    SequentialTest,
    anytime_factor,
    battle_means,
    bradley_terry,
    first_smart_seasons,
    mean_and_half_width,
    measure,
    next_smart_battles,
    share,
    student_factor,
)

approx = pytest.approx


def duels(*rows, rounds=35):
    """Each row is two robots and their totals."""
    table = np.array(rows)
    return measure(int(table[:, :2].max()) + 1, table[:, :2].astype(int), table[:, 2:].astype(float), rounds)


def test_a_pairs_score():
    assert share([300, 0, 0, 5], [100, 0, 9, 0]).tolist() == [75, 50, 0, 100]


def test_worked_standings():
    # 0 scores 75 and 55 against 1, and 50 and 50 against 2. 1 scores 20, 30 and 40 against 2.
    found = duels(
        (0, 1, 300, 100), (1, 0, 900, 1100), (0, 2, 0, 0), (0, 2, 7, 7), (1, 2, 2, 8), (1, 2, 30, 70), (2, 1, 6, 4)
    )
    assert found.pairs[0, 1:].tolist() == approx([65, 50])  # a mean of battles, not of their points
    assert found.aps.tolist() == approx([57.5, 32.5, 60])  # each opponent counts once, however often it was met
    assert found.pwin.tolist() == [50, 0, 50]  # exactly 50 is no win
    # For 0, a standard error of sqrt(200 / 2) / 2 = 5 with 1 degree of freedom, for which the table gives 12.706.
    # The heaviest battle counts for a quarter, so 1 - 0.025 ** 0.25 = 60.2% of battles may be 25 points off unseen.
    assert found.aps_half_width[0] == approx(math.hypot(63.53, 15.06), abs=0.01)
    # For 2, sqrt(100 / 3) / 2 with 2 degrees: 4.303.
    assert found.aps_half_width[2] == approx(math.hypot(12.42, 15.06), abs=0.01)


def test_with_many_battles_the_interval_is_nearly_students():
    scores = np.random.default_rng(1).normal(60, 5, 100)
    found = duels(*((0, 1, score, 100 - score) for score in scores))
    students = stats.ttest_1samp(scores, 50).confidence_interval().high - scores.mean()
    assert students <= found.aps_half_width[0] <= 1.01 * students


def test_a_melee_is_scored_as_all_of_its_pairs():
    found = measure(3, np.array([[0, 1, 2]]), np.array([[600.0, 200.0, 200.0]]), 35)
    assert found.aps.tolist() == approx([75, 37.5, 37.5])
    assert np.isnan(found.aps_half_width).all()


@pytest.mark.parametrize("battles", [1, 3])
def test_a_bare_knockout_gives_no_intervals(battles):
    assert np.isnan(duels(*[(0, 1, 6, 4), (2, 3, 7, 3), (0, 2, 8, 2)] * battles).aps_half_width).all()


def test_bradley_terry_recovers_odds_that_agree():
    wins = np.array([[0, 20, 40], [10, 0, 20], [10, 10, 0]], dtype=float)  # strengths of 4, 2 and 1
    strengths = np.exp(bradley_terry(wins, prior=1e-7))
    assert (strengths / strengths[2]).tolist() == approx([4, 2, 1])


def test_odds_of_ten_to_one_are_400_points():
    rating = duels(*[(0, 1, 2, 1)] * 10_000, *[(0, 1, 1, 2)] * 1000).rating
    assert rating.tolist() == approx([1700, 1300], abs=0.1)


@given(st.lists(st.tuples(st.integers(0, 5000), st.integers(0, 5000)), min_size=12, max_size=12), st.randoms())
def test_standings_hold_together_in_any_order(totals, chance):
    rows = [(*pair, *two) for pair, two in zip(itertools.cycle(itertools.combinations(range(4), 2)), totals)]
    found = duels(*rows)
    chance.shuffle(rows)
    turned = duels(*((b, a, theirs, ours) for a, b, ours, theirs in rows))
    assert found.aps.mean() == approx(50)
    assert found.rating.mean() == approx(1500)
    for name in "aps", "aps_half_width", "pwin", "rating":
        assert getattr(turned, name) == approx(getattr(found, name), abs=1e-5)


@pytest.mark.parametrize(("robots", "battles", "most"), [(3, 10, 0.97), (14, 3, 0.975), (14, 10, 0.97), (8, 1, 1)])
def test_duel_intervals_cover_the_true_aps(robots, battles, most):
    chance = np.random.default_rng(1)
    skill, quirks = chance.normal(0, 0.7, robots), chance.normal(0, 0.1, (robots, robots))
    true_scores = 100 / (1 + np.exp(skill - skill[:, None] + quirks - quirks.T))
    who = np.array(list(itertools.combinations(range(robots), 2)) * battles)
    noise = chance.uniform(1, 6, (robots, robots))[*who.T]
    truth, hits = (true_scores.sum(axis=1) - 50) / (robots - 1), []
    for _ in range(3000 // robots):
        scores = chance.normal(true_scores[*who.T], noise)
        found = measure(robots, who, np.c_[scores, 100 - scores], 35)
        hits.append(abs(found.aps - truth) <= found.aps_half_width)
    assert 0.935 <= np.mean(hits) <= most


@pytest.mark.parametrize(("meetings", "most"), [(3, 0.998), (10, 0.97)])
def test_melee_intervals_allow_for_pairs_that_share_a_battle(meetings, most):
    chance = np.random.default_rng(1)
    who, skill = np.array(melee_groups(20, 10, meetings, seed=1)[1]), chance.normal(0, 0.4, 20)
    runs = [measure(20, who, np.exp(chance.normal(skill[who], 0.12)), 35) for _ in range(300)]
    aps = np.array([run.aps for run in runs])
    assert 0.935 <= np.mean(abs(aps - aps.mean(axis=0)) <= [run.aps_half_width for run in runs]) <= most


def short_battles(chance, skill, who, rounds):
    """A round's winner takes most of its points, and a robot without skill never scores."""
    form = skill[who] * chance.exponential(1, (rounds, *who.shape))
    damage = chance.uniform(0, 40, form.shape) * (form > 0)
    return (damage + 140 * (form == form.max(axis=-1, keepdims=True))).sum(axis=0)


@pytest.mark.parametrize("rounds", [1, 2, 10])
@pytest.mark.parametrize(
    ("skill", "size", "battles"),
    [
        *((skill, 2, battles) for skill in ([1, 1], [12, 1], [1, 1, 0]) for battles in (2, 3, 20)),
        ([1, 1, 0, 0, 0, 0], 2, 1),
        ([9, 1, 1], 3, 3),
        ([9, 3, 1, 1, 0], 3, 2),
    ],
)
def test_intervals_cover_in_tiny_fields_and_short_battles(skill, size, battles, rounds):
    chance, skill = np.random.default_rng(1), np.array(skill)
    who = np.array(melee_groups(len(skill), size, battles, seed=1)[1])
    endless = np.tile(who, (20_000 // len(who), 1))
    truth = measure(len(skill), endless, short_battles(chance, skill, endless, rounds), rounds).aps
    runs = [measure(len(skill), who, short_battles(chance, skill, who, rounds), rounds) for _ in range(400)]
    missed = np.mean([abs(run.aps - truth) > run.aps_half_width for run in runs], axis=0)
    assert np.isfinite(runs[0].aps_half_width).any()
    assert missed.max() <= 0.075  # 5%, and about twice this simulation's own error


def test_two_like_robots_and_a_sitter_get_no_interval_from_single_battles():
    assert np.isnan(duels((0, 1, 79, 21), (0, 2, 9, 0), (1, 2, 9, 0), rounds=2).aps_half_width).all()


def test_battles_that_agree_by_luck_do_not_pin_the_score():
    # Clopper and Pearson's exact interval for 10 wins out of 10 starts at 69.15%.
    assert duels(*[(0, 1, 180, 0)] * 10, rounds=1).aps_half_width == approx([30.85, 30.85], abs=0.01)


def test_the_sequential_bound_is_where_the_bayes_factor_reaches_20():
    passes, prior_passes = 12, 3
    t, spread = anytime_factor(passes, passes - 1, prior_passes), math.sqrt(passes / prior_passes)
    mixed, _ = integrate.quad(
        lambda shift: stats.nct.pdf(t, passes - 1, shift) * stats.norm.pdf(shift, 0, spread), -9, 15
    )
    assert mixed / stats.t.pdf(t, passes - 1) == approx(20, rel=1e-4)


def decide(draw, opponents, margin, rounds=35):
    test = SequentialTest(opponents, margin, rounds)
    while test.verdict == "undecided":
        test.add(draw())
    return test


@pytest.mark.parametrize(("opponents", "margin"), [(1, 2.5), (5, 1), (60, 0.4)])
def test_equal_robots_are_called_different_at_most_5_percent_of_the_time(opponents, margin):
    chance = np.random.default_rng(2)
    noise = chance.uniform(1, 8, opponents)
    tests = [decide(lambda: chance.normal(0, noise), opponents, margin) for _ in range(300)]
    assert np.mean([test.verdict != "same" for test in tests]) <= 0.05


def test_a_real_change_is_found_and_covered():
    chance = np.random.default_rng(3)
    tests = [decide(lambda: chance.normal(0.3, 3, 50), 50, 0.25) for _ in range(200)]
    assert np.mean([test.verdict == "better" for test in tests]) >= 0.95
    assert np.mean([abs(test.difference - 0.3) <= test.half_width for test in tests]) >= 0.95


def test_a_change_that_shows_in_few_battles_is_not_passed_as_the_same():
    chance = np.random.default_rng(4)
    tests = [decide(lambda: -12.0 * (chance.random(1) < 0.1), 1, 1.0) for _ in range(200)]
    assert np.mean([test.verdict == "worse" for test in tests]) >= 0.95


@pytest.mark.parametrize("upsets", [0, 0.1, 0.5])
def test_comparisons_of_single_rounds_cover_wherever_they_stop(upsets):
    chance = np.random.default_rng(5)
    tests = [decide(lambda: np.array([100.0 * (chance.random() < upsets), 0]), 2, 8, rounds=1) for _ in range(100)]
    assert np.mean([abs(test.difference - 50 * upsets) <= test.half_width for test in tests]) >= 0.95
    assert np.mean([abs(test.means[0] - 100 * upsets) <= test.half_width_against(slice(1)) for test in tests]) >= 0.95


def meetings_of(count, groups):
    met = np.zeros((count, count), dtype=int)
    for group in groups:
        met[np.ix_(group, group)] += 1
    return met


@given(st.integers(2, 30), st.integers(2, 10), st.integers(1, 3), st.integers(0, 2**64 - 1))
def test_melees_bring_every_pair_together(count, size, meetings, seed):
    size = min(size, count)
    _, groups = melee_groups(count, size, meetings, seed)
    assert all(len(set(group)) == size for group in groups)
    assert meetings_of(count, groups).min() >= meetings
    assert melee_groups(count, size, meetings, seed, groups) == (groups, [])


def test_melees_are_balanced_and_few():
    _, groups = melee_groups(30, 10, 10, seed=1)
    met = meetings_of(30, groups)
    assert len(groups) <= 1.15 * 10 * math.comb(30, 2) / math.comb(10, 2)
    assert np.ptp(met.diagonal()) <= 3
    assert met[np.triu_indices(30, 1)].max() <= 15


def test_a_bracket_keeps_the_best_apart_and_gives_them_the_byes():
    assert bracket_order(8) == [0, 7, 3, 4, 1, 6, 2, 5]
    assert bracket_order(5) == [0, None, 3, 4, 1, None, 2, None]


def test_students_factor_is_scipys():
    freedom = np.append(np.geomspace(1, 2_000_000, 500), np.nan)
    assert student_factor(freedom) == pytest.approx(stats.t.ppf(0.975, freedom), rel=1e-8, nan_ok=True)
    assert student_factor(2.5) == pytest.approx(stats.t.ppf(0.975, 2.5), rel=1e-12)


def melee_verdict(chance, opponents, size, lead, margin):
    """The course deals the melees. A version's luck in one is shared by all its pairs there: the hard case."""
    players = [(Player("", "", (), False, "", str(number)),) for number in range(opponents)]
    course = Course(None, int(chance.integers(2**32)), players, size)
    test, skill = SequentialTest(len(course.line_ups(0)), margin, 35), np.linspace(-0.6, 0.6, opponents)
    while test.verdict == "undecided":
        who = np.array([[int(each.identity) for each in group] for group in course.line_ups(test.passes)])
        new, old = (
            share(np.exp(chance.normal(own, 0.15, (len(who), 1))), np.exp(chance.normal(skill[who], 0.15)))
            for own in (lead, 0)
        )
        test.add(battle_means(who, (new - old)[..., None])[1][:, 0])
    return test.verdict


@pytest.mark.parametrize(("opponents", "size"), [(9, 10), (13, 10), (30, 10)])
def test_in_melees_equal_robots_are_called_different_at_most_5_percent_of_the_time(opponents, size):
    chance = np.random.default_rng(6)
    assert np.mean([melee_verdict(chance, opponents, size, 0, 4) != "same" for _ in range(100)]) <= 0.05
    assert [melee_verdict(chance, opponents, size, 0.25, 2) for _ in range(10)] == ["better"] * 10


def test_smart_seasons_narrow_the_interval_and_still_cover():
    chance, weights = np.random.default_rng(7), np.full(8, 1 / 8)
    noise = np.array([0.5] * 6 + [8, 12])

    def draw(counts):
        return [50 + spread * (chance.gamma(4, 0.5, count) - 2) for spread, count in zip(noise, counts, strict=True)]

    def smart():
        samples = draw([first_smart_seasons(16)] * 8)
        more = next_smart_battles(samples, weights, [1] * 8, 128 - sum(map(len, samples)))
        samples = list(map(np.concatenate, zip(samples, draw(more), strict=True)))
        assert sum(map(len, samples)) == 128
        return mean_and_half_width(samples, weights, 35)

    means, widths = np.transpose([smart() for _ in range(200)])
    assert np.mean(abs(means - 50) <= widths) >= 0.935
    assert widths.mean() < 0.9 * np.mean([mean_and_half_width(draw([16] * 8), weights, 35)[1] for _ in range(50)])
