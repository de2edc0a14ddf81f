"""A side's score."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Score:
    """What a robot or a team has won, summed over the rounds and unrounded."""

    name: str
    total: float
    survival: float
    last_survivor: float
    bullet_damage: float
    bullet_bonus: float
    ram_damage: float
    ram_bonus: float
    firsts: int
    seconds: int
    thirds: int
