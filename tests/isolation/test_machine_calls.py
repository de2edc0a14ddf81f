"""In a process of its own, a plain robot's calls are machine code. They do all that they do as Python, and no more."""

import sys

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tankyard import AdvancedRobot, Battle, Entrant, Rules

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="elsewhere they stay Python")

READINGS = [name for name in dir(AdvancedRobot) if name.endswith(("remaining", "radians", "heading"))]
READINGS = [name for name in READINGS if isinstance(getattr(AdvancedRobot, name), property)]
READINGS += "x y velocity energy gun_heat time others num_sentries round_num width is_adjust_gun_for_robot_turn".split()
OBEDIENT = """\
from fractions import Fraction
from math import inf, nan
from tankyard import AdvancedRobot

class Obedient(AdvancedRobot):
    def run(self):
        for order in self.params["orders"]:
            try:
                print(order, eval(order))
            except Exception as error:
                print(repr(error))
            print([getattr(self, name) for name in self.params["readings"]])
            self.execute()

    def on_scanned_robot(self, event):
        print(event, event.priority, event.name, event.is_sentry_robot)

    def on_hit_by_bullet(self, event):
        print(event)
"""
ORDERS = [name for name in dir(AdvancedRobot) if name.startswith("set_") and "color" not in name]
ODD = "0 -0.0 -1 True nan inf -inf 2**53+1 2**63 10**400 Fraction(1,3) None '3' 1,2 distance=5 power=2".split()
ARGUMENTS = st.sampled_from(["", *ODD]) | st.floats(-999, 999).map(repr) | st.integers(-999, 999).map(repr)
CALLS = st.builds("self.{}({})".format, st.sampled_from(ORDERS), ARGUMENTS)
WAITS = st.sampled_from(
    ["self.ahead(30)", "self.turn_left(25)", "self.turn_gun_right(99)", "self.turn_radar_left(400)"]
)


@pytest.fixture(scope="module")
def obedient(tmp_path_factory):
    (file := tmp_path_factory.mktemp("obedient") / "obedient.py").write_text(OBEDIENT)
    return file


def console(file, isolation, orders):
    robots = [Entrant(file, params={"orders": orders, "readings": READINGS}), "Duck", "Hunter"]
    rules = Rules(400, 400, inactivity_time=100_000)
    return (
        Battle(robots, rounds=1, seed=3, rules=rules, isolation=isolation, time_limit=None).run().consoles["Obedient"]
    )


@settings(max_examples=5, deadline=None)
@given(orders=st.lists(CALLS | WAITS, min_size=100, max_size=100))
@example(orders=[f"[self.{name}({argument}) for self in [self]]" for argument in ("7", "0", "-0.0") for name in ORDERS])
@example(orders=["setattr(self, 'x', 1)", "delattr(self, 'time')", "Obedient().x", "Obedient().set_ahead(1)"])
def test_any_calls_give_what_they_give_in_python(obedient, orders):
    in_python = console(obedient, "none", orders)
    assert orders[0] in in_python or "Error" in in_python
    assert console(obedient, "process", orders) == in_python


@pytest.mark.parametrize("isolation", ["sandbox", "process"])
def test_they_are_machine_code_unless_the_author_has_her_own(write, isolation, request):
    if isolation == "sandbox":
        request.getfixturevalue("confinement")
    file = write(
        "own.py",
        """
        from tankyard import AdvancedRobot
        class Base(AdvancedRobot):
            def set_back(self, distance):
                print("hers")
                super().set_back(distance / 2)
        class Own(Base):
            def run(self):
                self.set_back(10)
                print(self.distance_remaining, type(self.set_ahead).__name__)
                Own.set_fire(1)
        """,
    )
    result = Battle([file, "Duck"], rounds=1, isolation=isolation).run()
    assert result.consoles["Own"].startswith("hers\n-5.0 builtin_function_or_method\n")
    assert "own.py" in result.errors["Own"][0] and "self.set_fire(power)" in result.errors["Own"][0]


@pytest.mark.parametrize(
    "line",
    [
        "import inspect; print(inspect.signature(self.set_fire))",
        "print([name for name in dir(self) if isinstance(getattr(type(self), name, None), property)])",
        "print(list(vars(type(self))))",
        "Base.set_ahead = print; self.set_ahead(3)",
        "self.set_ahead[100]",
    ],
)
def test_a_robot_that_looks_at_its_calls_or_replaces_them_is_told_the_same(write, line):
    code = f"import tankyard\nclass Base(tankyard.AdvancedRobot): pass\nclass Own(Base):\n    def run(self): {line}\n"
    robots, rules = [write("own.py", code), "Duck"], Rules(inactivity_time=1)
    battles = (Battle(robots, rounds=1, rules=rules, isolation=isolation) for isolation in ("none", "process"))
    in_python, in_process = (battle.run().consoles["Own"].splitlines()[-1] for battle in battles)
    assert in_process == in_python
