"""Where a body is at any time, computed from where and when its path began."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tankyard.engine.jit import entry_point, kernel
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
def travel(path: Record, time: float) -> tuple[complex, complex, float]:
    """The position, course and speed at `time`."""
    elapsed = time - path.since
    gained = path.gain * elapsed
    distance = (path.speed + gained / 2) * elapsed
    half_turn = path.curve * elapsed / 2
    if half_turn == 0:
        return path.origin + scale(path.course, distance), path.course, path.speed + gained
    # The integral of (v + at)e^(iwt), taken about the middle of the turn so that slight turns lose no digits.
    sin, cos = math.sin(half_turn), math.cos(half_turn)
    squared = half_turn * half_turn
    if squared < 4e-4:
        lean = half_turn * (1 / 3 - squared * (1 / 30 - squared / 840))
    else:
        lean = (sin - half_turn * cos) / squared
    half = complex(cos, sin)
    chord = complex(distance * (sin / half_turn), gained * elapsed / 2 * lean)
    return path.origin + path.course * half * chord, path.course * half * half, path.speed + gained


@kernel
def kinematics(path: Record, time: float) -> tuple[complex, complex, complex]:
    """The position, velocity and acceleration at `time`."""
    position, course, speed = travel(path, time)
    return position, scale(course, speed), course * complex(path.gain, speed * path.curve)


@kernel
def set_path(path: Record, time: float, position: complex, course: complex, speed: float, gain: float) -> None:
    """Begin a straight path, which ends only if it slows to a stop."""
    path.origin = position
    path.course = course
    path.since = time
    path.speed = speed
    path.gain = gain if speed > 0 or gain > 0 else 0.0
    path.curve = 0.0
    path.until = time - speed / gain if path.gain < 0 else math.inf


@kernel
def turn(spin: Record, time: float) -> tuple[float, float]:
    """The heading and the rate of spin at `time`."""
    elapsed = (time if time < spin.until else spin.until) - spin.since
    gained = spin.gain * elapsed
    return spin.heading + (spin.rate + gained / 2) * elapsed, spin.rate + gained if time < spin.until else 0.0


@entry_point
def locate(
    paths: NDArray[Any], spins: NDArray[Any], slot: int, time: float
) -> tuple[complex, complex, float, float, float]:
    """One body's position, course, speed, heading and rate of spin."""
    position, course, speed = travel(paths[slot], time)
    heading, rate = turn(spins[slot], time)
    return position, course, speed, heading, rate


@entry_point
def locate_all(
    paths: NDArray[Any], spins: NDArray[Any], slots: NDArray[np.intp], time: float, poses: NDArray[np.float64]
) -> None:
    """Fill a row of `poses` with x, y, heading and velocity along x and y, for each of `slots`."""
    for row in range(len(slots)):
        position, course, speed = travel(paths[slots[row]], time)
        poses[row, 0] = position.real
        poses[row, 1] = position.imag
        poses[row, 2] = turn(spins[slots[row]], time)[0]
        poses[row, 3] = course.real * speed
        poses[row, 4] = course.imag * speed


@entry_point
def roll(paths: NDArray[Any], slot: int, time: float, at: complex, course: complex, speed: float, gain: float) -> None:
    set_path(paths[slot], time, at, course, speed, gain)
