"""Collisions come at their exact time, and crowding never hangs the world."""

import itertools
import math
import random

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from pytest import approx
from world.support import add_rack, deepest_overlap, distances_to_wall, energy, exactly, mixed_scene, momentum, scatter

from tankyard.world import Ball, Rover, Wall, World

SURFACES = [{"restitution": e, "friction": f} for e in (1, 0.8, 0) for f in (0, 0.5)]
seeds = st.integers(0, 2**32)


class Witness(Ball):
    def __init__(self, *args, **settings):
        super().__init__(*args, **settings)
        self.seen = []

    def on_collision(self, collision):
        self.seen.append(collision)


def test_balls_bounce_by_mass_and_restitution():
    world = World(100, 10)
    heavy = world.add(Witness(1, 5, 90, speed=2, mass=3, restitution=0.5))
    light = world.add(Ball(5.2, 5))
    world.advance(3)
    (collision,) = heavy.seen
    assert (collision.other, collision.blocked) == (light, False)
    assert (collision.time, collision.speed, collision.bearing) == exactly((2, 2, 0))
    assert (heavy.x, light.x) == exactly((5 + 1.25, 5.2 + 2.25))


def test_the_border_and_both_sides_and_ends_of_a_wall_reflect():
    world = World(10, 10, restitution=0.5)
    wall = world.add(Wall(4, 4, 6, 4))
    below, above = world.add(Witness(4.5, 2.9, speed=1)), world.add(Witness(5.5, 5.1, 180, speed=1))
    end_on, outward = world.add(Witness(2.9, 4, 90, speed=1)), world.add(Witness(8.9, 8, 90, speed=1))
    world.advance(2)
    assert [ball.seen[0].other for ball in world.elements] == [wall, wall, wall, world.border[1]]
    assert (below.y, above.y, end_on.x, outward.x) == exactly((2.9, 5.1, 2.9, 9.4))


def test_nothing_tunnels():
    world = World(10, 1)
    world.add(Wall(5, 0, 5, 1))
    bullet = world.add(Ball(1, 0.5, 90, radius=0.001, speed=1e6))
    world.advance(1)
    assert bullet.x < 5
    assert (bullet.speed, world.collisions) == (approx(1e6), approx(1e6 / 4.998, abs=1))


def test_a_slowing_ball_hits_only_what_it_reaches():
    world = World(100, 10)
    short, far = (world.add(Witness(1, y, 90, speed=2, friction=0.5)) for y in (2, 4))
    world.add(Ball(5.2001, 2))
    world.add(Ball(4.2, 4))
    world.advance(9)
    assert (short.seen, far.seen[0].time) == ([], exactly(2))


def test_a_heavy_ball_counts_out_pi():
    world = World(1000, 1)
    world.add(Ball(1, 0.5))
    world.add(Ball(2, 0.5, 270, speed=1, mass=100**3))
    world.advance(60)
    assert world.collisions == 3141


def test_a_rover_is_blocked_by_a_wall_and_can_drive_along_it_and_away():
    world = World(10, 10)
    rover = world.add(Rover(1, 5, 90))
    move = rover.move(20)
    world.advance(20)
    assert (move.blocked, move.end_time, move.covered, rover.x) == (True, exactly(8.8), exactly(8.8), exactly(9.8))
    for direction in (90, 180):
        move = rover.move(2, direction)
        world.advance(2)
        assert move.arrived


@pytest.mark.parametrize("acceleration", [None, 0.7])
def test_arriving_just_touching_is_no_collision(acceleration):
    world = World(10, 10)
    move = world.add(Rover(1.1, 5, 90, acceleration=acceleration)).move(8.7)
    world.advance(20)
    assert (move.arrived, world.collisions) == (True, 0)


def test_only_a_rover_that_drives_into_the_other_is_blocked():
    world = World(30, 10)
    chaser, chased = world.add(Rover(1, 2, 90, speed=2)), world.add(Rover(3.4, 2, 90))
    left, right = world.add(Rover(1, 7, 90)), world.add(Rover(5.4, 7, 270))
    moves = [rover.move(10) for rover in world.elements]
    world.advance(10)
    assert [move.status for move in moves] == ["blocked", "arrived", "blocked", "blocked"]
    assert (chaser.x, chased.x, left.x, right.x) == exactly((5, 13.4, 3, 3.4))


def test_a_rover_knocks_a_ball_on_and_goes_on_itself():
    world = World(100, 10)
    rover, ball = world.add(Rover(1, 5, 90)), world.add(Ball(2.3, 5, restitution=0.5))
    rover.move(3)
    world.advance(3)
    assert (rover.x, ball.x, ball.speed) == exactly((4, 5.3, 1.5))


def test_a_blow_takes_a_ball_off_its_move():
    world = World(100, 10)
    ball = world.add(Ball(1, 5, 90, speed=1, mass=3))
    world.add(Ball(2.2, 5))
    move = ball.move(1.5)
    world.advance(5)
    assert (move.blocked, ball.x) == (True, exactly(4))


def test_a_circle_that_grazes_a_wall_passes_and_one_a_hair_wider_does_not():
    outcomes = []
    for hair in (0, 1e-8):
        world = World(10, 10)
        rover = world.add(Rover(5.8 + hair, 5, speed=math.pi, rotation_speed=90))
        move, _ = rover.move(4 * math.pi), rover.rotate(360)
        world.advance(5)
        outcomes.append(move.status)
    assert outcomes == ["arrived", "blocked"]


def start_travelling(world, kind, chance):
    x, y, heading = chance.uniform(48, 52), chance.uniform(48, 52), chance.uniform(0, 360)
    if kind == "wall":
        return world.add(Wall(x, y, chance.uniform(46, 54), chance.uniform(46, 54)))
    if kind in ("rolling", "slowing", "speeding"):
        settings = {"friction": 0.3 * (kind == "slowing"), "acceleration": 0.3 * (kind == "speeding")}
        return world.add(Ball(x, y, heading, radius=0.7, speed=chance.uniform(0, 2), **settings))
    rover = world.add(Rover(x, y, heading, radius=0.7, speed=2, acceleration=0.8 if "ramp" in kind else None))
    rover.move(chance.uniform(3, 12))
    if "arc" in kind:
        rover.rotate(chance.uniform(-600, 600), speed=chance.uniform(20, 200))
    return rover


def track(kind, seed, times):
    """Where something would go in an empty world."""
    world = World(100, 100)
    thing = start_travelling(world, kind, random.Random(seed))
    if kind == "wall":
        return thing
    points = []
    for time in times:
        world.after(time, lambda: points.append(complex(*thing.position)))
    world.advance(times[-1] + 1)
    return np.array(points)


KINDS = ["rolling", "slowing", "speeding", "line", "ramp", "arc", "ramp arc", "wall"]


@pytest.mark.parametrize("kinds", list(itertools.combinations_with_replacement(KINDS, 2))[:-1], ids=" and ".join)
def test_every_pair_of_motions_collides_when_their_lone_tracks_first_touch(kinds):
    def gaps(seed, times):
        first, second = (track(kind, 2 * seed + index, times) for index, kind in enumerate(kinds))
        return distances_to_wall(first, second) - 0.7 if kinds[1] == "wall" else abs(first - second) - 1.4

    times, touches = np.linspace(0, 6, 200), 0
    for seed in range(25):
        sampled = gaps(seed, times)
        if sampled[0] < 0 or sampled.min() > 0:
            continue
        touches += 1
        early, late = times[np.argmax(sampled < 0) - 1 :][:2]
        for _ in range(6):
            finer = np.linspace(early, late, 33)
            early, late = finer[np.argmax(gaps(seed, finer) < 0) - 1 :][:2]
        world = World(100, 100)
        for index, kind in enumerate(kinds):
            start_travelling(world, kind, random.Random(2 * seed + index))
        world.advance(early - 1e-9)
        assert world.collisions == 0
        world.advance(late - early + 2e-9)
        assert world.collisions == 1
    assert touches


@pytest.mark.parametrize("surface", SURFACES, ids=str)
@pytest.mark.parametrize("count", [1, 6])
@pytest.mark.parametrize("acceleration", [None, 0.5])
def test_a_rover_pins_a_row_of_balls_to_the_wall_and_is_blocked(surface, count, acceleration):
    world = World(10, 10)
    rover = world.add(Rover(5, 5, 90, acceleration=acceleration))
    for index in range(count):
        world.add(Ball(5.3 + 0.2 * index, 5, **surface))
    move = rover.move(10)
    world.advance(30)
    assert (move.blocked, rover.x) == (True, approx(9.8 - 0.2 * count, abs=1e-6))
    assert deepest_overlap(world) < 1e-9
    assert energy(world) < 1e-9


def test_a_rover_pushes_a_dead_ball_along_in_resting_contact():
    world = World(20, 10)
    rover, ball = world.add(Rover(1, 5, 90)), world.add(Ball(1.3, 5, restitution=0, friction=2))
    move = rover.move(10)
    world.advance(9)
    assert ball.x - rover.x == approx(0.3, abs=1e-4)
    world.advance(9)
    assert (move.arrived, ball.x) == (True, approx(11.55, abs=0.01))


@pytest.mark.parametrize("settings", [{"speed": 2}, {"speed": 3, "friction": 0.5}, {"acceleration": 1}], ids=str)
def test_a_dead_ball_rests_against_the_wall(settings):
    world = World(5, 5)
    ball = world.add(Ball(1, 2, 90, restitution=0, **settings))
    world.advance(100)
    assert (ball.x, world.collisions, world.at_rest) == (exactly(4.9), 1, True)


def test_a_blow_passes_along_a_touching_row():
    world = World(20, 5)
    balls = [world.add(Ball(1, 2, 90, speed=1))] + [world.add(Ball(2 + 0.2 * index, 2)) for index in range(5)]
    world.advance(2)
    assert [ball.speed for ball in balls] == exactly([0, 0, 0, 0, 0, 1])


@pytest.mark.parametrize("restitution", [1, 0.9, 0.05, 0])
@pytest.mark.parametrize("rows", [5, 30])
def test_a_tight_rack_breaks(rows, restitution):
    world = World(100, 100)
    add_rack(world, rows, 50, 50, restitution=restitution)
    world.add(Ball(48, 50.01, 90, speed=8))
    for _ in range(10):
        world.advance(0.2)
        assert deepest_overlap(world) < 1e-9
    assert momentum(world) == exactly(8)
    assert energy(world) == exactly(32) if restitution == 1 else energy(world) < 32


@pytest.mark.parametrize("surface", SURFACES, ids=str)
def test_a_box_packed_solid_comes_to_rest(surface):
    world, chance = World(1, 1), random.Random(1)
    for x, y in itertools.product(np.arange(0.1, 1, 0.2), repeat=2):
        world.add(Ball(x, y, chance.uniform(0, 360), speed=1, **surface))
    world.advance(60)
    assert deepest_overlap(world) < 1e-9
    assert energy(world) < 1e-9


def test_a_ball_slides_along_a_corridor_of_its_own_width():
    world = World(0.2, 10)
    ball = world.add(Ball(0.1, 1, 60, speed=2))
    world.advance(5)
    assert ball.position == exactly((0.1, 6))


@settings(max_examples=12)
@given(seed=seeds, balls=st.sampled_from([8, 60]))
def test_the_outcome_is_the_same_to_the_bit_for_any_refresh(seed, balls):
    outcomes = []
    for refresh in (0.001, 1 / 60, 0.7, 7):
        world = mixed_scene(seed, balls)
        for _ in range(round(7 / refresh) - 1):
            world.advance(refresh)
        world.advance(7 - world.time)
        outcomes.append((world.time, world.collisions, world.poses().tolist(), world.velocities().tolist()))
    assert outcomes[0][1] > 0
    assert outcomes[1:] == outcomes[:-1]


@settings(max_examples=40)
@given(seed=seeds, balls=st.sampled_from([8, 60]))
def test_nothing_ever_overlaps(seed, balls):
    world = mixed_scene(seed, balls)
    for _ in range(80):
        world.advance(0.1)
        assert deepest_overlap(world) < 1e-9


def elastic_cloud(world, seed, count, low, high):
    chance = random.Random(seed)

    def ball():
        place = chance.uniform(low, high), chance.uniform(low, high), chance.uniform(0, 360)
        radius = chance.choice([0.05, 0.1, 0.2, 1])
        return Ball(*place, radius=radius, speed=chance.uniform(0, 5), mass=10 ** chance.uniform(-1, 2))

    scatter(world, count, ball)


@settings(max_examples=40)
@given(seed=seeds, count=st.integers(10, 150))
def test_elastic_balls_keep_their_energy_and_momentum(seed, count):
    world = World(2000, 2000)
    elastic_cloud(world, seed, count, 998, 1002)
    before = energy(world), momentum(world)
    world.advance(5)
    assume(world.collisions)
    assert (energy(world), momentum(world)) == approx(before, rel=1e-11)
    assert deepest_overlap(world) < 1e-9


def test_a_gas_keeps_its_energy_while_balls_and_walls_come_and_go():
    world, chance = World(12, 12), random.Random(5)
    for seed in range(8):
        scatter(world, 30, lambda: Wall(x := chance.uniform(0, 11), y := chance.uniform(0, 11), x + 0.5, y + 0.3))
        elastic_cloud(world, seed, 200, 0, 12)
        for thing in world.elements[::5] + world.walls[::2]:
            world.remove(thing)
        before = energy(world)
        world.advance(5)
        assert energy(world) == approx(before, rel=1e-11)
        assert deepest_overlap(world) < 1e-9


def test_a_violent_start_against_a_wall_late_in_time_is_blocked():
    world = World(10, 10)
    rover = world.add(Rover(9.8, 5, 90, acceleration=1e9))
    world.advance(1e7)
    move = rover.move(1)
    world.advance(1)
    assert (move.blocked, rover.x) == (True, exactly(9.8))
