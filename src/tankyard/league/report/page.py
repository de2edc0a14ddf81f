"""A tournament as one HTML page. It reads without scripts; they only add the list of a pair's battles."""

import math
from collections.abc import Sequence

from markupsafe import Markup

from tankyard.league.fixtures import Played
from tankyard.league.report.figures import stage_name
from tankyard.league.report.templates import template
from tankyard.short_names import shortened

_SHADES = 10
_CELLS = [f'<td class="s{round(score * _SHADES / 100)}">' for score in range(101)]
_CELLS_WITH_FIGURES = [f"{cell}{score}" for score, cell in enumerate(_CELLS)]


def render(result: object, title: str, names: Sequence[str], battles: Played, *, has_db: bool) -> str:
    """The template reads `result`, and the script is given the rest. `names` are in the order of the standings."""
    numbers = {name: number for number, name in enumerate(names)}
    rows = [
        (
            each.id,
            tuple([numbers[player.name] for player in each.players]),  # the collector soon stops scanning a tuple
            tuple([_brief(side.total) for side in outcome.sides]),
        )
        for each, outcome in battles
    ]
    data = {"names": names, "has_db": has_db, "battles": rows}
    helpers = {"stage_name": stage_name, "cells": _cells, "shortened": shortened, "shades": _SHADES}
    return template("page.html").render(helpers, result=result, title=title, numbers=numbers, data=data)


def _brief(total: float) -> float:
    """To a hundredth, unless that would make a half of it, which could then be rounded the wrong way."""
    near = round(total * 100) / 100
    return total if near % 1 == 0.5 else near


def _cells(scores: Sequence[float], has_figures: bool) -> Markup:
    """A row of the matrix, which may have millions of cells: too many for a template's loop."""
    cells = _CELLS_WITH_FIGURES if has_figures else _CELLS
    return Markup("".join(["<td>" if math.isnan(score) else cells[round(score)] for score in scores]))
