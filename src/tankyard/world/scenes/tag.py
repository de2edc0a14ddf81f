"""A hunter that goes only by its senses, and prey that it cannot touch in the den."""

import math

from tankyard.world import Ball, Collision, Rover, Wall, World, Zone


class Runner(Rover):
    def steer(self, wish: float) -> None:
        """Drive as near to a bearing as the whiskers allow."""

        def merit(bearing: float) -> float:
            hit = self.ray(bearing, 1.5, width=2.2 * self.radius, kind=(Wall, Ball))
            return (hit.distance if hit else 1.5) + 0.5 * math.cos(math.radians(bearing - wish))

        self.set_rotate(max((0, -25, 25, -55, 55, -100, 100), key=merit))
        self.set_move(2)
        self.wait(0.1)

    def on_collision(self, collision: Collision) -> None:
        if collision.blocked:
            self.move(0.3, direction=collision.bearing + 180)
            self.rotate(100)


class Prey(Runner):
    def run(self) -> None:
        while True:
            threat = self.nearest(Hunter, 2)
            self.steer(threat.bearing + 180 if threat else 10)

    def on_enter(self, zone: Zone) -> None:
        self.color = "#5fe0a0"

    def on_leave(self, zone: Zone) -> None:
        self.color = "#4da3ff"


class Hunter(Runner):
    def run(self) -> None:
        den = self.world.find("Den")
        while any(isinstance(each, Prey) for each in self.world.elements):
            seen = [near for near in self.within(5, Prey) if near.other not in den and self.can_see(near.other)]
            if seen and seen[0].distance < 0.25:
                self.world.remove(seen[0].other)
            self.steer(seen[0].bearing if seen else -5)
        self.stop()


world = World(14, 9)
world.add(Zone(11.5, 7, radius=1.3, name="Den", color="#5fe0a0"))
for ends in [(4, 2, 4, 5.5), (4, 5.5, 6, 5.5), (9, 1.5, 11, 3.5)]:
    world.add(Wall(*ends))
for x, y in [(7.5, 3.5), (8.5, 7), (2, 7)]:
    world.add(Ball(x, y, radius=0.5, mass=math.inf, name="Post", color="#77839a"))
world.add(Hunter(1, 1, 45, radius=0.3, speed=2.1, rotation_speed=240, color="#ff5d5d"))
for number, (x, y) in enumerate([(6, 7.5), (12, 2), (6, 2)], 1):
    world.add(Prey(x, y, 100 * number, speed=1.5, rotation_speed=360, name=f"Prey {number}", color="#4da3ff"))
