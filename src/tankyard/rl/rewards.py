"""Rewards, and the ends of episodes."""

from collections.abc import Sequence

from tankyard.compiling.jit import kernel
from tankyard.engine.scoring import total_score
from tankyard.engine.state import SCORE_PARTS, Field, Number, Tank, number_array, points, tanks
from tankyard.rl.match import NUMBER_SIZE, Match, Plan, drivers, flag_array, leads

_ENERGY, _WIN = SCORE_PARTS, SCORE_PARTS + 1
_PART_COUNT = SCORE_PARTS + 2


@kernel
def is_out(field: Field, tank: Tank) -> bool:
    """Whether the tank's episode has reached its natural end."""
    return not tank.alive or field.decided_at > 0


@kernel
def give_nothing(plan: Plan, match: Match, index: int) -> None:
    """The outcome of a call in which this battlefield played no tick."""
    for learner in range(plan.learner_count):
        row = index * plan.learner_count + learner
        for part in _parts(plan, row):
            part.value = 0.0
        everyone = drivers(plan, match)
        _report(plan, row, 0.0, everyone[everyone[learner].learners_tank].done, match.cut_short)


@kernel
def give_rewards(plan: Plan, match: Match, field: Field, index: int) -> None:
    """Close a step."""
    match.steps += 1
    match.cut_short = out_of_time = match.cut_short | (match.steps >= plan.max_steps)
    total = 0.0
    for tank in tanks(field):
        total += total_score(tank)
    scored, match.points, match.over = total != match.points, total, True
    weights = number_array(plan.weights, _PART_COUNT)
    for learner in range(plan.learner_count):
        place = drivers(plan, match)[learner].learners_tank
        tank, driver = tanks(field)[place], drivers(plan, match)[place]
        row = index * plan.learner_count + learner
        parts, reward = _parts(plan, row), 0.0
        for part in parts:
            part.value = 0.0
        if not driver.done:
            if scored:
                _change_in_lead(field, tank.side, leads(plan, match, learner), parts)
                for each in range(SCORE_PARTS):
                    reward += weights[each].value * parts[each].value
            parts[_ENERGY].value, driver.energy = tank.energy - driver.energy, tank.energy
            parts[_WIN].value = 1.0 if tank.won else 0.0 if tank.alive else -1.0
            reward += weights[_ENERGY].value * parts[_ENERGY].value + weights[_WIN].value * parts[_WIN].value
            driver.done = is_out(field, tank)
        _report(plan, row, reward, driver.done, out_of_time)
        match.over &= driver.done or out_of_time


@kernel
def _parts(plan: Plan, row: int) -> Sequence[Number]:
    return number_array(plan.parts + row * _PART_COUNT * NUMBER_SIZE, _PART_COUNT)


@kernel
def _report(plan: Plan, row: int, reward: float, terminated: bool, truncated: bool) -> None:
    number_array(plan.rewards, row + 1)[row].value = reward
    flag_array(plan.terminated, row + 1)[row].value = terminated
    flag_array(plan.truncated, row + 1)[row].value = truncated


@kernel
def _change_in_lead(field: Field, side: int, before: Sequence[Number], parts: Sequence[Number]) -> None:
    """The lead is over the average rival. Over the best one, a weak agent in a melee would gain by dying early."""
    for tank in tanks(field):
        share = 1.0 if tank.side == side else -1 / (field.side_count - 1)
        for place in range(SCORE_PARTS):
            parts[place].value += share * points(tank)[place].value
    for place in range(SCORE_PARTS):
        parts[place].value, before[place].value = parts[place].value - before[place].value, parts[place].value
