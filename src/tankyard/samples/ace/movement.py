"""Wave surfing: of many ways to drive until the next wave has passed, take the one that is least likely to be hit."""

import math
from typing import NamedTuple

from tankyard import rules
from tankyard.rules import HALF_PI, HALF_TANK, Predictor
from tankyard.samples.ace.forecast import chance_in
from tankyard.samples.ace.geometry import (
    ROUGH_STEP,
    Point,
    along_walls,
    clamp,
    direction,
    distance,
    inside,
    project,
    rough_direction,
    steer,
    tank_at,
)
from tankyard.samples.ace.shadows import Shot, shadows_of
from tankyard.samples.ace.threats import Threats, ticks_left
from tankyard.samples.ace.track import State
from tankyard.samples.ace.wavefront import NO_SPAN, Span, Wave

IDLE_TICKS = 14  # how far it looks ahead when there is no wave
MOST_BRANCHES = 16
CLOSE = 200.0
FOR_EVER = 1000  # ticks


class Plan(NamedTuple):
    """Circle the enemy one way until some tick, and then stop or turn back."""

    clockwise: int
    until: int
    turns_back: bool
    retreat: float  # how sharply it heads away from an enemy that is too near


class Trip(NamedTuple):
    """How far a plan has been followed."""

    time: int
    place: Point
    heading: float
    velocity: float
    span: Span  # what it has covered of the next wave
    danger: float  # from walls and from the enemy's body
    has_ended: bool = False


class Outcome(NamedTuple):
    danger: float
    plan: Plan
    time: int  # when the next wave has passed
    first_span: Span  # what it covers of the next wave, and of the one after
    second_span: Span


def worth(power: float) -> float:
    """The energy that changes hands when a bullet hits."""
    return rules.bullet_damage(power) + rules.bullet_hit_bonus(power)


class Movement:
    def __init__(self, threats: Threats, distance: float, retreat: float, crowding: float, second_wave: float) -> None:
        self.threats, self.field = threats, threats.waves.field
        self.distance, self.retreat, self.crowding, self.second_wave = distance, retreat, crowding, second_wave
        self.enemy = State(0, Point(0.0, 0.0), 0.0, 0.0, 0.0, 1, 0, 0, 0)  # as it was when the plan was made
        self.charge = 0.0  # the speed at which it is expected to come at us
        self.idle_until = 0
        self.chosen = Outcome(0.0, Plan(1, 0, False, 0.0), 0, NO_SPAN, NO_SPAN)

    def drive(self, tank: Predictor, time: int) -> None:
        """Give the tank its orders for this tick."""
        enemy, here = self.threats.waves.shooter.ago(0), Point(tank.x, tank.y)
        is_close = distance(here, enemy.place) < CLOSE
        if self.threats.has_news or is_close or not self.enemy.time <= time < self.chosen.time:
            self.threats.has_news = False
            self.enemy = enemy
            approach = enemy.velocity * math.cos(enemy.heading - direction(enemy.place, here))
            self.charge = approach if approach > 4 and distance(here, enemy.place) < 1.5 * CLOSE else 0.0
            self.chosen = self.choose(tank, time)
        self.follow(self.chosen.plan, tank, time)

    def choose(self, tank: Predictor, time: int) -> Outcome:
        live, here = self.threats.live, Point(tank.x, tank.y)
        ticks = max(int(ticks_left(live[0], here, time)) + 3, 1) if len(live) else 1
        start = Trip(time, here, tank.heading_radians, tank.velocity, live[0].covered if len(live) else NO_SPAN, 0.0)
        self.idle_until = time + IDLE_TICKS
        best = self.try_plan(self.chosen.plan, start, math.inf)
        for retreat in (self.retreat, 0.0):
            for clockwise in range(-1, 2, 2):
                shared = start  # these plans are all the same until they branch off
                for branch in range(0, ticks + 1, 1 + ticks // MOST_BRANCHES):
                    until = time + branch if branch < ticks - ticks // MOST_BRANCHES else time + FOR_EVER
                    shared = self.travel(Plan(clockwise, until, False, retreat), shared, until)
                    for back in range(2 if 0 < until - time < ticks else 1):
                        outcome = self.try_plan(Plan(clockwise, until, back == 1, retreat), shared, best.danger)
                        if outcome.danger < best.danger:
                            best = outcome
        return best

    def enemy_at(self, time: int, place: Point) -> Point:
        """Where we expect the enemy. One that is charging is taken to go on doing so."""
        if not self.charge:
            return self.enemy.place
        run = min(self.charge * (time - self.enemy.time), 0.7 * distance(self.enemy.place, place))
        return inside(project(self.enemy.place, direction(self.enemy.place, place), run), self.field)

    def follow(self, plan: Plan, tank: Predictor, time: int) -> None:
        place, has_switched = Point(tank.x, tank.y), time >= plan.until
        centre = self.enemy_at(time, place)
        clockwise = -plan.clockwise if has_switched and plan.turns_back else plan.clockwise
        lean = clamp(plan.retreat * (1 - distance(centre, place) / self.distance), -0.3, 1.3)
        angle = rough_direction(centre, place) + clockwise * (HALF_PI - lean)
        angle = along_walls(place, self.field, angle, clockwise)
        steer(tank, angle, 0.0 if has_switched and not plan.turns_back else 100.0)

    def travel(self, plan: Plan, start: Trip, until: int) -> Trip:
        """Precise prediction: follow a plan by the game's own rules, until some tick or until the wave has passed."""
        time, place, heading, velocity, span, danger, has_ended = start
        live, tank, has_stopped = self.threats.live, tank_at(place, heading, velocity, self.field), False
        while time < until and not has_ended:
            if not has_stopped:  # after that, the same orders would be given again
                self.follow(plan, tank, time)
                has_stopped = tank.velocity == 0 and tank.distance_remaining == 0 and not self.charge
            speed = abs(tank.velocity)
            if (not has_stopped or tank.turn_remaining_radians) and tank.step():
                danger += 0.1 + rules.wall_hit_damage(speed + 1)
            place, time = Point(tank.x, tank.y), time + 1
            if max(abs(place.x - self.enemy.place.x), abs(place.y - self.enemy.place.y)) < 2.2 * HALF_TANK:
                danger += 1.0
            if len(live):
                span, has_ended = live[0].cover(span, place, time), live[0].has_passed(place, time)
            else:
                has_ended = time >= self.idle_until
        return Trip(time, place, tank.heading_radians, tank.velocity, span, danger, has_ended)

    def try_plan(self, plan: Plan, start: Trip, to_beat: float) -> Outcome:
        live, end, second_span = self.threats.live, self.travel(plan, start, start.time + FOR_EVER), NO_SPAN
        gap = max(distance(end.place, self.enemy_at(end.time, end.place)), 30.0)
        danger = end.danger + self.crowding * worth(self.threats.waves.power) * (400 / gap) ** 2
        if len(live):
            danger += chance_in(live[0].chances, end.span) * worth(live[0].power)
        if len(live) > 1 and danger < to_beat:
            second_span = self.safest_span(live[1], end)
            danger += self.second_wave * chance_in(live[1].chances, second_span) * worth(live[1].power)
        return Outcome(danger, plan, end.time, end.span, second_span)

    def safest_span(self, wave: Wave, start: Trip) -> Span:
        """Roughly the best that a tank can still do about a later wave, by stopping somewhere to either side."""
        best, least = NO_SPAN, math.inf
        for clockwise in range(-1, 2, 2):
            place, time = start.place, start.time
            tank = tank_at(place, start.heading, start.velocity, self.field)
            while time == start.time or ticks_left(wave, place, time) > (1 + ROUGH_STEP) / 2:
                self.follow(Plan(clockwise, time + 1, False, self.retreat), tank, time)
                for _ in range(ROUGH_STEP):
                    tank.step()
                place, time = Point(tank.x, tank.y), time + ROUGH_STEP
                factor = wave.factor_of(rough_direction(wave.origin, place))
                half = 1.3 * HALF_TANK / max(distance(wave.origin, place), 1.0) / abs(wave.escape_angle)
                chance = chance_in(wave.chances, Span(factor - half, factor + half))
                if chance < least:
                    best, least = Span(factor - half, factor + half), chance
        return best

    def shelter_from(self, shot: Shot) -> float:
        """The danger that the shadows of a shot of ours would take from the plan."""
        saved = 0.0
        for rank in range(min(len(self.threats.live), 2)):
            wave, span = self.threats.live[rank], self.chosen.second_span if rank else self.chosen.first_span
            for shadow in shadows_of(shot, wave):
                both = Span(max(span.low, shadow.span.low), min(span.high, shadow.span.high))
                saved += shadow.certainty * chance_in(wave.chances, both) * worth(wave.power)
        return saved
