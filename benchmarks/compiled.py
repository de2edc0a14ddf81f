"""A `CompiledRobot` beside unpinned Robocode in one run, and how long it takes to compile and to start."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from battles import BATTLES, ROUNDS, ours
from robocode_peer import TWINS, play

from tankyard import Battle

TWIN = TWINS / "compiled_orbiter.py"
# In a fresh process, so that nothing is remembered. A plain robot goes first, and starts what all robots share.
LOADING = """
import sys, time
from tankyard import Battle, Rules
for robot in sys.argv[1:]:
    began = time.perf_counter()
    Battle([robot, "Duck"], rounds=1, rules=Rules(inactivity_time=0)).run()
print(time.perf_counter() - began)
"""


def beside_robocode():
    battles = play(["bench.Orbiter"] * 2, size="800x600", battles=BATTLES)
    theirs = max(battle["ticks"] / battle["seconds"] for battle in battles)
    print(
        f"An Orbiter duel, best of {BATTLES} battles of {ROUNDS} rounds: Robocode {theirs:,.0f} ticks a second",
        flush=True,
    )
    for isolation in "none", "process", "sandbox":
        speed, missed = ours(["compiled_orbiter"] * 2, (800, 600), isolation)
        print(f"  {isolation}: {speed:,.0f} = {speed / theirs:.1f}× (target 10×); {missed} missed", flush=True)


def seconds_to_start(robot):
    command = [sys.executable, "-c", LOADING, TWINS / "orbiter.py", robot]
    return float(subprocess.run(command, capture_output=True, check=True).stdout)


def starting():
    with tempfile.TemporaryDirectory() as folder:
        new = Path(shutil.copy(TWIN, folder))
        new.write_text(f"{TWIN.read_text()}# {os.urandom(8).hex()}\n")  # so that it is in no cache
        print(f"A confined battle of one short round, with compiling: {seconds_to_start(new):.2f} s (target 5 s)")
        print(f"  from the cache, best of 3: {min(seconds_to_start(new) for _ in range(3)):.2f} s (target 0.5 s)")


if __name__ == "__main__":
    for each in "none", "sandbox":  # so that the duels have no compiling
        Battle([TWIN, "Duck"], rounds=1, isolation=each).run()
    beside_robocode()
    starting()
