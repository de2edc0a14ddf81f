"""Making all of a Python robot's random numbers come from its own battle's seed, however many share its process."""

import functools
import importlib
import random
import sys
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

_SEED_BITS = 128


class Generators:
    """One seat's: behind the module `random`, and behind NumPy's functions."""

    def __init__(self, python: random.Random, seed: int) -> None:
        self.python, self.seed = python, seed

    @functools.cached_property
    def numpy(self) -> Any:
        module = sys.modules["numpy.random"]
        return module.RandomState(module.MT19937(self.seed))


current: ContextVar[Generators] = ContextVar("generators")


def functions_of(generator: random.Random) -> dict[str, Any]:
    """The functions of the module `random`, drawing from this generator."""
    return {name: getattr(generator, name) for name in random.__all__ if hasattr(generator, name)}


def seed_process(first: Generators) -> None:
    """Make libraries draw from the running seat too, and every generator that is given no seed.

    A thread belongs to no seat, and draws from `first`.
    """
    seed_as_given = random.Random.seed

    def seed_or_draw(self: random.Random, a: Any = None, version: int = 2) -> None:
        seed_as_given(self, random.getrandbits(_SEED_BITS) if a is None else a, version)

    random.Random.seed = seed_or_draw  # type: ignore[method-assign]
    for name in functions_of(first.python):
        setattr(random, name, _routed(name, lambda: current.get(first).python))
    sys.meta_path.insert(0, _NumpySeeder(first.seed))


def give_each_seat_numpys_generator(cannot: Callable[[], None]) -> None:
    """In a process of one seat, NumPy's own is seeded to give the same. `cannot` is for one that reaches past it."""
    module: Any = importlib.import_module("numpy.random")
    if module.rand.__module__ == __name__:
        return
    for name in module.__all__:
        if hasattr(module.RandomState, method := "random_sample" if name in ("ranf", "sample") else name):
            setattr(module, name, _routed(method, lambda: current.get().numpy))
    module.get_bit_generator = module.set_bit_generator = lambda *_: cannot()


def _routed(name: str, generator: Callable[[], Any]) -> Callable[..., Any]:
    return lambda *args, **kwargs: getattr(generator(), name)(*args, **kwargs)


class _NumpySeeder:
    """Steps in as NumPy is about to make its global generator, so that a robot that needs no NumPy never loads it."""

    def __init__(self, seed: int) -> None:
        self._seeds = [seed]

    def find_spec(self, name: str, *_: object) -> None:
        if name == "numpy.random.mtrand":
            vars(importlib.import_module("numpy.random.bit_generator"))["randbits"] = self._draw

    def _draw(self, bits: int) -> int:
        return self._seeds.pop() if self._seeds else random.getrandbits(bits)
