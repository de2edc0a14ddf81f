"""What the engine puts in a robot's inbox: first its setup, and later its news. Each is one JSON object."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypedDict


@dataclass(frozen=True)
class Program:
    """The robot's code."""

    loader: str = ""
    """The module whose `Loader` loads it, where the robot runs."""
    file: str = ""
    folder: str = ""
    """Of which the file is the main one, if it is not alone."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """For the loader."""


@dataclass(frozen=True)
class Setup:
    program: Program
    width: float
    height: float
    gun_cooling_rate: float
    sentry_border: int
    seed: int
    params: str
    """As `plain_data`."""
    data_dir: str
    data_quota: int
    """In bytes."""
    data_root: str = ""
    """If its process is to outlast the battle, the folder that all its battles' data folders are in."""
    seat_layout: Sequence[int] = ()
    """If this is the setup of a process that plays many battles at once, the `Layout` of each one's mailbox."""
    is_timed: bool = False
    is_profiled: bool = False

    def as_dict(self) -> dict[str, Any]:
        return vars(self) | {"program": vars(self.program)}


@dataclass(frozen=True)
class Roster:
    """The battle's robots, as one of them may know them."""

    own: int = 0
    names: Sequence[str] = ("",)
    teammates: Sequence[int] = ()
    sentries: Sequence[bool] = (False,)
    rounds: int = 0


class News(TypedDict, total=False):
    roster: dict[str, Any]
    """With its first round."""
    messages: Sequence[tuple[int, str]]
    """Each with its sender."""
    inputs: Sequence[dict[str, Any]]
    score: dict[str, Any]
    """With the end of the last round."""
    rank: int


def setup_from(content: dict[str, Any]) -> Setup:
    return Setup(Program(**content.pop("program")), **content)
