"""What Windows, macOS and conda need, as far as Linux can stand in for them."""

import itertools
import json
import os
import subprocess
import sys
import time
import types

import psutil
import pytest

from tankyard import Battle
from tankyard.system.base import ProcessWatch

# The portable clock and memory of macOS, and an interpreter that is started by a launcher, as on Windows.
ELSEWHERE = """
import os, sys, psutil, llvmlite.binding, platformdirs
from tankyard.compiling import native
sys.platform, sys.executable = "darwin", sys.argv.pop()
from tankyard.system import system
sys.platform = "linux"
assert type(system).__name__ == "Posix"
system.can_fork = os.environ["FORKS"] == "True"
from tankyard.cli.main import main
main()
"""
LAUNCHER = """#!{python}
import subprocess, sys
status = subprocess.call([{python!r}, *sys.argv[1:]], close_fds=False)
sys.exit(status % 256)
"""


@pytest.fixture(params=[True, False], ids=["forked, as on macOS", "started afresh, as on Windows"])
def elsewhere(write, tmp_path, request):
    def elsewhere(*args, launcher=LAUNCHER):
        (script := write("launcher", launcher.format(python=sys.executable))).chmod(0o755)
        line = [sys.executable, "-c", ELSEWHERE, *map(str, args), "--isolation", "process", "--json", script]
        return subprocess.run(
            line, cwd=tmp_path, env=os.environ | {"FORKS": str(request.param)}, capture_output=True, text=True
        )

    return elsewhere


def test_behind_a_launcher_a_robot_plays_and_one_that_hangs_is_removed_and_gone(subject, elsewhere):
    good = subject("import numpy; print(numpy.ones(2).sum())", "good.py")
    stuck = subject("print(os.getpid()); self.execute()\nwhile True: pass", "stuck.py")
    result = json.loads(elsewhere("battle", good, stuck, "--rounds", 1, "--time-limit", "10ms").stdout)
    assert (result["consoles"]["Subject (1)"], list(result["forfeits"].values())) == ("2.0\n", [0, 1])
    assert "stuck.py, line 5" in result["errors"]["Subject (2)"][0]
    assert not psutil.pid_exists(int(result["consoles"]["Subject (2)"].split()[0]))


def test_behind_a_launcher_a_tournament_is_played(subject, elsewhere):
    robots = subject("self.fire(1)", "a.py"), subject("self.ahead(9)", "b.py")
    result = json.loads(elsewhere("tournament", *robots, "--battles", 1, "--rounds", 1, "--workers", 1).stdout)
    assert (result["battles"], result["broken"]) == (1, [])


@pytest.mark.parametrize(("idle", "asleep"), [(0.01, True), (0.0, False)])
def test_time_without_work_is_sleep_only_while_a_processor_is_idle(monkeypatch, idle, asleep):
    totals = itertools.count(0, idle)
    monkeypatch.setattr(psutil, "cpu_times", lambda: types.SimpleNamespace(idle=next(totals)))
    watch = ProcessWatch(psutil.Process().pid)
    watch.is_asleep()
    time.sleep(0.1)
    watch.cpu_seconds()
    assert watch.is_asleep() == asleep


def test_a_process_that_cannot_start_says_why(subject, elsewhere):
    done = elsewhere("battle", subject("pass"), "Duck", launcher="#!{python}\nraise SystemExit('No Python at C:')")
    assert done.returncode == 1 and "exited with status 1. It said:\nNo Python at C:" in done.stderr


@pytest.mark.parametrize("isolation", ["sandbox", "process"])
def test_so_does_one_whose_library_ends_it_as_it_loads(write, command, isolation):
    robot = write("a.py", "import os; os.write(2, b'no such processor'); os.abort()")
    done = command("battle", robot, "Duck", "--isolation", isolation)
    assert done.returncode == 1 and "crashed (Aborted). It said:\nno such processor" in done.stderr


def test_an_unconfined_robot_has_the_environment_and_working_folder_of_the_moment(subject, monkeypatch, tmp_path):
    battle = Battle([subject("print(os.environ['MOOD'], os.getcwd())"), "Duck"], rounds=1, isolation="process")
    for mood, folder in ("calm", tmp_path), ("cross", tmp_path), ("cross", tmp_path.parent):
        monkeypatch.setenv("MOOD", mood)
        monkeypatch.chdir(folder)
        assert battle.run().consoles["Subject"] == f"{mood} {folder.resolve()}\n"
