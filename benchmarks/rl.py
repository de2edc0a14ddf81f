"""Steps a second through the learning environments' public `step`, with random actions that are drawn beforehand."""

import itertools
import os
import statistics
import time
from contextlib import contextmanager
from pathlib import Path

import gymnasium
import numpy as np
import psutil

from tankyard.rl import Network, batch_env, parallel_env

DUEL, MELEE = "tankyard/Duel-v0", "tankyard/Melee-v0"
WARM_UP_STEPS = 400  # until bullets fly and episodes are out of step with each other
TWINS = Path(__file__).parent / "twins"
ACTIONS = 61
TRIALS, TRIAL_SECONDS = 7, 0.15


def calls_a_second(step):
    """The median of several trials, by the wall clock."""
    for _ in range(WARM_UP_STEPS):
        step()
    rates = []
    for _ in range(TRIALS):
        calls, began = 0, time.perf_counter()
        while (took := time.perf_counter() - began) < TRIAL_SECONDS:
            for _ in range(10):
                step()
            calls += 10
        rates.append(calls / took)
    return statistics.median(rates)


def random_actions(space):
    space.seed(1)
    return itertools.cycle([space.sample() for _ in range(ACTIONS)])


def vector_rate(envs):
    envs.reset(seed=1)
    actions = random_actions(envs.action_space)
    rate = envs.num_envs * calls_a_second(lambda: envs.step(next(actions)))
    envs.close()
    return rate


@contextmanager
def one_core():
    """For the robots' processes too."""
    family = [psutil.Process(), *psutil.Process().children(recursive=True)]
    cores = os.sched_getaffinity(0)
    for process in family:
        process.cpu_affinity([max(cores)])
    try:
        yield
    finally:
        for process in psutil.Process(), *psutil.Process().children(recursive=True):
            process.cpu_affinity(list(cores))


def robot_rates(file, count):
    """Against a confined robot, on one core and on all."""
    with one_core():
        one = vector_rate(gymnasium.make_vec(DUEL, count, opponent=TWINS / file))
    return one, vector_rate(gymnasium.make_vec(DUEL, count, opponent=TWINS / file, threads=2))


def single_rate(**options):
    with gymnasium.make(DUEL, **options) as env:
        env.reset(seed=1)
        actions = random_actions(env.action_space)

        def step():
            if env.step(next(actions))[2]:
                env.reset()

        return calls_a_second(step)


def parallel_rate():
    env = parallel_env(2)
    env.reset(seed=1)
    actions = random_actions(env.action_space("tank_0"))

    def step():
        env.step({agent: next(actions) for agent in env.agents})
        if not env.agents:
            env.reset()

    return calls_a_second(step)


def kilobytes_a_duel(count=8192):
    """All that the process grows by, the spaces and the returned arrays included."""
    before = psutil.Process().memory_info().rss
    envs = gymnasium.make_vec(DUEL, count)
    envs.reset(seed=1)
    actions = envs.action_space.sample()
    for _ in range(WARM_UP_STEPS):
        envs.step(actions)
    return (psutil.Process().memory_info().rss - before) / count / 1000


def main():
    with gymnasium.make(DUEL) as env:  # compiles or loads the engine
        interface = env.unwrapped.interface
    memory = kilobytes_a_duel()

    print(f"{'Steps a second':<44}{'one thread':>12}{'two':>12}{'gain':>7}")
    random = np.random.default_rng(1)
    frozen = Network(
        [(random.normal(size=shape), np.zeros(shape[0])) for shape in ((64, 32), (64, 64), (5, 64))], interface
    )
    cases = {f"{count:,} duels": (gymnasium.make_vec, DUEL, count, {}) for count in (1, 16, 128, 1024, 4096, 16384)}
    for option in (
        {"opponent": "hard"},
        {"radar": "lock"},
        {"actions": "discrete"},
        {"observation": "full"},
        {"frame_skip": 4},
        {"autoreset_mode": "SameStep"},
    ):
        ((name, value),) = option.items()
        cases[f"1,024 duels, {name}={value!r}"] = gymnasium.make_vec, DUEL, 1024, option
    cases["1,024 duels against a frozen network"] = gymnasium.make_vec, DUEL, 1024, {"opponent": frozen}
    cases["1,024 melees of 10"] = gymnasium.make_vec, MELEE, 1024, {}
    cases["1,024 duels, both tanks driven"] = batch_env, 1024, 2, {}
    cases["256 melees of 10, all tanks driven"] = batch_env, 256, 10, {}
    rates = {}
    for label, (make, *arguments, options) in cases.items():
        one, two = rates[label] = [vector_rate(make(*arguments, threads=threads, **options)) for threads in (1, 2)]
        print(f"{label:<44}{one:>12,.0f}{two:>12,.0f}{two / one:>6.2f}×", flush=True)
    for kind, file, count in ("plain", "orbiter.py", 64), ("compiled", "compiled_orbiter.py", 1024):
        one, two = rates[kind] = robot_rates(file, count)
        print(
            f"{f'{count:,} duels against a {kind} Orbiter':<44}{one:>12,.0f}{two:>12,.0f}{two / one:>6.2f}×", flush=True
        )
    single = single_rate()
    print(f"{'gymnasium.make':<44}{single:>12,.0f}")
    print(f"{'gymnasium.make, against Spinner':<44}{single_rate(opponent='Spinner'):>12,.0f}")
    print(f"{'parallel_env, a duel':<44}{parallel_rate():>12,.0f}")

    one, two = rates["1,024 duels"]
    plain, compiled = rates["plain"][0], rates["compiled"][0]
    gain = rates["1,024 duels against a frozen network"][1] / rates["1,024 duels against a frozen network"][0]
    print()
    for met, text in (
        (one >= 4e6, f"1,024 duels on one core: {one / 1e6:.2f} million steps a second (target: 4)"),
        (compiled >= 1.2e6, f"Against a compiled Orbiter: {compiled / 1e6:.2f} million (target: 1.2)"),
        (plain >= 1e5, f"64 duels against a plain Orbiter: {plain:,.0f} (target: 100,000)"),
        (gain > 1, f"A frozen network on two threads: {gain:.2f}× one (target: a gain)"),
        (two >= 1.7 * one, f"1,024 duels on two cores: {two / one:.2f}× one (target: 1.7×)"),
        (memory < 20, f"Memory: {memory:.1f} KB a duel (target: under 20)"),
        (single >= 1e5, f"A single environment: {single:,.0f} steps a second (target: 100,000)"),
    ):
        print(f"{'met   ' if met else 'MISSED'} {text}")


if __name__ == "__main__":
    main()
