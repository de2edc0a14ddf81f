"""Starting, being killed, backups, and the stored database."""

import itertools
import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import httpx
import psutil
import pytest
from classroom.school import DUCK, SHOOTER, TEACHERS_PASSWORD, Class, Person, Server, standings_in, until
from old_kernel import WITHOUT_LANDLOCK

from tankyard.classroom.store.schema import MIGRATIONS

SAMPLE = Path(__file__).with_name("version-1.db")


@pytest.fixture(scope="module")
def stored(confinement, tmp_path_factory):
    """A server on the folder that version 1 left."""
    folder = tmp_path_factory.mktemp("stored")
    shutil.copy(SAMPLE, folder / "classroom.db")
    with Server(folder) as server:
        yield server


def check_has_the_sample(server):
    teacher = server.teacher()
    with closing(sqlite3.connect(f"{SAMPLE.as_uri()}?immutable=1", uri=True)) as sample:
        class_id, code = sample.execute("SELECT id, code FROM classes").fetchone()
    zoe = Person(server.address).enter("/sign-in", code, "Zoë")
    assert zoe.text_of() == SHOOTER and zoe.text_of("helper.py") == "POWER = 3\n"
    assert zoe.get("versions", file="my_robot.py").json()["versions"][0]["occasion"] == "Submitted"
    assert standings_in(zoe.get("ladder").text) == ["Zoë", "Bo"] and "frozen" in zoe.get("ladder").text
    overview = teacher.get(f"/teacher/classes/{class_id}").text
    assert "Passed “Drive”" in overview and "NameError" in overview
    assert "Zoë wins" in teacher.get(f"/teacher/classes/{class_id}/knockout").text


def test_version_1_opens_whole_as_a_folder_and_as_a_backup(stored):
    assert "#" not in stored.said
    check_has_the_sample(stored)
    assert stored.teacher().put("/teacher/backup", SAMPLE.read_bytes()).status_code == 200
    check_has_the_sample(stored)


def test_a_backup_restores_while_it_runs_and_can_be_undone(stored):
    teacher = stored.teacher()
    year_9 = Class(teacher)
    ada = year_9.join("Ada")
    ada.write("then")
    backup = teacher.get("/teacher/backup").content
    ada.write("now")
    later = SAMPLE.read_bytes()[:60] + (len(MIGRATIONS) + 1).to_bytes(4) + SAMPLE.read_bytes()[64:]
    garbled = backup[:8192] + bytes(4096) + backup[12288:]
    bad = {b"": "empty", b"name,score\n" * 99: "no database", backup[:9000]: "damaged", garbled: "damaged"}
    for content, cause in (bad | {later: "Upgrade", b"PK\3\4": "unpack it"}).items():
        assert cause in teacher.put("/teacher/backup", content).json()["problem"]
    assert ada.text_of() == "now"
    assert teacher.put("/teacher/backup", backup).status_code == 200
    assert "signed out" in ada.refused("upload", file="my_robot.py", text="")
    assert year_9.sign_in("Ada").text_of() == "then"
    teacher.put("/teacher/backup", teacher.get("/teacher/backup/before-restore").content)
    assert year_9.sign_in("Ada").text_of() == "now"


@pytest.mark.parametrize("whole_class", [False, True])
def test_deleting_leaves_nothing_of_hers_in_the_folder(stored, whole_class):
    teacher = stored.teacher()
    year_9 = Class(teacher)
    her, bo = year_9.join("Quetzal Xylander"), year_9.join("Bo")
    her.submit(f"{DUCK}# Xylander's code"), bo.submit(DUCK)
    year_9.wait_for_ladder()
    bo.do("challenge", against=her.id)
    teacher.put("/teacher/backup", teacher.get("/teacher/backup").content)
    her.enter("/sign-in", year_9.code, "Quetzal Xylander").run(f"{DUCK}# Xylander's later code")
    path, name = (year_9.path, year_9.name) if whole_class else (f"/teacher/students/{her.id}", "Quetzal Xylander")
    assert "Nothing was deleted" in teacher.refused(f"{path}/delete", name="someone else")
    teacher.do(f"{path}/delete", name=name)

    def is_gone():
        with suppress(OSError):
            return not any(b"ylander" in each.read_bytes() for each in stored.folder.rglob("*") if each.is_file())

    until(is_gone, 20)


def test_after_kill_9_under_load_every_acknowledged_save_is_there_and_the_ladder_goes_on(confinement, tmp_path):
    acknowledged = {}

    def keep_saving(person):
        base = person.get("file", file="lesson_1_drive.py").json()["revision"]
        with suppress(httpx.TransportError):
            for number in itertools.count(1):
                save = {"file": "lesson_1_drive.py", "text": str(number), "base": base, "tab": "a", "sequence": number}
                if person.post("save", **save).json().get("taken"):
                    acknowledged[person] = number

    def keep_running(person):
        with suppress(httpx.TransportError):
            while True:
                person.post("run", file="my_robot.py", against="Sniper")

    with Server(tmp_path) as server, ThreadPoolExecutor(8) as pool:
        year_9 = Class(server.teacher())
        people = [year_9.join(f"Student {number}") for number in range(4)]
        assert all(answer["accepted"] for answer in pool.map(lambda person: person.submit(SHOOTER), people))
        load = [pool.submit(work, person) for person in people for work in (keep_saving, keep_running)]
        until(lambda: len(acknowledged) == 4 and min(acknowledged.values()) > 10)
        assert "still to play" in year_9.page("/ladder")
        behind = psutil.Process(server.process.pid).children(recursive=True)
        server.process.kill()
        server.process.wait()
        for each in load:
            each.result()

    def is_running(process):
        with suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    until(lambda: not any(map(is_running, behind)), 20)
    with Server(tmp_path, "--port", server.port, "--reset-teacher") as again:
        for person in people:  # who are still signed in
            assert int(person.text_of("lesson_1_drive.py")) - acknowledged[person] in (0, 1)
        assert len(year_9.wait_for_ladder()) == 4
        key = again.setup_link.partition("#")[2]
        Person(again.address).do("/teacher/setup", key=key, password="a new password", again="a new password")
        assert year_9.teacher.post("/teacher/sign-in", password=TEACHERS_PASSWORD).status_code == 400
    assert [each.name for each in tmp_path.iterdir()] == ["classroom.db"]


def test_behind_a_proxy_cookies_are_for_https_and_a_closed_terminal_ends_it_quietly(confinement, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with Server(tmp_path, "--url", "https://Robots.example:443/", "--port", port) as server:
        assert server.setup_link.startswith("https://robots.example/teacher/setup#")
        proxy = Person(f"http://127.0.0.1:{port}")
        proxy.http.headers["Origin"] = "https://robots.example"
        passwords = {"password": TEACHERS_PASSWORD, "again": TEACHERS_PASSWORD}
        answer = proxy.post("/teacher/setup", key=server.setup_link.partition("#")[2], **passwords)
        assert "secure" in answer.headers["set-cookie"]
        assert proxy.http.get("/", headers={"Host": "robots.example"}).status_code == 200
        server.process.send_signal(signal.SIGHUP)
        assert server.process.communicate(timeout=60)[1] == ""


def test_it_listens_on_loopback_only(server):
    listening = [each for each in psutil.Process(server.process.pid).net_connections() if each.status == "LISTEN"]
    assert [each.laddr.ip for each in listening] == ["127.0.0.1"]


def test_it_refuses_to_start_where_robots_cannot_be_confined_or_could_read_its_folder(confinement, tmp_path):
    def refusal(*start, folder, **environment):
        line = [sys.executable, *start, "serve", folder, "--port", "0"]
        done = subprocess.run(line, capture_output=True, text=True, env=os.environ | environment, timeout=120)
        assert done.returncode == 1 and "Traceback" not in done.stderr
        return done.stderr

    assert "Linux 5.13" in refusal("-c", WITHOUT_LANDLOCK, folder=tmp_path / "class")
    assert not (tmp_path / "class").exists()
    library = Path(sysconfig.get_path("purelib", "posix_user", {"userbase": tmp_path}))
    assert "Robots could read" in refusal("-m", "tankyard", folder=library / "class", PYTHONUSERBASE=str(tmp_path))


def test_what_it_cannot_start_with_gets_one_message(server, command, write):
    write("other/classroom.db", "name,score\n" * 99)
    cases = {
        "Another server is using": [server.folder, "--port", 0],
        "Choose another with --port": ["new", "--port", server.port],
        "is a file": [write("file", ""), "--port", 0],
        "no database": ["other", "--port", 0],
        "no path": ["new", "--url", "https://school.example/robots"],
    }
    with ThreadPoolExecutor(2) as pool:
        for cause, done in zip(cases, pool.map(lambda case: command("serve", *case), cases.values()), strict=True):
            assert done.returncode == 1 and cause in done.stderr and done.stderr.count("\n") == 1, done.stderr
