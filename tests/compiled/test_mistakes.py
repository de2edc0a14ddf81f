"""What an author is told when her compiled robot cannot be compiled, or goes wrong."""

import os
import textwrap

import pytest

from tankyard import Battle, Entrant, RobotLoadError, Rules

START = """\
import math, random, time
import numpy as np
from tankyard import CompiledRobot
TABLE = np.zeros(3)
NAMES = {"a": 1}
def deep(n): return deep(n - 1)
def ratio(a, b):
    return a / b
class Mine(CompiledRobot):
    count: int = 0
    table = np.zeros(3)
    values: list[float] = []
    untold = []
    other: "Mine | None" = None
"""
FIRST_LINE = START.count("\n") + 2


def robot(write, body, method="tick(self)"):
    return write("mine.py", f"{START}    def {method}:\n{textwrap.indent(body, ' ' * 8)}\n")


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("self.ahead(100)", "Use self.set_ahead(...)"),
        ("self.execute()", "the tick is played when tick returns"),
        ("me = self; me.fire(1)", "Use self.set_fire(...)"),
        ("self.count = self.x", "Declare it as `count: float`"),
        ("self.speed = 3", "Mine has no field speed. Declare it"),
        ("self.set_ahaed(3)", "Did you mean set_ahead?"),
        ("self.x = 3", "x can only be read"),
        ("self.set_ahead()", "set_ahead is called wrongly"),
        ("self.set_ahead('far')", "set_ahead"),
        ("self.set_ahead(self.energy())", "read without brackets"),
        ("self.untold.append(1)", "as list[float] would"),
        ("self.table[self.x] = 1", "an index must be an int"),
        ("self.table.append(1)", "an array has no append"),
        ("TABLE[0] = 1", "Make it a field"),
        ("self.count = NAMES['a']", "NAMES is a dict"),
        ("seen = {}", "cannot use a dict"),
        ("try: pass\nexcept Exception: pass", "cannot use `try`"),
        ("global TABLE", "Keep what changes in a field"),
        ("self.set_ahead(random.random())", "self.random"),
        ("self.set_ahead(np.random.rand())", "self.random"),
        ("self.set_ahead(time.time())", "cannot call time.time"),
        ("open(self.name)", "Load and save in start"),
        ("self.memory['a'] = 1", "Use a field"),
        ("self.set_ahead(speed)", "the name speed is not defined"),
        ("print(early); early = 1", "early is read before it is set"),
        ("value = 1 if self.x > 9 else 'one'", "Keep to one kind"),
        ("self.set_ahead(self.name + 1.5 * self.table.shape)", "cannot use `*` with a float and a tuple"),
    ],
)
def test_what_cannot_be_compiled_is_refused_with_its_line_and_the_cure(write, body, words):
    with pytest.raises(RobotLoadError) as refusal:
        Battle([robot(write, body), "Duck"], isolation="none").run()
    assert f"mine.py, line {FIRST_LINE}: " in str(refusal.value) and words in str(refusal.value)
    assert len(str(refusal.value).splitlines()) <= 2 and "numba" not in str(refusal.value).lower()


@pytest.mark.parametrize(
    ("method", "body", "said"),
    [
        ("tick(self)", "deep(3)", "line 6: deep calls itself"),
        ("run(self)", "pass", "has no run"),
        ("on_tick(self)", "pass", "Rename it to tick"),
        ("start(self)", "self.turn_left(3)", f"line {FIRST_LINE}: turn_left waits"),
    ],
)
def test_so_is_a_method_that_could_not_work(write, method, body, said):
    with pytest.raises(RobotLoadError, match=said):
        Battle([robot(write, body, method), "Duck"], isolation="none").run()


FAULTS = {
    "self.table[self.count + 3] = 1": "IndexError",
    "print(self.table[self.count - 4])": "IndexError",
    "self.values[self.count] = 1": "IndexError: list index out of range",
    "self.values.pop()": "IndexError",
    "self.set_ahead(ratio(1, self.count))": "line 8, in ratio:\n    return a / b\nZeroDivisionError",
    "self.set_ahead(5 % self.count)": "ZeroDivisionError",
    "self.set_ahead(math.asin(self.x))": "ValueError: math domain error",
    "self.count = int(self.x * math.nan)": "ValueError: cannot convert float NaN to integer",
    "print(self.other.count)": "AttributeError: 'NoneType' object has no attribute 'count'",
    "print(late)": "UnboundLocalError",
    "raise KeyError(f'at {self.time}')": "KeyError: 'at 10'",
    "assert self.count, 'none yet'": "AssertionError: none yet",
    "self.set_body_color('plaid')": "'plaid' is not a colour",
    "self.set_ahead(self.params['absent'])": "KeyError: 'absent'",
}


@pytest.mark.parametrize("compiled", [True, False])
def test_an_error_in_a_handler_has_its_line_and_the_robot_goes_on(write, compiled):
    lines = [f"if self.time == {tick}:\n    {fault}" for tick, fault in enumerate(FAULTS)]
    body = "\n".join(["if self.time > 99: late = 1", *lines, "if self.time == 20: print('on')"])
    file = robot(write, body, "on_status(self, event)")
    file.write_text(file.read_text() + f"    compiled = {compiled}\n")
    result = Battle([file, "Duck"], rounds=1, isolation="none", rules=Rules(inactivity_time=30)).run()
    assert result.consoles["Mine"].endswith("\non\n")
    for number, (error, said) in enumerate(zip(result.errors["Mine"], FAULTS.values(), strict=True)):
        assert f"mine.py, line {FIRST_LINE + 2 * number + 2}, in on_status" in error
        assert said in error or (not compiled and "IndexError" in error)


@pytest.mark.parametrize("isolation", ["none", "sandbox"])
def test_an_error_in_tick_ends_the_round_as_one_in_run_does(write, isolation):
    file = robot(write, "self.set_ahead(1 / (5 - self.time))")
    plain = write("plain.py", file.read_text() + "    compiled = False\n")
    first, second = (Battle([each, "Duck"], rounds=2, seed=1, isolation=isolation).run() for each in (file, plain))
    assert (first.scores, first.ticks) == (second.scores, second.ticks)
    assert f"mine.py, line {FIRST_LINE}, in tick" in first.errors["Mine"][0]


def test_python_cannot_leave_in_a_field_what_it_cannot_hold(write):
    file = robot(write, "self.count += 1")
    file.write_text(file.read_text() + "    def start(self):\n        self.count = 0.5\n")
    (error,) = Battle([file, "Duck"], rounds=1, isolation="none").run().errors["Mine"]
    assert "The field Mine.count is an int, and cannot hold 0.5" in error


def test_an_endless_loop_is_told_its_line(write):
    file = robot(write, "while self.time == 3 and not self.round_num:\n    self.count += 1")
    result = Battle([Entrant(file), "Duck"], rounds=2, isolation="process", time_limit=0.005).run()
    assert result.removals["Mine"] == [(1, "slow")]
    assert f"Every loop must end. It was busy at {file}, line {FIRST_LINE}" in result.errors["Mine"][0]


def test_a_breakpoint_stops_in_the_authors_own_code(write, command):
    file = robot(write, "self.count += 1\nif self.count == 7: breakpoint()")
    done = command("battle", file, "Duck", "--rounds", 1, "--isolation", "none", stdin=None, input="p self.time\nc\n")
    assert (done.returncode, "(Pdb) 6" in done.stdout) == (0, True)


def test_a_class_without_a_file_runs_uncompiled_and_says_so():
    space = {"__name__": "typed"}
    exec(f"{START}    def tick(self):\n        self.set_ahead(9)", space)
    result = Battle([space["Mine"], "Duck"], rounds=1).run()
    assert "Mine runs uncompiled" in result.consoles["Mine"] and not result.errors["Mine"]


@pytest.mark.skipif(os.name != "posix", reason="it needs Unix's signals")
def test_ctrl_c_breaks_into_an_endless_loop_that_has_no_time_limit(write):
    file = robot(write, "while True:\n    self.count += 1")
    with file.open("a") as code:
        code.write("    def start(self):\n        import os, threading\n")
        code.write("        threading.Timer(0.2, os.kill, [os.getpid(), 2]).start()\n")
    with pytest.raises(KeyboardInterrupt):
        Battle([file, "Duck"], isolation="none").run()
