"""Marking from end to end, and downloads in the other commands."""

import csv
import json
import warnings

import pytest
from browsing import chromium, tab  # noqa: F401
from league.support import gunner
from marking.downloads import STARTER, WITH_HELPER, laid_out, save, zipped
from playwright.sync_api import expect

from tankyard import Battle, RobotLoadError, SettingError, TankyardWarning
from tankyard.hosting.runtimes.java.installation import robot_folders
from tankyard.league import Submission, mark, tournament
from tankyard.replay import Replay

BASE = {"robot.py": gunner(70), "mine.py": "from robot import MyRobot\nclass Mine(MyRobot):\n    pass"}
WORK = {
    "=Ada <b>L": {"my_robot.py": WITH_HELPER, "helpers.py": "STRIDE = 90"},
    "Bo Copy": {"work.zip": zipped({"a.py": WITH_HELPER + "# mine", "helpers.py": "STRIDE = 90"})},
    "Cy Crash": {"my_robot.txt": gunner(50, "print('hers'); 1 / 0"), "starter.py": STARTER},
    "Di Syntax": {"tank.py": gunner().replace("True:", "True")},
    "Ed Base": BASE,
}
RIVAL = gunner(30, "print('a secret plan')") + "    def on_hit_wall(self, event):\n        secret_line\n"
QUICK = {"battles": 1, "rounds": 2, "isolation": "process", "time_limit": None, "workers": 1}


def rows_of(out):
    with (out / "marks.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    top = save(tmp_path_factory.mktemp("marked"), {"rival.py": RIVAL, "roster.csv": "\n".join([*WORK, "Fay Absent"])})
    download = save(top / "class.zip", laid_out("moodle", WORK))
    with warnings.catch_warnings(action="ignore", category=TankyardWarning):
        return mark(download, against=[top / "rival.py"], out=top / "marks", roster=top / "roster.csv", seed=1, **QUICK)


def test_each_student_has_a_score_or_a_reason(marked):
    ada, bo, cy, di, ed, fay = rows_of(marked.out)
    assert (ada["student"], ada["id"], ada["file"], ada["reason"]) == ("'=Ada <b>L", "657700", "my_robot.py", "")
    assert 0 < float(ada["score"]) == float(bo["score"]) == float(bo["against rival"]) < 100
    assert (ada["identical_to"], cy["identical_to"]) == ("Bo Copy", "")
    assert cy["passed_over"] == "starter.py (the starter, unchanged)"
    assert "my_robot.txt, line 5" in cy["problems"]
    assert (di["score"], fay["score"]) == ("", "")
    assert di["reason"].startswith("tank.py, line 6")
    assert (float(ed["score"]) > 0, ed["problems"]) == (True, "")
    assert "Nothing was handed in" in fay["reason"]


def test_her_page_has_her_errors_and_a_replay(marked, tab):  # noqa: F811
    ada, _, cy, di, *_ = ((marked.out / each.page).as_uri() for each in marked.marks)
    tab.goto(ada)
    expect(tab.locator("h1")).to_have_text("=Ada <b>L")
    expect(tab.locator("#score b")).to_have_text(f"{marked.marks[0].score:.2f}")
    expect(tab.frame_locator("iframe").locator("#title")).to_have_text("=Ada <b>L vs rival")
    assert "Bo Copy" not in tab.content()
    tab.goto(cy)
    expect(tab.locator("#errors pre")).to_contain_text("my_robot.txt, line 5")
    tab.goto(di)
    expect(tab.locator("#reason")).to_contain_text("tank.py, line 6")


def test_a_replay_has_her_console_and_nobody_elses(marked):
    said = {}
    for path in (marked.out / "replays").iterdir():
        assert "differs" not in path.name
        with Replay(path) as replay:
            said[next(iter(replay)).tanks[0].name] = "".join(tank.printed for tick in replay for tank in tick.tanks)
    assert sorted(said) == ["=Ada <b>L", "Bo Copy", "Cy Crash", "Ed Base"]
    assert "hers" in said["Cy Crash"]
    assert "tankyard-" not in said["Cy Crash"]
    assert "secret" not in str(said)


def test_it_resumes_and_a_late_file_costs_only_its_own_battles(tmp_path):
    def marking(*names):
        students = [Submission(name, {"a.py": gunner(20 * len(name)).encode()}) for name in names]
        return mark(students, against=["Spinner", "Duck"], out=tmp_path, **QUICK)

    first, later = marking("Ada", "Beatrix"), marking("Ada", "Cyril", "B. Pott")
    assert (first.played, later.played) == (4, 2)
    assert [each.scores for each in first.marks] == [later.marks[0].scores, later.marks[2].scores]
    assert sorted(path.stem for path in (tmp_path / "students").iterdir()) == ["Ada", "B_Pott", "Cyril"]


def test_nothing_of_the_teachers_is_overwritten_and_opponents_must_load(tmp_path):
    save(tmp_path, {"old/marks.csv": "mine", "bad.py": "oops("})
    students = [Submission("Ada")]
    with pytest.raises(SettingError, match="left alone"):
        mark(students, against=["Duck"], out=tmp_path / "old", **QUICK)
    with pytest.raises(RobotLoadError, match="The opponent bad cannot play"):
        mark(students, against=[tmp_path / "bad.py"], out=tmp_path / "new", **QUICK)


def test_the_command(command, tmp_path, confinement):
    save(tmp_path / "class", {"leeann_LATE_11001_5000001_a.py": gunner(), "ngbo_11002_5000002_a.docx": ""})
    line = "mark", "class", "--against", "Duck", "Spinner", "--out", "class/marks", "--rounds", 1, "--battles", 1
    assert "Nothing was played" in command(*line, "--preview").stdout
    assert not (tmp_path / "class/marks").exists()
    result = json.loads(command(*line, "--json").stdout)
    assert (result["opponents"], [each["late"] for each in result["students"]]) == (["Duck", "Spinner"], [True, False])
    assert [row["late"] for row in rows_of(tmp_path / "class/marks")] == ["yes", "no"]
    assert "2 students" in command("mark", "class", "--preview").stdout
    refused = command("mark", "class")
    assert (refused.returncode, "--against" in refused.stderr) == (1, True)


@pytest.mark.parametrize(("layout", "form"), [("moodle", "class.zip"), ("google", "class")])
def test_a_tournament_names_a_downloads_robots_by_student(layout, form, tmp_path):
    work = {
        "Ada L. Lee": {"robot.py": gunner(), "b.py": STARTER},
        "Bo B": WORK["=Ada <b>L"],
        "Cy C. Doe": {"a.docx": ""},
    }
    with pytest.warns(TankyardWarning, match=r"Ada L. Lee plays robot.py. Passed over: b.py \(the starter"):
        result = tournament([save(tmp_path / form, laid_out(layout, work))], **QUICK)
    assert sorted(each.name for each in result.standings) == ["Ada L. Lee", "Bo B"]
    assert [(each.name, "is a document" in each.error) for each in result.broken] == [("Cy C. Doe", True)]


def test_a_tournament_takes_a_roster_and_a_starter(command, tmp_path):
    borrower = "from tankyard.samples.spinner import Spinner\nclass Mine(Spinner):\n    pass"
    work = {
        "Ada Lee": {"given.py": gunner(1), "own.py": gunner(2)},
        "Bo Ng": {"v1.py": gunner(3), "v2.py": borrower},
        "Cy Roy": {"given.py": gunner(1)},
    }
    save(tmp_path, {"given.py": gunner(1), "class.csv": "student,file\nAda Lee,\nBo Ng,v2.py\nCy Roy,\nDi Absent,"})
    save(tmp_path / "class.zip", laid_out("canvas", work))
    quick = "--rounds 1 --battles 1 --workers 1 --isolation process --json"
    done = command(*f"tournament class.zip Duck --roster class.csv --starter given.py {quick}".split())
    result = json.loads(done.stdout)
    assert sorted(each["name"] for each in result["standings"]) == ["Ada Lee", "Bo Ng", "Duck"]
    cy, di = result["broken"]
    assert (cy["name"], di["name"]) == ("Cy Roy", "Di Absent") and "the starter, unchanged" in cy["error"]
    assert "Bo Ng: v2.py imports a bundled robot" in done.stderr


def test_robots_lists_students_as_they_can_be_entered(command, tmp_path):
    download = save(tmp_path / "class.zip", laid_out("moodle", {name: WORK[name] for name in ("Di Syntax", "Ed Base")}))
    di, ed, *_ = json.loads(command("robots", download, "--json", "--isolation", "process").stdout)["robots"]
    assert "Di Syntax" in di["error"]
    assert "tank.py, line 6" in di["error"]
    assert "tankyard-" not in di["error"]
    assert Battle([ed["entry"], "Duck"], rounds=1, isolation="process").run().scores[0].name == ed["name"] == "Ed Base"


def test_other_folders_keep_their_names_and_drop_nothing_silently(command, tmp_path):
    files = {
        "bot_100_2000_a.py": gunner(1),
        "bot_200_2000_a.py": gunner(2),
        "ada/my_robot.py": STARTER,
        "ada/src/real.py": gunner(3),
        "bo.zip": zipped({"robot.py": gunner(4), "cy.py": gunner(5)}),
        "di.txt": gunner(6),
        "ed.docx": "",
    }
    done = command("robots", save(tmp_path / "class", files).name, "--json", "--isolation", "process")
    listed = {each["entry"].replace("\\", "/"): each["error"] for each in json.loads(done.stdout)["robots"]}
    assert listed["class/bot_100_2000_a.py"] is listed["class/ada/my_robot.py"] is listed["class/bo.zip"] is None
    assert "must end in .py" in listed["class/di.txt"]
    assert "not entered: ada/src/real.py, bo.zip/cy.py, ed.docx." in done.stderr


def test_java_robots_are_marked_as_classes_or_a_jar(java, tmp_path):
    walls = next(path for folder in robot_folders() for path in folder.rglob("Walls.class")).read_bytes()
    students = [
        Submission("Ada", {"bin/sample/Walls.class": walls, "src/sample/Walls.java": b""}),
        Submission("Bo", {"Walls.class": walls}),
        Submission("Cy", {"walls.jar": b"oops"}),
    ]
    ada, bo, cy = mark(students, against=["Duck"], out=tmp_path, **QUICK).marks
    assert ada.score > 50
    assert bo.reason.startswith("Walls.class is not in its package's folder")
    assert cy.reason.startswith("walls.jar")
