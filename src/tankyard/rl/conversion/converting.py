"""Writing a trained policy and its wrappers as one ONNX model, or as a `Network`."""

import io
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from importlib.util import find_spec
from typing import Any

import torch

from tankyard.errors import SettingError
from tankyard.rl.conversion.checks import check_acts_alike, check_trained_in, interface_in
from tankyard.rl.conversion.trained import PlainModule, Sb3Model, Trained
from tankyard.rl.conversion.twin import Twin, blaming
from tankyard.rl.portable.interface import Interface
from tankyard.rl.portable.network import Network
from tankyard.rl.portable.onnx_policy import OnnxPolicy

_OPSET = 17


def policy_of(trained: Any, env: Any = None, *, memory: Callable[[int], Any] | None = None) -> OnnxPolicy:
    """The deterministic policy of a Stable-Baselines3 model or a PyTorch module, as it is now, ready for `export`.

    `env` is what it was trained in, with its wrappers, whose work the policy takes over. Without wrappers, its
    interface will do. A model knows its own, unless it has been saved and loaded.

    A module maps a batch of observations to actions, or to scores for discrete ones. With `memory`, which gives its
    first hidden state for a batch of a given size, it maps `(observations, state)` to `(actions, state)`.
    """
    if not (find_spec("onnx") and find_spec("onnxruntime")):
        raise SettingError('policy_of needs ONNX and its runtime. In the checkout, run: pip install ".[onnx]"')
    with _converting(trained, env, memory) as (source, twin):
        policy = OnnxPolicy(_as_onnx(source, twin), twin.interface)
        check_acts_alike(policy, source, twin)
    return policy


def network_of(model: Any, interface: Any = None) -> Network:
    """The deterministic policy of a PPO or A2C model with an `MlpPolicy`, as it is now.

    `interface` may be an environment, as for `policy_of`.
    """
    policy = getattr(model, "policy", None)
    is_plain = hasattr(policy, "mlp_extractor") and type(policy.pi_features_extractor).__name__ == "FlattenExtractor"  # type: ignore[union-attr]
    if policy is None or not is_plain or policy.squash_output or hasattr(policy, "lstm_actor"):
        raise SettingError("network_of takes PPO or A2C with a plain MlpPolicy. For any other, use policy_of.")
    if (activation := policy.activation_fn.__name__.lower()) not in ("tanh", "relu"):
        raise SettingError(f"A Network's activation is tanh or relu, not {activation}. Use policy_of.")
    with _converting(model, interface, None) as (source, twin):
        if twin.observation_steps or twin.action_steps:
            raise SettingError(f"A Network cannot do the work of {' and '.join(twin.wrapper_names)}. Use policy_of.")
        dense = [each for each in (*policy.mlp_extractor.policy_net, policy.action_net) if hasattr(each, "weight")]
        layers = [(layer.weight.detach().cpu().numpy(), layer.bias.detach().cpu().numpy()) for layer in dense]
        network = Network(layers, twin.interface, activation)
        check_acts_alike(network, source, twin)
    return network


@contextmanager
def _converting(trained: Any, env: Any, memory: Callable[[int], Any] | None) -> Iterator[tuple[Trained, Twin]]:
    """It leaves the training as it was, random numbers included."""
    is_model = hasattr(trained, "get_env") and hasattr(trained, "policy")
    if not (is_model or isinstance(trained, torch.nn.Module)):
        raise SettingError(f"Give a Stable-Baselines3 model or a torch.nn.Module, not a {type(trained).__name__}.")
    if is_model and memory:
        raise SettingError("`memory` is for a plain module. A model's own is found, so leave it out.")
    interface = env if isinstance(env, Interface) else None
    if is_model and (interface or env is None):
        env = trained.get_env() or interface or interface_in(trained)
    if env is None:
        raise SettingError("Give the environment that it was trained in too, with its wrappers: policy_of(model, env).")
    with closing(Twin(env)) as twin, torch.no_grad(), torch.random.fork_rng([]), blaming("The policy"):
        if interface and interface != twin.interface:
            raise SettingError(f"The model was trained with {twin.interface}, not with {interface}. Give that one.")
        if is_model:
            check_trained_in(trained, twin)
        source = Sb3Model(trained) if is_model else PlainModule(trained, memory, twin)
        modes = [(module, module.training) for module in source.modules()]
        try:
            yield source.eval(), twin
        finally:
            for module, mode in modes:
                module.training = mode


class _Whole(torch.nn.Module):  # type: ignore[misc]
    """From the game's observation to the game's action. Its memory starts with whether the episode has begun."""

    def __init__(self, trained: Trained, twin: Twin) -> None:
        super().__init__()
        self.trained, self._shape = trained, twin.observation_space.shape
        self.before, self.after = (
            torch.nn.ModuleList(steps).to(trained.device) for steps in (twin.observation_steps, twin.action_steps)
        )
        self._first = [part.to(trained.device) for part in trained.first_memory()]
        self._is_continuous = twin.interface.actions == "continuous"

    def example(self, observation_size: int) -> Sequence[Any]:
        stacks = [torch.zeros(2, step.memory_size) for step in self.before if step.memory_size]
        memory = [*stacks, *(torch.cat([part, part]) for part in self._first)]
        inputs = torch.zeros(2, observation_size), *[torch.zeros(2, 1)] * bool(memory), *memory
        return tuple(each.to(self.trained.device) for each in inputs)

    def forward(self, values: Any, *memory: Any) -> tuple[Any, ...]:
        has_begun, *parts = (memory[0] > 0, *memory[1:]) if memory else (None,)
        kept = [torch.ones_like(each) for each in memory[:1]]
        for step in self.before:
            values, *more = step(values, parts.pop(0), has_begun) if step.memory_size else [step(values)]
            kept += more
        parts = [
            torch.where(has_begun.reshape(-1, *[1] * (part.ndim - 1)), part, first)
            for part, first in zip(parts, self._first, strict=True)
        ]
        actions, *parts = self.trained(values.reshape(-1, *self._shape), *parts)
        for step in self.after:
            actions = step(actions)
        return actions.float().clip(-1, 1) if self._is_continuous else actions, *kept, *parts


def _as_onnx(trained: Trained, twin: Twin) -> bytes:
    whole = _Whole(trained, twin).eval()
    example = whole.example(len(twin.game.observation_names))
    inputs = ["observation", *(f"memory{number}" for number in range(len(example) - 1))]
    outputs = ["action", *(f"next_{name}" for name in inputs[1:])]
    with warnings.catch_warnings(action="ignore"):  # of what tracing might miss, which the check looks for
        torch.onnx.export(
            whole,
            example,
            file := io.BytesIO(),
            input_names=inputs,
            output_names=outputs,
            dynamic_axes={name: {0: "batch"} for name in inputs + outputs},
            opset_version=_OPSET,
            dynamo=False,  # tracing is far quicker, which matters for a snapshot in mid-training
        )
    return file.getvalue()
