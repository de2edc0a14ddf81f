"""Stable-Baselines3: its vector interface over ours, its trained policies, and its checkpoints."""

import time
from collections.abc import Iterable
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from numpy.typing import NDArray
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecEnv

from tankyard.errors import SettingError
from tankyard.rl.base_env import BaseVectorEnv
from tankyard.rl.checkpoints import load_checkpoint, save_checkpoint
from tankyard.rl.conversion.converting import network_of, policy_of
from tankyard.rl.options import REWARD_PARTS

__all__ = ["TankVecEnv", "load_checkpoint", "network_of", "policy_of", "save_checkpoint"]

Indices = int | Iterable[int] | None
_INFO_NAMES = (*REWARD_PARTS, "opponent", "opponent_failed", "is_out", "TimeLimit.truncated")


class TankVecEnv(VecEnv):  # type: ignore[misc]
    """`gymnasium.make_vec(env_id, num_envs, **options)` as a `VecEnv`.

    All battlefields are one object, `env`. So an attribute or a method is the same for every index, and a method is
    called once.
    """

    def __init__(self, env_id: str = "tankyard/Duel-v0", num_envs: int = 1, **options: Any) -> None:
        env = gymnasium.make_vec(env_id, num_envs, autoreset_mode=AutoresetMode.SAME_STEP, **options)
        assert isinstance(env, BaseVectorEnv)
        self.env, self.interface = env, env.interface
        super().__init__(num_envs, env.single_observation_space, env.single_action_space)
        self._returns, self._lengths, self._began = np.zeros(num_envs), np.zeros(num_envs, np.int64), time.time()

    def reset(self) -> NDArray[np.float32]:
        options = self._options[0]
        if any(each != options for each in self._options):
            raise SettingError("All battlefields share their options, so give set_options one dict, not a list.")
        observations, info = self.env.reset(seed=self._seeds, options=options)
        self._reset_seeds()
        self._reset_options()
        self._returns[:], self._lengths[:] = 0, 0
        self.reset_infos = self._as_list(info)
        return observations

    def set_options(self, options: list[dict[str, Any]] | dict[str, Any] | None = None) -> None:
        """Unlike the base class, it makes no deep copy, which would cut a pool off from its owner."""
        self._options = list(options) if isinstance(options, list) else [options or {}] * self.num_envs

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[NDArray[np.float32], NDArray[np.float32], NDArray[np.bool_], list[dict[str, Any]]]:
        observations, rewards, terminated, truncated, info = self.env.step(self._actions)
        infos, dones = self._as_list(info | {"TimeLimit.truncated": truncated & ~terminated}), terminated | truncated
        self._returns += rewards
        self._lengths += 1
        for index in np.flatnonzero(dones).tolist():
            seconds = round(time.time() - self._began, 6)
            infos[index]["episode"] = {"r": self._returns.item(index), "l": self._lengths.item(index), "t": seconds}
            infos[index]["terminal_observation"] = info["final_obs"][index]
            if "win_rates" in info:
                infos[index]["win_rates"] = self.env._batch.win_rates()
            self._returns[index] = self._lengths[index] = 0
        return observations, rewards.astype(np.float32), dones, infos

    def _as_list(self, info: dict[str, Any]) -> list[dict[str, Any]]:
        names = [name for name in _INFO_NAMES if name in info]
        rows = zip(*(info[name].tolist() for name in names), strict=True) if names else [()] * self.num_envs
        return [dict(zip(names, row, strict=True)) for row in rows]

    def close(self) -> None:
        self.env.close()

    def get_images(self) -> list[NDArray[np.uint8] | None]:
        return list(self.env.render() or [None] * self.num_envs)

    def _for_each(self, indices: Indices, value: Any) -> list[Any]:
        return [value for _ in self._get_indices(indices)]

    def get_attr(self, attr_name: str, indices: Indices = None) -> list[Any]:
        return self._for_each(indices, getattr(self.env, attr_name))

    def set_attr(self, attr_name: str, value: Any, indices: Indices = None) -> None:
        if set(self._get_indices(indices)) != set(range(self.num_envs)):
            raise SettingError(f"All battlefields share one {attr_name}, so leave out indices. To vary, use a Pool.")
        self.env._batch.change({attr_name: value})

    def env_method(self, method_name: str, *args: Any, indices: Indices = None, **kwargs: Any) -> list[Any]:
        return self._for_each(indices, getattr(self.env, method_name)(*args, **kwargs))

    def env_is_wrapped(self, wrapper_class: type, indices: Indices = None) -> list[bool]:
        """It reports episodes as `Monitor` does."""
        return self._for_each(indices, wrapper_class is Monitor)
