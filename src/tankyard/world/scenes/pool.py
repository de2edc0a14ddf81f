"""A pool break: the cue ball hits a tight rack of fifteen."""

import math

from tankyard.world import Ball, World

LENGTH, WIDTH, RADIUS = 2.54, 1.27, 0.0286
COLORS = ["#4a505c", "#f5c518", "#2f6fed", "#e5383b", "#8e4fd1", "#ff8a1f", "#1fa463", "#a8442e"]
RACK = [[1], [9, 2], [10, 8, 3], [11, 7, 14, 4], [5, 13, 15, 6, 12]]

world = World(LENGTH, WIDTH, restitution=0.8)


def add_ball(x: float, y: float, name: str, color: str) -> Ball:
    return world.add(Ball(x, y, radius=RADIUS, mass=0.17, friction=0.15, restitution=0.95, name=name, color=color))


for row, numbers in enumerate(RACK):
    for seat, number in enumerate(numbers):
        x, y = 0.75 * LENGTH + row * math.sqrt(3) * RADIUS, WIDTH / 2 + (2 * seat - row) * RADIUS
        add_ball(x, y, str(number), COLORS[number % 8])

cue = add_ball(LENGTH / 4, WIDTH / 2 + 0.12, "Cue", "#f8f5ec")
world.after(0.5, cue.roll, 8, cue.bearing_to(world.elements[0]) - 0.2)
