"""A battle to be played, and what it came to."""

import dataclasses
import functools
import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Self

import msgspec

from tankyard import engine
from tankyard.entrants.snapshot import digest
from tankyard.league.players import Player
from tankyard.settings import MAX_ROUNDS, Hosting, Isolation, Rules, check_range

ID_LENGTH = 12
MAX_BATTLES = 2_000_000
MOST_ROUNDS_LISTED = 1000
# A key leaves these values out, so a new setting that is listed here changes no key. Never change one.
_USUAL: dict[str, Any] = {
    "width": 800,
    "height": 600,
    "gun_cooling_rate": 0.1,
    "inactivity_time": 450,
    "sentry_border": 100,
    "hide_names": False,
    "rounds": 35,
    "time_limit": "calibrated",
    "memory_limit": 2048,
    "data_quota": 50,
    "behaviour_version": 1,
    "isolation": None,
}


@dataclass(frozen=True)
class Terms:
    """All that decides a battle, apart from its robots and its seed."""

    rules: Rules
    rounds: int
    hosting: Hosting
    behaviour_version: int = engine.BEHAVIOUR_VERSION
    isolation: Isolation | None = None
    """The one really used. None if no robot is from a file, and in version 1 of the database, which did not say."""

    def __post_init__(self) -> None:
        check_range("The number of rounds", self.rounds, 1, MAX_ROUNDS, whole=True)

    def to_dict(self) -> dict[str, Any]:
        """As it is stored."""
        settings = dataclasses.asdict(self)
        limits = {name: value for name, value in settings.pop("hosting").items() if name != "isolation"}
        return limits | settings

    @classmethod
    def from_json(cls, text: str) -> Self:
        settings = msgspec.json.decode(text, type=dict[str, Any])
        hosting = settings | {"isolation": settings.get("isolation") or "none"}
        return msgspec.convert(settings | {"hosting": hosting}, cls)

    def unusual(self) -> dict[str, Any]:
        """The settings, its rules among them, that are not version 1's defaults."""
        settings = self.to_dict()
        settings = settings.pop("rules") | settings
        return {name: value for name, value in settings.items() if name not in _USUAL or value != _USUAL[name]}

    @functools.cached_property
    def key(self) -> str:
        settings = sorted(self.unusual().items())
        return digest({name: value if isinstance(value, str | None) else float(value) for name, value in settings})

    @functools.lru_cache(maxsize=64)  # noqa: B019 (it keeps only so many)
    def as_played(self, isolations: frozenset[Isolation]) -> "Terms":
        """For a battle whose robots from files run in these ways, without the limits that hold none of them."""
        isolation = loosest(isolations)
        hosting = dataclasses.replace(self.hosting, isolation=isolation or "none")
        if isolations <= {"none"}:
            unused = {name: _USUAL[name] for name in ("memory_limit", "data_quota")}
            hosting = dataclasses.replace(hosting, time_limit=None if isolations else _USUAL["time_limit"], **unused)
        return dataclasses.replace(self, hosting=hosting, isolation=isolation)


def loosest(isolations: Collection[Isolation]) -> Isolation | None:
    order: tuple[Isolation, ...] = "none", "process", "sandbox"
    return next((each for each in order if each in isolations), None)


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
    terms = terms.as_played(frozenset().union(*[player.isolations for player in players]))
    return Fixture(terms, players, seed, battle_key(terms.key, seed, [player.fingerprint for player in players]))


def battle_key(terms_key: str, seed: int, fingerprints: Sequence[str]) -> str:
    return hashlib.blake2b(f"{terms_key} {seed} {' '.join(fingerprints)}".encode(), digest_size=16).hexdigest()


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
    lost_mask: str | None = None
    """In hex, a bit for each of the first `MOST_ROUNDS_LISTED` rounds that it did not win. None in version 1."""
    unshot_energy: float = 0.0
    """As in `BattleResult`."""

    def lost_rounds(self) -> list[int] | None:
        if self.lost_mask is None:
            return None
        return [number for number, bit in enumerate(reversed(f"{int(self.lost_mask, 16):b}"), 1) if bit == "1"]


def mask_of(rounds: Sequence[int]) -> str:
    """They count from 1, in order."""
    return f"{sum(1 << number - 1 for number in rounds[:MOST_ROUNDS_LISTED] if number <= MOST_ROUNDS_LISTED):x}"


class Outcome(msgspec.Struct, frozen=True, array_like=True, gc=False):
    ticks: int
    sides: tuple[SideOutcome, ...]
    allowance: float | None = None
    """The seconds for a tick that its worker gave. None without a limit, and in version 1."""


Played = Sequence[tuple[Fixture, Outcome]]


class StoredSide(msgspec.Struct, frozen=True, array_like=True):
    """A player, as a worker or the store knows it."""

    name: str
    is_team: bool
    members: tuple[str, ...]
    """Their packages' fingerprints."""


def stored_sides(players: Sequence[Player]) -> tuple[StoredSide, ...]:
    return tuple(
        StoredSide(player.name, player.is_team, tuple(member.fingerprint for member in player.members))
        for player in players
    )
