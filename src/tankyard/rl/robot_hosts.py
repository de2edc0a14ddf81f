"""Processes that each serve one robot's seats on many of an environment's battlefields."""

import dataclasses
import inspect
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path

from tankyard.battle.batch_hosts import SharedProcess
from tankyard.battle.batch_steps import InStep
from tankyard.battle.contestant import inspect_robot
from tankyard.entrants.sides import Member
from tankyard.entrants.snapshot import Files, saved_files
from tankyard.errors import HostingError
from tankyard.files import temporary_folder
from tankyard.hosting.archives import write_files
from tankyard.hosting.host import Host
from tankyard.hosting.runtimes.base import Launch
from tankyard.hosting.runtimes.registry import runtime_of
from tankyard.hosting.source import RobotSource
from tankyard.hosting.timekeeping import MAX_MISSED_TICKS, Allowances, Clock
from tankyard.hosting.warm.processes import WarmProcesses, warm_setup
from tankyard.protocol.batch import MOST_SEATS
from tankyard.protocol.mailbox import Layout
from tankyard.protocol.setup import Setup
from tankyard.rl.opponents import Opponent
from tankyard.settings import Hosting, Isolation

_FEWEST_SEATS = 8  # below this, a robot that cannot share with so many is taken not to share at all
_STRIKES = 3
_FORGIVEN_SECONDS = 60.0  # a process that fails after this long was no bad choice


@dataclasses.dataclass(frozen=True)
class _Patient(Allowances):
    """A shared process cannot miss one seat's tick, so it is waited for until a battle would remove its robot."""

    @property
    def round_start_or_end(self) -> float:
        return max(self.tick, Allowances(self.tick / MAX_MISSED_TICKS).round_start_or_end)


@dataclasses.dataclass
class _Robot:
    data_root: Path
    saved: Files
    capacity: int  # of each of its processes
    has_been_tried: bool = False
    strikes: int = 0


class RobotHosts(InStep):
    def __init__(
        self, hosting: Hosting, battlefields: int, threads: int, on_loss: Callable[[SharedProcess], object]
    ) -> None:
        """`on_loss` is told of a process that has been stopped."""
        super().__init__(WarmProcesses())
        self._hosting, self._battlefields, self._on_loss = hosting, battlefields, on_loss
        self._capacity = min(MOST_SEATS, max(_FEWEST_SEATS, -(-battlefields // threads)))
        self._cleanup = ExitStack()
        self._folder = self._cleanup.enter_context(temporary_folder())
        self._robots: dict[str, _Robot] = {}
        self._started_at: dict[SharedProcess, tuple[float, int]] = {}  # the time and the step
        self._counts: Counter[object] = Counter()
        self._by_key: dict[object, list[SharedProcess]] = defaultdict(list)
        self.process_of: dict[str, SharedProcess] = {}
        """By the data folders of the seats that are taken."""

    def _robot(self, opponent: Opponent) -> _Robot:
        assert opponent.robot
        if opponent.key not in self._robots:
            (root := self._folder / opponent.key).mkdir(exist_ok=True)
            self._robots[opponent.key] = _Robot(root, saved_files(opponent.robot), self._capacity)
        return self._robots[opponent.key]

    def can_share(self, opponents: Mapping[int, Opponent]) -> bool:
        """Whether an arena with these can have them all in shared processes. If so, each is first tried alone."""
        files = [each for each in opponents.values() if each.robot and not _is_bundled(each.robot.source)]
        if self._battlefields < 2 or self._hosting.isolation == "none" or not files:
            return False
        for opponent in files:
            assert opponent.robot
            source, robot = opponent.robot.source, self._robot(opponent)
            if not source.path or runtime_of(source).reuse != "at once" or robot.strikes >= _STRIKES:
                return False
            if not robot.has_been_tried:  # which reports its mistakes, and compiles it if need be
                with ExitStack() as cleanup:
                    inspect_robot(self.member(opponent, cleanup, is_shared=False), self._hosting)
                robot.has_been_tried = True
        return all(self._robot(each).strikes < _STRIKES for each in opponents.values())

    def member(self, opponent: Opponent, cleanup: ExitStack, *, is_shared: bool) -> Member:
        """With a copy of what it had saved before it first played here: a seed repeats, and its own is untouched."""
        assert opponent.robot
        robot, source = self._robot(opponent), opponent.robot.source
        data_dir = cleanup.enter_context(temporary_folder(robot.data_root)) / "data"
        data_dir.mkdir()
        write_files(robot.saved, data_dir)
        cleanup.callback(self.process_of.pop, str(data_dir), None)
        if is_shared and source.maker:
            source = RobotSource(path=Path(inspect.getfile(source.maker)))
        return dataclasses.replace(opponent.robot, source=source, data_dir=data_dir)

    def start(self, launch: Launch, isolation: Isolation, setup: Setup, layout: Layout, clock: Clock) -> Host:
        setup = warm_setup(setup)
        siblings = self._by_key[key := (setup.data_root, layout)]
        siblings[:] = (each for each in siblings if each.is_running)
        if not (process := next((each for each in siblings if each.free_seats), None)):
            self._counts[key] += 1
            limits, seats = (
                _Patient(clock.allowances.tick * MAX_MISSED_TICKS),
                self._robots[Path(setup.data_root).name].capacity,
            )
            process = self._processes.get(
                (key, self._counts[key]), lambda: SharedProcess(launch, isolation, setup, layout, limits, seats)
            )
            siblings.append(process)
            self._started_at[process] = time.monotonic(), self.steps
        self.process_of[setup.data_dir] = process
        return self.seat_in(process, setup, clock)

    def give_up_on(self, process: SharedProcess) -> None:
        if not process.is_running:
            return
        robot, (began, first_step) = self._robots[Path(process.data_root).name], self._started_at.pop(process)
        failed_at_once = self.steps == first_step and process.at_work == 0
        if not process.cannot_share:
            robot.strikes += time.monotonic() - began < _FORGIVEN_SECONDS
        elif process.capacity >= 4 * _FEWEST_SEATS and not failed_at_once:  # its seats may have lacked memory
            robot.capacity = process.capacity // 4
        else:
            robot.strikes = _STRIKES
        ending = self._processes.stop(process)
        self._on_loss(process)
        if ending.our_fault:
            raise HostingError(f"The episodes in play are lost, as {ending.our_fault}. Reset the environment.")

    def stop_processes(self) -> None:
        self._processes.close()

    def close(self) -> None:
        self._cleanup.close()


def _is_bundled(source: RobotSource) -> bool:
    return getattr(source.maker, "__module__", "").startswith("tankyard.samples.")
