"""Zones report each crossing at its time, and disturb nothing."""

import math
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from world.support import exactly, mixed_scene

from tankyard.world import Ball, Rover, World, Zone


class Logged(Zone):
    def __init__(self, *args, **settings):
        super().__init__(*args, **settings)
        self.log = []

    def on_enter(self, element):
        self.log.append(("in", self.world.time))

    def on_leave(self, element):
        self.log.append(("out", self.world.time))


def test_a_fast_ball_crosses_a_thin_zone_and_comes_back():
    world = World(10, 10)
    zone = world.add(Logged(5, 5, width=0.001, height=20))
    world.add(Ball(1, 5, 90, speed=1000))
    world.advance(0.015)
    times = [3.9995e-3, 4.0005e-3, 13.7995e-3, 13.8005e-3]
    assert zone.log == [(way, exactly(time)) for way, time in zip(["in", "out"] * 2, times, strict=True)]


def test_an_arc_and_a_slowing_ball_cross_on_time():
    world = World(20, 20)
    circle, box = world.add(Logged(7, 7, radius=2)), world.add(Logged(15, 5, width=2, height=2))
    rover = world.add(Rover(5, 5, speed=math.pi))
    rover.move(4 * math.pi)  # once round (7, 5)
    rover.rotate(360)
    world.add(Ball(15, 1, speed=4, friction=2))
    world.advance(9)
    assert circle.log == [("in", exactly(1 / 3)), ("out", exactly(5 / 3))]
    assert box.log == [("in", exactly(1))]


@pytest.mark.parametrize("late", [0, 1e7])
def test_the_edge_is_inside_and_does_not_flicker(late):
    world = World(10, 10)
    world.advance(late)
    zone = world.add(Logged(5, 5, width=2, height=2))
    rover = world.add(Rover(4, 1))
    rover.move(8)
    world.advance(9)
    assert [(way, round(time - late, 6)) for way, time in zone.log] == [("in", 3), ("out", 5)]


def test_placing_adding_and_removing():
    world = World(10, 10)
    ball = world.add(Ball(5, 5))
    world.advance(1)
    zone = world.add(Logged(5, 5, radius=1))
    world.advance(1)
    assert (zone.elements, ball in zone, (9, 9) in zone) == ((ball,), True, False)
    for x in (1, 5):
        ball.place(x, 5)
        world.advance(1)
    world.remove(ball)
    world.add(Ball(5, 5))
    world.advance(1)
    world.remove(zone)
    world.elements[0].roll(3)
    world.advance(5)
    assert (zone.log, world.zones) == ([("in", 1), ("out", 2), ("in", 3), ("in", 4)], ())


def test_a_pocket_takes_a_ball_and_a_rovers_handler_may_block():
    class Shy(Rover):
        def on_enter(self, zone):
            self.move(-1)

    world = World(10, 10)
    world.add(Zone(0, 0, radius=1, on_enter=world.remove))
    world.add(Zone(5, 8, radius=1))
    world.add(Ball(0.5, 5, 180, speed=2))
    rover = world.add(Shy(5, 1))
    rover.move(9)
    world.advance(20)
    assert (world.elements, rover.y) == ((rover,), exactly(6))


@settings(max_examples=15, deadline=None, derandomize=True)
@given(seed=st.integers(0, 10**6), balls=st.sampled_from([5, 60]))
def test_zones_know_who_is_in_them_and_change_no_motion(seed, balls):
    world, bare, chance = mixed_scene(seed, balls), mixed_scene(seed, balls), random.Random(seed)
    misses = []

    class Checked(Zone):
        def on_enter(self, element):
            across, up = abs(element.x - self.x), abs(element.y - self.y)
            box = max(across - self.width / 2, up - self.height / 2)
            misses.append(world.time and (math.hypot(across, up) - self.radius if self.radius else box))

        on_leave = on_enter

    for _ in range(5):
        size = [chance.uniform(0.05, 2) for _ in range(2)]
        shape = chance.choice([{"radius": size[0]}, {"width": size[0], "height": size[1]}])
        world.add(Checked(chance.uniform(0, world.width), chance.uniform(0, world.height), **shape))
    for _ in range(30):
        world.advance(0.1)
        for zone in world.zones:
            assert set(zone.elements) == {element for element in world.elements if element in zone}
    bare.advance(3)
    assert max(map(abs, misses), default=0) < 1e-9
    assert world.poses() == pytest.approx(bare.poses(), abs=1e-12)
