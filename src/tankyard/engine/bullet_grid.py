"""Finding the bullets that a bullet has crossed, with work that does not grow with the square of their number.

Bullets fly straight, so a shot shows at once whether it could cross another, and most ticks of a duel need no search.
When they are many, they are sorted into square cells in each tick. The grid is a link to each cell's last bullet, and
then a link from each bullet to the one before.
"""

from ctypes import addressof, sizeof

from tankyard.compiling.jit import array_of, kernel
from tankyard.engine.geometry import bullets_could_cross, bullets_cross
from tankyard.engine.state import Bullet, Field, Index, bullets

_FEW = 64  # up to here, it is quicker to try every bullet
_CELL = 64.0  # pixels: more than a bullet's reach, plus the step that the other may since have made
_link_array = array_of(Index)


def grid_size(field: Field, most_bullets: int) -> int:
    """In bytes."""
    return (_shape(field)[1] + most_bullets) * sizeof(Index) if most_bullets > _FEW else 0


@kernel
def note_crossings(field: Field, newest: Bullet) -> None:
    """As it is fired. Among many bullets, some crossing is taken to be possible."""
    if field.bullet_count > _FEW:
        field.crossable_below = newest.number
        return
    for other in bullets(field):
        if bullets_could_cross(newest, other):
            field.crossable_below = max(field.crossable_below, other.number + 1)


@kernel
def any_could_cross(field: Field) -> bool:
    return field.bullet_count > 1 and bullets(field)[0].number < field.crossable_below


@kernel
def _shape(field: Field) -> tuple[int, int]:
    """The cells in a row and in all, with a margin of one all round."""
    row = int(field.width / _CELL) + 3
    return row, row * (int(field.height / _CELL) + 3)


@kernel
def grid_of_bullets(field: Field) -> int:
    """The address of a grid that is good until the bullets have flown, or 0 if there is none."""
    count = field.bullet_count
    if count <= _FEW:
        return 0
    grid, (row, cells) = addressof(field) + field.grid_at, _shape(field)
    links = _link_array(grid, cells + count)
    for link in links:
        link.index = -1
    for index in range(count):
        bullet = bullets(field)[index]
        cell = links[int(bullet.x / _CELL + 1) + int(bullet.y / _CELL + 1) * row]
        links[cells + index].index, cell.index = cell.index, index
    return grid


@kernel
def next_crossed(field: Field, grid: int, bullet: Bullet, after: int) -> int:
    """The lowest index above `after` of a bullet that this one has crossed, or -1."""
    flying = bullets(field)
    if not grid:
        for index in range(after + 1, field.bullet_count):
            if bullets_cross(bullet, flying[index]):
                return index
        return -1
    row, cells = _shape(field)
    links, lowest = _link_array(grid, cells + field.bullet_count), -1
    corner = int(bullet.x / _CELL) + int(bullet.y / _CELL) * row
    for around in range(9):
        index = links[corner + around % 3 + around // 3 * row].index
        while index > after:
            if (lowest < 0 or index < lowest) and bullets_cross(bullet, flying[index]):
                lowest = index
            index = links[cells + index].index
    return lowest
