"""A copy goes on exactly as its original does, and apart from it."""

import copy
import pickle
import threading

import pytest
from world.support import mixed_scene

from tankyard.world import Ball, Rover, World, WorldError, Zone, load_scene

WAYS = [World.copy, copy.copy, copy.deepcopy, lambda world: pickle.loads(pickle.dumps(world))]


class Pocket(Zone):
    def on_enter(self, ball):
        self.world.potted.append(ball.name)
        self.world.remove(ball)


class Follower(Rover):
    def run(self):
        while True:
            self.set_rotate(self.bearing_to(self.target))
            self.move(0.2)


class Counter(Ball):
    __slots__ = ("hits",)

    def on_collision(self, collision):
        self.hits += 1


def state(world):
    return world.time, world.collisions, world.poses().tolist(), world.velocities().tolist(), world.at_rest


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("balls", [8, 300])
def test_a_copy_in_mid_motion_ends_the_same_to_the_last_bit(way, balls):
    world = mixed_scene(balls, balls)
    world.advance(0.7)
    world = world.copy(scripts=False)
    world.potted = []
    world.add(Pocket(2, 2, radius=0.7))
    world.remove(world.elements[-1])
    world.advance(0.1)
    before, twin = state(world), way(world)
    twin.advance(2)
    assert state(world) == before
    world.advance(2)
    assert (state(twin), twin.potted) == (state(world), world.potted)
    assert twin.potted is not world.potted
    assert twin.nearest((1, 1), Ball).other is twin.find(world.nearest((1, 1), Ball).other)


@pytest.mark.parametrize("way", WAYS)
def test_timers_attributes_and_unstarted_scripts_go_to_the_twins(way):
    world = load_scene("pool")
    follower, counter = world.add(Follower(0.1, 0.1, radius=0.05)), world.add(Counter(1.2, 0.7, radius=0.03))
    follower.target, counter.hits = world.find("Cue"), 0
    follower.alarm = world.after(1, follower.stop)
    twin = way(world)
    assert twin.find(follower).target is twin.find("Cue") is not follower.target
    twin.advance(3)
    assert (counter.hits, world.collisions, follower.alarm.pending) == (0, 0, True)
    assert not twin.find(follower).alarm.pending
    world.advance(3)
    assert state(twin) == state(world)
    assert twin.find(counter).hits == counter.hits > 0


def test_deepcopy_of_a_part_brings_its_world():
    world = World(10, 10)
    rover = world.add(Rover(1, 1))
    move, timer = rover.move(5), world.after(1, rover.stop)
    move2, timer2, rover2, world2 = copy.deepcopy((move, timer, rover, world))
    assert (world2.elements, rover2.moving, rover2.world) == ((rover2,), move2, world2)
    timer2.cancel()
    for each in (world, world2):
        each.advance(9)
    assert (move.status, move2.status) == ("diverted", "arrived")
    zone = copy.deepcopy(world.add(Zone(1, 2, radius=1)))
    assert zone.world.zones == (zone,)
    World(5, 5).add(copy.copy(zone))
    loose = copy.copy(rover)
    World(5, 5).add(loose).place(3, 3)
    assert rover.position == (1, 2)


def test_a_script_can_try_a_move_in_a_copy():
    def plan(rover):
        rover.wait(1)
        trial = rover.world.copy(scripts=False)
        move = trial.find(rover).move(20)
        trial.advance(30)
        assert (trial.time, trial.at_rest) == (31, True)
        rover.move(move.covered - 1)

    world = World(10, 10)
    rover = world.add(Rover(1, 1, script=plan))
    world.advance(20)
    assert rover.y == pytest.approx(8.8)


@pytest.mark.parametrize("way", WAYS)
def test_what_cannot_be_copied_is_named(way):
    world = World(10, 10)
    ball = world.add(Ball(5, 5, name="Red"))

    timer = world.after(2, lambda: ball.roll(1))
    with pytest.raises(WorldError, match="the timer for 2 s: it uses `ball`"):
        way(world)
    timer.cancel()

    ball.guard = threading.Lock()
    with pytest.raises(WorldError, match="Red's guard"):
        way(world)
    del ball.guard

    balls = {"all": [ball]}

    class Meddler(Ball):
        def on_collision(self, collision):
            self.meddle()

        def meddle(self):
            balls["all"][0].stop()

    meddler = world.add(Meddler(2, 2))
    with pytest.raises(WorldError, match="Meddler's on_collision: it uses `balls`"):
        way(world)
    world.remove(meddler)

    world.add(Rover(1, 1, name="Scout", script=lambda rover: rover.move(5)))
    world.advance(1)
    with pytest.raises(WorldError, match=r"Scout's script, which is running.*scripts=False"):
        way(world)
