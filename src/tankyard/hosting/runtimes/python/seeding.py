"""Seeding the generators that a Python robot makes for itself. Only for a process that holds nothing but one robot."""

import importlib
import random
import sys
from typing import Any

_SEED_BITS = 128


def seed_process(seed: int) -> None:
    """Seed the module `random`, and make every generator of Python's or NumPy's that is given no seed draw from it."""
    random.seed(seed)
    seed_as_given = random.Random.seed

    def seed_or_draw(self: random.Random, a: Any = None, version: int = 2) -> None:
        seed_as_given(self, random.getrandbits(_SEED_BITS) if a is None else a, version)

    random.Random.seed = seed_or_draw  # type: ignore[method-assign]
    random.seed = seed_or_draw.__get__(random.seed.__self__)  # type: ignore[attr-defined]
    sys.meta_path.insert(0, _NumpySeeder())


class _NumpySeeder:
    """Steps in as NumPy is about to make its global generator, so that a robot that needs no NumPy never loads it."""

    def find_spec(self, name: str, *_: object) -> None:
        if name == "numpy.random.mtrand":
            vars(importlib.import_module("numpy.random.bit_generator"))["randbits"] = random.getrandbits
