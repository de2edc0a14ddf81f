"""Saved data follows a robot that moves, and never goes to a copy."""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import pytest

from tankyard import Battle
from tankyard.entrants.saved_data import default_data_dir
from tankyard.errors import TankyardWarning
from tankyard.hosting.runtimes.java.jars import JAVA_LOADER
from tankyard.hosting.saving import file_marks
from tankyard.hosting.source import RobotSource
from tankyard.league import tournament

pytestmark = pytest.mark.filterwarnings("error::tankyard.errors.TankyardWarning")

COUNTER = """\
from tankyard import Robot

class Counter(Robot):
    def run(self):
        with (self.data_dir / "battles").open("a") as file:
            file.write("x")
        print(len((self.data_dir / "battles").read_text()))
"""


@pytest.fixture(autouse=True)
def place(tmp_path, monkeypatch):
    """A working folder that is deep enough for other tests' files to be out of reach."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "home"))
    (tmp_path / "x/y/z").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "x/y/z")
    return tmp_path


@pytest.fixture
def births():
    if not file_marks.outlasts_changes(file_marks.mark_of(Path())):
        pytest.skip("this file system keeps no times of birth")


def put(name, text=COUNTER):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)
    return Path(name)


def move(old, new):
    Path(new).parent.mkdir(parents=True, exist_ok=True)
    shutil.move(old, new)


def save_by_replacing(name):
    put(f"{name}.new", Path(name).read_text() + "# edited\n").replace(name)


def folder(name, **source):
    return default_data_dir(RobotSource(path=Path(name), **source))


def learn(name, what="learnt", **source):
    put(folder(name, **source) / "table", what)
    time.sleep(0.02)  # files' times are coarse, and a battle takes longer than this


def known(name, **source):
    table = folder(name, **source) / "table"
    return table.read_text() if table.exists() else None


def learn_in_version_1(name):
    digest = hashlib.sha256(f"{Path(name).resolve()} ".encode()).hexdigest()[:16]
    put(Path(os.environ["XDG_DATA_HOME"], "tankyard/robots/v1", f"{Path(name).stem}-{digest}", "table"), "old")


def follow_the_cure(warning):
    text = str(warning.message)
    shutil.copytree(text.split(" data in ")[1].split()[0].rstrip(","), text.split(" into ")[1][:-1], dirs_exist_ok=True)


def battles_of(robot):
    result = Battle([robot, "Duck"], rounds=1, seed=1).run()
    return int(next(iter(result.consoles.values())))


def test_a_confined_robot_keeps_its_data_when_its_class_is_renamed(confinement):
    put("class/ann.py")
    assert [battles_of("class/ann.py"), battles_of("class/ann.py")] == [1, 2]
    shutil.copytree("class", "copy")
    move("class", "class 2b")
    assert [battles_of("copy/ann.py"), battles_of("class 2b/ann.py")] == [1, 3]
    assert [path.name for path in folder("class 2b/ann.py").iterdir()] == ["battles"]


def test_a_renamed_class_plays_no_battle_again(confinement):
    for name in "ann", "bob":
        learn(put(f"class/{name}.py"), name)
    settings = {"db": "t.db", "battles": 1, "rounds": 1, "workers": 1}
    assert tournament(["class"], **settings).played == 1
    move("class", "renamed")
    assert tournament(["renamed"], **settings).played == 0


def test_a_class_whose_module_moves():
    put(
        "old/main.py",
        f"{COUNTER}\nfrom tankyard import Battle\nprint(Battle([Counter, 'Duck'], rounds=1).run().consoles['Counter'])",
    )

    def run(script):
        return subprocess.run([sys.executable, script], capture_output=True, text=True, check=True).stdout

    assert "1" in run("old/main.py")
    move("old", "new")
    assert "2" in run("new/main.py")


@pytest.mark.parametrize(
    ("file", "entered", "old", "new", "then"),
    [
        ("a.py", "a.py", "a.py", "b.py", "b.py"),
        ("a.py", "a.py", "a.py", "a/robot.py", "a"),
        ("a/robot.py", "a", "a", "c/b", "c/b"),
        ("c/a.zip", "c/a.zip", "c", "d", "d/a.zip"),
        ("a.py", "a.py", "a.py", os.fsdecode(b"\xff\n.py"), os.fsdecode(b"\xff\n.py")),
    ],
)
def test_data_follows_a_move(file, entered, old, new, then):
    put(file)
    learn(entered)
    move(old, new)
    assert known(then) == "learnt"


def test_each_robot_in_a_jar_keeps_its_own():
    zipfile.ZipFile("a.jar", "w").close()
    sources = {name: {"loader": JAVA_LOADER, "options": {"class_name": name}} for name in ("p.A", "p.B")}
    for name, source in sources.items():
        learn("a.jar", name, **source)
    move("a.jar", "b.jar")
    assert [known("b.jar", **source) for source in sources.values()] == list(sources)


@pytest.mark.parametrize("edit", [lambda name: put(name, "# all new"), save_by_replacing])
def test_edits_keep_it_before_and_after_a_move(edit, births):
    learn(put("c/a.py"))
    edit("c/a.py")
    assert known("c/a.py") == "learnt"
    move("c", "d")
    edit("d/a.py")
    assert known("d/a.py") == "learnt"


def test_an_editors_backup_is_not_the_robot():
    learn(put("a.py"))
    move("a.py", "a.py~")
    assert known(put("a.py", COUNTER + "# edited")) == "learnt"


def test_a_move_to_another_disk():
    if not Path("/dev/shm").is_dir() or Path("/dev/shm").stat().st_dev == Path().stat().st_dev:
        pytest.skip("there is no second disk")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as other:
        learn(put("c/a.py"))
        shutil.copytree("c", f"{other}/copy")
        assert known(f"{other}/copy/a.py") is None
        learn(put("d/b.py"))
        move("d", f"{other}/d")
        assert known(f"{other}/d/b.py") == "learnt"


@pytest.mark.parametrize("original_moves", [False, True])
def test_a_copy_gets_nothing(original_moves):
    learn(put("ann/robot.py").parent)
    shutil.copytree("ann", "bob")
    move("ann", original := "anne" if original_moves else "ann")
    assert (known("bob"), known(original)) == (None, "learnt")


def test_a_hard_link_is_a_copy():
    learn(put("a.py"))
    os.link("a.py", "b.py")
    with pytest.warns(TankyardWarning):
        assert known("b.py") is None
    assert known("a.py") == "learnt"


@pytest.mark.parametrize("edited", [False, True])
def test_swapped_names(edited, births):
    for name in "ann", "bob":
        learn(put(f"{name}/robot.py").parent, name)
    move("ann", "spare")
    move("bob", "ann")
    move("spare", "bob")
    for name in ["ann", "bob"] * edited:
        save_by_replacing(f"{name}/robot.py")
    assert (known("ann"), known("bob")) == ("bob", "ann")


@pytest.mark.parametrize("newcomer_first", [False, True])
@pytest.mark.parametrize(("old", "new", "then"), [("c", "2025", "2025/a.py"), ("c/a.py", "old/b.py", "old/b.py")])
def test_another_robot_at_the_old_path(old, new, then, newcomer_first):
    learn(put("c/a.py"))
    move(old, new)
    put("c/a.py")
    assert newcomer_first or known(then) == "learnt"
    with pytest.warns(TankyardWarning, match="does not get the data"):
        assert known("c/a.py") is None
    assert (known(then), known("c/a.py")) == ("learnt", None)


def test_a_replacement_that_may_be_another_robot_is_told_of():
    learn(put("a.py"))
    put("new.py", COUNTER.replace("Counter", "Other")).replace("a.py")
    with pytest.warns(TankyardWarning, match="If it is another robot"):
        assert known("a.py") == "learnt"


@pytest.mark.parametrize("with_births", [False, True])
def test_a_reused_inode_claims_nothing_and_the_cure_works(with_births, monkeypatch):
    if not with_births:
        monkeypatch.setattr(file_marks, "_birth", lambda _: None)
    learn(put("a.py"))
    Path("a.py").unlink()
    with pytest.warns(TankyardWarning, match=r"b\.py does not get the data .*saved by .*a\.py") as told:
        assert known(put("b.py")) is None
    follow_the_cure(told[0])
    assert known("b.py") == "learnt"


def test_version_1_data_is_found_and_then_follows():
    learn_in_version_1(put("c/a.py"))
    assert known("c/a.py") == "old"
    assert known(put("other/a.py")) is None
    move("c", "d")
    assert known("d/a.py") == "old"


@pytest.mark.parametrize("by_hand", [False, True])
def test_a_robot_that_moved_under_version_1_is_told_of(by_hand):
    learn_in_version_1(put("c/a.py"))
    move("c", "d")
    with pytest.warns(TankyardWarning, match="does not get the data") as told:
        assert known("d/a.py") is None
    if by_hand:
        follow_the_cure(told[0])
    else:
        move("d", "c")
        assert known("c/a.py") == "old"
        move("c", "d")
    assert known("d/a.py") == "old"


def test_commands_at_once_agree():
    for number in range(30):
        learn(put(f"c/{number}.py"), str(number))
    move("c", "d")
    script = put(
        "look.py",
        "from pathlib import Path\nfrom tankyard.entrants.saved_data import default_data_dir\n"
        "from tankyard.hosting.source import RobotSource\nfor n in range(30):\n"
        "    assert (default_data_dir(RobotSource(path=Path(f'd/{n}.py'))) / 'table').read_text() == str(n)",
    )
    runs = [subprocess.Popen([sys.executable, "-W", "error", script]) for _ in range(3)]
    assert [run.wait() for run in runs] == [0, 0, 0]


def test_a_home_that_cannot_be_written_does_no_harm(monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(put("a file").resolve()))
    assert folder(put("a.py")) == folder("a.py")


def test_damaged_records_are_named(place):
    learn(put("a.py"))
    put(place / "home/tankyard/robots/owners.sqlite", "nonsense" * 100)
    with pytest.warns(TankyardWarning, match=r"owners\.sqlite cannot be read"):
        assert known("a.py") == "learnt"
