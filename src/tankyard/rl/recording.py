"""Keeping the first battlefield's latest episode, to save it as a replay.

What each learner saw, did and earned goes in as its debug properties, which the viewer shows.
"""

import dataclasses
from collections.abc import Callable, Iterator
from contextlib import closing
from ctypes import addressof, c_char
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tankyard.battle.tally import Tally
from tankyard.engine.frames import read_frames
from tankyard.engine.state import Field, tanks
from tankyard.errors import TankyardError
from tankyard.replay.reel import StrPath
from tankyard.replay.spectator import BattleInfo
from tankyard.rl.full_state import observation_names
from tankyard.rl.match import Plan
from tankyard.rl.options import REWARD_PARTS, Setup


class Outcome(NamedTuple):
    """Of a call, for the first battlefield. Each array has a row for each learner."""

    actions: NDArray[Any]
    observations: NDArray[Any]
    final_observations: NDArray[Any]
    rewards: NDArray[Any]
    parts: NDArray[Any]


@dataclasses.dataclass
class _Episode:
    info: BattleInfo
    first_observations: NDArray[Any]
    frames: bytearray = dataclasses.field(default_factory=bytearray)
    last_frame_at: int = 0
    steps: list[tuple[int, Outcome]] = dataclasses.field(default_factory=list)  # each with its last tick


class Recording:
    def __init__(self, plan: Plan, field_size: int, setup: Setup) -> None:
        self._plan, self._interface = plan, setup.interface
        self._learners = [tank for tank, place in enumerate(setup.places) if place.source is None]
        self._tape = bytearray((plan.frame_skip + 1) * field_size)  # a step's ticks, and the next episode's start
        plan.tape = addressof(c_char.from_buffer(self._tape))
        self.forget()

    def forget(self) -> None:
        self._current: _Episode | None = None
        self._latest: _Episode | None = None  # that has had a step

    def collect(self, arrays: Outcome, info: Callable[[], BattleInfo]) -> None:
        """Take the frames of the latest call. `arrays` are the whole batch's."""
        plan = self._plan
        outcome = Outcome(*(each.reshape(plan.match_count, plan.learner_count, -1)[0].copy() for each in arrays))
        tape, plan.tape_used = memoryview(self._tape)[: plan.tape_used], 0
        episode = self._current = self._current or _Episode(info(), outcome.observations)
        offset = last_tick = 0
        for frame in read_frames(tape):
            if frame.time == 0:
                self._current = _Episode(info(), outcome.observations)
                outcome = outcome._replace(observations=outcome.final_observations)
            last_tick = frame.time or last_tick
            self._current.last_frame_at = len(self._current.frames)
            self._current.frames += tape[offset : offset + frame.size]
            offset += frame.size
        if last_tick:
            episode.steps.append((last_tick, outcome))
            self._latest = episode

    def save(self, path: StrPath) -> None:
        from tankyard.replay.recorder import Recorder

        if not (episode := self._latest):
            raise TankyardError("There is nothing to save yet. Take a step first.")
        frames, info = episode.frames.copy(), episode.info
        last = Field.from_buffer(frames, episode.last_frame_at)
        tally = Tally(len(info.sides))
        tally.add_round(tanks(last))
        scores = [vars(score) for score in tally.scores(info.sides)]
        notes = [
            (tick, tank, each) for row, tank in enumerate(self._learners) for tick, each in self._changes(episode, row)
        ]
        with closing(Recorder(path)) as recorder:
            recorder.note_bytes_per_chunk *= 8  # these are there on every tick, and pack well
            recorder.start_battle(info)
            recorder.start_round(0)
            for tick, tank, properties in sorted(notes, key=lambda note: note[0]):
                recorder.note(tick, tank, "debug", properties)
            recorder.frames(memoryview(frames))
            recorder.end_round(scores)
            recorder.end_battle({"ticks": last.time, "scores": scores})

    def _changes(self, episode: _Episode, learner: int) -> Iterator[tuple[int, dict[str, str | None]]]:
        """At each step's first tick: the reward that has just come, the observation, and the action chosen on it."""
        names = ["step", "return", "reward", *(f"action.{name}" for name in self._interface.action_names)]
        names += [f"observation.{name}" for name in observation_names(self._interface)]
        names += [f"reward.{part}" for part in REWARD_PARTS]
        tick, total, shown = Field.from_buffer(episode.frames).time, 0.0, dict[str, str | None]()
        earned, seen = np.zeros(1 + len(REWARD_PARTS)), episode.first_observations[learner]
        for number, (next_tick, outcome) in enumerate([*episode.steps, (0, None)]):
            action = outcome.actions[learner].clip(-1, 1).tolist() if outcome else [None] * self._plan.action_size
            values = [total, earned[0], *action, *seen.tolist(), *earned[1:].tolist()]
            texts = [str(number), *(None if value is None else f"{round(value, 3) + 0:g}" for value in values)]
            changes = {name: text for name, text in zip(names, texts, strict=True) if shown.get(name) != text}
            shown |= changes
            yield tick, changes
            if outcome:
                tick, seen = next_tick, outcome.observations[learner]
                earned = np.concatenate([outcome.rewards[learner], outcome.parts[learner]])
                total += earned[0]
