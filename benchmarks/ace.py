"""Ace's share of the score against Surfer and each jar in a folder, and the CPU time that it takes.

Usage: python benchmarks/ace.py FOLDER [BATTLES]

Every third jar, in sorted order, was kept out of Ace's tuning, and is reported apart.
"""

import inspect
import statistics
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

from tankyard import Battle, RobotLoadError
from tankyard.samples.ace import Ace

ROUNDS = 35
ACE = inspect.getfile(Ace)  # from its file it runs in a process of its own, under the time limit


def cpu_seconds(*, java: bool) -> tuple[float, float]:
    """Of the running Java robots, or of the Python ones: in all, and without the kernel's, which is hand-overs."""
    own = kernel = 0.0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if any("jvm" in part.path for part in process.memory_maps()) == java:
                times = process.cpu_times()
                own, kernel = own + times.user, kernel + times.system
    return own + kernel, own


def play(opponent: str, seed: int) -> float:
    """Prints a line, and returns Ace's share."""
    used = []

    def note_time(rounds_done: int) -> None:
        if rounds_done in (1, ROUNDS - 1):  # which leaves out starting up
            used.append((*cpu_seconds(java=False), *cpu_seconds(java=True)))

    result = Battle([ACE, opponent], rounds=ROUNDS, seed=seed).run(on_round=note_time)
    ours, theirs = result.scores
    share, ticks = ours.total / (ours.total + theirs.total), result.ticks * (ROUNDS - 2) / ROUNDS
    times = "".join(f"{1e6 * (last - first) / ticks:9.0f}" for first, last in zip(*used, strict=True))
    missed, errors = result.missed_ticks[ours.name], len(result.errors[ours.name])
    print(f"{Path(opponent).name:44} {share:6.1%} {missed:7} {errors:7}{times}", flush=True)
    return share


def seconds_to_start() -> float:
    started = time.perf_counter()
    Battle([ACE, "Duck"], rounds=1, seed=1, starts=[(100, 100, 0), (200, 100, 0)]).run()
    return time.perf_counter() - started


def main(folder: str, battles: str = "1") -> None:
    jars = sorted(map(str, Path(folder).glob("*.jar")))
    groups = {"untuned": jars[2::3], "tuned": [jar for jar in jars if jar not in jars[2::3]], "Surfer": ["Surfer"]}
    print(f"One short round: {seconds_to_start():.2f} s at first, and {seconds_to_start():.2f} s from the cache.")
    times = "".join(f"{title:>9}" for title in ("Ace µs", "its own", "Java µs", "its own"))
    print(f"{'opponent':44} {'share':>6} {'missed':>7} {'errors':>7}{times}")
    for group, opponents in groups.items():
        shares = {}
        for opponent in opponents:
            try:
                shares[Path(opponent).name] = statistics.mean(play(opponent, seed + 1) for seed in range(int(battles)))
            except RobotLoadError as error:
                print(str(error).splitlines()[0])
        if shares:
            mean, worst = statistics.mean(shares.values()), min(shares, key=shares.__getitem__)
            print(f"{group}: mean {mean:.1%} of {len(shares)}, worst {shares[worst]:.1%} ({worst})")


if __name__ == "__main__":
    main(*sys.argv[1:])
