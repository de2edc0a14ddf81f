"""A database's battles one by one, and its robots. Nothing is played."""

import itertools
import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass

import numpy as np

from tankyard.entrants.snapshot import digest
from tankyard.errors import SettingError
from tankyard.league.errors import StoreError
from tankyard.league.fixtures import ID_LENGTH
from tankyard.league.report.faults import errors_in
from tankyard.league.report.figures import DIGITS
from tankyard.league.statistics import share
from tankyard.league.store.database import Store, Stored
from tankyard.league.store.naming import StoredRobots

_Path = str | os.PathLike[str]
_AT_ONCE = 2000  # battles


@dataclass(frozen=True)
class ListedRobot:
    name: str
    """With ` #1`, ` #2` and so on if it is stored in several versions."""
    params: str
    entry: str
    first_seen: str | None
    battles: int
    share: float
    """The mean over its battles, whatever their opponents and settings."""
    has_data: bool
    """Whether it started its battles with saved data."""
    same_as: str | None
    """An earlier line that is this very version, under another name."""


@dataclass(frozen=True)
class ListedBattle:
    """From one robot's side."""

    id: str
    robot: str
    opponents: list[str]
    share: float
    """Its share of each pair's score, averaged over its opponents."""
    total: float
    rounds: int
    rounds_lost: int
    lost_rounds: list[int] | None
    """Their numbers, among the first 1,000 rounds. None if the battle is from version 1 of the database."""
    missed_ticks: int
    errors: int
    seed: int
    width: int
    height: int


def stored_robots(db: _Path) -> list[ListedRobot]:
    """Every version that has battles, by name and then by age."""
    shares = defaultdict(list)
    with closing(Store(db)) as store:
        for battle, seat, own in _seats(store.battles()):
            shares[battle.sides[seat]].append(own)
        robots = StoredRobots(store, shares)
    lines, first_names = [], dict[object, str]()
    for side, player in sorted(robots.players.items(), key=lambda pair: pair[0].name.casefold()):
        version, first_name = robots.versions[side], first_names.setdefault(side.members, player.name)
        lines.append(
            ListedRobot(
                player.name,
                version.params_label[1:] if version else "",
                version.entry if version else side.name,
                version.first_seen if version else None,
                len(shares[side]),
                round(float(np.mean(shares[side])), DIGITS),
                bool(version and version.has_data),
                None if first_name == player.name else first_name,
            )
        )
    return lines


def stored_battles(db: _Path, robot: str, against: Collection[str] = ()) -> list[ListedBattle]:
    """A robot's battles, its lowest share first. With `against`, only those that one of these was in."""
    with closing(Store(db)) as store:
        robots = StoredRobots(store, store.sides())
        own, opponents = robots.named([robot]), robots.named(against)
        rows = [
            _row(battle, seat, own_share, [robots.players[side].name for side in battle.sides])
            for battle, seat, own_share in _seats(store.battles_of(own))
            if battle.sides[seat] in own
            and not (against and opponents.isdisjoint(battle.sides[:seat] + battle.sides[seat + 1 :]))
        ]
    return sorted(rows, key=lambda row: (row.share, row.id))


def _seats(battles: Iterable[Stored]) -> Iterator[tuple[Stored, int, float]]:
    """Each battle with each of its sides' numbers and shares."""
    unread = iter(battles)
    while some := sorted(itertools.islice(unread, _AT_ONCE), key=_size):
        for size, group in itertools.groupby(some, _size):
            alike = list(group)
            totals = np.array([[side.total for side in battle.outcome.sides] for battle in alike])
            for seat in range(size):
                shares = share(totals[:, [seat]], np.delete(totals, seat, axis=1)).mean(axis=1).round(DIGITS)
                yield from zip(alike, itertools.repeat(seat), shares.tolist())


def _size(battle: Stored) -> int:
    return len(battle.sides)


def _row(battle: Stored, seat: int, own_share: float, names: list[str]) -> ListedBattle:
    own, terms = battle.outcome.sides[seat], battle.terms
    return ListedBattle(
        battle.key[:ID_LENGTH],
        names.pop(seat),
        names,
        own_share,
        round(own.total, DIGITS),
        terms.rounds,
        max(0, terms.rounds - own.firsts),
        own.lost_rounds(),
        own.missed_ticks,
        len(errors_in(own)),
        battle.seed,
        terms.rules.width,
        terms.rules.height,
    )


def counterpart(db: _Path, battle_id: str, other: str) -> str:
    """The id of a battle to show beside another. `other` is an id, or a robot that has played the same seed."""
    with closing(Store(db)) as store:
        battle = store.battle(battle_id)
        with suppress(StoreError):
            if len(other) >= ID_LENGTH // 2:
                return store.battle(other).key[:ID_LENGTH]
        return _by_name(store, battle, other)


def _by_name(store: Store, battle: Stored, name: str) -> str:
    robots = StoredRobots(store, store.sides())
    named, played = robots.named([name]), (battle.seed, battle.terms.rules, battle.terms.rounds)
    found = {
        each.key[:ID_LENGTH]: robots.players[each.sides[0]].name
        for each in store.battles_of(named)
        if each.sides[0] in named and each.key != battle.key
        if (each.seed, each.terms.rules, each.terms.rounds) == played
    }
    if not found:
        raise SettingError(f"{name} has no other battle on that seed. Play it with compare, or give a battle's id.")
    if len(found) > 1:
        choices = ", ".join(f"{key} ({name})" for key, name in list(found.items())[:10])
        raise SettingError(f"{name} has {len(found)} other battles on that seed. Give the id of one: {choices}")
    return next(iter(found))


def caption_of(db: _Path, battle_id: str) -> str:
    """It tells the first side from other versions of it."""
    with closing(Store(db)) as store:
        battle = store.battle(battle_id)
        side, (own, *others) = battle.sides[0], [each.total for each in battle.outcome.sides]
        version = next(
            (each for each in store.versions() if each.fingerprint == digest(side.is_team, side.members)), None
        )
    name = version.entry + version.label if version else side.name
    return f"{name} · share {share(own, others).mean():.1f} · battle {battle.key[:ID_LENGTH]}"
