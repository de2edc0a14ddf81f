"""`tankyard view`."""

import sys
from pathlib import Path
from typing import Annotated

import typer


def view(
    file: Annotated[Path, typer.Argument(help="A replay, as saved by --record.")],
    html: Annotated[Path | None, typer.Option(metavar="OUT", help="Write one page that works offline.")] = None,
    gif: Annotated[Path | None, typer.Option(metavar="OUT", help="Write a clip of one round.")] = None,
    round: Annotated[int | None, typer.Option(help="The clip's round, from 1.  [default: 1]")] = None,
    start: Annotated[int | None, typer.Option(help="The clip's first tick.  [default: 0]")] = None,
    end: Annotated[int | None, typer.Option(help="The clip's last tick.  [default: the round's]")] = None,
    width: Annotated[int | None, typer.Option(help="The clip's width in pixels.  [default: 640]")] = None,
) -> None:
    """Play a replay in the browser, or export it."""
    from tankyard.errors import SettingError
    from tankyard.replay.reel import Reel
    from tankyard.viewer.export import write_gif, write_html
    from tankyard.viewer.server import Viewer

    given = {"round": round, "start": start, "end": end, "width": width}
    clip = {name: value for name, value in given.items() if value is not None}
    if clip and not gif:
        raise SettingError(f"--{next(iter(clip))} describes a clip. Add --gif OUT, or leave it out.")
    if html:
        write_html(file, html)
        print(f"Wrote {html}", file=sys.stderr)
    if gif:
        write_gif(file, gif, **clip)
        print(f"Wrote {gif}", file=sys.stderr)
    if not (html or gif):
        with Reel.open(file) as reel, Viewer() as viewer:
            if not reel.complete:
                print(f"{file} was cut short. It plays up to the cut.", file=sys.stderr)
            viewer.show(reel)
            viewer.open_page()
            viewer.wait()
