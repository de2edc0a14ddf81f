"""Stable-Baselines3: its vector interface over ours, and its trained policies as networks."""

from collections.abc import Iterable
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from numpy.typing import NDArray
from stable_baselines3.common.vec_env import VecEnv

from tankyard.errors import SettingError
from tankyard.rl.base_env import BaseVectorEnv
from tankyard.rl.options import REWARD_PARTS
from tankyard.rl.portable.interface import Interface
from tankyard.rl.portable.network import Network

Indices = int | Iterable[int] | None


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

    def reset(self) -> NDArray[np.float32]:
        observations, _ = self.env.reset(seed=self._seeds)
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[NDArray[np.float32], NDArray[np.float32], NDArray[np.bool_], list[dict[str, Any]]]:
        observations, rewards, terminated, truncated, info = self.env.step(self._actions)
        rows = zip(*(info[part].tolist() for part in REWARD_PARTS), (truncated & ~terminated).tolist(), strict=True)
        names = (*REWARD_PARTS, "TimeLimit.truncated")
        infos = [dict(zip(names, row, strict=True)) for row in rows]
        dones = terminated | truncated
        for index in np.flatnonzero(dones):
            infos[index]["terminal_observation"] = info["final_obs"][index]
        return observations, rewards.astype(np.float32), dones, infos

    def close(self) -> None:
        self.env.close()

    def get_images(self) -> list[NDArray[np.uint8] | None]:
        return list(self.env.render() or [None] * self.num_envs)

    def _for_each(self, indices: Indices, value: Any) -> list[Any]:
        return [value for _ in self._get_indices(indices)]

    def get_attr(self, attr_name: str, indices: Indices = None) -> list[Any]:
        return self._for_each(indices, getattr(self.env, attr_name))

    def set_attr(self, attr_name: str, value: Any, indices: Indices = None) -> None:
        setattr(self.env, attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: Indices = None, **kwargs: Any) -> list[Any]:
        return self._for_each(indices, getattr(self.env, method_name)(*args, **kwargs))

    def env_is_wrapped(self, wrapper_class: type, indices: Indices = None) -> list[bool]:
        return self._for_each(indices, False)


def network_of(model: Any, interface: Interface) -> Network:
    """The deterministic policy of a PPO or A2C model with an `MlpPolicy`, as it is now."""
    policy, normalizer = model.policy, model.get_vec_normalize_env()
    is_plain = hasattr(policy, "mlp_extractor") and type(policy.pi_features_extractor).__name__ == "FlattenExtractor"
    if not is_plain or policy.squash_output or hasattr(policy, "lstm_actor"):
        raise SettingError("network_of takes PPO or A2C with a plain MlpPolicy. For others, make a Network yourself.")
    if normalizer and normalizer.norm_obs:
        raise SettingError("A robot's observations are not normalized. Train with VecNormalize(norm_obs=False).")
    dense = [module for module in (*policy.mlp_extractor.policy_net, policy.action_net) if hasattr(module, "weight")]
    layers = [(layer.weight.detach().cpu().numpy(), layer.bias.detach().cpu().numpy()) for layer in dense]
    return Network(layers, interface, policy.activation_fn.__name__.lower())
