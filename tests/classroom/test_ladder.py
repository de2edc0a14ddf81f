"""Submitting, the ladder and its settings, the knockout, and marks."""

import csv
import io
import re
import time
import zipfile

from classroom.school import DUCK, SHOOTER, Class, replay_in, standings_in, until

TELLTALE = """from tankyard import Robot


class {0}Class(Robot):
    def run(self):
        print("{0} print")
        self.set_debug_property("{0} key", 1)
        while True:
            self.turn_gun_right(10)

    def on_scanned_robot(self, event):
        self.fire(self.random.uniform(2, 3))
        print(event.name)
        if self.others and self.num_rounds != 3:  # which the trial has
            raise ValueError("{0} error")

    def on_paint(self, graphics):
        graphics.text(9, 9, "{0} drawing")
"""


def test_she_sees_her_own_prints_and_errors_and_never_a_classmates(year_9, ada, bo):
    assert ada.submit(TELLTALE.format("Apple"))["accepted"] and bo.submit(TELLTALE.format("Berry"))["accepted"]
    year_9.wait_for_ladder()
    for person, other, own, theirs in (ada, bo, "Apple", "Berry"), (bo, ada, "Berry", "Apple"):
        watched = person.do("ladder-battle", against=other.id)
        assert watched["note"] == ""  # it is the very battle that the ladder played
        shown = replay_in(person.get(watched["replay"]).text)
        assert all(f"{own} {part}" in shown for part in ("print", "key", "error", "drawing"))
        assert "classroom-scratch" not in shown
        seen = [shown, person.get("ladder").text]
        for answer in person.do("challenge", against=other.id), person.do("run", file="my_robot.py", against=other.id):
            seen += [str(answer), replay_in(person.get(answer["replay"]).text)]
        assert theirs not in "".join(seen)
    year_9.set("/knockout", top=2, rounds=1)
    projected = replay_in(year_9.teacher.get(year_9.set("/knockout/play")["replay"]).text)
    assert "Apple" not in projected and "Berry" not in projected


def test_a_broken_submission_keeps_her_last_good_one(year_9, ada, bo):
    ada.submit(SHOOTER), bo.submit(DUCK)
    for broken in "def", SHOOTER.replace("fire", "shoot"):
        answer = ada.submit(broken)
        assert (answer["accepted"], answer["has_earlier"]) == (False, True) and answer["problems"][0]["line"]
    assert year_9.wait_for_ladder() == ["Ada", "Bo"]
    assert "Place 1" in ada.get("ladder").text


def test_a_robot_that_breaks_later_gives_way_to_the_one_before_and_tells_nobody_why(server, year_9, ada, bo):
    flag = server.folder.parent / f"broken-{ada.id}"  # a robot can tell whether a path exists
    ada.submit(SHOOTER)
    assert ada.submit(f"import os\nassert not os.path.exists({str(flag)!r}), 'Apple'\n{DUCK}")["accepted"]
    flag.touch()
    bo.write(DUCK)
    assert bo.refused("run", file="my_robot.py", against=ada.id) == "The robot of Ada would not start."
    both_broken = bo.run("1 / 0", against=ada.id)
    assert "ZeroDivisionError" in str(both_broken) and "Apple" not in str(both_broken)
    bo.submit(DUCK)
    assert year_9.wait_for_ladder() == ["Ada", "Bo"]
    assert "taken off" in ada.get("ladder").text and "Apple" not in bo.get("ladder").text


def test_nobody_is_challenged_across_classes(teacher, ada):
    other = Class(teacher).join("Cy")
    ada.submit(DUCK), other.submit(DUCK)
    for route in "run", "challenge", "ladder-battle":
        assert "no robot" in ada.refused(route, file="my_robot.py", against=other.id)


def test_freezing_hiding_a_deadline_and_removal(year_9, teacher, ada, bo):
    ada.submit(SHOOTER), bo.submit(DUCK)
    year_9.wait_for_ladder()
    year_9.set("/ladder", state="frozen")
    ada.submit(DUCK), bo.submit(SHOOTER)
    assert year_9.wait_for_ladder() == ["Bo", "Ada"]
    year_9.set("/ladder", state="frozen")
    page = ada.get("ladder").text
    assert standings_in(page) == ["Ada", "Bo"] and "Watch" not in page
    assert "frozen" in ada.refused("ladder-battle", against=bo.id)
    year_9.set("/ladder", state="hidden")
    assert "<meter" not in ada.get("ladder").text and "Place" not in ada.get("ladder").text
    year_9.set("/ladder", state="shown")
    assert standings_in(ada.get("ladder").text) == ["Bo", "Ada"]

    year_9.set("/deadline", deadline=time.time() - 1)
    assert "deadline" in ada.refused("submit", file="my_robot.py")
    year_9.set("/deadline", deadline=time.time() + 3600)
    assert ada.submit(DUCK)["accepted"]

    teacher.do(f"/teacher/students/{bo.id}/removed", on=True)
    assert standings_in(ada.get("ladder").text) == ["Ada"] and bo.get("ladder").status_code == 303
    assert "removed" in bo.refused("/sign-in", code=year_9.code, name="Bo", password="purple tractor")
    teacher.do(f"/teacher/students/{bo.id}/removed", on=False)
    assert year_9.wait_for_ladder() == ["Bo", "Ada"] and year_9.sign_in("Bo").text_of() == SHOOTER


def test_a_knockout_has_byes_keeps_its_result_back_and_survives_a_deletion(year_9, teacher):
    assert "two robots" in teacher.refused(year_9.path + "/knockout", top=8, rounds=1)
    people = {name: year_9.join(name) for name in ("Ada", "Bo", "Cy")}
    for person, code in zip(people.values(), [SHOOTER, SHOOTER.replace("(3)", "(0.1)"), DUCK], strict=True):
        person.submit(code)
    assert year_9.wait_for_ladder() == ["Ada", "Bo", "Cy"]
    year_9.set("/knockout", top=8, rounds=3)
    assert year_9.set("/knockout/play")["replay"]
    assert re.findall(r'class="won">\s*<span>(\w+)', year_9.page("/knockout")) == ["Ada"]  # her bye
    year_9.set("/knockout/decide")
    assert "moved on" in teacher.refused(year_9.path + "/knockout/decide")
    teacher.do(f"/teacher/students/{people['Ada'].id}/delete", name="ada")
    year_9.set("/knockout/play")
    assert "Bo wins" in year_9.page("/knockout") and "Ada" not in year_9.page("/knockout")


def test_marks_have_every_student_once_with_her_submission(year_9, teacher, ada):
    year_9.join("=1+1")
    ada.write("POWER = 3\n", "settings.py")
    ada.submit("import settings\n" + SHOOTER.replace("(3)", "(settings.POWER)"))
    ada.write("her work since")
    year_9.set("/marks", against=["Duck"])
    until(lambda: "Marking." not in year_9.page("/marks"))
    archive = zipfile.ZipFile(io.BytesIO(teacher.get(year_9.path + "/marks.zip").content))
    rows = {row["student"]: row for row in csv.DictReader(io.StringIO(archive.read("marks.csv").decode("utf-8-sig")))}
    assert rows.keys() == {"Ada", "'=1+1"} and rows["'=1+1"]["score"] == "" and rows["'=1+1"]["reason"]
    assert float(rows["Ada"]["score"]) > 90 and "0 of 10 lessons" in rows["Ada"]["notes"]
    assert rows["Ada"]["page"] in archive.namelist()
