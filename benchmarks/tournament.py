"""A 14-robot round robin beside Robocode, what scheduling and storing cost, and standings from a large database.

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
from tankyard import Battle, Entrant, Rules
from tankyard.league import tournament
from tankyard.league.fixtures import Outcome, SideOutcome, battle_seed, fixture
from tankyard.league.league import League

CORES = sorted(os.sched_getaffinity(0))[:2]
ROBOTS, ROUNDS = 14, 35
# Each twin's battles for a pairing, Robocode's battles to warm up and to time, and the target
TWINS = {"Strider": (2, 4, 4, "4×"), "Orbiter": (1, 3, 4, "toward 1× and beyond")}
MANY_ROBOTS, MANY_BATTLES = 300, 3
LESSONS = "duck starter spinner perimeter rammer hunter sniper brawler".split()
MIXED = [
    *(Path(tankyard.samples.__file__).with_name(f"{lesson}.py") for lesson in LESSONS),
    *(robocode_peer.TWINS / f"{twin.lower()}.py" for twin in TWINS),
]


def copies(twin, count, folder):
    folder.mkdir()
    source = (robocode_peer.TWINS / f"{twin.lower()}.py").read_text()
    for number in range(count):
        (folder / f"robot{number:03}.py").write_text(f"{source}# {number}\n")
    return folder


def command(*args):
    """Its JSON, and the seconds that it took."""
    began = time.perf_counter()
    line = [sys.executable, "-m", "tankyard", "tournament", "--json", *map(str, args)]
    printed = subprocess.run(line, capture_output=True, check=True).stdout
    seconds = time.perf_counter() - began
    return json.loads(printed), seconds


def robocode_battles_a_minute(twin, warm_up, timed):
    def on_core(core):
        battles = robocode_peer.play([f"bench.{twin}"] * 2, rounds=ROUNDS, battles=warm_up + timed, cpu=core)
        return 60 / statistics.mean(battle["seconds"] for battle in battles[warm_up:])

    with ThreadPoolExecutor() as pool:
        return sum(pool.map(on_core, CORES))


def round_robins(scratch):
    for twin, (battles, warm_up, timed, target) in TWINS.items():
        folder = copies(twin, ROBOTS, scratch / twin)
        result, seconds = command(folder, "--battles", battles, "--seed", 1, "--db", scratch / f"{twin}.db")
        ours, theirs = 60 * result["battles"] / seconds, robocode_battles_a_minute(twin, warm_up, timed)
        print(
            f"{twin}s: {ours:.0f} battles a minute ({result['battles']} in {seconds:.1f} s), "
            f"Robocode {theirs:.0f}: {ours / theirs:.2f}× (target {target})",
            flush=True,
        )


def mixed_field(scratch):
    """As in a class: short battles among long ones, and robots that think. They have no twins on Robocode."""
    folder = scratch / "mixed"
    folder.mkdir()
    for file in MIXED:
        shutil.copy(file, folder)
    result, seconds = command(folder, "--battles", 1, "--rounds", ROUNDS, "--seed", 1, "--db", scratch / "mixed.db")
    rate = 60 * result["battles"] / seconds
    print(
        f"A mixed field of {len(MIXED)}: {rate:.0f} battles a minute ({result['battles']} in {seconds:.1f} s)",
        flush=True,
    )


def bare_seconds(battles, data_dir):
    """A plain loop over `Battle`, with nothing scheduled or stored."""
    began = time.perf_counter()
    for each, _ in battles:
        entrants = [Entrant(player.entry, data_dir=data_dir) for player in each.players]
        Battle(entrants, rounds=ROUNDS, seed=each.seed).run()
    return time.perf_counter() - began


def overhead(scratch):
    """On Striders, whose battles are short, and on one core, so that none of the work can hide."""
    folder = copies("Strider", ROBOTS, scratch / "overhead")
    os.sched_setaffinity(0, CORES[:1])
    began, times = time.perf_counter(), []

    def note(progress):
        if progress.unit == "battles":
            times.append(time.perf_counter())

    result = tournament([folder], battles=1, seed=1, db=scratch / "overhead.db", on_progress=note)
    whole, playing = time.perf_counter() - began, times[-1] - times[0]
    bare = bare_seconds(result.battles, scratch / "data")
    os.sched_setaffinity(0, CORES)
    print(
        f"Scheduling and storing: {playing / bare - 1:+.1%} on a bare loop's {bare:.1f} s (target under 5%); "
        f"{whole / bare - 1:+.1%} with starting the worker and trying each robot out",
        flush=True,
    )


def large_database(scratch):
    """Playing this many would take an hour, so the stored scores are made up. All else is the real command."""
    folder, db, chance = copies("Strider", MANY_ROBOTS, scratch / "many"), scratch / "many.db", random.Random(1)
    with League(db=db, seed=1) as league:
        players, terms = league.gather([folder])[0], league.terms(Rules(), ROUNDS)
        skill = {player: chance.gauss(0, 0.6) for player in players}
        league.store.add_robots(player.members[0] for player in players)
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
    Battle(["Duck", "Duck"], rounds=1).run()  # so that the engine is compiled
    with tempfile.TemporaryDirectory() as name:
        for part in round_robins, mixed_field, overhead, large_database:
            part(Path(name))
