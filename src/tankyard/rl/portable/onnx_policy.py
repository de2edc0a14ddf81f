"""Any policy, as an ONNX model. It needs ONNX Runtime, and none of the libraries that trained it."""

import dataclasses
import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from tankyard.errors import SettingError

from .interface import Interface
from .robot import Policy, TrainedPolicy

MODEL_FILE, ABOUT_FILE = "policy.onnx", "policy.json"
FORMAT_VERSION = 1
_NUMBER_TYPES = {"tensor(float)": np.float32, "tensor(double)": np.float64, "tensor(int64)": np.int64}
Memory = Sequence[NDArray[Any]]


class OnnxPolicy(TrainedPolicy):
    """The model's first input is a batch of observations, and its first output a batch of actions.

    Any further inputs are its memory: zeros when an episode starts, and then the further outputs, in the same order.
    """

    def __init__(self, model: bytes | str | os.PathLike[str], interface: Interface) -> None:
        try:
            import onnxruntime
        except ModuleNotFoundError:
            raise SettingError("This policy needs ONNX Runtime. Run: pip install onnxruntime") from None
        if not isinstance(interface, Interface):
            raise SettingError("Say what the policy was trained on, as in OnnxPolicy(path, env.unwrapped.interface).")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1  # idle ones spin, on a robot's clock
        options.log_severity_level = 4  # its errors are raised too
        self.interface = interface
        try:
            self.model = model if isinstance(model, bytes) else Path(model).read_bytes()
            self._session = onnxruntime.InferenceSession(self.model, options, ["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's have no common base
            raise SettingError(f"The policy cannot be read as an ONNX model in one file: {error}") from None
        self._inputs = self._session.get_inputs()
        self._names = [each.name for each in self._inputs]
        self._check()

    def _check(self) -> None:
        shapes = [each.shape for each in self._inputs]
        size = len(self.interface.scan_names) if self.interface.observation == "scans" else shapes[0][-1]
        try:
            actions, memory = self.act(np.zeros((2, size), np.float32), before := self.empty_memory(2))
            self.interface.as_continuous(actions, (2,))
            if [part.shape for part in memory] != [part.shape for part in before]:
                raise ValueError("it must have an output for each input, and those for its memory of the same shapes")
        except Exception as error:
            raise SettingError(
                f"The model must take a batch of any number of observations of {size} numbers, and give a batch of "
                f"actions. Its inputs have the shapes {shapes}, and with a batch of 2: {error}"
            ) from None

    def empty_memory(self, count: int) -> list[NDArray[Any]]:
        """For a batch of this size. A policy without a memory has an empty list."""
        return [np.zeros((count, *each.shape[1:]), _NUMBER_TYPES[each.type]) for each in self._inputs[1:]]

    def act(self, observations: NDArray[np.float32], memory: Memory) -> tuple[NDArray[Any], list[NDArray[Any]]]:
        """A batch's actions, and its memory afterwards."""
        given = np.asarray(observations, np.float32), *memory
        actions, *after = self._session.run(None, dict(zip(self._names, given, strict=True)))
        return actions, after

    def __call__(self, observations: NDArray[np.float32]) -> NDArray[Any]:
        if len(self._inputs) > 1:
            raise SettingError("This policy has a memory. For each episode, call what policy.for_episode() returns.")
        actions = self.act(np.atleast_2d(observations), ())[0]
        return actions if np.ndim(observations) > 1 else actions[0]

    def for_episode(self) -> Policy:
        memory = self.empty_memory(1)

        def policy(observation: NDArray[np.float32]) -> Any:
            actions, memory[:] = self.act(observation[None], memory)
            return actions[0]

        return policy

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.model, self.interface)

    def files(self) -> dict[str, bytes]:
        about = {"version": FORMAT_VERSION, "interface": dataclasses.asdict(self.interface)}
        return {MODEL_FILE: self.model, ABOUT_FILE: json.dumps(about, indent=2).encode()}

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> Self:
        path = Path(folder, ABOUT_FILE)
        try:
            about = json.loads(path.read_bytes())
            if about["version"] > FORMAT_VERSION:
                raise ValueError("it comes from a later tankyard, so upgrade this one")
            interface = Interface(**about["interface"])
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise SettingError(f"{path} cannot be read ({error}). Name a folder that `export` wrote.") from None
        return cls(Path(folder, MODEL_FILE), interface)
