import json
import signal

import pytest
from league.stable import descendants, have_ended, start, stored_battles, wait_until, write_class

COMMAND = "tournament", "class", "--battles", 5, "--rounds", 2, "--json", "--workers", 2


@pytest.fixture
def midway(tmp_path):
    """The command, once it has stored a few of its 30 battles."""
    write_class(tmp_path / "class")
    (tmp_path / "tmp").mkdir()

    def take_ctrl_c():  # a test run in the background inherits "ignore"
        signal.signal(signal.SIGINT, signal.default_int_handler)

    with start(
        *COMMAND, "--seed", 5, cwd=tmp_path, env={"TMPDIR": str(tmp_path / "tmp")}, preexec_fn=take_ctrl_c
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


def test_a_killed_worker_is_replaced(midway, undisturbed):
    next(each for each in descendants(midway) if "league.worker" in " ".join(each.cmdline())).kill()
    assert json.loads(midway.communicate()[0]) == undisturbed
