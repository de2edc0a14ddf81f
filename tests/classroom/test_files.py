"""Saving, the history, and taking files in and out."""

import io
import zipfile
from contextlib import closing

import pytest
from classroom.school import DUCK
from hypothesis import given, settings
from hypothesis import strategies as st

from tankyard.classroom.store import classes
from tankyard.classroom.store.database import Database
from tankyard.classroom.store.files import MAX_FILES, MAX_HISTORY_BYTES, MAX_VERSIONS, Files

FILE = "my_robot.py"


def new_files(path):
    db = Database(path)
    db.run("PRAGMA synchronous = OFF")
    return db, lambda: Files(db, classes.add_student(db, classes.add_class(db, "9"), "Ada", "").id)


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    db, make = new_files(tmp_path_factory.mktemp("files") / "classroom.db")
    with closing(db):
        yield make


def history(files, name=FILE):
    return [files.text_of_version(name, each.id) for each in files.versions(name)]


@settings(max_examples=60)
@given(st.lists(st.tuples(st.sampled_from("ab"), st.sampled_from(["save", "answer lost", "reload"])), max_size=25))
def test_whatever_two_tabs_do_neither_loses_the_others_work(store, steps):
    files = store()
    tabs = {name: {"id": name, "base": files.get(FILE).revision, "last": None} for name in "ab"}
    for number, (name, step) in enumerate(steps, 1):
        tab, before = tabs[name], files.get(FILE)
        if step == "reload":
            tab |= {"id": f"{name}{number}", "base": before.revision}
            continue
        tab["last"] = text = f"{name} {number}"
        is_taken, after = files.save(FILE, text, base=tab["base"], tab=tab["id"], sequence=number)
        assert is_taken == (tab["base"] == before.revision or before.tab == tab["id"])
        assert after.text == files.get(FILE).text == (text if is_taken else before.text)
        if is_taken and step == "save":
            tab["base"] = after.revision
        assert {each["last"] for each in tabs.values()} <= {None, after.text, *history(files)}


def test_a_save_that_arrives_late_does_not_undo_a_later_one(store):
    files = store()
    base = files.get(FILE).revision
    files.save(FILE, "second", base=base, tab="a", sequence=2)
    assert not files.save(FILE, "first", base=base, tab="a", sequence=1)[0]
    assert files.get(FILE).text == "second"


def test_deleting_most_of_a_file_keeps_what_it_was(store):
    files = store()
    for sequence, text in enumerate(["x" * 500, "x" * 501, ""]):
        files.save(FILE, text, base=files.get(FILE).revision, tab="a", sequence=sequence)
    assert history(files)[0] == "x" * 501 and len(history(files)) == 2


def test_the_history_is_limited_by_dropping_its_oldest(store):
    files = store()
    for number in range(MAX_VERSIONS + 5):
        files.put(FILE, str(number), "Saved")
    assert history(files) == [str(number) for number in range(MAX_VERSIONS + 3, 3, -1)]
    for number in range(60):
        files.put("big.py", f"{number:100000}", "Saved")
    assert sum(map(len, history(files, "big.py"))) == MAX_HISTORY_BYTES


@pytest.mark.parametrize(
    ("name", "text", "saved_as"),
    [
        ("My robot (2).PY", "\ufeff" + DUCK.replace("\n", "\r\n"), "My_robot_2.py"),
        ("MY_ROBOT.py.txt", DUCK.replace("\n", "\r"), FILE),
        ("../../größe", DUCK, "größe.py"),
    ],
)
def test_a_file_as_people_save_it_comes_back_clean(ada, name, text, saved_as):
    ada.write(text, name)
    assert ada.get("download", file=saved_as).text == DUCK
    assert zipfile.ZipFile(io.BytesIO(ada.get("download").content)).namelist() == [saved_as]
    assert ada.do("run", file=saved_as, against="Duck")["problems"] == []


def test_a_deleted_file_comes_back_and_a_lesson_starts_again(ada):
    starter = ada.text_of("lesson_1_drive.py")
    for file in "helper.py", "lesson_1_drive.py":
        ada.write("mine", file)
        ada.do("delete-file", file=file)
    assert ada.get("file", file="helper.py").status_code == 404 and ada.text_of("lesson_1_drive.py") == starter
    ada.do("undelete", file="helper.py")
    assert ada.text_of("helper.py") == "mine"
    assert "already" in ada.refused("new", file="HELPER")


def test_a_version_is_only_its_owners(ada, bo):
    ada.run(DUCK + "# hers")
    version = ada.get("versions", file=FILE).json()["versions"][0]["id"]
    assert bo.get(f"versions/{version}", file=FILE).status_code == 404
    assert "no longer kept" in bo.refused("go-back", file=FILE, version=version)


def test_limits_are_refused_in_words_and_lose_nothing(ada):
    ada.write(DUCK)
    for size in 100_001, 1_000_000:
        assert "100 KB" in ada.refused("upload", file=FILE, text="x" * size)
    assert "not Python text" in ada.refused("upload", file=FILE, text=DUCK.encode("utf-16-le").decode())
    assert "cannot use" in ada.refused("upload", file=FILE, text="\ud83d")
    assert "1 to 40" in ada.refused("new", file="?.py")
    for number in range(MAX_FILES):
        ada.do("new", file=f"robot_{number}")
    assert f"{MAX_FILES} files" in ada.refused("new", file="one_more")
    ada.write("# a lesson still saves", "lesson_2_turn.py")
    assert ada.text_of() == DUCK
