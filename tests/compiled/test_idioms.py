"""Python as competitors write it means the same when it is compiled."""

import textwrap

import pytest

from tankyard import Battle, RobotLoadError

START = """\
import math
from dataclasses import dataclass, field
import numpy as np
from tankyard import CompiledRobot
POWERS = (1, 1.5, 3)
@dataclass
class Wave:
    speed: float
    number: int = 0
    hits: list[float] = field(default_factory=list)
@dataclass
class Table:
    counts: np.ndarray[tuple[int, int], np.dtype[np.int64]]
class Mine(CompiledRobot):
    waves: list[Wave] = [Wave(speed, number, [0.5]) for number, speed in enumerate([2.0, 1.0, 2.0, 3.0, 1.0])]
    done: list[Wave] = []
    target: Wave | None = Wave(5.0)
    place: tuple[float, float] | None = (1.0, 2.0)
    row: int | None = 1
    values: list[float] = []
    counts = np.ones((2, 2), np.int64)
    grid = np.arange(4.0).reshape(2, 2)
    def renew(self):
        self.target = None
        self.target = Wave(7.0, 7, [7.0])
        return 0
    def swap(self, wave):
        self.renew()
        return wave.number
    def on_status(self, event):
        if self.time == 0:
"""
IDIOMS = {
    "self.done.append(self.target); print(self.done.index(self.target), self.target in self.waves)": "0 False",
    "print(self.place[1], self.grid[self.row, self.row], 1.5 in [1, 2])": "2.0 3.0 False",
    "print(min(self.waves, key=lambda w: w.speed).number, max(self.values, default=-1.0))": "1 -1.0",
    "self.waves.sort(key=lambda w: w.speed, reverse=True); print([w.number for w in self.waves])": "[3, 0, 2, 1, 4]",
    "print(next((6 // n for n in (5, 3, 0) if 6 % n == 0), 0), [n for n in reversed(range(1, 8, 3))])": "2 [7, 4, 1]",
    "print([power / 2 for power in POWERS], POWERS[self.time + 1])": "[0.5, 0.75, 1.5] 1.5",
    "self.values = [0] * 2; self.values[1] += 0.5; print(self.values[1])": "0.5",
    "found: list[float] = []; print(len(found), Wave(1.0).hits, Wave(1.0, 1, []).hits)": "0 [] []",
    "print(Table(self.counts).counts[1, 1], self.grid[1] @ self.grid[1], np.linalg.norm(self.grid[0]))": "1 13.0 1.0",
    "print(self.name[1:3] + chr(65), math.remainder(7.0, 2), math.remainder(5.0, 2))": "inA -1.0 1.0",
    # What a field held must outlast its replacement, though most such references are not counted.
    "self.target = Wave(1.0, 1, [1.0]); print(self.target.hits[self.renew()])": "1.0",
    "self.target = Wave(2.0, 2); print(self.swap(self.target))": "2",
    "self.target = Wave(3.0, 3); old = self.target; self.target = None; new = Wave(4.0, 4); print(old.number)": "3",
}
SQUARES = "for n in range(3000): print((n * 0.1234567 + 0.3) ** 2)"


def play(write, body, ending="", **options):
    file = write(f"mine{len(ending)}.py", START + textwrap.indent(body, " " * 12) + f"\n{ending}")
    return Battle([file, "Duck"], rounds=1, seed=1, **{"isolation": "none"} | options).run()


def test_idioms_give_what_python_gives(write):
    body = "\n".join([*IDIOMS, SQUARES])
    compiled, plain = (play(write, body, ending).consoles["Mine"] for ending in ("", "    compiled = False\n"))
    assert compiled.splitlines()[: len(IDIOMS)] == list(IDIOMS.values())
    assert compiled == plain


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("bins = [0] * 5; bins[2] += 0.5", "would drop the fraction"),
        ("self.done.append(1.5)", "each item of this list is a Wave, and cannot be a float"),
        ("Table(self.grid)", "np.ndarray[tuple[int, int], np.dtype[np.float64]]"),
        ("self.random.triangular(0, 1)", "self.random has no triangular in compiled code. It has random, "),
        ("len([])", "found: list[float] = []"),
    ],
)
def test_what_would_mean_something_else_is_refused(write, body, words):
    with pytest.raises(RobotLoadError) as refusal:
        play(write, body)
    assert f"line {START.count(chr(10)) + 1}: " in str(refusal.value) and words in str(refusal.value)


def test_an_endless_innermost_for_is_told_its_line(write):
    result = play(write, "for n in range(10**15):\n    self.grid[0, 0] += 1", isolation="process", time_limit=0.005)
    assert f"line {START.count(chr(10)) + 1}" in result.errors["Mine"][0]
