"""A robot's machine code is kept for that robot, and what a confined one has made stays confined."""

import shutil
import subprocess
import sys
import threading

import platformdirs
import pytest

from tankyard import Battle, Entrant, RobotLoadError, cache

CODE = """
import sys
from tankyard import CompiledRobot

class Teller(CompiledRobot):
    def start(self):
        print("compiled" if "numba" in sys.modules else "cached")

    def tick(self):
        if self.time == 3:
            print(self.params.get("word", 1))
"""


@pytest.fixture
def robots(tmp_path, monkeypatch, confinement):
    """The folder of an empty cache of robots, beside the compiled engine."""
    shutil.copytree(platformdirs.user_cache_path("tankyard") / "compiled", tmp_path / "cache/tankyard/compiled")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache/tankyard/robots"


def said(robot, isolation="sandbox", word=1):
    result = Battle([Entrant(robot, params={"word": word}), "Duck"], rounds=1, isolation=isolation).run()
    assert not any(result.missed_ticks.values())
    return result.consoles["Teller"].split()


def test_it_is_kept_by_content_for_one_robot_and_one_side_of_the_sandbox(robots, write, tmp_path):
    folder = write("first/robot.py", CODE).parent
    assert said(folder) == ["compiled", "1"]
    assert said(shutil.copytree(folder, tmp_path / "moved"), word=2) == ["cached", "2"]
    (kept,) = robots.glob("*/*")
    kept.write_bytes(kept.read_bytes()[:-9])
    assert [said(folder)[0], said(folder)[0]] == ["compiled", "cached"]
    assert [said(folder, "process")[0], said(folder, "process")[0]] == ["compiled", "cached"]
    write("first/weights.txt", "another robot's")
    assert said(folder)[0] == "compiled"


def test_a_tournament_compiles_a_robot_once(robots, write, command):
    """Each compiling would write the cache's file anew."""
    versions, done = set(), threading.Event()

    def watch():
        while not done.wait(0.01):
            versions.update((file.stat().st_ino, file.stat().st_mtime_ns) for file in robots.glob("*/[0-9a-f]*"))

    (watcher := threading.Thread(target=watch)).start()
    try:
        played = command("tournament", write("teller.py", CODE), "Duck", "Spinner", "--battles", 3, "--rounds", 1)
    finally:
        done.set()
        watcher.join()
    assert (played.returncode, len(versions)) == (0, 1), played.stderr


@pytest.mark.parametrize("limit", [128, 400])
def test_too_little_memory_to_compile_is_named(robots, write, limit):
    with pytest.raises(RobotLoadError, match="needs a --memory-limit of 512"):
        Battle([write("teller.py", CODE), "Duck"], memory_limit=limit).run()


def test_a_changed_helper_is_compiled_again(write):
    code = CODE.replace("import sys", "import sys, helper").replace('self.params.get("word", 1)', "helper.WORD")
    folder = write("robot/robot.py", code).parent
    for word in "1", "2":
        write("robot/helper.py", f"WORD = {word}")
        assert said(folder, "none")[1] == word


def test_what_was_used_longest_ago_goes_first(robots):
    for name in "abcd":
        cache.write(f"robots/{name}/code", bytes(1000))
        subprocess.run([sys.executable, "-c", ""], check=True)  # longer than a tick of the disk's clock
    cache.read("robots/a/code")
    cache.trim("robots", 3, 10_000)
    assert sorted(each.name for each in robots.iterdir()) == ["a", "c", "d"]
    cache.trim("robots", 3, 1500)
    assert [each.name for each in robots.iterdir()] == ["a"]


def test_a_new_compiled_robot_beats_spinner(command, tmp_path):
    assert command("new", "Swift", "--compiled").returncode == 0
    result = Battle([tmp_path / "swift.py", "Spinner"], rounds=10, seed=1, isolation="none").run()
    assert result.scores[0].total > result.scores[1].total and not result.errors["Swift"]
    assert command("new", "Other", "--compiled", "--from", "Surfer").returncode != 0
