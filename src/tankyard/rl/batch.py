"""Battlefields that step together. Each of the environments is a thin layer over this."""

import ctypes
import itertools
import math
import zlib
from collections.abc import Iterable, Sequence
from ctypes import addressof
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tankyard.battle.battle import draw_seed
from tankyard.battle.lineup import Lineup
from tankyard.engine import BEHAVIOUR_VERSION
from tankyard.engine.battlefield import NO_ROOM, TankSpec, derive_seed, new_field
from tankyard.engine.state import Field, Tank
from tankyard.errors import SettingError, TankyardError
from tankyard.replay.reel import StrPath
from tankyard.replay.spectator import BattleInfo
from tankyard.rl import match
from tankyard.rl.full_state import bullet_view_count, observation_names
from tankyard.rl.hosted import Arenas
from tankyard.rl.match import AGENT, ROBOT, Plan, drivers, field_of, leads_at, match_at
from tankyard.rl.options import REWARD_PARTS, Setup
from tankyard.rl.recording import Recording
from tankyard.rl.thread_pool import ThreadPool
from tankyard.settings import MAX_SEED, check_range

MAX_BYTES = 2**35
_ALIGNMENT = 64
_NO_LIMIT = -1


def _address(array: NDArray[Any]) -> int:
    return addressof(ctypes.c_char.from_buffer(array))  # type: ignore[arg-type]  # quicker than `array.ctypes.data`


def _aligned(size: int) -> int:
    return -(-size // _ALIGNMENT) * _ALIGNMENT


class Batch:
    """After a call, its outcome is in the arrays named below.

    They start with the axes `shape`, which has a place for each learner of each battlefield. An axis of length 1 may
    be left out.
    """

    observations: NDArray[np.float32]
    final_observations: NDArray[np.float32]
    """With same-step resets: valid for the battlefields that have just ended, until the next call."""
    rewards: NDArray[np.float64]
    parts: NDArray[np.float64]
    terminated: NDArray[np.bool_]
    truncated: NDArray[np.bool_]

    def __init__(
        self, setup: Setup, shape: tuple[int, ...], autoreset: int, threads: int = 1, fresh_arrays: bool = True
    ) -> None:
        self._arguments = setup, shape, autoreset, threads, fresh_arrays
        self.setup, self.interface, self.shape = setup, setup.interface, shape
        self.count = math.prod(shape) // len(setup.learners)
        self.observation_names = observation_names(setup.interface)
        self._fresh_arrays, self._has_begun = fresh_arrays, False
        self._first_seed, self._lineup = 0, Lineup(setup.sides, {})
        self._plan = plan = self._make_plan(autoreset)
        self._make_matches()
        self._weights = np.array(setup.weights)
        self._actions = np.zeros((self.count, plan.agent_count, plan.action_size), np.float32)
        self._learners_actions = self._actions[:, : plan.learner_count].reshape(*shape, -1)
        self._parts_shape = *shape, len(REWARD_PARTS)
        self._views_shape = *((self.count, plan.agent_count) if setup.frozen else shape), plan.observation_size
        self._final = np.zeros((self.count, plan.agent_count, plan.observation_size), np.float32)
        self.final_observations = self._final[:, : plan.learner_count].reshape(*shape, -1)
        plan.weights, plan.actions, plan.final_observations = map(_address, (self._weights, self._actions, self._final))
        self._make_outputs()
        self._recording = Recording(plan, self._field_size) if setup.options.record else None
        self._arenas = Arenas(plan, setup) if ROBOT in setup.kinds else None
        self._stepper = self._arenas or ThreadPool(plan, threads)

    def _make_plan(self, autoreset: int) -> Plan:
        setup, interface = self.setup, self.interface
        return Plan(
            match_count=self.count,
            tank_count=len(setup.kinds),
            agent_count=setup.kinds.count(AGENT),
            learner_count=len(setup.learners),
            contact_views=interface.contacts,
            bullet_views=bullet_view_count(interface),
            observation_size=len(self.observation_names),
            action_size=len(interface.action_names),
            locks_radar=interface.radar == "lock",
            frame_skip=interface.frame_skip,
            max_steps=setup.options.max_episode_steps or _NO_LIMIT,
            autoreset=autoreset,
        )

    def _make_matches(self) -> None:
        setup, plan = self.setup, self._plan
        robots = zip(self._lineup.robots, setup.starts, strict=True)
        field = new_field(setup.rules, [TankSpec(one.side, is_leader=one.is_leader, start=at) for one, at in robots], 0)
        field_at = _aligned(leads_at(plan, plan.learner_count))
        self._field_size, plan.match_size = field.size, _aligned(field_at + field.size)
        if self.count * plan.match_size > MAX_BYTES:
            raise SettingError(
                f"Each of these battlefields takes {plan.match_size / 1000:.0f} KB, so there can be "
                f"{MAX_BYTES // plan.match_size} at most. Lower num_envs."
            )
        memory = np.zeros(self.count * plan.match_size + _ALIGNMENT, np.uint8)
        plan.matches = _aligned(_address(memory))
        self._memory = memory[plan.matches - _address(memory) :][: self.count * plan.match_size]

        first, agents = match_at(plan, 0), itertools.count()
        first.field_at = field_at
        ctypes.memmove(plan.matches + field_at, addressof(field), field.bullets_at)  # the rest starts as zeros
        for driver, kind in zip(drivers(plan, first), setup.kinds, strict=True):
            driver.kind, driver.agent = kind, next(agents) if kind == AGENT else -1
        blocks, used = self._memory.reshape(self.count, -1), field_at + field.bullets_at
        blocks[1:, :used] = blocks[0, :used]

    def _make_outputs(self) -> None:
        plan, shape = self._plan, self.shape
        self._views = self.observations = np.empty(self._views_shape, np.float32)
        self.rewards, self.parts = np.empty(shape), np.empty(self._parts_shape)
        self.terminated, self.truncated = np.empty(shape, np.bool_), np.empty(shape, np.bool_)
        plan.observations = _address(self._views)
        plan.rewards, plan.parts = _address(self.rewards), _address(self.parts)
        plan.terminated, plan.truncated = _address(self.terminated), _address(self.truncated)

    def reset(self, seed: int | Sequence[int | None] | None, mask: ArrayLike | None = None) -> None:
        """Start new episodes, in all battlefields or where `mask` is true. One seed `s` stands for s, s + 1, ..."""
        chosen = np.ones(self.count, np.bool_) if mask is None else np.asarray(mask)
        if chosen.shape != (self.count,) or chosen.dtype != np.bool_ or not (self._has_begun or chosen.all()):
            raise SettingError(f"reset_mask must be {self.count} booleans, all true in the first reset, not {mask!r}.")
        seeds = self._seeds(seed)
        for index in np.flatnonzero(chosen).tolist():
            if (own_seed := seeds[index]) is not None or not self._has_begun:
                self._seed(index, draw_seed() if own_seed is None else int(own_seed))
            match_at(self._plan, index).restart = True
        self._call(playing=False)
        self._has_begun = True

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
            self._arenas.open(index, seed)
        else:
            field_of(match_at(self._plan, index)).random_state = derive_seed(seed, "field")

    def step(self, actions: NDArray[Any]) -> None:
        """`actions` come from `Interface.as_continuous`, and start with the axes `shape`."""
        self._check_begun()
        self._learners_actions[...] = actions
        if self.setup.frozen:
            self._ask_frozen()
        self._call(playing=True)

    def _ask_frozen(self) -> None:
        for place, frozen in enumerate(self.setup.frozen):
            answer = frozen.policy(self._frozen_views[:, place])
            try:
                self._actions[:, self._plan.learner_count + place] = self.interface.as_continuous(answer, (self.count,))
            except SettingError as error:
                raise SettingError(f"The frozen opponent's policy gave a wrong answer. {error}") from None

    def _call(self, *, playing: bool) -> None:
        plan = self._plan
        plan.playing = playing
        if self._fresh_arrays:
            self._make_outputs()
        if not self._stepper.step():
            index, agent, part = np.argwhere(np.isnan(self._actions))[0]
            who = [*self.setup.learners, *(frozen.name for frozen in self.setup.frozen)][agent]
            raise SettingError(
                f"{who}'s action has a NaN as its {self.interface.action_names[part]}, in environment {index}, so no "
                "step was taken. The policy may have diverged."
            )
        if self.setup.frozen:
            self._frozen_views = self._views[:, plan.learner_count :].copy()
            self.observations = self._views[:, : plan.learner_count].reshape(*self.shape, -1).copy()
        if self._recording:
            self._recording.collect()
        if plan.no_room:
            plan.no_room = self._has_begun = False
            raise SettingError(NO_ROOM)

    def _check_begun(self) -> None:
        if not self._has_begun:
            raise TankyardError("No episode has begun, or the environment is closed. Call reset() first.")

    def get_state(self) -> bytes:
        self._check_begun()
        self._check_no_robots()
        return b"".join([self._checksum(self._memory.data), self._memory.data])

    def set_state(self, state: bytes) -> None:
        self._check_no_robots()
        given = memoryview(state if isinstance(state, bytes) else b"")
        if len(given) != 4 + self._memory.size or given[:4] != self._checksum(given[4:]):
            raise SettingError("A state must come unchanged from get_state() of an environment with the same options.")
        self._memory[:] = given[4:]
        if self._recording:
            self._recording.forget()
        self._call(playing=False)
        self._has_begun = True

    def _checksum(self, memory: memoryview) -> bytes:
        """It covers all that gives the memory its meaning, since compiled code trusts what it finds there."""
        setup, sizes = self.setup, [len(side.members) for side in self.setup.sides]
        layouts = [record._fields_ for record in (match.Match, match.Driver, Field, Tank)]
        meaning = BEHAVIOUR_VERSION, layouts, setup.rules, setup.kinds, sizes
        return zlib.crc32(memory, zlib.crc32(repr((meaning, self.interface)).encode())).to_bytes(4)

    def _check_no_robots(self) -> None:
        if self._arenas:
            raise SettingError("A Python robot's state cannot be saved. Use compiled or frozen opponents for that.")

    def __reduce__(self) -> tuple[Any, ...]:
        """Copies and pickles get memory and threads of their own."""
        self._check_no_robots()
        return Batch, self._arguments, self.get_state() if self._has_begun else None

    __setstate__ = set_state

    def _battle_info(self, index: int) -> BattleInfo:
        if self._arenas:
            return self._arenas.info(index)
        return BattleInfo(self.setup.rules, self._first_seed, 1, self._lineup.side_names, self._lineup.robots)

    def pictures(self, indexes: Iterable[int]) -> list[NDArray[np.uint8]]:
        from tankyard.viewer.picture import draw_field

        self._check_begun()
        names = [robot.name for robot in self._battle_info(0).robots]
        return [np.array(draw_field(field_of(match_at(self._plan, index)), names)) for index in indexes]

    def save_replay(self, path: StrPath) -> None:
        if not self._recording:
            raise SettingError("To save replays, make the environment with record=True.")
        self._check_begun()
        self._recording.save(path, self._battle_info(0))

    def close(self) -> None:
        self._has_begun = False
        self._stepper.close()
