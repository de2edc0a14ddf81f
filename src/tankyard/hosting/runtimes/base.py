"""What tankyard needs of a language."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from tankyard.hosting.source import RobotSource
from tankyard.protocol.setup import Program

Reuse = Literal["never", "in turn", "at once"]
"""How one process can serve many of a robot's battles."""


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
    preload: str = ""
    """A module that is slow to import. The robot is forked from a process that has it, where the system can."""


class Advice(NamedTuple):
    """What to tell an author whose robot goes wrong, in her own language."""

    loops: str
    sleeps: str
    loads_slowly: str
    catches_everything: str
    unseeded: str
    """Where to get time and random numbers, so that a battle can be repeated."""


class ListedTeam(NamedTuple):
    """A team as a file gives it."""

    name: str
    members: Sequence[RobotSource | str]
    """Names are still to be looked for, beside the file first."""
    file: Path


class Hint(NamedTuple):
    """Help with a name that was not found."""

    folders: Sequence[Path]
    """Where else it was looked for."""
    known: Sequence[str]
    """What may have been meant."""
    cure: str


class Runtime(ABC):
    """It recognises, names, packs and starts a language's robots. By default, a robot is one file.

    Only the process that it starts may run a robot's code. Here, a robot's files are untrusted data.
    """

    id: str
    """Stored in databases, and hashed into fingerprints and seeds, so it must never change."""
    suffixes: Sequence[str]
    """Of its robots' files, in lower case. A name that is entered is tried with each."""
    robots_are: str
    """Its part of the sentence "A robot is ..."."""
    advice: Advice
    needs_own_process = False
    reuse: Reuse = "never"

    @abstractmethod
    def prepare(self, source: RobotSource, memory_limit: int, cleanup: ExitStack) -> Launch:
        """Once for a battle. Whatever it unpacks lasts until `cleanup` closes."""

    def recognises(self, path: Path) -> bool:
        """Whether this file or folder is meant as a robot or a team. Any other folder is a collection."""
        return path.suffix.lower() in self.suffixes and path.is_file()

    def read(self, path: Path) -> Sequence[RobotSource | ListedTeam]:
        """What entering it stands for: nothing if it is not of this language. Raises `RobotLoadError` if broken."""
        return [RobotSource(path=path, loader=self.id)] if self.recognises(path) else []

    def deeper_robots(self, folder: Path) -> list[Path]:
        """Those in the subfolders of a collection's subfolder, where robots are not looked for otherwise."""
        return []

    def robots_among(self, files: Mapping[str, Callable[[], bytes]]) -> list[str]:
        """Which of a student's files are its robots. Each has its path, with slashes, and what reads it."""
        return []

    def mistake_in(self, file: Path) -> str:
        """For a collection's file that is no robot: the cure, if it looks as if it was meant to be one."""
        return ""

    def look_up(self, name: str, folders: Sequence[Path]) -> RobotSource | ListedTeam | None:
        """What a name in the language's own style stands for, if it is neither a path nor a bundled robot."""
        return None

    def hint_for(self, name: str, folders: Sequence[Path]) -> Hint | None:
        """For a name in the language's own style that `look_up` did not find."""
        return None

    def name_of(self, source: RobotSource) -> str:
        """Its name in standings, if that is not its file's."""
        return ""

    def data_owner(self, path: Path, source: RobotSource) -> tuple[Path, str]:
        """The file that saved data belongs to, and which robot of that file it is. `path` is the source's, resolved."""
        return path, ""

    def pack(self, source: RobotSource) -> bytes | None:
        """A zip to store and send in place of its path, if that holds more than the robot."""
        return None

    def lacks_when_packed(self, source: RobotSource, error: str) -> str:
        """Advice on an error that came of playing a copy, away from the files beside the robot."""
        return ""

    def unseeded_in(self, source: RobotSource) -> set[str]:
        """What its code uses that can keep a battle from being repeated."""
        return set()
