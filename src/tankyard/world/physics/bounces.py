"""What a collision does.

Instant impacts alone can need infinitely many in a finite time. Each way in which that happens has its own way out
here, and none of them touches a collision that has room around it:

- Inelastic balls in a cluster collapse. After a flurry of impacts they bounce elastically, which always ends, and
  those with thrust stop pushing.
- A body that presses on another would hop ever faster. It is parted from it just enough for hops of `HOP`.
- A ball that a rover drives at a wall would gain speed without bound. It stops bouncing off the rover instead, and
  the rover is blocked once the ball has no room left.
- Balls wedged between walls pass a blow to and fro for ever. Under enough strain the walls absorb it.
"""

import math
from typing import Any

from numpy.typing import NDArray

from tankyard.compiling.jit import kernel
from tankyard.world.physics.impacts import separation
from tankyard.world.physics.paths import cross, dot, kinematics, scale, set_path
from tankyard.world.physics.state import BALL, ROVER, Record

CRAMPED = 0.01  # radii: a ball that travels further than this between impacts is in no trouble
GAPLESS = 1e-9  # m
GAPLESS_STRAIN = 40.0  # what an impact with no travel before it adds, where a merely cramped one adds 1
BALL_STRAIN_SHARE = 0.01  # free balls always come apart in the end, so their impacts count for little
FLURRY = 60.0
FLURRY_DRAIN = 200.0  # a second
JAMMED = 20_000.0  # strain at which walls and rovers absorb a ball's blows
SEIZED = 22_000.0  # strain at which it stops dead
STRAIN_DRAIN = 5_000.0  # a second
HOP = 0.005  # s
NUDGE = 0.05  # the most that bodies are parted by for the sake of a hop, as a share of their speed
SQUEEZE = 0.05  # s: a ball that comes back to a rover this soon is being squeezed
PINCH = 1e-6  # s
PINNED = 20  # pinches


@kernel
def collide(header: Record, bodies: NDArray[Any], matter: NDArray[Any], now: float) -> None:
    """Change the paths of the header's first and second bodies, which touch. If either is a ball, the first is."""
    a, b = bodies[header.first], bodies[header.second]
    position_a, velocity_a, _ = kinematics(a, now)
    position_b, velocity_b, _ = kinematics(b, now)
    normal, distance = separation(position_a - position_b, b.course, b.length)
    overlap = a.radius + b.radius - distance
    way_out = scale(normal, overlap if overlap > 0 else 0.0)  # undoes rounding, so that it cannot add up
    shove = dot(normal, velocity_b) if b.kind == ROVER else 0.0
    header.normal = normal
    header.closing = dot(normal, velocity_b - velocity_a)
    header.collisions += 1

    if a.kind == ROVER:
        if dot(normal, velocity_a) < 0:
            halt(a, now, position_a + way_out)
        if shove > 0:
            halt(b, now, position_b - way_out)
        return

    ball, other = matter[header.first], matter[header.second]
    count_impact(ball, position_a - a.origin, a.radius, now, b.kind == BALL)
    if b.kind == BALL:
        count_impact(other, position_b - b.origin, b.radius, now, b.kind == BALL)
    parting, stuck = choose_parting(header, bodies, matter, shove, now)
    if stuck and shove > 0:
        halt(a, now, position_a)
        halt(b, now, position_b - way_out)
        return

    share = ball.lightness / (ball.lightness + other.lightness)
    position_a += scale(way_out, share)
    position_b -= scale(way_out, 1 - share)
    if stuck:
        halt(a, now, position_a)
        if b.kind == BALL:
            halt(b, now, position_b)
        return

    for _ in range(2):
        change = scale(normal, header.closing + parting)
        launch(a, ball, now, position_a, velocity_a, scale(change, share))
        if b.kind == BALL:
            launch(b, other, now, position_b, velocity_b, scale(change, share - 1))
        elif a.speed == 0:
            halt(a, now, position_a)  # it rests against what stopped it, even if it has thrust
        needed = 0.0 if a.steady and b.steady else hop_speed(a, b, normal, distance, now, shove > 0)
        if parting >= needed:
            break
        parting = needed


@kernel
def choose_parting(
    header: Record, bodies: NDArray[Any], matter: NDArray[Any], shove: float, now: float
) -> tuple[float, bool]:
    """How fast a ball is to part from what it has hit, and whether it is stuck instead."""
    ball, other = matter[header.first], matter[header.second]
    restitution = ball.restitution if ball.restitution < other.restitution else other.restitution
    parting = restitution * header.closing if header.closing > 0 else -header.closing
    before, ball.last_partner = ball.last_partner, header.second
    if bodies[header.second].kind == BALL:
        other.last_partner = header.first
        if ball.flurry > FLURRY or other.flurry > FLURRY:
            parting = abs(header.closing)
        return parting, ball.strain > SEIZED and other.strain > SEIZED
    if shove <= 0:
        return parting if ball.strain <= JAMMED else 0.0, ball.strain > SEIZED
    since_shove, ball.last_shove = now - ball.last_shove, now
    ball.pinches = ball.pinches + 1 if since_shove < PINCH and bodies[before].kind != BALL else 0
    if since_shove < SQUEEZE and before != header.second:
        parting = NUDGE * shove
    return parting, ball.pinches > PINNED or ball.strain > JAMMED


@kernel
def count_impact(ball: Record, travelled: complex, radius: float, now: float, with_ball: bool) -> None:
    """Keep count of a ball's impacts at close quarters. The counts drain away with time."""
    distance = abs(travelled.real) + abs(travelled.imag)
    elapsed = now - ball.last_hit
    ball.last_hit = now
    if distance > CRAMPED * radius:
        ball.flurry = ball.strain = 0.0
        return
    strain = GAPLESS_STRAIN if distance < GAPLESS else 1.0
    ball.flurry = drained(ball.flurry, FLURRY_DRAIN * elapsed, 2 * FLURRY) + (1.0 if with_ball else 0.0)
    ball.strain = drained(ball.strain, STRAIN_DRAIN * elapsed, SEIZED + GAPLESS_STRAIN)
    ball.strain += strain * BALL_STRAIN_SHARE if with_ball else strain


@kernel
def drained(level: float, loss: float, brim: float) -> float:
    level = (level if level < brim else brim) - loss
    return level if level > 0 else 0.0


@kernel
def hop_speed(a: Record, b: Record, normal: complex, distance: float, now: float, shoved: bool) -> float:
    """How fast two bodies must part to stay apart for a hop; 0 or less unless one presses on the other."""
    _, velocity_a, acceleration_a = kinematics(a, now)
    _, velocity_b, acceleration_b = kinematics(b, now)
    sliding = cross(normal, velocity_a - velocity_b)
    pressing = dot(normal, acceleration_b - acceleration_a) - sliding * sliding / distance
    if pressing <= 0 or shoved:
        return pressing * HOP / 2
    # With no rover to pay for it, the energy that this adds must stay far below what a jam absorbs.
    most = NUDGE * math.sqrt(dot(velocity_a, velocity_a) + dot(velocity_b, velocity_b))
    return pressing * HOP / 2 if pressing * HOP / 2 < most else most


@kernel
def launch(body: Record, ball: Record, now: float, position: complex, before: complex, change: complex) -> None:
    """Set a ball rolling freely after a blow."""
    velocity = before + change
    speed = math.sqrt(dot(velocity, velocity))
    if speed <= 1e-14 * (abs(before.real) + abs(before.imag)):  # all that is left is rounding
        speed = 0.0
    course = scale(velocity, 1 / speed) if speed > 0 else body.course
    set_path(body, now, position, course, speed, (ball.thrust if ball.flurry <= FLURRY else 0.0) - ball.friction)


@kernel
def halt(body: Record, now: float, position: complex) -> None:
    set_path(body, now, position, body.course, 0.0, 0.0)
