"""A robot that is slow to start, as a JVM is, keeps its process for one battle after another."""

from contextlib import ExitStack

from tankyard.hosting.confinement.base import Confinement, Ending
from tankyard.hosting.host import Host, Hosts, write_setup
from tankyard.hosting.runtimes.base import Launch
from tankyard.hosting.runtimes.registry import runtime_of
from tankyard.hosting.source import RobotSource
from tankyard.hosting.timekeeping import Clock
from tankyard.hosting.warm.processes import WarmProcess, WarmProcesses, warm_setup
from tankyard.protocol.mailbox import FLAGS_AT, SHOTS_AT, Layout
from tankyard.protocol.setup import Setup
from tankyard.settings import Isolation
from tankyard.system.base import ProcessWatch


class WarmHosts(Hosts):
    """Any other robot gets a fresh process, as ever."""

    def __init__(self, processes: WarmProcesses) -> None:
        self._processes = processes

    def prepare(self, source: RobotSource, memory_limit: int, cleanup: ExitStack) -> Launch:
        if runtime_of(source).reuse == "in turn":
            return self._processes.prepare(source, memory_limit)
        return super().prepare(source, memory_limit, cleanup)

    def start(self, launch: Launch, isolation: Isolation, setup: Setup, layout: Layout, clock: Clock) -> Host:
        if not self._processes.has_prepared(launch):
            return super().start(launch, isolation, setup, layout, clock)
        setup = warm_setup(setup)
        key = setup.data_root, isolation, layout, launch.memory_limit, setup.data_quota
        process = self._processes.get(key, lambda: _Reused(launch, isolation, setup, layout))
        if process.has_served:
            memory = process.hand_over.memory
            memory[:FLAGS_AT], memory[SHOTS_AT : layout.events_at] = bytes(FLAGS_AT), bytes(layout.events_at - SHOTS_AT)
            write_setup(memory, layout, setup)
            process.hand_over.ring()
        process.seats, process.has_served = 1, True
        return Host(process.hand_over, _OneBattle(process, self._processes), layout, clock, launch.warm_up_seconds)


class _Reused(WarmProcess):
    has_served = False


class _OneBattle(Confinement):
    def __init__(self, process: WarmProcess, processes: WarmProcesses) -> None:
        self._process, self._processes = process, processes
        self.is_saving = process.confinement.is_saving  # type: ignore[method-assign]
        self.end_round = process.confinement.end_round  # type: ignore[method-assign]

    @property
    def watch(self) -> ProcessWatch:
        return self._process.confinement.watch

    def stop(self, has_ended: bool) -> Ending:
        self._process.seats = 0
        if has_ended and self._process.confinement.is_left_clean():
            return Ending()
        return self._processes.stop(self._process)
