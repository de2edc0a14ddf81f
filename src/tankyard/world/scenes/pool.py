"""A pool break: a tight rack of fifteen, and six pockets that take the balls that reach them."""

import math

from tankyard.world import Ball, Collision, Wall, World

LENGTH, WIDTH, RADIUS, POCKET = 2.54, 1.27, 0.0286, 0.09
POCKETS = [(x, y) for x in (0, LENGTH / 2, LENGTH) for y in (0, WIDTH)]
COLORS = ["#f5c518", "#2f6fed", "#e5383b", "#8e4fd1", "#ff8a1f", "#1fa463", "#a8442e"]


class PoolBall(Ball):
    def __init__(self, x: float, y: float, name: str, color: str) -> None:
        super().__init__(x, y, radius=RADIUS, mass=0.17, friction=0.15, restitution=0.95, name=name, color=color)

    def on_collision(self, collision: Collision) -> None:
        if isinstance(collision.other, Wall) and min(self.distance_to(pocket) for pocket in POCKETS) < POCKET:
            print(f"{self.name} is potted at {collision.time:.3f} s")
            self.world.remove(self)


world = World(LENGTH, WIDTH, restitution=0.8)

places = [(row, 2 * seat - row) for row in range(5) for seat in range(row + 1)]
for number, (row, side) in zip([1, 9, 2, 10, 8, 3, 11, 7, 14, 4, 5, 13, 15, 6, 12], places, strict=True):
    color = "#30343c" if number == 8 else COLORS[number % 8 - 1]
    world.add(PoolBall(0.75 * LENGTH + row * math.sqrt(3) * RADIUS, WIDTH / 2 + side * RADIUS, str(number), color))

cue = world.add(PoolBall(LENGTH / 4, WIDTH / 2 + 0.12, "Cue", "#f8f5ec"))
world.after(0.5, lambda: cue.roll(8, direction=cue.bearing_to(world.elements[0]) - 0.2))
