"""A fault of the machine, or of ours, is never a result."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import tankyard.samples
from tankyard import Battle, Rules, TankyardError
from tankyard.errors import TankyardWarning
from tankyard.replay.spectator import Spectator

ROBOTS = [Path(tankyard.samples.__file__).with_name(name) for name in ("sniper.py", "spinner.py")]


def our_process(which):
    ours = [each for each in psutil.Process().children(recursive=True) if each.status() != psutil.STATUS_ZOMBIE]
    if which == "process":
        return next(each for each in ours if "unconfined" in " ".join(each.cmdline()) and each.num_threads() > 1)
    servers = (each for each in ours if "fork_server" in " ".join(each.cmdline()) and each.ppid() == os.getpid())
    server = next(each for each in servers if each.children())  # compiled robots have another
    return server if which == "server" else server.children()[-1]


def killer(which, times, how=signal.SIGKILL):
    left = list(range(times))
    return lambda done: done == 1 and left and (left.pop(), our_process(which).send_signal(how))


@pytest.mark.parametrize(
    ("which", "how"),
    [("robot", signal.SIGKILL), ("robot", signal.SIGTERM), ("server", signal.SIGKILL), ("process", signal.SIGKILL)],
)
def test_a_battle_whose_process_is_killed_is_played_again(which, how, tmp_path):
    isolation = "process" if which == "process" else "sandbox"
    battle = Battle(ROBOTS, rounds=3, seed=1, time_limit=None, isolation=isolation, record=tmp_path / "a.replay")
    expected, recording = battle.run(), (tmp_path / "a.replay").read_bytes()
    with pytest.warns(TankyardWarning, match="starts again"):
        assert battle.run(on_round=killer(which, 1, how)) == expected
    assert (tmp_path / "a.replay").read_bytes() == recording


@pytest.mark.filterwarnings("ignore::tankyard.errors.TankyardWarning")
def test_if_our_own_process_keeps_failing_there_is_no_result():
    with pytest.raises(TankyardError, match=r"no result.*3 times.*free memory"):
        Battle(ROBOTS, rounds=3).run(on_round=killer("server", 9))


def test_a_battle_that_is_being_watched_stops_instead():
    with pytest.raises(TankyardError, match=r"no result.*was killed"):
        Battle(ROBOTS, rounds=3).run(spectators=[Spectator()], on_round=killer("robot", 1))


@pytest.mark.filterwarnings("ignore::tankyard.errors.TankyardWarning")
@pytest.mark.parametrize(("isolation", "watched"), [("sandbox", False), ("sandbox", True), ("process", False)])
def test_a_robot_that_kills_itself_forfeits(subject, isolation, watched):
    robot = subject("self.execute(); os.kill(os.getpid(), 9)")
    battle = Battle([robot, robot, "Duck"], rounds=2, isolation=isolation, rules=Rules(inactivity_time=0))
    assert list(battle.run(spectators=[Spectator()] * watched).forfeits.values()) == [2, 2, 0]


@pytest.mark.parametrize("isolation", ["sandbox", "process"])
def test_ctrl_z_stops_a_looping_robot_until_it_is_resumed(subject, tmp_path, isolation):
    robot = subject("open(self.data_dir / f'pid-{os.getpid()}', 'w').close()\nwhile True: pass")
    line = [sys.executable, "-m", "tankyard", "battle", robot, "Duck", "--isolation", isolation, "--time-limit", "off"]
    with subprocess.Popen(line, env=os.environ | {"XDG_DATA_HOME": str(tmp_path)}, process_group=0) as engine:
        try:
            while not (found := list(tmp_path.rglob("pid-*"))):
                assert engine.poll() is None
                time.sleep(0.02)
            looping = psutil.Process(int(found[0].name[4:]))
            for sent, status in (signal.SIGTSTP, psutil.STATUS_STOPPED), (signal.SIGCONT, psutil.STATUS_RUNNING):
                os.killpg(engine.pid, sent)
                deadline = time.monotonic() + 20
                while looping.status() != status:
                    assert time.monotonic() < deadline
                    time.sleep(0.02)
        finally:
            engine.kill()
