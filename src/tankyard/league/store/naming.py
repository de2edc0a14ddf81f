"""The robots in a database: what each version is called, and which of them a user means."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from tankyard.entrants.entrants import Entrant
from tankyard.entrants.snapshot import Package, digest
from tankyard.entrants.written_params import label_of, with_params
from tankyard.errors import RobotLoadError, SettingError
from tankyard.hosting.source import RobotSource
from tankyard.league.fixtures import StoredSide
from tankyard.league.players import Player, gather
from tankyard.league.store.database import Store
from tankyard.text import nearest, printable


class StoredRobots:
    """A name that is stored in several versions gets a number for each: `ada #1`, and then `ada #2`."""

    def __init__(self, store: Store, sides: Collection[StoredSide]) -> None:
        self._db, self._db_files = store.path, store.files()
        self.players = _numbered(sides, store.fingerprints())
        versions = {version.fingerprint: version for version in store.versions()}
        self.versions = {side: versions.get(digest(side.is_team, side.members)) for side in self.players}

    def named(self, names: Collection[str]) -> set[StoredSide]:
        """All that these stand for. Each is a robot as it is listed, or as it was entered."""
        found: set[StoredSide] = set()
        for name in [names] if isinstance(names, str) else names:
            if not (sides := next(filter(None, self._meanings(name)), None)):
                known = [each for player in self.players.values() for each in (player.name, player.entry)]
                closest = nearest(name, known, 0)
                hint = f"Did you mean {closest}? tankyard results lists them all." if closest else "It has no battles."
                raise SettingError(f"{self._db} has no robot called {name!r}. {hint}")
            found |= sides
        return found

    def _meanings(self, text: str) -> Iterator[set[StoredSide]]:
        """The likeliest first."""
        yield {side for side, player in self.players.items() if text in (player.name, side.name)}
        if isinstance(entrant := with_params(text), Entrant):
            wanted = _settings_in(printable(label_of(entrant.params)))
            having = {
                side for side, each in self.versions.items() if each and _settings_in(each.params_label) == wanted
            }
            yield from (sides & having for sides in self._meanings(str(entrant.source)))
            return
        if not text:
            return
        path = Path(text).absolute()
        entries = {side: Path(each.entry).absolute() for side, each in self.versions.items() if each}
        yield self._with_code_of(text) | {
            side
            for side, entry in entries.items()
            if entry.is_relative_to(path)
            and (entry == path or entry != Path(side.name).absolute())  # not a bundled one
        }
        yield {side for side, each in self.players.items() if text.lower() in (each.name.lower(), side.name.lower())}

    def _with_code_of(self, path: str) -> set[StoredSide]:
        """A copy's battles are its original's, and are stored under that name."""
        codes = set()
        with suppress(RobotLoadError):
            codes = {player.without_data for player in gather([path], (), self._db_files, clean_data=True)[0]}
        return {side for side, version in self.versions.items() if version and version.without_data in codes}


def _settings_in(label: str) -> set[str]:
    return set(label.removeprefix(":").split(","))


def _numbered(sides: Collection[StoredSide], fingerprints: Iterable[str]) -> dict[StoredSide, Player]:
    ages = {fingerprint: age for age, fingerprint in enumerate(fingerprints)}
    versions = defaultdict(list)
    for side in sorted(sides, key=lambda side: (max(ages.get(member, 0) for member in side.members), side.members)):
        versions[side.name].append(side)
    players = {}
    for name, same_name in versions.items():
        for number, side in enumerate(same_name, 1):
            members = tuple(Package(RobotSource(path=Path(name)), each, each, b"") for each in side.members)
            players[side] = Player(name + f" #{number}" * (len(same_name) > 1), name, members, side.is_team, "", "")
    return players
