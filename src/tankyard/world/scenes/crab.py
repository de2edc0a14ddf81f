"""A crab that only ever walks sideways, and a top that wanders until it runs down."""

import math

from tankyard.world import Ball, Rover, Wall, World


class Crab(Rover):
    def run(self) -> None:
        for _ in range(4):
            self.move(3, direction=90)
            self.rotate(-90)
        self.move(1.5, direction=90)
        # Sideways and turning at once: it circles the middle of its square, facing it all the way round.
        self.set_rotate(-360, speed=45)
        self.move(2 * math.pi * 1.5, direction=90)


world = World(10, 6)
world.add(Wall(6.5, 4.8, 8.5, 3.2))
world.add(Crab(1.5, 1.5, radius=0.3, speed=2 * math.pi * 1.5 / 8, rotation_speed=120, color="#ff7a45"))
world.add(Ball(6, 1, 35, radius=0.25, speed=1.8, friction=0.08, rotation_speed=900, spin_friction=40, name="Top"))
