"""Keeping the first battlefield's latest episode, to save it as a replay."""

import dataclasses
from contextlib import closing
from ctypes import addressof, c_char

from tankyard.battle.tally import Tally
from tankyard.engine.frames import read_frames
from tankyard.engine.state import Field
from tankyard.errors import TankyardError
from tankyard.replay.reel import StrPath
from tankyard.replay.spectator import BattleInfo
from tankyard.rl.match import Plan


class Recording:
    def __init__(self, plan: Plan, field_size: int) -> None:
        self._plan = plan
        self._tape = bytearray((plan.frame_skip + 1) * field_size)  # a step's ticks, and the next episode's start
        plan.tape = addressof(c_char.from_buffer(self._tape))
        self.forget()

    def forget(self) -> None:
        self._start = b""  # the first frame of an episode that has had no tick yet
        self._frames = bytearray()
        self._last_frame_at = 0

    def collect(self) -> None:
        """Take the frames of the latest call."""
        tape, self._plan.tape_used = memoryview(self._tape)[: self._plan.tape_used], 0
        offset = 0
        for frame in read_frames(tape):
            data, offset = tape[offset : offset + frame.size], offset + frame.size
            if frame.time == 0:
                self._start = bytes(data)
                continue
            if self._start:
                self._frames, self._start = bytearray(self._start), b""
            self._last_frame_at = len(self._frames)
            self._frames += data

    def save(self, path: StrPath, info: BattleInfo) -> None:
        from tankyard.replay.recorder import Recorder

        if not self._frames:
            raise TankyardError("There is nothing to save yet. Take a step first.")
        frames = self._frames.copy()
        last = Field.from_buffer(frames, self._last_frame_at)
        tally = Tally(len(info.sides))
        tally.add_round(last)
        scores = [vars(score) for score in tally.scores(info.sides)]
        with closing(Recorder(path)) as recorder:
            recorder.start_battle(dataclasses.replace(info, rounds=1))
            recorder.start_round(0)
            recorder.frames(memoryview(frames))
            recorder.end_round(scores)
            recorder.end_battle({"ticks": last.time, "scores": scores})
