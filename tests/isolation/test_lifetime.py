"""The same game wherever a battle runs, and nothing left behind however it ends."""

import asyncio
import gc
import multiprocessing
import os
import pty
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
from old_kernel import WITHOUT_LANDLOCK

import tankyard.samples
from tankyard import Battle, Rules

SAMPLES = Path(tankyard.samples.__file__).parent


def totals(isolation="sandbox"):
    robots = [SAMPLES / f"{name}.py" for name in ("brawler", "sniper", "starter")]
    return [
        score.total for score in Battle(robots, rounds=2, seed=5, isolation=isolation, time_limit=None).run().scores
    ]


def test_all_three_modes_give_the_same_scores():
    assert totals("none") == totals("process") == totals("sandbox")


def test_the_random_module_and_the_hash_seed_are_seeded(subject):
    robot = subject(
        "import random, numpy.random as np\n"
        "print(random.random(), random.Random().random(), np.rand(), np.default_rng().random(), hash('text'))"
    )
    first, again, other = (
        Battle([robot, robot], rounds=1, seed=seed, isolation=isolation).run().consoles
        for seed, isolation in ((1, "sandbox"), (1, "process"), (2, "sandbox"))
    )
    assert first == again != other and len(set(first.values())) == 2


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_battles_run_from_threads_and_from_a_pools_worker():
    expected = totals()
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(totals, ["sandbox", "none"] * 2)) == [expected] * 4
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map(totals, ["sandbox"] * 2) == [expected] * 2


def test_a_battle_runs_inside_an_event_loop_as_in_a_notebook():
    async def cell():
        return totals()

    with ThreadPoolExecutor(1) as kernel:
        assert kernel.submit(asyncio.run, cell()).result() == totals()


@pytest.mark.parametrize("isolation", ["sandbox", "process"])
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_nothing_outlives_the_engine(subject, isolation, ending, tmp_path):
    robot = subject("open(self.data_dir / 'began', 'w').close()\nwhile True: pass")
    line = [sys.executable, "-m", "tankyard", "battle", robot, robot, "--isolation", isolation, "--time-limit", "off"]
    shared = set(Path("/dev/shm").iterdir())
    engine = psutil.Popen(line, stderr=subprocess.PIPE, env=os.environ | {"XDG_DATA_HOME": str(tmp_path)})
    while not list(tmp_path.rglob("began")):
        assert engine.poll() is None
        time.sleep(0.05)
    children = engine.children(recursive=True)
    engine.send_signal(ending)
    assert b"Traceback" not in engine.communicate()[1] and engine.returncode != 0
    alive = psutil.wait_procs(children, timeout=10)[1]
    assert len(children) >= 2 and [child for child in alive if child.status() != psutil.STATUS_ZOMBIE] == []
    assert not [path for path in set(Path("/dev/shm").iterdir()) - shared if "tankyard" in path.name]


def test_many_battles_leak_no_descriptors_threads_or_processes(subject):
    robots = [subject("pass"), subject("os._exit(1)", "quitter.py")]

    def held():
        me = psutil.Process()
        return me.num_fds(), threading.active_count(), len(me.children(recursive=True))

    Battle(robots, rounds=1).run()
    gc.collect()
    before = held()
    for _ in range(40):
        Battle(robots, rounds=2, rules=Rules(inactivity_time=0)).run()
    assert all(now <= then for now, then in zip(held(), before, strict=True))


def test_where_the_system_cannot_confine_nothing_runs_unconfined_unasked(subject, tmp_path):
    mark = tmp_path / "mark"
    yes, no = (subject(f"open({str(mark)!r}, 'w')", name) for name in ("yes.py", "no.py"))

    def battle(robot, *options, answer=None):
        mark.unlink(missing_ok=True)
        line = [sys.executable, "-c", WITHOUT_LANDLOCK, "battle", robot, "Duck", "--rounds", "1", *options]
        if answer is None:
            done = subprocess.run(line, stdin=subprocess.DEVNULL, capture_output=True, text=True)
            return done.returncode, mark.exists(), done.stderr
        ours, theirs = pty.openpty()
        os.write(ours, answer)
        code = subprocess.run(line, stdin=theirs, stderr=theirs, stdout=subprocess.DEVNULL).returncode
        shown = os.read(ours, 9999).decode()
        os.close(ours), os.close(theirs)
        return code, mark.exists(), shown

    code, ran, said = battle(yes)
    assert (code, ran) == (1, False) and "--isolation process" in said and "Landlock" in said
    assert battle(yes, "--isolation", "process")[:2] == (0, True)
    code, ran, said = battle(yes, answer=b"Y\n")
    assert (code, ran) == (0, True) and "[y/N]" in said
    assert battle(yes)[:2] == (0, True)
    assert battle(no, answer=b"\n")[:2] == (1, False)
    code, ran, said = battle(no, answer=b"y\n")
    assert (code, ran) == (1, False) and "[y/N]" not in said


def test_what_a_robot_pickles_opens_in_every_mode(write):
    text = """
        import pickle, tankyard, helpers
        class Notes: pass
        class Keeper(tankyard.Robot):
            def run(self):
                file = self.data_dir / "notes"
                kept = pickle.loads(file.read_bytes()) if file.exists() else []
                assert all(type(it) in (Notes, helpers.Stats) for it in kept)
                file.write_bytes(pickle.dumps([*kept, Notes(), helpers.Stats()]))
                print(len(kept))
    """
    for name in "ab":
        write(f"{name}/helpers.py", "class Stats: pass")
    robots = [write(f"{name}/robot.py", text).parent for name in "ab"]
    ours = [sys.modules.get(name) for name in ("robot", "helpers")]  # the tests have a folder called robot
    for played, isolation in enumerate(["none", "sandbox", "none", "process"]):
        assert set(Battle(robots, rounds=1, isolation=isolation).run().consoles.values()) == {f"{2 * played}\n"}
    assert [sys.modules.get(name) for name in ("robot", "helpers")] == ours


def test_ctrl_c_stops_a_robot_in_this_process_that_catches_everything(subject, command):
    code = """
        while True:
            try: os.kill(os.getpid(), 2); time.sleep(1)
            except: pass
            self.execute()
    """
    done = command("battle", subject(code), "Duck", "--isolation", "none")
    assert done.returncode != 0 and "Survival" not in done.stdout and "Traceback" not in done.stderr
