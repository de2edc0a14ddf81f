"""Rows as a CSV file that a spreadsheet opens safely."""

import csv
import io
import os
from collections.abc import Mapping, Sequence

from tankyard.files import write_whole
from tankyard.text import printable


def write_rows(path: str | os.PathLike[str], rows: Sequence[Mapping[str, object]]) -> None:
    """The first row's keys are the headings."""
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), quoting=csv.QUOTE_NONNUMERIC)
    writer.writeheader()
    writer.writerows({column: _inert(value) for column, value in row.items()} for row in rows)
    write_whole(path, text.getvalue().encode("utf-8-sig"))  # Excel needs the mark to read UTF-8


def _inert(value: object) -> object:
    """Text that a spreadsheet will not take for a formula."""
    if not isinstance(value, str):
        return value
    text = printable(value, keep="\n")
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
