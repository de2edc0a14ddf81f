"""Where one robot runs, for one of its lives."""

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import ClassVar

from tankyard.hosting.runtimes.base import Launch
from tankyard.hosting.saving.workspace import Workspace, is_writing_in
from tankyard.protocol.handover import FlagHandOver
from tankyard.protocol.mailbox import Layout
from tankyard.protocol.setup import Setup
from tankyard.system import system
from tankyard.system.base import ProcessWatch


@dataclass(frozen=True)
class Ending:
    """What is known of a robot's process once it has been stopped."""

    status: int = 0
    breach: str | None = None
    """The limit that it was found to have passed."""
    killed_itself: bool = False
    put_back: Sequence[str] = ()
    """The files that it had not finished."""
    start_up_output: str = ""
    our_fault: str | None = None
    full_disk: str | None = None


class Confinement(ABC):
    """Making one starts the robot, which begins to load."""

    @classmethod
    def problem(cls) -> str | None:
        """Why this machine cannot do it, if it cannot."""
        return None

    @classmethod  # noqa: B027
    def warm_up(cls) -> None:
        """Begin what takes time, so that it is ready when a robot needs it."""

    @property
    def watch(self) -> ProcessWatch:
        """Asked for only if the robot is still at work when the engine looks."""
        raise NotImplementedError

    def is_saving(self) -> bool:
        return False

    def end_round(self) -> None:  # noqa: B027
        pass

    @abstractmethod
    def stop(self, has_ended: bool) -> Ending:
        """`has_ended` if it has ended as a program does."""


class ProcessConfinement(Confinement):
    """In a process of its own. A system's sandbox has only `_start` and `_stop` to write."""

    _running: ClassVar[list["ProcessConfinement"]] = []

    def __init__(self, launch: Launch, setup: Setup, layout: Layout, hand_over: FlagHandOver) -> None:
        self._launch, self._setup, self._hand_over = launch, setup, hand_over
        self._workspace = Workspace.make()
        try:
            self._watch = self._start(layout)
            hand_over.join(self._watch.pid)
        except BaseException:
            self.stop(has_ended=False)
            raise
        self._running.append(self)
        self._spread()

    @abstractmethod
    def _start(self, layout: Layout) -> ProcessWatch: ...

    @abstractmethod
    def _stop(self, has_ended: bool) -> Ending:
        """It closes the workspace. It is also called if `_start` has failed."""

    def _spread(self) -> None:
        """With as many robots as processors, give each its own. Linux often leaves two on one, at half the speed."""
        cores, running = system.usable_cores(), self._running.copy()
        for number, each in enumerate(running):
            system.keep_to_cores(each._watch.pid, [cores[number]] if len(running) == len(cores) else cores)

    @property
    def watch(self) -> ProcessWatch:
        return self._watch

    def is_saving(self) -> bool:
        return is_writing_in(self._setup.data_dir, self.watch.pid)

    def end_round(self, data_dir: str = "") -> None:
        """Of the battle with that data folder, if the process has several."""
        self._workspace.journal.forget_written(data_dir)

    def is_left_clean(self) -> bool:
        """Whether its scratch folder has nothing that another battle could find."""
        with suppress(OSError):
            return set(self._workspace.scratch.iterdir()) <= {self._workspace.start_up_output}
        return False

    def stop(self, has_ended: bool) -> Ending:
        with suppress(ValueError):
            self._running.remove(self)
        return self._stop(has_ended)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=ProcessConfinement._running.clear)
