"""What tankyard needs of a language."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from tankyard.hosting.source import RobotSource
from tankyard.protocol.setup import Program


@dataclass(frozen=True)
class Launch:
    """How to start one robot, wherever it is to run."""

    program: Program
    memory_limit: int
    """In bytes, for its whole process."""
    readable: Sequence[Path] = ()
    """What it may read if it is confined, besides Python and the system's libraries."""
    maker: Callable[[], Any] | None = None
    """The user's own code, which only this process has."""
    warm_up_seconds: float = 0.0
    """CPU time, in all, by which its first slow turns may pass their allowance."""
    unclocked_threads: Sequence[str] = ()
    """The names of threads that work for the runtime and not for the robot."""


class Advice(NamedTuple):
    """What to tell an author whose robot is removed, in her own language."""

    loops: str
    sleeps: str
    loads_slowly: str
    catches_everything: str


class Runtime(ABC):
    id: str
    """Stored in databases, and hashed into fingerprints and seeds, so it must never change."""
    advice: Advice
    needs_own_process = False

    @abstractmethod
    def prepare(self, source: RobotSource, memory_limit: int, cleanup: ExitStack) -> Launch:
        """Once for a battle. Whatever it unpacks lasts until `cleanup` closes."""
