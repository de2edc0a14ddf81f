"""A comparison or a challenge as one HTML page, with plots. It has no scripts."""

import os
from collections.abc import Sequence
from pathlib import Path

from tankyard.files import write_whole
from tankyard.league.report.axes import Axis
from tankyard.league.report.databases import note_reported
from tankyard.league.report.templates import template


def write_page(
    path: str | os.PathLike[str], name: str, title: str, result: object, history: Sequence[object], db: Path | None
) -> None:
    page = template(name).render(result=result, title=title, history=history, db=bool(db), Axis=Axis)
    write_whole(path, page.encode(errors="replace"))
    if db:
        note_reported(db)
