"""Figures as text."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any

from tankyard.league.players import Broken
from tankyard.settings import Rules
from tankyard.text import counted, indented

DIGITS = 6
"""Figures are rounded to this, so that they do not depend on a machine's last bits."""


def interval(middle: float, half_width: float, low: float, high: float) -> tuple[float | None, float | None]:
    """Its ends, within what is possible, or None where there is too little to go by."""
    if not math.isfinite(half_width):
        return None, None
    return round(max(low, float(middle - half_width)), DIGITS), round(min(high, float(middle + half_width)), DIGITS)


def span(low: float | None, high: float | None, form: str = ".2f") -> str:
    return "-" if low is None else f"{low:{form}} to {high:{form}}"


def extent(battles: int, rounds: int, rules: Rules, seed: int, noun: str = "battle") -> str:
    return f"{counted(battles, noun)} of {counted(rounds, 'round')} on {rules.width} × {rules.height}, seed {seed}"


def stage_name(stages_left: int) -> str:
    """Of a knockout's stage, which is counted among those left."""
    return {1: "Final", 2: "Semi-finals", 3: "Quarter-finals"}.get(stages_left, f"Round of {2**stages_left}")


def broken_notes(broken: Sequence[Broken]) -> list[str]:
    return [indented(f"{each.name} did not play:", [each.error]) for each in broken]


def as_plain_data(result: Any, leave_out: Sequence[str]) -> dict[str, Any]:
    """Of a dataclass."""
    fields = dataclasses.asdict(dataclasses.replace(result, **dict.fromkeys(leave_out)))
    return {name: value for name, value in fields.items() if name not in leave_out}
