"""What a user of Windows does first. It runs on any system; `platforms/wine check` runs it under Wine."""

import json
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress

import psutil
import pytest

from tankyard import Battle, Rules
from tankyard.replay import Replay
from tankyard.system import system

pytestmark = pytest.mark.timeout(3600)  # an emulator is slow
TANKYARD = [sys.executable, "-m", "tankyard"]
FIGHT = "while True: self.ahead(100); self.turn_gun_right(90); self.fire(1)"
QUICK = "--isolation process --time-limit off --seed 1 --json".split()


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def robot(tmp_path):
    def robot(code, imports="time"):
        path = tmp_path / "my robot.py"
        path.write_text(
            f"import {imports}, tankyard\nclass Mine(tankyard.AdvancedRobot):\n    def run(self):\n        {code}\n"
        )
        return path

    return robot


def run(*line):
    done = subprocess.run(line, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


def play(robot, time_limit):
    rules = Rules(inactivity_time=0)
    return Battle([robot, "Duck"], rounds=1, rules=rules, isolation="process", time_limit=time_limit).run()


def test_a_robot_from_a_file_plays(robot):
    result = play(robot("self.ahead(1); print('moved at', self.time)"), None)
    assert result.consoles["Mine"] == "moved at 1\n"


def test_a_robot_imports_numpy(robot):
    assert play(robot("print(numpy.arange(5).sum())", imports="numpy"), None).consoles["Mine"] == "10\n"


def test_a_robot_that_hangs_is_removed(robot):
    result = play(robot("while True: pass"), 0.05)
    assert result.forfeits == {"Mine": 1, "Duck": 0}
    assert "missed more than 30 ticks" in result.errors["Mine"][0]


def test_a_robot_that_naps_is_charged_for_it(robot):
    result = play(robot("while True: time.sleep(0.4); self.execute()"), 0.05)
    assert result.forfeits == {"Mine": 1, "Duck": 0}
    assert "slept or waited for too long" in result.errors["Mine"][0]


def test_a_recorded_battle_reads_back(robot):
    said = json.loads(
        run(*TANKYARD, "battle", robot(FIGHT), "Spinner", "--rounds=2", "--record=a.replay", *QUICK).stdout
    )
    with Replay("a.replay") as replay:
        assert replay.complete and replay.rounds == 2 and list(replay.names) == ["Mine", "Spinner"]
        assert said["ticks"] <= sum(1 for _ in replay) == replay.tick_count


def test_a_second_run_neither_compiles_nor_imports_numba(robot):
    line = [sys.executable, "-X", "importtime", *TANKYARD[1:], "battle", robot(FIGHT), "Spinner", "--rounds=1", *QUICK]
    run(*line)
    said = run(*line).stderr
    imported = {row.rpartition("|")[2].strip() for row in said.splitlines()}
    assert "tankyard" in imported and "numba" not in imported and "Compiling" not in said


def stored_battles():
    with suppress(sqlite3.Error), closing(sqlite3.connect("file:tankyard.db?mode=ro", uri=True)) as database:
        return database.execute("SELECT count(*) FROM battles").fetchone()[0]
    return 0


def test_a_killed_tournament_leaves_no_process_and_goes_on(robot):
    robots = robot(FIGHT), "Spinner", "Hunter", "Sniper"  # a pair's battles are stored together, so it takes several
    line = [*TANKYARD, "tournament", *robots, "--battles=4", "--rounds=10", "--workers=1", *QUICK]
    first = psutil.Popen(line, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    while not stored_battles():
        assert first.poll() is None
        time.sleep(0.05)
    processes = [first, *first.children(recursive=True)]
    first.kill()
    assert not psutil.wait_procs(processes, timeout=120)[1]
    kept = stored_battles()
    assert 0 < kept < 24
    resumed = run(*line)
    assert f"Played {24 - kept} battle" in resumed.stderr
    assert json.loads(resumed.stdout) == json.loads(run(*line, "--db=undisturbed.db").stdout)


def test_a_printed_command_is_quoted_for_this_systems_shell():
    quote = '"' if sys.platform == "win32" else "'"
    assert system.quote("my robots/a.py") == f"{quote}my robots/a.py{quote}"
    assert (system.quote("a.py"), system.quote("$x")) == ("a.py", "'$x'")
