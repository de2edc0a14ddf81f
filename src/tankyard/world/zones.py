"""Zones: places that notice who comes and goes, and stop nothing."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self, cast

from tankyard.errors import SettingError
from tankyard.world.checks import SMALLEST_RADIUS, WorldError, check_handlers, number, point_of, positive
from tankyard.world.elements import Element
from tankyard.world.physics.state import ZoneShape
from tankyard.world.space import Space, twin_of

if TYPE_CHECKING:
    from tankyard.world.world import World


class Zone:
    """A circle of `radius`, or a `width` by `height` rectangle, around (x, y).

    An element is in it while its centre is, the edge included. `on_enter` and `on_leave` are called with the element,
    at the instant when it crosses. Give functions for them, or override them.
    """

    def __init__(
        self,
        x: float,
        y: float,
        *,
        radius: float | None = None,
        width: float | None = None,
        height: float | None = None,
        on_enter: Callable[[Any], object] | None = None,
        on_leave: Callable[[Any], object] | None = None,
        name: str | None = None,
        color: str | None = None,
    ) -> None:
        self.name = type(self).__name__ if name is None else name
        self.color = color
        centre = complex(number("x", x), number("y", y))
        if radius is not None and width is None and height is None:
            self._shape = ZoneShape(centre, 0j, positive("radius", radius, SMALLEST_RADIUS))
        elif radius is None and width is not None and height is not None:
            size = complex(positive("width", width, SMALLEST_RADIUS), positive("height", height, SMALLEST_RADIUS))
            self._shape = ZoneShape(centre, size / 2, 0.0)
        else:
            raise SettingError("A zone needs either a radius, or a width and a height.")
        for event, handler in (("on_enter", on_enter), ("on_leave", on_leave)):
            if callable(handler):
                setattr(self, event, handler)
            elif handler is not None:
                raise SettingError(f"{event} must be a function that takes the element, not {handler!r}.")
        self._space: Space | None = None
        self._identity = 0

    def __repr__(self) -> str:
        return f"{self.name} at ({self.x:g}, {self.y:g})"

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        check_handlers(cls, Zone)

    def __copy__(self) -> Self:
        """One like it, in no world."""
        twin = object.__new__(type(self))
        twin.__dict__ = self.__dict__ | {"_space": None}
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return twin_of(self, self._space, memo)

    def __contains__(self, target: Element | tuple[float, float]) -> bool:
        """Whether an element's centre, or a point, is in it now."""
        offset = point_of(target) - self._shape.centre
        across, up = abs(offset.real) - self._shape.half.real, abs(offset.imag) - self._shape.half.imag
        margin = 2 * float(self._space.header["depth"]) if self._space else 0.0  # agrees with crossings.py
        return abs(complex(max(across, 0), max(up, 0))) <= self._shape.radius + margin

    @property
    def x(self) -> float:
        return self._shape.centre.real

    @property
    def y(self) -> float:
        return self._shape.centre.imag

    @property
    def position(self) -> tuple[float, float]:
        return self.x, self.y

    @property
    def radius(self) -> float | None:
        """None for a rectangle."""
        return self._shape.radius or None

    @property
    def width(self) -> float:
        return 2 * (self._shape.half.real + self._shape.radius)

    @property
    def height(self) -> float:
        return 2 * (self._shape.half.imag + self._shape.radius)

    @property
    def world(self) -> "World":
        return cast("World", self._placed().world())

    @property
    def elements(self) -> tuple[Element, ...]:
        """Those that have entered and not left."""
        space = self._placed()
        with space.lock:
            space.count_reading()
            return tuple(space.owners[slot] for slot in space.zones.slots_in(self))

    def on_enter(self, element: Any) -> object:
        """Override to act at the instant when an element comes in, or is put down inside."""
        return None

    def on_leave(self, element: Any) -> object:
        """Override to act at the instant when an element goes out, or is put down outside."""
        return None

    def _placed(self) -> Space:
        if self._space is None:
            raise WorldError(f"{self} is in no world. Add it to one first, with world.add().")
        return self._space
