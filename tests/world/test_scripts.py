"""Scripts, handlers and timers."""

import gc
import threading
import weakref

import pytest
from world.support import deepest_overlap, exactly

from tankyard.world import Ball, Rover, World, WorldError


def test_a_script_blocks_on_each_command():
    log = []

    class Square(Rover):
        def run(self):
            for _ in range(4):
                self.move(2)
                self.rotate(90)
                log.append((self.world.time, self.position))
            self.wait(0.5)
            log.append(self.world.time)

    world = World(10, 10)
    world.add(Square(1, 1))
    world.advance(100)
    assert log == [(3, (1, 3)), (6, (3, 3)), (9, (3, 1)), (12, (1, 1)), 12.5]


def test_a_script_can_start_motions_and_wait_for_any():
    times = []
    world = World(10, 10)
    other = world.add(Rover(8, 1))

    def script(rover):
        turn = rover.set_rotate(180)
        rover.move(1)
        times.append(world.time)
        rover.wait_for(turn, other.move(4))
        times.append(world.time)

    world.add(Rover(1, 1, script=script))
    world.advance(10)
    assert times == [1, 5]


def test_a_collision_handler_interrupts_the_script_and_may_block():
    log = []

    class Bumper(Rover):
        def run(self):
            move = self.move(100)
            log.append((move.status, self.world.time))

        def on_collision(self, collision):
            log.append((collision.other.name, collision.blocked, collision.bearing))
            self.move(-2)

        def on_arrival(self, move):
            log.append((move.distance, self.x))

    world = World(10, 10)
    world.add(Bumper(1.8, 5, 90))
    world.advance(60)
    assert log == [("east border", True, 0), (2, exactly(7.8)), ("blocked", exactly(10))]


def test_an_arrival_handler_can_patrol_for_ever():
    class Patrol(Rover):
        def on_arrival(self, move):
            self.rotate(180)
            self.move(1)

    world = World(10, 10)
    rover = world.add(Patrol(1, 1))
    rover.move(1)
    world.advance(6001)
    assert (rover.position, rover.heading) == ((1, 2), 0)


def test_a_command_from_outside_diverts_a_script_which_then_goes_on():
    moves = []
    world = World(10, 10)
    rover = world.add(Rover(1, 1, script=lambda rover: moves.extend([rover.move(5), rover.move(1, 90)])))
    world.advance(2)
    rover.stop()
    world.advance(2)
    assert ([move.status for move in moves], rover.position) == (["diverted", "arrived"], (2, 3))


@pytest.mark.parametrize("acceleration", [None, 2, 0.1])
@pytest.mark.parametrize("pinning", [False, True])
def test_a_script_that_keeps_driving_at_a_wall_does_not_hold_time(pinning, acceleration):
    def stubborn(rover):
        while True:
            rover.move(1)

    world = World(3, 3)
    rover = world.add(Rover(1, 1, 90, acceleration=acceleration, script=stubborn))
    if pinning:
        world.add(Ball(2, 1))
    world.advance(15)
    assert (world.time, rover.x) == (15, exactly(2.6 if pinning else 2.8))
    assert deepest_overlap(world) < 1e-9


@pytest.mark.parametrize("command", ["move", "rotate", "wait"])
def test_nor_does_one_whose_commands_take_no_time(command):
    def idle(rover):
        while True:
            getattr(rover, command)(0)

    world = World(3, 3)
    world.add(Rover(1, 1, script=idle))
    world.advance(2)
    assert world.time == 2


def test_a_handler_can_remove_add_and_end_the_advance_at_its_instant():
    class Splitter(Ball):
        def on_collision(self, collision):
            world.remove(self)
            world.add(Ball(5, 5, name="Heir"))
            world.stop()

    world = World(10, 10)
    world.add(Splitter(8.9, 1, 90, speed=1))
    world.advance(50)
    assert ([element.name for element in world.elements], world.time) == (["Heir"], exactly(1))
    world.advance(1)
    assert world.time == exactly(2)


def test_removing_a_rover_ends_its_script():
    def script(rover):
        try:
            log.append(rover.move(5))
        finally:
            log.append("unwound")

    log = []
    world = World(10, 10)
    rover = world.add(Rover(1, 1, script=script))
    world.after(1, lambda: world.remove(rover))
    world.advance(10)
    assert (log, rover.position, world.at_rest) == (["unwound"], (1, 2), True)


def test_an_error_in_a_script_comes_out_at_its_instant_and_the_world_can_go_on():
    world = World(10, 10)
    world.add(Rover(1, 1, script=lambda rover: rover.move(2).duration / 0))
    ball = world.add(Ball(5, 1, speed=1))
    with pytest.raises(ZeroDivisionError):
        world.advance(5)
    assert (world.time, ball.y) == (2, 3)
    world.advance(1)
    assert ball.y == 4


def test_a_script_cannot_advance_the_world_and_others_cannot_wait():
    world = World(10, 10)
    rover = world.add(Rover(1, 1, script=lambda rover: world.advance(1)))
    with pytest.raises(WorldError, match=r"use wait\(\)"):
        world.advance(1)
    with pytest.raises(WorldError, match="own script"):
        rover.wait(1)


def test_a_script_begun_in_another_thread_is_refused_with_the_cure():
    world = World(10, 10)
    world.add(Rover(1, 1, script=lambda rover: rover.move(5)))
    thread = threading.Thread(target=world.advance, args=[1])
    thread.start()
    thread.join()
    with pytest.raises(WorldError, match="from one thread"):
        world.advance(9)


def test_a_cancelled_timer_neither_rings_nor_keeps_the_world_awake():
    world, rung = World(10, 10), []
    timers = [world.after(number, rung.append, number) for number in range(1, 9)]
    world.after(1.5, timers[1].cancel)
    for timer in timers[3:]:
        timer.cancel()
    world.advance(3)
    timers[0].cancel()
    assert (rung, world.at_rest, any(timer.pending for timer in timers)) == ([1, 3], True, False)


def test_a_world_that_is_let_go_ends_its_scripts_and_is_freed():
    def start():
        world = World(10, 10)
        ball = world.add(Ball(5, 5))

        def script(rover):
            try:
                while True:
                    rover.move(rover.distance_to(ball) + rover.world.time)
            finally:
                ended.append(True)

        world.add(Rover(1, 1, script=script))
        world.advance(1)
        return weakref.ref(world), weakref.ref(ball)

    ended = []
    references = start()
    gc.collect()
    assert ([each() for each in references], ended) == ([None, None], [True])


def test_a_rover_whose_world_was_let_go_says_so():
    world = World(10, 10)
    rover = world.add(Rover(1, 1, script=lambda rover: rover.move(5)))
    world.advance(1)
    del world
    assert rover.y == 2
    with pytest.raises(WorldError, match="Keep it in a variable"):
        rover.world.advance(1)


def test_closing_frees_a_world_that_its_own_script_holds():
    def start():
        with World(10, 10) as world:
            world.add(Rover(1, 1, script=lambda rover: rover.wait(world.width)))
            world.advance(1)
        assert world.at_rest
        return weakref.ref(world)

    reference = start()
    gc.collect()
    assert reference() is None


@pytest.mark.parametrize(
    "poll",
    [
        lambda rover, move: move.done,
        lambda rover, move: rover.y > 3,
        lambda rover, move: rover.world.time > 3,
        lambda rover, move: not rover.moving,
        lambda rover, move: rover.ray(0, 1),
        lambda rover, move: not rover.set_move(1),
    ],
)
def test_a_script_that_polls_without_waiting_is_told_so(poll, monkeypatch):
    def script(rover):
        move = rover.set_move(5)
        while not poll(rover, move):
            pass

    monkeypatch.setattr("tankyard.world.space.MOST_READINGS", 5000)
    world = World(10, 10)
    world.add(Rover(1, 1, name="Eager", script=script))
    with pytest.raises(WorldError, match=r"Eager's script .* never lets time pass. Put self.wait"):
        world.advance(1)
    world.after(0, again := lambda: world.after(0, again))
    with pytest.raises(WorldError, match="A timer"):
        world.advance(1)


def test_a_script_that_spins_on_something_else_is_named_with_its_line(monkeypatch):
    def script(rover):
        while not caught:
            pass

    monkeypatch.setattr("tankyard.world.stalls.PATIENCE", 0.05)
    world = World(10, 10)
    world.add(Rover(1, 1, script=script))
    with pytest.warns(match=r"Rover's script has held its world still.*test_scripts.py, line") as caught:
        world.advance(1)
