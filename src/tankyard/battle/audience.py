"""A battle's spectators, as one."""

import ctypes
import dataclasses
import itertools
import mmap
from collections.abc import Sequence
from typing import Any

from tankyard.battle.loop.seats import LoopState
from tankyard.replay.spectator import LONGEST_KEY, MAX_INPUTS, NoteKind, Spectator

_BUFFER_BYTES = 2**18  # small enough to stay in the processor's cache


class Audience:
    def __init__(self, spectators: Sequence[Spectator], state: LoopState, frame_bytes: int) -> None:
        self.spectators = spectators
        self._loop_state = state
        if spectators:
            self._frame_buffer = mmap.mmap(-1, _BUFFER_BYTES + frame_bytes, access=mmap.ACCESS_COPY)
            state.frame_buffer, state.frame_buffer_full_at = (
                ctypes.addressof(ctypes.c_char.from_buffer(self._frame_buffer)),
                _BUFFER_BYTES,
            )

    def ticks_per_batch(self) -> int:
        return max(1, min((each.ticks_per_batch for each in self.spectators), default=Spectator.ticks_per_batch))

    def painters(self) -> set[int]:
        return {robot for spectator in self.spectators for robot in spectator.painters()}

    def inputs(self) -> list[dict[str, Any]]:
        actions = (action for spectator in self.spectators for action in spectator.inputs())
        return [
            dataclasses.asdict(action) | {"key": action.key[:LONGEST_KEY]}
            for action in itertools.islice(actions, MAX_INPUTS)
        ]

    def note(self, tick: int, robot: int, kind: NoteKind, value: Any) -> None:
        for spectator in self.spectators:
            spectator.note(tick, robot, kind, value)

    def hand_over_frames(self) -> None:
        used, self._loop_state.frame_buffer_used = self._loop_state.frame_buffer_used, 0
        if used:
            for spectator in self.spectators:
                spectator.frames(memoryview(self._frame_buffer)[:used])
