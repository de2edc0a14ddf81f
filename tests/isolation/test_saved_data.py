"""We never delete or cut what was saved, and no stop of ours leaves half a file in place of a whole one."""

import gzip
import os
import pickle
import shelve
import signal
import sqlite3
import subprocess
import sys
import textwrap
import time
import zipfile
from contextlib import closing

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tankyard import Battle, Entrant, Rules
from tankyard.hosting.saving.journal import Journal

MB = 2**20


@pytest.fixture
def data(tmp_path):
    (tmp_path / "data").mkdir()
    return tmp_path / "data"


@pytest.fixture
def play(subject, data):
    def play(code, more="", **options):
        options = {"rounds": 1, "rules": Rules(inactivity_time=0), "time_limit": 0.01} | options
        robot = Entrant(subject(f"os.chdir(self.data_dir)\n{textwrap.dedent(code)}", more=more), data_dir=data)
        return Battle([robot, "Duck"], **options).run()

    return play


def size(folder):
    return sum(max(4096, path.stat().st_size) for path in folder.rglob("*"))


def test_a_log_that_reaches_the_quota_is_kept_whole(play, data):
    consoles = [play("with open('log', 'ab') as f: f.write(bytes(300_000))", data_quota=1).consoles for _ in range(5)]
    assert (data / "log").stat().st_size == 900_000
    assert ["quota" in console["Subject"] for console in consoles] == [False] * 3 + [True] * 2


HOGS = {
    "one file": "open('big', 'wb').write(bytes(2 * 2**20))",
    "many files": "for n in range(10**4): open(f'{self.round_num}-{n}', 'wb').write(bytes(2**18))",
    "empty files": "for n in range(10**4): open(f'{self.round_num}-{n}', 'w').close()",
    "folders": "for n in range(10**4): os.mkdir(f'{self.round_num}-{n}')",
    "by descriptor": "for n in range(9): os.pwrite(os.open(str(n), os.O_CREAT | os.O_RDWR), b'x', 2**19)",
    "in pieces": "for n in range(9): os.writev(os.open(str(n), os.O_CREAT | os.O_RDWR), [bytes(2**18)] * 2)",
    "by length": "for n in range(9): os.ftruncate(os.open(str(n), os.O_CREAT | os.O_RDWR), 2**19)",
    "by copying": "import shutil\nfor n in range(999): shutil.copy('old', str(n))",
    "by moving in": "import tempfile\nfor n in range(9):\n"
    "    with tempfile.NamedTemporaryFile(delete=False) as f: f.write(bytes(2**19))\n"
    "    import shutil; shutil.move(f.name, str(n))",
    "by NumPy": "import numpy\nfor n in range(9): numpy.save(str(n), numpy.ones(2**16))",
    "by SQLite": "import sqlite3; db = sqlite3.connect('db'); db.execute('create table if not exists t (x)')\n"
    "for n in range(99): db.execute('insert into t values (zeroblob(99999))'); db.commit()",
}


@pytest.mark.parametrize("hog", HOGS)
def test_past_the_quota_the_write_fails(play, data, hog):
    (data / "old").write_text("precious" * 9999)
    result = play(HOGS[hog], data_quota=1, rounds=2)
    assert result.errors["Subject"] and result.forfeits["Subject"] == 0
    assert size(data) <= MB and (data / "old").read_text() == "precious" * 9999


def test_a_folder_over_its_quota_cannot_grow_however_often_its_robot_restarts(play, data):
    (data / "model").write_bytes(bytes(3 * MB))
    (data / "table").write_text("old" * 3000)
    code = """
        for name in "model", f"new{self.round_num}":
            try: os.write(os.open(name, os.O_CREAT | os.O_WRONLY | os.O_APPEND), bytes(9999))
            except OSError as error: print(error.strerror)
        with open("table", "w") as table: table.write("new" * 3000)
        os._exit(1)
    """
    assert play(code, data_quota=1, rounds=4).consoles["Subject"].count("quota exceeded") == 8
    assert size(data) == 3 * MB + 9000 and (data / "table").read_text() == "new" * 3000


def test_what_the_user_saves_meanwhile_is_kept_and_costs_no_round(subject, data):
    robot = Entrant(subject("print(len(os.listdir(self.data_dir)))"), data_dir=data)
    battle = Battle([robot, "Duck"], rounds=3, data_quota=1, rules=Rules(inactivity_time=0))
    result = battle.run(on_round=lambda done: (data / f"checkpoint{done}").write_bytes(bytes(MB)) and time.sleep(0.05))
    assert (result.consoles["Subject"], result.errors["Subject"], size(data)) == ("0\n1\n2\n", [], 3 * MB)


def test_deleting_makes_room(play, data):
    (data / "old").write_bytes(bytes(900_000))
    result = play("os.remove('old'); open('new', 'wb').write(bytes(900_000))", data_quota=1)
    assert result.errors["Subject"] == [] and size(data) == 900_000


def test_a_table_that_outgrows_the_quota_keeps_its_last_version(play, data):
    (data / "table").write_bytes(pickle.dumps("last"))
    code = "import pickle\nwith open('table', 'wb') as f: pickle.dump([bytes(n) for n in range(3000)], f)"
    assert "quota" in play(code, data_quota=1).consoles["Subject"]
    assert pickle.loads((data / "table").read_bytes()) == "last"


HALF_WRITTEN = {
    "rewritten": "f = open('table', 'wb'); f.write(b'half'); f.flush()",
    "only emptied": "f = open('table', 'w')",
    "written over": "f = open('table', 'r+b'); f.write(b'half'); f.flush()",
    "cut": "f = open('table', 'r+b'); f.truncate(2)",
    "by descriptor": "os.write(os.open('table', os.O_WRONLY | os.O_TRUNC), b'half')",
}


@pytest.mark.parametrize("way", HALF_WRITTEN)
@pytest.mark.parametrize("isolation", ["sandbox", "process"])
def test_a_robot_that_is_killed_keeps_the_last_whole_version(play, data, way, isolation):
    for name in "table", "done", "log":
        (data / name).write_text("first")
    saving = """
        for name in "table", "done":
            with open(name, "w") as f: f.write("second version")
        log = open("log", "a"); log.write(" line"); log.flush()
    """
    code = f"{textwrap.dedent(saving)}{HALF_WRITTEN[way]}\nself.execute()\nwhile True: pass"
    result = play(code, isolation=isolation)
    assert "as it wrote table, so the last whole version is kept" in result.consoles["Subject"]
    saved = {path.name: path.read_text() for path in data.iterdir()}
    assert saved == {"table": "second version", "done": "second version", "log": "first line"}


@pytest.mark.parametrize(
    "ending", ["os._exit(0)", "import ctypes; ctypes.string_at(0)", "while True: print('x' * 9999)"]
)
def test_so_does_one_that_ends_abruptly(play, data, ending):
    for name in "table", "done":
        (data / name).write_text("first")
    play(f"with open('table', 'w') as table:\n    with open('done', 'w') as f: f.write('second')\n    {ending}")
    assert {path.name: path.read_text() for path in data.iterdir()} == {"table": "first", "done": "second"}


@pytest.mark.parametrize("isolation", ["sandbox", "process"])
def test_a_kill_undoes_neither_a_commit_nor_an_earlier_round(play, data, isolation):
    (data / "log").write_text("an earlier battle")
    code = """
        import sqlite3
        if self.round_num == 0:
            self.memory.update(log=open("log", "w"), db=sqlite3.connect("db"))
            self.memory["db"].execute("create table t (x)")
        print(self.round_num, file=self.memory["log"], flush=True)
        self.memory["db"].execute("insert into t values (1)"); self.memory["db"].commit()
        self.execute()
        while self.round_num == 1: pass
    """
    assert play(code, isolation=isolation, rounds=2).forfeits["Subject"] == 1
    with closing(sqlite3.connect(data / "db")) as db:
        assert (db.execute("select count(*) from t").fetchone(), (data / "log").read_text()) == ((2,), "0\n1\n")


@pytest.mark.parametrize("isolation", ["sandbox", "process", "none"])
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stop_in_the_midst_of_saving_leaves_a_whole_file(subject, tmp_path, isolation, ending):
    if (isolation, ending) == ("none", signal.SIGKILL):
        return pytest.skip("no process of ours is left to put the file back")
    more = """
        def on_round_ended(self, event):
            with open(self.data_dir / "table", "w") as file:
                file.write(f"{self.round_num} first half,"); file.flush()
                if self.round_num == 1:
                    open(self.data_dir / "halfway", "w").close()
                    time.sleep(1)
                file.write(" second half")
    """
    line = [sys.executable, "-m", "tankyard", "battle", subject("pass", more=more), "Hunter", "--isolation", isolation]
    (scratch := tmp_path / "tmp").mkdir()
    places = {"XDG_DATA_HOME": str(tmp_path), "TMPDIR": str(scratch)}
    engine = psutil.Popen(line, stderr=subprocess.PIPE, env=os.environ | places, process_group=0)
    while not (found := list(tmp_path.rglob("halfway"))):
        assert engine.poll() is None
        time.sleep(0.02)
    children = engine.children(recursive=True)
    engine.kill() if ending == signal.SIGKILL else os.killpg(engine.pid, ending)
    assert b"Traceback" not in engine.communicate()[1]
    psutil.wait_procs(children, timeout=10)
    assert found[0].with_name("table").read_text()[1:] == " first half, second half"
    assert list(scratch.iterdir()) == []


KEPT_OPEN = """
    import gzip, shelve, zipfile
    if not self.memory:
        folder = self.data_dir
        self.memory.update(text=open(folder / "text", "w"), gzip=gzip.open(folder / "gzip", "wt"), robot=self)
        self.memory.update(zip=zipfile.ZipFile(folder / "zip", "w"), shelf=shelve.open(str(folder / "shelf")))
        self.memory["zip"].writestr("a", "zipped")
        self.memory["shelf"]["a"] = "shelved"
    for name in "text", "gzip":
        self.memory[name].write(str(self.round_num))
"""


def kept_open(data):
    with zipfile.ZipFile(data / "zip") as zipped, shelve.open(str(data / "shelf")) as shelf:
        return (data / "text").read_text(), gzip.decompress((data / "gzip").read_bytes()), zipped.read("a"), shelf["a"]


@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("isolation", ["sandbox", "process", "none"])
def test_files_that_are_kept_open_are_finished(subject, data, isolation):
    robot = Entrant(subject(KEPT_OPEN), data_dir=data)
    assert Battle([robot, "Hunter"], rounds=2, isolation=isolation).run().errors["Subject"] == []
    assert kept_open(data) == ("01", b"01", b"zipped", "shelved")


@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("isolation", ["sandbox", "process", "none"])
def test_so_is_one_that_a_module_keeps_open(subject, data, isolation):
    robot = Entrant(subject("global log; log = open(self.data_dir / 'log', 'w'); log.write('kept')"), data_dir=data)
    Battle([robot, "Hunter"], rounds=1, isolation=isolation).run()
    assert (data / "log").read_text() == "kept"


@pytest.mark.parametrize("isolation", ["sandbox", "process"])
@pytest.mark.parametrize("last", ["pass", "sys.exit()"])
def test_a_robot_ends_as_a_program_does(play, data, isolation, last):
    code = f"""
        import atexit, concurrent.futures, logging, pathlib, threading
        self.memory["wins"] = "3"
        atexit.register(lambda: pathlib.Path("atexit").write_text(self.memory["wins"]) and print("goodbye"))
        atexit.register(lambda: 1 / 0)
        type(self).log = open("class", "w"); self.log.write("3")
        self.memory["pool"] = concurrent.futures.ThreadPoolExecutor()
        self.memory["pool"].submit(lambda: time.sleep(0.2) or pathlib.Path("pool").write_text("3"))
        threading.Timer(0.2, pathlib.Path("thread").write_text, ["3"]).start()
        {last}
    """
    console = play(code, isolation=isolation).consoles["Subject"]
    assert "ZeroDivisionError" in console and "subject.py, line" in console and "\ngoodbye\n" in console
    saved = {path.name: path.read_text() for path in data.iterdir()}
    assert saved == dict.fromkeys(["atexit", "class", "pool", "thread"], "3")


@pytest.mark.parametrize("isolation", ["sandbox", "process"])
def test_a_daemon_thread_that_is_cut_short_leaves_the_last_version(play, data, isolation):
    (data / "table").write_text("whole")
    code = """
        import threading
        def save():
            with open("table", "w") as file:
                file.write("half"); begun.set(); time.sleep(99)
        begun = threading.Event(); threading.Thread(target=save, daemon=True).start(); begun.wait()
        self.memory["log"] = open("log", "w"); self.memory["log"].write("kept")
    """
    play(code, isolation=isolation)
    assert {path.name: path.read_text() for path in data.iterdir()} == {"table": "whole", "log": "kept"}


def test_modes_and_dates_are_really_changed(play, data):
    code = """
        import pathlib, shutil
        pathlib.Path("new").touch()
        os.chmod("new", 0o640); os.utime("new", (1e9, 1e9)); shutil.copy2("new", "copy")
        for call, *args in (os.chmod, "missing", 0o600), (os.utime, "missing"), (os.chmod, "new", 0o4777):
            try: call(*args)
            except OSError as error: print(type(error).__name__)
    """
    assert play(code).consoles["Subject"].split() == ["FileNotFoundError", "FileNotFoundError", "PermissionError"]
    assert {(path.stat().st_mode & 0o7777, path.stat().st_mtime) for path in data.iterdir()} == {(0o640, 1e9)}


def test_folders_nest_only_so_deep(play):
    result = play("for depth in range(999): os.mkdir('d'); os.chdir('d'); print(depth + 1)")
    assert result.consoles["Subject"].splitlines()[63] == "64" and "too long" in result.errors["Subject"][0]


ALREADY_SUPERVISED = """
import pyseccomp
container = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
container.add_rule(pyseccomp.ERRNO(16), "seccomp", pyseccomp.Arg(1, pyseccomp.MASKED_EQ, 8, 8))
container.load()
from tankyard.cli.main import main
main()
"""


def test_where_calls_cannot_be_supervised_a_hog_is_removed_and_nothing_is_deleted(subject, tmp_path):
    code = """
        try: os.chmod(__file__, 0o777)
        except PermissionError: print("denied")
        for n in range(99): open(self.data_dir / f"{self.round_num}-{n}", "wb").write(bytes(2**18)); time.sleep(0.01)
    """
    line = [sys.executable, "-c", ALREADY_SUPERVISED, "battle", subject(code), "Hunter", "--data-quota", "1"]
    places = os.environ | {"XDG_DATA_HOME": str(tmp_path)}
    said = subprocess.run([*line, "--rounds", "3", "--consoles"], env=places, capture_output=True, text=True).stderr
    assert "denied" in said and "got past the quota" in said
    assert {path.name[0] for path in tmp_path.rglob("[0-9]-*")} == {"0"} and list(tmp_path.rglob("0-0"))


@settings(max_examples=40)
@given(
    st.integers(1, 200_000),
    st.lists(st.tuples(st.integers(0, 250_000), st.integers(0, 90_000) | st.none()), min_size=1, max_size=6),
)
def test_a_journal_undoes_any_changes(tmp_path_factory, length, changes):
    folder = tmp_path_factory.mktemp("journal")
    path, before = folder / "the.file", bytes(range(251)) * (length // 251 + 1)
    path.write_bytes(before)
    journal = Journal(folder)
    with path.open("r+b", buffering=0) as file:
        for start, count in [(0, 1), *changes]:
            journal.keep(str(path), start, 2**62 if count is None else start + count)
            file.truncate(start) if count is None else os.pwrite(file.fileno(), b"x" * count, start)
    assert Journal(folder).put_back() == ["the.file"] and path.read_bytes() == before
