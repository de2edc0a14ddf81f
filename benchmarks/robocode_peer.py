"""Battles on Robocode itself, for the benchmarks to stand beside. Needs a JDK and Debian's `robocode` package."""

import json
import subprocess
import sys
from pathlib import Path

CLASSIC = Path(__file__).parent / "robocode" / "classic.py"
TWINS = Path(__file__).parent / "twins"


def play(robots, *, size="800x600", rounds=35, battles=5, cpu=None, add=None, against=(), round_robin=False):
    """For each battle in one JVM: cpu, startup, seconds, ticks and scores. A twin is named like bench.Orbiter.

    `add` is a folder of more robots. With `against`, each of the robots plays that many duels with each of those.
    """
    pinned = [] if cpu is None else ["taskset", "--cpu-list", str(cpu)]
    options = ["--size", size, "--rounds", str(rounds), "--battles", str(battles)]
    options += ["--add", add] * bool(add) + ["--against", *against] * bool(against) + ["--round-robin"] * round_robin
    done = subprocess.run([*pinned, sys.executable, CLASSIC, *robots, *options], capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"Robocode did not run. Install a JDK and the robocode package.\n{done.stderr}")
    return [json.loads(line) for line in done.stdout.splitlines()]
