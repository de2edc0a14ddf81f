"""What a robot shows its spectators: drawings, colours and debug properties."""

import math
from collections.abc import Iterable
from typing import Any

from tankyard.protocol import limits
from tankyard.protocol.mailbox import Mailbox
from tankyard.robot.colors import Color, to_hex

_FAR = 1e6


class Graphics:
    """Draws on the battlefield for one tick, in field coordinates. It does nothing while nobody is looking.

    A call without a `color` uses `self.color`.
    """

    def __init__(self, mailbox: Mailbox) -> None:
        self._mailbox = mailbox
        self._reset()

    def _reset(self) -> None:
        self.color: Color = "white"
        self._shapes: list[list[Any]] = []
        self._numbers = self._letters = 0

    def line(self, x1: float, y1: float, x2: float, y2: float, color: Color | None = None, width: float = 1) -> None:
        """A straight line."""
        self._add("line", color, width, (x1, y1, x2, y2))

    def path(self, points: Iterable[tuple[float, float]], color: Color | None = None, width: float = 1) -> None:
        """A line through several `(x, y)` points."""
        self._add("line", color, width, (number for x, y in points for number in (x, y)))

    def circle(
        self, x: float, y: float, radius: float, color: Color | None = None, width: float = 1, *, fill: bool = False
    ) -> None:
        """A circle around `(x, y)`."""
        self._add("circle", color, 0 if fill else width, (x, y, abs(radius)))

    def arc(
        self,
        x: float,
        y: float,
        radius: float,
        start: float,
        extent: float,
        color: Color | None = None,
        width: float = 1,
        *,
        fill: bool = False,
    ) -> None:
        """Part of a circle, from the compass direction `start`, clockwise for `extent` degrees. Filled, a sector."""
        self._add("arc", color, 0 if fill else width, (x, y, abs(radius), start, extent))

    def rectangle(
        self,
        x: float,
        y: float,
        across: float,
        up: float,
        color: Color | None = None,
        width: float = 1,
        *,
        fill: bool = False,
    ) -> None:
        """A rectangle whose lower left corner is `(x, y)`."""
        self.polygon(((x, y), (x + across, y), (x + across, y + up), (x, y + up)), color, width, fill=fill)

    def polygon(
        self, points: Iterable[tuple[float, float]], color: Color | None = None, width: float = 1, *, fill: bool = False
    ) -> None:
        """A closed shape through several `(x, y)` points."""
        self._add("polygon", color, 0 if fill else width, (number for x, y in points for number in (x, y)))

    def text(self, x: float, y: float, text: object, color: Color | None = None, size: float = 12) -> None:
        """A line of text whose lower left corner is `(x, y)`."""
        self._add("text", color, 0, (x, y, abs(size)), str(text))

    def _add(self, shape: str, color: Color | None, width: float, numbers: Iterable[float], text: str = "") -> None:
        """A shape is `[shape, color, line width or 0 for filled, numbers, text]`."""
        if not self._mailbox.painting:
            return
        try:
            values = [math.floor(number * 10 + 0.5) / 10 for number in (abs(width), *numbers)]
            ink = to_hex(self.color if color is None else color)
        except (OverflowError, ValueError, TypeError):
            return  # raising only when watched would let watching change the battle
        self._numbers += len(values)
        self._letters += len(text)
        fits = len(self._shapes) < limits.SHAPES and self._numbers <= limits.NUMBERS and self._letters <= limits.TEXT
        if fits and max(values) < _FAR and min(values) > -_FAR:
            self._shapes.append([shape, ink, values[0], values[1:], text])
            self._mailbox.has_show = True


class PendingDisplay(Graphics):
    """All that spectators have yet to be told."""

    def _reset(self) -> None:
        super()._reset()
        self._colors: dict[str, str] = {}
        self._new_colors = False
        self._properties: dict[str, str] = {}
        self._new_properties: dict[str, str | None] = {}

    def start_round(self) -> None:
        self._reset()

    def set_part_color(self, part: str, color: Color) -> None:
        ink = to_hex(color)
        if self._colors.get(part) != ink:
            self._colors[part] = ink
            self._new_colors = self._mailbox.has_show = True

    def set_property(self, key: str, value: str | None) -> None:
        key, value = key[: limits.PROPERTY_LENGTH], value and value[: limits.PROPERTY_LENGTH]
        full = max(len(self._properties), len(self._new_properties)) >= limits.PROPERTIES
        if self._properties.get(key) == value or (full and key not in self._properties):
            return
        if value is None:
            del self._properties[key]
        else:
            self._properties[key] = value
        self._new_properties[key] = value
        self._mailbox.has_show = True

    def take(self) -> dict[str, Any]:
        news = {"colors": self._colors if self._new_colors else {}, "debug": self._new_properties}
        shapes = self._shapes
        self._shapes, self._numbers, self._letters, self._new_properties = [], 0, 0, {}
        self._new_colors = self._mailbox.has_show = False
        return news | {"drawing": shapes}
