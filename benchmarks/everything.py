"""Times every command and public call at the usual size and at ten times it, with robots that nobody tuned for.

Name parts to run only those: battles, pages, leagues, stored, classes, world, learning. Any other word chooses the
cases that have it in their names. The last column is the cost of a unit of work at the large size over that at the
usual size: above 1, it grows faster than its job.
"""

import copy
import itertools
import json
import math
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import time
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path

import gymnasium
import marking
import numpy as np

import tankyard.samples
from tankyard import Battle, Rules, league, rl
from tankyard.league.formats.course import Course
from tankyard.league.league import League
from tankyard.league.versions import note_versions
from tankyard.replay import Replay
from tankyard.rules import Predictor
from tankyard.viewer.export import write_gif, write_html
from tankyard.world import Ball, Rover, World, Zone, load_scene, play

COMMAND = [sys.executable, "-m", "tankyard"]
TWINS = Path(__file__).resolve().with_name("twins")
LESSONS = ["hunter", "perimeter", "rammer", "spinner", "starter"]
DUEL = ["hunter.py", "perimeter.py"]
CLOSE_CALL = ["nearly.py", "starter.py"]
COMPILED = [TWINS / "compiled_orbiter.py"] * 2
RIVALS = ["Duck", "Starter", "Spinner", "Perimeter", "Rammer"]
SEASONS = 100  # of each version in a filled database
NEW_DATABASES = (f"{number}.db" for number in itertools.count())


def shell(*args):
    return subprocess.run([*COMMAND, *map(str, args)], capture_output=True, check=True, text=True).stdout


def running(*args):
    return partial(shell, *args)


def counting(key, *args):
    return lambda: json.loads(shell(*args, "--seed", 1, "--json"))[key]


def playing(*args):
    return counting("battles", *args, "--db", next(NEW_DATABASES))


def until_it_serves(*args):
    def serve():
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        began = time.perf_counter()
        with subprocess.Popen([*COMMAND, *map(str, args)], text=True, **output) as server:
            next(line for line in server.stdout if "http://" in line)
            seconds = time.perf_counter() - began
            server.terminate()
            server.communicate()
        return seconds

    return serve


def repeating(count, action):
    def repeat():
        for _ in range(count):
            action()

    action()  # which may compile
    return repeat


@cache
def crowd(count):
    """A folder of different files."""
    folder = Path(f"crowd-{count}")
    folder.mkdir()
    for number, lesson in zip(range(count), itertools.cycle(LESSONS)):
        (folder / f"robot_{number}.py").write_text(f"{Path(f'{lesson}.py').read_text()}# {number}\n")
    return folder


@cache
def recorded(rounds):
    return Battle(DUEL, rounds=rounds, seed=1, record=f"{rounds}.replay").run().replay


def duel(rounds=35, robots=DUEL, **options):
    return lambda: Battle(robots, rounds=rounds, seed=1, **options).run().ticks


def melee(robots, **options):
    side = int(1000 * math.sqrt(robots / 10))
    battle = Battle([crowd(robots)], rounds=1, seed=1, rules=Rules(side, side), **options)
    return lambda: battle.run().ticks * robots


def battles():
    def ticks(*options):
        return lambda rounds: counting("ticks", "battle", *DUEL, "--rounds", rounds, *options)

    def predicting(steps):
        tank = Predictor(400, 300, 0, distance_remaining=math.inf, turn_remaining_radians=math.inf)
        return repeating(steps, tank.step)

    def compiled(rounds, **options):
        duel(1, COMPILED, **options)()  # compiling is timed in compiled.py
        return duel(rounds, COMPILED, **options)

    yield "--help", None, lambda: running("--help")
    yield "new", None, lambda: running("new", "Fresh")
    yield "calibrate", None, lambda: running("calibrate")
    yield "robots: files", 30, lambda n: running("robots", crowd(n))
    yield "battle: rounds", 35, ticks()
    yield "battle --record --times: rounds", 35, ticks("--record", "new.replay", "--times")
    yield "battle --profile: rounds", 10, ticks("--profile")
    for isolation in "sandbox", "process", "none":
        yield f"Battle.run, {isolation}: rounds", 35, partial(duel, isolation=isolation)
    for isolation in "sandbox", "none":
        yield f"Battle.run, compiled, {isolation}: rounds", 35, partial(compiled, isolation=isolation)
        yield f"Battle.run, {isolation}: robots", 10, partial(melee, isolation=isolation)
    yield "Battle.run, sandbox: field's side", 500, lambda n: duel(10, rules=Rules(n, n))
    yield "Predictor.step: steps", 10_000, predicting


def pages():
    def reading(rounds):
        def read():
            with Replay(path) as replay:
                return sum(bool(tick.tanks) for tick in replay)

        path = recorded(rounds)
        return read

    yield "battle --watch, to its address", None, lambda: until_it_serves("battle", *DUEL, "--watch")
    yield "ui, to its address: files", 30, lambda n: until_it_serves("ui", crowd(n))
    yield "view, to its address: rounds", 35, lambda n: until_it_serves("view", recorded(n))
    yield "view --html, two replays: rounds", 35, lambda n: running("view", *[recorded(n)] * 2, "--html", "page.html")
    yield "view --gif: ticks", 20, lambda n: running("view", recorded(35), "--gif", "clip.gif", "--end", n)
    yield "Replay, every tick: rounds", 35, reading
    yield "write_html: rounds", 35, lambda n: partial(write_html, recorded(n), "page.html")
    yield "write_gif: ticks", 20, lambda n: partial(write_gif, recorded(35), "clip.gif", end=n)


def leagues():
    """Battles of two rounds, or of one with many robots, so that what a league adds to them shows."""

    def tournament(*options):
        return playing("tournament", crowd(5), "--rounds", 2, *options)

    def compare(versions, *options):
        return lambda n: playing("compare", *versions, "--max-battles", n, "--margin", 0.001, "--rounds", *options)

    def challenge(*options):
        return lambda n: playing("challenge", "ladder.rrc", "hunter.py", "--seasons", n // 2, *options)

    def compared(n):
        return league.compare(*CLOSE_CALL, ["spinner.py"], rounds=2, margin=0.001, max_battles=n, seed=1).battles

    Path("ladder.rrc").write_text("Ladder\nPERCENT_SCORE\n2 rounds\nspinner.py\nrammer.py\n")
    yield "tournament: battles", 10, lambda n: tournament("--battles", n // 10)
    yield "tournament, melee: battles", 2, lambda n: tournament("--format", "melee", "--battles", n)
    yield "tournament, knockout: battles", 8, lambda n: tournament("--format", "knockout", "--battles", n // 4)
    yield "compare: battles", 20, compare(CLOSE_CALL, 2, "--against", "spinner.py", "--html", "page.html")
    yield "compare, melee: battles", 2, compare(CLOSE_CALL, 1, "--format", "melee", "--against", crowd(5))
    yield "compare, teams: battles", 4, compare(["Squad:new=1", "Squad"], 1, "--against", "Squad")
    yield "challenge --smart: battles", 20, challenge("--smart", "--html", "page.html")
    yield "challenge --keep: battles", 20, challenge("--keep", "logs")
    yield "tournament(): battles", 10, lambda n: partial(league.tournament, [crowd(5)], battles=n // 10, rounds=2)
    yield "compare(): battles", 20, lambda n: partial(compared, n)
    yield "challenge(): battles", 20, lambda n: partial(league.challenge, "ladder.rrc", "hunter.py", battles=n // 2)


@cache
def filled(count):
    """A competitor's database after many versions. To save time, all its battles share one season's outcomes."""
    Path("rivals.rrc").write_text("\n".join(["Rivals", "PERCENT_SCORE", "2 rounds", *RIVALS]))
    with League(db=f"filled-{count}.db", seed=1) as played:
        terms = played.terms(Rules(), 2)
        rivals, _ = played.try_out(played.gather(RIVALS)[0], terms)
        versions, _ = played.gather([crowd(count // (SEASONS * len(RIVALS)))])
        played.try_out(versions[:2], terms)
        played.store.add_robots(version.members[0] for version in versions)
        note_versions(played.store, versions)
        course = Course(terms, 1, [(rival,) for rival in rivals])
        outcomes = list(played.play(first := course.season(versions[0], 0)))
        for version, season in itertools.product(versions, range(SEASONS)):
            played.store.add_battles(zip(course.season(version, season), outcomes, strict=True))
    return played.store.path, [version.entry for version in versions[:2]], first[-1].id


def stored():
    """The size is that of the database."""

    def case(name, *args):
        def prepare(n):
            db, (new, old), battle = filled(n)
            return running(*(str(each).format(new=new, old=old, battle=battle) for each in args), "--db", db)

        return f"{name}: stored battles", 5000, prepare

    most, page = 2 * SEASONS * len(RIVALS), ("--html", "page.html")
    trial = "compare", "{new}", "{old}", "--rounds", 2, "--max-battles", most, "--margin", 0.001, "--against", *RIVALS
    yield case("results", "results")
    yield case("results ROBOT --csv", "results", "{new}", "--csv", "out.csv")
    yield case("tournament --stored --html", "tournament", "--stored", *page)
    yield case("tournament --list", "tournament", "--list", "robot_0")
    yield case("tournament --replay", "tournament", "--replay", "{battle}")
    yield case("tournament --repair", "tournament", "--repair")
    yield case("compare, all stored", *trial)
    yield case("compare --html, all stored", *trial, *page)
    yield case("challenge --seasons 0 --history", "challenge", "rivals.rrc", "{new}", "--seasons", 0, "--history")
    yield "stored_battles(): stored battles", 5000, lambda n: partial(league.stored_battles, filled(n)[0], "robot_0")


def classes():
    def marked(students, *options):
        (folder := Path(f"class-{students}")).mkdir(exist_ok=True)
        return lambda: marking.timed(folder, students, *options)

    yield "mark --preview: students", 30, lambda n: marked(n, "--preview")
    yield "mark, one short battle each: students", 3, lambda n: marked(n, "--battles", "1", "--rounds", "1")
    yield "serve, to its address", None, lambda: until_it_serves("serve", "school", "--port", 0)


def gas(count, kind=Ball):
    side = math.ceil(math.sqrt(count))
    made = World(width=side + 1, height=side + 1)
    for number in range(count):
        made.add(kind(x=1 + number % side, y=1 + number // side, heading=number * 37 % 360, speed=1))
    return made


class Wanderer(Rover):
    def run(self):
        while True:
            ahead = self.ray(0, 1)
            self.move(ahead.distance / 2 if ahead else 1)
            self.rotate(50)


def world():
    def asking(ask):
        def prepare(balls):
            made, points = gas(balls), itertools.cycle((1.5 + n % 29, 1.5 + n % 31) for n in range(899))
            return repeating(20_000, lambda: ask(made, next(points)))

        return prepare

    def with_zones(count):
        made = gas(1000)
        for number in range(count):
            made.add(Zone(1 + number * 0.618 % 31, 1 + number * 31 / count, radius=0.3))
        return partial(made.advance, 10)

    def pickling(balls):
        made = gas(balls)
        return repeating(10, lambda: pickle.loads(pickle.dumps(made)))

    def shot(table):
        trial = table.copy()
        trial.find("Cue").roll(3, next(directions))
        trial.advance(60)

    directions = itertools.count(step=7)
    load_scene("tag").advance(1)  # which compiles
    yield "world: seconds", 60, lambda n: running("world", "tag", "--no-watch", "--seconds", n)
    yield "world --record: seconds", 10, lambda n: running("world", "tag", "--json", "--seconds", n, "--record", "w")
    yield "world, to its address", None, lambda: until_it_serves("world", "pool")
    yield "World.add: balls", 1000, lambda n: partial(gas, n)
    yield "World.advance, 10 s: balls", 1000, lambda n: partial(gas(n).advance, 10)
    yield "World.advance, 10 s: scripted rovers", 100, lambda n: partial(gas(n, Wanderer).advance, 10)
    yield "World.advance, 10 s of 1,000 balls: zones", 30, with_zones
    yield "play, recording 2 s: balls", 1000, lambda n: partial(play, gas(n), 2, watch=False, record="w.replay")
    yield "World.ray, 20,000 times: balls", 1000, asking(lambda made, at: made.ray(at, 33, 5))
    yield "World.can_see, 20,000 times: balls", 1000, asking(lambda made, at: made.can_see(at, (at[0] + 1, at[1])))
    yield "World.nearest, 20,000 times: balls", 1000, asking(lambda made, at: made.nearest(at))
    yield "World.within, 20,000 times: balls", 1000, asking(lambda made, at: made.within(at, 1))
    yield "World.copy, 50 times: balls", 1000, lambda n: repeating(50, gas(n).copy)
    yield "World, pickled and back 10 times: balls", 1000, pickling
    yield "World.copy and a pool shot: shots", 360, lambda n: repeating(n, partial(shot, load_scene("pool")))


def learning():
    def vector(count, name="Duel", **options):
        envs = gymnasium.make_vec(f"tankyard/{name}-v0", count, **options)
        envs.reset(seed=1)
        return envs

    def stepping(envs, steps):
        return repeating(steps, partial(envs.step, envs.action_space.sample()))

    def single(steps):
        env = gymnasium.make("tankyard/Duel-v0")
        env.reset(seed=1)
        action = env.action_space.sample()
        return repeating(steps, lambda: env.step(action)[2] and env.reset())

    def parallel(steps):
        env = rl.parallel_env(players=4)
        env.reset(seed=1)
        action = env.action_space(env.agents[0]).sample()
        return repeating(steps, lambda: env.step(dict.fromkeys(env.agents, action)) if env.agents else env.reset())

    def network(width=64):
        shapes = (width, 32), (width, width), (5, width)
        chance = np.random.default_rng(1)
        return rl.Network([(chance.normal(0, 0.1, shape), np.zeros(shape[0])) for shape in shapes], rl.Interface())

    def pool(members):
        return stepping(vector(1024, opponent=snapshots(members)), 100)

    def snapshots(count):
        made = rl.Snapshots(f"snapshots-{count}", {"hard": 1}, keep=count)
        for _ in range(count):
            made.save(network())
        return made

    def restoring(count):
        envs = vector(count)
        return repeating(10, lambda: envs.set_state(envs.get_state()))

    def demonstrating(rounds):
        rl.demonstrations(Battle(DUEL, rounds=1))
        return lambda: len(rl.demonstrations(Battle(DUEL, rounds=rounds, seed=1)).transitions()["actions"])

    def model(duels):
        from stable_baselines3 import PPO

        from tankyard.rl.sb3 import TankVecEnv

        return PPO("MlpPolicy", TankVecEnv("tankyard/Duel-v0", num_envs=duels), n_steps=4).learn(1)

    def checkpoint(duels):
        from tankyard.rl.sb3 import load_checkpoint, save_checkpoint

        trained = model(duels)
        return lambda: save_checkpoint(trained, "run.zip") or load_checkpoint("run.zip")

    vector(1)  # which compiles
    yield "make_vec and reset: duels", 1024, lambda n: partial(vector, n)
    yield "Env.step: steps", 10_000, single
    yield "parallel_env.step: steps", 2000, parallel
    yield "VectorEnv.step, 100 times: duels", 1024, lambda n: stepping(vector(n), 100)
    yield "VectorEnv.step, 100 times: tanks in self-play", 1024, lambda n: stepping(vector(n, "SelfPlay"), 100)
    yield "VectorEnv.step, 100 times: duels with a robot", 16, lambda n: stepping(vector(n, opponent="hunter.py"), 100)
    yield "VectorEnv.step, 100 times of 1,024: networks in the pool", 10, pool
    yield "get_state and set_state, 10 times: duels", 1024, restoring
    yield "deepcopy of a vector: duels", 1024, lambda n: partial(copy.deepcopy, vector(n))
    yield (
        "export and load_policy: width",
        64,
        lambda n: partial(lambda net: rl.load_policy(rl.export(net, "net")), network(n)),
    )
    yield "Battle.run, an export: rounds", 3, lambda n: duel(n, [rl.export(network(), "agent"), "hunter.py"])
    yield "demonstrations: rounds", 10, demonstrating
    if find_spec("stable_baselines3") and find_spec("onnxruntime"):
        yield "save_checkpoint and load_checkpoint: duels", 256, checkpoint
        yield "policy_of and export", None, lambda: partial(lambda ppo: rl.export(rl.policy_of(ppo), "ppo"), model(16))


PARTS = battles, pages, leagues, stored, classes, world, learning
"""Each yields cases: a name, the usual size, and a function that prepares for a size and returns what to time."""


def timed(prepare, *size):
    """The seconds, and the work done. An action may return either; by default the work is the size."""
    action = prepare(*size)
    began = time.perf_counter()
    told = action()
    return told if type(told) is float else time.perf_counter() - began, told if type(told) is int else sum(size)


def main(words):
    for lesson in LESSONS:
        shutil.copy(Path(tankyard.samples.__file__).with_name(f"{lesson}.py"), ".")
    Path("nearly.py").write_text(Path("starter.py").read_text().replace("self.ahead(", "self.ahead(1 + "))
    recorded(1)  # compiling is timed in battles.py
    parts = [part for part in PARTS if part.__name__ in words]
    words = set(words) - {part.__name__ for part in parts}
    print("| What: size | Usual size | Seconds | At ten times | Growth |\n| --- | --- | --- | --- | --- |")
    for name, usual, prepare in itertools.chain.from_iterable(part() for part in parts or PARTS):
        if words and not any(word in name for word in words):
            continue
        if usual is None:
            print(f"| `{name}` | | {timed(prepare)[0]:.3f} | | |", flush=True)
            continue
        (seconds, work), (large_seconds, large_work) = timed(prepare, usual), timed(prepare, 10 * usual)
        growth = large_seconds / large_work / (seconds / work)
        print(f"| `{name}` | {usual:,} | {seconds:.3f} | {large_seconds:.3f} | {growth:.2f} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ |= {"XDG_DATA_HOME": scratch, "BROWSER": "true"}
        main(sys.argv[1:])
