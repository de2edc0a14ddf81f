"""One colour for each side, by which labels, charts and tanks without colours of their own tell the sides apart."""

import colorsys
from collections.abc import Sequence

_HUES = [200, 18, 140, 315, 50, 262, 172, 352, 88, 228]  # degrees, each far from those before it
_LEAST_GAP = 24  # degrees


def side_tints(body_colors: Sequence[str | None]) -> list[str]:
    """The hue of each side's own body colour, made bright, unless it is grey or taken; else a free one."""
    hues: dict[int, float] = {}
    for side, color in enumerate(body_colors):
        if color:
            red, green, blue = (part / 255 for part in bytes.fromhex(color[1:7]))
            hue, saturation, value = colorsys.rgb_to_hsv(red, green, blue)
            if saturation * value > 0.15 and _is_free(hue * 360, hues):
                hues[side] = hue * 360
    for side in range(len(body_colors)):
        if side not in hues:
            hues[side] = next((hue for hue in _HUES if _is_free(hue, hues)), side * 137.5 % 360)
    brightened = (colorsys.hls_to_rgb(hues[side] / 360, 0.66, 0.85) for side in range(len(body_colors)))
    return ["#" + bytes(round(part * 255) for part in color).hex() for color in brightened]


def _is_free(hue: float, taken: dict[int, float]) -> bool:
    return all(abs((hue - other + 180) % 360 - 180) >= _LEAST_GAP for other in taken.values())
