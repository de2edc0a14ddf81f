"""One robot through a battle: its host, which is replaced after a forfeit, and its record of conduct."""

import dataclasses
import json
import signal
from collections.abc import Container, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

import msgspec

from tankyard.battle.faults import again_if_killed
from tankyard.engine.battlefield import bullets_per_tank, events_per_tank
from tankyard.entrants.names import MAX_NAME_LENGTH
from tankyard.entrants.sides import Member
from tankyard.errors import HostingError, ProcessKilledError, RobotLoadError
from tankyard.hosting.confinement.own_process import RemoteHost, describe_exit
from tankyard.hosting.host import Ending, Host
from tankyard.hosting.launching import Launcher, allowances_of
from tankyard.hosting.timekeeping import Outcome, Stopwatch, wait_for_all
from tankyard.protocol import limits, mailbox
from tankyard.protocol.outbox import Failed, Loaded
from tankyard.settings import Hosting, Rules
from tankyard.text import printable

_CONSOLE_HEAD, _CONSOLE_TAIL = 200_000, 800_000  # characters kept of a battle
_MAX_ERRORS = 50
_RESIGNATIONS = {
    mailbox.FLOODED: f"it printed more than {limits.CONSOLE_BYTES >> 20} MB in one round. Print less",
    mailbox.EXITED: "it tried to exit. To stop acting, return from run",
    mailbox.KEPT_RUNNING: "it went on after the round had ended. Write `except Exception:`, not `except:`",
}
# What a system or a person ends a process with. Any other signal comes of the process's own doing.
_KILLS = {-number for number in signal.Signals if number.name in ("SIGKILL", "SIGTERM", "SIGHUP", "SIGINT", "SIGQUIT")}
BROKE_THE_EXCHANGE = "it sent the engine something that makes no sense"


class Console:
    """The start and the end of all that a robot has printed."""

    def __init__(self) -> None:
        self._head = ""
        self._tail: list[str] = []
        self._tail_length = self._left_out = 0
        self.at_line_start = True

    def add(self, text: str) -> None:
        self.at_line_start = text.endswith("\n")
        self._tail.append(text)
        self._tail_length += len(text)
        if self._tail_length > 2 * _CONSOLE_TAIL:
            self._trim()

    def _trim(self) -> None:
        text, room = "".join(self._tail), _CONSOLE_HEAD - len(self._head)
        self._head += text[:room]
        self._tail = [text[room:][-_CONSOLE_TAIL:]]
        self._tail_length = len(self._tail[0])
        self._left_out += len(text[room:]) - self._tail_length

    def __str__(self) -> str:
        self._trim()
        gap = f"\ntankyard: {self._left_out} characters are left out here.\n" * bool(self._left_out)
        return self._head + gap + self._tail[0]


class Contestant:
    def __init__(self, entrant: Member, hosting: Hosting, rules: Rules, seed: int, robots: int, team_size: int) -> None:
        self.excuse: int | None = None
        """If its process is killed, it raises `ProcessKilledError` with this number. With None, it forfeits."""
        self._compiled_seconds = 0.0
        source = entrant.source
        self.label = source.label
        self.name = entrant.name or ""
        self.description = Loaded("", "Robot")
        self.host: Host | None = None
        self.stopwatch: Stopwatch | None = None
        self.console = Console()
        self.errors: list[str] = []
        self.missed_ticks = self.forfeits = 0
        self.is_fresh = True  # its host has not been told the roster
        self._cleanup = ExitStack()
        self._hosting = hosting
        try:
            self._launcher = Launcher(source, hosting, self._cleanup)
        except BaseException:
            self._cleanup.close()
            raise
        self._setup = {
            "rules": {name: float(value) for name, value in dataclasses.asdict(rules).items()},
            "seed": seed,
            "params": entrant.encoded_params(),
            "data_dir": str(Path(entrant.data_dir or source.default_data_dir()).resolve()),
        }
        setup_bytes = len(json.dumps([self._setup, dict(source.options)]))
        self._layout = mailbox.plan_layout(
            bullets_per_tank(rules), events_per_tank(rules, robots), team_size, setup_bytes
        )

    def launch(self) -> None:
        """Start a host, which begins to load the robot."""
        self.host = host = self._launcher.start(self._layout, self._setup)
        self.is_fresh = True
        if isinstance(host, RemoteHost):
            self.stopwatch = Stopwatch(host, allowances_of(self._hosting), self._compiled_seconds)
        else:
            host.call()  # a process starts to load by itself

    def call(self) -> None:
        assert self.host
        if self.stopwatch is None:
            self.host.call()
        else:
            with suppress(OSError):  # it has gone, which waiting for it will show
                self.host.call()

    def finish_loading(self, outcome: Outcome) -> str | None:
        """Why the robot could not be loaded, if it could not."""
        assert self.host
        if outcome is Outcome.ANSWERED and not self.host.box.resigned:
            match self.host.take_outbox():
                case [*_, Loaded() as description]:
                    if not self.description.name:  # a restart cannot change what it is
                        self.description = description
                        self.name = self.name or printable(description.name).strip()[:MAX_NAME_LENGTH] or "Robot"
                    return None
                case [*_, Failed(text)]:
                    text = self.tidy(text)
                    return text if self.label in text else f"{self.label}: {text}"
        slow = "it took too long to load. Move its loop or its heavy work from the top of the file into run"
        return f"{self.label} could not be loaded: {self.stop(outcome, slow)}."

    def tidy(self, text: str) -> str:
        return self._launcher.as_the_author_knows_it(text).rstrip()

    def note_error(self, text: str) -> bool:
        """Keep an error, and return whether it is a new one."""
        is_new = text not in self.errors and len(self.errors) < _MAX_ERRORS
        self.errors += [text] * is_new
        return is_new

    def stop(self, outcome: Outcome, if_late: str = "") -> str:
        """End the host, and say why that was needed."""
        assert self.host
        resigned, place = self.host.box.resigned, self.tidy(self.host.whereabouts())
        ending = self._end(in_good_order=resigned == mailbox.EXITED)
        if ending.our_fault:
            raise ProcessKilledError(ending.our_fault)
        is_killed = outcome is Outcome.GONE and ending.status in _KILLS and not (ending.breach or ending.killed_itself)
        if is_killed and self.excuse is not None:
            raise ProcessKilledError(f"the process of {self.name or self.label} was killed", self.excuse)
        reasons = {
            Outcome.ANSWERED: BROKE_THE_EXCHANGE,
            Outcome.LATE: if_late + f". It was busy at {place}" * bool(place),
            Outcome.OVERSLEPT: "it slept or waited for too long. To let time pass, call self.do_nothing()",
            Outcome.GONE: describe_exit(ending.status or 0),
        }
        return ending.breach or _RESIGNATIONS.get(resigned) or reasons[outcome]

    def dismiss(self) -> None:
        """End the host, if there is one, through no fault of the robot's."""
        if self.host and (breach := self._end(in_good_order=True).breach):
            self._note(f"After the battle, {breach}.")

    def _end(self, *, in_good_order: bool) -> Ending:
        host, watch = self.host, self.stopwatch
        assert host
        self.host = self.stopwatch = None
        try:
            if watch:
                self._compiled_seconds = watch.compiled_seconds
                if in_good_order:
                    watch.let_robot_end()
                    if last_words := host.take_console():
                        self.console.add(self._launcher.as_the_author_knows_it(last_words))
        finally:
            ending = host.stop()
        if ending.full_disk:
            raise HostingError(
                f"The battle has no result, as {self.name or self.label} could not save: the disk of "
                f"{ending.full_disk} is full. Free some space, and run it again."
            )
        if ending.put_back:
            self._note(f"It was stopped as it wrote {', '.join(ending.put_back)}, so the last whole version is kept.")
        return ending

    def _note(self, text: str) -> None:
        if self.note_error(text):
            self.console.add("\n" * (not self.console.at_line_start) + f"tankyard: {text}\n")

    def close(self) -> None:
        with self._cleanup:
            self.dismiss()


def load(contestants: Sequence[Contestant]) -> list[str | None]:
    """Start and load these robots side by side, and say for each why that failed, if it did."""
    for contestant in contestants:
        contestant.launch()
    outcomes = {}
    if watches := [contestant.stopwatch for contestant in contestants if contestant.stopwatch]:
        outcomes = wait_for_all(watches, watches[0].allowances.loading)
    return [
        contestant.finish_loading(outcomes[contestant.stopwatch] if contestant.stopwatch else Outcome.ANSWERED)
        for contestant in contestants
    ]


def inspect_robot(entrant: Member, hosting: Hosting = Hosting()) -> Loaded:  # noqa: B008 (it is frozen)
    """Load a robot as a battle would, and say what it is. Raises `RobotLoadError`."""

    def attempt(killed_before: Container[int]) -> Loaded:
        contestant = Contestant(entrant, hosting, Rules(), seed=0, robots=2, team_size=0)
        contestant.excuse = None if 0 in killed_before else 0
        try:
            if fault := load([contestant])[0]:
                raise RobotLoadError(fault)
        finally:
            contestant.close()
        return msgspec.structs.replace(contestant.description, name=contestant.name)

    return again_if_killed(attempt)
