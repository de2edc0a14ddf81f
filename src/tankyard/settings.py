"""What is fixed for a battle, checked against the allowed ranges."""

import numbers
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from tankyard.errors import SettingError
from tankyard.rules import HALF_TANK, TANK_SIZE

MAX_ROBOTS = 256
MAX_ROUNDS = 10_000_000
MAX_SEED = 2**64 - 1
MAX_TIME_LIMIT = 3600
_FULLEST_FIELD = 0.38  # the share of the ground that tanks can cover while a random spot is still quick to find
RULE_RANGES = {  # a rule whose range starts at an `int` takes whole numbers only
    "width": ("The field's width", 400, 5000),
    "height": ("The field's height", 400, 5000),
    "gun_cooling_rate": ("The gun cooling rate", 0.001, 10),
    "inactivity_time": ("The inactivity time", 0, 1_000_000),
    "sentry_border": ("The sentry border", 50, 2000),
}

Isolation = Literal["sandbox", "process", "none"]
TimeLimit = float | Literal["calibrated"] | None
Start = Sequence[float | None] | None
"""`(x, y, degrees)`; `None`, for the whole or a part, means random."""


def check_range(name: str, value: object, low: float, high: float, *, whole: bool = False) -> None:
    """Refuse a setting that is not a number from `low` to `high`."""
    is_number = isinstance(value, numbers.Integral if whole else numbers.Real) and not isinstance(value, bool)
    if not (is_number and low <= value <= high):  # type: ignore[operator]
        raise SettingError(f"{name} must be a {'whole ' * whole}number from {low} to {high}, not {value!r}.")


def check_choice(name: str, value: object, choices: Sequence[object]) -> None:
    if value not in choices:
        raise SettingError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


@dataclass(frozen=True)
class Rules:
    """The settings of a battle."""

    width: int = 800
    height: int = 600
    gun_cooling_rate: float = 0.1
    """The heat that a gun loses in each tick."""
    inactivity_time: int = 450
    """The quiet ticks after which every tank starts to lose energy."""
    sentry_border: int = 100
    """The width of the strip along the walls that sentries guard."""
    hide_names: bool = False
    """Whether enemies appear to robots as `#1`, `#2` and so on."""

    def __post_init__(self) -> None:
        for rule, (name, low, high) in RULE_RANGES.items():
            check_range(name, getattr(self, rule), low, high, whole=isinstance(low, int))
        if not isinstance(self.hide_names, bool):
            raise SettingError(f"hide_names must be True or False, not {self.hide_names!r}.")


@dataclass(frozen=True)
class Hosting:
    """How robots from files are run. Sizes are in MB, and only the sandbox holds robots to them."""

    isolation: Isolation = "sandbox"
    time_limit: TimeLimit = "calibrated"
    memory_limit: float = 2048
    data_quota: float = 50

    def __post_init__(self) -> None:
        if self.isolation not in get_args(Isolation):
            raise SettingError(f"The isolation must be sandbox, process or none, not {self.isolation!r}.")
        if self.time_limit not in ("calibrated", None):
            check_range("The time limit, in seconds for a tick,", self.time_limit, 0.0001, MAX_TIME_LIMIT)
        check_range("The memory limit, in MB,", self.memory_limit, 128, 2**20)
        check_range("The data quota, in MB,", self.data_quota, 0, 2**20)


def check_room(rules: Rules, players: int, sentries: int = 0) -> None:
    """Refuse more tanks than the field can hold."""
    if players + sentries > MAX_ROBOTS:
        raise SettingError(f"A battle takes 2 to {MAX_ROBOTS} robots, not {players + sentries}.")
    border = rules.sentry_border if sentries else 0
    if sentries:
        widest = int(min(rules.width, rules.height) / 2 - TANK_SIZE - HALF_TANK)
        check_range(f"On a {rules.width} × {rules.height} field the sentry border", border, 50, widest)
    ground = (rules.width - 2 * border - TANK_SIZE) * (rules.height - 2 * border - TANK_SIZE)
    room = int(_FULLEST_FIELD * ground / TANK_SIZE**2)
    if players > room:
        raise SettingError(
            f"A {rules.width} × {rules.height} field{' with sentries' * bool(sentries)} holds at most {room} robots, "
            f"not {players}. Enter fewer, or make the field larger."
        )


def checked_starts(rules: Rules, starts: Sequence[Start] | None, robots: int) -> list[Start]:
    """One for each robot."""
    if starts is None:
        return [None] * robots
    if not hasattr(starts, "__len__") or len(starts) != robots:
        raise SettingError(f"There are {robots} robots, so starts must list {robots}, with None for a random one.")
    half = int(HALF_TANK)
    ranges = ("x", half, rules.width - half), ("y", half, rules.height - half), ("heading", -3600, 3600)
    for start in (start for start in starts if start is not None):
        if isinstance(start, str) or not hasattr(start, "__len__") or len(start) != 3:
            raise SettingError(f"A start is (x, y, degrees) or None, not {start!r}.")
        for part, (name, low, high) in zip(start, ranges, strict=True):
            if part is not None:
                check_range(f"A start's {name}", part, low, high)
    return list(starts)
