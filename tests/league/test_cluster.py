"""A real Dask cluster, on loopback only."""

import json
import socket
import subprocess
from contextlib import ExitStack

import pytest
from league.support import descendants, gunner, have_ended, start, stored_battles, wait_until, write_class

from tankyard.league import tournament
from tankyard.league.errors import WorkerError
from tankyard.league.workers import cluster as cluster_module

distributed = pytest.importorskip("distributed")
LOOPBACK = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"


class Cluster:
    def __init__(self, folder, cleanup):
        self.folder, self._cleanup = folder, cleanup
        file = folder / "scheduler.json"
        self._start("scheduler", "--port", 0, "--scheduler-file", file)
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]
        self.client = cleanup.enter_context(distributed.Client(self.address, set_as_default=False))

    def _start(self, *args):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        process = start(*args, *LOOPBACK, module="dask", cwd=self.folder, env={"TMPDIR": str(self.folder)}, **quiet)
        self._cleanup.enter_context(process)
        self._cleanup.callback(process.kill)
        return process

    def add_worker(self, *args):
        before = set(self.client.nthreads())
        process = self._start("worker", self.address, "--nthreads", 1, "--no-nanny", *args)
        wait_until(lambda: set(self.client.nthreads()) - before)
        return process


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with ExitStack() as cleanup:
        cluster = Cluster(tmp_path_factory.mktemp("cluster"), cleanup)
        cluster.add_worker()
        yield cluster


def test_a_lost_workers_battles_are_played_again_and_counted_once(cluster, undisturbed, tmp_path):
    doomed, folder = cluster.add_worker(), write_class(tmp_path / "class")
    args = "tournament", "class", "--battles", 5, "--rounds", 2, "--seed", 5, "--json", "--scheduler", cluster.address
    with start(*args, cwd=tmp_path) as process:
        wait_until(lambda: stored_battles(tmp_path / "tankyard.db") >= 3 and descendants(doomed))
        folder.rename(tmp_path / "gone")  # the workers need no disk of ours
        its_own = descendants(doomed)
        doomed.kill()
        assert stored_battles(tmp_path / "tankyard.db") < 25
        printed, said = process.communicate()
    assert "Played 30 battles" in said
    assert json.loads(printed) == undisturbed
    wait_until(lambda: have_ended(its_own), 30)


def test_robots_are_confined_there_too(cluster, write):
    secret = write("secret.txt", "the answers")
    reader = write("reader.py", gunner(first=f"open({str(secret)!r})"))
    result = tournament([reader, "Spinner", write("typo.py", "(")], battles=1, rounds=1, scheduler=cluster.address)
    assert "PermissionError" in result.standings[1].errors[0]
    assert [each.name for each in result.broken] == ["typo"]


def test_a_robot_that_ends_its_worker_is_set_aside_there_too(cluster, write):
    fatal = write("fatal.py", gunner(first="import os; os._exit(3)"))
    result = tournament([fatal, "Spinner", "Duck"], battles=1, rounds=1, isolation="none", scheduler=cluster.address)
    assert [each.name for each in result.broken] == ["fatal"]


def test_a_worker_of_another_version_is_refused(cluster):
    (cluster.folder / "other.py").write_text("import tankyard.engine\ntankyard.engine.BEHAVIOUR_VERSION = 999")
    other = cluster.add_worker("--preload", cluster.folder / "other.py")
    with pytest.raises(WorkerError, match=r"The worker tcp://127.0.0.1:\d+ runs tankyard .*engine 999"):
        tournament(["Duck", "Spinner"], scheduler=cluster.address)
    other.kill()
    wait_until(lambda: len(cluster.client.nthreads()) == 1)


def test_an_address_without_a_scheduler(monkeypatch):
    monkeypatch.setattr(cluster_module, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(WorkerError, match="There is no Dask scheduler at"):
            tournament(["Duck", "Spinner"], scheduler=f"tcp://127.0.0.1:{closed.getsockname()[1]}")
    with pytest.raises(WorkerError, match="There is no Dask scheduler at"):
        tournament(["Duck", "Spinner"], scheduler="127.0.0.1:port")
