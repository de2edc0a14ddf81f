"""Battlefields that step together. Each of the environments is a thin layer over this."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tankyard.battle.battle import draw_seed
from tankyard.battle.lineup import Lineup
from tankyard.engine.battlefield import NO_ROOM, derive_seed
from tankyard.errors import SettingError, TankyardError
from tankyard.replay.reel import StrPath
from tankyard.replay.spectator import BattleInfo
from tankyard.rl.battlefields import Battlefields, address_of
from tankyard.rl.full_state import observation_names
from tankyard.rl.hosted import Arenas
from tankyard.rl.match import field_of, match_at
from tankyard.rl.opponents import Opponent
from tankyard.rl.options import REWARD_PARTS, Setup
from tankyard.rl.recording import Outcome, Recording
from tankyard.rl.records import Record
from tankyard.rl.roster import Roster, refuse_nan
from tankyard.rl.states import pack_state, unpack_state
from tankyard.rl.thread_pool import ThreadPool
from tankyard.settings import MAX_SEED, check_range

_WIN = REWARD_PARTS.index("win")


class Batch:
    """After a call, its outcome is in the arrays named below.

    They start with the axes `shape`, which has a place for each learner of each battlefield. An axis of length 1 may
    be left out, and the two may be one.
    """

    observations: NDArray[np.float32]
    final_observations: NDArray[np.float32]
    """With same-step resets: valid for the battlefields that have just ended, until the next call."""
    rewards: NDArray[np.float64]
    parts: NDArray[np.float64]
    terminated: NDArray[np.bool_]
    truncated: NDArray[np.bool_]
    news: dict[str, NDArray[Any]]
    """What `info` tells of the opponents, if they are robots or from a pool, with a row for each battlefield."""
    ended: NDArray[np.bool_]
    """With a pool: the battlefields whose episodes have just ended."""

    def __init__(
        self,
        setup: Setup,
        shape: tuple[int, ...],
        autoreset: int,
        threads: int = 1,
        fresh_arrays: bool = True,
        in_play: Sequence[Opponent] = (),
    ) -> None:
        self._arguments = shape, autoreset, threads, fresh_arrays
        self.setup, self.interface, self.shape = setup, setup.interface, shape
        self.count = math.prod(shape) // len(setup.learners)
        self.observation_names = observation_names(setup.interface)
        self._fresh_arrays, self.has_begun, self._first_seed = fresh_arrays, False, 0
        self.fields = Battlefields(setup, self.count, autoreset)
        self._plan = plan = self.fields.plan
        self._roster = Roster(plan, self.interface, self.fields.choices, self.fields.steps)
        self._roster.set_sources([place.source for place in setup.places], in_play)
        self._scripted = [tank for tank, place in enumerate(setup.places) if place.source is not None]
        self.records: dict[str, Record] = defaultdict(Record)
        self.news = {}
        self._actions = np.zeros((*shape, plan.action_size), np.float32)
        self._parts_shape, self._observations_shape = (*shape, len(REWARD_PARTS)), (*shape, plan.observation_size)
        self.final_observations = np.zeros(self._observations_shape, np.float32)
        plan.actions, plan.final_observations = address_of(self._actions), address_of(self.final_observations)
        self._make_outputs()
        self._recording = Recording(plan, self.fields.field_size, setup) if setup.options.record else None
        self._threads, self._thread_count = ThreadPool(plan, threads), threads
        self._arenas: Arenas | None = None

    def _make_outputs(self) -> None:
        plan, shape = self._plan, self.shape
        self.observations = np.empty(self._observations_shape, np.float32)
        self.rewards, self.parts = np.empty(shape), np.empty(self._parts_shape)
        self.terminated, self.truncated = np.empty(shape, np.bool_), np.empty(shape, np.bool_)
        plan.observations = address_of(self.observations)
        plan.rewards, plan.parts = address_of(self.rewards), address_of(self.parts)
        plan.terminated, plan.truncated = address_of(self.terminated), address_of(self.truncated)

    def change(self, options: Mapping[str, Any]) -> None:
        """All of these, or none. Opponents and starts change with each battlefield's next episode."""
        setup = self.setup.changed(options)
        self._roster.set_sources([place.source for place in setup.places])
        self.fields.take_settings(setup)
        self.setup = setup

    def reset(
        self,
        seed: int | Sequence[int | None] | None,
        options: Mapping[str, Any] | None = None,
        mask: ArrayLike | None = None,
    ) -> None:
        """Start new episodes, in all battlefields or where `mask` is true. One seed `s` stands for s, s + 1, ..."""
        chosen = np.ones(self.count, np.bool_) if mask is None else np.asarray(mask)
        if chosen.shape != (self.count,) or chosen.dtype != np.bool_ or not (self.has_begun or chosen.all()):
            raise SettingError(f"reset_mask must be {self.count} booleans, all true in the first reset, not {mask!r}.")
        seeds = self._seeds(seed)
        if options:
            self.change(options)
        self._prepare()
        for index in np.flatnonzero(chosen).tolist():
            if (own_seed := seeds[index]) is not None or not self.has_begun:
                self._seed(index, draw_seed() if own_seed is None else int(own_seed))
        self.fields.restart[chosen] = True
        self._call(playing=False)

    def _seeds(self, seed: Any) -> Sequence[int | None]:
        is_list = isinstance(seed, list | tuple | np.ndarray)
        if is_list and len(seed) != self.count:
            raise SettingError(f"A list of seeds must have {self.count}, one for each environment, not {len(seed)}.")
        for each in seed if is_list else [seed]:
            if each is not None:
                check_range("The seed", each, 0, MAX_SEED, whole=True)
        if is_list:
            return list(seed)
        return [None] * self.count if seed is None else range(int(seed), int(seed) + self.count)

    def _seed(self, index: int, seed: int) -> None:
        """Give a battlefield the random numbers of a `Battle` with this seed."""
        if index == 0:
            self._first_seed = seed
        if self._arenas:
            self._arenas.seed(index, seed)
        match = match_at(self._plan, index)
        field_of(match).random_state, match.random_state = derive_seed(seed, "field"), derive_seed(seed, "opponents")

    def step(self, actions: NDArray[Any]) -> None:
        """`actions` come from `Interface.as_continuous`, and start with the axes `shape`."""
        self.check_begun()
        self._actions[...] = actions
        roster = self._roster
        if roster.can_change or roster.has_robots or self._arenas:
            self._prepare()
        if roster.asked:
            self._refuse_nan()  # before a recurrent opponent's memory moves on
            roster.ask_policies()
        self._call(playing=True)

    def _prepare(self) -> None:
        self._roster.catch_up()
        if self._roster.has_robots and not self._arenas:
            self._arenas = Arenas(self.fields, self.setup, self._roster, self._thread_count)
        elif self._arenas and not self._roster.has_robots:
            self._close_arenas()

    def _refuse_nan(self) -> None:
        actions = self._actions.reshape(self.count, -1, self._plan.action_size)
        refuse_nan(actions, self.setup.learners, self.interface, range(self.count))

    def _call(self, *, playing: bool) -> None:
        plan, arenas = self._plan, self._arenas
        plan.playing = playing
        before = self.fields.choices.copy() if self._roster.has_pools else None
        if self._fresh_arrays:
            self._make_outputs()
        try:
            is_sound = (arenas or self._threads).step()
        except BaseException:
            if arenas:  # they have stopped halfway
                self.has_begun = False
                self._close_arenas()
            raise
        self.has_begun = not plan.no_room
        if not is_sound:
            self._refuse_nan()
        if plan.no_room:
            plan.no_room = False
            raise SettingError(NO_ROOM)
        if self._recording:
            arrays = Outcome(self._actions, self.observations, self.final_observations, self.rewards, self.parts)
            self._recording.collect(arrays, lambda: self._battle_info(0))
        if arenas or before is not None or self.news:
            self.news = {"opponent_failed": arenas.failed} if arenas else {}
            if before is not None:
                self._note_opponents(before)
            if arenas:
                arenas.warn()

    def _note_opponents(self, before: NDArray[np.int64]) -> None:
        played = self.fields.played.copy()
        choices = np.where(played[:, None], before, self.fields.choices)[:, self._scripted]
        names = self._roster.names[choices]
        self.news["opponent"] = names[:, 0] if len(self._scripted) == 1 else names
        self.ended = played & (self.terminated | self.truncated).reshape(self.count, -1).all(axis=1)
        counted = self.ended & ~self._arenas.failed if self._arenas else self.ended
        if (indexes := counted.nonzero()[0]).size:
            have_won: Any = (self.parts.reshape(self.count, -1, len(REWARD_PARTS))[indexes, :, _WIN] > 0).any(axis=1)
            for met, has_won in zip(names[indexes].tolist(), have_won.tolist(), strict=True):
                for name in dict.fromkeys(met):
                    self.records[name].add(has_won)

    def win_rates(self) -> dict[str, float]:
        """Against each opponent that can be drawn or is playing, and has been met."""
        return {name: self.records[name].win_rate for name in self._roster.names.tolist() if name in self.records}

    def first_observation(self) -> NDArray[np.float32]:
        return self.observations.reshape(-1)[: self._plan.observation_size].copy()

    def first_action(self) -> NDArray[np.float32]:
        """Of the latest step, as a continuous one."""
        return self._actions.reshape(-1)[: self._plan.action_size].copy()

    def check_begun(self) -> None:
        if not self.has_begun:
            raise TankyardError("No episode has begun, or the environment is closed. Call reset() first.")

    def get_state(self) -> bytes:
        self.check_begun()
        self._check_no_robots()
        return pack_state(self.setup, self.fields, self._roster)

    def set_state(self, state: bytes) -> None:
        if self.has_begun:
            self._prepare()
        self._check_no_robots()
        unpack_state(state, self.setup, self.fields, self._roster)
        if self._recording:
            self._recording.forget()
        self._call(playing=False)

    @property
    def has_robots(self) -> bool:
        if self.has_begun:
            self._roster.catch_up()
        return self._roster.has_robots

    def _check_no_robots(self) -> None:
        if self.has_robots:
            raise SettingError(
                "A robot's state cannot be saved. Use the compiled levels or frozen policies as opponents for that."
            )

    def __reduce__(self) -> tuple[Any, ...]:
        """Copies and pickles get memory and threads of their own."""
        return self.reduced(self.get_state() if self.has_begun else None)

    def reduced(self, state: bytes | None) -> tuple[Any, ...]:
        in_play = [entry.opponent for entry in self._roster.entries if entry and state]
        return Batch, (self.setup, *self._arguments, in_play), (state, self.records, self._first_seed)

    def __setstate__(self, saved: tuple[bytes | None, dict[str, Record], int]) -> None:
        state, self.records, self._first_seed = saved
        if state:
            self.set_state(state)

    def _battle_info(self, index: int) -> BattleInfo:
        lineup = Lineup(
            self.setup.sides(self._roster.opponents_of(index)), self._arenas.loaded(index) if self._arenas else {}
        )
        return BattleInfo(self.setup.rules, self._first_seed, 1, lineup.side_names, lineup.robots)

    def pictures(self, indexes: Iterable[int]) -> list[NDArray[np.uint8]]:
        from tankyard.viewer.picture import draw_field

        self.check_begun()
        names = ((index, [robot.name for robot in self._battle_info(index).robots]) for index in indexes)
        return [np.array(draw_field(field_of(match_at(self._plan, index)), each)) for index, each in names]

    def save_replay(self, path: StrPath) -> None:
        if not self._recording:
            raise SettingError("To save replays, make the environment with record=True.")
        self.check_begun()
        self._recording.save(path)

    def _close_arenas(self) -> None:
        arenas, self._arenas = self._arenas, None
        if arenas:
            arenas.close()

    def close(self) -> None:
        self.has_begun = False
        self._roster.close()
        self._threads.close()
        self._close_arenas()
