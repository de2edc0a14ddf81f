"""Keeping robots' processes, for as long as the machine has room for them."""

import dataclasses
import os
import secrets
from collections.abc import Callable, Hashable
from contextlib import ExitStack
from pathlib import Path
from typing import TypeVar

from tankyard.hosting.confinement.base import Ending, ProcessConfinement
from tankyard.hosting.confinement.isolations import PARTS
from tankyard.hosting.host import write_setup
from tankyard.hosting.runtimes.base import Launch
from tankyard.hosting.runtimes.registry import runtime_of
from tankyard.hosting.source import RobotSource
from tankyard.protocol.handover import FlagHandOver
from tankyard.protocol.mailbox import Layout
from tankyard.protocol.setup import Setup
from tankyard.settings import Isolation

MOST_PROCESSES = 64  # each holds three of our descriptors
_LEAST_FREE_SHARE, _MOST_FREE_BYTES = 0.25, 4 * 2**30


def data_root_of(data_dir: str | os.PathLike[str]) -> str:
    """A warm process may write where all its battles' data folders are, as `<data_root>/<battle>/data`."""
    return str(Path(data_dir).parents[1])


def warm_setup(setup: Setup) -> Setup:
    return dataclasses.replace(setup, data_root=data_root_of(setup.data_dir))


class WarmProcess:
    """One robot's. Two copies of a robot that meet have a `data_root` each, and so a process each."""

    def __init__(self, launch: Launch, isolation: Isolation, setup: Setup, layout: Layout) -> None:
        self.hand_over, self.seats = FlagHandOver(layout.size), 0
        self.is_running = True
        try:
            write_setup(self.hand_over.memory, layout, setup)
            everywhere = dataclasses.replace(setup, data_dir=setup.data_root)
            self.confinement: ProcessConfinement = PARTS[isolation].confinement(
                launch, everywhere, layout, self.hand_over
            )
        except BaseException:
            self.hand_over.close()
            raise

    def stop(self) -> Ending:
        self.is_running = False
        try:
            return self.confinement.stop(has_ended=False)
        finally:
            self.hand_over.close()


P = TypeVar("P", bound=WarmProcess)


class WarmProcesses:
    def __init__(self) -> None:
        self._kept: dict[Hashable, WarmProcess] = {}
        self._launches: dict[Hashable, Launch] = {}
        self._prepared: set[int] = set()
        self._cleanup = ExitStack()

    def prepare(self, source: RobotSource, memory_limit: int) -> Launch:
        """Once for all its battles, as its process reads what is unpacked."""
        if (key := (source.path, repr(source.options), memory_limit)) not in self._launches:
            self._launches[key] = runtime_of(source).prepare(source, memory_limit, self._cleanup)
            self._prepared.add(id(self._launches[key]))
        return self._launches[key]

    def has_prepared(self, launch: Launch) -> bool:
        return id(launch) in self._prepared

    def get(self, key: Hashable, start: Callable[[], P]) -> P:
        if key not in self._kept:
            self._make_room()
            self._kept[key] = start()
        return self._kept[key]  # type: ignore[return-value]

    def _make_room(self) -> None:
        """By lot, as a round robin comes back first to the robot that it used longest ago."""
        while (idle := [each for each in self._kept.values() if not each.seats]) and (
            len(self._kept) >= MOST_PROCESSES or _is_short_of_memory()
        ):
            self.stop(secrets.choice(idle))

    def stop(self, process: WarmProcess) -> Ending:
        self._kept = {key: each for key, each in self._kept.items() if each is not process}
        return process.stop()

    def close(self) -> None:
        with self._cleanup:
            for process in list(self._kept.values()):
                self.stop(process)


def _is_short_of_memory() -> bool:
    import psutil

    memory = psutil.virtual_memory()
    return memory.available < min(_LEAST_FREE_SHARE * memory.total, _MOST_FREE_BYTES)
