"""A copy of an environment's wrappers around a fresh environment, to learn what they do without disturbing them."""

import copy
import math
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces, wrappers
from gymnasium.vector import AsyncVectorEnv, SyncVectorEnv, VectorActionWrapper, VectorObservationWrapper, VectorWrapper
from numpy.typing import NDArray

from tankyard.errors import SettingError, TankyardError
from tankyard.rl.base_env import BaseEnv, BaseVectorEnv
from tankyard.rl.batch import Batch
from tankyard.rl.conversion.steps import Linear, Stack, Step, Table
from tankyard.rl.portable.interface import Interface
from tankyard.rl.single_agent import TankEnv, TankVectorEnv

# The libraries' wrappers that touch neither observations nor actions. Some hold files, and could not be copied.
_NEUTRAL = """
    TimeLimit Autoreset PassiveEnvChecker OrderEnforcing RecordEpisodeStatistics RenderCollection RecordVideo
    HumanRendering NormalizeReward TransformReward ClipReward VectorizeTransformReward DictInfoToList NumpyToTorch
    Monitor VecMonitor VecCheckNan VecVideoRecorder
""".split()
_LIBRARIES = "gymnasium.", "stable_baselines3."


def _is_a(env: object, name: str) -> type | None:
    """Its class of this name, if it has one. Stable-Baselines3 may not be installed."""
    return next((each for each in type(env).__mro__ if each.__name__ == name), None)


class Twin:
    """It is stepped as a single environment, whichever kind it is."""

    interface: Interface

    def __init__(self, env: Any) -> None:
        self.observation_steps: list[Step] = []
        """From the game outward."""
        self.action_steps: list[Step] = []
        """From the policy inward."""
        self.wrapper_names: list[str] = []
        self._batches: list[Batch] = []
        self._env = self._probe(env) if isinstance(env, Interface) else self._copy(env, learn=True)
        self._count = getattr(self._env, "num_envs", 0)
        self.observation_space, self.action_space = _spaces_of(self._env)

    @property
    def game(self) -> Batch:
        """Its first battlefield is the one that is played."""
        return self._batches[0]

    def _probe(self, interface: Interface, kind: Any = TankEnv, **options: Any) -> Any:
        self.interface = interface
        fields = {name: getattr(interface, name) for name in interface.__dataclass_fields__}
        size = max(800, 100 * math.isqrt(interface.contacts))
        options |= {"players": interface.contacts + 1, "opponent": "hard", "rules": {"width": size, "height": size}}
        env = kind(**fields, **options)
        self._batches.append(env._batch if isinstance(env, BaseEnv) else env.env._batch)
        return env

    def _copy(self, env: Any, *, learn: bool) -> Any:
        if isinstance(env, BaseVectorEnv):
            mode = env.metadata["autoreset_mode"]
            return self._probe(env.interface, TankVectorEnv, num_envs=env.num_envs, autoreset_mode=mode)
        if isinstance(env, BaseEnv):
            return self._probe(env.interface)
        if kind := _is_a(env, "TankVecEnv"):
            return self._probe(env.interface, kind, num_envs=env.num_envs)
        if isinstance(env, SyncVectorEnv | AsyncVectorEnv):
            return SyncVectorEnv(self._makers(env, lambda: env.call("__str__")[0]))
        if _is_a(env, "DummyVecEnv") or _is_a(env, "SubprocVecEnv"):
            from stable_baselines3.common.vec_env import DummyVecEnv

            return DummyVecEnv(self._makers(env, lambda: env.env_method("__str__", indices=0)[0]))
        if isinstance(env, gymnasium.Wrapper | VectorWrapper) or _is_a(env, "VecEnvWrapper"):
            return self._copy_wrapper(env, learn=learn)
        raise SettingError(
            f"Give the environment that the policy was trained in, or its interface, not a {type(env).__name__}."
        )

    def _makers(self, vector: Any, describe: Callable[[], str]) -> list[Callable[[], Any]]:
        """All are like its first environment."""
        if not (first := vars(vector).get("envs", [None])[0]):
            if unknown := [
                name for name in re.findall(r"<(\w+)", describe().partition("<Tank")[0]) if name not in _NEUTRAL
            ]:
                raise SettingError(
                    f"The wrapper {unknown[0]} is in another process, where it cannot be examined. Give an environment "
                    "with the same wrappers, and the same statistics, that is in this process."
                )
            first = self._probe(vector.get_attr("interface")[0])
            self._batches.clear()
        envs = [self._copy(first, learn=number == 0) for number in range(vector.num_envs)]
        return [lambda env=env: env for env in envs]  # type: ignore[misc]

    def _copy_wrapper(self, wrapper: Any, *, learn: bool) -> Any:
        inner, name = vars(wrapper).get("venv") or wrapper.env, type(wrapper).__name__
        new_inner = self._copy(inner, learn=learn)
        if name in _NEUTRAL and type(wrapper).__module__.startswith(_LIBRARIES):
            return new_inner
        with blaming(f"The wrapper {name}"):
            twin = object.__new__(type(wrapper))
            kept = {key: value for key, value in vars(wrapper).items() if key != "class_attributes"}
            memo = {id(inner): new_inner, id(wrapper): twin, id(inner.unwrapped): new_inner.unwrapped}
            vars(twin).update(vars(wrapper) | copy.deepcopy(kept, memo))
            for flag in {"training", "_update_running_mean"} & vars(twin).keys():
                vars(twin)[flag] = False
            if learn:
                self.wrapper_names.append(name)
                self._learn(twin, new_inner)
        return twin

    def _learn(self, wrapper: Any, inner: Any) -> None:
        """Any other wrapper is taken to change nothing, which the final check will show to be so or not."""
        seen, size = self.observation_steps, math.prod(_spaces_of(inner)[0].shape)
        if _is_a(wrapper, "VecNormalize"):
            seen += [Linear.normalising(wrapper.obs_rms, wrapper.epsilon, wrapper.clip_obs)] if wrapper.norm_obs else []
        elif _is_a(wrapper, "NormalizeObservation"):
            seen.append(Linear.normalising(wrapper.obs_rms, wrapper.epsilon))
        elif _is_a(wrapper, "VecFrameStack"):
            seen += [Stack(count, size, np.zeros(size))] if (count := wrapper.stacked_obs.n_stack) > 1 else []
        elif isinstance(wrapper, wrappers.FrameStackObservation):
            padding = None if wrapper.padding_type == "reset" else wrapper.padding_value
            seen += [Stack(wrapper.stack_size, size, padding)] if wrapper.stack_size > 1 else []
        elif isinstance(wrapper, gymnasium.ObservationWrapper | VectorObservationWrapper):
            seen += _fitted(_for_one(wrapper, "observation"), _spaces_of(inner)[0])
        elif isinstance(wrapper, gymnasium.ActionWrapper | VectorActionWrapper):
            self.action_steps[:0] = _fitted(_for_one(wrapper, "action"), _spaces_of(wrapper)[1])

    def reset(self, seed: int) -> Any:
        if _is_a(self._env, "VecEnv"):
            self._env.seed(seed)
            return self._env.reset()[0]
        observation = self._env.reset(seed=seed)[0]
        return observation[0] if self._count else observation

    def step(self, action: Any) -> tuple[Any, bool]:
        """The observation, and whether the episode has ended."""
        observation, _, *ends, _ = self._env.step(np.array([action] * self._count) if self._count else action)
        return observation[0] if self._count else observation, any(np.ravel(each)[0] for each in ends)

    def close(self) -> None:
        for batch in self._batches:
            batch.close()


def _spaces_of(env: Any) -> tuple[Any, Any]:
    if isinstance(env, gymnasium.vector.VectorEnv):
        return env.single_observation_space, env.single_action_space
    return env.observation_space, env.action_space


def _for_one(wrapper: Any, method: str) -> Callable[[Any], NDArray[Any]]:
    if isinstance(wrapper, VectorWrapper):
        return lambda value: np.array(getattr(wrapper, f"{method}s")(np.array([value] * wrapper.num_envs))[0])
    return lambda value: np.array(getattr(wrapper, method)(value))


def _fitted(function: Callable[[Any], NDArray[Any]], space: Any) -> list[Step]:
    if isinstance(space, spaces.Discrete):
        return [Table([function(choice) for choice in range(space.start + space.n)])]
    if not isinstance(space, spaces.Box):
        return []
    is_bounded = (space.bounded_below & space.bounded_above).ravel()
    low, high = (np.where(is_bounded, each.ravel(), end) for each, end in ((space.low, -1.0), (space.high, 1.0)))
    reach = np.minimum((high.astype(float) - low) / 8, 0.25)
    with np.errstate(all="ignore"):
        step = Linear.fitted(
            lambda row: function(row.reshape(space.shape)).astype(float).ravel(), (low + high) / 2, reach
        )
    clips_nothing = step.keeps_values and (step.low.numpy() <= np.where(is_bounded, low, -1e4)).all()
    return [] if clips_nothing and (step.high.numpy() >= np.where(is_bounded, high, 1e4)).all() else [step]


@contextmanager
def blaming(what: str) -> Iterator[None]:
    """The user's own code may fail in any way when it is copied or tried out."""
    try:
        yield
    except TankyardError:
        raise
    except Exception as error:
        raise SettingError(
            f"{what} cannot be exported, as trying it out raised {type(error).__name__}: {str(error)[:500]}"
        ) from error
