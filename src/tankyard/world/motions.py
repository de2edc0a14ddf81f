"""A commanded move or rotation: its whole timetable is worked out when it begins."""

import math
from typing import Literal, NamedTuple

from tankyard.world.scripts import Script
from tankyard.world.space import Space

Status = Literal["running", "arrived", "blocked", "diverted"]


class Phase(NamedTuple):
    """A stretch of a motion at one acceleration."""

    start: float  # s into the motion
    covered: float  # by then
    speed: float  # then
    gain: float


class Motion:
    """What `move` and `rotate` return. It stays readable after it has ended."""

    def __init__(self, space: Space, extent: float, phases: list[Phase], duration: float) -> None:
        self.start_time = space.now
        self.duration = duration
        """Seconds from its start to its planned end."""
        self.end_time = space.now + duration
        """When it will arrive, or when it ended."""
        self._status: Status = "running"
        self._space = space
        self._extent = extent
        self._phases = phases
        self._waiting: list[Script] = []  # poked when it ends

    def __getstate__(self) -> dict[str, object]:
        return self.__dict__ | {"_waiting": []}  # no waiting script is copied

    @property
    def status(self) -> Status:
        self._space.count_reading()
        return self._status

    @property
    def done(self) -> bool:
        """Whether it has ended, in any way."""
        return self.status != "running"

    @property
    def arrived(self) -> bool:
        return self.status == "arrived"

    @property
    def blocked(self) -> bool:
        """Whether a collision ended it."""
        return self.status == "blocked"

    @property
    def elapsed(self) -> float:
        """Seconds for which it has run."""
        return self.duration if self.arrived else min(self._space.now, self.end_time) - self.start_time

    @property
    def covered(self) -> float:
        """Metres or degrees so far."""
        return self._extent if self.arrived else self._at(min(self._space.now, self.end_time))[0]

    @property
    def remaining(self) -> float:
        """Metres or degrees still to go."""
        return self._extent - self.covered

    @property
    def progress(self) -> float:
        """The share of its distance or angle that it has covered, from 0 to 1."""
        return min(max(self.covered / self._extent, 0.0), 1.0) if self._extent else float(self.arrived)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.status}: {self.covered:g} of {self._extent:g}>"

    def _at(self, time: float) -> tuple[float, float, float, float]:
        """The amount covered, the speed and the acceleration at `time`, and when that acceleration ends."""
        until = self.end_time
        for phase in reversed(self._phases):
            if self.start_time + phase.start <= time:
                break
            until = self.start_time + phase.start
        elapsed = time - self.start_time - phase.start
        gained = phase.gain * elapsed
        return phase.covered + (phase.speed + gained / 2) * elapsed, phase.speed + gained, phase.gain, until


class Move(Motion):
    """Travel of `distance` metres, in a `direction` measured from the heading."""

    def __init__(
        self, space: Space, distance: float, direction: float, speed: float, cruise: float, acceleration: float | None
    ) -> None:
        self.distance = distance
        self.direction = direction
        if acceleration is None:
            super().__init__(space, distance, [Phase(0.0, 0.0, cruise, 0.0)], distance / cruise)
        else:
            super().__init__(space, distance, *_ramp_cruise_brake(distance, speed, cruise, acceleration))


class Rotation(Motion):
    """A turn of `degrees`, clockwise."""

    def __init__(self, space: Space, degrees: float, rate: float) -> None:
        self.degrees = degrees
        super().__init__(space, abs(degrees), [Phase(0.0, 0.0, rate, 0.0)], abs(degrees) / rate)


def _ramp_cruise_brake(distance: float, speed: float, cruise: float, acceleration: float) -> tuple[list[Phase], float]:
    """The quickest way from `speed` to rest at `distance`, and how long it takes."""
    # Too fast to stop in time: brake past the mark, and come back to it.
    way = 1.0 if distance >= speed * abs(speed) / (2 * acceleration) else -1.0
    peak = way * min(cruise, math.sqrt(max(way * acceleration * distance + speed * speed / 2, 0.0)))
    ramp_time = abs(peak - speed) / acceleration
    ramp_distance = (speed + peak) / 2 * ramp_time
    brake_time = abs(peak) / acceleration
    brake_from = distance - peak / 2 * brake_time
    cruise_time = max((brake_from - ramp_distance) / peak, 0.0) if abs(peak) == cruise else 0.0
    phases = [
        Phase(0.0, 0.0, speed, math.copysign(acceleration, peak - speed)),
        Phase(ramp_time, ramp_distance, peak, 0.0),
        Phase(ramp_time + cruise_time, brake_from, peak, -way * acceleration),
    ]
    return phases, ramp_time + cruise_time + brake_time
