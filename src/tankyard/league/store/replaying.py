"""Playing a stored battle again, from its seed and its robots as they were."""

import dataclasses
import functools
import itertools
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from tankyard import engine
from tankyard.battle.battle import Battle
from tankyard.battle.results import BattleResult
from tankyard.entrants.snapshot import Unpacked
from tankyard.files import temporary_folder
from tankyard.hosting.confinement.isolations import isolation_of
from tankyard.league.errors import StoreError
from tankyard.league.fixtures import loosest
from tankyard.league.staging import stage
from tankyard.league.store.database import Store, explained
from tankyard.league.store.unrepeatable import blame
from tankyard.replay.spectator import BattleInfo, Spectator
from tankyard.settings import Isolation


@dataclass(frozen=True)
class Replayed:
    result: BattleResult
    mismatch: str | None
    """None if it came out as stored. Otherwise, how it differs, and the likely reason."""


class StoredBattle(Battle):
    """Robots see each other under the names that they had. Everyone else sees the names of the standings."""

    def __init__(
        self,
        store: Store,
        battle_id: str,
        cleanup: ExitStack,
        isolation: Isolation,
        record: str | os.PathLike[str] | None,
        drawings: bool,
    ) -> None:
        _, self._terms, seed, seating, self._outcome = store.battle(battle_id)
        self._names = [side.name for side in seating]
        self._recording = None if record is None else Path(record)
        folder = cleanup.enter_context(temporary_folder())
        robots = {member: _unpack(store, member, side.name, folder) for side in seating for member in side.members}
        self._sizes = [len(side.members) for side in seating]
        self._scratch = re.compile(re.escape(f"{folder.resolve()}{os.sep}") + r"\w+[/\\]")
        super().__init__(
            [stage(side, robots, cleanup) for side in seating],
            rounds=self._terms.rounds,
            seed=seed,
            rules=self._terms.rules,
            drawings=drawings,
        )
        hosting = self._terms.hosting
        self.hosting = dataclasses.replace(
            hosting, isolation=isolation, time_limit=self._outcome.allowance or hosting.time_limit
        )

    def run(
        self, *, spectators: Iterable[Spectator] = (), on_round: Callable[[int], object] | None = None
    ) -> BattleResult:
        spectators = list(spectators)
        if self._recording:
            from tankyard.replay.recorder import Recorder

            spectators.append(Recorder(self._recording, drawings=self.drawings))
        renaming = [cast(Spectator, _Renaming(spectator, self._names)) for spectator in spectators]
        result = super().run(spectators=renaming, on_round=on_round)
        scores = [dataclasses.replace(score, name=name) for score, name in zip(result.scores, self._names, strict=True)]
        own = iter(result.consoles)
        sides = [list(itertools.islice(own, size)) for size in self._sizes]
        names = {
            robot: side if len(robots) == 1 else f"{side}: {robot}"
            for side, robots in zip(self._names, sides, strict=True)
            for robot in robots
        }
        tidied = functools.partial(self._scratch.sub, "")
        return dataclasses.replace(
            result,
            scores=scores,
            consoles={name: tidied(result.consoles[robot]) for robot, name in names.items()},
            errors={name: list(map(tidied, result.errors[robot])) for robot, name in names.items()},
            missed_ticks={name: result.missed_ticks[robot] for robot, name in names.items()},
            forfeits={name: result.forfeits[robot] for robot, name in names.items()},
            replay=self._recording,
        )

    def mismatch(self, result: BattleResult) -> str | None:
        stored = self._outcome
        totals = [side.total for side in stored.sides]
        if (result.ticks, [score.total for score in result.scores]) == (stored.ticks, totals):
            return None
        sides = zip(self._names, self.entrants, strict=True)
        robots = [(name, member.source) for name, side in sides for member in side.members]
        sources = [source for _, source in robots]
        then, now = self._terms.isolation, loosest({isolation_of(each, self.hosting) for each in sources if each.path})
        if (version := self._terms.behaviour_version) != engine.BEHAVIOUR_VERSION:
            reason = (
                f"It was played by version {version} of the engine's behaviour, and this is version "
                f"{engine.BEHAVIOUR_VERSION}. The stored result stands"
            )
        elif then and then != now:
            trust = " If you trust its robots," if then != "sandbox" else " Where robots can be confined,"
            reason = f"It was played with the isolation {then}, and now with {now}.{trust} use --isolation {then}"
        elif slow := self._slow_robots(result):
            reason = f"{', '.join(slow)} missed ticks, and which ones depends on the machine"
        else:
            reason = blame(robots)
        scores = ", ".join(f"{name} {total:.0f}" for name, total in zip(self._names, totals, strict=True))
        return f"This is not how the battle came out when it was played ({scores}; {stored.ticks} ticks). {reason}."

    def _slow_robots(self, result: BattleResult) -> list[str]:
        then = [name for name, side in zip(self._names, self._outcome.sides, strict=True) if side.missed_ticks]
        return then or [name for name, count in result.missed_ticks.items() if count]


def _unpack(store: Store, fingerprint: str, name: str, folder: Path) -> Unpacked:
    blob = store.robot(fingerprint)
    with explained(store.path):
        robot = Unpacked(blob, folder) if blob else None
    if not robot or robot.contents.pickled:
        raise StoreError(
            f"{store.path} lacks the code of {name}. Either {name} was entered as a class, and only files are stored, "
            "or damage took it. To watch it, enter its file."
        )
    return robot


class _Renaming:
    """Stands in for a spectator, and gives it other names for the sides."""

    def __init__(self, spectator: Spectator, names: Sequence[str]) -> None:
        self._spectator, self._names = spectator, names

    def __getattr__(self, name: str) -> Any:
        return getattr(self._spectator, name)

    def _renamed(self, scores: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
        return [{**score, "name": name} for score, name in zip(scores, self._names, strict=True)]

    def start_battle(self, info: BattleInfo) -> None:
        sides = [robot.side for robot in info.robots]
        robots = [
            dataclasses.replace(robot, name=self._names[robot.side]) if sides.count(robot.side) == 1 else robot
            for robot in info.robots
        ]
        self._spectator.start_battle(dataclasses.replace(info, sides=self._names, robots=robots))

    def end_round(self, scores: Sequence[Mapping[str, Any]]) -> None:
        self._spectator.end_round(self._renamed(scores))

    def end_battle(self, result: Mapping[str, Any]) -> None:
        self._spectator.end_battle({**result, "scores": self._renamed(result["scores"])})


@contextmanager
def stored_battle(
    battle_id: str,
    db: str | os.PathLike[str],
    *,
    isolation: Isolation = "sandbox",
    record: str | os.PathLike[str] | None = None,
    drawings: bool = False,
) -> Iterator[StoredBattle]:
    """The battle, ready to run once."""
    with ExitStack() as cleanup:
        with closing(Store(db)) as store:
            battle = StoredBattle(store, battle_id, cleanup, isolation, record, drawings)
        yield battle


def replay_battle(
    battle_id: str,
    db: str | os.PathLike[str],
    *,
    isolation: Isolation = "sandbox",
    record: str | os.PathLike[str] | None = None,
    drawings: bool = False,
) -> Replayed:
    """Play a stored battle again, and check it against what was stored. `record` names a file for the replay."""
    with stored_battle(battle_id, db, isolation=isolation, record=record, drawings=drawings) as battle:
        result = battle.run()
        return Replayed(result, battle.mismatch(result))
