"""The opponents that a batch's battlefields can draw, as compiled code needs them, and the frozen ones' actions."""

from collections.abc import Sequence
from ctypes import addressof
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tankyard.errors import SettingError
from tankyard.rl.dense import PackedNetwork, contents_of, is_small_network
from tankyard.rl.match import ROBOT, Choice, Plan
from tankyard.rl.opponents import Opponent, Pool, Source, candidates, check_suits
from tankyard.rl.portable.interface import Interface
from tankyard.rl.portable.onnx_policy import OnnxPolicy


class Entry:
    """An opponent, with what its policy needs here."""

    def __init__(self, opponent: Opponent) -> None:
        self.opponent = opponent
        self.policy: Any = None
        self.packed: PackedNetwork | None = None
        self.contents: list[object] = []
        self.memory: list[NDArray[Any]] = []
        """A recurrent policy's, with a row for every tank of every battlefield."""


class Roster:
    """An entry keeps its number for as long as it can be drawn or is playing."""

    def __init__(self, plan: Plan, interface: Interface, playing: NDArray[np.int64], steps: NDArray[np.int64]) -> None:
        """`playing` is a view of each tank's entry, by battlefield, and `steps` of how far each episode has come."""
        self._plan, self._interface, self._playing, self._steps = plan, interface, playing, steps
        self.entries: list[Entry | None] = []
        self._sources: Sequence[Source | None] = ()
        self._pools: list[tuple[Pool, object]] = []  # each with its members as last seen
        self._leaving: list[int] = []  # the entries that only finish their episodes
        self._changeable: list[Entry] = []
        self._observations = self._actions = np.empty(0, np.float32)
        self.can_change = self.has_pools = self.has_robots = False

    def set_sources(self, sources: Sequence[Source | None], also: Sequence[Opponent] = ()) -> None:
        """One for each tank. Episodes in play keep their opponents, and there will be entries for `also`."""
        offers = {id(source): candidates(source) for source in sources if source is not None}
        wanted = {each.key: each for each in also} | {one.key: one for each in offers.values() for one, _ in each}
        for opponent in wanted.values():
            check_suits(opponent.frozen and opponent.frozen.policy, opponent.name, self._interface)
        if not all(any(weight for _, weight in each) for each in offers.values()):
            raise SettingError("The pool has no opponent to draw. Add one, or give one a weight above 0.")
        self.close()
        self._sources = sources
        self._pools = [(source, source._members.get()) for source in sources if isinstance(source, Pool)]
        self._pools = list({id(pool): (pool, members) for pool, members in self._pools}.values())
        numbers = self._renew_entries(wanted)
        drawn = {numbers[one.key] for each in offers.values() for one, _ in each}
        self._leaving = [number for number in numbers.values() if number not in drawn]
        odds = np.zeros((len(sources), len(self.entries)))
        for row, source in zip(odds, sources, strict=True):
            for opponent, weight in offers.get(id(source), ()):
                row[numbers[opponent.key]] = weight
        self._odds = odds.cumsum(axis=1)
        self._plan.odds = self._odds.ctypes.data
        self._publish()

    def _renew_entries(self, wanted: dict[str, Opponent]) -> dict[str, int]:
        in_play = set(np.unique(self._playing).tolist())
        entries = self.entries = [
            entry if entry and (number in in_play or entry.opponent.key in wanted) else None
            for number, entry in enumerate(self.entries)
        ]
        numbers = {entry.opponent.key: number for number, entry in enumerate(entries) if entry}
        for key, opponent in wanted.items():
            if key not in numbers:
                entries += [None] * (None not in entries)
                numbers[key] = entries.index(None)
                entries[numbers[key]] = Entry(opponent)
        return numbers

    def _publish(self) -> None:
        plan, entries = self._plan, [entry for entry in self.entries if entry]
        frozen = [entry for entry in entries if entry.opponent.frozen]
        for entry in frozen:
            self._take_policy(entry)
        if frozen and not self._actions.size:
            self._observations = np.zeros((*self._playing.shape, plan.observation_size), np.float32)
            self._actions = np.zeros((*self._playing.shape, plan.action_size), np.float32)
            plan.frozen_observations, plan.frozen_actions = self._observations.ctypes.data, self._actions.ctypes.data
        self._choices = (Choice * len(self.entries))()
        for choice, each in zip(self._choices, self.entries, strict=True):
            if each:
                choice.kind, choice.network = each.opponent.kind, each.packed.address if each.packed else 0
        plan.choices, plan.choice_count = addressof(self._choices), len(self.entries)
        plan.has_networks = any(entry.packed for entry in frozen)
        self._changeable = [entry for entry in frozen if not entry.opponent.is_snapshot]
        self.asked = [(number, each) for number, each in enumerate(self.entries) if each in frozen and not each.packed]
        """The frozen policies that Python must run."""
        self.names = np.array([entry and entry.opponent.name for entry in self.entries], object)
        self.has_pools, self.has_robots = bool(self._pools), any(each.opponent.kind == ROBOT for each in entries)
        self.can_change = bool(self._pools or self._changeable or self._leaving)
        for user in self._users():
            user._interfaces[self] = self._interface

    def _users(self) -> list[Any]:
        return [pool for pool, _ in self._pools] + [entry.opponent.frozen for entry in self._changeable]

    def _has_changed(self, entry: Entry) -> bool:
        assert entry.opponent.frozen
        is_edited = entry.packed and not entry.opponent.is_snapshot and contents_of(entry.policy) != entry.contents
        return bool(is_edited) or entry.opponent.frozen.policy is not entry.policy

    def _take_policy(self, entry: Entry) -> None:
        if self._has_changed(entry):
            assert entry.opponent.frozen
            policy, packed, contents = entry.opponent.frozen.policy, None, []
            check_suits(policy, entry.opponent.name, self._interface)
            if is_small_network(policy) and policy.layers[0][0].shape[1] == self._plan.observation_size:
                packed, contents = PackedNetwork(policy), contents_of(policy)
            entry.memory = policy.empty_memory(self._playing.size) if isinstance(policy, OnnxPolicy) else []
            entry.policy, entry.packed, entry.contents = policy, packed, contents

    def catch_up(self) -> None:
        """With what has been done to pools and frozen policies since the last call."""
        have_left = self._leaving and not np.isin(self._playing, self._leaving).any()
        if have_left or any(pool._members.get() is not members for pool, members in self._pools):
            self.set_sources(self._sources)
        elif any(map(self._has_changed, self._changeable)):
            self._publish()

    def ask_policies(self) -> None:
        """Each is given the observations of all the tanks that it drives, as one batch."""
        playing = self._playing.ravel()
        observations, actions = (array.reshape(playing.size, -1) for array in (self._observations, self._actions))
        answers: list[tuple[Entry, NDArray[np.intp], list[NDArray[Any]]]] = []
        for number, entry in self.asked:
            if not (rows := (playing == number).nonzero()[0]).size:
                continue
            memory = [part[rows] for part in entry.memory]
            for part in memory:
                part[self._steps[rows // self._plan.tank_count] == 0] = 0
            answer, memory = (
                entry.policy.act(observations[rows], memory) if memory else (entry.policy(observations[rows]), [])
            )
            try:
                actions[rows] = answer = self._interface.as_continuous(answer, (rows.size,))
            except SettingError as error:
                raise SettingError(f"The frozen opponent's policy gave a wrong answer. {error}") from None
            refuse_nan(answer[:, None], [entry.opponent.name], self._interface, rows // self._plan.tank_count)
            answers.append((entry, rows, memory))
        for entry, rows, memory in answers:
            for part, new in zip(entry.memory, memory, strict=True):
                part[rows] = new

    def opponents_of(self, index: int) -> list[Opponent | None]:
        """For each tank of a battlefield."""
        entries = (self.entries[number] if number >= 0 else None for number in self._playing[index].tolist())
        return [entry and entry.opponent for entry in entries]

    def close(self) -> None:
        for user in self._users():
            user._interfaces.pop(self, None)


def refuse_nan(actions: NDArray[Any], names: Sequence[str], interface: Interface, indexes: Any) -> None:
    """`actions` has the axes battlefield, agent and part. `indexes` are the battlefields' numbers."""
    if (is_nan := np.isnan(actions)).any():
        row, agent, part = np.argwhere(is_nan)[0]
        raise SettingError(
            f"{names[agent]}'s action has a NaN as its {interface.action_names[part]}, in environment {indexes[row]}, "
            "so no step was taken. The policy may have diverged."
        )
