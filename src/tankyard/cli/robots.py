"""`tankyard robots`."""

import textwrap
from pathlib import Path
from typing import Annotated

from typer import Argument

from tankyard.cli import options
from tankyard.cli.output import show, show_json


def robots(
    places: Annotated[
        list[Path] | None, Argument(metavar="[PATH]...", help="Files or folders.  [default: the working folder]")
    ] = None,
    isolation: options.Isolation = "sandbox",
    as_json: options.Json = False,
) -> None:
    """List what can be entered, and why a file cannot."""
    import dataclasses

    from tankyard.battle.catalogue import bundled_listings, listings
    from tankyard.hosting.launching import Hosting

    found = listings(places, Hosting(isolation)) + bundled_listings()
    if as_json:
        show_json({"robots": [dataclasses.asdict(listing) for listing in found]})
        return
    usable = [listing for listing in found if not listing.error]
    rows = [("Enter as", "Name", "Kind", ""), *((each.entry, each.name, each.kind, each.summary) for each in usable)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        show("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())
    for listing in found:
        if listing.error:
            show(f"\n{listing.entry} cannot be entered:\n{textwrap.indent(listing.error, '  ')}")
