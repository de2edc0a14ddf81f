"""How long a robot's turns took, and where that time went."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from tankyard.tables import table

_FUNCTIONS_SHOWN, _MOST_FUNCTIONS = 15, 2000
_NEAR_THE_ALLOWANCE = 0.2
_SURELY_SEEN = 0.002
OUR_CODE = "(tankyard's calls and events)"


@dataclass(frozen=True)
class TurnTimes:
    """In seconds, over the turns that have a tick's allowance."""

    turns: int
    mean: float
    worst: float
    worst_round: int
    """From 1."""
    worst_tick: int
    allowance: float | None
    is_sampled: bool
    """Quick turns were only sampled, so the mean is an estimate, and a worst below 2 ms may not be the very worst."""

    @property
    def is_notable(self) -> bool:
        return self.allowance is not None and self.worst >= _NEAR_THE_ALLOWANCE * self.allowance

    def __str__(self) -> str:
        allowed = "with no limit" if self.allowance is None else f"of {1000 * self.allowance:g} ms allowed"
        worst = f"{1000 * self.worst:.2f} ms (round {self.worst_round}, tick {self.worst_tick})"
        worst += " among those sampled" * (self.is_sampled and self.worst < _SURELY_SEEN)
        return f"{'about ' * self.is_sampled}{1000 * self.mean:.3f} ms a turn, at worst {worst}, {allowed}"


@dataclass
class FunctionTime:
    function: str
    file: str
    line: int
    calls: int = 0
    """It and `line` are 0 for a Java method."""
    own: float = 0.0
    """Seconds in the function itself, and in the built-in functions that it calls."""
    total: float = 0.0
    """With all that it calls."""


class TimeRecord:
    """One robot's, as its rounds end."""

    def __init__(self) -> None:
        self._turns = self._nanoseconds = 0
        self._worst = 0, 0, 0
        self._functions: dict[tuple[str, str, int], FunctionTime] = {}

    def add_round(self, number: int, turns: int, nanoseconds: int, worst: int, worst_tick: int) -> None:
        self._turns += turns
        self._nanoseconds += nanoseconds
        if worst > self._worst[0]:
            self._worst = worst, number, worst_tick

    def add_profile(self, rows: Iterable[tuple[str, str, int, int, int, int]], tidy: Callable[[str], str]) -> None:
        for name, file, line, calls, own, total in rows:
            key = name or OUR_CODE, tidy(file), line
            if key in self._functions or len(self._functions) < _MOST_FUNCTIONS:
                function = self._functions.setdefault(key, FunctionTime(*key))
                function.calls += calls
                function.own += own / 1e9
                function.total += total / 1e9

    def times(self, allowance: float | None, *, is_sampled: bool) -> TurnTimes | None:
        worst, round_number, tick = self._worst
        mean = self._nanoseconds / self._turns if self._turns else worst
        return (
            TurnTimes(self._turns, mean / 1e9, worst / 1e9, round_number, tick, allowance, is_sampled)
            if worst
            else None
        )

    def profile(self) -> list[FunctionTime]:
        """The most time of its own first."""
        return sorted(self._functions.values(), key=lambda each: -each.own)


def profile_table(functions: list[FunctionTime]) -> str:
    everything = sum(each.own for each in functions) or 1
    rows = [["Own", "With callees", "Calls", "µs a call", "Function", "Where"]]
    rows += [
        [
            *(f"{each.own / everything:.1%}", f"{each.total / everything:.1%}"),
            *((f"{each.calls:,}", f"{1e6 * each.total / each.calls:,.1f}") if each.calls else ("", "")),
            *(each.function, os.path.basename(each.file) + f", line {each.line}" * bool(each.line)),  # noqa: PTH119
        ]
        for each in functions[:_FUNCTIONS_SHOWN]
        if each.total >= everything / 1000
    ]
    return table(rows, [4, 5])
