"""A small neural network that needs only NumPy."""

import dataclasses
import io
import itertools
import json
import math
import os
import zipfile
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tankyard.errors import SettingError

from .interface import Interface
from .robot import TrainedPolicy

FILE_NAME = "network.npz"
FORMAT_VERSION = 1
_ACTIVATIONS: dict[str, Callable[[NDArray[Any]], NDArray[Any]]] = {"tanh": np.tanh, "relu": lambda x: np.maximum(x, 0)}


class Network(TrainedPolicy):
    """A policy of dense layers, each `(weights, biases)` with weights shaped `(outputs, inputs)`, as in PyTorch.

    The last layer has no activation. It gives a continuous action, or a score for each discrete choice.
    """

    def __init__(
        self, layers: Sequence[tuple[ArrayLike, ArrayLike]], interface: Interface, activation: str = "tanh"
    ) -> None:
        if activation not in _ACTIVATIONS:
            raise SettingError(f"The activation must be {' or '.join(_ACTIVATIONS)}, not {activation!r}.")
        self.layers = [(np.array(weights, np.float32), np.array(biases, np.float32)) for weights, biases in layers]
        self.interface, self.activation = interface, activation
        self._check()

    def _check(self) -> None:
        if not self.layers:
            raise SettingError("A network needs at least one layer.")
        counts = self.interface.level_counts
        outputs = {"continuous": len(counts), "discrete": math.prod(counts), "multi_discrete": sum(counts)}
        inputs = len(self.interface.scan_names) if self.interface.observation == "scans" else None
        for number, (weights, biases) in enumerate(self.layers, 1):
            wanted = outputs[self.interface.actions] if number == len(self.layers) else biases.size
            shape = (wanted, weights.shape[-1] if inputs is None else inputs)
            if weights.shape != shape or biases.shape != (wanted,):
                raise SettingError(
                    f"For this environment, layer {number} needs weights of shape {shape} and biases of shape "
                    f"{(wanted,)}, not {weights.shape} and {biases.shape}."
                )
            if not (np.isfinite(weights).all() and np.isfinite(biases).all()):
                raise SettingError(f"Layer {number} holds NaN or infinity. The training has diverged.")
            inputs = wanted

    def __call__(self, observations: NDArray[np.float32]) -> NDArray[Any]:
        values: NDArray[Any] = observations
        for weights, biases in self.layers[:-1]:
            values = _ACTIVATIONS[self.activation](values @ weights.T + biases)
        values = values @ self.layers[-1][0].T + self.layers[-1][1]
        if self.interface.actions == "continuous":
            return np.asarray(values.clip(-1, 1))
        if self.interface.actions == "discrete":
            return np.asarray(values.argmax(-1))
        edges = itertools.pairwise([0, *itertools.accumulate(self.interface.level_counts)])
        return np.stack([values[..., start:end].argmax(-1) for start, end in edges], -1)

    def save(self, folder: str | os.PathLike[str]) -> None:
        from tankyard.files import write_whole  # not needed by an exported robot, which has a copy of this file

        write_whole(Path(folder, FILE_NAME), self.files()[FILE_NAME])

    def files(self) -> dict[str, bytes]:
        about = {
            "version": FORMAT_VERSION,
            "interface": dataclasses.asdict(self.interface),
            "activation": self.activation,
            "layers": len(self.layers),
        }
        arrays: dict[str, Any] = {"about": json.dumps(about)}
        for number, (weights, biases) in enumerate(self.layers):
            arrays |= {f"weights{number}": weights, f"biases{number}": biases}
        np.savez(packed := io.BytesIO(), **arrays)
        return {FILE_NAME: packed.getvalue()}

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> Self:
        """The network of an exported robot."""
        path = Path(folder, FILE_NAME)
        try:
            with path.open("rb") as file, np.load(file) as stored:
                about = json.loads(str(stored["about"]))
                if about["version"] > FORMAT_VERSION:
                    raise ValueError("it comes from a later tankyard, so upgrade this one")
                layers = [(stored[f"weights{number}"], stored[f"biases{number}"]) for number in range(about["layers"])]
            return cls(layers, Interface(**about["interface"]), about["activation"])
        except (OSError, EOFError, ValueError, LookupError, TypeError, zipfile.BadZipFile, zlib.error) as error:
            raise SettingError(f"{path} cannot be read ({error}). Name a folder that `export` wrote.") from None
