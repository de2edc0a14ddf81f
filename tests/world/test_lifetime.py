"""A scripted world is freed when nothing outside can reach it, and never before."""

import gc
import sys
import weakref

import pytest

from tankyard.world import Ball, Rover, World, WorldError, Zone

counts_references = pytest.mark.skipif(sys.version_info >= (3, 14), reason="there, such a world needs close()")


def tangled():
    """A world that its scripts, handlers, timers and attributes hold in many ways, and things that lead to it."""
    world = World(10, 10)
    ball = world.add(Ball(5, 5))

    def now():
        return world.time

    def script(rover):
        own = rover.world
        while now() < 1000:
            rover.rotate(own.width)

    class Bouncer(Rover):
        def run(self):
            super().run()
            self.move(100)

        def on_collision(self, collision):
            self.wait(world.width * 100)

    def advance(seconds):
        world.advance(seconds)

    class Holder:
        pass

    holder, rovers = Holder(), [world.add(Rover(1 + number, 1, script=script)) for number in range(2)]
    holder.world = rovers[0].arena = world
    ball.holder = holder
    world.add(Bouncer(8, 9))
    world.add(Zone(5, 5, radius=1, on_leave=lambda element: world.stop()))
    world.after(1000, lambda: world.remove(ball))
    world.advance(2)
    ways = {"world": world, "holder": holder, "rover": rovers[0], "list": [world], "method": world.advance}
    return weakref.ref(world), ways | {"closure": advance, "shared closure": now, "class": Bouncer, "ball": ball}


@counts_references
def test_a_world_that_only_its_own_scripts_hold_is_freed():
    reference = tangled()[0]
    gc.collect()
    assert reference() is None


@counts_references
def test_whatever_leads_to_it_from_outside_keeps_its_scripts_going():
    worlds = {}
    for way in tangled()[1]:
        reference, ways = tangled()
        worlds[way] = reference, ways[way]
    del ways
    gc.collect()
    for way, (reference, _) in worlds.items():
        heading = reference().elements[1].heading
        reference().advance(1)
        assert reference().elements[1].heading == pytest.approx((heading + 90) % 360), way
    references = [reference for reference, _ in worlds.values()]
    del worlds, _
    gc.collect()
    assert not any(each() for each in references)


def test_the_function_that_made_it_holds_it_while_it_runs():
    world = World(10, 10)
    rover = world.add(Rover(1, 1, script=lambda rover: [rover.move(world.width / 10) for _ in range(5)]))
    for _ in range(2):
        world.advance(1.5)
        gc.collect(), gc.collect()
    assert rover.y == 4


@counts_references
def test_a_ball_that_outlives_its_world_says_so():
    def start():
        world = World(10, 10)
        world.add(Rover(1, 1, script=lambda rover: rover.wait(world.width)))
        world.advance(1)
        return world.add(Ball(5, 5))

    ball = start()
    gc.collect()
    with pytest.raises(WorldError, match="Keep it in a variable"):
        ball.world.advance(1)
