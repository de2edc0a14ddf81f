"""Following one tank through a round's frames: what an agent in its place would have observed, done and earned."""

import math
from ctypes import Structure, addressof

from tankyard import rules
from tankyard.compiling.jit import array_of, kernel
from tankyard.engine.events import SCANNED_ROBOT
from tankyard.engine.geometry import beam_touches, unit_vector
from tankyard.engine.state import Field, Tank, bullets, events, field_at, tanks
from tankyard.layout import record
from tankyard.rl import stepping
from tankyard.rl.match import (
    NUMBER_SIZE,
    SHORT_NUMBER_SIZE,
    Match,
    Plan,
    contacts,
    match_at,
    plan_array,
    short_number_array,
)
from tankyard.rl.portable.orders import locked_radar
from tankyard.rl.portable.sight import clip, remember

_DRIVE, _TURN, _GUN, _FIRE, _RADAR, _PARTS = range(6)
_NOT_A_SCAN = -1


@record
class Job(Structure):
    plan: int  # address
    tank: int
    frames: int  # address. They are ours to change
    frames_size: int
    observations: int  # the addresses of arrays of zeros, with room for every step
    actions: int
    rewards: int


_job_array = array_of(Job)


def follow(address: int) -> int:
    """Return the number of steps."""
    job = _job_array(address, 1)[0]
    plan = plan_array(job.plan, 1)[0]
    match, field = match_at(plan, 0), field_at(job.frames)
    plan.playing, plan.observations, match.played = True, job.observations, True
    stepping.start_episode(plan, match, field, 0)
    stepping.give_outcome(plan, match, field, 0)
    while not match.over and addressof(field) + field.size < job.frames + job.frames_size:
        action = job.actions + match.steps * _PARTS * SHORT_NUMBER_SIZE
        plan.rewards = job.rewards + match.steps * NUMBER_SIZE
        plan.observations += plan.observation_size * SHORT_NUMBER_SIZE
        stepping.begin_step(plan, match)
        while match.ticks_left and addressof(field) + field.size < job.frames + job.frames_size:
            before, field = field, field_at(addressof(field) + field.size)
            _add_action(action, before, field, job.tank, 1 / plan.frame_skip)
            if plan.locks_radar:
                _lock_radar(plan, match, before, field, job.tank)
            stepping.end_tick(plan, match, field, 0)
        stepping.end_step(plan, match, field, 0)
        stepping.give_outcome(plan, match, field, 0)
    return match.steps


@kernel
def _add_action(address: int, before: Field, field: Field, index: int, share: float) -> None:
    """The action that gives this tick. A step's is the mean of its ticks', with the strongest of their shots."""
    action, was, tank = short_number_array(address, _PARTS), tanks(before)[index], tanks(field)[index]
    action[_DRIVE].value += share * _speed_aimed_for(was, tank) / rules.MAX_VELOCITY
    action[_TURN].value += share * _turned(was.heading_radians, tank.heading_radians, rules.MAX_TURN_RATE_RADIANS)
    action[_GUN].value += share * _turned(
        was.gun_heading_radians, tank.gun_heading_radians, rules.GUN_TURN_RATE_RADIANS
    )
    action[_RADAR].value += share * _turned(
        was.radar_heading_radians, tank.radar_heading_radians, rules.RADAR_TURN_RATE_RADIANS
    )
    action[_FIRE].value = max(action[_FIRE].value, _power_fired(before, field, was, tank) / rules.MAX_BULLET_POWER)


@kernel
def _turned(before: float, after: float, most: float) -> float:
    return clip(rules.normal_relative_angle(after - before) / most, 1.0)


@kernel
def _speed_aimed_for(was: Tank, tank: Tank) -> float:
    """While a tank gains or loses speed as fast as it can, several actions would do. This is the one that it meant."""
    velocity = tank.velocity if tank.alive else tank.velocity_at_death
    distance = tank.distance_remaining + velocity
    if distance == 0 and was.distance_remaining * was.velocity > 0 and abs(was.velocity) > rules.DECELERATION:
        return math.copysign(tank.max_velocity, was.velocity)  # a wall or a tank has stopped it
    wanted = math.copysign(tank.max_velocity, distance) if distance != 0 else 0.0
    reached = rules.next_velocity(was.velocity, math.copysign(math.inf, distance), abs(wanted))
    return wanted if abs(reached - velocity) < 1e-9 else velocity


@kernel
def _power_fired(before: Field, field: Field, was: Tank, tank: Tank) -> float:
    for bullet in bullets(field):
        if bullet.owner == tank.index and bullet.number >= before.bullets_fired:
            return bullet.power
    heat = tank.gun_heat + field.gun_cooling_rate if tank.gun_heat > was.gun_heat else 1.0  # the bullet has gone
    return (heat - rules.gun_heat(0.0)) / (rules.gun_heat(1.0) - rules.gun_heat(0.0))


@kernel
def _lock_radar(plan: Plan, match: Match, before: Field, field: Field, index: int) -> None:
    """Put what the locked radar would have done and seen in place of the robot's own."""
    was, tank, known = tanks(before)[index], tanks(field)[index], contacts(plan, match, index)
    turn = clip(locked_radar(was, known, before.time, before.players_alive - 1), 1.0) * rules.RADAR_TURN_RATE_RADIANS
    carried = rules.normal_relative_angle(tank.gun_heading_radians - was.gun_heading_radians)
    turn = carried + clip(turn - carried, rules.RADAR_TURN_RATE_RADIANS)
    tank.radar_heading_radians = rules.normal_absolute_angle(was.radar_heading_radians + turn)
    tank.sweep_from_x, tank.sweep_from_y = was.sweep_to_x, was.sweep_to_y
    tank.sweep_to_x, tank.sweep_to_y = unit_vector(tank.radar_heading_radians)
    for event in events(field):
        event.kind = _NOT_A_SCAN if event.kind == SCANNED_ROBOT else event.kind
    for other in tanks(field):
        if tank.alive and other.alive and other.index != index and beam_touches(tank, other):
            contact, is_teammate = known[other.index - (other.index > index)], other.side == tank.side
            remember(
                contact, field.time, other.x, other.y, other.heading_radians, other.velocity, other.energy, is_teammate
            )
