"""The memory that the environments' compiled code works on.

A `Plan` holds what is the same for all battlefields. Each battlefield has one block without pointers: a `Match`, a
`Driver` for each tank, the learners' leads, each tank's contacts, and the engine's field.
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
    own_field_at: int  # bytes from a match
    tank_count: int
    learner_count: int  # the agents whose episode it is
    contact_views: int
    bullet_views: int  # 0 unless the observation is the full state
    observation_size: int  # numbers
    action_size: int
    locks_radar: bool
    frame_skip: int
    autoreset: int
    actions: int  # address
    frozen_actions: int  # address. This and the next have a row for every tank, of which only frozen policies' are used
    frozen_observations: int
    tape: int  # address for the first battlefield's frames, or 0
    # Settings that may change
    max_steps: int
    weights: int  # address of the weights of the reward's parts
    starts: int  # address of a `Start` for each tank
    choices: int  # address
    choice_count: int
    odds: int  # address. For each tank, the running sum of the choices' weights
    has_networks: bool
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
class Choice(Structure):
    """An opponent that can be drawn."""

    kind: int
    network: int  # the address of a frozen policy that compiled code can run, or 0


@record
class Start(Structure):
    x: float  # NaN for random
    y: float
    heading: float


@record
class Match(Structure):
    field_at: int  # bytes from here: to its own field, or to that of an arena with robots
    random_state: int  # for drawing opponents, apart from the field's, which stays that of a battle
    steps: int  # of this episode
    ticks_left: int  # of this step
    points: float  # of all tanks, when rewards were last given
    played: bool  # in this call
    over: bool
    cut_short: bool  # the episode cannot go on, and is truncated
    restart: bool  # at the next call, in place of a step


@record
class Driver(Structure):
    kind: int  # for this episode
    choice: int  # likewise; -1 for a learner
    learner: int  # its place among the learners, or -1
    learners_tank: int  # in the nth driver, the tank of the nth learner
    # A learner's
    done: bool
    energy: float  # when rewards were last given
    # A compiled opponent's
    level: int  # for this episode
    aim_error: float  # radians
    rethink_at: int  # tick
    orbit: float  # pixels
    target_heading: float  # when it last aimed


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
choice_array = array_of(Choice)
start_array = array_of(Start)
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
def leads_at(plan: Plan, learner: int) -> int:
    return MATCH_SIZE + plan.tank_count * DRIVER_SIZE + learner * SCORE_PARTS * NUMBER_SIZE


@kernel
def leads(plan: Plan, match: Match, learner: int) -> Sequence[Number]:
    """The lead in each part of the score, when rewards were last given."""
    return number_array(addressof(match) + leads_at(plan, learner), SCORE_PARTS)


@kernel
def contacts_at(plan: Plan, tank: int) -> int:
    return leads_at(plan, plan.learner_count) + tank * (plan.tank_count - 1) * CONTACT_SIZE


@kernel
def contacts(plan: Plan, match: Match, tank: int) -> Sequence[Contact]:
    """An agent's: one for each other tank, in the field's order."""
    return _contact_array(addressof(match) + contacts_at(plan, tank), plan.tank_count - 1)


@kernel
def frozen_row(plan: Plan, array: int, width: int, index: int, tank: int) -> int:
    return array + (index * plan.tank_count + tank) * width * SHORT_NUMBER_SIZE


@kernel
def clear(address: int, size: int) -> None:
    """Fill `size` bytes, a multiple of four, with zeros."""
    for number in short_number_array(address, size // SHORT_NUMBER_SIZE):
        number.value = 0.0
