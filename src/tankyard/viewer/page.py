"""The page as one self-contained document, the same when served and when exported."""

import base64
import json
import secrets
from pathlib import Path
from typing import Annotated, Any

import jinja2
import msgspec

from tankyard.replay.reel import Entry, Reel, ReplayError
from tankyard.settings import MAX_ROBOTS
from tankyard.short_names import short_forms
from tankyard.viewer.game import CONSTANTS

_NAME_LENGTHS = 48, 40, 34, 30, 27, 24, 22, 20, 18, 16, 14, 12, 10, 8
_STATIC = Path(__file__).with_name("static")
TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(_STATIC), autoescape=True, undefined=jinja2.StrictUndefined
)
TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":")}  # unsorted: the order of a header's tables counts


class _Named(msgspec.Struct):
    name: Annotated[str, msgspec.Meta(max_length=1000)]


class _Cast(msgspec.Struct):
    sides: Annotated[list[_Named], msgspec.Meta(max_length=MAX_ROBOTS)] = []
    robots: Annotated[list[_Named], msgspec.Meta(max_length=MAX_ROBOTS)] = []


def page(*, title: str = "tankyard", socket_origin: str | None = None, messages: list[Any] | None = None) -> str:
    """The page, fed either by the server at `socket_origin` or by the `messages` that it carries."""
    game = "".join(f"export const {name} = {json.dumps(value)};\n" for name, value in CONSTANTS.items())
    imports = {
        f"viewer/{name}": "data:text/javascript;base64," + _base64(f"{source}\n//# sourceURL={name}".encode())
        for name, source in (_sources(".js") | {"game.js": game}).items()
    }
    return TEMPLATES.get_template("index.html").render(
        title=title,
        nonce=secrets.token_urlsafe(16),
        connect=socket_origin or "'none'",
        style="\n".join(_sources(".css").values()),
        imports=imports,
        messages=messages,
    )


def check_stage(reel: Reel) -> None:
    """Refuse a replay that no stage of this release can show."""
    if not (_STATIC / "stages" / f"{reel.header['stage']}.js").is_file():
        raise ReplayError(
            f"The replay {reel.name} holds a {reel.header['stage']!r}, which this release cannot show. "
            "Upgrade tankyard."
        )


def introduced(reel: Reel, number: int, *, autoplay: bool) -> dict[str, Any]:
    """A reel as the page first hears of it. Its names come at several lengths, for whatever room the page has."""
    try:
        cast = msgspec.convert(reel.header, _Cast)
    except msgspec.ValidationError:  # its stage says what is wrong
        cast = _Cast()
    forms = short_forms([each.name for each in (*cast.sides, *cast.robots)], _NAME_LENGTHS)
    short_names = [[pair for pair in form.items() if pair[0] != pair[1]] for form in forms]
    return {"type": "reel", "id": number, "header": reel.header, "short_names": short_names, "autoplay": autoplay}


def described(reel: Reel, entry: Entry, *, with_data: bool) -> dict[str, Any]:
    """A block as the page receives it."""
    block = {"meta": entry.meta, "size": entry.size, "inflated": entry.inflated_size}
    return {**block, "data": _base64(reel.stored(entry))} if with_data else block


def _sources(suffix: str) -> dict[str, str]:
    files = sorted(_STATIC.rglob(f"*{suffix}"))
    return {file.relative_to(_STATIC).as_posix(): file.read_text(encoding="utf-8") for file in files}


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
