"""Run: the lessons, errors on their lines, the sandbox, and the queue."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from classroom.answers import ANSWERS
from classroom.school import DUCK, ENDLESS, replay_in

from tankyard.classroom.lessons.course import LESSONS
from tankyard.system import system


@pytest.mark.parametrize("lesson", LESSONS, ids=lambda lesson: lesson.name)
def test_the_model_answer_passes_and_the_starter_is_told_what_is_missing(ada, lesson):
    first = ada.do("run", file=lesson.file)
    assert not first["passed"] and first["problems"] == [] and any(goal["missing"] for goal in first["goals"])
    assert ada.run(ANSWERS[lesson.file], lesson.file, against="")["passed"]
    ada.run(lesson.starter, lesson.file, against="")
    assert ada.get(f"/students/{ada.id}", file=lesson.file).text.count("step passed") == 1


def test_a_lesson_is_not_passed_with_an_error_or_a_bundled_robot(ada):
    drive, sniper = LESSONS[0].file, LESSONS[-1].file
    answer = ada.run(ANSWERS[drive] + "        1 / 0\n", drive, against="")
    assert not answer["passed"] and answer["goals"][0]["missing"] == ""
    answer = ada.run("\nfrom tankyard.samples.surfer import Surfer\n", sniper, against="")
    assert not answer["passed"] and answer["problems"][0]["line"] == 2


@pytest.mark.parametrize(
    ("last_line", "file", "line", "summary"),
    [
        ("self.ahead(", "my_robot.py", 5, "SyntaxError: '(' was never closed"),
        ("self.forward(1)", "my_robot.py", 5, "AttributeError: 'Sitter' object has no attribute 'forward'"),
        ("pass\nimport größe\ngröße.divide()", "größe.py", 2, "ZeroDivisionError: division by zero"),
    ],
)
def test_an_error_has_her_file_and_line_and_no_path_of_the_servers(server, ada, last_line, file, line, summary):
    ada.write("def divide():\n    1 / 0\n", "größe.py")
    answer = ada.run(DUCK.replace("pass", last_line))
    [problem] = answer["problems"]
    assert (problem["file"], problem["line"], problem["summary"]) == (file, line, summary)
    assert problem["text"].startswith("my_robot.py, line") and str(server.folder) not in problem["text"]


def test_a_robot_cannot_read_the_servers_folder(server, ada):
    tries = f"""import os
for attempt in (
    lambda: open({str(server.folder / "classroom.db")!r}, "rb"),
    lambda: os.listdir({str(server.folder)!r}),
    lambda: os.listdir(os.path.dirname(__file__) + "/../.."),
):
    try:
        attempt()
    except PermissionError:
        print("kept " + "out")
"""
    assert replay_in(ada.get(ada.run(tries + DUCK)["replay"]).text).count("kept out") == 3


def test_a_flood_of_prints_is_cut_short_with_a_word(ada):
    flood = DUCK.replace("pass", "while True:\n            print('x' * 2000)\n            self.do_nothing()")
    shown = replay_in(ada.get(ada.run(flood)["replay"]).text)
    assert "too much to show" in shown and len(shown) < 2_500_000


def test_endless_loops_and_many_clicks_hold_nobody_else_up(year_9, ada, bo):
    loopers = [year_9.join(f"Looper {number}") for number in range(min(len(system.usable_cores()), 8))]
    for each in loopers:
        each.write(ENDLESS)
    ada.write(DUCK)

    def press(person):
        return person.post(
            "run", file="my_robot.py", against="Duck", rounds=10 if person in loopers else 1
        ), time.time()

    with ThreadPoolExecutor(40) as pool:
        stuck = [pool.submit(press, each) for each in loopers]
        time.sleep(0.2)  # every core has one
        clicks = list(pool.map(press, [ada] * 30))
        answer, answered_at = press(bo)
    statuses = [response.status_code for response, _ in clicks]
    assert set(statuses) == {200, 409} and statuses.count(200) < 10
    assert answer.status_code == 200 and answered_at < min(each.result()[1] for each in stuck)
    [problem] = stuck[0].result()[0].json()["problems"]
    assert "Every loop must reach a call" in problem["summary"] and problem["line"] in (5, 6)
