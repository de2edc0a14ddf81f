"""Java's sources of random numbers, drawn from the battle's seed."""

import random
import re
from collections.abc import Iterator
from contextlib import contextmanager

from jpype import JClass

from tankyard.hosting.runtimes.java.jvm import Bridge, private_field

# The bytecode of `this(seedUniquifier() ^ System.nanoTime())`, and the same with 0 for the time
_WITH_CLOCK, _WITHOUT_CLOCK = re.compile(rb"(\xb8..)\xb8..(\x83\xb7)", re.DOTALL), b"\\1\x09\x00\x00\\2"
# Each new generator of these classes takes its seed from this counter.
_COUNTERS = {
    "java.util.Random": "seedUniquifier",
    "java.util.SplittableRandom": "defaultGen",
    "java.util.concurrent.ThreadLocalRandom": "seeder",
}
_SPARE_GAUSSIAN = "haveNextNextGaussian", "nextNextGaussian"  # they are made in pairs


class Dice:
    """Make it on the robot's thread, before any of the robot's code runs."""

    def __init__(self) -> None:
        _keep_the_clock_out_of_new_generators()
        JClass("java.util.Collections").shuffle(JClass("java.util.ArrayList")())  # which makes its generator
        JClass("java.util.concurrent.ThreadLocalRandom").current()  # which gives this thread a first seed
        self._generators = [
            private_field("java.lang.Math$RandomNumberGeneratorHolder", "randomNumberGenerator").get(None),
            JClass("robocode.util.Utils").getRandom(),
            private_field("java.lang.StrictMath$RandomNumberGeneratorHolder", "randomNumberGenerator").get(None),
            private_field("java.util.Collections", "r").get(None),
        ]
        self._counters = [private_field(*place).get(None) for place in _COUNTERS.items()]
        self._thread = JClass("java.lang.Thread").currentThread()
        self._thread_seed = private_field("java.lang.Thread", "threadLocalRandomSeed")
        seeds = [private_field("java.util.Random", "seed").get(each) for each in self._generators]
        self._atomics = seeds + self._counters
        self._spare_gaussian = [private_field("java.util.Random", name) for name in _SPARE_GAUSSIAN]

    def seed(self, source: random.Random) -> None:
        for generator in self._generators:
            generator.setSeed(source.getrandbits(48))
        for counter in self._counters:
            counter.set(source.getrandbits(63) | 1)  # one is multiplied at each step, and must never reach 0
        self._thread_seed.setLong(self._thread, source.getrandbits(63))

    @contextmanager
    def borrowed(self) -> Iterator[None]:
        """Draws made meanwhile leave no trace."""
        before, thread_seed = [atomic.get() for atomic in self._atomics], self._thread_seed.getLong(self._thread)
        gaussians = [(field, each, field.get(each)) for field in self._spare_gaussian for each in self._generators]
        try:
            yield
        finally:
            for atomic, value in zip(self._atomics, before, strict=True):
                atomic.set(value)
            for field, generator, value in gaussians:
                field.set(generator, value)
            self._thread_seed.setLong(self._thread, thread_seed)


def _keep_the_clock_out_of_new_generators() -> None:
    """`new Random()` mixes a counter with the time. Changing the JDK's class covers subclasses and libraries too."""
    random_class = JClass("java.util.Random").class_
    with random_class.getResourceAsStream("Random.class") as stream:
        code = bytes(stream.readAllBytes())
    Bridge.redefine(random_class, _WITH_CLOCK.sub(_WITHOUT_CLOCK, code))
