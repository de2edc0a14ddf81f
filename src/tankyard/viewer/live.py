"""The spectator that shows a battle as it is played, at the pace that the page asks for."""

import contextlib
from collections import deque
from collections.abc import Callable, Collection, Sequence
from typing import Any

import msgspec

from tankyard.clock import FLAT_OUT, Clock
from tankyard.interrupts import uninterrupted
from tankyard.replay.errors import UnsavedError
from tankyard.replay.recorder import TICKS_PER_SECOND, Recorder
from tankyard.replay.reel import Reel
from tankyard.replay.spectator import MAX_INPUTS, Input
from tankyard.viewer.server import Viewer

_FLAT_OUT_BATCH = 128  # ticks
_KEY_KINDS = {f"key_{what}" for what in ("pressed", "released", "typed")}
_MOUSE_KINDS = {
    f"mouse_{what}"
    for what in ("pressed", "released", "clicked", "moved", "dragged", "entered", "exited", "wheel_moved")
}


class BroadcastStopped(Exception):
    """Raised through `Battle.run` after `Broadcast.stop`."""


class Broadcast(Recorder):
    """Records to a temporary reel, which the viewer shows as it grows, and holds the battle to the viewer's clock.

    `on_start` is called when the first tick is on show. The battle then waits for a page.
    If the viewer is deserted, it finishes flat out, unless it is `patient` and waits for another page.
    The reel outlasts the battle, for rewinding: `discard` it when the viewer is done with it.
    """

    seconds_per_chunk = 1 / 60

    def __init__(self, viewer: Viewer, *, on_start: Callable[[], None], patient: bool = True) -> None:
        super().__init__(None, drawings=True)
        self._viewer = viewer
        self._on_start = on_start
        self._patient = patient
        self._clock = Clock(paused=True)
        self._inputs: deque[Input] = deque(maxlen=MAX_INPUTS)
        self._held: dict[object, Input] = {}  # the keys and buttons that are down, and where the pointer is
        self._new_round = False
        self.ticks_per_batch = 1

    @property
    def stopped(self) -> bool:
        return self._clock.stopped

    def stop(self) -> None:
        """End the battle at its next tick. Any thread may call this."""
        self._clock.stop()

    def discard(self) -> None:
        if self.reel:
            with contextlib.suppress(UnsavedError):  # the battle has raised it already
                self.reel.close()

    def start_round(self, number: int) -> None:
        super().start_round(number)
        self._new_round = True
        self._wait_for_next_tick()

    def frames(self, frames: memoryview) -> None:
        first = self.reel is None
        super().frames(frames)
        if self.reel and self.reel.rounds < self._round:
            with uninterrupted():
                self.flush()  # a page may be hurrying to this round, and should not overshoot its start
        if first and self.reel:
            self._viewer.listen("input", self._receive)
            self._viewer.show(self.reel, self._clock)
            self._on_start()
        if not self.round_over:
            self._wait_for_next_tick()

    def painters(self) -> Collection[int]:
        # Shown or not, so that a drawing is there when someone rewinds and switches it on.
        return super().painters() if self.ticks_per_batch == 1 else ()

    def inputs(self) -> Sequence[Input]:
        inputs = [self._inputs.popleft() for _ in range(len(self._inputs))]
        # A round's robots are new, and have not heard of what was pressed before it.
        still_held = list(self._held.values()) if self._new_round else []
        self._new_round = False
        for given in inputs:
            self._track(given)
        return still_held + inputs

    def _track(self, given: Input) -> None:
        device, _, action = given.kind.partition("_")
        if action == "pressed" and len(self._held) < MAX_INPUTS:
            self._held[device, given.key, given.button] = given
        elif action == "released":
            self._held.pop((device, given.key, given.button), None)
        if device == "mouse":
            self._held.pop("pointer", None)  # so that it comes after the buttons, whose places are older
            self._held["pointer"] = Input("mouse_moved", x=given.x, y=given.y)

    def _release(self, reel: Reel) -> None:
        reel.finish(complete=False)
        if reel.failure:
            raise reel.failure

    def _wait_for_next_tick(self) -> None:
        clock, due = self._clock, self.tick_count / TICKS_PER_SECOND
        if self.reel and self.reel.failure:  # there is nothing more to show
            self.ticks_per_batch = _FLAT_OUT_BATCH
            if clock.stopped:
                raise BroadcastStopped
            return
        while not self._viewer.wait_for_frame(clock, due, self.flush, patient=self._patient):
            if clock.stopped:
                raise BroadcastStopped
            clock.speed = FLAT_OUT
            clock.resume()
        self.ticks_per_batch = _FLAT_OUT_BATCH if clock.speed == FLAT_OUT and not clock.paused else 1

    def _receive(self, told: dict[str, Any]) -> None:
        with contextlib.suppress(msgspec.ValidationError):
            given = msgspec.convert(told, Input)
            if given.kind not in _KEY_KINDS | _MOUSE_KINDS or not 0 <= given.button < 8:
                return
            with contextlib.suppress(IndexError):  # the battle may take the last one meanwhile
                if given.kind in ("mouse_moved", "mouse_dragged") and self._inputs[-1].kind == given.kind:
                    self._inputs[-1] = given  # of many moves in a tick, only the last matters
                    return
            self._inputs.append(given)
