"""The replays that people are watching. Each is for the one account that asked for it, and none outlasts the server."""

from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from tankyard.classroom.store.database import new_id

_KEPT = 3  # for each account


class Replays:
    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._by_account: dict[str, dict[str, Collection[str]]] = defaultdict(dict)  # ids, to the students in them

    def new_path(self) -> Path:
        """Its stem is the replay's id."""
        return self._path(new_id())

    def keep(self, account: str, path: Path, students: Collection[str]) -> None:
        own = self._by_account[account]
        own[path.stem] = students
        for replay_id in list(own)[:-_KEPT]:
            self._drop(account, replay_id)

    def find(self, account: str, replay_id: str) -> Path | None:
        return self._path(replay_id) if replay_id in self._by_account.get(account, ()) else None

    def forget(self, student_id: str | None = None) -> None:
        """Those that a student is in, or all."""
        for account, own in self._by_account.items():
            for replay_id in [one for one, students in own.items() if not student_id or student_id in students]:
                self._drop(account, replay_id)

    def _drop(self, account: str, replay_id: str) -> None:
        del self._by_account[account][replay_id]
        self._path(replay_id).unlink(missing_ok=True)

    def _path(self, replay_id: str) -> Path:
        return self._scratch / f"{replay_id}.replay"
