import json
import os
import signal
import time
from contextlib import suppress

import psutil
import pytest
from league.support import descendants, have_ended, start, stored_battles, wait_until, write_class

COMMAND = "tournament", "class", "--battles", 5, "--rounds", 2, "--json", "--workers", 2


@pytest.fixture
def midway(tmp_path):
    """The command, once it has stored a few of its 30 battles."""
    write_class(tmp_path / "class")
    (tmp_path / "tmp").mkdir()

    def take_ctrl_c():  # a test run in the background inherits "ignore"
        signal.signal(signal.SIGINT, signal.default_int_handler)

    with start(
        *COMMAND,
        "--seed",
        5,
        cwd=tmp_path,
        env={"TMPDIR": str(tmp_path / "tmp")},
        preexec_fn=take_ctrl_c,
        process_group=0,
    ) as process:
        wait_until(lambda: stored_battles(tmp_path / "tankyard.db") >= 3)
        yield process
        process.kill()


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_command_leaves_nothing_behind_and_goes_on_where_it_was(how, midway, undisturbed, command, tmp_path):
    workers = descendants(midway)
    midway.send_signal(how)
    printed, said = midway.communicate()
    assert len(workers) >= 2
    wait_until(lambda: have_ended(workers), 30)
    assert not list((tmp_path / "tmp").iterdir())
    assert printed == ""
    assert "Traceback" not in said
    assert ("goes on from here" in said) == (how == signal.SIGINT)
    kept = stored_battles(tmp_path / "tankyard.db")
    assert 3 <= kept < 30
    done = command(*COMMAND)
    assert f"Played {30 - kept} battle" in done.stderr
    assert json.loads(done.stdout) == undisturbed


def workers_of(process):
    found = []
    for child in psutil.Process(process.pid).children():
        with suppress(psutil.Error):
            found += [child] * ("league.workers.process" in " ".join(child.cmdline()))
    return found


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_to_the_whole_group_leaves_nothing_behind(how, midway, tmp_path):
    everyone = descendants(midway)
    os.killpg(midway.pid, how)
    assert "Traceback" not in midway.communicate()[1]
    wait_until(lambda: have_ended(everyone), 30)
    assert not list((tmp_path / "tmp").iterdir())


def test_ctrl_z_stops_the_workers_and_changes_no_result(midway, undisturbed):
    workers = workers_of(midway)
    os.killpg(midway.pid, signal.SIGTSTP)
    wait_until(lambda: {each.status() for each in workers} == {psutil.STATUS_STOPPED}, 30)
    time.sleep(0.5)
    os.killpg(midway.pid, signal.SIGCONT)
    assert json.loads(midway.communicate()[0]) == undisturbed


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_a_killed_worker_is_replaced(how, midway, undisturbed):
    workers_of(midway)[0].send_signal(how)
    assert json.loads(midway.communicate()[0]) == undisturbed


@pytest.mark.parametrize("isolation", ["sandbox", "none"])
def test_workers_that_keep_dying_stop_the_command_and_no_robot_is_blamed(isolation, tmp_path):
    write_class(tmp_path / "class")
    with start(*COMMAND, "--isolation", isolation, cwd=tmp_path) as process:
        while process.poll() is None:
            for worker in workers_of(process):
                with suppress(psutil.Error):
                    worker.kill()
            time.sleep(0.01)
        printed, said = process.communicate()
    assert (process.returncode, printed) == (1, "")
    assert "through no fault of a robot's" in said


@pytest.mark.parametrize("depth", [1, 2], ids=["the fork server", "a robot"])
def test_a_battle_whose_process_is_killed_is_played_again(depth, midway, undisturbed, confinement):
    def kill_one():
        with suppress(psutil.Error, IndexError):
            victim = workers_of(midway)[0]
            for _ in range(depth):
                victim = victim.children()[0]
            assert depth == 2 or victim.children()[0]
            victim.kill()
            return True

    wait_until(kill_one)
    printed, said = midway.communicate()
    assert json.loads(printed) == undisturbed and "Warning" not in said
