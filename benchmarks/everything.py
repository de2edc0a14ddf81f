"""Times every command and public call at the usual size and at ten times it, with robots that nobody tuned for.

The last column is the cost of a unit of work at the large size over that at the usual size: above 1, it grows faster
than its job.
"""

import itertools
import json
import math
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import gymnasium

import tankyard.rl
import tankyard.samples
from tankyard import Battle, Rules
from tankyard.league import challenge, compare, tournament
from tankyard.replay import Replay
from tankyard.rules import Predictor
from tankyard.viewer.export import write_gif, write_html
from tankyard.world import Ball, World

COMMAND = Path(sys.executable).with_name("tankyard")
LESSONS = ["hunter", "perimeter", "rammer", "spinner", "starter"]
DUEL = ["hunter.py", "perimeter.py"]
CLOSE_CALL = ["nearly.py", "starter.py"]
CASES = []


def case(name, usual=None):
    """A case prepares, and returns what to time. That may return how much work it did; by default it is the size."""
    return lambda prepare: CASES.append((name, usual, prepare))


def shell(*args):
    return subprocess.run([COMMAND, *map(str, args)], capture_output=True, check=True, text=True).stdout


def running(*args):
    return lambda: shell(*args)


def ticks_of(*args):
    return lambda: json.loads(shell("battle", *args, "--seed", 1, "--json"))["ticks"]


def until_it_serves(*args):
    def serve():
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with subprocess.Popen([COMMAND, *map(str, args)], text=True, **output) as server:
            next(line for line in server.stdout if "http://" in line)
            server.send_signal(signal.SIGKILL)

    return serve


def crowd(count):
    """A folder of different files."""
    folder = Path(f"crowd-{count}")
    folder.mkdir(exist_ok=True)
    for number, lesson in zip(range(count), itertools.cycle(LESSONS)):
        (folder / f"robot_{number}.py").write_text(f"{Path(f'{lesson}.py').read_text()}# {number}\n")
    return folder


def recorded(rounds):
    path = Path(f"{rounds}.replay")
    if not path.exists():
        Battle(DUEL, rounds=rounds, seed=1, record=path).run()
    return path


def ladder():
    Path("ladder.rrc").write_text("Ladder\nPERCENT_SCORE\n5 rounds\nspinner.py\nrammer.py\n")
    return "ladder.rrc"


def stored(battles):
    args = "tournament", crowd(5), "--battles", battles // 10, "--rounds", 1, "--db", f"stored-{battles}.db"
    shell(*args)
    return running(*args, "--html", "report.html")


def melee(robots, **options):
    side = int(1000 * math.sqrt(robots / 10))
    battle = Battle([crowd(robots)], rounds=2, seed=1, rules=Rules(side, side), **options)
    return lambda: battle.run().ticks * robots


def duel(rounds=35, rules=Rules(), **options):  # noqa: B008
    return lambda: Battle(DUEL, rounds=rounds, seed=1, rules=rules, **options).run().ticks


def reading(rounds):
    path = recorded(rounds)

    def read():
        with Replay(path) as replay:
            return sum(bool(tick.tanks) for tick in replay)

    return read


def balls(count):
    def simulate():
        side = math.ceil(math.sqrt(count))
        world = World(width=side + 1, height=side + 1)
        for number in range(count):
            world.add(Ball(x=1 + number % side, y=1 + number // side, heading=number * 37 % 360, speed=1))
        world.advance(10)

    return simulate


def stepping(make, steps):
    env = make()
    env.reset(seed=1)
    action = env.action_space.sample()

    def step():
        for _ in range(steps):
            ended = env.step(action)[2]
            if ended is True:
                env.reset()

    return step


def self_play(steps):
    env = tankyard.rl.parallel_env(players=4)
    env.reset(seed=1)
    action = env.action_space(env.agents[0]).sample()

    def step():
        for _ in range(steps):
            env.step(dict.fromkeys(env.agents, action))
            if not env.agents:
                env.reset()

    return step


def predicting(steps):
    tank = Predictor(400, 300, 0, distance_remaining=math.inf, turn_remaining_radians=math.inf)
    return lambda: [tank.step() for _ in range(steps)]


def trial(battles):
    return {"against": ["spinner.py"], "rounds": 5, "margin": 0.001, "max_battles": battles, "seed": 1}


case("--help")(lambda: running("--help"))
case("new")(lambda: running("new", "Fresh"))
case("calibrate")(lambda: running("calibrate"))
case("robots: files", 30)(lambda n: running("robots", crowd(n)))
case("battle: rounds", 35)(lambda n: ticks_of(*DUEL, "--rounds", n))
case("battle --record: rounds", 35)(lambda n: ticks_of(*DUEL, "--rounds", n, "--record", "new.replay"))
case("battle --watch, to its address")(lambda: until_it_serves("battle", *DUEL, "--watch"))
case("view, to its address: rounds", 35)(lambda n: until_it_serves("view", recorded(n)))
case("view --html: rounds", 35)(lambda n: running("view", recorded(n), "--html", "page.html"))
case("view --gif: ticks", 40)(lambda n: running("view", recorded(35), "--gif", "clip.gif", "--end", n))
case("ui, to its address: files", 30)(lambda n: until_it_serves("ui", crowd(n)))
case("world: seconds", 6)(lambda n: running("world", "chase", "--no-watch", "--seconds", n))
case("tournament: battles", 10)(
    lambda n: running("tournament", crowd(5), "--battles", n // 10, "--rounds", 5, "--db", f"played-{n}.db")
)
case("tournament, all stored: battles", 100)(stored)
case("compare: battles", 20)(
    lambda n: (
        lambda: json.loads(
            shell(
                *("compare", *CLOSE_CALL, "--against", "spinner.py", "--rounds", 5, "--max-battles", n),
                *("--margin", 0.001, "--db", f"compared-{n}.db", "--json"),
            )
        )["battles"]
    )
)
case("challenge: battles", 20)(
    lambda n: running("challenge", ladder(), "hunter.py", "--battles", n // 2, "--db", f"challenged-{n}.db")
)
for isolation in "sandbox", "process", "none":
    case(f"Battle.run, {isolation}: rounds", 35)(lambda n, isolation=isolation: duel(n, isolation=isolation))
case("Battle.run, sandbox: robots", 10)(melee)
case("Battle.run, none: robots", 10)(lambda n: melee(n, isolation="none"))
case("Battle.run, sandbox: field's side", 500)(lambda n: duel(rules=Rules(n, n)))
case("Replay, every tick: rounds", 10)(reading)
case("write_html: rounds", 35)(lambda n: partial(write_html, recorded(n), "page.html"))
case("write_gif: ticks", 40)(lambda n: partial(write_gif, recorded(35), "clip.gif", end=n))
case("tournament(): battles", 10)(lambda n: lambda: tournament([crowd(5)], battles=n // 10, rounds=5, seed=1))
case("compare(): battles", 20)(lambda n: lambda: compare(*CLOSE_CALL, **trial(n)).to_dict()["battles"])
case("challenge(): battles", 20)(lambda n: lambda: challenge(ladder(), "hunter.py", battles=n // 2, seed=1))
case("World, 10 s: balls", 1000)(balls)
case("Env.step: steps", 10_000)(lambda n: stepping(lambda: gymnasium.make("tankyard/Duel-v0"), n))
case("VectorEnv.step, 200 times: duels", 1024)(
    lambda n: stepping(lambda: gymnasium.make_vec("tankyard/Duel-v0", num_envs=n), 200)
)
case("parallel_env.step: steps", 2000)(self_play)
case("Predictor.step: steps", 10_000)(predicting)


def timed(prepare, *size):
    action = prepare(*size)
    began = time.perf_counter()
    work = action()
    return time.perf_counter() - began, work if type(work) is int else sum(size)


def main(only):
    for lesson in LESSONS:
        shutil.copy(Path(tankyard.samples.__file__).with_name(f"{lesson}.py"), ".")
    Path("nearly.py").write_text(Path("starter.py").read_text().replace("self.ahead(", "self.ahead(1 + "))
    for warm_up in duel(1), reading(1), balls(4), running("world", "chase", "--json", "--seconds", 1):
        warm_up()  # compiling is timed in battles.py
    print("| What: size | Usual size | Seconds | At ten times | Growth |\n| --- | --- | --- | --- | --- |")
    for name, usual, prepare in CASES:
        if only not in name:
            continue
        if usual is None:
            print(f"| `{name}` | | {timed(prepare)[0]:.2f} | | |", flush=True)
            continue
        (seconds, work), (large_seconds, large_work) = timed(prepare, usual), timed(prepare, 10 * usual)
        growth = large_seconds / large_work / (seconds / work)
        print(f"| `{name}` | {usual:,} | {seconds:.2f} | {large_seconds:.2f} | {growth:.2f} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ |= {"XDG_DATA_HOME": scratch, "BROWSER": "true"}
        main("".join(sys.argv[1:]))
