"""What a lesson asks for. Each check reads the battle that was played, and returns what was missing, or nothing."""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from tankyard.classroom.lessons.props import FLAG_RADIUS
from tankyard.replay.reader import Replay
from tankyard.replay.states import Tick
from tankyard.robot.score import Score
from tankyard.text import counted

Point = tuple[int, int]
_HERS = 0  # the student's tank


class Played:
    def __init__(self, replay: Path, scores: Sequence[Score], rounds: int) -> None:
        self._replay, self.round_count = replay, rounds
        self.own, self.other = scores

    @functools.cached_property
    def rounds(self) -> list[list[Tick]]:
        with Replay(self._replay) as replay:
            return [list(replay.ticks(number)) for number in range(1, replay.rounds + 1)]

    def each_round(self, check: Callable[[list[Tick]], str]) -> str:
        """What was missing in the first round that lacked anything."""
        for number, ticks in enumerate(self.rounds, 1):
            if missing := check(ticks):
                return f"In round {number}, {missing}" if self.round_count > 1 else missing[0].upper() + missing[1:]
        return ""

    def count(self, kind: str) -> int:
        """Of her events."""
        return sum(_count(ticks, kind) for ticks in self.rounds)


class Verdict(NamedTuple):
    goal: str
    missing: str
    """Empty if the goal was met."""


@dataclass(frozen=True)
class Goal:
    text: str
    check: Callable[[Played], str]

    def judge(self, played: Played) -> Verdict:
        return Verdict(self.text, self.check(played))


def _count(ticks: Sequence[Tick], kind: str) -> int:
    return sum(event.kind == kind and event.tank == _HERS for tick in ticks for event in tick.events)


def _place(tick: Tick, tank: int = _HERS) -> tuple[float, float]:
    return tick.tanks[tank].x, tick.tanks[tank].y


def stops_on(flag: Point, played: Played) -> str:
    def check(ticks: list[Tick]) -> str:
        x, y = _place(ticks[-1])
        if (distance := math.dist((x, y), flag)) > FLAG_RADIUS:
            return f"you ended at ({x:.0f}, {y:.0f}), which is {distance:.0f} away from the flag."
        return "you were on the flag at the end, but still moving." * bool(ticks[-1].tanks[_HERS].velocity)

    return played.each_round(check)


def visits(flags: Sequence[Point], laps: int, played: Played) -> str:
    def check(ticks: list[Tick]) -> str:
        reached, nearest = 0, math.inf
        for tick in ticks:
            nearest = min(nearest, math.dist(_place(tick), flags[reached % len(flags)]))
            if nearest <= FLAG_RADIUS:
                reached, nearest = reached + 1, math.inf
        lap, flag = divmod(reached, len(flags))
        if lap >= laps:
            return ""
        if lap and not flag:
            return f"you drove {counted(lap, 'lap')}, and {laps} are needed."
        when = f" in lap {lap + 1}" * (laps > 1)
        return f"you did not reach flag {flag + 1}{when}. The nearest you came was {nearest:.0f} away."

    return played.each_round(check)


def hits_no_wall(played: Played) -> str:
    def check(ticks: list[Tick]) -> str:
        first = next((tick for tick in ticks if _count([tick], "HitWall")), None)
        return f"you hit a wall at tick {first.time}." if first else ""

    return played.each_round(check)


def destroys(played: Played) -> str:
    def check(ticks: list[Tick]) -> str:
        if not (other := ticks[-1].tanks[1]).alive:
            return ""
        hits, misses = _count(ticks, "BulletHit"), _count(ticks, "BulletMissed")
        if not hits + misses:
            seen = _count(ticks, "ScannedRobot")
            return f"your radar {f'saw {other.name}, but you never fired' if seen else f'never saw {other.name}'}."
        shots = counted(hits + misses, "shot")
        return f"{other.name} still had {other.energy:.0f} energy. You hit it with {hits} of {shots}."

    return played.each_round(check)


def prints(played: Played) -> str:
    has_printed = any(tick.tanks[_HERS].printed for ticks in played.rounds for tick in ticks)
    return "" if has_printed else "Your robot printed nothing."


def parks_within(distance: int, played: Played) -> str:
    def check(ticks: list[Tick]) -> str:
        apart, name = math.dist(_place(ticks[-1]), _place(ticks[-1], 1)), ticks[-1].tanks[1].name
        if _count(ticks, "HitRobot"):
            return f"you crashed into {name}. Stop a little sooner."
        return f"you ended {apart:.0f} away from {name}." * (apart > distance)

    return played.each_round(check)


def is_hit_at_most(times: int, played: Played) -> str:
    return played.each_round(
        lambda ticks: f"you were hit {(hits := _count(ticks, 'HitByBullet'))} times." * (hits > times)
    )


def holds_fire(played: Played) -> str:
    has_fired = any(each.owner == _HERS for ticks in played.rounds for tick in ticks for each in tick.bullets)
    return "You fired. This time, only drive." * has_fired


def keeps_in_sight(percent: int, played: Played) -> str:
    def check(ticks: list[Tick]) -> str:
        seen = 100 * _count(ticks, "ScannedRobot") // len(ticks)
        return f"your radar saw {ticks[0].tanks[1].name} in {seen}% of the ticks." * (seen < percent)

    return played.each_round(check)


def stays_put(played: Played) -> str:
    def check(ticks: list[Tick]) -> str:
        furthest = max(math.dist(_place(ticks[0]), _place(tick)) for tick in ticks)
        return f"you drove {furthest:.0f} away from your start." * (furthest > FLAG_RADIUS)

    return played.each_round(check)


def hits_with(percent: int, least_shots: int, played: Played) -> str:
    hits = played.count("BulletHit")
    if (shots := hits + played.count("BulletMissed")) < least_shots:
        return f"You fired {counted(shots, 'shot')}, and {least_shots} are needed."
    return f"You hit with {hits} of {shots} shots, which is {100 * hits // shots}%." * (100 * hits < percent * shots)


def wins_rounds(least: int, played: Played) -> str:
    return f"You won {played.own.firsts} of {played.round_count}." * (played.own.firsts < least)


def scores_more(played: Played) -> str:
    own, other = played.own, played.other
    return f"You scored {own.total:.0f}, and {other.name} scored {other.total:.0f}." * (own.total <= other.total)
