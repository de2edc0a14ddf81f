"""Whose each file is, and which is her robot. Nothing is played here."""

import os
import tempfile
import unicodedata
import zipfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from league.support import gunner
from marking.downloads import LAYOUTS, STARTER, WITH_HELPER, laid_out, save, zipped

import tankyard.samples
from tankyard import RobotLoadError, SettingError
from tankyard.league import Submission, preview, read_download

SAMPLES = Path(tankyard.samples.__file__).parent
PROJECT = {
    "p/bot.py": WITH_HELPER,
    "p/helpers.py": "STRIDE = 9",
    "p/.venv/robot.py": gunner(1),
    "p/env/pyvenv.cfg": "",
    "p/env/robot.py": gunner(2),
    "__MACOSX/p/._bot.py": "\0",
}
CLASS = {
    "Ada Lovelace": ({"robot.py": gunner(10)}, "robot.py"),
    "Zoë Müller": ({"my_robot.py": WITH_HELPER, "helpers.py": "STRIDE = 5"}, "my_robot.py"),
    "李 明": ({"my_robot.py": STARTER, "real.py": gunner(20)}, "real.py"),
    "Ed J. Zip": ({"work.zip": zipped(PROJECT)}, "work.zip/p/bot.py"),
    "Di Two": ({"v1.py": gunner(30), "v2.py": gunner(40)}, ""),
    "Hal Word": ({"robot.docx": "PK"}, ""),
}


def only(files, **options):
    [mark] = preview([Submission("Ada", {name: _bytes(text) for name, text in files.items()})], **options).marks
    return mark


def _bytes(text):
    return text.encode() if isinstance(text, str) else text


@pytest.mark.parametrize("form", ["class", "class.zip", "wrapped.zip"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_gives_each_student_her_robot(layout, form, tmp_path):
    files = laid_out(layout, {name: own for name, (own, _) in CLASS.items()}) | {"__MACOSX/._x": "", ".DS_Store": ""}
    if form == "wrapped.zip":  # as macOS zips a folder
        files = {unicodedata.normalize("NFD", f"Week 3/{name}"): content for name, content in files.items()}
    marks = preview(save(tmp_path / form, files)).marks
    called = LAYOUTS[layout][1]
    assert sorted((each.student, each.file) for each in marks) == sorted(
        (called(name), file) for name, (_, file) in CLASS.items()
    )
    assert all(bool(each.file) != bool(each.reason) for each in marks)
    assert {each.choice.helpers for each in marks} == {(), ("helpers.py",), ("work.zip/p/helpers.py",)}


CONTENTS = st.sampled_from(
    [gunner(1), gunner(2), STARTER, WITH_HELPER, gunner(3).encode("utf-16"), zipped(PROJECT), zipped({}), "class A(B):"]
) | st.binary(max_size=20)
FILE_NAMES = st.sampled_from(
    "robot.py my_robot.py my_robot-1.py helpers.py __init__.py a.zip A.ZIP b.txt Untitled-1 c.docx d.jar e.class "
    "f.csv README.md 1_2_3.py".split()
) | st.text("ab_-(1) é.", min_size=1, max_size=6).map("x{}x".format)
NAMES = ["Ada Lovelace", "Bo O'Neil", "Zoë Müller", "李 明", "Иван Петров", "J. R. Smith_2", "Mary-Ann Lee"]


@settings(max_examples=80)
@given(
    st.sampled_from(list(LAYOUTS)),
    st.sampled_from(["class", "class.zip"]),
    st.dictionaries(st.sampled_from(NAMES), st.dictionaries(FILE_NAMES, CONTENTS, min_size=1, max_size=4), min_size=2),
    st.booleans(),
)
def test_whatever_the_files_each_student_appears_exactly_once(layout, form, work, has_roster):
    called = LAYOUTS[layout][1]
    with tempfile.TemporaryDirectory() as folder:
        roster = save(Path(folder), {"roster.txt": "\n".join(NAMES)}) / "roster.txt" if has_roster else None
        marks = preview(save(Path(folder, form), laid_out(layout, work)), roster=roster).marks
    assert sorted(each.student for each in marks) == sorted(NAMES if has_roster else map(called, work))
    for each in marks:
        assert each.file or each.reason
        own = next((files for name, files in work.items() if each.student in (name, called(name))), {})
        told = {name.partition("/")[0] for name in (each.file, *each.choice.helpers, *each.choice.ignored)}
        assert {name for name in own if not name.lower().endswith(".zip")} <= told


def test_canvas_gives_ids_lateness_and_the_latest_upload(tmp_path):
    files = {
        "leeann_11001_5000001_my_robot.py": gunner(1),
        "leeann_LATE_11001_5000009_my_robot-1.py": WITH_HELPER,
        "leeann_11001_5000002_helpers.py": "STRIDE = 1",
        "leeann_LATE_11001_5000008_helpers-1.py": "STRIDE = 2",
        "leeann_11002_5000003_my_robot.py": gunner(3),
        "_LATE_11003_5000004_my_robot.py": gunner(4),
        "textted_11004_text.html": "<p>",
    }
    nameless, first, second, typed = preview(save(tmp_path / "c.zip", files)).marks
    assert (first.label, first.late, first.file) == ("leeann (11001)", True, "my_robot-1.py")
    assert first.choice.layout["helpers.py"].read() == b"STRIDE = 2"
    assert first.choice.ignored == {"my_robot.py": "an earlier upload", "helpers.py": ""}
    assert (second.id, second.late, nameless.student, nameless.late) == ("11002", False, "11003", True)
    assert "typed" in typed.reason


@pytest.mark.parametrize("form", ["class", "class.zip"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_class_of_one(layout, form, tmp_path):
    [ada] = preview(save(tmp_path / form, laid_out(layout, {"Ada Lee": CLASS["Zoë Müller"][0]}))).marks
    assert ("ada" in ada.student.lower(), ada.file) == (True, "my_robot.py")


def test_a_folder_of_several_downloads_is_one_class(tmp_path):
    groups = {
        f"{kind}.zip": zipped(laid_out(kind, {f"Ada {kind}": {"a.py": gunner()}})) for kind in ("moodle", "canvas")
    }
    assert [each.student for each in preview(save(tmp_path, groups)).marks] == ["Ada moodle", "canvasada"]


def test_what_is_nobodys_is_listed(tmp_path):
    files = laid_out("google", {"Ada L": {"a.py": gunner(1)}}) | {"my_robot(1).py": gunner(2), "grades.csv": ""}
    found = preview(save(tmp_path / "class", files))
    assert [each.student for each in found.marks] == ["Ada L", "my_robot(1)"]
    assert "Nothing tells whose my_robot(1).py is" in str(found)
    assert found.strays == ["grades.csv"]


@pytest.mark.parametrize(
    ("files", "robot", "helpers"),
    [
        ({"my_robot.txt": gunner(), "my_robot.py": STARTER}, "my_robot.txt", ()),
        ({"Untitled-1": gunner().replace("\n", "\r\n")}, "Untitled-1", ()),
        ({"a.py": "\ufeff" + gunner(), "notes.txt": gunner(5), "README.md": gunner(6)}, "a.py", ()),
        ({"a.py": STARTER.replace("    # ", "    # Mine: "), "b.py": gunner().replace(":", "")}, "b.py", ()),
        ({"a.py": (SAMPLES / "starter.py").read_bytes(), "src/b.py": gunner()}, "src/b.py", ()),
        ({"a.py": (SAMPLES / "sniper.py").read_bytes(), "b.py": gunner()}, "b.py", ()),
        ({"a.py": STARTER, "b.py": "class B(Bot):\n def run(self): pass"}, "b.py", ()),
        ({"a.py": gunner(), "a copy.py": gunner() + "# again"}, "a.py", ()),
        ({"a.py": gunner(1), "old/a.py": gunner(2), "test_a.py": gunner(3)}, "a.py", ()),
        ({"robot.py": gunner(), "b.py": "from robot import MyRobot\nclass B(MyRobot): x = 1"}, "b.py", ("robot.py",)),
        ({"src/a.py": WITH_HELPER, "helpers.py": ""}, "src/a.py", ("helpers.py",)),
        ({"a.py": WITH_HELPER, "b.zip": zipped({"helpers.py": ""})}, "a.py", ("b.zip/helpers.py",)),
        ({"a.py": "from lib.aim import x\n" + gunner(), "lib/aim.py": "", "lib/b.py": ""}, "a.py", ("lib/aim.py",)),
        ({"a.py": gunner(first="open('w.json')"), "w.json": "1"}, "a.py", ("w.json",)),
        ({"a.zip": zipped({"b.zip": zipped({"x\\..\\r.py": gunner()})})}, "a.zip/b.zip/x/r.py", ()),
    ],
)
def test_her_robot_is_found(files, robot, helpers):
    mark = only(files)
    assert (mark.file, mark.choice.helpers, mark.reason) == (robot, helpers, "")


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({}, "Nothing was handed in"),
        ({"a.py": ""}, "a.py is empty"),
        ({"a.py": STARTER, "b.docx": "x"}, "a.py is the starter, unchanged. b.docx is a document"),
        ({"robot.py": gunner(1), "killer.py": gunner(2)}, "nothing tells which to play: killer.py, robot.py"),
        ({"a.py": gunner(1), "a-1.py": gunner(2)}, "nothing tells which"),
        ({"a.py": gunner().encode("utf-16"), "b.py": STARTER}, "a.py is saved in the encoding UTF-16"),
        ({"a.py": WITH_HELPER, "helpers.py": "\n# café".encode("cp1252")}, "helpers.py is saved in another encoding"),
        ({"a.zip": "nonsense"}, "a.zip cannot be unpacked"),
        ({"a.zip": zipped({"a.zip": zipped({"a.zip": zipped({"a.zip": zipped({})})})})}, "inside 3 other zips"),
        ({"a.zip": zipped({"x/" * 200 + "a.py": ""})}, "more than 100 deep"),
        ({"a.rar": "x"}, "not a zip"),
        ({"A.java": "class A extends Robot {}"}, "Compile it"),
    ],
)
def test_where_it_cannot_tell_it_says_why(files, words):
    assert words in only(files).reason


def test_a_teachers_starter_is_known_with_its_modules(tmp_path):
    given_out = {"robot.py": WITH_HELPER, "helpers.py": "STRIDE = 1"}
    starters = [save(tmp_path / "starter.zip", given_out)]
    assert "is the starter" in only(given_out, starters=starters).reason
    assert only(given_out | {"mine.py": gunner()}, starters=starters).file == "mine.py"
    assert only(given_out | {"helpers.py": "STRIDE = 2"}, starters=starters).file == "robot.py"
    both = {name: given_out | {"mine.py": gunner(number)} for number, name in enumerate(["A a", "B b"])}
    assert "2 students have the same robot.py" in str(preview(save(tmp_path / "class", laid_out("moodle", both))))
    with pytest.raises(SettingError, match="no starter at"):
        only({}, starters=["nowhere.py"])


def test_one_students_huge_zip_costs_only_her_own_mark(tmp_path):
    with zipfile.ZipFile(tmp_path / "huge.zip", "w") as archive:
        archive.writestr("a.py", gunner())
        archive.infolist()[0].file_size = 2**30
    litter = {f".venv/{number}": "" for number in range(10_001)}
    work = {
        "A a": {"a.zip": (tmp_path / "huge.zip").read_bytes()},
        "B b": {"b.zip": zipped(litter | {"b.py": gunner()})},
    }
    huge, littered = preview(save(tmp_path / "class.zip", laid_out("moodle", work))).marks
    assert "too large" in huge.reason
    assert littered.file == "b.zip/b.py"


@pytest.mark.skipif(os.name != "posix", reason="it needs links")
def test_a_link_to_a_classmates_robot_is_not_followed(tmp_path):
    top = save(tmp_path / "class", laid_out("github", {"ada": {"a.py": gunner()}, "bo": {"README.md": "x"}}))
    (top / "tank-wars-bo" / "a.py").symlink_to("../tank-wars-ada/a.py")
    assert [each.file for each in preview(top).marks] == ["a.py", ""]


@pytest.mark.parametrize(("name", "words"), [("none", "does not exist"), ("a.py", "neither"), ("a.zip", "unpacked")])
def test_what_is_no_download_is_refused(name, words, tmp_path):
    save(tmp_path, {"a.py": "", "a.zip": "x"})
    with pytest.raises(RobotLoadError, match=words):
        read_download(tmp_path / name)


CANVAS = {
    "lovelaceada_11001_5000001_v1.py": gunner(1),
    "lovelaceada_11001_5000002_v2.py": gunner(2),
    "mullerzoe_11002_5000003_a.py": gunner(3),
    "guestgil_11003_5000004_a.py": gunner(4),
}


@pytest.mark.parametrize(
    "roster",
    [
        "student,file\nAda Lovelace,v2.py\nZoë Müller,\nBo Absent\n",
        "\ufeff9B;;\r\n\r\n Full Name ;ID; FILE\r\nAda Lovelace;;V2.PY\r\n;;\r\nZoë Müller;11002.0;\r\nBo Absent;;",
        "Surname\tFirst name\tRobot\nLovelace\tAda\tlovelaceada_11001_5000002_v2.py\nMüller\tZoë\nAbsent\tBo",
    ],
)
def test_a_roster_names_adds_and_settles(roster, tmp_path):
    top = save(tmp_path / "class", CANVAS | {"roster.txt": roster})
    marks = preview(top, roster=top / "roster.txt").marks
    assert [(each.student, each.id, each.file, "Not on the roster" in str(each.notes)) for each in marks] == [
        ("Ada Lovelace", "11001", "v2.py", False),
        ("Bo Absent", "", "", False),
        ("guestgil", "11003", "a.py", True),
        ("Zoë Müller", "11002", "a.py", False),
    ]


def test_a_roster_may_have_middle_names_and_usernames(tmp_path):
    roster = (
        save(tmp_path, {"r.csv": 'student,id\n"Lovelace, Ada K.",\nZoë J. Müller\nGilbert Guest,guestgil'}) / "r.csv"
    )
    assert [each.id for each in preview(save(tmp_path / "c.zip", CANVAS), roster=roster).marks] == [
        "11003",
        "11001",
        "11002",
    ]


def test_namesakes_are_never_guessed_between(tmp_path):
    top = save(tmp_path / "c.zip", {f"Ann Lee_{n}_assignsubmission_file/{n}.py": gunner(n) for n in (1, 2)})

    def with_roster(text):
        marks = preview(top, roster=save(tmp_path, {"r.csv": text}) / "r.csv").marks
        return sorted((each.id, each.file) for each in marks)

    assert with_roster("Ann Lee\nAnn Lee\nAnn Lee") == [("", ""), ("1", "1.py"), ("2", "2.py")]
    assert with_roster("name,id\nAnn Lee,3\nAnn Lee,Participant 2\nAnn Lee,1") == [
        ("1", "1.py"),
        ("2", "2.py"),
        ("3", ""),
    ]
    with pytest.raises(SettingError, match="Add an id column"):
        with_roster("name,file\nAnn Lee,1.py")


def test_a_roster_gives_nameless_files_to_a_student(tmp_path):
    files = {"Bo B - helpers.py": "", "my_robot.py": WITH_HELPER, "my_robot(1).py": WITH_HELPER, "helpers(1).py": ""}
    roster = save(tmp_path, {"r.csv": "student,file\nAda,my_robot(1).py | helpers(1).py\nBo B,my_robot.py"}) / "r.csv"
    marks = preview(save(tmp_path / "class", files), roster=roster).marks
    assert [(each.student, each.file, *each.choice.helpers) for each in marks] == [
        ("Ada", "my_robot(1).py", "helpers(1).py"),
        ("Bo B", "my_robot.py", "helpers.py"),
    ]


@pytest.mark.parametrize(
    ("roster", "words"),
    [
        ("student,file\nAda Lovelace,v3.py", "handed in no file v3.py. Did you mean v"),
        ("student,file\nNobody,v1.py", "line 2: nothing in the download"),
        ("student,id\nA,1\nB,1", "lines 2 and 3"),
        ("Ada Lovelace,11001", "no headings"),
        ("student,id\nLovelace, Ada,1", "line 2 has more cells"),
        ("student\nZoë".encode("cp1252"), "UTF-8"),
        ("", "0 students"),
    ],
)
def test_a_bad_roster_is_refused(roster, words, tmp_path):
    with pytest.raises(SettingError, match=words):
        preview(save(tmp_path / "c.zip", CANVAS), roster=save(tmp_path, {"r.csv": roster}) / "r.csv")
