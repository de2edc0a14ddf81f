"""The environments in which the caller drives every tank: for self-play, melee and teams."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode
from numpy.typing import NDArray
from pettingzoo import ParallelEnv

from tankyard.errors import SettingError
from tankyard.rl.base_env import BaseEnv, BaseVectorEnv
from tankyard.rl.batch import Batch
from tankyard.rl.match import DISABLED
from tankyard.rl.options import REWARD_PARTS, Setup

Teams = int | Sequence[int] | None


def parallel_env(players: int = 2, *, teams: Teams = None, **options: Any) -> "TankParallelEnv":
    """A PettingZoo environment. `teams` is a number of equal teams, or a list of their sizes."""
    return TankParallelEnv(Setup.among_learners(teams, options | {"players": players}))


def batch_env(
    num_envs: int,
    players: int = 2,
    *,
    teams: Teams = None,
    threads: int = 1,
    autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    **options: Any,
) -> BaseVectorEnv:
    """Many such battlefields as one vector environment, whose arrays start with the axes `(num_envs, players)`."""
    setup = Setup.among_learners(teams, options | {"players": players})
    return BaseVectorEnv(setup, (players,), num_envs, threads, autoreset_mode)


class TankParallelEnv(BaseEnv, ParallelEnv):  # type: ignore[misc]
    metadata = BaseEnv.metadata | {"name": "tankyard_v0"}

    def __init__(self, setup: Setup) -> None:
        self._attach(Batch(setup, (len(setup.learners),), DISABLED))
        self.possible_agents = list(setup.learners)
        self.agents: list[str] = []
        self.observation_spaces = {agent: self._new_observation_space() for agent in self.possible_agents}
        self.action_spaces = {agent: self._new_action_space() for agent in self.possible_agents}
        self._rows = {agent: row for row, agent in enumerate(self.possible_agents)}

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def _by_agent(self, values: Any) -> dict[str, Any]:
        return {agent: values[self._rows[agent]] for agent in self.agents}

    def _note_who_plays(self) -> None:
        out = (self._batch.terminated | self._batch.truncated).tolist()
        self.agents = [agent for agent, row in self._rows.items() if not out[row]]

    def _observations(self) -> dict[str, NDArray[np.float32]]:
        self._note_who_plays()
        return self._by_agent(self._batch.observations)

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, NDArray[np.float32]], dict[str, dict[str, Any]]]:
        self._batch.reset(seed)
        return self._observations(), {agent: {} for agent in self.agents}

    def step(self, actions: Mapping[str, Any]) -> tuple[dict[str, Any], ...]:
        batch = self._batch
        if not (isinstance(actions, Mapping) and set(self.agents) <= actions.keys() <= self._rows.keys()):
            given = list(actions) if isinstance(actions, Mapping) else type(actions).__name__
            raise SettingError(f"Give a dict with an action for each of {self.agents}, not {given}.")
        rows = np.zeros((len(self._rows), len(self.interface.action_names)), np.float32)
        for agent in self.agents:
            rows[self._rows[agent]] = self.interface.as_continuous(actions[agent])
        batch.step(rows)
        infos = [dict(zip(REWARD_PARTS, parts, strict=True)) for parts in batch.parts.tolist()]
        lists = (array.tolist() for array in (batch.rewards, batch.terminated, batch.truncated))
        outcome = tuple(map(self._by_agent, (batch.observations, *lists, infos)))
        self._note_who_plays()
        return outcome

    def close(self) -> None:
        self._batch.close()
