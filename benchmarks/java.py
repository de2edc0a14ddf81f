"""Ticks a second for the Java twins, confined and timed as by default, beside the same classes on Robocode.

Robocode's figure counts only the time inside rounds, in a JVM that earlier battles have warmed. Ours counts all from
the end of the first rounds of one battle, and the time to start is shown apart for both.

With `--jars DIR`, it plays a round robin of the robots' jars in that folder instead, and compares the CPU time of all
processes from the start of the command to its end. The time of a warm tick comes from what twice as many battles add.
"""

import argparse
import functools
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import robocode_peer

from tankyard import Battle
from tankyard.entrants.finding import expand
from tankyard.hosting.runtimes.java.installation import api_jar
from tankyard.hosting.runtimes.java.runtime import JavaRuntime
from tankyard.league import tournament

ROUNDS, BATTLES = 35, 4
BATTLES_A_PAIR = 2
CASES = [("Strider duel", ["Strider"] * 2, 2.0), ("Orbiter duel", ["Orbiter"] * 2, 1.0)]


def on_tankyard(files):
    """As many rounds as Robocode plays, of which the same first part is warm-up. Returns ticks a second, and start."""
    Battle(["Duck", "Duck"], rounds=1).run()
    warm_up_ticks = Battle(files, rounds=ROUNDS, seed=1).run().ticks
    ends, began = [], time.perf_counter()
    result = Battle(files, rounds=ROUNDS * BATTLES, seed=1).run(on_round=lambda _: ends.append(time.perf_counter()))
    assert not any(result.errors.values()), result.errors
    return (result.ticks - warm_up_ticks) / (ends[-1] - ends[ROUNDS - 1]), ends[0] - began


def on_robocode(names):
    first, *warm = robocode_peer.play([f"bench.{name}" for name in names], rounds=ROUNDS, battles=BATTLES)
    return statistics.median(battle["ticks"] / battle["seconds"] for battle in warm), first["startup"]


def our_round_robin(jars, battles, folder):
    """CPU seconds, and ticks."""
    db, before = Path(folder, f"{battles}.db"), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    options = ["--battles", str(battles), "--rounds", str(ROUNDS), "--seed", "1", "--db", db]
    subprocess.run([sys.executable, "-m", "tankyard", "tournament", *jars, *options], check=True, capture_output=True)
    cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    stored = tournament(jars, battles=battles, rounds=ROUNDS, seed=1, db=db)
    return cpu, sum(outcome.ticks for _, outcome in stored.battles)


def their_round_robin(jars, battles):
    names = [JavaRuntime().name_of(side.members[0].source) for side in expand(jars)]
    played = robocode_peer.play(names, rounds=ROUNDS, battles=battles, add=jars[0].parent, round_robin=True)
    return played[-1]["cpu"], sum(battle["ticks"] for battle in played)


def compare_round_robins(jars, folder, also_warm):
    Battle(["Duck", "Duck"], rounds=1).run()  # compiles the engine, if this is its first run
    seconds = []
    for label, play in ("Robocode", their_round_robin), ("tankyard", functools.partial(our_round_robin, folder=folder)):
        cpu, ticks = play(jars, BATTLES_A_PAIR)
        seconds.append(cpu)
        print(f"{label}: {cpu:.1f} CPU seconds for {ticks:,} ticks", flush=True)
        if also_warm:
            more_cpu, more_ticks = play(jars, 2 * BATTLES_A_PAIR)
            print(f"{label}: {1e6 * (more_cpu - cpu) / (more_ticks - ticks):.0f} µs a tick once warm", flush=True)
    print(f"{seconds[0] / seconds[1]:.2f}× (target 1×)")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jars", type=Path, metavar="DIR", help="a folder of robots' jars, such as six")
    parser.add_argument("--warm", action="store_true", help="also time a warm tick, which takes three times as long")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_DATA_HOME"] = folder
        if args.jars:
            if len(jars := sorted(args.jars.resolve().glob("*.jar"))) < 2:
                parser.error(f"{args.jars} must hold two jars or more.")
            compare_round_robins(jars, folder, args.warm)
            return
        subprocess.run(["javac", "-cp", api_jar(), "-d", folder, *robocode_peer.TWINS.glob("*.java")], check=True)
        print(f"{'':14}{'Robocode':>10}{'tankyard':>10}{'ratio':>8}{'target':>8}   seconds to start, there and here")
        for label, names, target in CASES:
            theirs, their_start = on_robocode(names)
            ours, our_start = on_tankyard([Path(folder, "bench", f"{name}.class") for name in names])
            speeds = f"{theirs:10,.0f}{ours:10,.0f}{ours / theirs:7.1f}×{target:7.1f}×"
            print(f"{label:14}{speeds}   {their_start:.2f}, {our_start:.2f}", flush=True)


if __name__ == "__main__":
    main()
