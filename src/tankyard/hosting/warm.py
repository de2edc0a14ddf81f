"""A robot that is slow to start, as a JVM is, keeps its process for one battle after another."""

import dataclasses
import secrets
from collections.abc import Callable, Hashable
from contextlib import ExitStack
from pathlib import Path

from tankyard.hosting.confinement.base import Confinement, Ending, ProcessConfinement
from tankyard.hosting.confinement.isolations import PARTS
from tankyard.hosting.host import Host, Hosts, write_setup
from tankyard.hosting.runtimes.base import Launch
from tankyard.hosting.runtimes.registry import runtime_of
from tankyard.hosting.source import RobotSource
from tankyard.hosting.timekeeping import Clock
from tankyard.protocol.handover import FlagHandOver
from tankyard.protocol.mailbox import FLAGS_AT, SHOTS_AT, Layout
from tankyard.protocol.setup import Setup
from tankyard.settings import Isolation
from tankyard.system.base import ProcessWatch

MOST_IDLE = 60  # each holds three of our descriptors
_LEAST_FREE_SHARE, _ENOUGH_FREE_BYTES = 0.25, 4 * 2**30


class _WarmProcess(Confinement):
    """Stopping it ends a battle. The process ends too, unless that battle has left it as good as new."""

    def __init__(
        self, launch: Launch, isolation: Isolation, setup: Setup, layout: Layout, keep: Callable[["_WarmProcess"], None]
    ) -> None:
        self.hand_over, self._layout, self._keep = FlagHandOver(layout.size), layout, keep
        try:
            write_setup(self.hand_over.memory, layout, setup)
            everywhere = dataclasses.replace(setup, data_dir=setup.data_root)
            self._process: ProcessConfinement = PARTS[isolation].confinement(launch, everywhere, layout, self.hand_over)
        except BaseException:
            self.hand_over.close()
            raise

    def begin_again(self, setup: Setup) -> None:
        memory, events_at = self.hand_over.memory, self._layout.events_at
        memory[:FLAGS_AT], memory[SHOTS_AT:events_at] = bytes(FLAGS_AT), bytes(events_at - SHOTS_AT)
        write_setup(memory, self._layout, setup)
        self.hand_over.ring()

    @property
    def watch(self) -> ProcessWatch:
        return self._process.watch

    def is_saving(self) -> bool:
        return self._process.is_saving()

    def end_round(self) -> None:
        self._process.end_round()

    def stop(self, has_ended: bool) -> Ending:
        if has_ended and self._process.is_left_clean():
            self._keep(self)
            return Ending()
        try:
            return self._process.stop(has_ended=False)
        finally:
            self.hand_over.close()


class WarmHosts(Hosts):
    """For one worker's battles. A robot of a runtime that does not stay warm gets a fresh process, as ever.

    Each data folder must be `<root>/<battle>/data`, with a root for each robot, which its process may write in.
    Two copies of a robot that meet have a root each, and so a process each.
    """

    def __init__(self) -> None:
        self._idle: dict[Hashable, _WarmProcess] = {}
        self._launches: dict[Hashable, Launch] = {}
        self._cleanup = ExitStack()

    def prepare(self, source: RobotSource, memory_limit: int, cleanup: ExitStack) -> Launch:
        if not runtime_of(source).stays_warm:
            return super().prepare(source, memory_limit, cleanup)
        if (key := (source.path, repr(source.options), memory_limit)) not in self._launches:
            self._launches[key] = super().prepare(source, memory_limit, self._cleanup)  # its process goes on reading it
        return self._launches[key]

    def start(self, launch: Launch, isolation: Isolation, setup: Setup, layout: Layout, clock: Clock) -> Host:
        if not any(launch is each for each in self._launches.values()):
            return super().start(launch, isolation, setup, layout, clock)
        setup = dataclasses.replace(setup, data_root=str(Path(setup.data_dir).parents[1]))
        key = setup.data_root, isolation, layout, launch.memory_limit, setup.data_quota
        if process := self._idle.pop(key, None):
            process.begin_again(setup)
        else:
            self._make_room()
            process = _WarmProcess(launch, isolation, setup, layout, lambda idle: self._idle.update({key: idle}))
        return Host(process.hand_over, process, layout, clock, launch.warm_up_seconds)

    def _make_room(self) -> None:
        """By lot, as a round robin comes back first to the robot that it used longest ago."""
        while self._idle and (len(self._idle) >= MOST_IDLE or _is_short_of_memory()):
            self._idle.pop(secrets.choice(list(self._idle))).stop(has_ended=False)

    def close(self) -> None:
        with self._cleanup:
            while self._idle:
                self._idle.popitem()[1].stop(has_ended=False)


def _is_short_of_memory() -> bool:
    import psutil

    memory = psutil.virtual_memory()
    return memory.available < min(_LEAST_FREE_SHARE * memory.total, _ENOUGH_FREE_BYTES)
