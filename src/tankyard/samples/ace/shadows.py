"""Bullet shadows: the parts of an enemy's wave in which its bullet would meet one of ours first."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from tankyard.samples.ace.geometry import Point, direction, distance, project
from tankyard.samples.ace.wavefront import Span, Wave


@dataclass
class Shot:
    origin: Point
    heading: float
    speed: float
    fired: int
    last_tick: int  # in which it flies


class Shadow(NamedTuple):
    span: Span
    certainty: float


def half_chord(radius: float, aside: float) -> float:
    """Of a line that passes this far from a circle's centre."""
    return math.sqrt(max(radius * radius - aside * aside, 0.0))


def shadows_of(shot: Shot, wave: Wave) -> list[Shadow]:
    """Two bullets collide if their steps of one tick cross.

    They move in a random order, so half the time they also do if one's step crosses the other's of the tick before.
    """
    gap, off = distance(shot.origin, wave.origin), direction(shot.origin, wave.origin) - shot.heading
    along, aside = gap * math.cos(off), gap * math.sin(off)  # where the wave's origin is, seen along the shot's line
    soonest = int((gap + shot.speed * shot.fired + wave.speed * wave.fired) / (shot.speed + wave.speed)) - 1
    shadows: list[Shadow] = []
    for tick in range(max(soonest, shot.fired + 1), shot.last_tick + 1):
        start = (tick - 1 - shot.fired) * shot.speed
        for wave_tick in range(max(tick - 1, wave.fired + 1), tick + 2):
            enters = along - half_chord(wave.radius(wave_tick), aside)
            leaves = along - half_chord(wave.radius(wave_tick - 1), aside)
            if wave_tick == tick - 1 and leaves < start:
                return shadows  # the shot is inside the wave
            enters, leaves = max(enters, start), min(leaves, start + shot.speed)
            if enters < leaves:
                one = wave.factor_at(project(shot.origin, shot.heading, enters))
                other = wave.factor_at(project(shot.origin, shot.heading, leaves))
                shadows.append(Shadow(Span(min(one, other), max(one, other)), 1.0 if wave_tick == tick else 0.5))
        if start > along:
            break
    return shadows
