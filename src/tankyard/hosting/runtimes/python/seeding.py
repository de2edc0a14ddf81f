"""Making all of a Python robot's random numbers come from its battle's seed."""

import importlib
import random
import sys
from typing import Any

_SEED_BITS = 128


def functions_of(generator: random.Random) -> dict[str, Any]:
    """The functions of the module `random`, drawing from this generator."""
    return {name: getattr(generator, name) for name in random.__all__ if hasattr(generator, name)}


def seed_process(generator: random.Random) -> None:
    """Make libraries draw from it too, and every generator of Python's or NumPy's that is given no seed."""
    seed_as_given = random.Random.seed

    def seed_or_draw(self: random.Random, a: Any = None, version: int = 2) -> None:
        seed_as_given(self, random.getrandbits(_SEED_BITS) if a is None else a, version)

    random.Random.seed = seed_or_draw  # type: ignore[method-assign]
    vars(random).update(functions_of(generator))
    sys.meta_path.insert(0, _NumpySeeder())


class _NumpySeeder:
    """Steps in as NumPy is about to make its global generator, so that a robot that needs no NumPy never loads it."""

    def find_spec(self, name: str, *_: object) -> None:
        if name == "numpy.random.mtrand":
            vars(importlib.import_module("numpy.random.bit_generator"))["randbits"] = random.getrandbits
