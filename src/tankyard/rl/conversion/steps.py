"""What wrappers do to observations and actions, as PyTorch modules. Each works on a batch of flat rows."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

_FAR = 1e6  # where any clipping shows


class Step(torch.nn.Module):  # type: ignore[misc]
    memory_size = 0
    keeps_values = False


class Linear(Step):
    """`clip(scale * x + shift)`, in double precision as the wrappers have it. `scale` is a vector or a matrix."""

    def __init__(self, scale: ArrayLike, shift: ArrayLike, low: ArrayLike = -np.inf, high: ArrayLike = np.inf) -> None:
        super().__init__()
        for name, values in {"scale": scale, "shift": shift, "low": low, "high": high}.items():
            self.register_buffer(name, torch.tensor(np.atleast_1d(values), dtype=torch.float64))
        self.keeps_values = np.ndim(scale) == 1 and np.allclose(scale, 1, atol=1e-7) and np.allclose(shift, 0)

    def forward(self, rows: Any) -> Any:
        rows = rows.double() * self.scale if self.scale.ndim == 1 else rows.double() @ self.scale
        return torch.minimum(torch.maximum(rows + self.shift, self.low), self.high).float()

    @classmethod
    def normalising(cls, statistics: Any, epsilon: float, limit: float = np.inf) -> "Linear":
        scale = 1 / np.sqrt(statistics.var + epsilon).astype(float).ravel()
        step = cls(scale, -statistics.mean.ravel() * scale, -limit, limit)
        step.keeps_values = statistics.count < 1  # it has seen nothing yet
        return step

    @classmethod
    def fitted(cls, function: Callable[[NDArray[Any]], NDArray[Any]], middle: NDArray[Any], reach: Any) -> "Linear":
        """Like `function`, if that is of this form and clips nothing within `reach` of `middle`."""
        at_middle, nudges = function(middle), np.eye(middle.size) * reach
        scale = np.array([(function(middle + nudge) - at_middle) / nudge.sum() for nudge in nudges])
        extremes = np.array([function(middle + far * nudge) for nudge in nudges for far in (-_FAR, _FAR)])
        shift = at_middle - middle @ scale
        is_diagonal = scale.shape[0] == scale.shape[1] and np.array_equal(scale, np.diag(scale.diagonal()))
        return cls(scale.diagonal() if is_diagonal else scale, shift, extremes.min(axis=0), extremes.max(axis=0))


class Table(Step):
    """What each of a discrete space's actions stands for."""

    def __init__(self, rows: ArrayLike) -> None:
        super().__init__()
        self.register_buffer("rows", torch.tensor(np.array(rows)))

    def forward(self, choices: Any) -> Any:
        return self.rows[choices]


class Stack(Step):
    """The latest frames, oldest first. Those before an episode's first are `padding`, or else copies of the first."""

    keeps_values = True

    def __init__(self, count: int, size: int, padding: ArrayLike | None) -> None:
        super().__init__()
        self._count, self._size, self.memory_size = count, size, (count - 1) * size
        self.register_buffer("padding", None if padding is None else torch.tensor(np.ravel(padding)).float())

    def forward(self, rows: Any, earlier: Any, has_begun: Any) -> tuple[Any, Any]:
        padding = rows if self.padding is None else self.padding[None]
        stacked = torch.cat([torch.where(has_begun, earlier, padding.repeat(1, self._count - 1)), rows], dim=1)
        return stacked, stacked[:, self._size :]
