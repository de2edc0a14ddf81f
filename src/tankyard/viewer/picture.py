"""One tick as a picture, without a browser: for clips, and for the learning environments' `rgb_array`."""

import functools
import math
from collections.abc import Sequence

from PIL import Image, ImageColor, ImageDraw

from tankyard.engine import state
from tankyard.replay.states import BulletState, TankState, Tick
from tankyard.replay.tints import side_tints
from tankyard.rules import bullet_speed, normal_relative_angle_degrees
from tankyard.viewer.lettering import lettered

EFFECT_TICKS = 30
"""How long an explosion lasts, and so how many earlier ticks are worth passing."""

_FINE = 2  # Pillow does not smooth edges, so draw larger and shrink
_GROUND, _GRID, _EDGE, _TREAD, _SHADOW = "#141b27", "#1d2635", "#3a4a66", "#2b3240", "#080b11"
_BEAM_LENGTH = 260
_TEXT_SIZE = 12 * _FINE
_SHORTEST_NAME, _LONGEST_NAME, _WIDTH_FOR_A_LETTER = 10, 40, 10
_SPIKES = [1, 0.6, 0.85, 0.55, 1.1, 0.65, 0.8, 0.6] * 3
_BURST = [(far * math.sin(at * math.pi / 12), far * math.cos(at * math.pi / 12)) for at, far in enumerate(_SPIKES)]

_Color = tuple[int, ...]
_Point = tuple[float, float]


def draw_field(field: state.Field, names: Sequence[str] = (), *, width: int | None = None) -> Image.Image:
    """An engine's field, or a raw frame, as an RGB image; by default a pixel for each of the field's."""
    tints = side_tints([None] * field.side_count)
    tanks = [
        TankState(
            names[index] if names else "",
            tints[tank.side],
            tank.x,
            tank.y,
            math.degrees(tank.heading_radians),
            math.degrees(tank.gun_heading_radians),
            math.degrees(tank.radar_heading_radians),
            *(tank.velocity, tank.energy, tank.gun_heat, tank.alive, tank.scanned),
        )
        for index, tank in enumerate(state.tanks(field))
    ]
    bullets = [BulletState(b.owner, b.x, b.y, math.degrees(b.heading), b.power) for b in state.bullets(field)]
    return draw_tick(Tick(1, field.time, tanks, bullets), (field.width, field.height), width=width)


def draw_tick(tick: Tick, field_size: _Point, *, width: int | None = None, earlier: Sequence[Tick] = ()) -> Image.Image:
    """A replay's tick as an RGB image. The ticks just before it, oldest first, add radar sweeps and explosions."""
    pen = _Pen(field_size, width or round(field_size[0]))
    for tank, before in zip(tick.tanks, (earlier[-1] if earlier else tick).tanks, strict=True):
        if not tank.alive:
            pen.disc((tank.x, tank.y), 20, _rgba(_SHADOW, 0.55))
        elif tank.scanning:
            _draw_beam(pen, tank, before.radar_heading)
    for tank in tick.tanks:
        if tank.alive:
            _draw_tank(pen, tank)
    for bullet in tick.bullets:
        _draw_bullet(pen, bullet, tick.tanks[bullet.owner])
    _draw_explosions(pen, [*earlier, tick])
    for tank in tick.tanks:
        if tank.alive:
            _draw_energy(pen, tank)
    _draw_labels(pen, tick.tanks)
    return pen.image.reduce(_FINE)


class _Pen:
    """Draws in field coordinates."""

    def __init__(self, field_size: _Point, width: int) -> None:
        self.scale = _FINE * width / field_size[0]
        self.image = _ground(field_size, width).copy()
        self.draw = ImageDraw.Draw(self.image, "RGBA")

    def pixel(self, point: _Point) -> _Point:
        return point[0] * self.scale, self.image.height - point[1] * self.scale

    def shape(self, centre: _Point, heading: float, points: Sequence[_Point], color: _Color) -> None:
        """A polygon whose points are given to the right and ahead of something that faces `heading`."""
        sin, cos = math.sin(math.radians(heading)), math.cos(math.radians(heading))
        turned = [(centre[0] + x * cos + y * sin, centre[1] - x * sin + y * cos) for x, y in points]
        self.draw.polygon([self.pixel(point) for point in turned], color)

    def box(self, centre: _Point, heading: float, corner: _Point, opposite: _Point, color: _Color) -> None:
        self.shape(centre, heading, [corner, (opposite[0], corner[1]), opposite, (corner[0], opposite[1])], color)

    def disc(self, centre: _Point, radius: float, color: _Color) -> None:
        (x, y), size = self.pixel(centre), abs(radius) * self.scale
        self.draw.ellipse((x - size, y - size, x + size, y + size), color)


@functools.lru_cache(maxsize=2)
def _ground(field_size: _Point, width: int) -> Image.Image:
    scale = _FINE * width / field_size[0]
    image = Image.new("RGB", (_FINE * width, _FINE * max(1, round(field_size[1] * width / field_size[0]))), _GROUND)
    draw = ImageDraw.Draw(image)
    for at in range(100, round(max(field_size)), 100):
        draw.line((at * scale, 0, at * scale, image.height), _GRID, _FINE)
        draw.line((0, image.height - at * scale, image.width, image.height - at * scale), _GRID, _FINE)
    draw.rectangle((0, 0, image.width - 1, image.height - 1), outline=_EDGE, width=2 * _FINE)
    return image


@functools.lru_cache(maxsize=4096)
def _rgba(color: str, opacity: float = 1.0, lighten: float = 0.0) -> _Color:
    """`lighten` runs from -1, black, to 1, white."""
    parts = ImageColor.getrgb(color)[:3]
    mixed = (part + (255 - part) * lighten if lighten > 0 else part * (1 + lighten) for part in parts)
    return (*map(round, mixed), round(255 * opacity))


def _draw_beam(pen: _Pen, tank: TankState, before: float) -> None:
    sweep = normal_relative_angle_degrees(before - tank.radar_heading) or 0.5
    angles = [math.radians(sweep * part / 8) for part in range(9)]
    for length in (_BEAM_LENGTH, _BEAM_LENGTH * 0.7, _BEAM_LENGTH * 0.4):
        arc = [(length * math.sin(angle), length * math.cos(angle)) for angle in angles]
        pen.shape((tank.x, tank.y), tank.radar_heading, [(0, 0), *arc], _rgba(tank.colors.get("scan", tank.tint), 0.04))


def _draw_tank(pen: _Pen, tank: TankState) -> None:
    centre = (tank.x, tank.y)
    body, gun = (tank.colors.get(part, tank.tint) for part in ("body", "gun"))
    radar = tank.colors.get("radar", "#ffffff")
    for side in (-1, 1):
        pen.box(centre, tank.heading, (11 * side, -18), (18 * side, 18), _rgba(_TREAD))
        for link in range(-15, 16, 6):
            pen.box(centre, tank.heading, (11 * side, link - 0.7), (18 * side, link + 0.7), _rgba(_TREAD, lighten=0.25))
    hull = [(-12, -16), (12, -16), (12, 12), (8, 18), (-8, 18), (-12, 12)]
    pen.shape(centre, tank.heading, hull, _rgba(body, lighten=0.3))
    pen.shape(centre, tank.heading, [(x * 0.88, y * 0.92) for x, y in hull], _rgba(body, lighten=-0.25))
    pen.box(centre, tank.gun_heading, (-3, 0), (3, 29), _rgba(_SHADOW))
    pen.box(centre, tank.gun_heading, (-2, 0), (2, 28), _rgba(gun, lighten=0.3))
    pen.disc(centre, 10, _rgba(_SHADOW))
    pen.disc(centre, 9, _rgba(gun, lighten=0.05))
    dish = [(-8, 5), (-4, 1.5), (4, 1.5), (8, 5), (5, -1.5), (0, -3), (-5, -1.5)]
    pen.shape(centre, tank.radar_heading, [(x * 1.2, y * 1.4 - 0.4) for x, y in dish], _rgba(_SHADOW))
    pen.shape(centre, tank.radar_heading, dish, _rgba(radar, lighten=0.55))


def _draw_bullet(pen: _Pen, bullet: BulletState, owner: TankState) -> None:
    centre, radius = (bullet.x, bullet.y), 1.6 + bullet.power * 0.9
    color = owner.colors.get("bullet", owner.tint)
    tail = [(-radius, 0), (radius, 0), (0, -2 * bullet_speed(bullet.power))]
    pen.shape(centre, bullet.heading, tail, _rgba(color, 0.45))
    pen.disc(centre, radius + 1, _rgba(color))
    pen.disc(centre, radius * 0.7, _rgba(color, lighten=0.85))


def _draw_explosions(pen: _Pen, ticks: Sequence[Tick]) -> None:
    for before, tick in zip([ticks[0], *ticks], ticks, strict=False):
        age = ticks[-1].time - tick.time
        blasts = [((hit.x, hit.y), 9 + 5 * hit.power, 10) for hit in tick.events if hit.kind == "HitByBullet"]
        deaths = zip(tick.tanks, before.tanks, strict=True)
        blasts += [((tank.x, tank.y), 70, EFFECT_TICKS) for tank, was in deaths if was.alive and not tank.alive]
        for centre, radius, life in blasts:
            if age < life:
                grown, left = math.sqrt((age + 1) / life), 1 - age / life
                for share, color in ((1, "#ff5a2a"), (0.7, "#ffb638"), (0.4, "#fff6d8")):
                    burst = [(x * radius * grown * share, y * radius * grown * share) for x, y in _BURST]
                    pen.shape(centre, 37 * tick.time + 90 * share, burst, _rgba(color, round(0.9 * left, 2)))


def _is_at_top(pen: _Pen, tank: TankState) -> bool:
    return tank.y > pen.image.height / pen.scale - 60


def _draw_energy(pen: _Pen, tank: TankState) -> None:
    bar = (tank.x - 20, tank.y + (-34 if _is_at_top(pen, tank) else 32))
    pen.box(bar, 0, (0, 0), (40, 3), _rgba("#ffffff", 0.15))
    pen.box(bar, 0, (0, 0), (0.4 * min(tank.energy, 100), 3), _rgba(tank.tint))


def _draw_labels(pen: _Pen, tanks: Sequence[TankState]) -> None:
    """A name moves aside if its place is taken, and is left out if there is no room near its tank."""
    room = pen.image.width / _FINE / _WIDTH_FOR_A_LETTER / math.sqrt(max(4, len(tanks)))
    length = max(_SHORTEST_NAME, min(_LONGEST_NAME, round(room)))
    names = lettered(tuple(tank.name for tank in tanks), length, _TEXT_SIZE)
    taken: list[tuple[float, float, float]] = []  # centres and half widths
    for tank, (name, font) in zip(tanks, names, strict=True):
        if not tank.alive:
            continue
        below = _is_at_top(pen, tank)
        text = f"{name} · {tank.energy:.0f}".removeprefix(" · ")
        half = font.getlength(text) / 2 + 4 * _FINE
        x, middle = pen.pixel((tank.x, tank.y))
        x, away = max(half, min(pen.image.width - half, x)), (37 * pen.scale + 0.6 * _TEXT_SIZE) * (1 if below else -1)
        further = away + math.copysign(_TEXT_SIZE + 1, away)
        for y in middle + away, middle + further, middle - away, middle - further:
            is_free = all(abs(x - left) >= half + wide or abs(y - top) >= _TEXT_SIZE for left, top, wide in taken)
            if is_free and _TEXT_SIZE / 2 <= y <= pen.image.height - _TEXT_SIZE / 2:
                pen.draw.text((x, y), text, _rgba(tank.tint, lighten=0.4), font, anchor="mm")
                taken.append((x, y, half))
                break
