"""Events at one instant end the same, whatever came before them."""

import math
import random

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from world.support import scatter

from tankyard.world import Ball, Rover, Wall, World


def between_two(settings):
    return [Ball(5, 2, 0, speed=2, **settings), Ball(4.85, 5, **settings), Ball(5.15, 5, **settings)]


def a_rack(settings):
    seats = [(row, seat) for row in range(5) for seat in range(row + 1)]
    rack = [Ball(5 + row * 0.1 * math.sqrt(3), 5 + (2 * seat - row) * 0.1, **settings) for row, seat in seats]
    return [Ball(3, 5, 90, speed=2, **settings), *rack]


def a_row_struck_at_both_ends(settings):
    row = [Ball(4.8 + 0.2 * seat, 5, mass=1 + seat, **settings) for seat in range(3)]
    return [Ball(3, 5, 90, speed=2, **settings), Ball(7, 5, 270, speed=2, **settings), *row]


def a_ring_closing(settings):
    turns = [math.radians(degrees) for degrees in range(0, 360, 72)]
    return [Ball(5 - math.sin(t), 5 - math.cos(t), math.degrees(t), speed=1.5, **settings) for t in turns]


def a_wedge(settings):
    return [Ball(5, 3, 0, speed=2, **settings), Wall(5, 5, 4.5, 4), Wall(5, 5, 5.5, 4)]


def a_rover_between_two(settings):
    rover = Rover(5, 3, radius=0.2, speed=2, script=lambda rover: rover.move(3))
    return [rover, Ball(4.8, 5, **settings), Ball(5.2, 5, **settings), Ball(5, 5.3, **settings)]


def struck_as_it_arrives(settings):
    rover = Rover(5, 3, radius=0.2, speed=2, script=lambda rover: rover.move(2))
    return [rover, Ball(5, 7.3, 180, speed=2, **settings | {"friction": 0})]


def hurried_as_it_strikes(settings):
    class Hurried(Ball):
        def run(self):
            self.wait(0.9)
            self.speed = 3

    return [Hurried(5, 3, 0, speed=2, **settings | {"friction": 0}), Ball(5, 5, **settings)]


SHOTS = [
    *(between_two, a_rack, a_row_struck_at_both_ends, a_ring_closing, a_wedge),
    *(a_rover_between_two, struck_as_it_arrives, hurried_as_it_strikes),
]


def ending(world, things, order, steps=1):
    for index in order:
        world.add(things[index])
    for _ in range(steps):
        world.advance(2.5 / steps)
    poses = [(each.x, each.y, *each.velocity) for each in things if not isinstance(each, Wall)]
    for index in order:
        world.remove(things[index])
    return np.array(poses)


@settings(max_examples=100)
@given(
    shot=st.sampled_from(SHOTS),
    matter=st.fixed_dictionaries({"friction": st.sampled_from([0, 0.3]), "restitution": st.sampled_from([1, 0.9])}),
    seed=st.integers(0, 999),
    crowd=st.sampled_from([0, 5, 200]),
    seconds=st.sampled_from([0, 0.1, 7.3, 100 / 3]),
    steps=st.sampled_from([1, 7]),
)
def test_a_shot_ends_the_same_whatever_the_world_has_been_through(shot, matter, seed, crowd, seconds, steps):
    order = list(range(len(shot(matter))))
    expected = ending(World(20, 20), shot(matter), order)
    chance, world = random.Random(seed), World(20, 20)
    scatter(world, crowd, lambda: Ball(chance.uniform(0, 20), chance.uniform(0, 20), chance.uniform(0, 360), speed=1))
    world.advance(seconds)
    for ball in chance.sample(world.elements, len(world.elements)):
        world.remove(ball)
    scatter(world, chance.choice([0, 60]), lambda: Ball(chance.uniform(15, 20), chance.uniform(15, 20)))  # a grid
    for _ in range(3):
        chance.shuffle(order)
        np.testing.assert_allclose(ending(world, shot(matter), order, steps), expected, rtol=0, atol=1e-6)


def test_things_that_happen_at_once_are_heard_of_in_one_order():
    def heard(order):
        class Telling(Rover):
            def on_arrival(self, move):
                told.append(("arrived", self.name))

            def on_collision(self, collision):
                told.append(("hit", self.name))

        world, told = World(20, 20), []
        for number in order:
            rover = world.add(
                Telling(2 + 2 * (number % 2), 2 + 2 * (number // 2), 90 + 180 * (number % 2), name=str(number))
            )
            rover.move(0.25 if number < 4 else 5)
        world.advance(9)
        return told

    orders = [random.Random(seed).sample(range(8), 8) for seed in range(10)]
    assert len(heard(range(8))) == 8 and all(heard(order) == heard(range(8)) for order in orders)
