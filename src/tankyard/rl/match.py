"""The memory that the environments' compiled code works on.

A `Plan` holds what is the same for all battlefields. Each battlefield has one block without pointers: a `Match`, a
`Driver` for each tank, the agents' contacts, and the engine's field.
"""

from collections.abc import Sequence
from ctypes import Structure, addressof, c_float, sizeof

from tankyard.compiling.jit import array_of, kernel, kernels_from
from tankyard.engine.state import SCORE_PARTS, Field, Number, field_at, number_array
from tankyard.layout import record
from tankyard.rl.portable import orders, sight
from tankyard.rl.portable.sight import Contact

kernels_from(sight)
kernels_from(orders)

# Who drives a tank. From 0 up, it is a compiled opponent of that level.
AGENT = -1  # the caller, or a frozen policy
ROBOT = -2

# What follows the end of an episode
NEXT_STEP, SAME_STEP, DISABLED = range(3)


@record
class Plan(Structure):
    # Fixed
    matches: int  # address
    match_size: int  # bytes
    match_count: int
    tank_count: int
    agent_count: int
    learner_count: int  # the first agents, and the first tanks: those whose episode it is
    contact_views: int
    bullet_views: int  # 0 unless the observation is the full state
    observation_size: int  # numbers
    action_size: int
    locks_radar: bool
    frame_skip: int
    max_steps: int
    autoreset: int
    weights: int  # address of the weights of the reward's parts
    actions: int  # address
    tape: int  # address for the first battlefield's frames, or 0
    # For one call
    playing: bool  # if not, the call only restarts what is marked, and observes
    observations: int  # these are the addresses of the arrays to fill
    final_observations: int
    rewards: int
    parts: int
    terminated: int
    truncated: int
    tape_used: int  # bytes
    no_room: bool  # some tanks could not be placed


@record
class Match(Structure):
    field_at: int  # bytes from here
    steps: int  # of this episode
    points: float  # of all tanks, when rewards were last given
    over: bool
    restart: bool  # at the next call, in place of a step


@record
class Driver(Structure):
    kind: int
    agent: int  # its place among the agents, or -1
    # A learner's
    done: bool
    energy: float  # when rewards were last given
    # A compiled opponent's
    level: int  # for this episode
    aim_error: float  # radians
    rethink_at: int  # tick


@record
class Flag(Structure):
    value: bool


@sight.numbers(c_float)
class ShortNumber(Structure):
    value: float


MATCH_SIZE, DRIVER_SIZE, CONTACT_SIZE = sizeof(Match), sizeof(Driver), sizeof(Contact)
NUMBER_SIZE, SHORT_NUMBER_SIZE = sizeof(Number), sizeof(ShortNumber)
plan_array = array_of(Plan)
short_number_array = array_of(ShortNumber)
flag_array = array_of(Flag)
_match_array = array_of(Match)
_driver_array = array_of(Driver)
_contact_array = array_of(Contact)


@kernel
def match_at(plan: Plan, index: int) -> Match:
    return _match_array(plan.matches + index * plan.match_size, 1)[0]


@kernel
def field_of(match: Match) -> Field:
    return field_at(addressof(match) + match.field_at)


@kernel
def drivers(plan: Plan, match: Match) -> Sequence[Driver]:
    return _driver_array(addressof(match) + MATCH_SIZE, plan.tank_count)


@kernel
def contacts_at(plan: Plan, agent: int) -> int:
    return MATCH_SIZE + plan.tank_count * DRIVER_SIZE + agent * (plan.tank_count - 1) * CONTACT_SIZE


@kernel
def contacts(plan: Plan, match: Match, agent: int) -> Sequence[Contact]:
    """One for each other tank, in the field's order."""
    return _contact_array(addressof(match) + contacts_at(plan, agent), plan.tank_count - 1)


@kernel
def leads_at(plan: Plan, learner: int) -> int:
    return contacts_at(plan, plan.agent_count) + learner * SCORE_PARTS * NUMBER_SIZE


@kernel
def leads(plan: Plan, match: Match, learner: int) -> Sequence[Number]:
    """The lead in each part of the score, when rewards were last given."""
    return number_array(addressof(match) + leads_at(plan, learner), SCORE_PARTS)


@kernel
def clear(address: int, size: int) -> None:
    """Fill `size` bytes, a multiple of four, with zeros."""
    for number in short_number_array(address, size // SHORT_NUMBER_SIZE):
        number.value = 0.0
