"""`tankyard mark` with its defaults, from the shell to the last page. Give the sizes of the classes: by default 30 300.

The download is a Moodle zip. Of every three students, one has a plain robot, one acts on every tick and has a helper
module, and one has zipped her project with the starter still in it. No two have the same code.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tankyard import Battle
from tankyard.entrants.downloads.tree import zipped
from tankyard.entrants.new_robot import TEMPLATE

OPPONENTS = "Spinner", "Rammer", "Sniper"
STARTER = TEMPLATE.format(name="MyRobot")
CIRCLER = """\
import settings
from tankyard import AdvancedRobot

class Circler(AdvancedRobot):
    def run(self):
        while True:
            self.set_ahead(settings.STRIDE)
            self.set_turn_right(4)
            self.set_turn_gun_right(20)
            self.execute()

    def on_scanned_robot(self, event):
        self.set_fire(2)
"""


def work_of(number):
    plain = STARTER.replace("ahead(150)", f"ahead({60.5 + number * 7 % 200 + number / 1000})")
    return [
        {"my_robot.py": plain},
        {"circler.py": CIRCLER, "settings.py": f"STRIDE = {50 + number}"},
        {"project.zip": zipped({"project/my_robot.py": STARTER, "project/src/mine.py": plain})},
    ][number % 3]


def timed(scratch, students, *options):
    files = {
        f"Student {number}_{657700 + number}_assignsubmission_file/{name}": content
        for number in range(students)
        for name, content in work_of(number).items()
    }
    (scratch / "class.zip").write_bytes(zipped(files))
    line = [sys.executable, "-m", "tankyard", "mark", "class.zip", "--against", *OPPONENTS, "--out", "marks"]
    began = time.perf_counter()
    done = subprocess.run([*line, "--seed", "1", "--json", *options], cwd=scratch, capture_output=True, check=True)
    seconds = time.perf_counter() - began
    marks = json.loads(done.stdout)["students"]
    assert len(marks) == students
    assert not any(each["reason"] or each["errors"] or each["identical_to"] for each in marks)
    return seconds


if __name__ == "__main__":
    Battle(["Duck", "Duck"], rounds=1).run()  # so that the engine is compiled
    for students in map(int, sys.argv[1:] or (30, 300)):
        with tempfile.TemporaryDirectory() as name:
            preview, whole = timed(Path(name), students, "--preview"), timed(Path(name), students)
            print(f"{students} students: preview {preview:.1f} s, marked in {whole:.1f} s", end=", ", flush=True)
            print(f"one late file in {timed(Path(name), students + 1):.1f} s", flush=True)
