"""A pool of a learner's past selves, kept on disk as robots."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from tankyard.errors import SettingError
from tankyard.rl.export import export, load_policy
from tankyard.rl.opponents import MAX_POOL_SIZE, Pool
from tankyard.rl.portable.network import Network
from tankyard.rl.portable.onnx_policy import OnnxPolicy
from tankyard.rl.records import Record
from tankyard.settings import check_range

_PREFIX = "snapshot-"


class Snapshots(Pool):
    """The latest `keep` snapshots in `folder`, and `others`. The folder is a collection that a tournament can rank."""

    def __init__(
        self, folder: str | os.PathLike[str], others: Mapping[Any, float] | Iterable[Any] = (), *, keep: int = 20
    ) -> None:
        check_range("keep", keep, 1, MAX_POOL_SIZE, whole=True)
        super().__init__(others)
        self.folder, self.keep = Path(folder), keep
        found = self.folder.glob(f"{_PREFIX}*/robot.py")
        numbers = sorted(int(end) for path in found if (end := path.parent.name.removeprefix(_PREFIX)).isdecimal())
        self._latest = max(numbers, default=0)
        self._kept: list[str] = []
        for number in numbers[-keep:]:
            self._kept.append(self.add(load_policy(self.folder / _name(number)), name=_name(number)))

    def save(self, policy: Network | OnnxPolicy, weight: float = 1.0) -> Path:
        """Export the next snapshot, and let it play. Past `keep`, the oldest leaves the pool, but not the disk."""
        if not isinstance(policy, Network | OnnxPolicy):
            raise SettingError(f"A snapshot comes from network_of or policy_of, and is no {type(policy).__name__}.")
        name = self.add(policy, weight, name=_name(self._latest + 1))
        try:
            path = export(policy, self.folder / name)
        except BaseException:
            del self[name]
            raise
        self._latest += 1
        self._kept.append(name)
        while len(self._kept) > self.keep:
            self.pop(self._kept.pop(0), None)
        return path

    def favour_hardest(self, records: Mapping[str, Record], total: float = 1.0) -> None:
        """Share a `total` weight among the snapshots, most of it to those that the learner loses to."""
        rates = {name: records[name].win_rate if name in records else 0.5 for name in self._kept if name in self}
        shares = {name: 0.05 + (1 - rate) ** 2 for name, rate in rates.items()}  # none is forgotten
        self.update({name: total * share / sum(shares.values()) for name, share in shares.items()})


def _name(number: int) -> str:
    return f"{_PREFIX}{number:04}"
