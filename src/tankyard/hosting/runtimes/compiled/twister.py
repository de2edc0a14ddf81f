"""`self.random` in compiled code. It draws the very numbers that `random.Random` would."""

import array
import math
from collections.abc import MutableSequence, Sequence
from ctypes import Structure
from random import Random
from typing import Any

from tankyard.compiling.objects.dialect import object_at
from tankyard.layout import record

_WORDS, _SHIFT = 624, 397  # of the Mersenne Twister


@record
class _Word(Structure):
    value: int


class Twister:
    """Its words are followed by how many have been used."""

    address: int
    spare_gauss: float | None

    def __init__(self) -> None:
        self._words = array.array("q", bytes(8 * (_WORDS + 1)))
        self.address, self.spare_gauss = self._words.buffer_info()[0], None

    def copy_from(self, generator: Random) -> None:
        self._version, words, self.spare_gauss = generator.getstate()
        memoryview(self._words)[:] = array.array("q", words)

    def copy_to(self, generator: Random) -> None:
        generator.setstate((self._version, tuple(self._words), self.spare_gauss))

    def _word(self, number: int) -> _Word:
        return object_at(_Word, self.address + 8 * number)

    def _next(self) -> int:
        """32 bits."""
        used = self._word(_WORDS)
        if used.value >= _WORDS:
            used.value = 0
            for number in range(_WORDS):
                joined = self._word(number).value & 0x80000000 | self._word((number + 1) % _WORDS).value & 0x7FFFFFFF
                far = self._word((number + _SHIFT) % _WORDS).value
                self._word(number).value = far ^ joined >> 1 ^ (joined & 1) * 0x9908B0DF
        bits = self._word(used.value).value
        used.value += 1
        bits ^= bits >> 11
        bits ^= bits << 7 & 0x9D2C5680
        bits ^= bits << 15 & 0xEFC60000
        return bits ^ bits >> 18

    def random(self) -> float:
        return ((self._next() >> 5 << 26) + (self._next() >> 6)) / (1 << 53)

    def getrandbits(self, k: int) -> int:
        if not 0 <= k < 64:
            raise ValueError("compiled code can draw from 0 to 63 bits")
        if k <= 32:
            return self._next() >> 32 - k if k else 0
        return self._next() | self._next() >> 64 - k << 32

    def _below(self, limit: int) -> int:
        bits = 0
        while limit >> bits:
            bits += 1
        while (drawn := self.getrandbits(bits)) >= limit:
            pass
        return drawn

    def randrange(self, start: int, stop: int | None = None, step: int = 1) -> int:
        choices = range(start) if stop is None else range(start, stop, step)
        if len(choices) == 0:
            raise ValueError("empty range for randrange()")
        return choices.start + choices.step * self._below(len(choices))

    def randint(self, a: int, b: int) -> int:
        return self.randrange(a, b + 1)

    def choice(self, seq: Sequence[Any]) -> Any:
        if len(seq) == 0:
            raise IndexError("Cannot choose from an empty sequence")
        return seq[self._below(len(seq))]

    def shuffle(self, x: MutableSequence[Any]) -> None:
        for last in range(len(x) - 1, 0, -1):
            other = self._below(last + 1)
            x[last], x[other] = x[other], x[last]

    def uniform(self, a: float, b: float) -> float:
        return a + (b - a) * self.random()

    def expovariate(self, lambd: float = 1.0) -> float:
        return -math.log(1.0 - self.random()) / lambd

    def gauss(self, mu: float = 0.0, sigma: float = 1.0) -> float:
        """They come in pairs."""
        spare, self.spare_gauss = self.spare_gauss, None
        if spare is not None:
            return mu + spare * sigma
        angle = self.random() * math.tau
        radius = math.sqrt(-2.0 * math.log(1.0 - self.random()))
        self.spare_gauss = math.sin(angle) * radius
        return mu + math.cos(angle) * radius * sigma
