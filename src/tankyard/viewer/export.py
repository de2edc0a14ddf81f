"""A replay as one page that works offline, in a file or in a notebook, or as a clip."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from tankyard.files import replacing
from tankyard.replay.destination import OTHER_FORMATS
from tankyard.replay.reel import Reel, ReplayError, StrPath
from tankyard.system import system
from tankyard.viewer.page import TEMPLATES, check_stage, described, introduced, page

MAX_PAGE_BYTES = 200 << 20
MAX_NOTEBOOK_BYTES = 20 << 20


def replay_html(path: StrPath, *, limit: int = MAX_PAGE_BYTES, autoplay: bool = True) -> str:
    """A whole page with the replay inside it. It fetches nothing."""
    with Reel.open(path) as reel:
        check_stage(reel)
        if sum(entry.size for entry in reel.entries) > limit:
            raise ReplayError(
                f"The replay {path} is over {limit >> 20} MB, too large for one page. "
                f"Watch it with `tankyard view {system.quote(path)}`, or record fewer rounds."
            )
        blocks = [described(reel, entry, with_data=True) for entry in reel.entries]
        messages = [
            introduced(reel, 0, autoplay=autoplay),
            {"type": "blocks", "blocks": blocks, "growing": False},
        ]
        return page(title=reel.header.get("title", "tankyard"), messages=messages)


def notebook_html(path: StrPath, *, caption: str = "") -> str:
    """A player for a notebook's output cell, in a frame that has no access to the notebook."""
    template = TEMPLATES.get_template("notebook.html")
    try:
        return template.render(document=replay_html(path, limit=MAX_NOTEBOOK_BYTES, autoplay=False), caption=caption)
    except ReplayError as error:
        return template.render(error=error, caption=caption)


def write_html(path: StrPath, out: StrPath) -> None:
    """Save a replay as one page."""
    write_page(replay_html(path), out)


def write_page(text: str, out: StrPath) -> None:
    with _replacing(out, (".html", ".htm")) as file:
        file.write(text.encode(errors="replace"))


def write_gif(
    path: StrPath, out: StrPath, *, round: int = 1, start: int = 0, end: int | None = None, width: int = 640
) -> None:
    """Save a round of a battle, counted from 1, as an animated GIF."""
    from tankyard.replay.reader import Replay
    from tankyard.viewer.clip import write_clip

    with Replay(path) as replay, _replacing(out, (".gif",)) as file:
        write_clip(replay, file, round, start, end, width)


@contextmanager
def _replacing(path: StrPath, suffixes: tuple[str, ...]) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` only once it is whole, and never that of a replay or a robot."""
    target = Path(path)
    if target.exists() and not (target.is_file() and target.suffix.lower() in suffixes):
        raise ReplayError(f"{path} exists and is not a {suffixes[0]} file, so it is left alone. Choose another name.")
    if target.suffix.lower() in OTHER_FORMATS and target.suffix.lower() not in suffixes:
        raise ReplayError(f"This makes a {suffixes[0]} file, and {path} would not open. End its name in {suffixes[0]}.")
    with replacing(path) as draft, draft.open("wb") as file:
        yield file
