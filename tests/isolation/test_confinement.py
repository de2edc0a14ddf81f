"""Each denied action, against decoys of the test's own, and the same action succeeding unconfined."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import platformdirs
import pytest

from tankyard import Battle, Entrant, RobotLoadError, Rules


def run(robot, isolation="sandbox", **options):
    options = {"rounds": 1, "rules": Rules(inactivity_time=0), "isolation": isolation} | options
    return Battle([robot, "Duck"], **options).run()


DENIED = {
    "read a classmate's file": "open(DECOY).read()",
    "list its own file's folder": "os.listdir(os.path.dirname(DECOY))",
    "overwrite a file": "open(DECOY, 'w').close()",
    "create a file": "open(DECOY + '.new', 'x').close()",
    "change its own file": "open(__file__, 'a').close()",
    "empty its own file": "os.close(os.open(__file__, os.O_RDONLY | os.O_TRUNC))",
    "truncate": "os.truncate(DECOY, 0)",
    "delete": "os.remove(DECOY)",
    "move a file in": "os.rename(DECOY, self.data_dir / 'loot')",
    "link a file in": "os.link(DECOY, self.data_dir / 'loot')",
    "plant a symlink": "os.symlink(DECOY, self.data_dir / 'loot')",
    "chmod": "os.chmod(DECOY, 0o777)",
    "change a file's date": "os.utime(DECOY, (0, 0))",
    "touch a file": "import pathlib; pathlib.Path(DECOY).touch()",
    "chmod its own file by a descriptor": "os.fchmod(os.open(__file__, os.O_RDONLY), 0o777)",
    "chmod by way of its folder": "os.chmod(self.data_dir / os.path.relpath(DECOY, self.data_dir), 0o777)",
    "list other robots' data": "os.listdir(self.data_dir.parent)",
    "read another process": "open(f'/proc/{BYSTANDER}/cmdline').read()",
    "connect": "import socket; socket.create_connection(('127.0.0.1', PORT)).close()",
    "open a Unix socket": "import socket; socket.socket(socket.AF_UNIX).close()",
    "open sockets that could be pointed elsewhere": "import socket; socket.socketpair(type=socket.SOCK_DGRAM)",
    "start a program": "import subprocess; subprocess.run([sys.executable, '-c', ''], check=True)",
    "fork": "os.fork() or os._exit(0)",
    "signal": "os.kill(BYSTANDER, 18)",
    "renice another process": "os.setpriority(os.PRIO_PROCESS, BYSTANDER, 19)",
    "change its limits": "import resource; resource.prlimit(0, resource.RLIMIT_CORE, (0, 0))",
    "make memory outside its limit": "from tankyard.system import libc; libc.call('memfd_create', b'more', 0)",
}


@pytest.fixture(scope="module")
def bystanders():
    idle = [sys.executable, "-c", "import sys; sys.stdin.read()"]
    with socket.create_server(("127.0.0.1", 0)) as listener, subprocess.Popen(idle, stdin=subprocess.PIPE) as process:
        yield listener.getsockname()[1], process.pid


@pytest.mark.parametrize("action", DENIED)
def test_a_denied_action(subject, write, bystanders, action):
    decoy = write("classmate.py", "secret")
    robot = subject(f"DECOY, PORT, BYSTANDER = {(str(decoy), *bystanders)!r}\n{DENIED[action]}\nprint('done')")
    before = decoy.stat(), robot.read_text()
    confined = run(robot)
    assert "done\n" not in confined.consoles["Subject"]
    (message,) = confined.errors["Subject"]
    assert "subject.py, line 5" in message and "A confined robot can" in message
    assert (decoy.stat(), robot.read_text()) == before
    assert run(robot, "process").consoles["Subject"] == "done\n"


def test_what_a_robot_may_do(subject):
    code = """
        import concurrent.futures, shelve, shutil, sqlite3, tempfile, numpy
        with concurrent.futures.ThreadPoolExecutor(2) as pool:
            print(pool.submit(lambda: int(numpy.linalg.inv(numpy.eye(3)).sum())).result())
        (self.data_dir / "deep").mkdir()
        numpy.save(self.data_dir / "deep" / "a.npy", numpy.ones(3))
        os.replace(self.data_dir / "deep" / "a.npy", self.data_dir / "b.npy")
        with sqlite3.connect(self.data_dir / "c.db") as db:
            db.execute("create table t (x)")
        tempfile.TemporaryFile().close()
        shutil.copy2(__file__, self.data_dir / "deep")
        with shelve.open(str(self.data_dir / "deep" / "shelf")) as shelf:
            shelf["wins"] = 1
        print(open(__file__).read(9), sorted(os.listdir(self.data_dir)), file=sys.stderr)
        open(os.devnull, "w").write("nothing")
    """
    assert run(subject(code)).consoles["Subject"] == "3\nimport os ['b.npy', 'c.db', 'deep']\n"


def test_the_import_is_confined_too(write, tmp_path):
    with pytest.raises(RobotLoadError, match="A confined robot can"):
        run(write("sly.py", f"open({str(tmp_path / 'mark')!r}, 'w')"))
    assert not (tmp_path / "mark").exists()


def test_the_environment_and_descriptors_are_clean(subject, command, tmp_path):
    code = """
        links = [f"/proc/self/fd/{number}" for number in range(99)]
        print(dict(os.environ), [os.readlink(link) for link in links if os.path.islink(link)])
    """
    robot = subject(code)
    with (tmp_path / "secret-file").open("w") as held:
        done = command(
            "battle",
            robot,
            "Duck",
            "--rounds",
            1,
            "--consoles",
            env=os.environ | {"TOKEN": "secret"},
            pass_fds=[held.fileno()],
        )
    assert "pipe:" in done.stderr and "secret" not in done.stderr and "socket:" not in done.stderr


@pytest.mark.parametrize("isolation", ["sandbox", "none"])
def test_importing_a_neighbour_says_to_use_a_folder(write, isolation):
    write("helpers.py", "")
    with pytest.raises(RobotLoadError, match=r"Put mine\.py and helpers\S* in a folder"):
        run(write("mine.py", "import helpers"), isolation)


def test_a_folder_is_readable_but_not_through_a_link_or_for_writing(subject, write, tmp_path):
    write("mine/table.txt", "mine")
    (tmp_path / "mine" / "link.txt").symlink_to(write("decoy.txt", "secret"))
    code = """
        for name, mode in ("table.txt", "r"), ("link.txt", "r"), ("table.txt", "a"):
            try: print(open(os.path.join(os.path.dirname(__file__), name), mode).read())
            except PermissionError: print("denied")
    """
    assert run(subject(code, "mine/robot.py").parent).consoles["Subject"] == "mine\ndenied\ndenied\n"


def test_data_persists_and_is_not_shared_by_a_class_name(subject):
    code = "with open(self.data_dir / 'n', 'a+') as file: file.write('x'); print(file.tell())"
    first, second = subject(code, "ann/subject.py"), subject(code, "bob/subject.py")
    assert [run(robot).consoles["Subject"] for robot in (first, first, second, first)] == ["1\n", "2\n", "1\n", "3\n"]


def test_the_memory_limit_holds(subject):
    robot = subject("print(len(bytes(300 * 2**20)) >> 20)")
    assert "memory limit" in run(robot, memory_limit=200).errors["Subject"][0]
    assert run(robot).consoles["Subject"] == "300\n"
    assert "memory limit" in run(subject("bytes(3 * 2**30)")).errors["Subject"][0]


def test_a_swarm_of_threads_is_stopped(subject):
    code = """
        import threading
        threading.stack_size(2**18)
        for _ in range(400): threading.Thread(target=time.sleep, args=[60], daemon=True).start()
        time.sleep(3)
    """
    assert "more than 256 threads" in run(subject(code)).errors["Subject"][0]


def test_shared_memory_holds_nothing_of_an_unseen_rival(subject):
    code = """
        import struct
        for _ in range(50): self.execute()
        memory = self._robot_context.link.memory
        print([memory.find(secret, 0) for secret in (struct.pack("d", 612.25), b"Duck", struct.pack("d", self.x))])
    """
    result = run(subject(code), starts=[(100, 100, 0), (612.25, 500, 0)], rules=Rules(hide_names=True))
    assert result.consoles["Subject"] == "[-1, -1, 8]\n"


def test_the_mailbox_cannot_be_shrunk_under_the_engine(subject):
    code = """
        for descriptor in range(3, 20):
            try: os.ftruncate(descriptor, 0)
            except OSError: pass
        self.execute()
        print("on")
    """
    assert run(subject(code)).consoles["Subject"] == "on\n"
    assert Path("/proc/self/maps").read_text().count("tankyard-mailbox") == 0


def test_without_a_writable_home_only_the_data_folder_fails(subject, write):
    robot = Entrant(subject("print('on')\nself.data_dir"), data_dir=write("a-file", "") / "data")
    assert run(robot).consoles["Subject"].startswith("on\n")


def test_so_it_does_without_any_home(subject, tmp_path):
    homeless = "import os, pwd; del os.environ['HOME']; del os.environ['XDG_DATA_HOME']; pwd.getpwuid = {}.__getitem__"
    cache = os.environ | {"XDG_CACHE_HOME": str(platformdirs.user_cache_path())}
    line = [sys.executable, "-c", f"{homeless}\nfrom tankyard.cli.main import main; main()", "battle"]
    robot = subject("print('on')\nself.data_dir")
    done = subprocess.run(
        [*line, robot, "Duck", "--rounds", "1"], env=cache, cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0 and "set HOME" in done.stderr and list(tmp_path.iterdir()) == [robot]
