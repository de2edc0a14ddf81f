"""Tables as plain text."""

from collections.abc import Collection, Sequence


def table(rows: Sequence[Sequence[str]], text_columns: Collection[int], gap: str = "  ") -> str:
    """Columns are set to the right, apart from `text_columns`."""
    from rich.cells import cell_len  # workers import this module too, and print nothing

    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]

    def padded(place: int, cell: str) -> str:
        room = " " * (widths[place] - cell_len(cell))  # a Chinese letter is two columns wide
        return cell + room if place in text_columns else room + cell

    return "\n".join(gap.join(padded(place, cell) for place, cell in enumerate(row)).rstrip() for row in rows)
