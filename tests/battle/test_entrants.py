import json
import shutil
import zipfile

import pytest
from scripted import robot

from tankyard import Battle, Entrant, Robot, RobotLoadError, Rules, SettingError, Team

TALKER = """
    from pathlib import Path
    from tankyard import Robot
    import helpers
    class Talker(Robot):
        def run(self):
            from parts.late import WORD
            print(helpers.WORD, WORD, (Path(__file__).parent / "word.txt").read_text(), self.params)
"""


def talker(write, folder):
    for name in "helpers.py", "parts/late.py":
        write(f"{folder}/{name}", f"WORD = {folder!r}")
    write(f"{folder}/word.txt", folder)
    return write(f"{folder}/robot.py", TALKER).parent


@pytest.mark.parametrize("isolation", ["none", "process"])
def test_folders_and_zips_keep_their_modules_apart(write, tmp_path, isolation):
    flat = shutil.make_archive(tmp_path / "flat", "zip", talker(write, "b"))
    nested = shutil.make_archive(tmp_path / "nested", "zip", tmp_path, talker(write, "c").name)
    entrants = [talker(write, "a"), flat, Entrant(nested, name="Mine", params={"k": (1, 2)})]
    assert Battle(entrants, rounds=1, isolation=isolation).run().consoles == {
        "Talker (1)": "a a a {}\n",
        "Talker (2)": "b b b {}\n",
        "Mine": "c c c {'k': (1, 2)}\n",
    }


def test_any_other_folder_is_a_collection(write, tmp_path):
    for name in "class/b.py", "class/A Student/a.py", "class/.hidden.py":
        write(name, f"import tankyard\nclass {name[-4].upper()}(tankyard.Robot): pass")
    write("class/notes.txt", "")
    result = Battle([tmp_path / "class"], rounds=1, isolation="none").run()
    assert [score.name for score in result.scores] == ["A", "B"]


def test_classes_callables_names_and_teams():
    made = robot(Robot, "Made")
    result = Battle([made, lambda: made(), "spinner", Team("Pair", ["Duck", "Duck"])], rounds=2, seed=4).run()
    assert [score.name for score in result.scores] == ["Made (1)", "Made (2)", "Spinner", "Pair"]
    assert list(result.consoles) == ["Made (1)", "Made (2)", "Spinner", "Duck (1)", "Duck (2)"]
    assert json.loads(json.dumps(result.to_dict()))["scores"][2]["total"] == result.scores[2].total


def test_without_a_seed_one_is_drawn_that_repeats_the_battle():
    first = Battle(["Starter", "Spinner"], rounds=2).run()
    assert Battle(["Starter", "Spinner"], rounds=2, seed=first.seed).run() == first
    assert f"seed {first.seed}" in str(first)


def test_a_part_of_a_start_can_be_random():
    teller = robot(run=lambda self: print(self.x, round(self.y), self.heading))
    starts = [(100, None, -90), None]
    result = Battle([teller, "Duck"], rounds=5, starts=starts, rules=Rules(inactivity_time=0)).run()
    xs, ys, headings = map(set, zip(*map(str.split, result.consoles["Subject"].splitlines()), strict=True))
    assert (xs, headings, result.starts) == ({"100.0"}, {"270.0"}, starts) and len(ys) > 1


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: Rules(width=399), "from 400 to 5000, not 399"),
        (lambda: Rules(height="600"), "from 400 to 5000"),
        (lambda: Rules(gun_cooling_rate=float("nan")), "from 0.001 to 10"),
        (lambda: Battle(["Duck"] * 2, rounds=0), "from 1 to"),
        (lambda: Battle(["Duck"] * 2, seed=1.5), "whole number"),
        (lambda: Battle(["Duck"] * 2, isolation="jail"), "sandbox, process or none"),
        (lambda: Battle(["Duck"] * 2, time_limit=-1), "from 0.0001"),
        (lambda: Battle(["Duck"] * 2, starts=[None]), "must list 2"),
        (lambda: Battle(["Duck"] * 2, starts=[(5, 5, 0), None]), "from 18 to 782"),
        (lambda: Battle(["Duck"]), "at least two"),
        (lambda: Battle("Duck"), "must be a list"),
        (lambda: Battle(["Duck"] * 257), "2 to 256"),
        (lambda: Battle(["Duck"] * 50, rules=Rules(400, 400)).run(), "at most 38 robots"),
        (lambda: Battle(["Duck", "Duck", "Warden"], rules=Rules(sentry_border=290)).run(), "from 50 to 246"),
        (lambda: Entrant("Duck", params={"f": print}), "plain data"),
        (lambda: Team("Nobody", []), "list of members"),
    ],
)
def test_settings_out_of_range_are_refused_with_the_range(make, words):
    with pytest.raises(SettingError, match=words):
        make()


def test_a_full_field_can_be_placed():
    assert Battle(["Duck"] * 38, rules=Rules(400, 400, inactivity_time=0), rounds=5).run().ticks > 0


def test_files_that_are_no_robots_are_refused(write, tmp_path):
    with zipfile.ZipFile(tmp_path / "bomb.zip", "w", zipfile.ZIP_DEFLATED) as bomb:
        for number in range(10_001):
            bomb.writestr(f"{number}", "")
    with zipfile.ZipFile(tmp_path / "escape.zip", "w") as escape:
        escape.writestr("../../escaped.py", "")
        escape.writestr("/other.py", "")
    (tmp_path / "empty").mkdir()
    for name in "ann", "bob", "robot":
        write(f"class/{name}.py", "from tankyard import Robot\nclass Mine(Robot): pass")
    cases = {
        write("big.py", "#" * (16 * 2**20 + 1)): "16 MB at most",
        write("broken.zip", "not a zip"): "cannot be unpacked",
        write("notes.txt", ""): "is not a robot",
        tmp_path / "bomb.zip": "too large",
        tmp_path / "escape.zip": "must hold one robot.py",
        tmp_path / "empty": "has no robots",
        tmp_path / "class": "also holds 2 others",
        "Spiner": "Did you mean Spinner",
        Robot(): "without brackets",
    }
    for entrant, words in cases.items():
        with pytest.raises(RobotLoadError, match=words):
            Battle([entrant, "Duck"], isolation="none").run()


def test_a_callable_plays_its_first_round_like_the_others():
    def __init__(self):
        self.memory["made"] = self.memory.get("made", 0) + 1
        self.set_ahead(50)

    made = robot(__init__=__init__, run=lambda self: print(self.memory["made"], self.distance_remaining))
    assert Battle([lambda: made(), "Duck"], rounds=2).run().consoles["Subject"] == "1 50.0\n2 50.0\n"


def test_a_zip_of_one_file_is_a_robot_whatever_its_name(tmp_path):
    with zipfile.ZipFile(tmp_path / "mine.zip", "w") as archive:
        archive.writestr("mine/my_robot.py", "import tankyard\nclass Mine(tankyard.Robot): pass")
        archive.writestr("__MACOSX/mine/._my_robot.py", "")
    assert Battle([tmp_path / "mine.zip", "Duck"], rounds=1, isolation="none").run().scores[0].name == "Mine"


def test_an_entrant_keeps_the_choices_that_it_does_not_make_itself():
    inner = Entrant(robot(run=lambda self: print(self.params)), name="Inner", params={"k": 1})
    entrants = [Entrant(inner, name="Outer"), Entrant(Team("Pair", [inner, "Duck"]), params={"k": 2})]
    consoles = Battle(entrants, rounds=1).run().consoles
    assert consoles == {"Outer": "{'k': 1}\n", "Inner": "{'k': 2}\n", "Duck": ""}
