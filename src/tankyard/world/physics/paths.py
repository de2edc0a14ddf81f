"""Where a body is at any time, computed from where and when its path began."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tankyard.compiling.jit import entry_point, kernel
from tankyard.world.physics.state import Record


@kernel
def dot(a: complex, b: complex) -> float:
    return a.real * b.real + a.imag * b.imag


@kernel
def cross(a: complex, b: complex) -> float:
    return a.real * b.imag - a.imag * b.real


@kernel
def scale(vector: complex, factor: float) -> complex:
    return complex(vector.real * factor, vector.imag * factor)


@kernel
def coast(body: Record, time: float) -> tuple[complex, complex]:
    """The position and velocity of a steady body at `time`."""
    velocity = scale(body.course, body.speed)
    return body.origin + scale(velocity, time - body.since), velocity


@kernel
def travel(body: Record, time: float) -> tuple[complex, complex, float]:
    """The position, course and speed at `time`."""
    elapsed = time - body.since
    gained = body.gain * elapsed
    distance = (body.speed + gained / 2) * elapsed
    half_turn = body.curve * elapsed / 2
    if half_turn == 0:
        return body.origin + scale(body.course, distance), body.course, body.speed + gained
    chord, course = arc(body.course, half_turn, distance, gained * elapsed / 2)
    return body.origin + chord, course, body.speed + gained


@kernel
def arc(course: complex, half_turn: float, distance: float, gained: float) -> tuple[complex, complex]:
    """The chord and final course of a steady turn, where `gained` of the `distance` is due to acceleration.

    This is the integral of (v + at)e^(iwt), taken about the middle of the turn so that slight turns lose no digits.
    """
    sin, cos = math.sin(half_turn), math.cos(half_turn)
    squared = half_turn * half_turn
    if squared < 4e-4:
        lean = half_turn * (1 / 3 - squared * (1 / 30 - squared / 840))
    else:
        lean = (sin - half_turn * cos) / squared
    half = complex(cos, sin)
    return course * half * complex(distance * (sin / half_turn), gained * lean), course * half * half


@kernel
def kinematics(body: Record, time: float) -> tuple[complex, complex, complex]:
    """The position, velocity and acceleration at `time`."""
    position, course, speed = travel(body, time)
    return position, scale(course, speed), course * complex(body.gain, speed * body.curve)


@kernel
def set_path(body: Record, time: float, position: complex, course: complex, speed: float, gain: float) -> None:
    """Begin a straight path, which ends only if it slows to a stop."""
    body.origin = position
    body.course = course
    body.since = time
    body.speed = speed
    body.gain = gain if speed > 0 or gain > 0 else 0.0
    body.curve = 0.0
    body.until = time - speed / gain if body.gain < 0 else math.inf
    body.steady = body.gain == 0
    body.driven = False
    body.version += 1


@kernel
def turn(spin: Record, time: float) -> tuple[float, float]:
    """The heading and the rate of spin at `time`."""
    elapsed = (time if time < spin.until else spin.until) - spin.since
    gained = spin.gain * elapsed
    return spin.heading + (spin.rate + gained / 2) * elapsed, spin.rate + gained if time < spin.until else 0.0


@entry_point
def locate(
    bodies: NDArray[Any], spins: NDArray[Any], slot: int, time: float
) -> tuple[complex, complex, float, float, float]:
    """One body's position, course, speed, heading and rate of spin."""
    position, course, speed = travel(bodies[slot], time)
    heading, rate = turn(spins[slot], time)
    return position, course, speed, heading, rate


@entry_point
def locate_all(
    bodies: NDArray[Any], spins: NDArray[Any], slots: NDArray[np.intp], time: float, poses: NDArray[np.float64]
) -> None:
    """Fill a row of `poses` with x, y, heading and velocity along x and y, for each of `slots`."""
    for row in range(len(slots)):
        position, course, speed = travel(bodies[slots[row]], time)
        poses[row, 0] = position.real
        poses[row, 1] = position.imag
        poses[row, 2] = turn(spins[slots[row]], time)[0]
        poses[row, 3] = course.real * speed
        poses[row, 4] = course.imag * speed
