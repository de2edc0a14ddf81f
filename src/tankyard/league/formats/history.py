"""How all the versions in a database have done on one course. Nothing is played."""

from collections.abc import Callable, Collection, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from tankyard.league.formats.course import Course, Season
from tankyard.league.players import Player
from tankyard.league.report.figures import span
from tankyard.league.store.database import Store, StoredVersion
from tankyard.settings import Isolation
from tankyard.tables import table

MOST_VERSIONS = 200
Estimate = tuple[float, float | None, float | None]
"""A score, and the ends of its 95% interval."""


@dataclass(frozen=True)
class PastVersion:
    name: str
    entry: str
    first_seen: str
    battles: int
    score: float
    low: float | None
    high: float | None
    role: str
    """What it is in this result, such as `new` or `old`. Empty for any other."""


@dataclass(frozen=True)
class History:
    """Where to look for it."""

    db: Path | None
    course: Course
    roles: Sequence[tuple[str, Player]]

    def read(self, judge: Callable[[list[Season]], tuple[int, Estimate] | None]) -> list[PastVersion]:
        """The latest versions that `judge` can score, oldest first. It also says how many battles it went by."""
        if not self.db:
            return []
        roles = {player.fingerprint: (role, player) for role, player in reversed(self.roles)}
        hosted = frozenset({self.course.terms.hosting.isolation})
        ways: list[frozenset[Isolation]] = [*(player.isolations for _, player in self.roles), hosted, frozenset()]
        found: list[PastVersion] = []
        with closing(Store(self.db)) as store:
            for version in reversed(store.versions()):
                role, named = roles.get(version.fingerprint) or ("", version)  # it may be a copy, with another name
                if (role or len(found) < MOST_VERSIONS) and (
                    judged := judge(self._seasons(store, version, dict.fromkeys(ways)))
                ):
                    name = named.name + version.label
                    found.append(PastVersion(name, named.entry, version.first_seen, judged[0], *judged[1], role))
        return found[::-1]

    def _seasons(self, store: Store, version: StoredVersion, ways: Collection[frozenset[Isolation]]) -> list[Season]:
        """A battle's key depends on how the robot ran, which its record does not say."""
        first_line = self.course.line_ups(0)[0]
        for isolations in ways:
            robot = Player(version.name, version.entry, (), False, version.fingerprint, "", isolations)
            if store.outcomes([self.course.battle(robot, first_line, 0).key]):
                return list(self.course.stored_seasons(store, robot))
        return []


def history_table(versions: Sequence[PastVersion]) -> str:
    rows = [["", "Version", "First seen (UTC)", "Battles", "Score", "95% interval", ""]]
    rows += [
        [
            *(str(number), each.name, each.first_seen[:16].replace("T", " "), f"{each.battles:,}"),
            *(f"{each.score:.2f}", span(each.low, each.high), each.role),
        ]
        for number, each in enumerate(versions, 1)
    ]
    return table(rows, [1, 2, 6])
