"""Fixed obstacles, and what can be changed about a ball as it goes."""

import math

from world.support import exactly

from tankyard.world import Ball, Rover, World


def test_a_fixed_ball_turns_balls_back_and_blocks_rovers():
    world = World(10, 10)
    post = world.add(Ball(5, 5, radius=1, mass=math.inf, restitution=0.5))
    world.add(Ball(5, 7, radius=1, mass=math.inf))
    ball, rover = world.add(Ball(1.9, 5, 90, speed=2, mass=1e9)), world.add(Rover(5, 1))
    move = rover.move(5)
    world.advance(3)
    assert (post.position, ball.velocity, ball.x) == ((5, 5), (-1, 0), exactly(1.9))
    assert (move.blocked, rover.y) == (True, exactly(3.8))


def test_mass_can_change_and_fix_or_free_a_ball():
    world = World(20, 10)
    ball, other = world.add(Ball(1, 5, 90, speed=1)), world.add(Ball(3, 5, 90, speed=0.1))
    other.mass = math.inf
    world.advance(2)
    assert (ball.velocity, other.x) == ((-1, 0), 3)
    other.mass, ball.velocity = 3, (2, 0)
    world.advance(1)
    assert (ball.velocity, other.velocity) == ((-1, 0), (1, 0))


def test_velocity_friction_and_restitution_take_effect_at_once():
    world = World(20, 20)
    ball = Ball(1, 1, 45, rotation_speed=100)
    ball.velocity = 3, 4
    world.add(ball)
    world.advance(1)
    ball.friction = 2.5
    world.advance(5)
    assert (ball.position, world.at_rest) == ((exactly(7), exactly(9)), True)
    ball.friction, ball.restitution, ball.velocity = 0, 0.5, (-4, 0)
    world.advance(3)
    assert ball.velocity == (2, 0)
