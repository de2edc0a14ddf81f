"""What tournaments, comparisons and challenges share: entering robots, and playing the battles not yet stored."""

import dataclasses
import os
import queue
import random
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self, TypedDict, TypeVar

from tankyard.entrants.downloads.students import Student
from tankyard.entrants.entrants import Enterable
from tankyard.errors import RobotLoadError, SettingError
from tankyard.hosting.confinement.isolations import isolation_of
from tankyard.league.fixtures import Fixture, Outcome, Terms, fixture, stored_sides
from tankyard.league.groups import Groups
from tankyard.league.logs import LogFolder, Logged
from tankyard.league.players import Broken, Player, gather
from tankyard.league.store.database import Store
from tankyard.league.versions import note_versions
from tankyard.league.workers.jobs import Answer, Job, Pending, Unfit, Workers
from tankyard.league.workers.local import LocalWorkers
from tankyard.settings import MAX_SEED, Hosting, Isolation, Rules, TimeLimit, check_range

MAX_PLAYERS = 2000
MAX_WORKERS = 1024
_IDLE_SECONDS = 0.2  # longer than most trials
T = TypeVar("T")


class Progress(NamedTuple):
    done: int
    """Battles played by this call, or before them, robots tried out."""
    total: int
    """Those that it expects in all."""
    note: str = ""
    unit: Literal["battles", "robots tried", "pages"] = "battles"


class Options(TypedDict, total=False):
    """The keywords that `tournament`, `compare` and `challenge` all take. See `League`."""

    db: str | os.PathLike[str] | None
    seed: int | None
    workers: int | None
    scheduler: str | None
    folders: Sequence[str | os.PathLike[str]]
    hosting: Hosting
    isolation: Isolation
    time_limit: TimeLimit
    memory_limit: float
    data_quota: float
    clean_data: bool
    keep: str | os.PathLike[str] | None
    on_progress: Callable[[Progress], object] | None


class _DroppedOutError(RobotLoadError):
    """A robot that had loaded before would not load for a battle, or ended its worker."""

    def __init__(self, players: Sequence[Player], error: str) -> None:
        super().__init__(error)
        self.players = players


class League:
    """A store and workers, for use in a `with` block.

    Battles are kept in the file `db`, if one is named, and `seed` defaults to that database's own. They are played by
    `workers` processes, one for each core by default, or on the Dask cluster whose address is `scheduler`.
    Robots' names are looked up in `folders` too. `isolation`, `time_limit`, `memory_limit` and `data_quota` are as in
    `Battle`, and change those of `hosting`. With `clean_data`, robots start every battle with no saved data. What they
    print and write in each battle is kept under the folder `keep`. One that `only_reads` leaves `db` as it is, and
    runs no robot.
    """

    def __init__(
        self,
        *,
        db: str | os.PathLike[str] | None = None,
        seed: int | None = None,
        workers: int | None = None,
        scheduler: str | None = None,
        folders: Sequence[str | os.PathLike[str]] = (),
        clean_data: bool = False,
        keep: str | os.PathLike[str] | None = None,
        on_progress: Callable[[Progress], object] | None = None,
        hosting: Hosting = Hosting(),  # noqa: B008 (it is frozen)
        only_reads: bool = False,
        **limits: Any,
    ) -> None:
        if seed is not None:
            check_range("The seed", seed, 0, MAX_SEED, whole=True)
        if workers is not None:
            check_range("The number of workers", workers, 1, MAX_WORKERS, whole=True)
            if scheduler:
                raise SettingError("A cluster has its own workers. Give --workers or --scheduler, not both.")
        self._hosting = dataclasses.replace(hosting, **limits)
        self._count, self._scheduler = workers, scheduler
        self._on_progress = on_progress or (lambda _: None)
        self._folders = [Path(folder) for folder in folders]
        self._clean_data, self._logs = clean_data, None if keep is None else LogFolder(keep)
        self._workers: Workers | None = None
        if only_reads and not db:
            raise SettingError("Without playing, only stored battles can be shown. Name their database with db=.")
        if only_reads and keep:
            raise SettingError("Nothing is played, so there are no consoles to keep. Leave out --keep.")
        self.only_reads = only_reads
        new_seed = random.SystemRandom().randrange(10**9) if seed is None else seed
        self.store = Store(db, None if only_reads else new_seed)
        self.seed = self.store.seed if seed is None else int(seed)
        self.played = 0
        self.note = ""
        """For `Progress`."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with closing(self.store):
            if self._workers:
                self._workers.close()

    def terms(self, rules: Rules, rounds: int) -> Terms:
        if not isinstance(rules, Rules):
            raise SettingError(f"The rules must be a tankyard.Rules, as in Rules(width=1000), not {rules!r}.")
        return Terms(rules, rounds, self._hosting)

    def gather(
        self, entrants: "Iterable[Enterable | Student]", *, named_in: Path | None = None, teams_only: bool = False
    ) -> tuple[list[Player], list[Broken]]:
        players, broken = gather(
            entrants,
            self._folders,
            self.store.files(),
            named_in=named_in,
            teams_only=teams_only,
            clean_data=self._clean_data,
        )
        if self._logs:
            self._logs.check_is_outside(players)
        if len(players) > MAX_PLAYERS:
            raise SettingError(f"There are {len(players)} robots, and {MAX_PLAYERS} is the most. Enter fewer.")
        return [dataclasses.replace(each, isolations=self._isolations_of(each)) for each in players], broken

    def gather_one(self, entrant: Enterable, terms: Terms) -> Player:
        """A robot or team that must load."""
        players, broken = self.gather([entrant])
        if len(players) + len(broken) != 1:
            raise RobotLoadError(f"{entrant} holds {len(players) + len(broken)} robots. Name one of them.")
        if broken := broken or self.try_out(players, terms)[1]:
            raise RobotLoadError(broken[0].error)
        return players[0]

    def try_out(
        self, players: Sequence[Player], terms: Terms, meanwhile: Callable[[list[Player]], object] | None = None
    ) -> tuple[list[Player], list[Broken]]:
        """Those that can play, and those that cannot. A robot that has passed under these limits is not tried again.

        If slow trials leave workers idle, `meanwhile` is given those that have passed so far.
        """
        if self.only_reads:
            return list(players), []
        limits = dataclasses.replace(terms, rules=Rules(), rounds=1)
        keys = {player: fixture(limits, (player,), 0).key for player in players}
        untried = [player for player in players if not self.store.has_passed(keys[player])]
        passed, broken = set(players).difference(untried), {}

        def admit() -> list[Player]:
            fit = [each for each in players if each in passed]
            self.store.add_robots(member for each in fit for member in each.members)
            note_versions(self.store, fit)
            return fit

        trials = [fixture(terms, (player,), 0) for player in untried]
        with closing(self._run(trials, when_idle=(lambda: meanwhile(admit())) if meanwhile else None)) as answers:
            for done, (tried, answer) in enumerate(answers, 1):
                self._on_progress(Progress(done, len(untried), unit="robots tried"))
                [player] = tried.players
                if isinstance(answer, Unfit):
                    broken[player] = Broken(player.name, player.entry, player.as_entered(answer.member, answer.error))
                else:
                    self.store.add_pass(keys[player])
                    passed.add(player)
        return admit(), [broken[each] for each in players if each in broken]

    def play_with(
        self,
        entrants: "Iterable[Enterable | Student]",
        terms: Terms,
        play: Callable[[list[Player]], T],
        *,
        least: int,
        teams_only: bool = False,
        may_start_early: bool = False,
    ) -> tuple[T, list[Broken]]:
        """Call `play` with the entrants that load. If one stops loading midway, begin again without it.

        It `may_start_early` if a further robot would only add battles, and change none.
        """

        def start_early(some: list[Player]) -> None:
            with suppress(_DroppedOutError):  # which comes up again among all of them
                if len(some) >= least:
                    play(some)

        players, unreadable = self.gather(entrants, teams_only=teams_only)
        players, broken = self.try_out(players, terms, start_early if may_start_early else None)
        broken += unreadable
        while len(players) >= least:
            try:
                return play(players), sorted(broken, key=lambda each: each.name.casefold())
            except _DroppedOutError as error:
                if not (dropped := [each for each in error.players if each in players]):
                    raise
                players = [each for each in players if each not in dropped]
                broken += [Broken(each.name, each.entry, str(error)) for each in dropped]
        needed = f"At least {least} robot{'s' * (least > 1)} must be able to play, and {len(players)} can. Enter more."
        raise RobotLoadError("\n\n".join([needed, *(f"{each.name}: {each.error}" for each in broken)]))

    def play(
        self, fixtures: Sequence[Fixture], to_follow: int = 0, *, may_stop: bool = False
    ) -> Generator[Outcome, None, None]:
        """The outcomes, in order. Each battle is stored as it ends. `to_follow` is for `Progress`.

        Say if you `may_stop` before the last, so that few are played in vain.
        """
        outcomes = self.store.outcomes(each.key for each in fixtures)
        if any(each.key not in outcomes for each in fixtures):
            self.store.check_writable()
        unlogged = (
            {each.key for each in fixtures if each.key in outcomes and not self._logs.has(each)} if self._logs else ()
        )
        to_repeat = {key: outcomes.pop(key) for key in unlogged}
        missing = {each.key: each for each in fixtures if each.key not in outcomes}
        total = self.played + len(missing) + to_follow
        if missing:
            self._on_progress(Progress(self.played, total, self.note))
        with closing(self._run(list(missing.values()), may_stop)) as answers:
            for wanted in fixtures:
                while wanted.key not in outcomes:
                    ended, answer = next(answers)
                    if isinstance(answer, Unfit):
                        blamed = [ended.players[side] for side in (answer.side, *answer.others)]
                        raise _DroppedOutError(blamed, blamed[0].as_entered(answer.member, answer.error))
                    assert answer
                    outcomes[ended.key] = self._keep(ended, answer, to_repeat.get(ended.key))
                    self.played += 1
                    self._on_progress(Progress(self.played, total, self.note))
                yield outcomes[wanted.key]

    def _keep(self, battle: Fixture, answer: Outcome | Logged, stored: Outcome | None) -> Outcome:
        """A battle that was played again only for its logs keeps its `stored` outcome."""
        if not stored:
            stored = answer.outcome if isinstance(answer, Logged) else answer
            self.store.add_battles([(battle, stored)])
        if self._logs and isinstance(answer, Logged):
            self._logs.add(battle, answer, stored)
        return stored

    def _run(
        self, fixtures: list[Fixture], may_stop: bool = False, when_idle: Callable[[], object] | None = None
    ) -> Generator[tuple[Fixture, Answer], None, None]:
        """Each with a worker's answer, as they come. `when_idle` is called once at most, while the last few linger."""
        groups = Groups(fixtures, may_stop=may_stop)
        under_way: dict[Pending, list[Fixture]] = {}
        done: queue.SimpleQueue[Pending] = queue.SimpleQueue()
        try:
            while groups or under_way:
                workers = self._started_workers()
                if groups and done.empty() and len(under_way) < 2 * workers.count():  # so that no worker waits
                    group = groups.take(workers.count())
                    members = (one for each in group for side in each.players for one in side.members)
                    jobs = [Job(each.terms, stored_sides(each.players), each.seed, bool(self._logs)) for each in group]
                    under_way[pending := workers.submit(jobs, {one.fingerprint: one.blob for one in members})] = group
                    pending.add_done_callback(done.put)
                    continue
                is_idle = when_idle and len(under_way) < min(workers.count(), len(fixtures))
                try:
                    pending = done.get(timeout=_IDLE_SECONDS if is_idle else None)
                except queue.Empty:
                    assert when_idle
                    when_idle()
                    when_idle = None
                else:
                    group, answers = under_way.pop(pending), workers.answers(pending)
                    groups.put_back(group[len(answers) :])
                    yield from zip(group, answers, strict=False)
        finally:
            for pending in under_way:
                pending.cancel()

    def _isolations_of(self, player: Player) -> frozenset[Isolation]:
        """Where this machine cannot confine, the user is asked here, since a worker has no terminal."""
        hosting, files = self._hosting, [member.source for member in player.members if member.source.path]
        is_for_cluster_to_confine = self._scheduler and hosting.isolation == "sandbox"
        return frozenset("sandbox" if is_for_cluster_to_confine else isolation_of(each, hosting) for each in files)

    def _started_workers(self) -> Workers:
        if not self._workers:
            if self._scheduler:
                from tankyard.league.workers.cluster import DaskWorkers

                self._workers = DaskWorkers(self._scheduler)
            else:
                self._workers = LocalWorkers(self._count)
        return self._workers
