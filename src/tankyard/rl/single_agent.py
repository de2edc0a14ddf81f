"""The Gymnasium environments: one learner against opponents."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from numpy.typing import NDArray

from tankyard.rl.base_env import BaseEnv, BaseVectorEnv, checked_options
from tankyard.rl.batch import Batch
from tankyard.rl.match import DISABLED
from tankyard.rl.options import OPTION_NAMES, REWARD_PARTS, Setup
from tankyard.rl.wrappers import Wrappers


class TankEnv(BaseEnv, gymnasium.Env[NDArray[np.float32], Any]):
    """What `gymnasium.make` gives. An episode is one round, and ends early if the agent dies."""

    def __init__(self, **options: Any) -> None:
        self._attach(Batch(Setup(options), (), DISABLED, fresh_arrays=False))
        self.observation_space, self.action_space = self._new_observation_space(), self._new_action_space()
        self._wrappers = Wrappers()

    def _observations(self) -> NDArray[np.float32]:
        return self._batch.observations.copy()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[np.float32], dict[str, Any]]:
        self._wrappers.look(self)
        self._batch.reset(seed, self._wrappers.take_options(OPTION_NAMES) | checked_options(options))
        super().reset(seed=None if seed is None else int(seed))
        return self._observations(), self._lone_news()

    def step(self, action: Any) -> tuple[NDArray[np.float32], float, bool, bool, dict[str, Any]]:
        batch = self._batch
        if not self._wrappers.have_looked:  # as in a copy
            self._wrappers.look(self)
        batch.step(self.interface.as_continuous(action))
        info = dict(zip(REWARD_PARTS, batch.parts.tolist(), strict=True))
        if batch.news:
            info |= self._lone_news()
        return self._observations(), batch.rewards.item(), batch.terminated.item(), batch.truncated.item(), info

    def set_state(self, state: bytes) -> Any:
        observation = super().set_state(state)
        self._wrappers.set_elapsed_steps(int(self._batch.fields.steps[0]))
        return observation

    def close(self) -> None:
        self._batch.close()


class TankVectorEnv(BaseVectorEnv):
    """What `gymnasium.make_vec` gives."""

    def __init__(
        self,
        num_envs: int = 1,
        *,
        threads: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **options: Any,
    ) -> None:
        super().__init__(Setup(options), (), num_envs, threads, autoreset_mode)
