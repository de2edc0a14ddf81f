"""Names as a picture can show them: short, distinct, and in a font that has their letters."""

import functools
import unicodedata

from anyascii import anyascii
from PIL import ImageFont

from tankyard.short_names import shortened

Font = ImageFont.FreeTypeFont | ImageFont.ImageFont

# Pillow's own font has little beyond ASCII. It looks for these wherever the system keeps its fonts.
_SYSTEM_FONTS = (
    *("DejaVuSans.ttf", "LiberationSans-Regular.ttf", "NotoSans-Regular.ttf", "NotoSansCJK-Regular.ttc"),
    *("segoeui.ttf", "msyh.ttc", "malgun.ttf", "Arial.ttf", "Arial Unicode.ttf"),
)
_NO_LETTER = "\uffff"  # every font draws its box for this


@functools.lru_cache(maxsize=8)
def lettered(names: tuple[str, ...], length: int, size: int) -> list[tuple[str, Font]]:
    """Each name in at most `length` characters, with its font. One that no font has is spelled in ASCII."""
    tidy = {name: " ".join(unicodedata.normalize("NFC", name).split()) for name in names}
    spellings = {name: text for name, text in tidy.items() if _font_for(text, size)}
    for name in (name for name in tidy if name not in spellings):
        text = plain = " ".join(anyascii(name).split())
        number = 1
        while text in spellings.values():
            number += 1
            text = f"{plain} #{number}"
        spellings[name] = text
    short = shortened(spellings.values(), length)
    texts = [short[spellings[name]] for name in names]
    return [(text, _font_for(text, size) or ImageFont.load_default(size)) for text in texts]


def _font_for(text: str, size: int) -> Font | None:
    fonts = (_font(file, size) for file in (None, *_SYSTEM_FONTS))
    return next((font for font in fonts if font and all(_has(font, letter) for letter in text)), None)


@functools.cache
def _font(file: str | None, size: int) -> Font | None:
    try:
        return ImageFont.truetype(file, size) if file else ImageFont.load_default(size)
    except OSError:
        return None


@functools.lru_cache(maxsize=4096)
def _has(font: Font, letter: str) -> bool:
    return letter == " " or bytes(font.getmask(letter)) != bytes(font.getmask(_NO_LETTER))
