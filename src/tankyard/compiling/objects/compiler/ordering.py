"""Compiled in place of `min`, `max`, `sorted` and `next`. Ties go as they do in Python."""

from collections.abc import Callable
from typing import Any, TypeVar

Pairs = list[tuple[Any, Any]]
"""Each item's key, with the item."""
F = TypeVar("F", bound=Callable[..., Any])


def _known_as(name: str) -> Callable[[F], F]:
    """To the author, if it is refused."""

    def rename(function: F) -> F:
        function.__name__ = name
        return function

    return rename


@_known_as("min")
def least(pairs: Pairs) -> Any:
    if len(pairs) == 0:
        raise ValueError("min() arg is an empty sequence")
    best = pairs[0]
    for pair in pairs:
        if pair[0] < best[0]:
            best = pair
    return best[1]


@_known_as("max")
def greatest(pairs: Pairs) -> Any:
    if len(pairs) == 0:
        raise ValueError("max() arg is an empty sequence")
    best = pairs[0]
    for pair in pairs:
        if pair[0] > best[0]:
            best = pair
    return best[1]


@_known_as("min")
def least_or(pairs: Pairs, default: Any) -> Any:
    return least(pairs) if len(pairs) else default


@_known_as("max")
def greatest_or(pairs: Pairs, default: Any) -> Any:
    return greatest(pairs) if len(pairs) else default


@_known_as("next")
def first(items: list[Any]) -> Any:
    if len(items) == 0:
        raise StopIteration
    return items[0]


@_known_as("next")
def first_or(items: list[Any], default: Any) -> Any:
    return items[0] if len(items) else default


@_known_as("sorted")
def in_order(pairs: Pairs, reverse: bool = False) -> list[Any]:
    """A merge sort. Numba's own sort does not keep the order of ties, and takes seconds to compile."""
    merged, width = pairs.copy(), 1
    while width < len(pairs):
        for start in range(0, len(pairs), 2 * width):
            left, middle, end = start, min(start + width, len(pairs)), min(start + 2 * width, len(pairs))
            right = middle
            for place in range(start, end):
                takes_right = left == middle
                if left < middle and right < end:
                    takes_right = pairs[left][0] < pairs[right][0] if reverse else pairs[right][0] < pairs[left][0]
                merged[place] = pairs[right if takes_right else left]
                left, right = (left, right + 1) if takes_right else (left + 1, right)
        pairs, merged, width = merged, pairs, 2 * width
    return [pair[1] for pair in pairs]


@_known_as("sort")
def refill(items: list[Any], new: list[Any]) -> None:
    for place in range(len(new)):
        items[place] = new[place]
