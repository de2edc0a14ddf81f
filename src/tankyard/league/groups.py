"""Which battles go to a worker together: those of the same robots, which it can play as one batch."""

import heapq
import itertools
import math
from collections import Counter, deque
from collections.abc import Sequence

from tankyard.league.fixtures import Fixture
from tankyard.league.players import Player
from tankyard.protocol.batch import MOST_BATTLES

_LineUp = frozenset[Player]
_BLOCK = 24  # robots. Two blocks meet before any others do, so their processes can all stay warm


class Groups:
    """If the caller `may_stop` at any fixture, they run only a little ahead of the fixtures' order."""

    def __init__(self, fixtures: Sequence[Fixture], *, may_stop: bool) -> None:
        self._may_stop, self._left = may_stop, len(fixtures)
        self._places = {each.key: place for place, each in enumerate(fixtures if may_stop else _in_blocks(fixtures))}
        self._waiting: dict[_LineUp, deque[Fixture]] = {}
        for each in fixtures:
            self._waiting.setdefault(_line_up(each), deque()).append(each)
        self._firsts: list[tuple[int, _LineUp]] = []
        for line_up in self._waiting:
            self._note_first(line_up)
        self._taken: Counter[_LineUp] = Counter()

    def __bool__(self) -> bool:
        return self._left > 0

    def take(self, workers: int) -> list[Fixture]:
        """Toward the end they are smaller, so that every worker has some."""
        while True:
            place, line_up = heapq.heappop(self._firsts)
            if (waiting := self._waiting[line_up]) and place == self._places[waiting[0].key]:
                break
        most = min(MOST_BATTLES, math.ceil(self._left / workers))
        if self._may_stop:
            most = min(most, max(2, self._taken[line_up] // 3))
        size = math.ceil(len(waiting) / math.ceil(len(waiting) / most))  # so that the last is no remnant
        group = [waiting.popleft() for _ in range(size)]
        self._taken[line_up] += len(group)
        self._left -= len(group)
        self._note_first(line_up)
        return group

    def put_back(self, unplayed: Sequence[Fixture]) -> None:
        if unplayed:
            line_up = _line_up(unplayed[0])
            self._waiting[line_up].extendleft(reversed(unplayed))
            self._taken[line_up] -= len(unplayed)
            self._left += len(unplayed)
            self._note_first(line_up)

    def _note_first(self, line_up: _LineUp) -> None:
        if waiting := self._waiting[line_up]:
            heapq.heappush(self._firsts, (self._places[waiting[0].key], line_up))


def _line_up(fixture: Fixture) -> _LineUp:
    """Mixing line-ups is slower: each further process costs more in the processor's caches than it saves."""
    return frozenset(fixture.players)


def _in_blocks(fixtures: Sequence[Fixture]) -> list[Fixture]:
    players = dict.fromkeys(itertools.chain.from_iterable(each.players for each in fixtures))
    blocks: dict[Player, int] = {player: number // _BLOCK for number, player in enumerate(players)}
    return sorted(fixtures, key=lambda each: sorted(map(blocks.__getitem__, each.players)) * (len(each.players) == 2))
