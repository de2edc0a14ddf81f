"""One step of one battlefield: orders, ticks, rewards, a restart if one is due, and observations."""

from ctypes import addressof, sizeof

from tankyard.compiling.jit import array_of, kernel
from tankyard.engine.events import ROBOT_DEATH, SCANNED_ROBOT
from tankyard.engine.frames import write_frame
from tankyard.engine.rng import uniform
from tankyard.engine.start import start_round
from tankyard.engine.state import Field, Tank, events, number_array, tanks
from tankyard.engine.tick import tick
from tankyard.rl.full_state import observe_hidden, see_everyone
from tankyard.rl.levels import drive_opponent, prepare_opponent
from tankyard.rl.match import (
    AGENT,
    NEXT_STEP,
    NUMBER_SIZE,
    ROBOT,
    SAME_STEP,
    SHORT_NUMBER_SIZE,
    Match,
    Plan,
    choice_array,
    clear,
    contacts,
    contacts_at,
    drivers,
    field_of,
    frozen_row,
    leads_at,
    match_at,
    short_number_array,
    start_array,
)
from tankyard.rl.portable.orders import locked_radar, orders_for
from tankyard.rl.portable.sight import ContactView, OwnView, observe, remember
from tankyard.rl.rewards import give_nothing, give_rewards, is_out

_OWN_VIEW_SIZE, _CONTACT_VIEW_SIZE = sizeof(OwnView), sizeof(ContactView)
_own_views = array_of(OwnView)
_contact_views = array_of(ContactView)


@kernel
def step(plan: Plan, index: int) -> None:
    """Where no robot plays. Robots take their turns between the same parts."""
    match = match_at(plan, index)
    field = field_of(match)
    begin_step(plan, match)
    while match.ticks_left:
        give_orders(plan, match, field, index)
        tick(field)
        end_tick(plan, match, field, index)
    if end_step(plan, match, field, index):
        place_tanks(plan, field)
        start_episode(plan, match, field, index)
    give_outcome(plan, match, field, index)


@kernel
def begin_step(plan: Plan, match: Match) -> None:
    match.played = plan.playing and not match.over
    match.ticks_left = plan.frame_skip if match.played else 0


@kernel
def end_tick(plan: Plan, match: Match, field: Field, index: int) -> None:
    _take_in_tick(plan, match, field, index)
    all_out = True
    for learner in range(plan.learner_count):
        all_out &= is_out(field, tanks(field)[drivers(plan, match)[learner].learners_tank])
    match.ticks_left = 0 if all_out else match.ticks_left - 1


@kernel
def end_step(plan: Plan, match: Match, field: Field, index: int) -> bool:
    """Return whether a new episode must start. If so, its opponents have been drawn."""
    if match.played:
        give_rewards(plan, match, field, index)
    if match.over and plan.playing and plan.autoreset == (SAME_STEP if match.played else NEXT_STEP):
        match.restart = True
        if match.played:
            _observe_all(plan, match, field, index, plan.final_observations)
    if match.restart:
        _draw_opponents(plan, match)
    return match.restart


@kernel
def give_outcome(plan: Plan, match: Match, field: Field, index: int) -> None:
    if not match.played:
        give_nothing(plan, match, index)
    _observe_all(plan, match, field, index, plan.observations)


@kernel
def has_nan_action(plan: Plan) -> bool:
    found = False
    for number in short_number_array(plan.actions, plan.match_count * plan.learner_count * plan.action_size):
        found |= number.value != number.value
    return found


@kernel
def _draw_opponents(plan: Plan, match: Match) -> None:
    for tank in range(plan.tank_count):
        driver = drivers(plan, match)[tank]
        if driver.learner < 0:
            sums = number_array(plan.odds + tank * plan.choice_count * NUMBER_SIZE, plan.choice_count)
            drawn, driver.choice = uniform(match) * sums[plan.choice_count - 1].value, 0  # type: ignore[arg-type]
            while sums[driver.choice].value <= drawn and driver.choice < plan.choice_count - 1:
                driver.choice += 1
            driver.kind = choice_array(plan.choices, plan.choice_count)[driver.choice].kind


@kernel
def set_starts(plan: Plan, field: Field) -> None:
    for tank in tanks(field):
        start = start_array(plan.starts, plan.tank_count)[tank.index]
        tank.start_x, tank.start_y, tank.start_heading = start.x, start.y, start.heading


@kernel
def place_tanks(plan: Plan, field: Field) -> None:
    set_starts(plan, field)
    if not start_round(field):
        plan.no_room = True


@kernel
def start_episode(plan: Plan, match: Match, field: Field, index: int) -> None:
    """Once the field's round has started."""
    match.steps, match.points, match.over, match.cut_short, match.restart = 0, 0.0, False, False, False
    clear(addressof(match) + leads_at(plan, 0), contacts_at(plan, 0) - leads_at(plan, 0))
    for tank in tanks(field):
        driver = drivers(plan, match)[tank.index]
        driver.done, driver.energy = False, tank.energy
        if driver.kind == AGENT:
            clear(addressof(match) + contacts_at(plan, tank.index), contacts_at(plan, 1) - contacts_at(plan, 0))
            tank.adjust_gun_for_body = tank.adjust_radar_for_body = tank.adjust_radar_for_gun = tank.has_radar = True
        elif driver.kind != ROBOT:
            prepare_opponent(field, tank, driver)
    _take_in_tick(plan, match, field, index)


@kernel
def give_orders(plan: Plan, match: Match, field: Field, index: int) -> None:
    for tank in tanks(field):
        driver = drivers(plan, match)[tank.index]
        if tank.alive and driver.kind == AGENT:
            address = (
                plan.actions + (index * plan.learner_count + driver.learner) * plan.action_size * SHORT_NUMBER_SIZE
            )
            if driver.learner < 0:
                address = frozen_row(plan, plan.frozen_actions, plan.action_size, index, tank.index)
            _obey(plan, match, field, tank, address)
        elif tank.alive and driver.kind != ROBOT:
            drive_opponent(field, tank, driver)


@kernel
def _obey(plan: Plan, match: Match, field: Field, tank: Tank, address: int) -> None:
    action = short_number_array(address, plan.action_size)
    if plan.locks_radar:
        radar = locked_radar(tank, contacts(plan, match, tank.index), field.time, field.players_alive - 1)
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
def _take_in_tick(plan: Plan, match: Match, field: Field, index: int) -> None:
    """Let the agents remember what they saw."""
    if plan.tape and index == 0:
        plan.tape_used += write_frame(field, plan.tape + plan.tape_used)
    if plan.bullet_views:
        for tank in tanks(field):
            if drivers(plan, match)[tank.index].kind == AGENT:
                see_everyone(field, tank, contacts(plan, match, tank.index))
    else:
        _take_in_events(plan, match, field)


@kernel
def _take_in_events(plan: Plan, match: Match, field: Field) -> None:
    for event in events(field):
        if drivers(plan, match)[event.tank].kind == AGENT and (
            event.kind == SCANNED_ROBOT or event.kind == ROBOT_DEATH
        ):
            contact = contacts(plan, match, event.tank)[event.other - (event.other > event.tank)]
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
        driver = drivers(plan, match)[tank.index]
        if driver.kind == AGENT:
            address = observations + (index * plan.learner_count + driver.learner) * size
            if driver.learner < 0:
                address = frozen_row(plan, plan.frozen_observations, plan.observation_size, index, tank.index)
            own, views = _own_views(address, 1)[0], _contact_views(address + _OWN_VIEW_SIZE, count)
            known, others = contacts(plan, match, tank.index), field.players_alive - tank.alive
            seen = observe(own, views, count, tank, known, field.time, others, field.width, field.height)
            filled = _OWN_VIEW_SIZE + seen * _CONTACT_VIEW_SIZE
            clear(address + filled, size - filled)
            if plan.bullet_views:
                observe_hidden(plan, field, tank, known, address + _OWN_VIEW_SIZE + count * _CONTACT_VIEW_SIZE)
