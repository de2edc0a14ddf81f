"""One colour for each side, by which labels, charts and tanks without colours of their own tell the sides apart."""

import colorsys
from collections.abc import Sequence

_HUES = [200, 18, 140, 315, 50, 262, 172, 352, 88, 228]  # degrees, in order of preference


def side_tints(body_colors: Sequence[str | None]) -> list[str]:
    """The hue of each side's own body colour, made bright, unless it is grey or near another's; else a free one."""
    gap = max(22, min(70, 200 / len(body_colors)))  # degrees
    hues: dict[int, float] = {}

    def room_around(hue: float) -> float:
        return min([gap, *(abs((hue - other + 180) % 360 - 180) for other in hues.values())])

    for side, color in enumerate(body_colors):
        if color:
            hue, saturation, value = colorsys.rgb_to_hsv(*(part / 255 for part in bytes.fromhex(color[1:7])))
            if saturation * value > 0.15 and room_around(hue * 360) == gap:
                hues[side] = hue * 360
    for side in range(len(body_colors)):
        if side not in hues:
            hues[side] = max(_HUES, key=room_around) if len(hues) < len(_HUES) else side * 137.5 % 360
    brightened = (colorsys.hls_to_rgb(hues[side] / 360, 0.66, 0.85) for side in range(len(body_colors)))
    return ["#" + bytes(round(part * 255) for part in color).hex() for color in brightened]
