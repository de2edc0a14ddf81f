"""The compiled parts of a step, for battlefields on which robots take turns between them."""

from ctypes import Structure

from tankyard.compiling.jit import array_of, kernel
from tankyard.engine.tick import tick
from tankyard.layout import record
from tankyard.rl import stepping
from tankyard.rl.dense import run_networks
from tankyard.rl.match import Match, Plan, field_of, match_at, plan_array

BEGIN, END_TICK, FINISH = range(3)


@record
class Request(Structure):
    plan: int  # address
    scratch: int  # address
    phase: int


_request_array = array_of(Request)


def run_phase(address: int) -> int:
    """Return how many battlefields have a tick for their robots to play, or -1 if an action is NaN."""
    request = _request_array(address, 1)[0]
    plan, ticking = plan_array(request.plan, 1)[0], 0
    if request.phase == BEGIN and plan.playing and stepping.has_nan_action(plan):
        return -1
    for index in range(plan.match_count):
        match = match_at(plan, index)
        field = field_of(match)
        if request.phase == FINISH:
            if match.restart:
                if match.field_at == plan.own_field_at:
                    stepping.place_tanks(plan, field)
                stepping.start_episode(plan, match, field, index)
            stepping.give_outcome(plan, match, field, index)
        elif request.phase == BEGIN or match.ticks_left:
            if request.phase == BEGIN:
                if plan.has_networks and plan.playing:
                    run_networks(plan, index, request.scratch)
                stepping.begin_step(plan, match)
            else:
                stepping.end_tick(plan, match, field, index)
            ticking += _play_on(plan, match, index)
    return ticking


@kernel
def _play_on(plan: Plan, match: Match, index: int) -> bool:
    field = field_of(match)
    while match.ticks_left:
        stepping.give_orders(plan, match, field, index)
        if match.field_at != plan.own_field_at:
            return True
        tick(field)
        stepping.end_tick(plan, match, field, index)
    stepping.end_step(plan, match, field, index)
    return False
