"""Scenes and measurements that the world's tests share."""

import math
import random

import numpy as np
from pytest import approx

from tankyard.world import Ball, PlacementError, Rover, Wall, World


def exactly(value):
    return approx(value, abs=1e-9, rel=0)


def distances_to_wall(points, wall):
    start, span = complex(wall.x1, wall.y1), complex(wall.x2 - wall.x1, wall.y2 - wall.y1)
    along = np.clip(((points - start) / span).real, 0, 1)
    return abs(points - start - along * span)


def deepest_overlap(world):
    x, y, _ = world.poses().T
    points, radii = x + 1j * y, np.array([element.radius for element in world.elements])
    pairs = radii + radii[:, None] - abs(points - points[:, None])
    np.fill_diagonal(pairs, -math.inf)
    outside = [radii - x, radii - y, x + radii - world.width, y + radii - world.height]
    walls = [radii - distances_to_wall(points, wall) for wall in world.walls]
    return max(depths.max() for depths in [pairs, *outside, *walls])


def energy(world):
    return sum(ball.mass * ball.speed**2 / 2 for ball in world.elements if isinstance(ball, Ball))


def momentum(world):
    return sum(ball.mass * complex(*ball.velocity) for ball in world.elements if isinstance(ball, Ball))


def add_rack(world, rows, x, y, **settings):
    """A triangle of touching balls of radius 0.1, pointing west."""
    return [
        world.add(Ball(x + row * 0.1 * math.sqrt(3), y + (2 * seat - row) * 0.1, **settings))
        for row in range(rows)
        for seat in range(row + 1)
    ]


def scatter(world, count, make):
    """Add up to `count` things, leaving out those that land on others."""
    for _ in range(count):
        try:
            world.add(make())
        except PlacementError:
            continue


def mixed_scene(seed, balls):
    """Walls, balls of every sort, and rovers that wander on lines and arcs."""
    chance = random.Random(seed)
    pick, spread = chance.choice, chance.uniform
    side = 3 + math.sqrt(balls) / 2
    world = World(side, side, restitution=pick([1, 0.7, 0]))

    def wander(rover):
        whim = random.Random(rover.x)
        while True:
            rover.set_rotate(whim.choice([0, whim.uniform(-400, 400)]))
            rover.set_move(whim.uniform(-5, 5), direction=whim.choice([0, 90, 33]))
            rover.wait(whim.uniform(0.2, 3))

    def rover():
        return Rover(
            *(spread(0, side), spread(0, side), pick([0, 90, spread(0, 360)])),
            radius=pick([0.1, 0.3, 0.8]),
            speed=spread(0.2, 4),
            rotation_speed=spread(5, 400),
            acceleration=pick([None, 0.5, 6]),
            script=wander,
        )

    def ball():
        return Ball(
            *(spread(0, side), spread(0, side), spread(0, 360)),
            radius=pick([0.03, 0.1, 0.15]),
            speed=pick([0, spread(0, 5)]),
            rotation_speed=pick([0, 100]),
            acceleration=pick([None] * 7 + [0.7]),
            friction=pick([0, 0.1, 1.5]),
            mass=pick([1, 1, 0.1, 20]),
            restitution=pick([1, 0.9, 0.4, 0]),
        )

    scatter(world, chance.randrange(4), lambda: Wall(*(spread(0, side) for _ in range(4))))
    scatter(world, 6, rover)
    scatter(world, balls, ball)
    return world
