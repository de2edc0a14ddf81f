"""Walls."""

from dataclasses import KW_ONLY, dataclass

from tankyard.errors import SettingError
from tankyard.world.checks import SMALLEST_RADIUS, between, number


class Solid:
    """What can be hit and sensed: an element or a wall."""


@dataclass(frozen=True, eq=False)
class Wall(Solid):
    """A fixed line from (x1, y1) to (x2, y2), with no thickness. Both of its sides and its ends are solid."""

    x1: float
    y1: float
    x2: float
    y2: float
    _: KW_ONLY
    restitution: float = 1.0
    name: str = "wall"

    def __post_init__(self) -> None:
        for name in ("x1", "y1", "x2", "y2"):
            number(name, getattr(self, name))
        between("restitution", self.restitution, 0, 1)
        if abs(complex(self.x2 - self.x1, self.y2 - self.y1)) < SMALLEST_RADIUS:
            raise SettingError(f"A wall needs two different ends, but both are at ({self.x1:g}, {self.y1:g}).")

    def __str__(self) -> str:
        return f"the {self.name} from ({self.x1:g}, {self.y1:g}) to ({self.x2:g}, {self.y2:g})"
