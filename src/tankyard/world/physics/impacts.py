"""When two bodies first touch, whatever their paths."""

import math

from tankyard.compiling.jit import kernel
from tankyard.world.physics.paths import cross, dot, kinematics, scale
from tankyard.world.physics.state import Record

SEARCH_STEPS = 40


@kernel
def separation(offset: complex, axis: complex, length: float) -> tuple[complex, float]:
    """The direction and distance to `offset` from a segment that starts at 0. A disc's centre has length 0."""
    along = dot(offset, axis)
    if 0 < along < length:
        across = cross(axis, offset)
        return scale(axis * 1j, math.copysign(1.0, across)), abs(across)
    if along > 0:
        offset -= scale(axis, length)
    distance = math.sqrt(dot(offset, offset))
    return scale(offset, 1 / distance) if distance > 0 else axis, distance


@kernel
def time_to_cover(distance: float, speed: float, gain: float) -> float:
    """The first t for which speed·t + gain·t²/2 is `distance`, which is above 0; infinite if there is none."""
    discriminant = speed * speed + 2 * gain * distance
    if discriminant < 0:
        return math.inf
    if speed > 0:
        return 2 * distance / (speed + math.sqrt(discriminant))
    return (math.sqrt(discriminant) - speed) / gain if gain > 0 else math.inf


@kernel
def noise(velocity: complex, other: complex, depth: float) -> float:
    """Closing speeds below this may be mere rounding."""
    return depth + 1e-14 * (abs(velocity.real) + abs(velocity.imag) + abs(other.real) + abs(other.imag))


@kernel
def on_course(offset: complex, velocity: complex, reach: float) -> bool:
    """Whether a point at `offset`, at constant velocity, is heading to within `reach` of 0. Most pairs are not."""
    miss = cross(offset, velocity)
    return (dot(offset, velocity) < 0) & (miss * miss < dot(velocity, velocity) * reach * reach)  # & spares a branch


@kernel
def steady_wait(offset: complex, velocity: complex, reach: float, least_closing: float, depth: float) -> float:
    """How long a point that is `on_course` takes: one quadratic. NaN if it is too close a call for that."""
    closing, miss, speed_squared = -dot(offset, velocity), cross(offset, velocity), dot(velocity, velocity)
    discriminant = speed_squared * reach * reach - miss * miss
    if closing < reach * least_closing or discriminant < 2 * speed_squared * reach * depth:
        return math.nan
    clearance = dot(offset, offset) - reach * reach
    return clearance / (closing + math.sqrt(discriminant)) if clearance > 2 * reach * depth else 0.0


@kernel
def jerk_limit(body: Record, time: float, window: float) -> float:
    """The most that the acceleration can change in a second, between `time` and `window` later."""
    curve: float = abs(body.curve)
    gain: float = abs(body.gain)
    fastest: float = abs(body.speed + body.gain * (time - body.since)) + gain * window
    return curve * (curve * fastest + 2 * gain)


@kernel
def find_impact(a: Record, b: Record, now: float, horizon: float, depth: float) -> tuple[float, bool]:
    """When disc `a` first touches `b` before `horizon`, and whether that is certain.

    If it is not, nothing happens before the time given, and the search must go on from there.

    The gap is never smaller than its part along the present normal, and that part is a parabola in time, give or
    take the jerk of an arc. So stepping to the parabola's root cannot skip a contact, and converges on it as fast as
    Newton's method. The search aims at an overlap of `depth`: bodies that slide along, graze, or arrive just
    touching have not collided, and those at rest on each other always gain some time.
    """
    reach = a.radius + b.radius
    time = now
    aim = 0.0
    bend = abs(a.curve) + abs(b.curve)
    window = 1 / bend if bend > 0 else 0.0
    for step_count in range(SEARCH_STEPS):
        position_a, velocity_a, acceleration_a = kinematics(a, time)
        position_b, velocity_b, acceleration_b = kinematics(b, time)
        normal, distance = separation(position_a - position_b, b.course, b.length)
        gap = distance - reach
        velocity = velocity_a - velocity_b
        closing = -dot(normal, velocity)
        pressing = -dot(normal, acceleration_a - acceleration_b)
        clearly_closing = closing > noise(velocity_a, velocity_b, depth)
        if step_count == 0:
            if gap < depth and clearly_closing:
                return now, True
            aim = (gap if gap < 0 else 0.0) - depth
        if gap - aim < depth / 2:
            # Step back from the overlap to the touch, wherever the approach is straight enough to say when that was.
            if clearly_closing and -gap * (abs(pressing) + dot(velocity, velocity) / reach) < 0.01 * closing * closing:
                time += gap / closing
            return time if time > now else now, True
        if bend > 0:
            pressing += (jerk_limit(a, time, window) + jerk_limit(b, time, window)) * window / 3
        step = time_to_cover(gap - aim, closing, pressing)
        if bend > 0:
            step = step if step < window else window
            window = 4 * step
        if time + step >= horizon:
            return math.inf, False
        if time + step == time and closing > 0:
            return time, True
        time += step if time + step > time else time * 2.3e-16  # the least step that this late a time can take
    return time, False
