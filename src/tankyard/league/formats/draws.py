"""Who meets whom in melees and in a knockout. Robots are numbered from 0."""

from collections.abc import Iterable, Sequence

import numpy as np

from tankyard.league.statistics import Floats, Ints


def melee_groups(
    count: int, size: int, meetings: int, seed: int, earlier: Iterable[Sequence[int]] = ()
) -> tuple[list[list[int]], list[list[int]]]:
    """Groups of `size` in which every pair meets at least `meetings` times, and as evenly as a greedy choice can.

    Returns those of the `earlier` groups that help, and the new ones.
    """
    met = np.zeros((count, count), dtype=np.int64)
    np.fill_diagonal(met, meetings)
    kept: list[list[int]] = []
    drawn: list[list[int]] = []
    for group in earlier:
        if met[np.ix_(group, group)].min() < meetings:
            met[np.ix_(group, group)] += 1
            kept.append(list(group))
    for level in range(1, meetings + 1):  # level by level, so that asking for more meetings only adds groups
        lacking, appearances = (met < level).sum(axis=1), met.diagonal() - meetings
        while lacking.any():
            chance = np.random.RandomState([seed % 2**32, seed >> 32, len(kept) + len(drawn)])
            group = _next_group(met, level, lacking, appearances + chance.random_sample(count), size)
            lacking[group] -= (met[np.ix_(group, group)] == level - 1).sum(axis=1)
            met[np.ix_(group, group)] += 1
            appearances[group] += 1
            drawn.append(group)
    return kept, drawn


def _next_group(met: Ints, level: int, lacking: Ints, use: Floats, size: int) -> list[int]:
    """Start with the robot that lacks most meetings, and keep adding the one that has met the group least."""
    tie_break = (use - use.min()) / (np.ptp(use) + 1)
    group = [int(np.argmax(lacking - tie_break))]
    cost = tie_break.copy()
    while len(group) < size:
        with_last = met[group[-1]]
        cost += np.where(with_last < level, -size, with_last - level)
        cost[group[-1]] = np.inf
        group.append(int(cost.argmin()))
    return sorted(group)


def bracket_order(count: int) -> list[int | None]:
    """The seeds from top to bottom, so that the best meet last. The best have the byes, which are None."""
    order = [0]
    while len(order) < count:
        order = [seed for better in order for seed in (better, 2 * len(order) - 1 - better)]
    return [seed if seed < count else None for seed in order]
