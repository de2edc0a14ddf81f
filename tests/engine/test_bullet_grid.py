import math
import random

import pytest

from tankyard import Rules
from tankyard.engine.battlefield import TankSpec, new_field
from tankyard.engine.bullet_grid import grid_of_bullets, next_crossed
from tankyard.engine.geometry import bullets_could_cross, bullets_cross
from tankyard.engine.state import Bullet, bullets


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


def test_two_bullets_that_cross_were_known_to_be_able_to():
    draw, crossings, ruled_out = random.Random(1), 0, 0
    for trial in range(1500):
        pair = Bullet(owner=0, active=True), Bullet(owner=1, active=True)
        first = draw.uniform(0, math.tau)
        for bullet, heading in zip(
            pair, (first, draw.uniform(0, math.tau) if trial % 4 else first + math.pi), strict=True
        ):
            speed, ticks = draw.uniform(11, 19.7), draw.uniform(0, 6)  # until it reaches the point that both pass
            bullet.step_x, bullet.step_y = speed * math.sin(heading), speed * math.cos(heading)
            bullet.x = bullet.from_x = 400 - ticks * bullet.step_x
            bullet.y = bullet.from_y = 300 - ticks * bullet.step_y
        could_cross, crossed = bullets_could_cross(*pair), False
        for _ in range(8):
            for bullet, other in draw.sample([pair, pair[::-1]], 2):
                bullet.from_x, bullet.from_y = bullet.x, bullet.y
                bullet.x, bullet.y = bullet.x + bullet.step_x, bullet.y + bullet.step_y
                crossed |= bullets_cross(bullet, other)
        assert could_cross or not crossed
        crossings, ruled_out = crossings + crossed, ruled_out + (not could_cross)
    assert min(crossings, ruled_out) > 200
