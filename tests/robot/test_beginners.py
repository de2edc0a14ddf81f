"""What a beginner gets wrong without an error, or with a misleading one, is named; and a right robot is left alone."""

import subprocess
import sys
import zipfile

import pytest

from tankyard import Battle, Entrant, RobotError, RobotLoadError, Rules, TankyardWarning, Team
from tankyard.league import Challenge, challenge, tournament

HEAD = "from tankyard import Robot\nclass Mine(Robot):\n"
RUN = HEAD + "  def run(self):\n    "
SCAN = HEAD + "  def run(self): self.turn_gun_right(360)\n  def on_scanned_robot(self, event):\n    "
SHORT = {"rounds": 1, "seed": 1, "isolation": "none", "rules": Rules(inactivity_time=20)}


def told(entrant):
    """All that the author is told, whether the robot is refused or not."""
    try:
        return "\n".join(next(iter(Battle([entrant, "Duck"], **SHORT).run().errors.values())))
    except RobotLoadError as refusal:
        return str(refusal)


def python(*arguments):
    return subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    ("text", "line", "cure"),
    [
        (HEAD + "  def runn(self): self.ahead(1)", 3, "Rename it to run"),
        (HEAD + "  def main(self): self.ahead(1)", 3, "`def run(self):`"),
        (HEAD + "  def on_enemy_seen(self, event): self.fire(1)", 3, "Did you mean on_scanned_robot?"),
        (HEAD + "  def hit_wall(self, event): self.back(1)", 3, "Did you mean on_hit_wall?"),
        (HEAD + "  def on_lunch(self, event): pass", 3, "no handler has that name"),
        (HEAD + "  def _init_(self): self.count = 0", 3, "two underscores"),
        (HEAD + "  def __init__(self, name): pass", 3, "def __init__(self):"),
        (HEAD + "  def __init__(self):\n    while True: self.ahead(9)", 4, "Move this loop"),
        (HEAD + "  pass\ndef run():\n  ahead(1)", 4, "Indent its def"),
        (SCAN + "pass\n  def on_scanned_robot(self, event): pass", 6, "the one on line 4 is never called"),
        (RUN + "self.fire", 4, "Write self.fire(power)"),
        (RUN + "if self.energy: self.scan  # look", 4, "Write self.scan()"),
        (RUN + "self.energy == 5", 4, "write one ="),
        (RUN + "self.turn_right = 90", 4, "call self.turn_right(degrees)"),
        (RUN + "self.body_color = 'red'", 4, "call self.set_body_color(color)"),
        (RUN + "while True:\n      self.ahead(5)\n\n    self.fire(1)", 7, "loop on line 4 never ends"),
        (RUN + "self.forward(100)", 4, "Write self.ahead(distance)"),
        (RUN + "self.move(100)", 4, "Write self.ahead(distance)"),
        (RUN + "self.moveBackward(100)", 4, "Write self.back(distance)"),
        (RUN + "self.shoot()", 4, "Write self.fire(power)"),
        (RUN + "print(self.distance)", 4, "event.distance, in on_scanned_robot"),
        (RUN + "self.gun.turn(5)", 4, "self.turn_gun_right(degrees)"),
        (RUN + "self.count += 1", 4, "Set it in __init__"),
        (RUN + "count += 1", 4, "write self.count everywhere"),
        (RUN + "turnRight(90)", 4, "Write self.turn_right(degrees)"),
        (RUN + "robot.ahead(90)", 4, "calls itself self"),
        (RUN + "slef.ahead(90)", 4, "Did you mean self?"),
        (RUN + "dodge()\n  def dodge(self): pass", 4, "Write self.dodge()"),
        (RUN + "self.dodge()\n  def dodge(): pass", 4, "Add it to `def dodge`, on line 5"),
        (RUN + "self.ahead(self, 5)", 4, "Leave self out"),
        (RUN + "self.ahead('5')", 4, "without quotes"),
        (RUN + "self.ahead(random.random())", 4, "import random"),
        (RUN + "self.set_body_color(255, 0, 0)", 4, "brackets of their own"),
        (RUN + "self.set_colors(red)", 4, 'in quotes: "red"'),
        (RUN + "self.memory.wins = 1", 4, 'self.memory["wins"]'),
        (RUN + "self.fire(1)\n  def fire(self, power): self.fire(power)", 5, "replaces the robot's"),
        (RUN + "self.ahead(1)\nMine().run()", 5, "acts only in a battle"),
        (RUN + "if self.on_hit_wall: pass", 4, "calls your `def on_hit_wall(self, event):`"),
        (RUN + "if self.on_hit_wall(): pass", 4, "calls your `def on_hit_wall(self, event):`"),
        (RUN + "if self.hit_wall(): pass", 4, "calls your `def on_hit_wall(self, event):`"),
        (RUN + "if self.sees_enemy: pass", 4, "calls your `def on_scanned_robot(self, event):`"),
        (RUN + "if self.scan() == True: pass", 4, "self.scan() gives no answer"),
        (RUN + "if not self.is_low: pass\n  def is_low(self): return self.energy < 9", 4, "Write self.is_low()"),
        (RUN + "self.ahead(1).turn_right(9)", 4, "a line of its own"),
        (RUN + "self.set_colors(turret='red')", 4, 'gun="white"'),
        (RUN + "print('x: ' + self.x)", 4, "with a comma"),
        (RUN + "for i in 4: pass", 4, "range(4)"),
        (RUN + "print(\u201cx\u201d)", 4, 'Type a plain " in place'),
        (RUN + "print\uff081)", 4, "Type a plain ( in place"),
        (RUN + "\u00a0print(1)", 4, "cannot be seen"),
        (RUN + "pass\n\tpass", 5, "mixes tabs and spaces"),
        (RUN + "pass\n     pass", 5, "too far in"),
        (RUN + "pass\n   pass", 5, "lines up with none"),
        (RUN + "# later\n  def other(self): pass", 5, "write pass"),
        (RUN + "if 1: pass\n    else if 2: pass", 5, "that is elif"),
        (RUN + "self.count++", 4, "+= 1"),
        (RUN + "// go", 4, "starts with #"),
        (RUN + "if 1 && 2: pass", 4, "and for &&"),
        (RUN + "While True: pass", 4, "small letters"),
        (RUN + "print('a && b // c' 1)", 4, "Correct that line"),
        ("```python\n" + RUN + "pass\n```", 1, "copied from"),
        ("{\\rtf1\\ansi\n" + RUN + "pass}", 1, "Make Plain Text"),
        (">>> " + RUN + "pass", 1, "Python's shell"),
        (SCAN + "self.fire(distance)", 5, "Write event.distance"),
        (SCAN + "self.fire(e.distance)", 5, "it is called event"),
        (SCAN + "self.turn_right(event)", 5, "Pick one with a dot"),
        (SCAN + "print(event.size)", 5, "has bearing, distance"),
        ("from tankyard import robot\nclass Mine(robot): pass", 2, "with a capital"),
        ("from tankyard import Robot\ndef Mine(Robot): pass", 2, "class Mine(Robot):"),
        ("from tankyard import Advancedrobot", 1, "Did you mean AdvancedRobot?"),
        ("import robocode.*;\npublic class Mine extends Robot {}", 1, "This is Java"),
    ],
)
def test_a_mistake_is_named_with_its_line_and_cure(write, text, line, cure):
    message = told(write("mine.py", text))
    assert f"mine.py, line {line}" in message and cure in message


@pytest.mark.parametrize(
    ("text", "game", "change"),
    [
        ("from robocode_tank_royale.bot_api import Bot\nclass A(Bot): pass", "Tank Royale", "line 2: class A(Bot)"),
        ("Bot = object\nclass A(Bot):\n  def run(self): self.go()", "Tank Royale", "self.go -> self.execute()"),
        (RUN + "while self.running:\n      self.forward(9)", "Tank Royale", "line 5: self.forward -> self.ahead"),
        (HEAD + "  def on_hit_bot(self, e): pass", "Tank Royale", "on_hit_robot"),
        ("from robot import Robot\nclass A(Robot): pass", "Python-Robocode", "from tankyard import Robot"),
        (HEAD + "  def onTargetSpotted(self, a, b, c): pass", "Python-Robocode", "on_scanned_robot(self, event)"),
        (RUN + "self.gunTurn(5)\n    self.rPrint('a')", "Python-Robocode", "line 5: self.rPrint -> print"),
    ],
)
@pytest.mark.parametrize("name", ["mine.py", "mine/robot.py"])
def test_a_robot_for_another_game_is_recognised(write, name, text, game, change):
    file = write(name, text)
    message = told(file.parent if "/" in name else file)
    assert game in message and change in message


def test_a_robots_own_names_are_not_taken_for_another_games(write):
    text = RUN + "self.running = True\n    while self.running: self.go()\n  def go(self): self.forward(5)"
    assert "Royale" not in told(write("mine.py", text))


@pytest.mark.parametrize(
    "text",
    [
        RUN + "self.on_enemy_seen(1)\n  def on_enemy_seen(self, event): self.fire(1)",
        RUN + "getattr(self, f'on_{\"hit\"}')(1)\n  def on_hit(self, event): self.fire(1)",
        RUN + "pass\n  def on_sight(self, event): self.fire(1)\n  on_scanned_robot = on_sight",
        RUN + "pass\n  def on_sight(self, event): self.fire(1)\n  TABLE = {1: on_sight}",
        RUN + "pass\n  @(lambda method: method)\n  def on_sight(self, event): self.fire(1)",
        RUN + "pass\n  def runn(self): self.fire(1)\n  def main(self): self.fire(1)",
        RUN + "print(\n      self.fire\n    )",
        RUN + "self.color = 'red'\n    self.set_colors(self.color)",
        RUN + "self.scan = None\n    self.fire = True\n    self.speed = self.velocity",
        RUN + "while True:\n      break\n    self.fire(1)",
        RUN + "pass\n  @property\n  def aim(self): return 1\n  @aim.setter\n  def aim(self, value): pass",
        RUN + "pass\n  def one(self): pass\n  first = one\n  def one(self): pass",
        RUN + "pass\n  class Gun:\n    def run(self):\n      self.fire",
        RUN + "self.fire, self.mine = False, 1\n    if self.fire: pass",
        RUN + "if self.scan(): pass\n  def scan(self): return True",
        HEAD + "  def __init__(self, power=3): pass",
        HEAD + "  pass",
    ],
)
def test_a_right_robot_is_left_alone(write, text):
    assert told(write("mine.py", text)) == ""


def test_a_helper_module_may_call_the_robots_methods(write):
    write("mine/brain.py", "def think(robot): robot.on_hit(robot.speed)")
    body = "self.speed = 8\n    import brain\n    brain.think(self)\n  def on_hit(self, event): self.fire(1)"
    assert told(write("mine/robot.py", RUN + body).parent) == ""


def test_a_helper_named_like_one_of_pythons_modules(write):
    write("mine/random.py", "def pick(): return 1")
    assert "Rename your file" in told(write("mine/robot.py", "import random\n" + RUN + "random.pick()").parent)


def test_a_warned_robot_still_competes(write):
    file = write("mine.py", RUN + "self.fire")
    result = tournament([file, "Duck"], rounds=1, workers=1)
    assert "mine had 1 warning" in str(result) and "mine.py, line 4" in str(result)


def test_a_zip_of_java(tmp_path):
    with zipfile.ZipFile(tmp_path / "mine.zip", "w") as archive:
        archive.writestr("me/Mine.class", b"\xca\xfe\xba\xbe")
    assert "holds Java" in told(tmp_path / "mine.zip")


def test_an_event_prints_its_angles_in_degrees(write):
    body = "print(f' bearing={event.bearing},' in str(event), 'radians' in str([event]))"
    file = write("mine.py", f"{SCAN}{body}\n  def on_status(self, event): assert 'radians' not in str(event)")
    result = Battle([file, "Duck"], **SHORT).run()
    assert set(result.consoles["Mine"].splitlines()) == {"True False"}


@pytest.mark.parametrize(
    ("foot", "is_told"),
    [
        ("", True),
        ("robot = Mine()\nprint('ready')", True),
        ("if __name__ == '__main__':\n  Mine().run()", True),
        ("if __name__ == '__main__':\n  print('mine')", False),
        ("assert Mine.run", False),
        ("from tankyard import Battle\nbattle = Battle(['Duck', 'Duck'])", False),
    ],
)
def test_a_robots_file_that_is_run_with_python(write, foot, is_told):
    done = python(write("mine.py", f"{RUN}self.ahead(5)\n{foot}"))
    assert ("mine.py Spinner --watch" in done.stderr) if is_told else not done.stderr


@pytest.mark.parametrize("program", ["mine.py", "random.py"])
def test_a_file_that_hides_a_module_from_python(write, program):
    write("random.py", RUN + "pass")
    done = python(write(program, RUN + "pass"))
    assert done.returncode and "random.py hides Python's own" in done.stderr and "Traceback" not in done.stderr


@pytest.mark.parametrize(
    ("name", "cure"),
    [
        ("vs", "only spaces"),
        ("mine.py,Duck", "only spaces"),
        ("SpinBot", "most like it is Spinner"),
        ("Duck  # the easy one", "a line of its own"),
        ('"Duck"', "without quotes"),
    ],
)
def test_a_slip_in_naming_a_robot(name, cure):
    assert cure in told(name)


def test_a_guessed_command(command):
    assert "tankyard battle mine.py Spinner --watch" in command("run", "mine.py").stderr
    assert "--compiled" in command("help", "new").stdout


def test_importing_a_robot_says_nothing(write):
    write("mine.py", RUN + "pass")
    assert python(write("other.py", "import mine")).stderr == ""


@pytest.mark.parametrize("name", ["Random", "Numpy"])
def test_a_new_robot_never_hides_a_module(tmp_path, name):
    assert python("-m", "tankyard", "new", tmp_path / name).returncode == 0
    assert [path.name for path in tmp_path.glob("*.py")] == [f"my_{name.lower()}.py"]
    refusal = python("-m", "tankyard", "new", tmp_path / f"{name}.py")
    assert refusal.returncode and "Choose another name" in refusal.stderr


@pytest.mark.parametrize(
    ("body", "params", "expected"),
    [
        ("self.params.get('power', 2)", {"powr": 3}, "line 4: this asks for the parameter 'power', but"),
        ("self.params.get('power', 2)", {"strength": 3}, "never read 'strength'"),
        ("self.params['power']", {"powr": 3}, "it was given: 'powr'"),
        ("pass", {"power": 3}, "never read 'power'"),
        ("self.params.get('power', 2)", {"power": 3}, ""),
        ("pass\n  def on_hit_robot(self, event): self.params.get('power')", {"power": 3}, ""),
        ("[self.params.get(f'w{n}') for n in range(3)]", {"w0": 1, "w2": 1}, ""),
        ("dict(**self.params)", {"power": 3}, ""),
        ("import pickle; assert type(pickle.loads(pickle.dumps(self.params))) is dict", {"power": 3}, ""),
    ],
)
def test_a_parameter_that_is_never_read(write, body, params, expected):
    message = told(Entrant(write("mine.py", RUN + body), params=params))
    assert expected in message if expected else not message


def test_a_teams_members_may_each_read_their_share(write):
    team = Team("Us", [write("mine.py", RUN + "self.params['power']"), "Duck"])
    assert not any(Battle([Entrant(team, params={"power": 1}), "Duck"], **SHORT).run().errors.values())


def test_tuning_stops_at_a_mistyped_parameter_and_warns_of_a_spare_one(write):
    file, course = write("mine.py", RUN + "self.params.get('power')"), Challenge("T", {"A": [["Duck"]]}, rounds=1)
    with pytest.raises(RobotError, match="given 'powr'"):
        challenge(course, Entrant(file, params={"powr": 1}), battles=1, workers=1)
    with pytest.warns(TankyardWarning, match="never read 'size'"):
        challenge(course, Entrant(file, params={"power": 1, "size": 2}), battles=1, workers=1)


def test_a_wrong_argument_to_a_class_of_her_own_gets_no_advice_on_ours():
    [error] = Battle([Entrant("Surfer", params={"distanc": 3}), "Duck"], rounds=1).run().errors["Surfer"]
    assert error.endswith("unexpected keyword argument 'distanc'") or error.endswith("Did you mean 'distance'?")
