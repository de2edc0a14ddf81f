import json
import os

import pytest
from rich.cells import cell_len

from tankyard import Battle, Entrant

pytestmark = pytest.mark.usefixtures("confinement")


def test_a_new_robot_fights_and_is_never_overwritten(command, tmp_path):
    assert "tankyard battle my_robot.py" in command("new", "MyRobot").stdout
    written = (tmp_path / "my_robot.py").read_text()
    again = command("new", "my robot")
    assert again.returncode == 1 and "already exists" in again.stderr
    assert (tmp_path / "my_robot.py").read_text() == written
    battle = command("battle", "my_robot.py", "Duck", "--rounds", 3, "--seed", 7)
    assert (battle.returncode, battle.stderr) == (0, "")
    assert battle.stdout.splitlines()[2].split()[:2] == ["1", "MyRobot"] and "seed 7" in battle.stdout


def test_json_is_all_that_standard_output_holds(command, write):
    write("a.py", "import tankyard\nprint('loading')\nclass A(tankyard.Robot):\n  def run(self): 1 / 0")
    options = "--size", "900X700", "--hide-names", "--gun-cooling-rate", 0.5, "--rounds", 1, "--time-limit", "50ms"
    done = command("battle", "a.py", "Duck", "--json", *options)
    result = json.loads(done.stdout)
    assert {"scores", "seed", "rounds", "rules", "starts", "ticks", "consoles"} <= set(result)
    assert (result["rules"]["width"], result["rules"]["hide_names"]) == (900, True)
    assert result["consoles"]["A"].startswith("loading\na.py, line 4") and "ZeroDivisionError" in done.stderr


def test_prints_are_shown_under_their_name_without_flooding_or_steering_the_terminal(command, write):
    text = """
        import tankyard
        class Chatty(tankyard.Robot):
            def on_status(self, event):
                print("\\x1b[2J[bold]", self.time)
                if self.time == 200:
                    raise NotImplementedError
    """
    done = command("battle", write("a.py", text), "Duck", "--rounds", 2)
    assert done.stderr.startswith("Chatty:\n  \\x1b[2J[bold] 0\n") and "\x1b" not in done.stderr
    assert len(done.stderr.splitlines()) < 30 and "NotImplementedError" in done.stderr


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["battle", "Spiner", "Duck"], "Did you mean Spinner?"),
        (["battle", "broken", "Duck"], "Did you mean broken.py?"),
        (["battle", "broken.py", "Duck"], "broken.py, line 1"),
        (["battle", "Duck", "Duck", "--size", "big"], "as in 800x600"),
        (["battle", "Duck", "Duck", "--rounds", "0"], "from 1 to"),
        (["battle", "Duck", "Duck", "--time-limit", "soon"], "or off"),
        (["new", "9lives"], "starting with a letter"),
        (["new", "broken.py/a"], "broken.py"),
        (["robots", "nowhere"], "There is no nowhere"),
    ],
)
def test_bad_input_gets_one_message_and_no_traceback(command, write, args, words):
    write("broken.py", "def (")
    done = command(*args)
    assert (done.returncode, done.stdout) == (1, "")
    assert words in done.stderr and "Traceback" not in done.stderr


def test_robots_lists_what_can_be_entered_and_runs_nothing_unconfined(command, write, tmp_path):
    write("good.py", "import tankyard\nclass Good(tankyard.AdvancedRobot):\n  'Does well.'")
    write("sly.py", f"open({str(tmp_path / 'mark')!r}, 'w')")
    listed = {each["entry"]: each for each in json.loads(command("robots", "--json").stdout)["robots"]}
    assert listed["good.py"] == {
        "entry": "good.py",
        "name": "Good",
        "kind": "AdvancedRobot",
        "summary": "Does well.",
        "error": None,
    }
    assert "PermissionError" in listed["sly.py"]["error"] and not (tmp_path / "mark").exists()
    assert listed["Squad"]["kind"].startswith("team") and listed["Ace"]["kind"] == "CompiledRobot"
    assert "sly.py cannot be entered" in command("robots").stdout


def test_calibrate_sets_the_allowance(command):
    assert 0.01 <= json.loads(command("calibrate", "--json").stdout)["time_limit"] <= 0.3


def test_breakpoint_works_without_isolation(command, write):
    write("a.py", "import tankyard\nclass A(tankyard.Robot):\n  def run(self):\n    breakpoint()\n    self.ahead(1)")
    done = command(
        "battle", "a.py", "Duck", "--isolation", "none", "--rounds", 1, stdin=None, input="p self.energy\nc\n"
    )
    assert "(Pdb) 100.0" in done.stdout and "Survival" in done.stdout
    assert "use --isolation none" in command("battle", "a.py", "Duck", "--rounds", 1).stderr


def test_help_lists_every_command_and_loads_nothing_heavy(command):
    done = command("--help", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    for name in "battle new robots calibrate view ui world tournament compare challenge".split():
        assert f"\n  {name} " in done.stdout
    assert not any(f" {heavy}\n" in done.stderr for heavy in ("numpy", "llvmlite", "rich", "greenlet"))


def test_wide_letters_keep_the_table_in_line():
    result = Battle([Entrant("Duck", "戦車戦車"), "Spinner"], rounds=1).run()
    assert len({cell_len(line) for line in str(result).splitlines()[1:-1]}) == 1
