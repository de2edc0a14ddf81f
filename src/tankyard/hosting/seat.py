"""All that a robot has in one battle, where it runs. None of it belongs to the process, which may hold many seats."""

import importlib
import random
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from tankyard.errors import RobotLoadError
from tankyard.protocol.mailbox import Layout, Memory
from tankyard.protocol.setup import Setup, setup_from
from tankyard.protocol.turn_clock import timing_turns
from tankyard.robot.basic import Robot
from tankyard.robot.compiled import COMPILING_MEGABYTES, CompiledRobot, MachineCode
from tankyard.robot.runner import RobotMaker, RobotRunner
from tankyard.robot.runtime.contexts import RobotContext
from tankyard.robot.runtime.link import Link
from tankyard.system.base import Channel

_MACHINE = "tankyard.hosting.runtimes.compiled.machine"  # it loads LLVM, which a plain robot does without
# Each greenlet has its own context, so this follows the running robot at no cost to a switch.
current_console: ContextVar[Link | None] = ContextVar("current_console", default=None)
file_being_loaded: ContextVar[str | None] = ContextVar("file_being_loaded", default=None)


class RoutedStream:
    """Stands in for a standard stream: what a robot writes goes to its own console, and all else goes through."""

    def __init__(self, stream: Any) -> None:
        self.stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(current_console.get() or self.stream, name)


class BaseLoader:
    """A runtime's part where the robot runs. Each has a `Loader` of this kind, in the module that `Program` names."""

    channel: Channel | None = None
    """In a process of its own: for a runtime that takes turns with the engine by itself."""

    def __init__(self, setup: Setup, shared_random: random.Random) -> None:
        self.setup, self.shared_random = setup, shared_random

    def claim_process(self, link: Link) -> None:
        """Before loading, if the process is not the user's own."""

    def load(self) -> RobotMaker:
        raise NotImplementedError

    def profiling(self, end_turn: Callable[[], object], link: Link) -> Callable[[], None]:
        """What ends its turns in place of `end_turn`, and sends each round's profile."""
        from tankyard.hosting.profiling import profiling_turns

        return profiling_turns(end_turn, link)

    def speed_up(self, robot: Robot) -> None:
        """A plain one, before its round."""

    def share_process(
        self, before_each_turn: Callable[[Callable[[], object]], None], cannot: Callable[[], None]
    ) -> None:
        """Before loading, if the process has other seats. Call `cannot` as soon as they could affect each other."""

    def release(self) -> bool:
        """After the battle, in a process that goes on. Return whether another battle would find it as good as new."""
        return False

    def end_process(self) -> bool:
        """After the battle, in one that does not. Return whether every file that it still has open is whole."""
        return True


class RobotSeat:
    def __init__(
        self, memory: Memory, layout: Layout, end_turn: Callable[[], object], channel: Channel | None = None
    ) -> None:
        self.link = Link(memory, layout, end_turn)
        self.setup = setup = setup_from(self.link.read_inbox())
        self._shared_random = random.Random(setup.seed - 1)  # behind its language's own functions
        kind = importlib.import_module(setup.program.loader).Loader if setup.program.loader else BaseLoader
        self.loader: BaseLoader = kind(setup, self._shared_random)
        self.loader.channel = channel
        if setup.is_timed and not channel:
            self.link.end_turn = timing_turns(self.link.end_turn, self.link.box)
        if setup.is_profiled:
            self.link.end_turn = self.loader.profiling(self.link.end_turn, self.link)

    def play(self, load: Callable[[], RobotMaker]) -> None:
        current_console.set(self.link)
        RobotRunner(self.link, self.setup, self._shared_random, self._compile, self.loader.speed_up).play(load)

    def _compile(self, sample: CompiledRobot, context: RobotContext) -> MachineCode | None:
        if self.setup.is_profiled:
            self.link.paint_text = None  # which has been swallowing the sample's prints
            self.link.warn("It runs uncompiled for the profile, which shows its functions' shares only roughly.")
            return None
        try:
            module = importlib.import_module(_MACHINE)
            return module.machine_for(self.loader.channel, sample, context)  # type: ignore[no-any-return]
        except (OSError, ImportError, MemoryError) as error:
            cause = str(error).partition("\n")[0].partition(". ")[0][:200] or "too little memory"
            cure = f"It needs a --memory-limit of {COMPILING_MEGABYTES} or more."
            raise RobotLoadError(f"{type(sample).__name__} could not be compiled ({cause}). {cure}") from None
