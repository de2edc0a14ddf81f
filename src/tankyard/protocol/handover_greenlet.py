"""Taking turns with a robot in the engine's own process."""

import mmap
from collections.abc import Callable
from ctypes import addressof

from greenlet import getcurrent, greenlet

from tankyard.protocol.handover import HandOver
from tankyard.protocol.mailbox import CompiledTurns


class GreenletHandOver(HandOver):
    """Ringing runs the robot, and returns when its turn has ended."""

    def __init__(self, size: int) -> None:
        self.memory = mmap.mmap(-1, size, access=mmap.ACCESS_COPY)
        self.turns = CompiledTurns()
        self.turns_at = addressof(self.turns)

    def join(self, play: Callable[[Callable[[], object]], None]) -> None:
        """`play` is the robot's side. It is given the function that ends a turn."""
        engine = getcurrent()
        self._robot = greenlet(lambda: play(engine.switch))
        self.ring = self._robot.switch

    @property
    def is_playing(self) -> bool:
        return bool(self._robot)

    def wait(self, seconds: float) -> bool:
        if self._robot.dead:
            raise EOFError
        return True

    def close(self) -> None:
        vars(self).clear()
