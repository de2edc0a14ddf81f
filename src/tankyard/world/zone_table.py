"""The arrays that hold a space's zones."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tankyard.world.physics.state import ZONE, ZoneShape


class ZoneTable:
    """Zones in the order of adding, and which slots have entered each."""

    def __init__(self) -> None:
        self.owners: list[Any] = []
        self.shapes: NDArray[Any] = np.zeros(0, ZONE)  # replaced, never changed, so that copies can share it
        self.inside = np.zeros((0, 0), np.bool_)  # by slot and zone

    def copy(self, owners: list[Any]) -> "ZoneTable":
        twin = object.__new__(ZoneTable)
        twin.owners, twin.shapes, twin.inside = owners, self.shapes, self.inside.copy()
        return twin

    def add(self, owner: Any, shape: ZoneShape, slots: int) -> None:
        self.owners.append(owner)
        self.shapes = np.append(self.shapes, np.array([tuple(shape)], ZONE))
        self.fit(slots)

    def remove(self, owner: Any) -> None:
        index = self._index(owner)
        del self.owners[index]
        self.shapes = np.delete(self.shapes, index)
        self.inside[:, index:-1] = self.inside[:, index + 1 :]
        self.inside[:, -1] = False

    def fit(self, slots: int) -> None:
        """Make room for every zone and this many slots."""
        rows, columns = self.inside.shape
        more = max(columns, 1) if len(self.owners) > columns else 0
        if slots > rows or more:
            self.inside = np.pad(self.inside, [(0, slots - rows), (0, more)])

    def slots_in(self, owner: Any) -> NDArray[np.intp]:
        return np.flatnonzero(self.inside[:, self._index(owner)])

    def _index(self, owner: Any) -> int:
        return next(index for index, each in enumerate(self.owners) if each is owner)
