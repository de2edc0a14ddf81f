"""Ticks a second for the Java twins, confined and timed as by default, beside the same classes on Robocode.

Robocode's figure counts only the time inside rounds, in a JVM that earlier battles have warmed. Ours counts all from
the end of the first rounds of one battle, and the time to start is shown apart for both.

With `--jars DIR`, it plays round robins of real robots instead: see java_jars.py.
"""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import java_jars
import robocode_peer

from tankyard import Battle
from tankyard.hosting.runtimes.java.installation import api_jar

ROUNDS, BATTLES = 35, 4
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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jars", type=Path, metavar="DIR", help="a folder of robots' jars, such as six")
    parser.add_argument("--sets", nargs="+", choices=java_jars.SETS, help="play these sets of its jars, not all")
    parser.add_argument("--kept", type=Path, metavar="DIR", help="for Robocode's figures, which a later run reuses")
    parser.add_argument("--warm", action="store_true", help="also time a warm tick, which takes three times as long")
    args = parser.parse_args()
    if not args.jars and (args.sets or args.kept or args.warm):
        parser.error("--sets, --kept and --warm need --jars.")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_DATA_HOME"] = folder
        if args.jars:
            java_jars.compare(args.jars.resolve(), args.sets, args.kept or Path(folder), also_warm=args.warm)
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
