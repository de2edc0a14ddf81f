"""The compiled part of a step, for battlefields with robots. It plays each as far as it can without them."""

from collections.abc import Sequence
from ctypes import Structure, addressof, sizeof

from tankyard.battle.batch_loop import list_seats_turn
from tankyard.battle.loop.seats import EMPTY, listed_tanks, loop_state_at, seats
from tankyard.compiling.jit import array_of, call_at, kernel, prefetch
from tankyard.engine.state import Index, field_at
from tankyard.engine.tick import tick
from tankyard.layout import record
from tankyard.rl import stepping
from tankyard.rl.dense import run_networks
from tankyard.rl.match import ROBOT, Match, Plan, drivers, field_of, match_at, plan_array

# What `run` is asked to do
BEGIN, GO_ON, START_EPISODES = range(3)
# What it asks of Python for a battlefield, unless that is the turn of the tank with this number, from 0 up
ATTEND, PLAY_TICK = -1, -2
# How far a battlefield's step has come
_BETWEEN_TICKS, _HAS_ORDERS, _HAS_TICKED, CHANGING_ROUND, _DONE = range(5)
_LINE, _INDEX_SIZE = 64, sizeof(Index)  # bytes


@record
class Request(Structure):
    plan: int  # address
    links: int  # address
    scratch: int  # address
    advance: int  # the address of `ticks.advance`
    phase: int
    tasks: int  # address. This and the next have room for the most that there can be
    task_count: int
    restarts: int  # the address of the numbers of the battlefields whose robots Python must start or dismiss
    restart_count: int
    choices: int  # the address of each tank's opponent in the episode in play
    has_listed_turns: bool


@record
class Link(Structure):
    """From a battlefield to its arena."""

    loop_state: int  # address, or 0 if it has no robots
    field: int  # the addresses of what its tick will touch, so that they can be fetched ahead
    events: int
    order: int
    mailbox: int
    stage: int
    is_slow: bool  # a robot has a process to itself, and may be late, so Python plays each tick
    may_go_on: bool  # to an episode with the same opponents, without Python
    next_round: int  # while it does
    is_lost: bool  # its robots have gone, and its episode must end


@record
class Task(Structure):
    index: int
    what: int


_request_array, _link_array, _task_array = array_of(Request), array_of(Link), array_of(Task)
_index_array = array_of(Index)


def run(address: int) -> int:
    """Return how many battlefields have more to play once their robots have had a turn, or -1 if an action is NaN."""
    request = _request_array(address, 1)[0]
    plan, unfinished = plan_array(request.plan, 1)[0], 0
    if request.phase == START_EPISODES:
        for restart in _index_array(request.restarts, request.restart_count):
            _start_episode(request, plan, match_at(plan, restart.index), restart.index)
        return 0
    if request.phase == BEGIN:
        if plan.playing and stepping.has_nan_action(plan):
            return -1
        request.restart_count = 0
    request.task_count, request.has_listed_turns = 0, False
    for index in range(plan.match_count):
        match, link = match_at(plan, index), _links(request, plan)[index]
        if request.phase == BEGIN:
            if plan.has_networks and plan.playing:
                run_networks(plan, index, request.scratch)
            stepping.begin_step(plan, match)
            link.stage = _BETWEEN_TICKS
        if link.stage == CHANGING_ROUND:
            _change_round(request, plan, match, link, index)
        elif link.stage != _DONE:
            _fetch_ahead(request, plan, index)
            if _play(request, plan, match, link, index):
                _end_step(request, plan, match, link, index)
        unfinished += link.stage != _DONE
    return unfinished


@kernel
def _links(request: Request, plan: Plan) -> Sequence[Link]:
    return _link_array(request.links, plan.match_count)


@kernel
def _fetch_ahead(request: Request, plan: Plan, index: int) -> None:
    """In two stages, as some of a battlefield's addresses are found in its other parts."""
    later, soon = min(index + 4, plan.match_count - 1), min(index + 2, plan.match_count - 1)
    link = _links(request, plan)[later]
    _fetch(link.loop_state, 0, 10)
    _fetch(link.field, 0, 2)
    prefetch(addressof(match_at(plan, later)))
    prefetch(link.mailbox)
    prefetch(link.events)
    prefetch(link.order)
    link = _links(request, plan)[soon]
    _fetch(addressof(match_at(plan, soon)), 1, 10)
    if link.loop_state:
        state, field = loop_state_at(link.loop_state), field_at(link.field)
        _fetch(state.waiter, 0, 2)
        prefetch(addressof(listed_tanks(state, field)[0]))
        for seat in seats(state, field):
            if seat.state != EMPTY:
                _fetch(seat.events, 0, 4)
                _fetch(seat.mailbox, 0, 13)
        _fetch(link.field, 2, 24)
        _fetch(link.events, 1, 5)


@kernel
def _fetch(address: int, first_line: int, end_line: int) -> None:
    for line in range(first_line, end_line):
        prefetch(address + line * _LINE)


@kernel
def _play(request: Request, plan: Plan, match: Match, link: Link, index: int) -> bool:
    """Whether the step's ticks are over. The robots' answers to the last of them are collected in the next step."""
    field, called = field_of(match), 0
    while match.ticks_left and not called:
        if link.stage == _BETWEEN_TICKS:
            stepping.give_orders(plan, match, field, index)
            link.stage = _HAS_ORDERS
        if link.stage == _HAS_ORDERS:
            if not link.loop_state:
                tick(field)
            elif link.is_slow:
                _add_task(request, index, PLAY_TICK)
                link.stage = _HAS_TICKED
                return False
            else:
                loop_state_at(link.loop_state).pause_at = field.time + 1
                called = call_at(request.advance, link.loop_state)
                if called < 0:
                    _add_task(request, index, ATTEND)
                    return False
                _list_turns(request, match, link, index, called)
        stepping.end_tick(plan, match, field, index)
        link.stage = _BETWEEN_TICKS
    return not match.ticks_left


@kernel
def _list_turns(request: Request, match: Match, link: Link, index: int, count: int) -> None:
    state, field = loop_state_at(link.loop_state), field_of(match)
    for place in range(count):
        tank = listed_tanks(state, field)[place].index
        seat = seats(state, field)[tank]
        if seat.sleep_handle:
            list_seats_turn(seat)
            request.has_listed_turns = True
        else:
            _add_task(request, index, tank)


@kernel
def _add_task(request: Request, index: int, what: int) -> None:
    task = _task_array(request.tasks, request.task_count + 1)[request.task_count]
    task.index, task.what = index, what
    request.task_count += 1


@kernel
def _end_step(request: Request, plan: Plan, match: Match, link: Link, index: int) -> None:
    link.stage = _DONE
    match.cut_short |= link.is_lost & match.played
    if not stepping.end_step(plan, match, field_of(match), index):
        stepping.give_outcome(plan, match, field_of(match), index)
        return
    has_robots, goes_on = match.field_at != plan.own_field_at, link.may_go_on and link.loop_state != 0
    for tank in range(plan.tank_count):
        driver = drivers(plan, match)[tank]
        has_robots |= driver.kind == ROBOT
        goes_on &= driver.choice == _choices(request, plan, index)[tank].index
    if goes_on:
        state = loop_state_at(link.loop_state)
        state.last_round = link.next_round = state.round_num + 1
        link.stage, state.pause_at, field_of(match).over = CHANGING_ROUND, 0, True
    elif has_robots:
        _leave_to_python(request, plan, index)
    else:
        _start_episode(request, plan, match, index)


@kernel
def _change_round(request: Request, plan: Plan, match: Match, link: Link, index: int) -> None:
    """The robots have a turn to end the round, and one to start the next."""
    called = call_at(request.advance, link.loop_state) if link.loop_state else 0
    if called > 0:
        _list_turns(request, match, link, index, called)
    elif called < 0:
        _add_task(request, index, ATTEND)
    else:
        link.stage = _DONE
        if link.loop_state and loop_state_at(link.loop_state).round_num == link.next_round:
            _start_episode(request, plan, match, index)
        else:
            _leave_to_python(request, plan, index)


@kernel
def _leave_to_python(request: Request, plan: Plan, index: int) -> None:
    _index_array(request.restarts, plan.match_count)[request.restart_count].index = index
    request.restart_count += 1


@kernel
def _choices(request: Request, plan: Plan, index: int) -> Sequence[Index]:
    return _index_array(request.choices + index * plan.tank_count * _INDEX_SIZE, plan.tank_count)


@kernel
def _start_episode(request: Request, plan: Plan, match: Match, index: int) -> None:
    field = field_of(match)
    for tank in range(plan.tank_count):
        _choices(request, plan, index)[tank].index = drivers(plan, match)[tank].choice
    if match.field_at == plan.own_field_at:
        stepping.place_tanks(plan, field)
    stepping.start_episode(plan, match, field, index)
    stepping.give_outcome(plan, match, field, index)
