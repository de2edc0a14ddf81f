"""`tankyard view`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tankyard.cli.output import say


def view(
    file: Annotated[Path, Argument(metavar="FILE", help="A replay, as saved by --record.")],
    other: Annotated[Path | None, Argument(metavar="FILE", help="Another, to show side by side with it.")] = None,
    html: Annotated[Path | None, Option(metavar="OUT", help="Write one page that works offline.")] = None,
    gif: Annotated[Path | None, Option(metavar="OUT", help="Write a clip of one round.")] = None,
    round: Annotated[int | None, Option(help="The round to open at, or the clip's.  [default: 1]")] = None,
    start: Annotated[int | None, Option(help="The tick to open at, or the clip's first.  [default: 0]")] = None,
    end: Annotated[int | None, Option(help="The clip's last tick.  [default: the round's]")] = None,
    width: Annotated[int | None, Option(help="The clip's width in pixels.  [default: 640]")] = None,
) -> None:
    """Play a replay in the browser, or export it."""
    from tankyard.errors import SettingError
    from tankyard.replay.reel import Reel
    from tankyard.settings import check_range
    from tankyard.viewer.export import write_gif, write_html
    from tankyard.viewer.server import Viewer

    given = {"round": round, "start": start, "end": end, "width": width}
    clip = {name: value for name, value in given.items() if value is not None}
    if not gif and (unused := [name for name in clip if html or name in ("end", "width")]):
        raise SettingError(f"--{unused[0]} describes a clip. Add --gif OUT, or leave it out.")
    if other:
        if gif:
            raise SettingError("A clip shows one replay. Name only one, or use --html for the two side by side.")
        _view_pair([file, other], html, (clip.get("round", 1), clip.get("start", 0)) if clip else None)
        return
    if html:
        write_html(file, html)
        say(f"Wrote {html}")
    if gif:
        write_gif(file, gif, **clip)
        say(f"Wrote {gif}")
    if not (html or gif):
        with Reel.open(file) as reel, Viewer() as viewer:
            if not reel.complete:
                say(f"{file} was cut short. It plays up to the cut.")
            viewer.show(reel)
            if clip:
                check_range("--round", clip.get("round", 1), 1, reel.rounds, whole=True)
                viewer.publish("place", {"round": clip.get("round", 1), "tick": clip.get("start", 0)})
            viewer.open_page()
            viewer.wait()


def _view_pair(files: list[Path], html: Path | None, place: tuple[int, int] | None) -> None:
    from tankyard.replay.reel import Reel
    from tankyard.settings import check_range
    from tankyard.viewer.export import write_page
    from tankyard.viewer.side_by_side import pair_page, watch_pair

    for file in files if place else ():
        with Reel.open(file) as reel:
            check_range("--round", place and place[0], 1, reel.rounds, whole=True)
    replays = [(str(file), file) for file in files]
    if html:
        write_page(pair_page(replays)(""), html)
        say(f"Wrote {html}")
    else:
        watch_pair(replays, place)
