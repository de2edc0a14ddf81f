"""Playing a stored battle again, from its seed and its robots as they were."""

import dataclasses
import functools
import os
import re
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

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
from tankyard.settings import Isolation

_Path = str | os.PathLike[str]


@dataclass(frozen=True)
class Replayed:
    result: BattleResult
    mismatch: str | None
    """None if it came out as stored. Otherwise, how it differs, and the likely reason."""


class StoredBattle:
    """Robots see each other under the names that they had. Everyone else sees the names of the standings."""

    def __init__(self, battle_id: str, db: _Path, cleanup: ExitStack, isolation: Isolation, **recording: Any) -> None:
        """It is ready to run once, until `cleanup` closes. `recording` has keywords of `Battle`, such as `record`."""
        with closing(Store(db)) as store:
            _, terms, seed, sides, outcome = store.battle(battle_id)
            folder = cleanup.enter_context(temporary_folder())
            robots = {member: _unpack(store, member, side.name, folder) for side in sides for member in side.members}
        self._terms, self._outcome, self._names = terms, outcome, [side.name for side in sides]
        self._scratch = re.compile(re.escape(f"{folder.resolve()}{os.sep}") + r"\w+[/\\]")
        time_limit = outcome.allowance or terms.hosting.time_limit
        hosting = dataclasses.replace(terms.hosting, isolation=isolation, time_limit=time_limit)
        staged = stage(sides, robots.__getitem__, cleanup)
        self.battle = Battle.hosted(hosting, staged, rounds=terms.rounds, seed=seed, rules=terms.rules, **recording)
        self.battle.display_names = self._names

    def checked(self, result: BattleResult) -> Replayed:
        """Against what was stored, and without the folder that its robots were unpacked in."""
        tidied = functools.partial(self._scratch.sub, "")
        result = dataclasses.replace(
            result,
            consoles={name: tidied(console) for name, console in result.consoles.items()},
            errors={name: list(map(tidied, errors)) for name, errors in result.errors.items()},
            profiles={
                name: [dataclasses.replace(each, file=tidied(each.file)) for each in functions]
                for name, functions in result.profiles.items()
            },
            reasons={tidied(error): tidied(reason) for error, reason in result.reasons.items()},
        )
        return Replayed(result, self._mismatch(result))

    def _mismatch(self, result: BattleResult) -> str | None:
        stored = self._outcome
        totals = [side.total for side in stored.sides]
        if (result.ticks, [score.total for score in result.scores]) == (stored.ticks, totals):
            return None
        sides = zip(self._names, self.battle.entrants, strict=True)
        robots = [(name, member.source) for name, side in sides for member in side.members]
        sources = [source for _, source in robots]
        then, now = (
            self._terms.isolation,
            loosest({isolation_of(each, self.battle.hosting) for each in sources if each.path}),
        )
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


def replay_battle(
    battle_id: str, db: _Path, *, isolation: Isolation = "sandbox", record: _Path | None = None, drawings: bool = False
) -> Replayed:
    """Play a stored battle again, and check it against what was stored. `record` names a file for the replay."""
    with ExitStack() as cleanup:
        stored = StoredBattle(battle_id, db, cleanup, isolation, record=record, drawings=drawings)
        return stored.checked(stored.battle.run())
