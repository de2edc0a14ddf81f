"""Rays, lines of sight and what is near, against brute force."""

import cmath
import itertools
import math
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from world.support import distances_to_wall, exactly, mixed_scene, scatter

from tankyard.world import Ball, Rover, Wall, World


class Marked(Ball):
    pass


KINDS = [None, None, Ball, Rover, Wall, Marked, (Rover, Wall), Marked | Rover]


def things(world, kind, but=()):
    everything = [*world.elements, *world.walls, *world.border]
    return [each for each in everything if isinstance(each, kind or object) and each not in but]


def gap(thing, point):
    if isinstance(thing, Wall):
        return float(distances_to_wall(np.array(point), thing))
    return max(abs(complex(*thing.position) - point) - thing.radius, 0)


def run_to(thing, start, course, radius):
    """How far a disc goes before it touches: the first root, among a thing's circles and sides."""
    if gap(thing, start) == 0:
        return 0
    if isinstance(thing, Wall):
        one, two = complex(thing.x1, thing.y1), complex(thing.x2, thing.y2)
        circles, runs = [(one, radius), (two, radius)], []
        for side in (1j, -1j):
            offset, span = one + side * radius * (two - one) / abs(two - one) - start, two - one
            if determinant := (course.conjugate() * span).imag:
                share = (offset.conjugate() * course).imag / determinant
                runs += [(offset.conjugate() * span).imag / determinant] if 0 <= share <= 1 else []
    else:
        circles, runs = [(complex(*thing.position), thing.radius + radius)], []
    for centre, reach in circles:
        seen = (centre - start) / course
        runs += [seen.real - math.sqrt(reach**2 - seen.imag**2)] if abs(seen.imag) < reach else []
    return min((run for run in runs if run >= 0), default=math.inf)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(seed=st.integers(0, 10**6), balls=st.sampled_from([0, 10, 60, 250]), seconds=st.sampled_from([0, 0.3, 1.1]))
def test_every_sense_agrees_with_brute_force(seed, balls, seconds):
    world, chance = mixed_scene(seed, balls), random.Random(seed)

    def anywhere(margin=0):
        return chance.uniform(-margin, world.width + margin), chance.uniform(-margin, world.height + margin)

    scatter(world, 5, lambda: Marked(*anywhere()))
    if seconds:
        world.advance(seconds)
    for _ in range(12):
        if chance.random() < 0.3:  # changes that the grid has yet to hear of
            world.remove(chance.choice([*world.elements, *world.walls] or [world.add(Wall(0, 0, 1, 0))]))
            x, y = anywhere()
            scatter(world, 1, lambda x=x, y=y: chance.choice([Marked(x, y), Wall(x, y, x + 0.3, y + 0.2)]))
        kind, reach = chance.choice(KINDS), chance.choice([math.inf, 0.3, chance.uniform(0, 6)])
        own = chance.choice([None, chance.choice(world.elements or [None])])
        point = own.position if own else anywhere(0.3)
        start, rim, heading = complex(*point), own.radius if own else 0, own.heading if own else 0
        others = things(world, kind, [own])

        near = sorted(d for each in others if (d := max(gap(each, start) - rim, 0)) <= reach)
        most = chance.choice([None, 0, 3])
        found = own.within(reach, kind, most=most) if own else world.within(point, reach, kind, most=most)
        assert [each.distance for each in found] == pytest.approx(near[:most], abs=1e-8)
        assert len({each.other for each in found} & set(others)) == len(found)
        for each in found:
            assert each.distance == pytest.approx(max(gap(each.other, start) - rim, 0), abs=1e-8)
            towards = cmath.rect(each.distance + rim, math.radians(90 - heading - each.bearing))
            assert abs(complex(*each.point) - start - towards) + gap(each.other, start + towards) < 1e-7
        nearest = own.nearest(kind, reach) if own else world.nearest(point, kind, reach)
        assert ([nearest.distance] if nearest else []) == pytest.approx(near[:1], abs=1e-8)

        angle = chance.uniform(-400, 400)
        room = min((gap(each, start) for each in others), default=1)
        radius = chance.choice([0, 0.9 * room])
        course = cmath.rect(1, math.radians(90 - heading - angle))
        lead = radius - rim if own else 0
        run = min((run_to(each, start, course, radius) for each in others), default=math.inf)
        options = {"width": 2 * radius, "kind": kind}
        hit = own.ray(angle, reach, **options) if own else world.ray(point, angle, reach, **options)
        if run == math.inf or run > max(reach - lead, 0):
            assert hit is None
        else:
            assert hit.distance == pytest.approx(max(run + lead, 0), abs=1e-7)
            assert gap(hit.other, complex(*hit.point)) < 1e-7

        target = chance.choice([anywhere(), *[each for each in world.elements if each is not own][:1]])
        line = complex(*getattr(target, "position", target)) - start
        runs = [run_to(each, start, line / abs(line), 0) for each in others if each is not target]
        clear = min(runs, default=math.inf) > abs(line) - getattr(target, "radius", 0)
        assert world.can_see(own or point, target, kind=kind) == clear


def test_what_a_rover_senses():
    world = World(10, 10)
    rover, ball = world.add(Rover(2, 5, 90, radius=0.5)), world.add(Ball(8, 5, radius=1))
    assert rover.ray() == (ball, 4.5, 0, (7, 5))
    assert rover.ray(-90) == (world.border[2], 4.5, -90, (2, 10))
    assert (rover.ray(0, 4.4), rover.can_see(ball), rover.nearest().other) == (None, True, world.border[3])
    wall = world.add(Wall(5, 5, 6, 5))  # end on
    assert (rover.ray().other, rover.can_see(ball), rover.can_see(ball, kind=Rover)) == (wall, False, True)


def test_a_ray_as_wide_as_a_rover_says_how_far_it_can_move():
    world = World(10, 10)
    rover = world.add(Rover(0.2, 1))  # touching the border, which it slides along
    world.add(Wall(0.3, 6, 3, 7))
    room, move = rover.ray(width=0.4).distance, rover.move(9)
    world.advance(9)
    assert (move.blocked, move.covered) == (True, exactly(room))


def test_no_ray_slips_between_walls_that_join():
    chance = random.Random(1)
    world = World(10, 10)
    corners = [cmath.rect(3, turn * math.tau / 7) + 5 + 5j for turn in range(8)]
    for one, two in itertools.pairwise(corners):
        world.add(Wall(one.real, one.imag, two.real, two.imag))
    for corner in corners * 50:
        start = complex(chance.uniform(4, 6), chance.uniform(4, 6))
        hit = world.ray((start.real, start.imag), 90 - math.degrees(cmath.phase(corner - start)))
        assert hit.distance == pytest.approx(abs(corner - start), abs=1e-8)


def test_sensing_changes_nothing():
    watched, alone = mixed_scene(3, 100), mixed_scene(3, 100)
    for world in (watched, alone):
        for step in range(20):
            scatter(world, 1, lambda step=step: Wall(step / 3, 0.1, step / 3, 0.2))
            if world is watched:
                world.within((1, 1), 3)
            world.advance(0.1)
    assert (watched.poses() == alone.poses()).all()
