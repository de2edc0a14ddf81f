"""Small robots for leagues, and ways to watch a league's processes."""

import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress

import psutil

GUNNER = """\
from tankyard import Robot

class MyRobot(Robot):
    def run(self):
        {first}
        while True:
            self.ahead({stride})
            self.turn_gun_right(360)
            self.turn_right(self.random.uniform(30, 120))

    def on_scanned_robot(self, event):
        self.fire(self.params.get("power", 2))
"""


def gunner(stride=100, first="pass"):
    return GUNNER.format(stride=stride, first=first)


def write_class(folder, count=4, first="pass"):
    """Robots a, b, c... whose classes all have the same name."""
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(count):
        (folder / f"{chr(ord('a') + number)}.py").write_text(gunner(40 + 50 * number, first))
    return folder


def stored_battles(db):
    with suppress(sqlite3.OperationalError), closing(sqlite3.connect(f"file:{db}?mode=ro", uri=True)) as connection:
        return connection.execute("SELECT count(*) FROM battles").fetchone()[0]
    return 0


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def start(*args, cwd, module="tankyard", env=None, **options):
    line = [sys.executable, "-m", module, *map(str, args)]
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    return subprocess.Popen(line, cwd=cwd, env=os.environ | (env or {}), text=True, **options)


def descendants(process):
    return psutil.Process(process.pid).children(recursive=True)


def have_ended(processes):
    def has_ended(process):
        try:
            return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(map(has_ended, processes))
