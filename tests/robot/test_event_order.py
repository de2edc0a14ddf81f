"""Events come in the order of a stable sort by Robocode's rule, whether the engine or the robot's side sorts them."""

import ctypes
import functools
import itertools
import math
import random
from collections import Counter

import pytest
from scripted import fight, play, robot

import tankyard
from tankyard.battle.loop.event_sorting import MOST_SORTED, sort_events
from tankyard.engine.events import HIT_ROBOT, KIND_NAMES, SCANNED_ROBOT, Event
from tankyard.engine.state import Index

CLASSES = [getattr(tankyard, f"{name}Event") for name in KIND_NAMES]


def by_the_rules(events, priorities):
    def compare(first, second):
        if priorities[first.kind] != priorities[second.kind]:
            return priorities[second.kind] - priorities[first.kind]
        if first.kind == second.kind == SCANNED_ROBOT:
            return int(first.distance - second.distance)
        return second.at_fault - first.at_fault if first.kind == second.kind == HIT_ROBOT else 0

    return sorted(events, key=functools.cmp_to_key(compare))


def test_the_engine_gives_the_order_of_pythons_sort_or_declines():
    dice, outcomes = random.Random(1), Counter()
    for _ in range(3000):
        priorities = [dice.choice([kind.default_priority] * 6 + [0, 10, 40, 99]) for kind in CLASSES]
        count, spread = dice.choice([2, 3, 4, 5, 6, 8, MOST_SORTED]), dice.choice([2, 6, 1000])
        events = [
            Event(dice.choice([0] * 12 + [3] * 4 + list(range(8))), number, distance=dice.uniform(50, 50 + spread))
            for number in range(count)
        ]
        for event in events:
            event.at_fault = dice.random() < 0.5
        chosen = [Index(number) for number in range(count)]
        settled = sort_events(events, chosen, count, ctypes.c_int64(int.from_bytes(priorities, "little")).value)
        outcomes[settled] += 1
        if settled:
            order = [each.index for each in chosen]
            assert order == [event.other for event in by_the_rules(events, priorities)]
            # An event that comes before them all, as the status does, shifts the steps of Python's sort.
            assert order == [event.other for event in by_the_rules([Event(8), *events], [*priorities, 100])[1:]]
    assert min(outcomes[True], outcomes[False]) > 500


@pytest.mark.parametrize("count", [3, 5, 7])
def test_a_robot_handles_its_scans_in_that_order(count):
    dice = random.Random(count)
    for spread in 1, 2, 3, 3, 3, 30:
        reach = [dice.uniform(500, 500 + spread) for _ in range(count)]
        seen = []

        def run(self):
            self.set_turn_radar_right(45)
            self.execute()

        starts = [(100, 50, 0)] + [
            (100 + far * math.sin(0.04 + 0.11 * place), 50 + far * math.cos(0.04 + 0.11 * place), 0)
            for place, far in enumerate(reach)
        ]
        watcher = robot(run=run, on_scanned_robot=lambda self, event, seen=seen: seen.append(event))
        fight(watcher, *[robot(name=f"T{place}") for place in range(count)], starts=starts)
        assert len(seen) == count
        assert all(near.distance - far.distance < 1 for near, far in itertools.pairwise(seen))


@pytest.mark.parametrize(("priority", "waiting"), [(10, 0), (31, 1)])
def test_an_event_without_a_handler_waits_behind_those_of_higher_priority(priority, waiting):
    walls = []

    def run(self):
        self.set_event_priority(tankyard.ScannedRobotEvent, priority)
        self.back(100)

    starts = [(400, 560, 180), (400, 100, 0)]
    play(run, starts=starts, on_scanned_robot=lambda self, event: walls.extend(self.hit_wall_events))
    assert len(walls) == waiting
