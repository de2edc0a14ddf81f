"""Memory over 10,000 rounds, leaks over 2,000 battles, and what a stuck robot costs."""

import tempfile
import time
from pathlib import Path

import psutil
from robocode_peer import TWINS

from tankyard import Battle

TWO = [TWINS / "orbiter.py", TWINS / "strider.py"]
STUCK = {
    "loops": "self.execute()\n        while True: pass",
    "loops from the start": "while True: pass",
    "sleeps": "time.sleep(999)",
    "naps on every tick": "while True: time.sleep(0.1); self.execute()",
}


def held():
    """The megabytes, descriptors and processes of the engine and its fork server."""
    family = [psutil.Process(), *psutil.Process().children(recursive=True)]
    megabytes = sum(process.memory_info().rss for process in family) / 2**20
    return f"{megabytes:.1f} MB, {sum(process.num_fds() for process in family)} descriptors, {len(family)} processes"


def long_battle(isolation):
    def report(done):
        if done in (100, 1000, 10_000):
            print(f"  {isolation}, after {done} rounds: {held()}", flush=True)

    Battle(TWO, rounds=10_000, seed=1, isolation=isolation).run(on_round=report)


def many_battles():
    for done in range(1, 2001):
        Battle(TWO, rounds=1, seed=done).run()
        if done in (100, 1000, 2000):
            print(f"  after {done} battles: {held()}", flush=True)


def stuck_robots():
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "stuck.py")
        for name, code in STUCK.items():
            file.write_text(
                f"import time, tankyard\nclass A(tankyard.AdvancedRobot):\n    def run(self):\n        {code}"
            )
            began = time.perf_counter()
            Battle([file, "Spinner"], rounds=1).run()
            print(f"  {name}: {time.perf_counter() - began:.1f} s", flush=True)


if __name__ == "__main__":
    print("One battle (target: flat, and under 300 MB)")
    long_battle("none")
    long_battle("sandbox")
    print("Confined battles in one process (target: flat)")
    many_battles()
    print("A round with a stuck robot (target: 10 s)")
    stuck_robots()
