"""A beginner's mistake gets one message with the file, the line and the fix."""

import gc

import greenlet
import pytest

from tankyard import Battle, RobotLoadError

HEAD = "from tankyard import Robot\nclass Mine(Robot):\n"


@pytest.mark.parametrize(
    ("text", "line", "fix"),
    [
        (HEAD + "  def on_scaned_robot(self, event): pass", 3, "Rename it to on_scanned_robot"),
        (HEAD + "  def onScannedRobot(self, event): pass", 3, "Rename it to on_scanned_robot"),
        (HEAD + "  def on_robot_scanned(self, event): pass", 3, "Rename it to on_scanned_robot"),
        (HEAD + "  def on_scan(self, event): pass", 3, "Rename it to on_scanned_robot"),
        (HEAD + "  def Run(self): pass", 3, "Rename it to run"),
        (HEAD + "  def on_hit_wall(self): pass", 3, "def on_hit_wall(self, event):"),
        (HEAD + "  def run(): pass", 3, "def run(self):"),
        (HEAD + "  async def run(self): pass", 3, "without async"),
        (HEAD + "  def run(self)\n    pass", 3, "expected ':'"),
        (HEAD + "  def run(self):\n  pass", 4, "IndentationError"),
        (HEAD + "  pass\nclass Other(Robot): pass", 4, "2 robots (Mine, Other). Keep one"),
        ("import math\nclass Mine:\n  def run(self): pass", 2, "class Mine(Robot):"),
        (HEAD + "  speed = 1\n  energy: int = 100", 4, "such as my_energy"),
        (HEAD + "  def onHitWall(self, event): print('onHitWall')", 3, "Rename it to on_hit_wall"),
        (HEAD + "  pass\ndef on_hit_wall(self, event): pass", 4, "Indent its def"),
        (HEAD + "  def run(self):\n    while True: self.ahead(1)\n    def on_win(self, e): pass", 5, "Indent its def"),
        ("", 1, "has no robot"),
        ("class Mine(Robot): pass", 1, "from tankyard import Robot"),
        ("import sys\nsys.exit(3)", 2, "SystemExit"),
        ("input('How far? ')", 1, "cannot ask for input"),
    ],
)
def test_a_robot_that_cannot_work_is_refused(write, text, line, fix):
    with pytest.raises(RobotLoadError) as refusal:
        Battle([write("mine.py", text), "Duck"], isolation="none").run()
    assert f"mine.py, line {line}" in str(refusal.value) and fix in str(refusal.value)
    assert "src/tankyard" not in str(refusal.value)


@pytest.mark.parametrize(
    ("statement", "fix"),
    [
        ("self.x = 5", "To move, use self.ahead"),
        ("self.energy += 5", "such as self.my_energy"),
        ("self.set_ahead(5)", "Use self.ahead(...), or write class Mine(AdvancedRobot)"),
        ("self.broadcast_message(5)", "class Mine(TeamRobot)"),
        ("self.turnRight(5)", "Did you mean turn_right?"),
        ("self.getGunHeading()", "Write .gun_heading, without brackets"),
        ("self.energy()", "without brackets"),
        ("self.fire = True; self.fire(1)", "hides the robot's method"),
        ("ahead(5)", "Write self.ahead(distance)."),
        ("self.set_colors('blurple')", "not a colour"),
    ],
)
def test_a_mistake_while_running_is_told_once(write, statement, fix):
    file = write("mine.py", f"{HEAD}  def run(self):\n    {statement}")
    result = Battle([file, "Duck"], rounds=3, isolation="none").run()
    (message,) = result.errors["Mine"]
    assert "mine.py, line 4" in message and fix in message and "src/tankyard" not in message
    assert result.consoles["Mine"] == message + "\n"


def test_helpers_bases_and_an_init_without_super_are_fine(write):
    text = """
        from tankyard import Robot
        class Base(Robot):
            def on_hit(self): print("helper", self.count)
            def on_target(self): pass
        class Mine(Base):
            def __init__(self):
                self.count = self.energy
            def run(self): self.on_hit()
    """
    result = Battle([write("mine.py", text), "Duck"], rounds=1, isolation="none").run()
    assert result.consoles["Mine"] == "helper 100.0\n"


@pytest.mark.parametrize("isolation", ["none", "process"])
@pytest.mark.parametrize("handling", ["pass", "print('oops')", "self.back(5)", "self.dodge()"])
def test_a_bare_except_does_not_outlive_the_round(write, isolation, handling):
    def living():
        gc.collect()
        return sum(type(thing) is greenlet.greenlet and bool(thing) for thing in gc.get_objects())

    text = f"""
        from tankyard import Robot
        class Mine(Robot):
            def run(self):
                self.memory["rounds"] = self.memory.get("rounds", 0) + 1
                while True:
                    try:
                        self.dodge()
                        self.turn_right(90)
                    except:
                        {handling}
            def dodge(self):
                try:
                    self.ahead(100)
                except:
                    pass
            def on_battle_ended(self, event):
                print("played", self.memory["rounds"])
    """
    before = living()
    result = Battle([write("mine.py", text), "Spinner"], rounds=4, isolation=isolation).run()
    assert result.consoles["Mine"].endswith("played 4\n") and result.errors["Mine"] == []
    assert living() == before


@pytest.mark.parametrize("saved", [b"\xef\xbb\xbf%s", b"\r\n\r\n%s\r\n", b"# -*- coding: latin-1 -*- \xe9\n%s"])
def test_a_file_as_editors_save_it(tmp_path, saved):
    file = tmp_path / "My Robot (1).PY"
    file.write_bytes(saved % (HEAD + "\tdef run(self): print('here')").encode().replace(b"\n", b"\r\n"))
    assert Battle([file, "Duck"], rounds=1, isolation="none").run().consoles["Mine"] == "here\n"


def test_a_battle_at_the_foot_of_a_robots_file_needs_a_guard(write):
    file = write("mine.py", f"{HEAD}  pass\nimport tankyard\ntankyard.Battle([__file__, 'Duck']).run()")
    with pytest.raises(RobotLoadError, match="__main__"):
        Battle([file, "Duck"], isolation="none").run()
