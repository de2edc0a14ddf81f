"""The lobby follows its folder, as a page on its socket sees it."""

import json
import os
import shutil
import sys
import threading
from contextlib import contextmanager

import pytest
from websockets.sync.client import connect

from tankyard.lobby.lobby import Lobby
from tankyard.lobby.watching import stamp_of
from tankyard.settings import Hosting
from tankyard.viewer.server import Viewer


def save(file, name):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(f"from tankyard import Robot\n\nclass {name}(Robot):\n    def run(self):\n        pass\n")


@contextmanager
def lobby_of(folder):
    """Gives a function that waits until just these robots are listed."""

    def wait_for(*names):
        while True:
            robots = json.loads(socket.recv(timeout=60))["value"].get("robots")
            if robots is not None and {robot["name"] for robot in robots if not robot["bundled"]} == set(names):
                return robots

    with Viewer() as viewer, connect(viewer.url.replace("http", "ws", 1).replace("/?", "/socket?")) as socket:
        lobby = Lobby(viewer, folder, Hosting("process", None))
        thread = threading.Thread(target=lobby.run)
        thread.start()
        try:
            yield wait_for
        finally:
            lobby.close()
            thread.join()


def test_it_follows_new_folders_links_and_a_folder_that_is_replaced(tmp_path):
    folder = tmp_path / "class"
    save(tmp_path / "elsewhere.py", "Linked")
    (folder / "Ada").mkdir(parents=True)
    (folder / "link.py").symlink_to(tmp_path / "elsewhere.py")
    with lobby_of(folder) as wait_for:
        wait_for("Linked")
        save(folder / "Ada" / "entry" / "robot.py", "First")
        wait_for("Linked", "First")
        save(folder / "Ada" / "entry" / "robot.py", "Second")
        save(tmp_path / "elsewhere.py", "Relinked")
        wait_for("Relinked", "Second")
        shutil.rmtree(folder)
        save(folder / "new.py", "Afresh")
        wait_for("Afresh")


def test_a_card_says_nothing_twice(tmp_path):
    for student in "Ada Lee_11", "Bo Ng_12":
        save(tmp_path / f"{student}_assignsubmission_file" / "tank.py", "MyRobot")
    with lobby_of(tmp_path) as wait_for:
        assert {robot["file"] for robot in wait_for("Ada Lee", "Bo Ng")} == {""}


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_name_that_is_not_utf8_does_not_end_the_watching(tmp_path):
    save(tmp_path / "one.py", "One")
    with lobby_of(tmp_path) as wait_for:
        wait_for("One")
        odd = tmp_path / os.fsdecode(b"caf\xe9") / "two.py"
        save(odd, "Two")
        wait_for("One", "Two")
        save(odd, "Three")
        wait_for("One", "Three")


def test_a_robots_virtual_environment_and_hidden_folders_are_not_watched(tmp_path):
    for name in ("robot.py", "parts/gun.py", "env/pyvenv.cfg", "env/lib/big.py", ".git/hook.py"):
        save(tmp_path / name, "Any")
    assert set(stamp_of(tmp_path)) == {tmp_path / "robot.py", tmp_path / "parts" / "gun.py"}


@pytest.mark.parametrize("is_zipped", [False, True])
def test_a_download_is_listed_by_student_and_followed(is_zipped, tmp_path):
    def hand_in(student):
        save(tmp_path / "class" / f"{student}_{len(student)}_assignsubmission_file" / "robot.py", "MyRobot")
        shutil.make_archive(tmp_path / "draft", "zip", tmp_path / "class")
        (tmp_path / "draft.zip").replace(tmp_path / "class.zip")

    hand_in("Ada Lovelace")
    with lobby_of(tmp_path / ("class.zip" if is_zipped else "class")) as wait_for:
        wait_for("Ada Lovelace")
        if not (is_zipped and os.name == "nt"):  # there, a file that is open cannot be replaced
            hand_in("Bo Li")
            wait_for("Ada Lovelace", "Bo Li")
