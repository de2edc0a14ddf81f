"""`tankyard robots`."""

import dataclasses
from pathlib import Path
from typing import Annotated

from typer import Argument

from tankyard.cli import options
from tankyard.cli.output import show, show_json
from tankyard.settings import Hosting
from tankyard.tables import table
from tankyard.text import indented


def robots(
    places: Annotated[
        list[Path] | None,
        Argument(metavar="PATH", help="Files, folders or a class's download.  [default: the working folder]"),
    ] = None,
    isolation: options.Isolation = Hosting.isolation,
    as_json: options.Json = False,
) -> None:
    """List what can be entered, and why a file cannot."""
    from tankyard.battle.catalogue import bundled_listings, listings

    found = listings(places, Hosting(isolation)) + bundled_listings()
    if as_json:
        show_json({"robots": [dataclasses.asdict(listing) for listing in found]})
        return
    usable = [listing for listing in found if not listing.error]
    rows = [("Enter as", "Name", "Kind", ""), *((each.entry, each.name, each.kind, each.summary) for each in usable)]
    show(table(rows, text_columns=range(4)))
    for listing in found:
        if listing.error:
            show(indented(f"\n{listing.entry} cannot be entered:", [listing.error]))
