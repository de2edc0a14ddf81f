"""The page as one self-contained document, the same when served and when exported."""

import base64
import html
import json
import secrets
from importlib import resources
from string import Template
from typing import Any

from tankyard.replay.reel import Entry, Reel, ReplayError

_STATIC = resources.files("tankyard.viewer") / "static"


def page(*, title: str = "tankyard", socket_origin: str | None = None, messages: list[Any] | None = None) -> str:
    """The page, fed either by the server at `socket_origin` or by the `messages` that it carries."""
    imports = {
        f"viewer/{name}": "data:text/javascript;base64," + _base64(f"{source}\n//# sourceURL={name}".encode())
        for name, source in _sources(".js").items()
    }
    return Template((_STATIC / "index.html").read_text(encoding="utf-8")).substitute(
        title=html.escape(title),
        nonce=secrets.token_urlsafe(16),
        connect=socket_origin or "'none'",
        style="\n".join(_sources(".css").values()),
        imports=json.dumps({"imports": imports}),
        # With no "<" in it, no text can end the script element or open a comment.
        messages=json.dumps(messages, separators=(",", ":")).replace("<", "\\u003c"),
    )


def check_stage(reel: Reel) -> None:
    """Refuse a replay that no stage of this release can show."""
    if not (_STATIC / "stages" / f"{reel.header['stage']}.js").is_file():
        raise ReplayError(
            f"The replay {reel.name} holds a {reel.header['stage']!r}, which this release cannot show. "
            "Upgrade tankyard."
        )


def described(reel: Reel, entry: Entry, *, with_data: bool) -> dict[str, Any]:
    """A block as the page receives it."""
    block = {"meta": entry.meta, "size": entry.size, "inflated": entry.inflated_size}
    return {**block, "data": _base64(reel.stored(entry))} if with_data else block


def _sources(suffix: str) -> dict[str, str]:
    folders = {"": _STATIC} | {f"{item.name}/": item for item in _STATIC.iterdir() if item.is_dir()}
    return {
        prefix + file.name: file.read_text(encoding="utf-8")
        for prefix, folder in sorted(folders.items())
        for file in sorted(folder.iterdir(), key=lambda file: file.name)
        if file.name.endswith(suffix)
    }


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
