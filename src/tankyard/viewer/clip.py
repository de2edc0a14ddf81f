"""A round as an animated GIF, written frame by frame so that a long round needs no more memory than a short one."""

from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import IO

import numpy as np
from PIL import GifImagePlugin, Image

from tankyard.errors import SettingError
from tankyard.replay.reader import Replay
from tankyard.replay.recorder import TICKS_PER_SECOND
from tankyard.replay.states import Tick
from tankyard.settings import check_range
from tankyard.viewer.picture import EFFECT_TICKS, draw_tick

MAX_CLIP_TICKS = 18_000
MAX_CLIP_SIDE = 2000  # pixels
_TICKS_PER_PICTURE = 2
_PALETTE_SAMPLES = 12
_UNCHANGED = 255  # the transparent colour


def write_clip(replay: Replay, file: IO[bytes], round: int, start: int, end: int | None, width: int) -> None:
    """Write ticks `start` to `end` of a round, at the game's own pace."""
    field_size = (replay.rules.width, replay.rules.height)
    check_range("The clip's width", width, 100, MAX_CLIP_SIDE * field_size[0] // max(field_size), whole=True)
    last = deque(replay.ticks(round), maxlen=1)[0].time
    end = last if end is None else min(end, last)
    if not 0 <= start <= end:
        raise SettingError(f"Round {round} has ticks 0 to {last}. Give a start within them, and an end after it.")
    if end - start > MAX_CLIP_TICKS:
        raise SettingError(f"A clip takes at most {MAX_CLIP_TICKS:,} ticks, not {end - start:,}. Give a start and end.")

    def pictures(every: int) -> Iterator[Image.Image]:
        earlier: deque[Tick] = deque(maxlen=EFFECT_TICKS)
        for tick in replay.ticks(round):
            if start <= tick.time <= end and (end - tick.time) % every == 0:
                yield draw_tick(tick, field_size, width=width, earlier=earlier)
            earlier.append(tick)

    samples = islice(pictures(max(1, (end - start) // _PALETTE_SAMPLES)), 2 * _PALETTE_SAMPLES)
    palette = _palette([np.asarray(picture) for picture in samples])
    shown = None
    for number, picture in enumerate(pictures(_TICKS_PER_PICTURE)):
        frame = picture.quantize(palette=palette, dither=Image.Dither.NONE)
        colors = np.asarray(frame)
        if shown is None:
            file.writelines(GifImagePlugin.getheader(frame, info={"loop": 0, "optimize": False})[0])
        else:
            frame.frombytes(np.where(colors == shown, _UNCHANGED, colors).astype(np.uint8).tobytes())
        shown = colors
        duration = 10 * (_hundredths(number + 1) - _hundredths(number))
        file.writelines(GifImagePlugin.getdata(frame, duration=duration, transparency=_UNCHANGED, disposal=1))
    file.write(b";")


def _hundredths(picture: int) -> int:
    """When a picture is due. A GIF counts in hundredths of a second, so rounding each delay would change the pace."""
    return 100 * picture * _TICKS_PER_PICTURE // TICKS_PER_SECOND


def _palette(samples: list["np.typing.NDArray[np.uint8]"]) -> Image.Image:
    """Chosen from the distinct colours, so that the empty ground does not take most of it."""
    pixels = np.concatenate(samples).reshape(-1, 3).astype(np.uint32)
    codes, counts = np.unique(pixels[:, 0] << 16 | pixels[:, 1] << 8 | pixels[:, 2], return_counts=True)
    codes = np.repeat(codes, np.sqrt(counts).astype(int))
    colors = np.stack([codes >> 16, codes >> 8, codes], axis=-1).astype(np.uint8)
    return Image.fromarray(colors[np.newaxis]).quantize(_UNCHANGED, kmeans=1)
