"""The environments in which the caller drives several tanks: for self-play, melee and teams."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode
from numpy.typing import NDArray
from pettingzoo import ParallelEnv

from tankyard.errors import SettingError, TankyardWarning
from tankyard.rl.base_env import BaseEnv, BaseVectorEnv, checked_options
from tankyard.rl.batch import Batch
from tankyard.rl.field_state import field_state, field_state_names
from tankyard.rl.match import DISABLED, field_of, match_at
from tankyard.rl.options import OPTION_NAMES, REWARD_PARTS, Setup
from tankyard.rl.portable.sight import BOUND
from tankyard.settings import check_range

Teams = int | Sequence[int] | None


def _setup(players: int, teams: Teams, options: Mapping[str, Any]) -> Setup:
    return Setup({**options, "players": players, "teams": teams}, is_multi_agent=True)


def parallel_env(players: int = 2, *, teams: Teams = None, **options: Any) -> "TankParallelEnv":
    """A PettingZoo environment. `teams` is a number of equal teams, or a list of their sizes."""
    return TankParallelEnv(_setup(players, teams, options))


def batch_env(
    num_envs: int,
    players: int = 2,
    *,
    teams: Teams = None,
    threads: int = 1,
    autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    **options: Any,
) -> BaseVectorEnv:
    """Many such battlefields as one vector environment, whose arrays start with the axes `(num_envs, agents)`."""
    setup = _setup(players, teams, options)
    return BaseVectorEnv(setup, (len(setup.learners),), num_envs, threads, autoreset_mode)


class SelfPlayEnv(BaseVectorEnv):
    """A vector in which each tank is an environment, so that tools for one agent can train a policy against itself.

    A battlefield's tanks are neighbours, and their episodes end together.
    """

    def __init__(
        self,
        num_envs: int = 2,
        *,
        players: int = 2,
        teams: Teams = None,
        threads: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **options: Any,
    ) -> None:
        setup = _setup(players, teams, options)
        self._agents = len(setup.learners)
        check_range("num_envs", num_envs, 1, 2**62, whole=True)
        if num_envs % self._agents:
            raise SettingError(
                f"Each of a battlefield's {self._agents} agents is an environment, so num_envs must be a multiple of "
                f"{self._agents}, not {num_envs}."
            )
        super().__init__(setup, (), num_envs, threads, autoreset_mode)

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> Any:
        options = checked_options(options)
        if isinstance(seed, list | tuple | np.ndarray):
            seed = self._by_battlefield(np.array(seed, object), "A list of seeds")[:, 0].tolist()
        if options.get("reset_mask") is not None:
            rows = self._by_battlefield(np.asarray(options["reset_mask"]), "reset_mask")
            if (rows != rows[:, :1]).any():
                raise SettingError(f"reset_mask must be the same for all {self._agents} agents of a battlefield.")
            options["reset_mask"] = rows[:, 0]
        return super().reset(seed=seed, options=options)

    def _by_battlefield(self, values: NDArray[Any], what: str) -> NDArray[Any]:
        if values.shape != (self.num_envs,):
            raise SettingError(f"{what} must have {self.num_envs}, one for each environment, not {values.size}.")
        return values.reshape(-1, self._agents)

    def _terminated(self, info: dict[str, Any]) -> NDArray[np.bool_]:
        """A dead tank waits for the rest: wrappers take it that an environment restarts as soon as it has ended."""
        is_out, truncated = self._batch.terminated, self._batch.truncated
        has_ended = truncated | is_out.reshape(-1, self._agents).all(axis=1).repeat(self._agents)
        info["is_out"], info["_is_out"] = is_out, self._all_have_info.copy()
        return np.asarray(is_out & has_ended)


class TankParallelEnv(BaseEnv, ParallelEnv):  # type: ignore[misc]
    metadata = BaseEnv.metadata | {"name": "tankyard_v0"}

    def __init__(self, setup: Setup) -> None:
        self._attach(Batch(setup, (len(setup.learners),), DISABLED))
        self.possible_agents = list(setup.learners)
        self.agents: list[str] = []
        self.observation_spaces = {agent: self._new_observation_space() for agent in self.possible_agents}
        self.action_spaces = {agent: self._new_action_space() for agent in self.possible_agents}
        self._rows = {agent: row for row, agent in enumerate(self.possible_agents)}
        self.state_names = field_state_names(len(setup.places))
        """The name of each number in `state()`."""
        self.state_space = spaces.Box(-BOUND, BOUND, (len(self.state_names),), np.float32)

    def state(self) -> NDArray[np.float32]:
        """The whole field as nobody on it sees it, for a central critic."""
        self._batch.check_begun()
        return field_state(field_of(match_at(self._batch.fields.plan, 0)))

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
        options = checked_options(options)
        for name in options.keys() - OPTION_NAMES:  # PettingZoo's own test passes one, so it cannot be refused
            warnings.warn(f"There is no option {name!r} here, so it is ignored.", TankyardWarning, stacklevel=2)
            del options[name]
        self._batch.reset(seed, options)
        return self._observations(), {agent: self._lone_news() for agent in self.agents}

    def step(self, actions: Mapping[str, Any]) -> tuple[dict[str, Any], ...]:
        batch = self._batch
        if not (isinstance(actions, Mapping) and set(self.agents) <= actions.keys() <= self._rows.keys()):
            given = list(actions) if isinstance(actions, Mapping) else type(actions).__name__
            raise SettingError(f"Give a dict with an action for each of {self.agents}, not {given}.")
        rows = np.zeros((len(self._rows), len(self.interface.action_names)), np.float32)
        for agent in self.agents:
            rows[self._rows[agent]] = self.interface.as_continuous(actions[agent])
        batch.step(rows)
        news = self._lone_news() if batch.news else {}
        infos = [dict(zip(REWARD_PARTS, parts, strict=True), **news) for parts in batch.parts.tolist()]
        lists = (array.tolist() for array in (batch.rewards, batch.terminated, batch.truncated))
        outcome = tuple(map(self._by_agent, (batch.observations, *lists, infos)))
        self._note_who_plays()
        return outcome

    def close(self) -> None:
        self._batch.close()
