"""Shortening names so that each keeps what tells it from the others."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import count

_GAP = "…"
_START, _LONGEST_WORD, _LONGEST_ENDING = 3, 14, 5  # letters
_WORD = re.compile(r"\(\d+\)|[A-Z]+(?![^\W\d_A-Z])\d*|[^\W\d_][^\W\d_A-Z]*\d*|\d+")


def shortened(names: Iterable[str], length: int) -> dict[str, str]:
    """Each name to at most `length` characters, 8 or more. Names that differ still differ."""
    return short_forms(names, [length])[0]


def short_forms(names: Iterable[str], lengths: Iterable[int]) -> list[dict[str, str]]:
    """What `shortened` gives for each of these lengths."""
    forks = _forks(list(dict.fromkeys(names)))
    orders = {name: _by_worth(name, places) for name, places in forks.items()}
    return [_told_apart({name: _cut(name, orders[name], most) for name in orders}, most) for most in lengths]


def _forks(names: list[str]) -> dict[str, list[int]]:
    """For each name, the places at which it parts from the others that begin as it does."""
    forks: dict[str, list[int]] = {name: [] for name in names}
    groups = [(names, 0)] if len(names) > 1 else []
    while groups:
        group, place = groups.pop()
        branches = defaultdict(list)
        for name in group:
            branches[name[place : place + 1]].append(name)
        for name in group if len(branches) > 1 else ():
            forks[name].append(min(place, len(name) - 1))
        groups += [(branch, place + 1) for branch in branches.values() if len(branch) > 1]
    return forks


def _by_worth(name: str, forks: list[int]) -> list[range]:
    """Stretches of a name, those most worth keeping first."""
    words = [range(*word.span()) for word in _WORD.finditer(name)]
    letters = [range(fork, fork + 1) for fork in reversed(forks)]
    parting = [(fork, word) for fork in reversed(forks) for word in words if word.start <= fork <= word.stop]
    parting = [(fork, word) for fork, word in parting if fork in word or not name[fork].isalnum()]
    telling = [word for _, word in parting if len(word) <= _LONGEST_WORD]
    beginnings = [range(fork, min(fork + _START, word.stop)) for fork, word in parting[:1]]
    ending = [word for word in words[-1:] if len(word) <= _LONGEST_ENDING]
    return [*letters, *telling[:1], *beginnings, range(_START), *telling[1:], *words[:1], *ending]


def _cut(name: str, stretches: list[range], length: int) -> str:
    if len(name) <= length:
        return name
    kept = {-1, len(name)}

    def keep(places: Iterable[int]) -> bool:
        more = kept.union(places)
        gaps = sum(place + 1 not in more for place in more) - 1
        if fits := len(more) - 2 + gaps <= length:
            kept.update(more)
        return fits

    for stretch in stretches:
        keep(stretch)
    for place in range(len(name)):
        if place not in kept and not keep([place]):
            break
    # A gap of one character saves nothing.
    return "".join(
        letter if place in kept or {place - 1, place + 1} <= kept else _GAP * (place - 1 in kept)
        for place, letter in enumerate(name)
    )


def _told_apart(forms: dict[str, str], length: int) -> dict[str, str]:
    """Number those that came out alike, which takes more differences than there is room for."""
    counts, numbers = Counter(forms.values()), count(1)
    taken = set(counts)
    for name, form in forms.items():
        while counts[form] > 1 and form != name and forms[name] in taken:
            mark = f"{_GAP}#{next(numbers)}"
            forms[name] = form[: length - len(mark)].rstrip(_GAP) + mark
        taken.add(forms[name])
    return forms
