"""What a user sets or writes takes effect, or is named."""

import pytest

from tankyard.errors import TankyardWarning
from tankyard.world import Ball, Rover, World, WorldError, Zone


def test_a_balls_handler_can_be_assigned_once_it_is_in_the_world():
    world, hits = World(5, 5), []
    world.add(Ball(1, 1, speed=1)).on_collision = hits.append
    world.advance(10)
    assert [hit.other.name for hit in hits] == ["north border", "south border"]


def test_the_borders_restitution_can_be_set_and_a_copy_keeps_its_own():
    world = World(5, 5)
    ball = world.add(Ball(1, 1, speed=1))
    trial = world.copy()
    world.restitution = 0.5
    world.advance(5), trial.advance(5)
    assert (ball.speed, trial.find(ball).speed, trial.restitution) == (0.5, 1, 1)
    assert ball.ray().other is world.border[2]


@pytest.mark.parametrize(("base", "name"), [(Rover, "on_colision"), (Ball, "onCollision"), (Zone, "on_entered")])
def test_a_misspelt_handler_is_named(base, name):
    with pytest.warns(TankyardWarning, match=f"never calls Mine.{name}. Did you mean on_"):
        type("Mine", (base,), {name: lambda self, event: None})


def generator(rover):
    yield rover.move(1)


async def coroutine(rover):
    await rover.move(1)


@pytest.mark.parametrize("script", [generator, coroutine])
def test_a_script_that_would_never_start_is_refused(script):
    world = World(5, 5)
    world.add(Rover(1, 1, script=script))
    with pytest.raises(WorldError, match=f"Rover's script would never run, since {script.__name__}"):
        world.advance(1)
