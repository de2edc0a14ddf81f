"""No robot can end everybody's run, or slow every round of it."""

import os

import pytest
from league.support import gunner

from tankyard import Entrant, Robot
from tankyard.files import remove_tree
from tankyard.league import tournament

KILL_WORKER = (
    "import psutil; next(each for each in psutil.Process().parents() if 'league.workers' in str(each.cmdline())).kill()"
)
QUICK = {"rounds": 2, "battles": 1, "seed": 1, "workers": 1}


def handler(name, body):
    return f"{gunner()}\n    def {name}(self, event):\n        {body}\n"


def test_a_class_that_ends_its_worker_is_set_aside_and_the_other_is_not():
    class Calm(Robot):
        pass

    class Fatal(Robot):
        def on_hit_by_bullet(self, event):
            os._exit(3)

    class Shooter(Robot):
        def run(self):
            while True:
                self.turn_gun_right(360)

        def on_scanned_robot(self, event):
            self.fire(1)

    result = tournament([Calm, Fatal, Shooter], **QUICK)
    [broken] = result.broken
    assert (broken.name, len(result.standings)) == ("Fatal", 2)
    assert "ended its worker every time: its process exited with status 3" in broken.error


@pytest.mark.parametrize(
    ("isolation", "code"),
    [
        ("none", "import os; os._exit(0)"),
        ("none", gunner(first="raise KeyboardInterrupt")),
        ("process", gunner(first=KILL_WORKER)),
    ],
    ids=["exits as it loads", "interrupts", "kills it"],
)
def test_a_file_that_ends_its_worker_does_not_end_the_run(isolation, code, write):
    result = tournament([write("fatal.py", code), write("a.py", gunner()), "Duck"], isolation=isolation, **QUICK)
    faulty = [each.name for each in result.broken] + [each.name for each in result.standings if each.errors]
    assert faulty == ["fatal"]


@pytest.mark.parametrize("isolation", ["sandbox", "none"])
def test_odd_things_in_a_data_folder_and_odd_errors(isolation, write, tmp_path, monkeypatch):
    odd = """
        import os
        from tankyard import Robot

        class Odd(Robot):
            def run(self):
                os.chdir(self.data_dir)
                open(b"\\xff\\n", "w").close()
                os.makedirs("locked", 0, exist_ok=True)
                try:
                    for _ in range(1200):
                        os.makedirs("d", exist_ok=True)
                        os.chdir("d")
                finally:
                    raise ValueError("\\ud800\\x00\\x1b[2J" * 2000)
    """
    (tmp_path / "tmp").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "tmp"))
    homely = write("homely.py", gunner(first=f"import os; assert {isolation != 'none'} or os.getcwd()"))
    settings = QUICK | {"isolation": isolation, "time_limit": None, "db": tmp_path / "t.db"}
    result = tournament([write("odd.py", odd), homely, "Duck"], **settings | {"rounds": 1})
    assert (result.broken, [each.name for each in result.standings if each.errors]) == ([], ["odd"])
    assert not list((tmp_path / "tmp").iterdir())


def test_saved_data_that_is_too_deep_sets_only_its_robot_aside(write, tmp_path):
    folder = tmp_path / "data"
    for _ in range(1100):
        folder.mkdir()
        folder /= "d"
    try:
        result = tournament(
            [Entrant(write("deep.py", gunner()), data_dir=tmp_path / "data"), "Duck", "Spinner"], **QUICK
        )
    finally:
        remove_tree(tmp_path / "data")
    assert [each.name for each in result.broken] == ["deep"]
    assert "more than 100 deep" in result.broken[0].error


def test_the_trial_catches_all_who_hang_in_every_round(write):
    write("class/sleeper.py", gunner(first="import time\n        while True: time.sleep(1)"))
    write("class/mourner.py", handler("on_death", "import threading; threading.Event().wait()"))
    write("class/lingerer.py", handler("on_round_ended", "import time; time.sleep(99)"))
    write("class/leaver.py", gunner(first="import os; os._exit(0)"))
    result = tournament([write("class/plain.py", gunner()).parent], **QUICK | {"workers": 3})
    assert [each.name for each in result.broken] == ["lingerer", "mourner", "sleeper"]
    assert all("It hung" in each.error for each in result.broken)


def test_battles_begin_during_a_slow_trial_and_the_result_is_the_same(write, tmp_path):
    """The slow one's trial cannot end until a battle has been played."""
    signal_file, reports = tmp_path / "played", []
    waits = f"import os, time\nwhile not os.path.exists({str(signal_file)!r}): time.sleep(0.01)\n"
    robots = [write("a.py", gunner(50)), write("b.py", gunner(90)), write("slow.py", waits + gunner())]

    def note(progress):
        reports.append(progress.unit)
        if progress.unit == "battles" and progress.done:
            signal_file.touch()

    early = tournament(robots, **QUICK | {"workers": 2}, isolation="process", on_progress=note)
    assert not early.broken and reports.count("robots tried") == 3 and reports[2] == "battles"
    assert early.standings == tournament(robots, **QUICK, isolation="process").standings
