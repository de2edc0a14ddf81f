"""Finding the bullets that a bullet has crossed, with work that does not grow with the square of their number.

When they are many, they are sorted into square cells in each tick. The grid is a link to each cell's last bullet, and
then a link from each bullet to the one before. It lies in the part of the field's room for events that bullets cannot
fill.
"""

from ctypes import addressof, sizeof

from tankyard.compiling.jit import array_of, kernel
from tankyard.engine.events import Event
from tankyard.engine.geometry import bullets_cross
from tankyard.engine.state import Bullet, Field, Index, bullets

_FEW = 64  # up to here, it is quicker to try every bullet
_CELL = 64.0  # pixels: more than a bullet's reach, plus the step that the other may since have made
_ROW = 82  # cells: those of the widest field, and a margin
_CELLS = _ROW * _ROW
_EVENT_SIZE, _LINK_SIZE = sizeof(Event), sizeof(Index)
_link_array = array_of(Index)


@kernel
def grid_of_bullets(field: Field) -> int:
    """The address of a grid that is good until the bullets have flown, or 0 if there is none."""
    count = field.bullet_count
    grid_at = field.events_at + 2 * count * _EVENT_SIZE  # a bullet's end makes two events at most
    if count <= _FEW or grid_at + (_CELLS + count) * _LINK_SIZE > field.damage_at:
        return 0
    links = _link_array(addressof(field) + grid_at, _CELLS + count)
    for link in links:
        link.index = -1
    for index in range(count):
        bullet = bullets(field)[index]
        cell = links[int(bullet.x / _CELL + 1) + int(bullet.y / _CELL + 1) * _ROW]
        links[_CELLS + index].index, cell.index = cell.index, index
    return addressof(field) + grid_at


@kernel
def next_crossed(field: Field, grid: int, bullet: Bullet, after: int) -> int:
    """The lowest index above `after` of a bullet that this one has crossed, or -1."""
    flying = bullets(field)
    if not grid:
        for index in range(after + 1, field.bullet_count):
            if bullets_cross(bullet, flying[index]):
                return index
        return -1
    links, lowest = _link_array(grid, _CELLS + field.bullet_count), -1
    corner = int(bullet.x / _CELL) + int(bullet.y / _CELL) * _ROW
    for around in range(9):
        index = links[corner + around % 3 + around // 3 * _ROW].index
        while index > after:
            if (lowest < 0 or index < lowest) and bullets_cross(bullet, flying[index]):
                lowest = index
            index = links[_CELLS + index].index
    return lowest
