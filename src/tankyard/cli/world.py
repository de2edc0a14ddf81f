"""`tankyard world`."""

import contextlib
import math
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

_MOST_ROWS = 30


def world(
    scene: Annotated[
        str, typer.Argument(help="A Python file that sets `world`, or one of: pool, crab, chase.", show_default=False)
    ],
    seconds: Annotated[
        float | None,
        typer.Option(help="Simulated seconds to play.", show_default="until at rest; unwatched, 60 at most"),
    ] = None,
    watch: Annotated[
        bool | None,
        typer.Option(help="Show it live in the browser, or play it flat out.", show_default="watch, unless --json"),
    ] = None,
    record: Annotated[Path | None, typer.Option(metavar="FILE", help="Save a replay, for `tankyard view`.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print how the world ended as JSON.")] = False,
) -> None:
    """Play a scene of balls and rovers, and print how it ended."""
    from tankyard.cli.output import say, show_json
    from tankyard.world import load_scene, play
    from tankyard.world.playing import summary

    with contextlib.redirect_stdout(sys.stderr if as_json else sys.stdout):  # for what the scene prints
        loaded = load_scene(scene)
        play(loaded, seconds, watch=not as_json if watch is None else watch, record=record, title=Path(scene).stem)
    if record:
        say(f"Wrote {record}")
    if as_json:
        show_json(summary(loaded))
    else:
        _print_table(summary(loaded))


def _print_table(ending: dict[str, Any]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    from tankyard.cli.output import plain

    state = "At rest" if ending["at_rest"] else "Still going"
    print(f"{state} at {ending['time']:.3f} s. Collisions: {ending['collisions']:,}.")
    numbers = (Column(heading, justify="right") for heading in ("x", "y", "heading", "speed"))
    table = Table("name", *numbers, box=box.SIMPLE_HEAD, show_edge=False)
    for element in ending["elements"][:_MOST_ROWS]:
        values = element["x"], element["y"], element["heading"], math.hypot(*element["velocity"])
        table.add_row(Text(plain(element["name"])), *(f"{value:.3f}" for value in values))
    Console().print(table)
    if (more := len(ending["elements"]) - _MOST_ROWS) > 0:
        print(f"And {more:,} more, which --json lists.")
