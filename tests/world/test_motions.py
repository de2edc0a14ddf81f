"""Motions end exactly where and when they should."""

import cmath
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad
from world.support import exactly

from tankyard.world import Ball, Rover, World


def lone(element):
    world = World(1000, 1000)
    return world, world.add(element)


@pytest.mark.parametrize("steps", [1, 9, 360, 6000])
def test_a_move_ends_on_its_distance(steps):
    world = World(width=20, height=20)
    rover = world.add(Rover(x=1, y=1, heading=90, radius=0.2, speed=5 / 6, rotation_speed=2))
    move = rover.move(5)
    assert rover.x == 1
    for _ in range(steps):
        world.advance(6 / steps)
    assert (rover.x, rover.y, world.time, move.status) == (6, 1, 6, "arrived")


def test_a_slow_turn_ends_on_its_angle():
    world, rover = lone(Rover(5, 5, 355, rotation_speed=2))
    rover.rotate(10)
    for _ in range(400):
        world.advance(1 / 60)
    assert (rover.heading, rover.position) == (5, (5, 5))


@pytest.mark.parametrize(
    ("distance", "direction", "end"),
    [(3, None, (8, 5)), (-3, None, (2, 5)), (3, 90, (5, 2)), (3, 180, (2, 5)), (-3, 90, (5, 8))],
)
def test_direction_is_measured_from_the_heading(distance, direction, end):
    world, crab = lone(Rover(5, 5, 90))
    crab.move(distance, direction=direction)
    world.advance(3)
    assert (crab.position, crab.heading, crab.direction) == (end, 90, 0)


def test_a_motion_tells_its_duration_and_progress():
    world, rover = lone(Rover(50, 50, speed=2, rotation_speed=30))
    move, rotation = rover.move(8), rover.rotate(-60)
    assert (move.duration, rotation.duration, move.progress) == (4, 2, 0)
    world.advance(1)
    assert (move.progress, move.remaining, move.elapsed, rotation.progress) == (0.25, 6, 1, 0.5)
    assert (rover.moving, rover.rotating) == (move, rotation)
    world.advance(9)
    assert (move.progress, move.end_time, move.done, rover.moving, rover.heading) == (1, 4, True, None, 300)


def test_a_move_and_a_rotation_drive_an_arc_and_then_a_line():
    world, rover = lone(Rover(5, 5, speed=math.pi, rotation_speed=90))
    rover.move(math.pi + 3)
    rover.rotate(90)
    world.advance(1)
    assert rover.position == exactly((7, 7))
    world.advance(5)
    assert rover.position == exactly((10, 7))


def test_a_move_speeds_up_cruises_and_brakes():
    world, rover = lone(Rover(5, 5, speed=2, acceleration=1))
    assert rover.move(10).duration == 7
    seen = []
    for _ in range(7):
        world.advance(1)
        seen.append((rover.y - 5, rover.velocity[1]))
    assert seen == [(0.5, 1), (2, 2), (4, 2), (6, 2), (8, 2), (9.5, 1), (10, 0)]


def test_a_move_too_short_to_stop_in_overshoots_and_comes_back():
    world, rover = lone(Rover(5, 5, speed=2, acceleration=1))
    first = rover.move(50)
    world.advance(2)
    second = rover.move(1)
    world.advance(2)
    assert (rover.y, first.status, first.covered) == (9, "diverted", 2)
    world.advance(2)
    assert (rover.y, second.arrived) == (8, True)


@given(
    distances=st.tuples(st.floats(-50, 50), st.floats(-50, 50)),
    speeds=st.tuples(st.floats(0.01, 30), st.floats(0.01, 30)),
    acceleration=st.none() | st.floats(0.5, 100),
    heading=st.floats(0, 360),
    diverted_at=st.floats(0, 5),
)
def test_a_diverted_move_ends_exactly_and_never_jumps(distances, speeds, acceleration, heading, diverted_at):
    world, rover = lone(Rover(500, 500, heading, acceleration=acceleration))
    rover.move(distances[0], speed=speeds[0])
    world.advance(diverted_at)
    start = complex(*rover.position)
    move = rover.move(distances[1], speed=speeds[1])
    assert complex(*rover.position) == exactly(start)
    end = start + distances[1] * 1j * cmath.rect(1, -math.radians(heading))
    closing = []
    world.after(move.duration * (1 - 1e-12), lambda: closing.append(complex(*rover.position)))
    world.advance(move.duration)
    assert move.arrived
    assert [*closing, complex(*rover.position)] == exactly([end, end])


@given(rate=st.floats(-200, 200).filter(lambda rate: abs(rate) > 1e-7), direction=st.floats(-180, 180))
def test_an_arc_with_acceleration_is_the_integral_of_its_velocity(rate, direction):
    world, rover = lone(Rover(500, 500, speed=2, acceleration=1))
    rover.move(10, direction)
    rover.rotate(10 * rate, speed=abs(rate))
    world.advance(8)

    def velocity(time):
        return min(time, 2, 7 - time) * 1j * cmath.rect(1, -math.radians(direction + rate * time))

    travelled = quad(velocity, 0, 7, points=[2, 5], complex_func=True, epsabs=1e-11)[0]
    assert complex(*rover.position) == exactly(500 + 500j + travelled)


def test_stop_holds_the_present_pose():
    world, rover = lone(Rover(5, 5))
    move, rotation = rover.move(9), rover.rotate(400)
    world.advance(1.234)
    pose = rover.position, rover.heading
    rover.stop()
    world.advance(5)
    assert (rover.position, rover.heading) == pose
    assert (move.status, rotation.status, move.covered) == ("diverted", "diverted", 1.234)


def test_a_ball_accelerates_without_drift():
    world, ball = lone(Ball(1, 1, 90, acceleration=1))
    for _ in range(360):
        world.advance(1 / 60)
    assert (ball.x, ball.speed) == (19, 6)


def test_a_top_rolls_straight_while_it_spins_and_friction_stops_both():
    world, top = lone(Ball(5, 5, 90, speed=2, rotation_speed=100, friction=0.5, spin_friction=20))
    world.advance(1)
    assert (top.speed, top.rotation_speed, top.heading, top.direction) == exactly((1.5, 80, 180, -90))
    assert not world.at_rest
    world.advance(9)
    assert (top.position, top.heading, top.speed, top.rotation_speed) == ((9, 5), 340, 0, 0)
    assert world.at_rest


def test_friction_slows_the_rim_as_it_does_the_ball():
    world, top = lone(Ball(5, 5, radius=0.5, rotation_speed=math.degrees(4), friction=1))
    world.advance(1)
    assert top.rotation_speed == exactly(math.degrees(2))


def test_a_ball_takes_commands_and_new_speeds():
    world, ball = lone(Ball(5, 5, 90, speed=2, rotation_speed=45))
    ball.rotate(90)
    world.advance(2)
    assert (ball.position, ball.heading, ball.rotation_speed) == ((9, 5), 180, 0)
    ball.move(3)
    world.advance(2)
    assert (ball.position, ball.speed) == ((12, 5), 0)
    ball.speed = 1
    world.advance(1)
    ball.roll(2, direction=90)
    world.advance(1)
    assert ball.position == (10, 4)


def test_elements_can_be_placed_removed_and_added_again():
    world, ball = lone(Ball(5, 5, 90, speed=1))
    other = world.add(Ball(7, 5))
    world.remove(other)
    world.advance(3)
    other_world = World(20, 20)
    world.remove(ball)
    other_world.add(ball)
    other_world.advance(1)
    assert (ball.position, world.elements, world.collisions) == ((9, 5), (), 0)
    ball.place(1, 2, heading=45)
    other_world.advance(1)
    assert other_world.poses().tolist() == [[1, 2, 45]]


def test_settings_can_change_before_and_after_adding():
    ball = Ball(5, 5)
    ball.speed, ball.direction, ball.rotation_speed = 1, 90, 10
    world, rover = lone(Rover(50, 50))
    world.add(ball)
    rover.speed, rover.direction, rover.acceleration = 2, -90, 1
    assert rover.move(10).duration == 7
    world.advance(1)
    ball.acceleration = 2
    world.advance(6)
    assert (ball.position, ball.heading, rover.position) == ((48, 5), 70, (40, 50))
