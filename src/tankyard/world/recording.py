"""A world's frames, written into a replay. docs/world.md has the bytes."""

import math
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tankyard.interrupts import uninterrupted
from tankyard.replay.reel import Reel, StrPath
from tankyard.text import encodable
from tankyard.world.ball import Ball
from tankyard.world.world import World
from tankyard.world.zones import Zone

FRAMES_PER_SECOND = 60
_MOST_FRAMES = 600  # in a chunk
_MOST_NUMBERS = 1 << 20  # in a chunk of more than one frame
_LOOKS_IN_A_RECORD = 500
_LONGEST_TEXT = 100
_LONGEST_ERROR = 8000
_SENSE_SIZE = 7  # numbers
_HEADING_UNIT = 0.01  # degrees


class Recording(AbstractContextManager["Recording"]):
    """Takes one frame at each call of `capture`. With no path, the reel is a temporary one, for showing live."""

    def __init__(self, world: World, path: StrPath | None, title: str) -> None:
        unit = 10.0 ** (math.ceil(math.log10(max(world.width, world.height))) - 7)
        self._units = np.array([unit, unit, _HEADING_UNIT, 10 * unit, 10 * unit])
        header = {"stage": "world", "ticks_per_second": FRAMES_PER_SECOND, "title": title}
        header |= {"width": world.width, "height": world.height, "start": world.time, "units": self._units.tolist()}
        self.reel = Reel.create(path, header)
        self._written = 0  # frames
        self._world = world
        self._frames: list[tuple[NDArray[np.float64], int]] = []  # readings, and the count of collisions
        self._present: object = None  # what the held frames show, to notice a change
        self._cast = np.zeros(0, np.int32)
        self._looks: dict[tuple[Any, ...], int] = {}
        self._identities: dict[int, int] = {}
        self._elements: tuple[object, ...] = ()  # keeps the keys above from being used again
        self._identity_count = 0
        self._senses: list[tuple[float, ...]] = []  # of the held frames
        world._space.sensed = []

    def capture(self) -> None:
        world = self._world
        with world._space.lock:
            named: tuple[Any, ...] = (*world.elements, *world.zones)
            present = named, world.walls, [each.name for each in named], [each.color for each in named]
            if present != self._present:
                with uninterrupted():
                    self.flush()
                    self._recast()
                    self._present = present
            readings = world._readings()
            with uninterrupted() if world._space.sensed else nullcontext():
                self._take_senses()
                self._frames.append((readings, world.collisions))
        numbers = len(self._frames) * readings.size + _SENSE_SIZE * len(self._senses)
        if len(self._frames) == _MOST_FRAMES or numbers > _MOST_NUMBERS:
            self.flush()

    @uninterrupted()
    def flush(self) -> None:
        """Write the frames that are held."""
        if not (count := len(self._frames)):
            return
        readings, collisions = zip(*self._frames, strict=True)
        numbers = _whole(np.stack(readings) / self._units)
        senses, self._senses = np.reshape(self._senses, (-1, _SENSE_SIZE)), []
        for _ in range(2):  # steady motion leaves almost only zeros, which deflate well
            numbers[1:] = np.diff(numbers, axis=0)
        parts = np.array(collisions, "<f8"), self._cast, numbers.T, _whole(senses / [1, 1, 1, *[self._units[0]] * 4])
        data = b"".join(part.tobytes() for part in parts)
        elements = numbers.shape[1]
        start, self._written, self._frames = self._written, self._written + count, []
        walls = len(self._cast) - 2 * elements
        self.reel.add_chunk(1, start, count, data, elements=elements, walls=walls, senses=len(senses))

    @uninterrupted()
    def end_with(self, error: Exception) -> None:
        """Keep what stopped the scene, for the page to show."""
        self.flush()
        self.reel.add_record("error", text=_text(error, _LONGEST_ERROR))
        self.reel.finish(complete=False)

    @uninterrupted()
    def __exit__(self, error_type: object, *_: object) -> None:
        self._world._space.sensed = None
        try:
            self.flush()
        finally:
            self.reel.__exit__(error_type)

    def _take_senses(self) -> None:
        sensed, self._world._space.sensed = self._world._space.sensed or [], []
        frame, identities = len(self._frames), self._identities
        self._senses += [
            (frame, identities.get(id(element), 0), mark, start.real, start.imag, end.real, end.imag)
            for element, mark, start, end in sensed
        ]

    def _recast(self) -> None:
        """Number the elements and their looks, and write out the looks that are new."""
        elements, known = self._world.elements, len(self._looks)
        identities = {}
        for element in elements:
            if id(element) not in self._identities:
                self._identity_count += 1
            identities[id(element)] = self._identities.get(id(element), self._identity_count)
        self._identities, self._elements = identities, elements
        looks: list[tuple[Any, ...]] = [
            ("ball" if isinstance(e, Ball) else "rover", e.radius, _text(e.name), _text(e.color or ""))
            for e in elements
        ]
        looks += [("wall", float(w.x1), float(w.y1), float(w.x2), float(w.y2)) for w in self._world.walls]
        looks += map(_zone_look, self._world.zones)
        numbers = [self._looks.setdefault(look, len(self._looks)) for look in looks]
        self._cast = np.array([*identities.values(), *numbers], "<i4")
        fresh = list({number: look for number, look in zip(numbers, looks, strict=True) if number >= known}.values())
        for start in range(0, len(fresh), _LOOKS_IN_A_RECORD):
            self.reel.add_record("looks", looks=fresh[start : start + _LOOKS_IN_A_RECORD])


def _whole(numbers: NDArray[np.float64]) -> NDArray[np.int32]:
    whole: NDArray[np.int32] = np.rint(numbers).clip(-(2**31), 2**31 - 1).astype("<i4")
    return whole


def _zone_look(zone: Zone) -> tuple[Any, ...]:
    return "zone", *zone.position, zone.width, zone.height, bool(zone.radius), _text(zone.name), _text(zone.color or "")


def _text(value: object, longest: int = _LONGEST_TEXT) -> str:
    """A long one loses its middle, since its end may be all that tells it from another."""
    text, half = encodable(value), longest // 2
    return text if len(text) <= longest else f"{text[:half]}…{text[1 - half :]}"
