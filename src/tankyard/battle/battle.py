"""A battle: its settings, checked, and its rounds."""

import dataclasses
import os
import random
from collections.abc import Callable, Container, Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

from tankyard.battle.arena import Arena
from tankyard.battle.contestant import Timing
from tankyard.battle.faults import again_if_killed
from tankyard.battle.results import BattleResult
from tankyard.entrants.entrants import Enterable
from tankyard.entrants.finding import expand
from tankyard.entrants.saved_data import with_clean_data
from tankyard.errors import RobotLoadError, SettingError
from tankyard.files import temporary_folder
from tankyard.hosting.host import Hosts
from tankyard.hosting.seat import file_being_loaded
from tankyard.hosting.timekeeping import Allowances
from tankyard.replay.spectator import Spectator
from tankyard.settings import (
    MAX_ROBOTS,
    MAX_ROUNDS,
    MAX_SEED,
    MAX_TIME_LIMIT,
    Hosting,
    Isolation,
    Rules,
    Start,
    TimeLimit,
    check_range,
    checked_starts,
)

_PROFILED_SLOWDOWN = 20


def draw_seed() -> int:
    """Short enough to type, and too long for a robot to find by trial."""
    return random.SystemRandom().randrange(10**12)


def _slowed(hosting: Hosting) -> Hosting:
    """So that a robot which is profiled misses no more ticks than it would otherwise."""
    limit = hosting.time_limit and min(MAX_TIME_LIMIT, _PROFILED_SLOWDOWN * Allowances.of(hosting).tick)
    return dataclasses.replace(hosting, time_limit=limit)


class Battle:
    """Some rounds between robots or teams.

    An entrant is a path, a bundled robot's name, a robot class or other callable that makes a robot, an `Entrant` or a
    `Team`. `starts` has `(x, y, degrees)` or None for each robot, team members counted singly.

    Robots from files run as `isolation` says: `"sandbox"` (confined), `"process"` or `"none"`. In a process of its own
    a robot has `time_limit` CPU seconds for a tick; in the sandbox, also `memory_limit` and `data_quota`, in MB.
    `shuffle=False` keeps listed order wherever the rules shuffle. `record` names a file for the replay,
    and with `drawings` it also holds what robots draw, which is slower and much larger.
    With `clean_data`, robots start with no saved data, and what they save is thrown away.
    Robots in processes of their own are timed, and with `times` all are. `profile` times them by function.
    """

    def __init__(
        self,
        entrants: Iterable[Enterable],
        *,
        rounds: int = 10,
        seed: int | None = None,
        rules: Rules = Rules(),  # noqa: B008 (it is frozen)
        starts: Sequence[Start] | None = None,
        isolation: Isolation = "sandbox",
        time_limit: TimeLimit = "calibrated",
        shuffle: bool = True,
        record: str | os.PathLike[str] | None = None,
        drawings: bool = False,
        memory_limit: float = Hosting.memory_limit,
        data_quota: float = Hosting.data_quota,
        clean_data: bool = False,
        times: bool = False,
        profile: bool = False,
    ) -> None:
        if file := file_being_loaded.get():
            raise RobotLoadError(
                f'{file} starts a battle as it is imported. Put that under `if __name__ == "__main__":`.'
            )
        check_range("The number of rounds", rounds, 1, MAX_ROUNDS, whole=True)
        if seed is not None:
            check_range("The seed", seed, 0, MAX_SEED, whole=True)
        if not isinstance(rules, Rules):
            raise SettingError(f"The rules must be a tankyard.Rules, as in Rules(width=1000), not {rules!r}.")
        self.hosting = Hosting(isolation, time_limit, memory_limit, data_quota)
        self.entrants = expand(entrants)
        robots = sum(len(side.members) for side in self.entrants)
        if len(self.entrants) < 2:
            raise SettingError("A battle needs at least two entrants. For a target that sits still, add Duck.")
        if robots > MAX_ROBOTS:
            raise SettingError(f"A battle takes 2 to {MAX_ROBOTS} robots, not {robots}.")
        self.starts = None if starts is None else checked_starts(rules, starts, robots)
        self.rounds, self.rules, self.shuffle = int(rounds), rules, shuffle
        self.seed = draw_seed() if seed is None else int(seed)
        self.record = None if record is None else Path(record)
        self.drawings, self.clean_data = drawings, clean_data
        self.timing: Timing = "profile" if profile else "all" if times else "in own process"
        self.display_names: Sequence[str] = ()
        """For the sides, in the result and for spectators. Robots still see each other under their own."""

    @classmethod
    def hosted(cls, hosting: Hosting, entrants: Iterable[Enterable], **options: Any) -> Self:
        """With the four settings of `Hosting` as one."""
        battle = cls(entrants, **options)
        battle.hosting = hosting
        return battle

    def run(
        self, *, spectators: Iterable[Spectator] = (), on_round: Callable[[int], object] | None = None
    ) -> BattleResult:
        """Play every round. `on_round` is told how many are done.

        If one of its processes is killed, it starts again, unless spectators have seen it begin.
        """
        if spectators := list(spectators):
            return self.run_once((), spectators, on_round, timing=self.timing)
        return again_if_killed(lambda killed_before: self.run_once(killed_before, (), on_round, timing=self.timing))

    def run_once(
        self,
        killed_before: Container[int],
        spectators: Iterable[Spectator] = (),
        on_round: Callable[[int], object] | None = None,
        hosts: Hosts = Hosts(),  # noqa: B008 (it has no state)
        timing: Timing = "none",
    ) -> BattleResult:
        """One attempt, for `again_if_killed`."""
        watching = list(spectators)
        spectators = watching.copy()
        with ExitStack() as cleanup:
            if self.record:
                from tankyard.replay.recorder import Recorder

                spectators.append(Recorder(self.record, drawings=self.drawings))
            for spectator in spectators:
                cleanup.callback(spectator.close)
            sides = self.entrants
            if self.clean_data:
                sides = with_clean_data(sides, cleanup.enter_context(temporary_folder()))
            with Arena(
                sides,
                rules=self.rules,
                seed=self.seed,
                rounds=self.rounds,
                hosting=_slowed(self.hosting) if timing == "profile" else self.hosting,
                starts=self.starts,
                shuffle=self.shuffle,
                spectators=spectators,
                killed_before=killed_before,
                display_names=self.display_names,
                hosts=hosts,
                timing=timing,
            ) as arena:
                while arena.round_num + 1 < self.rounds:
                    arena.start_round()
                    arena.play()
                    arena.end_round()
                    if on_round:
                        on_round(arena.round_num + 1)
            result = self._result(arena)
            for spectator in spectators:  # unasked, a recording has no times, so that one seed gives one file
                spectator.end_battle(result.to_dict(times=spectator in watching or self.timing != "in own process"))
        return result

    def _result(self, arena: Arena) -> BattleResult:
        robots = {arena.lineup.names_in_result[index]: robot for index, robot in arena.contestants.items()}.items()
        return BattleResult(
            arena.scores(),
            self.seed,
            self.rounds,
            self.rules,
            self.starts,
            arena.ticks,
            consoles={name: str(robot.console) for name, robot in robots},
            errors={name: robot.errors for name, robot in robots},
            missed_ticks={name: robot.missed_ticks for name, robot in robots},
            forfeits={name: robot.forfeits for name, robot in robots},
            replay=self.record,
            removals={name: robot.removals for name, robot in robots},
            reasons={error: reason for _, robot in robots for error, reason in robot.reasons.items()},
            lost_rounds=arena.tally.lost_rounds,
            unshot_energy=arena.tally.unshot_energy,
            saved_data={name: use for name, robot in robots if (use := robot.data_use())},
            times={name: times for name, robot in robots if (times := robot.times())},
            profiles={name: profile for name, robot in robots if (profile := robot.time_record.profile())},
        )
