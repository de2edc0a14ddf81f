"""Battles beside Robocode in one run: ticks a second, the same on a busy machine, and the time from shell to table."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

from robocode_peer import TWINS, play

from tankyard import Battle, Rules
from tankyard.battle import arena

ROUNDS, BATTLES = 35, 5
COMMAND = Path(sys.executable).with_name("tankyard")
# Robots, field, and the targets without isolation and in the sandbox.
MATCHES = {
    "Strider duel": (["Strider"] * 2, (800, 600), 15, 6),
    "Orbiter duel": (["Orbiter"] * 2, (800, 600), 3, 2),
    "melee of ten": (["Strider"] * 5 + ["Orbiter"] * 5, (1000, 1000), 5, 2.5),
}


def files(robots):
    return [TWINS / f"{name.lower()}.py" for name in robots]


def ours(robots, size, isolation, battles=BATTLES):
    """The best ticks a second, with robots' loading and process start included, and all the ticks missed."""
    speeds, missed = [], 0
    for seed in range(battles):
        began = time.perf_counter()
        result = Battle(files(robots), rounds=ROUNDS, seed=seed, rules=Rules(*size), isolation=isolation).run()
        speeds.append(result.ticks / (time.perf_counter() - began))
        missed += sum(result.missed_ticks.values())
    return max(speeds), missed


def beside_robocode():
    print(f"Ticks a second, best of {BATTLES} battles of {ROUNDS} rounds")
    for name, (robots, size, *targets) in MATCHES.items():
        battles = play([f"bench.{robot}" for robot in robots], size="{}x{}".format(*size), battles=BATTLES)
        theirs = max(battle["ticks"] / battle["seconds"] for battle in battles)
        line = f"  {name}: Robocode {theirs:,.0f}"
        for isolation, target in zip(("none", "sandbox"), targets, strict=True):
            speed, _ = ours(robots, size, isolation)
            line += f"; {isolation} {speed:,.0f} = {speed / theirs:.2f}× (target {target}×)"
        print(line, flush=True)


def process_beside_sandbox():
    print(f"--isolation process beside the sandbox, best of {BATTLES} (target: at most 1.5 times the time)")
    for name, (robots, size, *_) in MATCHES.items():
        if len(robots) == 2:
            sandbox, process = (ours(robots, size, isolation)[0] for isolation in ("sandbox", "process"))
            print(
                f"  {name}: {process:,.0f} against {sandbox:,.0f}; {sandbox / process:.2f} times the time", flush=True
            )


def on_a_busy_machine():
    def never_spinning(*args, make=arena.new_waiter):
        waiter = make(*args)
        waiter.no_spinning_until = 2**62
        return waiter

    print("In the sandbox with two busy loops beside it, best of 2 (targets: at least 0.5×, none missed)")
    hogs = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(2)]
    try:
        for name, (robots, size, *_) in MATCHES.items():
            speed, missed = ours(robots, size, "sandbox", battles=2)
            with mock.patch.object(arena, "new_waiter", never_spinning):
                pipes, _ = ours(robots, size, "sandbox", battles=2)
            print(
                f"  {name}: {speed:,.0f}; plain pipes {pipes:,.0f}; {speed / pipes:.2f}×; {missed} missed", flush=True
            )
    finally:
        for hog in hogs:
            hog.kill()


def seconds_of(*args, **environment):
    began = time.perf_counter()
    done = subprocess.run([COMMAND, *map(str, args)], capture_output=True, check=True, env=os.environ | environment)
    return time.perf_counter() - began, done.stdout


def from_the_shell():
    print("From the shell, best of 5")
    firsts = [play(["bench.Orbiter", "bench.Strider"], battles=1)[0] for _ in range(5)]
    theirs = min(battle["startup"] + battle["seconds"] for battle in firsts)
    battle = "battle", *files(["Orbiter", "Strider"]), "--rounds", ROUNDS
    seconds = min(seconds_of(*battle)[0] for _ in range(5))
    print(
        f"  Orbiter against Strider: {seconds:.2f} s; Robocode {theirs:.2f} s; {theirs / seconds:.2f}× (target 1.25×)"
    )
    print(f"  --help: {min(seconds_of('--help')[0] for _ in range(5)):.2f} s (target 0.3 s)")
    with tempfile.TemporaryDirectory() as empty:
        seconds, printed = seconds_of(*battle, "--json", XDG_CACHE_HOME=empty)
    print(f"  the first run ever, once: {seconds:.1f} s for {json.loads(printed)['ticks']} ticks (target 15 s)")


if __name__ == "__main__":
    Battle(["Duck", "Duck"], rounds=1).run()
    beside_robocode()
    process_beside_sandbox()
    on_a_busy_machine()
    from_the_shell()
