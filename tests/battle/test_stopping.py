"""How the command ends when it is told to, or when nobody reads what it prints."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tankyard.interrupts import uninterrupted
from tankyard.replay.reel import Reel

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it has no such signals")
SIGNALS = [getattr(signal, name, None) for name in ("SIGINT", "SIGTERM", "SIGHUP")]
TANKYARD = [sys.executable, "-m", "tankyard"]
CHECKOUT = Path(__file__).parents[2]


@pytest.fixture
def start(tmp_path):
    """Starts a command with a temporary folder of its own, `tmp`."""
    started = []
    (tmp_path / "tmp").mkdir()

    def start(*line, ignoring=(), **options):
        def set_signals():
            for number in SIGNALS:
                signal.signal(number, signal.SIG_IGN if number in ignoring else signal.SIG_DFL)

        env = {key: value for key, value in os.environ.items() if "DISPLAY" not in key and key != "BROWSER"}
        env["TMPDIR"] = str(tmp_path / "tmp")
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
        started.append(subprocess.Popen(list(map(str, line)), cwd=tmp_path, env=env, preexec_fn=set_signals, **options))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


def wait_for(process, condition):
    while not condition():
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.01)


def ending(process, number):
    process.send_signal(number)
    said = process.communicate(timeout=120)[1]
    return process.returncode, re.sub("^Compiling the engine.*\n", "", said)


def has_frames(path):
    return lambda: path.exists() and path.stat().st_size > 20_000


@pytest.mark.parametrize("number", SIGNALS)
def test_a_signal_ends_a_battle_in_good_order(start, write, tmp_path, confinement, number):
    write("a.py", "import tankyard\nclass A(tankyard.Robot): pass")
    process = start(*TANKYARD, "battle", "a.py", "Spinner", "--rounds", 10**6, "--record", "r")
    wait_for(process, has_frames(tmp_path / "r"))
    assert ending(process, number) == (128 + number, "")
    assert not list((tmp_path / "tmp").iterdir())
    with Reel.open(tmp_path / "r") as reel:
        assert reel.entries[-1].offset + reel.entries[-1].size == (tmp_path / "r").stat().st_size


def test_sigterm_ends_a_robot_that_catches_everything(start, write, tmp_path):
    code = """
        import pathlib, time, tankyard
        class A(tankyard.Robot):
            def run(self):
                while True:
                    try:
                        pathlib.Path(%r).touch()
                        time.sleep(1000)
                    except BaseException:
                        self.ahead(1)
    """
    write("a.py", code % str(tmp_path / "begun"))
    process = start(*TANKYARD, "battle", "a.py", "Duck", "--isolation", "none")
    wait_for(process, (tmp_path / "begun").exists)
    assert ending(process, signal.SIGTERM) == (143, "")


def test_under_nohup_a_hangup_is_ignored(start, write):
    write("s.py", "import signal\nfrom tankyard.world import *\nworld = World(1, 1)\nsignal.raise_signal(1)")
    process = start(*TANKYARD, "world", "s.py", "--no-watch", ignoring=[signal.SIGHUP])
    assert "At rest" in process.communicate()[0] and process.returncode == 0


@pytest.mark.parametrize(
    "library",
    [
        "class A:\n def __del__(self): signal.raise_signal(2)\nA()\ntime.sleep(1000)",
        "try: signal.raise_signal(2)\nexcept KeyboardInterrupt: pass\nraise ImportError('it did not load')",
        "signal.raise_signal(2)",
    ],
)
def test_ctrl_c_is_quiet_wherever_it_lands_as_a_library_loads(start, write, library):
    write("typer.py", f"import signal, time\n{library}")  # found first, in the working folder
    process = start(*TANKYARD, "robots")
    assert (process.communicate(timeout=120)[1], process.returncode) == ("", 130)


def test_a_scene_is_not_blamed_for_what_ctrl_c_broke(start, write):
    write("s.py", "import signal\ntry: signal.raise_signal(2)\nexcept KeyboardInterrupt: raise ImportError from None")
    process = start(*TANKYARD, "world", "s.py", "--no-watch")
    assert (process.communicate(timeout=120)[1], process.returncode) == ("", 130)


def test_ctrl_c_is_quiet_while_the_package_itself_loads(start, write):
    hook = "lambda event, about: event == 'import' and about[0] == 'tankyard.robot.events' and os.kill(os.getpid(), 2)"
    write("sitecustomize.py", f"import os, sys\nsys.addaudithook({hook})")
    process = start("env", f"PYTHONPATH=.:{os.environ.get('PYTHONPATH', '')}", *TANKYARD, "robots")
    assert (process.communicate(timeout=120)[1], process.returncode) == ("", 130)


def test_an_interrupt_waits_for_a_step_that_must_be_whole():
    steps = []
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt), uninterrupted():
            signal.raise_signal(signal.SIGINT)
            steps.append("done")
        assert steps and signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, before)


@pytest.fixture
def checkout(write, tmp_path):
    """A copy of `run`, whose environment's Python is this shell script."""

    def checkout(script, *, installed):
        shutil.copy(CHECKOUT / "run", tmp_path)
        write("pyproject.toml", "")
        write(".venv/bin/pip", "")
        write(".venv/bin/python", f"#!/bin/sh\n{script}").chmod(0o755)
        if installed:
            write(".venv/installed-java", "")

    return checkout


def test_a_signal_to_run_reaches_the_battle(start, checkout, tmp_path):
    checkout(f'exec "{sys.executable}" "$@"', installed=True)
    process = start(sys.executable, "run", "battle", "Spinner", "Spinner", "--rounds", 10**6, "--record", "r")
    wait_for(process, has_frames(tmp_path / "r"))
    assert ending(process, signal.SIGTERM) == (143, "")  # the pipes close only when the battle has ended too


@pytest.mark.parametrize("number", SIGNALS)
def test_a_signal_ends_the_installation_quietly(start, checkout, tmp_path, number):
    checkout(f"""exec "{sys.executable}" -c 'import time; open("begun", "w"); time.sleep(1000)'""", installed=False)
    process = start(sys.executable, "run", "robots")
    wait_for(process, (tmp_path / "begun").exists)
    status, said = ending(process, number)
    assert (status, len(said.splitlines())) == (128 + number, 1)
    assert not (tmp_path / ".venv/installed-java").exists()


@pytest.mark.parametrize(
    "line",
    [
        "--help",
        "robots",
        "battle Duck Spinner --rounds 1 --record kept",
        "world loud.py --no-watch --record kept",
        "tournament Duck Spinner --battles 1 --rounds 1 --workers 1 --csv kept",
    ],
)
def test_a_closed_pipe_is_quiet_and_loses_no_file(start, write, tmp_path, line):
    write("loud.py", "from tankyard.world import *\nworld = World(1, 1)\nworld.after(1, lambda: print('x' * 99999))")
    reader, writer = os.pipe()
    os.close(reader)
    process = start(*TANKYARD, *line.split(), stdout=writer)
    os.close(writer)
    said = process.communicate()[1]
    assert process.returncode == 0 and "Error" not in said and "Exception" not in said
    assert "kept" not in line or (tmp_path / "kept").stat().st_size


@pytest.mark.skipif(sys.platform != "linux", reason="it needs /dev/full")
def test_a_result_that_cannot_be_printed_is_an_error(start):
    with Path("/dev/full").open("w") as full:
        process = start(*TANKYARD, "calibrate", stdout=full)
    [said] = process.communicate()[1].splitlines()
    assert process.returncode == 1 and said.startswith("Error: Standard output cannot be written: No space")


def test_our_own_warning_is_one_plain_message(command, write):
    write(
        "s.py",
        """
        import warnings, tankyard.errors, tankyard.world
        world = tankyard.world.World(1, 1)
        warnings.warn("Mind \\x1b[2J this.", tankyard.errors.TankyardWarning)
        """,
    )
    assert command("world", "s.py", "--json").stderr == "Warning: Mind \\x1b[2J this.\n"
