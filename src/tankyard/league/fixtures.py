"""A battle to be played, and what it came to."""

import dataclasses
import functools
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import msgspec

from tankyard import engine
from tankyard.engine.settings import Rules, check_range
from tankyard.league.packages import digest
from tankyard.league.players import Player

ID_LENGTH = 12
MAX_ROUNDS = 1_000_000
MAX_BATTLES = 2_000_000


@dataclass(frozen=True)
class Terms:
    """All that decides a battle, apart from its robots and its seed."""

    rules: Rules
    rounds: int
    time_limit: float | Literal["calibrated"] | None
    memory_limit: float
    data_quota: float
    behaviour_version: int = engine.BEHAVIOUR_VERSION

    def __post_init__(self) -> None:
        check_range("The number of rounds", self.rounds, 1, MAX_ROUNDS, whole=True)

    @functools.cached_property
    def key(self) -> str:
        rules, *others = dataclasses.astuple(self)
        return digest([each if isinstance(each, str | None) else float(each) for each in (*rules, *others)])


class Fixture(msgspec.Struct, frozen=True, gc=False):
    terms: Terms
    players: tuple[Player, ...]
    seed: int
    key: str

    @property
    def id(self) -> str:
        """Enough of the key to find it by."""
        return self.key[:ID_LENGTH]


def fixture(terms: Terms, players: tuple[Player, ...], seed: int) -> Fixture:
    text = f"{terms.key} {seed} {' '.join([player.fingerprint for player in players])}"
    return Fixture(terms, players, seed, hashlib.blake2b(text.encode(), digest_size=16).hexdigest())


def battle_seed(league_seed: int, players: Sequence[Player], occasion: object) -> int:
    """It depends on nothing else, so a battle is the same whenever and wherever it is played."""
    text = f"{league_seed} {occasion} {' '.join([player.identity for player in players])}"
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=6).digest())


class SideOutcome(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """A `Score` without its name, and the side's conduct. The order of the fields is part of the store's format."""

    total: float
    survival: float
    last_survivor: float
    bullet_damage: float
    bullet_bonus: float
    ram_damage: float
    ram_bonus: float
    firsts: int
    seconds: int
    thirds: int
    missed_ticks: int = 0
    forfeits: int = 0
    errors: tuple[tuple[int, str], ...] = ()
    """Each with the number of the member that had it."""


class Outcome(msgspec.Struct, frozen=True, array_like=True, gc=False):
    ticks: int
    sides: tuple[SideOutcome, ...]


class Seating(msgspec.Struct, frozen=True, array_like=True):
    """A player, as a worker or the store knows it."""

    name: str
    is_team: bool
    members: tuple[str, ...]
    """Their packages' fingerprints."""


def seating(players: Sequence[Player]) -> tuple[Seating, ...]:
    return tuple(
        Seating(player.name, player.is_team, tuple(member.fingerprint for member in player.members))
        for player in players
    )
