import math
import random

import pytest

from tankyard import Rules
from tankyard.engine.battlefield import TankSpec, new_field
from tankyard.engine.bullet_grid import grid_of_bullets, next_crossed
from tankyard.engine.state import bullets


def all_crossed(field, grid, bullet):
    found = [-1]
    while (index := next_crossed(field, grid, bullet, found[-1])) >= 0:
        found.append(index)
    return found[1:]


@pytest.mark.parametrize(
    ("width", "height", "x", "y"), [(5000, 5000, 25, 25), (5000, 5000, 4675, 4675), (447, 3000, 122, 2675)]
)
def test_the_grid_finds_what_trying_every_bullet_does_while_they_move(width, height, x, y):
    field, draw = new_field(Rules(width, height), [TankSpec(side) for side in range(40)], 1), random.Random(x)
    field.bullet_count = 300
    for bullet in bullets(field):
        heading = draw.uniform(0, math.tau)
        bullet.step_x, bullet.step_y = 19.7 * math.sin(heading), 19.7 * math.cos(heading)
        bullet.x, bullet.y = x + draw.uniform(0, 300), y + draw.uniform(0, 300)
        bullet.from_x, bullet.from_y = bullet.x - bullet.step_x, bullet.y - bullet.step_y
        bullet.owner, bullet.active = draw.randrange(40), True
    grid, most = grid_of_bullets(field), 0
    assert grid and field.grid_at < field.size
    for bullet in bullets(field):
        bullet.from_x, bullet.from_y = bullet.x, bullet.y
        bullet.x, bullet.y = bullet.x + bullet.step_x, bullet.y + bullet.step_y
        expected = all_crossed(field, 0, bullet)
        assert all_crossed(field, grid, bullet) == expected
        most = max(most, len(expected))
    assert most > 2
