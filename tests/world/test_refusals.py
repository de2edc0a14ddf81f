"""Bad input is refused with its cause, and leaves the world as it was."""

import math

import numpy as np
import pytest

from tankyard.errors import TankyardError
from tankyard.world import Ball, Rover, Wall, World, Zone


class Forgetful(Ball):
    def __init__(self):
        pass


CASES = {
    "width must be above 0, not -1": lambda world, rover: World(-1, 5),
    "height must be a number from 1e-06 to 100000": lambda world, rover: World(5, 1e7),
    "radius must be above 0, not -0.1": lambda world, rover: Ball(1, 1, radius=-0.1),
    "mass must be above 0": lambda world, rover: Ball(1, 1, mass=0),
    "x must be a finite number, not nan": lambda world, rover: Rover(math.nan, 1),
    "heading must be a number, not 'north'": lambda world, rover: Rover(1, 1, "north"),
    "speed cannot be negative.*direction=180": lambda world, rover: Ball(1, 1, speed=-1),
    "acceleration cannot be negative.*friction": lambda world, rover: Ball(1, 1, acceleration=-1),
    "acceleration must be a finite": lambda world, rover: Rover(1, 1, acceleration=math.nan),
    "restitution must be a number from 0 to 1": lambda world, rover: Ball(1, 1, restitution=1.5),
    "script must be a function": lambda world, rover: Rover(1, 1, script="go"),
    "y2 must be a finite": lambda world, rover: Wall(0, 0, 1, math.inf),
    "two different ends": lambda world, rover: Wall(1, 1, 1, 1),
    "distance must be a finite": lambda world, rover: rover.move(math.nan),
    "direction must be a finite": lambda world, rover: rover.move(1, math.nan),
    "degrees must be within": lambda world, rover: rover.rotate(1e300),
    "Rover cannot move at speed 0": lambda world, rover: rover.move(1, speed=0),
    "cannot rotate at speed 0.*rotation_speed": lambda world, rover: rover.rotate(1),
    "Ball cannot move at speed 0": lambda world, rover: world.elements[1].move(1),
    "is in no world": lambda world, rover: Rover(1, 1).move(1),
    r"Ball at \(2.2, 2\): it overlaps Rover at \(2, 2\) by 0.1 m": lambda world, rover: world.add(Ball(2.2, 2)),
    r"overlaps the wall from \(0, 8\)": lambda world, rover: world.add(Ball(1, 8.05)),
    r"place the wall .* overlaps Rover": lambda world, rover: world.add(Wall(1, 2, 3, 2)),
    r"place Rover at \(5, 5\): it overlaps Ball": lambda world, rover: rover.place(5, 5),
    "does not lie inside the 10 × 10 world": lambda world, rover: world.add(Ball(9.95, 5)),
    "leaves the 10 × 10 world": lambda world, rover: world.add(Wall(5, 9, 11, 9)),
    "in a world already": lambda world, rover: World(9, 9).add(rover),
    "holds balls, rovers, walls and zones": lambda world, rover: world.add(Ball),
    r"must call super\(\).__init__": lambda world, rover: world.add(Forgetful()),
    "Cannot remove the south border": lambda world, rover: world.remove(world.border[0]),
    "Time only goes forward": lambda world, rover: world.advance(-1),
    "seconds must be a finite": lambda world, rover: world.advance(math.nan),
    "refresh must be above 0": lambda world, rover: world.run(refresh=0),
    "speed must be above 0": lambda world, rover: world.run(speed=-1),
    "cannot roll: its infinite mass": lambda world, rover: Ball(1, 1, mass=math.inf, speed=1),
    "velocity must be a pair": lambda world, rover: setattr(world.elements[1], "velocity", 3),
    "velocity comes from its moves": lambda world, rover: setattr(rover, "velocity", (1, 0)),
    "friction cannot be negative": lambda world, rover: setattr(world.elements[1], "friction", -1),
    "either a radius, or a width and a height": lambda world, rover: Zone(1, 1, width=2),
    "lies outside": lambda world, rover: world.add(Zone(12, 5, radius=1)),
    "kind must be Ball, Rover, Wall": lambda world, rover: rover.nearest("ball"),
    "reach cannot be negative": lambda world, rover: rover.within(-1),
    "most must be a whole number": lambda world, rover: rover.within(1, most=2.5),
    "angle must be a finite": lambda world, rover: rover.ray(math.nan),
    "Expected an element, a zone or a point": lambda world, rover: rover.can_see(world.walls[0]),
    "is in another world": lambda world, rover: rover.can_see(world.copy().elements[1]),
    "has no 'Cue'": lambda world, rover: world.find("Cue"),
    "needs a function": lambda world, rover: world.after(1, None),
}


@pytest.mark.parametrize("message", CASES)
def test_refusal(message):
    world = World(10, 10)
    rover, ball = world.add(Rover(2, 2, rotation_speed=0)), world.add(Ball(5, 5))
    wall = world.add(Wall(0, 8, 4, 8))
    move = rover.move(9)
    with pytest.raises(TankyardError, match=message):
        CASES[message](world, rover)
    world.advance(9)
    assert (world.elements, world.walls, world.running) == ((rover, ball), (wall,), False)
    assert (move.blocked, rover.y) == (True, pytest.approx(7.8))


def test_an_overlap_is_found_in_a_crowd():
    world = World(30, 30)
    for x, y in np.ndindex(25, 25):
        world.add(Ball(x + 1, y + 1, radius=np.float32(0.25)))
    world.add(Wall(0, 28, 30, 28))
    for thing in (Ball(7.3, 9), Ball(27, 20, radius=2), Ball(13, 28.05)):
        with pytest.raises(TankyardError, match="overlaps"):
            world.add(thing)
