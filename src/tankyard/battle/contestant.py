"""One robot through a battle: its host, which is replaced after a forfeit, and its record of conduct."""

import dataclasses
import json
import math
from collections.abc import Container, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Literal

import msgspec

from tankyard.battle.console import Console
from tankyard.battle.faults import again_if_killed
from tankyard.battle.results import DataUse, RemovalKind
from tankyard.battle.times import TimeRecord, TurnTimes
from tankyard.engine.battlefield import bullets_per_tank, events_per_tank
from tankyard.entrants.names import MAX_NAME_LENGTH
from tankyard.entrants.saved_data import default_data_dir, holds_data
from tankyard.entrants.sides import Member
from tankyard.errors import DiskFullError, ProcessKilledError, RobotLoadError
from tankyard.hosting.confinement.base import Ending
from tankyard.hosting.confinement.isolations import isolation_of
from tankyard.hosting.host import Host, Hosts
from tankyard.hosting.runtimes.compiled import code_cache
from tankyard.hosting.runtimes.registry import runtime_of
from tankyard.hosting.timekeeping import MAX_MISSED_TICKS, Allowances, Clock, Outcome, wait_for_all
from tankyard.protocol import limits, mailbox
from tankyard.protocol.outbox import Compiled, Failed, Item, Loaded, Profile
from tankyard.protocol.setup import Setup
from tankyard.settings import Hosting, Rules
from tankyard.system import system
from tankyard.text import printable

_MAX_ERRORS = 50
_MB = 2**20
_SAMPLED_EVERY = 31  # a prime, and so in step with no gun or sweep of the radar
Timing = Literal["none", "in own process", "all", "profile"]
"""Which robots' turns are timed. With `profile`, all are, and by function too."""


@dataclasses.dataclass(frozen=True)
class Conditions:
    """What all the robots of a battle have in common."""

    rules: Rules
    hosting: Hosting
    allowances: Allowances
    robots: int
    hosts: Hosts
    killed_before: Container[int]
    """The robots that forfeit if their processes are killed. For any other, that raises `ProcessKilledError`."""
    timing: Timing = "none"


class Contestant:
    def __init__(
        self, member: Member, number: int, seed: int, team_size: int, conditions: Conditions, cleanup: ExitStack
    ) -> None:
        source, rules, hosting = member.source, conditions.rules, conditions.hosting
        self._source, self._number, self._conditions = source, number, conditions
        self._isolation, self._clock = isolation_of(source, hosting), Clock(conditions.allowances)
        self._has_own_process = self._isolation != "none"
        samplings = {"none": 0, "in own process": _SAMPLED_EVERY * self._has_own_process}
        self.sampled_every = samplings.get(conditions.timing, 1)
        """Turns. 0 if it is not timed."""
        self.time_record = TimeRecord()
        self._advice = runtime_of(source).advice
        try:
            self._launch = conditions.hosts.prepare(source, int(hosting.memory_limit * _MB), cleanup)
        except OSError as error:
            raise RobotLoadError(f"{source.path} cannot be read: {error.strerror}.") from None
        self._setup = Setup(
            self._launch.program,
            width=float(rules.width),
            height=float(rules.height),
            gun_cooling_rate=float(rules.gun_cooling_rate),
            sentry_border=int(rules.sentry_border),
            seed=seed,
            params=member.encoded_params(),
            data_dir=str(Path(member.data_dir or default_data_dir(source)).resolve()),
            data_quota=int(hosting.data_quota * _MB),
            is_timed=self.sampled_every > 0,
            is_profiled=conditions.timing == "profile",
        )
        self._had_data = holds_data(self._setup.data_dir)
        setup_bytes = len(json.dumps(self._setup.params))  # the same in all its battles, as a warm process needs
        robots = max(conditions.robots, 4)  # likewise: the process of its trial can then serve its duels
        self._layout = mailbox.plan_layout(
            bullets_per_tank(rules), events_per_tank(rules, robots), team_size, setup_bytes
        )
        self.name = member.name or ""
        self.description = Loaded("", "Robot")
        """What it turned out to be, under its name."""
        self.host: Host | None = None
        self.console = Console()
        self.errors: list[str] = []
        self.removals: list[tuple[int, RemovalKind]] = []
        self.reasons: dict[str, str] = {}
        self.missed_ticks = self.forfeits = 0
        self.failures = 0
        """Unlike `errors`, it counts one that comes again."""
        cleanup.callback(self.dismiss)

    def start(self) -> Host:
        """A new life, which begins to load the robot."""
        self.host = self._conditions.hosts.start(self._launch, self._isolation, self._setup, self._layout, self._clock)
        return self.host

    def finish_loading(self, outcome: Outcome) -> str | None:
        """Why the robot could not be loaded, if it could not."""
        assert self.host
        label = self._source.label
        if outcome is Outcome.ANSWERED and not self.host.resigned:
            match self.host.take_outbox():
                case [*earlier, Loaded() as found]:
                    self._keep_machine_code(earlier)
                    if not self.description.name:  # a restart cannot change what it is
                        self.name = self.name or printable(found.name).strip()[:MAX_NAME_LENGTH] or "Robot"
                        self.description = msgspec.structs.replace(found, name=self.name)
                    return None
                case [*_, Failed(text)]:
                    text = self.tidy(text).rstrip()
                    return text if label in text else f"{label}: {text}"
        _, reason, ending = self.stop(outcome, f"it took too long to load. {self._advice.loads_slowly}")
        said = f" It said:\n{self.tidy(ending.start_up_output)}" * bool(ending.start_up_output)
        return f"{label} could not be loaded: {reason}.{said}"

    def _keep_machine_code(self, items: Sequence[Item]) -> None:
        match items, self._launch.program.options.get("code_folder"):
            case [*_, Compiled(key, code)], str(folder) if folder:
                code_cache.keep(folder, key, code)

    def take_profile(self, profile: Profile) -> None:
        if self._setup.is_profiled:
            self.time_record.add_profile(profile.functions, self.tidy)

    def times(self) -> TurnTimes | None:
        allowance = self._conditions.allowances.tick
        is_limited = self._has_own_process and math.isfinite(allowance)
        return self.time_record.times(allowance if is_limited else None, is_sampled=self.sampled_every > 1)

    def data_use(self) -> DataUse | None:
        """Once it has been dismissed."""
        return "began" if self._had_data else "left" if holds_data(self._setup.data_dir) else None

    def tidy(self, text: str) -> str:
        """With the robot's paths as they were entered, in place of absolute or unpacked ones."""
        inside = self._launch.program.folder or self._launch.program.file
        return text.replace(inside, self._source.label) if inside else text

    def note_error(self, text: str) -> bool:
        """Keep an error, and return whether it is a new one."""
        is_new = text not in self.errors and len(self.errors) < _MAX_ERRORS
        self.errors += [text] * is_new
        return is_new

    def stop(self, outcome: Outcome, if_late: str = "") -> tuple[RemovalKind, str, Ending]:
        """End the host, and say why that was needed. Without `if_late`, being late means missing too many ticks."""
        assert self.host
        advice, resigned, place = self._advice, self.host.resigned, self.tidy(self.host.whereabouts())
        ending = self._end(in_good_order=resigned == mailbox.EXITED)
        if ending.our_fault:
            raise ProcessKilledError(ending.our_fault)
        if ending.breach:
            return "limit", ending.breach, ending
        is_killed = outcome is Outcome.GONE and system.may_be_a_kill(ending.status) and not ending.killed_itself
        if is_killed and self._number not in self._conditions.killed_before:
            raise ProcessKilledError(f"the process of {self.name or self._source.label} was killed", self._number)
        cure = "end" if self.description.never_waits else f"reach a call that takes time, such as {advice.loops}"
        too_slow = if_late or f"it missed more than {MAX_MISSED_TICKS} ticks in a row. Every loop must {cure}"
        flooded = f"it printed more than {limits.CONSOLE_BYTES >> 20} MB in one round. Print less"
        reasons: dict[object, tuple[RemovalKind, str]] = {
            mailbox.FLOODED: ("limit", flooded),
            mailbox.EXITED: ("ended", "it tried to exit. To stop acting, return from run"),
            mailbox.KEPT_RUNNING: ("limit", f"it went on after the round had ended. {advice.catches_everything}"),
            Outcome.ANSWERED: ("limit", "it sent the engine something that makes no sense"),
            Outcome.LATE: ("slow", too_slow + f". It was busy at {place}" * bool(place)),
            Outcome.OVERSLEPT: ("asleep", f"it slept or waited for too long. To let time pass, call {advice.sleeps}"),
            Outcome.GONE: ("ended", f"its process {system.describe_exit(ending.status)}"),
        }
        return *reasons.get(resigned, reasons[outcome]), ending

    def dismiss(self) -> None:
        """End the host, if there is one, through no fault of the robot's."""
        if self.host and (breach := self._end(in_good_order=True).breach):
            self._note(f"After the battle, {breach}.")

    def _end(self, *, in_good_order: bool) -> Ending:
        host, self.host = self.host, None
        assert host
        try:
            if in_good_order:
                host.let_end()
                if last_words := host.take_console():
                    self.console.add(self.tidy(last_words))
        finally:
            ending = host.stop()
        if ending.full_disk:
            raise DiskFullError(
                f"The battle has no result, as {self.name or self._source.label} could not save: the disk of "
                f"{ending.full_disk} is full. Free some space, and run it again."
            )
        if ending.put_back:
            self._note(f"It was stopped as it wrote {', '.join(ending.put_back)}, so the last whole version is kept.")
        return ending

    def _note(self, text: str) -> None:
        if self.note_error(text):
            self.console.add(self.console.as_own_line(f"tankyard: {text}"))


def load(contestants: Sequence[Contestant], allowances: Allowances) -> list[str | None]:
    """Start and load these robots side by side, and say for each why that failed, if it did."""
    outcomes = wait_for_all([contestant.start().stopwatch for contestant in contestants], allowances.loading)
    return [contestant.finish_loading(outcome) for contestant, outcome in zip(contestants, outcomes, strict=True)]


def inspect_robot(member: Member, hosting: Hosting = Hosting(), hosts: Hosts = Hosts()) -> Loaded:  # noqa: B008
    """Load a robot as a battle would, and say what it is. Raises `RobotLoadError`."""
    allowances = Allowances.of(hosting)

    def attempt(killed_before: Container[int]) -> Loaded:
        with ExitStack() as cleanup:
            contestant = Contestant(
                member, 0, 0, 1, Conditions(Rules(), hosting, allowances, 2, hosts, killed_before), cleanup
            )
            if fault := load([contestant], allowances)[0]:
                raise RobotLoadError(fault)
            return contestant.description

    return again_if_killed(attempt)
