"""What a worker is asked, and what it answers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeAlias

from tankyard.league.fixtures import Outcome, StoredSide, Terms
from tankyard.league.logs import Logged


@dataclass(frozen=True)
class Job:
    """A battle, or with one side only, a trial of whether that side can play."""

    terms: Terms
    sides: tuple[StoredSide, ...]
    seed: int = 0
    keeps_logs: bool = False


@dataclass(frozen=True)
class Unfit:
    side: int
    member: int
    error: str
    others: tuple[int, ...] = ()
    """Sides that share the blame."""


@dataclass(frozen=True)
class Crash:
    """A worker's end, or an error that it did not expect."""

    how: str


Answer: TypeAlias = Outcome | Logged | Unfit | None
"""None for a side that passes its trial."""

Blobs: TypeAlias = Mapping[str, bytes]
"""Packages by their fingerprints."""


class Pending(Protocol):
    def add_done_callback(self, callback: Callable[["Pending"], object], /) -> object: ...

    def cancel(self) -> object: ...

    def result(self) -> list[Answer]: ...


class Workers(Protocol):
    """Workers, on this machine or a cluster."""

    def count(self) -> int: ...

    def submit(self, jobs: Sequence[Job], blobs: Blobs) -> Pending:
        """For one worker."""

    def answers(self, pending: Pending) -> list[Answer]:
        """Once it is done: for as many of the first jobs as took a few seconds, and at least one."""

    def close(self) -> None: ...
