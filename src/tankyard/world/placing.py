"""Finding room in a space, and refusing a place that has none."""

from tankyard.world.checks import PlacementError
from tankyard.world.physics.events import TOUCHING
from tankyard.world.physics.state import WALL, Build
from tankyard.world.space import Space
from tankyard.world.walls import Wall


def claim_for_wall(space: Space, wall: Wall) -> int:
    start = complex(wall.x1, wall.y1)
    span = complex(wall.x2, wall.y2) - start
    return space.claim(wall, Build(WALL, wall.restitution, length=abs(span)), start, span / abs(span))


def keep_if_clear(space: Space, slot: int) -> int:
    try:
        _check_clear(space, slot)
    except PlacementError:
        space.release(slot)
        raise
    return slot


def check_room(space: Space, slot: int, position: complex) -> None:
    """Refuse a position where an element that is in the space would not fit."""
    element = space.owners[slot]
    path, driven = space.paths[slot].item(), element.moving is not None
    check_inside(space, element.name, element.radius, position)
    space.roll(slot, position, 1j, 0.0, 0.0)
    space.renew(slot)
    try:
        _check_clear(space, slot)
    finally:
        space.paths[slot], space.bodies["driven"][slot] = path, driven
        space.renew(slot)


def check_inside(space: Space, name: str, radius: float, position: complex) -> None:
    x, y, margin = position.real, position.imag, radius - TOUCHING
    if not (margin <= x <= space.width - margin and margin <= y <= space.height - margin):
        raise PlacementError(
            f"Cannot place {name} at ({x:g}, {y:g}): with radius {radius:g}, "
            f"it does not lie inside the {space.width:g} × {space.height:g} world."
        )


def _check_clear(space: Space, slot: int) -> None:
    other, overlap = space.overlap(slot)
    if other is not None:
        raise PlacementError(
            f"Cannot place {space.owners[slot]}: it overlaps {other} by {overlap:.3g} m. "
            "Move one of them, or make it smaller."
        )
