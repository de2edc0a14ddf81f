"""A trained policy behind one interface, whichever library holds it."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from gymnasium import spaces

from tankyard.errors import SettingError
from tankyard.rl.conversion.twin import Twin


class Trained(torch.nn.Module):  # type: ignore[misc]
    """`forward(observations, *memory)` gives `(actions, *memory)`, each with the batch as its first axis."""

    def first_memory(self) -> Sequence[Any]:
        """For a batch of one, as an episode starts."""
        raise NotImplementedError

    def for_episode(self) -> Callable[[Any], Any]:
        """The policy as its user calls it, for comparison."""
        raise NotImplementedError

    @property
    def device(self) -> Any:
        return next((each.device for each in self.parameters()), torch.device("cpu"))


class Sb3Model(Trained):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.policy, self._predict = model.policy, model.predict
        self._is_recurrent = hasattr(self.policy, "lstm_actor")

    def first_memory(self) -> Sequence[Any]:
        if not self._is_recurrent:
            return []
        return [torch.zeros(1, self.policy.lstm_actor.num_layers, self.policy.lstm_actor.hidden_size)] * 2

    def forward(self, observations: Any, *memory: Any) -> tuple[Any, ...]:
        policy, space = self.policy, self.policy.action_space
        if self._is_recurrent:
            features = policy.pi_features_extractor(observations)
            latent, after = policy.lstm_actor(
                features[None], tuple(each.transpose(0, 1).contiguous() for each in memory)
            )
            actions = policy._get_action_dist_from_latent(policy.mlp_extractor.forward_actor(latent[0])).mode()
            memory = tuple(each.transpose(0, 1) for each in after)
        else:
            actions = policy._predict(observations, deterministic=True)
        if isinstance(space, spaces.Box):
            low, high = (torch.as_tensor(each, device=actions.device) for each in (space.low, space.high))
            actions = low + 0.5 * (actions + 1) * (high - low) if policy.squash_output else actions
            actions = torch.minimum(torch.maximum(actions, low), high)
        return actions, *memory

    def for_episode(self) -> Callable[[Any], Any]:
        state = None

        def act(observation: Any) -> Any:
            nonlocal state
            action, state = self._predict(observation, state=state, deterministic=True)
            return action

        return act


class PlainModule(Trained):
    def __init__(self, module: Any, first_memory: Callable[[int], Any] | None, twin: Twin) -> None:
        super().__init__()
        self.module, self._first, space = module, first_memory, twin.action_space
        self._choices = (
            [int(space.n)] if isinstance(space, spaces.Discrete) else list(map(int, getattr(space, "nvec", [])))
        )
        self._action_shape = space.shape
        self._batch_axes = []
        for two, three in zip(*(_parts(first_memory(count)) for count in (2, 3)), strict=True) if first_memory else ():
            axes = [axis for axis in range(two.ndim) if two.shape[axis] != three.shape[axis]]
            if len(axes) != 1:
                raise SettingError("Each tensor that memory(count) returns must have one axis of the length `count`.")
            self._batch_axes += axes

    def first_memory(self) -> Sequence[Any]:
        parts = _parts(self._first(1)) if self._first else []
        return [part.detach().transpose(0, axis) for part, axis in zip(parts, self._batch_axes, strict=True)]

    def forward(self, observations: Any, *memory: Any) -> tuple[Any, ...]:
        if not self._first:
            return (self._actions(self.module(observations)),)
        parts = [part.transpose(0, axis).contiguous() for part, axis in zip(memory, self._batch_axes, strict=True)]
        outputs, after = self.module(observations, parts[0] if torch.is_tensor(self._first(1)) else tuple(parts))
        return self._actions(outputs), *(
            part.transpose(0, axis) for part, axis in zip(_parts(after), self._batch_axes, strict=True)
        )

    def _actions(self, outputs: Any) -> Any:
        shape = tuple(map(int, outputs.shape[1:])) if torch.is_tensor(outputs) else type(outputs).__name__
        if self._choices and shape == (sum(self._choices),):
            winners = [scores.argmax(dim=1) for scores in outputs.split(self._choices, dim=1)]
            return torch.stack(winners, dim=1) if self._action_shape else winners[0]
        if shape != self._action_shape:
            scores = f", or {sum(self._choices)} scores" * bool(self._choices)
            raise SettingError(
                f"For each observation the module must return an action of {math.prod(self._action_shape)} numbers"
                f"{scores}, not {shape}. Give the part that acts, without the critic, and `memory` if it is recurrent."
            )
        return outputs

    def for_episode(self) -> Callable[[Any], Any]:
        memory = self._first(1) if self._first else None

        def act(observation: Any) -> Any:
            nonlocal memory
            given = torch.tensor(np.asarray(observation)[None], dtype=torch.float32, device=self.device)
            outputs, memory = self.module(given, memory) if self._first else (self.module(given), None)
            return self._actions(outputs)[0].cpu().numpy()

        return act


def _parts(memory: Any) -> list[Any]:
    return [memory] if torch.is_tensor(memory) else list(memory)
