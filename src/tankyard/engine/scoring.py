"""Points for damage, kills and survival, and the deciding of a round."""

from tankyard.compiling.jit import kernel
from tankyard.engine.events import ROBOT_DEATH
from tankyard.engine.rng import shuffled
from tankyard.engine.state import Field, Tank, add_event, damage_table, points, tanks

SURVIVAL_POINTS = 50.0
LAST_SURVIVOR_POINTS = 10.0
BULLET_KILL_SHARE = 0.2
RAM_KILL_SHARE = 0.3


@kernel
def total_score(tank: Tank) -> float:
    """The tank's points in this round so far."""
    total = 0.0
    for part in points(tank):
        total += part.value
    return total


@kernel
def earns_points(attacker: Tank, victim: Tank) -> bool:
    return attacker.scoring and attacker.side != victim.side and not victim.is_sentry


@kernel
def note_damage(field: Field, attacker: Tank, victim: Tank, damage: float) -> float:
    """Add to what the attacker's side has done to the victim in this round, and return the sum."""
    entry = damage_table(field)[attacker.side * field.tank_count + victim.index]
    entry.value += damage
    return entry.value


@kernel
def clear_score(tank: Tank) -> None:
    for part in points(tank):
        part.value = 0.0
    tank.firsts = tank.seconds = tank.thirds = 0


@kernel
def score_deaths(field: Field) -> None:
    if field.death_count:
        for turn in shuffled(field, field.death_count, True):
            for tank in tanks(field):
                if tank.death_rank == turn.index + 1:
                    _score_death(field, tank)
    if not field.decided_at and (field.death_count or field.time == 1) and _sides_alive(field) <= 1:
        _decide_round(field)


@kernel
def _sides_alive(field: Field) -> int:
    count, last_side = 0, -1
    for tank in tanks(field):  # teammates are listed together
        if tank.alive and not tank.is_sentry and tank.side != last_side:
            count, last_side = count + 1, tank.side
    return count


@kernel
def _score_death(field: Field, dead: Tank) -> None:
    dead.death_rank = 0
    side_lives = False
    for tank in tanks(field):
        if tank.alive:
            add_event(field, tank, ROBOT_DEATH, dead.index)
            if tank.side == dead.side:
                side_lives = True
            elif tank.scoring:
                tank.survival += SURVIVAL_POINTS
    if not (side_lives or dead.is_sentry or field.decided_at):
        rivals = _sides_alive(field)
        dead.firsts += rivals == 0 and not dead.removed
        dead.seconds += rivals == 1
        dead.thirds += rivals == 2


@kernel
def _decide_round(field: Field) -> None:
    field.decided_at = field.time
    first_given = False
    for tank in tanks(field):
        if tank.alive and tank.scoring:
            tank.won = True
            tank.firsts += not first_given
            first_given = True
            for other in tanks(field):
                if other.side != tank.side:
                    tank.last_survivor += LAST_SURVIVOR_POINTS
        tank.scoring = False
