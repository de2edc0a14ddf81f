"""`tankyard world`."""

import math
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from tankyard.cli import options
from tankyard.cli.output import plain, reporting, show_json
from tankyard.tables import table

_MOST_ROWS = 30


def world(
    scene: Annotated[
        str, Argument(metavar="SCENE", help="A Python file that sets `world`, or pool, crab, chase or tag.")
    ],
    seconds: Annotated[
        float | None, Option(help="Simulated seconds to play.  [default: until at rest; unwatched, 60 at most]")
    ] = None,
    watch: Annotated[
        bool | None, Option(help="Watch it live in the browser, or play it flat out.  [default: watch, unless --json]")
    ] = None,
    record: options.Record = None,
    as_json: options.Json = False,
) -> None:
    """Play a scene of balls and rovers, and print how it ended."""
    from tankyard.world import World, load_scene, play
    from tankyard.world.playing import summary

    def print_ending(ended: World) -> None:
        (show_json if as_json else _print_table)(summary(ended))

    watch = not as_json if watch is None else watch
    with reporting(print_ending, as_json) as report:
        play(load_scene(scene), seconds, watch=watch, record=record, title=Path(scene).stem, on_end=report)


def _print_table(ending: dict[str, Any]) -> None:
    state = "At rest" if ending["at_rest"] else "Still going"
    print(f"{state} at {ending['time']:.3f} s. Collisions: {ending['collisions']:,}.")
    rows = [["name", "x", "y", "heading", "speed"]]
    for element in ending["elements"][:_MOST_ROWS]:
        values = element["x"], element["y"], element["heading"], math.hypot(*element["velocity"])
        rows.append([plain(element["name"]), *(f"{value:.3f}" for value in values)])
    print(table(rows, [0]))
    if (more := len(ending["elements"]) - _MOST_ROWS) > 0:
        print(f"And {more:,} more, which --json lists.")
