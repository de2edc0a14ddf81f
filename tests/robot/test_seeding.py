import subprocess
import sys

DRAWS = """
import random, sys
from tankyard.hosting.runtimes.python.seeding import Generators, seed_process
seed_process(Generators(random.Random(seed := int(sys.argv[1])), seed))
assert "numpy" not in sys.modules and random.Random(1).random() == 0.13436424411240122
print(random.random(), random.Random().random(), random.Random().random(), random.seed() or random.random())
import numpy as np
print(np.random.random(), np.random.default_rng().random(), np.random.default_rng().random())
print(np.random.RandomState().random(), np.random.seed() or np.random.random())
assert np.random.default_rng(1).random() == 0.5118216247002567
"""


def test_generators_without_a_seed_take_one_from_the_process():
    first, again, other = (
        subprocess.run([sys.executable, "-c", DRAWS, seed], capture_output=True, check=True).stdout.split()
        for seed in "112"
    )
    assert first == again
    assert len({*first, *other}) == 18
