"""`tankyard.world` beside pymunk: error and time on a pool break and on 1,000 balls; then senses, copies and scale.

Error is the mean distance of the balls from where a brute-force solver, written here, puts them. It is taken
early, because both scenes are chaotic: in a few seconds even rounding grows as large as the table. pymunk's error
depends on its step, so it runs at three; the speed-up is taken against its fastest.
"""

import copy
import functools
import itertools
import math
import pickle
import random
import time
from dataclasses import dataclass

import numpy as np
import pymunk
from numpy.polynomial import polynomial

from tankyard.world import Ball, Rover, World, load_scene

REFRESH_RATE = 60


@dataclass
class Scene:
    width: float
    height: float
    radius: float
    positions: list[complex]
    velocities: list[complex]
    friction: float = 0.0
    restitution: float = 1.0


def pool_break():
    """The rack has hairline gaps, as real ones do: with none, the order of impacts has no one right answer."""
    chance, radius = random.Random(1), 0.0286
    pitch = radius + 2e-4
    rack = [
        complex(1.9 + row * math.sqrt(3) * pitch, 0.635 + (2 * seat - row) * pitch)
        + complex(chance.uniform(-1e-4, 1e-4), chance.uniform(-1e-4, 1e-4))
        for row in range(5)
        for seat in range(row + 1)
    ]
    return Scene(2.54, 1.27, radius, [0.635 + 0.65j, *rack], [8 - 0.05j] + [0j] * 15, friction=0.15, restitution=0.95)


def gas(count):
    """Balls that cover an eighth of the floor, however many they are."""
    chance, across = random.Random(count), math.ceil(math.sqrt(count))
    positions = [
        complex(index % across + chance.uniform(0.25, 0.75), index // across + chance.uniform(0.25, 0.75)) / 2
        for index in range(count)
    ]
    velocities = [complex(chance.gauss(0, 1), chance.gauss(0, 1)) for _ in positions]
    return Scene(across / 2, across / 2, 0.1, positions, velocities)


def build_world(scene):
    world = World(scene.width, scene.height)
    settings = {"radius": scene.radius, "friction": scene.friction, "restitution": scene.restitution}
    for position, velocity in zip(scene.positions, scene.velocities, strict=True):
        heading = math.degrees(math.atan2(velocity.real, velocity.imag))
        world.add(Ball(position.real, position.imag, heading, speed=abs(velocity), **settings))
    return world


def play_world(scene, seconds):
    world = build_world(scene)
    for _ in range(seconds * REFRESH_RATE):
        world.advance(1 / REFRESH_RATE)
    return world.poses()[:, :2] @ [1, 1j]


def build_pymunk(scene, hashed):
    space = pymunk.Space()
    space.collision_slop = scene.radius / 1000  # its default suits pixels
    if hashed:
        space.use_spatial_hash(4 * scene.radius, 10 * len(scene.positions))
    thick = 1.0  # or fast balls would tunnel out
    left, right, bottom, top = -thick, scene.width + thick, -thick, scene.height + thick
    shapes = [
        pymunk.Segment(space.static_body, start, end, thick)
        for start, end in itertools.pairwise(
            [(left, bottom), (right, bottom), (right, top), (left, top), (left, bottom)]
        )
    ]
    bodies = []
    for position, velocity in zip(scene.positions, scene.velocities, strict=True):
        body = pymunk.Body(1, math.inf)
        body.position, body.velocity = (position.real, position.imag), (velocity.real, velocity.imag)
        space.add(body)
        bodies.append(body)
        shapes.append(pymunk.Circle(body, scene.radius))
        if scene.friction:  # a joint that drags with a limited force is Chipmunk's own recipe, and needs no callback
            drag = pymunk.PivotJoint(space.static_body, body, (0, 0), (0, 0))
            drag.max_bias, drag.max_force = 0, scene.friction
            space.add(drag)
    for shape in shapes:
        shape.elasticity = math.sqrt(scene.restitution)  # it multiplies the two
    space.add(*shapes)
    return space, bodies


def play_pymunk(scene, seconds, rate, hashed=False):
    space, bodies = build_pymunk(scene, hashed)
    for _ in range(seconds * rate):
        space.step(1 / rate)
    return np.array([complex(*body.position) for body in bodies])


def first_contact(coefficients):
    """The first time at which a polynomial gap falls through zero."""
    slope = polynomial.polyder(coefficients)
    roots = polynomial.polyroots(coefficients)
    real = [root.real for root in roots if root.imag == 0 and root.real > -1e-9]
    polished = [t - polynomial.polyval(t, coefficients) / s for t in real if (s := polynomial.polyval(t, slope)) < 0]
    return min(polished, default=math.inf)


def play_brute_force(scene, seconds):
    """Move every ball to the next contact, which is the first root among the pairs that could meet soon."""
    p, v = np.array(scene.positions), np.array(scene.velocities)
    reach, bounce = 2 * scene.radius, 1 + scene.restitution
    sides = [(1, 0), (-1, scene.width), (1j, 0), (-1j, scene.height)]  # each an inward normal and an offset
    left = float(seconds)
    while left > 0:
        window = min(left, scene.radius / 8 / max(abs(v).max(), 1e-9))
        near = np.argwhere(np.triu(abs(p - p[:, None]) < 1.25 * reach, 1))  # room for twice the top speed
        left -= window
        while window > 0:
            speed = abs(v)
            a = -scene.friction * v / np.where(speed > 0, speed, 1)
            stops = np.where(speed > 0, speed / scene.friction, math.inf) if scene.friction else [math.inf]
            events = [(window, None, None, None), (min(stops), int(np.argmin(stops)), None, None)]
            first, second = near.T
            soon = abs(p[first] - p[second]) - reach <= (abs(v[first] - v[second]) + scene.friction * window) * window
            for i, j in near[soon]:
                offset = np.array([p[i] - p[j], v[i] - v[j], (a[i] - a[j]) / 2])
                events.append(
                    (first_contact(polynomial.polysub(np.convolve(offset, offset.conj()).real, [reach**2])), i, j, None)
                )
            for normal, offset in sides:
                gap = (p / normal).real + offset - scene.radius
                for i in np.flatnonzero(gap <= speed * window):
                    events.append(
                        (first_contact([gap[i], (v[i] / normal).real, (a[i] / normal).real / 2]), i, None, normal)
                    )
            step, i, j, normal = min(events, key=lambda event: event[0])
            p, v, window = p + v * step + a * step**2 / 2, v + a * step, window - step
            if j is not None:
                normal = (p[i] - p[j]) / abs(p[i] - p[j])
                change = bounce / 2 * ((v[i] - v[j]) / normal).real * normal
                v[i], v[j] = v[i] - change, v[j] + change
            elif normal:
                v[i] -= bounce * (v[i] / normal).real * normal
            elif i is not None:
                v[i] = 0
    return p


def cpu_seconds(work, repeats):
    """The least of several runs, and what the work returned."""
    best = math.inf
    for _ in range(repeats):
        began = time.process_time()
        result = work()
        best = min(best, time.process_time() - began)
    return best, result


def compare(title, scene, seconds, checked_at, repeats):
    print(f"\n{title}: set-up and {seconds} s, with the error taken at {checked_at} s")
    truth = play_brute_force(scene, checked_at)
    ours, _ = cpu_seconds(lambda: play_world(scene, seconds), repeats)
    our_error = abs(play_world(scene, checked_at) - truth).mean()
    print(f"  {'tankyard, refreshed at 60 Hz':30} {ours * 1e3:9.2f} ms   error {our_error:.1e} m")
    runs = {
        hashed: cpu_seconds(functools.partial(play_pymunk, scene, seconds, REFRESH_RATE, hashed), repeats)[0]
        for hashed in (False, True)
    }
    hashed, errors = min(runs, key=runs.get), []
    for rate in (REFRESH_RATE, 600, 6000):
        if rate != REFRESH_RATE:
            runs[rate] = cpu_seconds(functools.partial(play_pymunk, scene, seconds, rate, hashed), 1)[0]
        errors.append(abs(play_pymunk(scene, checked_at, rate, hashed) - truth).mean())
        taken = runs.get(rate, runs[hashed])
        print(f"  {f'pymunk, stepped at {rate} Hz':30} {taken * 1e3:9.2f} ms   error {errors[-1]:.1e} m")
    smaller = "smaller" if our_error <= min(errors) else "LARGER"
    print(f"  {min(runs.values()) / ours:.1f}× pymunk's fastest, at a {smaller} error (target: 2×, no larger)")


def drift():
    world = World(40, 40)
    ball = world.add(Ball(1, 1, 90, acceleration=1))
    rover = world.add(Rover(1, 5, rotation_speed=10 / 6))
    rover.rotate(10)
    space, body = pymunk.Space(), pymunk.Body(1, 1)
    space.gravity = 1, 0
    space.add(body)
    for _ in range(6 * REFRESH_RATE):
        world.advance(1 / REFRESH_RATE)
        space.step(1 / REFRESH_RATE)
    print(f"Accelerating at 1 m/s² for 6 s (exactly 18 m): tankyard {ball.x - 1:.12g}, pymunk {body.position.x:.12g}")
    print(f"A slow turn of 10°: {rover.heading:.12g}")


def real_time(seconds=5):
    world, moments = build_world(gas(1000)), []

    def read(world):
        world.poses()
        moments.append(time.monotonic())

    began = time.monotonic()
    used, _ = cpu_seconds(lambda: world.run(seconds, refresh=1 / REFRESH_RATE, on_refresh=read), 1)
    rate = len(moments) / (moments[-1] - began)
    print(f"\n1,000 balls in real time: {rate:.1f} refreshes a second, on {used / seconds:.1%} of a core (target: 60)")


def scale():
    print("\nCost for each collision (target: about level at 10,000 balls)")
    for count in (100, 1000, 10_000, 100_000):
        adding, world = cpu_seconds(functools.partial(build_world, gas(count)), 1)
        world.advance(0.5)
        each = math.inf
        for _ in range(5):
            before = world.collisions
            taken, _ = cpu_seconds(functools.partial(world.advance, 60_000 / count), 1)
            each = min(each, taken / (world.collisions - before))
        print(f"  {count:7,} balls: {each * 1e6:5.2f} µs, and {adding / count * 1e6:3.0f} µs to add each")


def senses(count, queries=2000):
    """Each query from random free points, beside the quicker of pymunk's two indexes."""
    scene, chance, anything = gas(count), random.Random(0), pymunk.ShapeFilter()
    world, spaces = build_world(scene), [build_pymunk(scene, hashed)[0] for hashed in (False, True)]
    world.advance(0)
    for space in spaces:
        space.step(1e-12)
    cases = []
    while len(cases) < queries:
        start, angle = (chance.uniform(0, scene.width), chance.uniform(0, scene.height)), chance.uniform(0, 360)
        end = start[0] + 5 * math.sin(math.radians(angle)), start[1] + 5 * math.cos(math.radians(angle))
        if not world.within(start, 0):
            cases.append((start, angle, end))
    pairs = {
        "ray of 5 m": (
            lambda: [world.ray(start, angle, 5) for start, angle, _ in cases],
            lambda space: [space.segment_query_first(start, end, 0, anything) for start, _, end in cases],
        ),
        "line of sight": (
            lambda: [world.can_see(start, end) for start, _, end in cases],
            lambda space: [not space.segment_query_first(start, end, 0, anything) for start, _, end in cases],
        ),
        "nearest in 1 m": (
            lambda: [world.nearest(start, reach=1) for start, _, _ in cases],
            lambda space: [space.point_query_nearest(start, 1, anything) for start, _, _ in cases],
        ),
        "all within 1 m": (
            lambda: [world.within(start, 1) for start, _, _ in cases],
            lambda space: [space.point_query(start, 1, anything) for start, _, _ in cases],
        ),
    }
    print(f"\nSenses among {count:,} balls (target: 2× pymunk)")
    for title, (ours, theirs) in pairs.items():
        taken, found = cpu_seconds(ours, 5)
        peer, expected = min((cpu_seconds(functools.partial(theirs, space), 5) for space in spaces), key=lambda r: r[0])
        same = sum(bool(one) == bool(two) for one, two in zip(found, expected, strict=True)) / queries
        print(
            f"  {title:15} {taken / queries * 1e6:6.2f} µs, pymunk {peer / queries * 1e6:6.2f} µs: "
            f"{peer / taken:.1f}×, agreeing on whether there is something in {same:.1%}"
        )


def copies(repeats=200):
    print("\nA pool table (target: a copy costs less than a shot)")
    racked, spread = load_scene("pool"), load_scene("pool")
    spread.advance(60)
    ways = {"copy()": World.copy, "deepcopy": copy.deepcopy, "pickle": lambda table: pickle.loads(pickle.dumps(table))}
    for title, way in ways.items():
        taken, _ = cpu_seconds(lambda way=way: [way(spread).time for _ in range(repeats)], 5)
        print(f"  {title:30} {taken / repeats * 1e6:5.0f} µs")
    cue = spread.find("Cue")
    for title, table, speed in [("the break", racked, 0), ("a later shot, at 3 m/s", spread, 3)]:
        trials = [table.copy() for _ in range(repeats)]
        began = time.process_time()
        for number, trial in enumerate(trials):
            if speed:
                trial.find(cue).roll(speed, number * 360 / repeats)
            trial.advance(60)
        print(f"  {title:30} {(time.process_time() - began) / repeats * 1e6:5.0f} µs")


if __name__ == "__main__":
    play_world(pool_break(), 1)  # compiles, or loads what was compiled
    drift()
    compare("Pool break", pool_break(), seconds=10, checked_at=1, repeats=20)
    compare("1,000 balls", gas(1000), seconds=10, checked_at=1, repeats=3)
    real_time()
    senses(1000)
    senses(10_000)
    copies()
    scale()
