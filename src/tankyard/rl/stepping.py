"""One step of one battlefield: orders, ticks, rewards, a restart if one is due, and observations."""

from collections.abc import Callable
from ctypes import addressof, sizeof

from tankyard.compiling.jit import array_of, kernel
from tankyard.engine.events import ROBOT_DEATH, SCANNED_ROBOT
from tankyard.engine.frames import write_frame
from tankyard.engine.start import start_round
from tankyard.engine.state import Field, Tank, events, tanks
from tankyard.engine.tick import tick
from tankyard.rl.full_state import observe_hidden, see_everyone
from tankyard.rl.match import (
    AGENT,
    NEXT_STEP,
    ROBOT,
    SAME_STEP,
    SHORT_NUMBER_SIZE,
    Match,
    Plan,
    clear,
    contacts,
    contacts_at,
    drivers,
    field_of,
    leads_at,
    match_at,
    short_number_array,
)
from tankyard.rl.opponents import drive_opponent, prepare_opponent
from tankyard.rl.portable.orders import locked_radar, orders_for
from tankyard.rl.portable.sight import ContactView, OwnView, observe, remember
from tankyard.rl.rewards import give_nothing, give_rewards, is_out

TICK, START_ROUND, _GIVE_ORDERS, _TAKE_IN_TICK, _END_STEP, _START_EPISODE, _GIVE_NOTHING, _OBSERVE = range(8)
_OWN_VIEW_SIZE, _CONTACT_VIEW_SIZE = sizeof(OwnView), sizeof(ContactView)
_own_views = array_of(OwnView)
_contact_views = array_of(ContactView)


@kernel
def step(plan: Plan, index: int, run: Callable[[Plan, int, int], bool]) -> None:
    """`run(plan, index, phase)` does each phase: `run_compiled`, or one that has Python robots to call."""
    match = match_at(plan, index)
    playing = plan.playing and not match.over
    if playing:
        for _ in range(plan.frame_skip):
            run(plan, index, _GIVE_ORDERS)
            run(plan, index, TICK)
            if run(plan, index, _TAKE_IN_TICK):
                break
        run(plan, index, _END_STEP)
    if match.restart or (match.over and plan.playing and plan.autoreset == (SAME_STEP if playing else NEXT_STEP)):
        run(plan, index, START_ROUND)
        run(plan, index, _START_EPISODE)
        run(plan, index, _TAKE_IN_TICK)
    if not playing:
        run(plan, index, _GIVE_NOTHING)
    run(plan, index, _OBSERVE)


@kernel
def run_compiled(plan: Plan, index: int, phase: int) -> bool:
    field = field_of(match_at(plan, index))
    if phase == TICK:
        tick(field)
    elif phase != START_ROUND:
        return run_own_phase(plan, index, phase)
    elif not start_round(field):
        plan.no_room = True
    return False


@kernel
def run_own_phase(plan: Plan, index: int, phase: int) -> bool:
    """A phase that is the environment's and not the engine's. Return whether it ends the step's ticks."""
    match = match_at(plan, index)
    field = field_of(match)
    if phase == _TAKE_IN_TICK:
        return _take_in_tick(plan, match, field, index)
    if phase == _GIVE_ORDERS:
        _give_orders(plan, match, field, index)
    elif phase == _END_STEP:
        give_rewards(plan, match, field, index)
        if match.over and plan.autoreset == SAME_STEP:
            _observe_all(plan, match, field, index, plan.final_observations)
    elif phase == _START_EPISODE:
        _start_episode(plan, match, field)
    elif phase == _GIVE_NOTHING:
        give_nothing(plan, match, index)
    else:
        _observe_all(plan, match, field, index, plan.observations)
    return False


@kernel
def has_nan_action(plan: Plan) -> bool:
    found = False
    for number in short_number_array(plan.actions, plan.match_count * plan.agent_count * plan.action_size):
        found |= number.value != number.value
    return found


@kernel
def _start_episode(plan: Plan, match: Match, field: Field) -> None:
    match.steps, match.points, match.over, match.restart = 0, 0.0, False, False
    clear(addressof(match) + contacts_at(plan, 0), leads_at(plan, plan.learner_count) - contacts_at(plan, 0))
    for tank in tanks(field):
        driver = drivers(plan, match)[tank.index]
        driver.done, driver.energy = False, tank.energy
        if driver.kind == AGENT:
            tank.adjust_gun_for_body = tank.adjust_radar_for_body = tank.adjust_radar_for_gun = True
        elif driver.kind != ROBOT:
            prepare_opponent(field, tank, driver)


@kernel
def _give_orders(plan: Plan, match: Match, field: Field, index: int) -> None:
    for tank in tanks(field):
        driver = drivers(plan, match)[tank.index]
        if tank.alive and driver.kind == AGENT:
            _obey(plan, match, field, tank, driver.agent, index)
        elif tank.alive and driver.kind != ROBOT:
            drive_opponent(field, tank, driver)


@kernel
def _obey(plan: Plan, match: Match, field: Field, tank: Tank, agent: int, index: int) -> None:
    row = index * plan.agent_count + agent
    action = short_number_array(plan.actions + row * plan.action_size * SHORT_NUMBER_SIZE, plan.action_size)
    if plan.locks_radar:
        radar = locked_radar(tank, contacts(plan, match, agent), field.time, field.players_alive - 1)
    else:
        radar = action[4].value
    distance, speed, body_turn, turn_rate, gun_turn, radar_turn, power = orders_for(
        action[0].value, action[1].value, action[2].value, action[3].value, radar
    )
    if tank.energy > 0:  # as for a robot, a disabled tank takes no order to move
        tank.distance_remaining, tank.turn_remaining_radians = distance, body_turn
    tank.gun_turn_remaining_radians, tank.radar_turn_remaining_radians = gun_turn, radar_turn
    tank.max_velocity, tank.max_turn_rate_radians, tank.fire_power = speed, turn_rate, power


@kernel
def _take_in_tick(plan: Plan, match: Match, field: Field, index: int) -> bool:
    """Let the agents remember what they saw, and return whether all learners are out."""
    if plan.tape and index == 0:
        plan.tape_used += write_frame(field, plan.tape + plan.tape_used)
    if plan.bullet_views:
        for tank in tanks(field):
            agent = drivers(plan, match)[tank.index].agent
            if agent >= 0:
                see_everyone(field, tank, contacts(plan, match, agent))
    else:
        _take_in_events(plan, match, field)
    all_out = True
    for learner in range(plan.learner_count):
        all_out &= is_out(field, tanks(field)[learner])
    return all_out


@kernel
def _take_in_events(plan: Plan, match: Match, field: Field) -> None:
    for event in events(field):
        agent = drivers(plan, match)[event.tank].agent
        if agent >= 0 and (event.kind == SCANNED_ROBOT or event.kind == ROBOT_DEATH):
            contact = contacts(plan, match, agent)[event.other - (event.other > event.tank)]
            if event.kind == ROBOT_DEATH:
                contact.known = 0.0
            else:
                is_teammate = tanks(field)[event.other].side == tanks(field)[event.tank].side
                remember(
                    contact, field.time, event.x, event.y, event.heading, event.velocity, event.energy, is_teammate
                )


@kernel
def _observe_all(plan: Plan, match: Match, field: Field, index: int, observations: int) -> None:
    size, count = plan.observation_size * SHORT_NUMBER_SIZE, plan.contact_views
    for tank in tanks(field):
        agent = drivers(plan, match)[tank.index].agent
        if agent >= 0:
            address = observations + (index * plan.agent_count + agent) * size
            own, views = _own_views(address, 1)[0], _contact_views(address + _OWN_VIEW_SIZE, count)
            known, others = contacts(plan, match, agent), field.players_alive - tank.alive
            seen = observe(own, views, count, tank, known, field.time, others, field.width, field.height)
            filled = _OWN_VIEW_SIZE + seen * _CONTACT_VIEW_SIZE
            clear(address + filled, size - filled)
            if plan.bullet_views:
                observe_hidden(plan, field, tank, known, address + _OWN_VIEW_SIZE + count * _CONTACT_VIEW_SIZE)
