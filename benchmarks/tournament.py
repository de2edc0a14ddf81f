"""Tournaments beside Robocode, a mixed class, and standings from a large database. Name a function to run only that.

Both sides get two cores. Robocode runs as two processes, pinned one to a core, and only the time inside its rounds
counts, once it is warm. Our time is the whole command's, from the shell to the standings.
"""

import itertools
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import robocode_peer

import tankyard.samples
from tankyard import Rules
from tankyard.league.fixtures import Outcome, SideOutcome, battle_seed, fixture
from tankyard.league.league import League

CORES = sorted(os.sched_getaffinity(0))[:2]
ROBOTS, ROUNDS = 14, 35
# How many of each twin, the options, one battle on Robocode and its field, and its battles to warm up and to time
WORKLOADS = {
    "Round robin of Orbiters": ({"Orbiter": ROBOTS}, "--battles 3", ["Orbiter"] * 2, "800x600", 5, 8),
    "Round robin of Striders": ({"Strider": ROBOTS}, "--battles 4", ["Strider"] * 2, "800x600", 5, 8),
    "Round robin of compiled Orbiters": ({"compiled_orbiter": 8}, "--battles 100", ["Orbiter"] * 2, "800x600", 5, 8),
    "Melees of ten": (
        {"Orbiter": 10, "Strider": 10}, "--format melee --battles 20", ["Orbiter", "Strider"] * 5, "1000x1000", 2, 3,
    ),
}  # fmt: skip
MANY_ROBOTS, MANY_BATTLES = 300, 3
LESSONS = "duck starter spinner perimeter rammer hunter sniper brawler".split()
STUDENT = """\
import numpy
from tankyard import Robot

class {name}(Robot):
    def run(self):
        while True:
            self.ahead({stride})
            self.turn_gun_right(360)
            {then}

    def on_scanned_robot(self, event):
        self.fire(2)
"""
STUDENTS = {
    "UsesNumpy": ("float(numpy.random.uniform(50, 200))", "self.turn_right(float(numpy.hypot(self.x, self.y)) % 90)"),
    "Errs": (100, "self.turn_right(90 / (self.time < 200))"),
    "Hangs": (100, "while True: pass"),
}


def copies(twin, count, folder):
    folder.mkdir(exist_ok=True)
    source = (robocode_peer.TWINS / f"{twin.lower()}.py").read_text()
    for number in range(count):
        (folder / f"{twin}{number:03}.py").write_text(f"{source}# {number}\n")
    return folder


def command(*args):
    """Its JSON, and the seconds that it took."""
    began = time.perf_counter()
    line = [sys.executable, "-m", "tankyard", "tournament", "--json", *map(str, args)]
    printed = subprocess.run(line, capture_output=True, check=True).stdout
    seconds = time.perf_counter() - began
    return json.loads(printed), seconds


def robocode_battles_a_minute(robots, size, warm_up, timed):
    def on_core(core):
        names = [f"bench.{robot}" for robot in robots]
        battles = robocode_peer.play(names, size=size, rounds=ROUNDS, battles=warm_up + timed, cpu=core)
        return 60 / statistics.mean(battle["seconds"] for battle in battles[warm_up:])

    with ThreadPoolExecutor() as pool:
        return sum(pool.map(on_core, CORES))


def beside_robocode(scratch):
    for name, (twins, options, *on_robocode) in WORKLOADS.items():
        for twin, count in twins.items():
            folder = copies(twin, count, scratch / name)
        if "compiled" in name:  # beforehand
            command(folder, "--battles", 1, "--rounds", 1, "--db", scratch / "compiling.db")
        result, seconds = command(folder, *options.split(), "--seed", 1, "--db", scratch / f"{name}.db")
        ours, theirs = 60 * result["battles"] / seconds, robocode_battles_a_minute(*on_robocode)
        print(
            f"{name}: {ours:.0f} battles a minute ({result['battles']} in {seconds:.1f} s), "
            f"Robocode {theirs:.0f}: {ours / theirs:.2f}×",
            flush=True,
        )


def mixed_class(scratch):
    """Short battles among long ones, and robots that think, err or hang. They have no twins on Robocode."""
    (folder := scratch / "mixed").mkdir()
    for lesson in LESSONS:
        shutil.copy(Path(tankyard.samples.__file__).with_name(f"{lesson}.py"), folder)
    for name, (stride, then) in STUDENTS.items():
        text = STUDENT.format(name=name, stride=stride, then=then)
        (folder / f"{name}.py").write_text(text if "numpy" in then else text.removeprefix("import numpy\n"))
    result, seconds = command(folder, "--seed", 1, "--db", scratch / "mixed.db")
    print(
        f"A mixed class of {len(LESSONS) + len(STUDENTS)}: {result['battles']} battles in {seconds:.1f} s", flush=True
    )


def large_database(scratch):
    """Playing this many would take an hour, so the stored scores are made up. All else is the real command."""
    folder, db, chance = copies("Strider", MANY_ROBOTS, scratch / "many"), scratch / "many.db", random.Random(1)
    with League(db=db, seed=1) as league:
        players, terms = league.gather([folder])[0], league.terms(Rules(), ROUNDS)
        skill = {player: chance.gauss(0, 0.6) for player in players}
        league.try_out(players, terms)  # as the run that played these battles would have
        league.store.add_battles(
            (fixture(terms, pair, battle_seed(1, pair, number)), made_up([skill[each] for each in pair], chance))
            for pair in itertools.combinations(sorted(players, key=lambda player: player.identity), 2)
            for number in range(MANY_BATTLES)
        )
    result, seconds = command(folder, "--battles", MANY_BATTLES, "--db", db, "--html", scratch / "many.html")
    print(f"Standings and report, {MANY_ROBOTS} robots and {result['battles']:,} battles: {seconds:.1f} s (target 5 s)")


def made_up(skills, chance):
    totals = [3000 * chance.lognormvariate(skill, 0.15) for skill in skills]
    firsts = [round(ROUNDS * total / sum(totals)) for total in totals]
    sides = (
        SideOutcome(total, 50.0 * won, 10.0 * won, total / 2, total / 11, total / 99, 0.0, won, ROUNDS - won, 0)
        for total, won in zip(totals, firsts, strict=True)
    )
    return Outcome(40_000, tuple(sides))


if __name__ == "__main__":
    os.sched_setaffinity(0, CORES)
    with tempfile.TemporaryDirectory() as name:
        command(copies("Strider", 2, Path(name, "first")), "--rounds", 1, "--db", Path(name, "first.db"))  # it compiles
        for part in beside_robocode, mixed_class, large_database:
            if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
                part(Path(name))
