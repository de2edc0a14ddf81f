"""Energy, death, and the pool of losses that keeps inactivity away."""

from tankyard.compiling.jit import kernel
from tankyard.engine.state import Field, Tank, tanks

_LEAST_ENERGY = 0.01
_POOL_SIZE = 10.0
_LEADER_LOSS = 30.0
_INACTIVITY_LOSS = 0.1


@kernel
def set_energy(tank: Tank, energy: float) -> None:
    if energy < _LEAST_ENERGY or tank.drained:
        energy = tank.distance_remaining = tank.turn_remaining_radians = 0.0
    tank.energy = energy


@kernel
def lose_energy(field: Field, tank: Tank, loss: float) -> None:
    """A loss that counts as activity."""
    left = tank.energy - loss
    _add_to_pool(field, tank.energy - left)
    set_energy(tank, left)


@kernel
def _add_to_pool(field: Field, loss: float) -> None:
    field.loss_pool += loss
    while field.loss_pool >= _POOL_SIZE:
        field.loss_pool -= _POOL_SIZE
        field.inactive_ticks = 0


@kernel
def kill(field: Field, tank: Tank) -> None:
    _add_to_pool(field, _POOL_SIZE)
    tank.alive = tank.scanned = False
    tank.velocity_at_death, tank.velocity = tank.velocity, 0.0
    set_energy(tank, 0.0)
    field.death_count += 1
    tank.death_rank = field.death_count
    if tank.is_sentry:
        field.sentries_alive -= 1
    else:
        field.players_alive -= 1
    if tank.is_leader:
        for teammate in tanks(field):
            if teammate.alive and teammate.side == tank.side:
                lose_energy(field, teammate, _LEADER_LOSS)


@kernel
def suffer_inactivity(field: Field, tank: Tank) -> None:
    if tank.energy == 0:
        kill(field, tank)
    else:
        left = tank.energy - _INACTIVITY_LOSS
        set_energy(tank, left if left >= _INACTIVITY_LOSS else 0.0)
