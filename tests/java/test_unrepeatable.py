"""A stored battle that comes out differently names the robot, with advice in its language."""

import zipfile

import pytest

from tankyard import Rules
from tankyard.league import replay_battle, tournament

ONE_SHOT = """
from tankyard import Robot
{imports}

class Shooter(Robot):
    fired = None

    def run(self):
        while True:
            self.turn_gun_right(360)

    def on_scanned_robot(self, event):
        self.fired = self.fired or self.fire(1 + {power})
"""


def mismatch(robot, tmp_path):
    (rival := tmp_path / "steady.py").write_text("from tankyard import Robot\nclass Steady(Robot): pass")
    db, rules = tmp_path / "stored.db", Rules(400, 400, inactivity_time=0)
    result = tournament([robot, rival], db=db, battles=1, rounds=2, seed=1, rules=rules, time_limit=None, workers=1)
    return replay_battle(result.battles_of("steady")[0]["id"], db).mismatch


def test_a_java_robot_gets_java_advice(classes, tmp_path):
    text = mismatch(classes / "club" / "Clocked.class", tmp_path)
    assert "club.Clocked uses what is not seeded (nanoTime)" in text and "getTime()" in text
    assert "self." not in text


@pytest.mark.parametrize("name", ["wild.py", "wild/robot.py", "wild.zip"])
def test_a_python_robot_gets_python_advice(write, tmp_path, name):
    code = ONE_SHOT.format(imports="import math, secrets", power="secrets.randbits(50) / 2**50")
    if name.endswith(".zip"):
        with zipfile.ZipFile(tmp_path / name, "w") as archive:
            archive.writestr("robot.py", code)
    else:
        write(name, code)
    text = mismatch(tmp_path / name.partition("/")[0], tmp_path)
    assert "wild uses what is not seeded (secrets)" in text and "self.random" in text
    assert "steady may" not in text


def test_where_no_code_shows_the_cause_each_robot_is_named(write, tmp_path):
    wild = write("wild.py", ONE_SHOT.format(imports="", power="__import__('secrets').randbits(50) / 2**50"))
    text = mismatch(wild, tmp_path)
    assert "wild may use something" in text and "steady may use something" in text


def test_generators_that_a_python_robot_makes_repeat(write, tmp_path):
    power = "(random.Random().random() + numpy.random.default_rng().random() + numpy.random.random()) / 3"
    assert (
        mismatch(write("tame.py", ONE_SHOT.format(imports="import random, numpy.random", power=power)), tmp_path)
        is None
    )
