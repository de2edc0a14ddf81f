"""A field with its robots seated, played round by round or tick by tick."""

import ctypes
import math
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Self

from tankyard.battle.audience import Audience
from tankyard.battle.contestant import Conditions, Contestant, Timing, load
from tankyard.battle.lineup import Lineup
from tankyard.battle.loop import ticks
from tankyard.battle.loop.seats import (
    EMPTY,
    SEAT_SIZE,
    STATE_SIZE,
    WAITING,
    LoopState,
    seats,
)
from tankyard.battle.referee import Referee
from tankyard.battle.results import rank_of
from tankyard.battle.tally import Tally
from tankyard.compiling import native
from tankyard.engine.battlefield import NO_ROOM, TankSpec, derive_seed, new_field
from tankyard.engine.state import Tank
from tankyard.entrants.sides import Side
from tankyard.errors import RobotLoadError, SettingError
from tankyard.hosting.confinement.isolations import warm_up
from tankyard.hosting.host import Hosts
from tankyard.hosting.timekeeping import Allowances
from tankyard.protocol import mailbox
from tankyard.protocol.handover_compiled import new_waiter
from tankyard.replay.spectator import BattleInfo, Participant, Spectator
from tankyard.robot.score import Score
from tankyard.settings import Hosting, Rules, Start

_MOST_CHANGES = 50  # of round, by the compiled loop, before Python adds them up


class Arena:
    """Use it in a `with` block, on one thread. Each round is `start_round`, `play` and `end_round`."""

    def __init__(
        self,
        sides: Sequence[Side],
        *,
        rules: Rules,
        seed: int,
        rounds: int,
        hosting: Hosting,
        starts: Sequence[Start] | None = None,
        shuffle: bool = True,
        spectators: Sequence[Spectator] = (),
        killed_before: Container[int] = (),
        display_names: Sequence[str] = (),
        hosts: Hosts = Hosts(),  # noqa: B008 (it has no state)
        timing: Timing = "none",
        is_scored: bool = True,
    ) -> None:
        """`sides` come from `expand`. If a robot's process is killed, it forfeits only if it is in `killed_before`."""
        self._rules, self._rounds, self._hosts = rules, rounds, hosts
        self._painters: list[int] = []
        self.tally = Tally(len(sides))
        members = [(side, member) for side in sides for member in side.members]
        self.process_count = processes = warm_up([member.source for _, member in members], hosting)
        self._make_loop_state(len(members), may_wait=processes > 0, is_scored=is_scored)
        self._advance: Callable[[], int] = hosts.drive(ctypes.addressof(self._loop_state), self._advance)
        self._allowances = Allowances.of(hosting) if processes else Allowances(math.inf)
        conditions = Conditions(rules, hosting, self._allowances, len(members), hosts, killed_before, timing)
        with ExitStack() as cleanup:
            self.contestants: dict[int, Contestant] = {}
            for index, (side, member) in enumerate(members):
                if not member.is_driven:
                    with _blaming(index):
                        own_seed, team_size = derive_seed(seed, index), len(side.members)
                        self.contestants[index] = Contestant(member, index, own_seed, team_size, conditions, cleanup)
            if faults := self._load(list(self.contestants)):
                with _blaming(min(faults)):
                    raise RobotLoadError("\n\n".join(dict.fromkeys(faults.values())))
            loaded = {index: contestant.description for index, contestant in self.contestants.items()}
            self.lineup = lineup = Lineup(sides, loaded, display_names)
            self.info = BattleInfo(rules, seed, rounds, lineup.shown_side_names, lineup.shown_robots)
            specs = [_spec(robot, starts[index] if starts else None) for index, robot in enumerate(lineup.robots)]
            self.field = new_field(rules, specs, seed, shuffle=shuffle)
            self._waiter = new_waiter(self._allowances.poll, processes)
            self._loop_state.field, self._loop_state.waiter = map(ctypes.addressof, (self.field, self._waiter))
            self._seats = list(seats(self._loop_state, self.field))
            self._audience = Audience(spectators, self._loop_state, self.field.size)
            self._referee = Referee(self._loop_state, self.field, self.contestants, self._audience)
            for spectator in spectators:
                spectator.start_battle(self.info)
            self._cleanup = cleanup.pop_all()

    @property
    def round_num(self) -> int:
        return self._loop_state.round_num

    @property
    def ticks(self) -> int:
        """Of the rounds that have ended."""
        return self._loop_state.earlier_ticks

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        for seat in self._seats:
            seat.state = EMPTY  # their mailboxes are about to go
        self._referee.hosts.clear()
        self._referee.calls.clear()
        self._cleanup.close()

    def _make_loop_state(self, count: int, *, may_wait: bool, is_scored: bool) -> None:
        list_at = STATE_SIZE + count * SEAT_SIZE
        memory = bytearray(list_at + count * ctypes.sizeof(ctypes.c_int64))
        self._loop_state = LoopState.from_buffer(memory)
        self._ended_rounds = (Tank * count * (min(_MOST_CHANGES + 1, self._rounds) * is_scored))()
        self._loop_state.round_num, self._loop_state.ended_rounds = -1, ctypes.addressof(self._ended_rounds) * is_scored
        self._listed = memoryview(memory)[list_at:].cast("q")
        self._begin_round, self._advance, self._call_roused = (
            native.bind(kernel, ctypes.addressof(self._loop_state), release_gil=may_wait)
            for kernel in (ticks.begin_round, ticks.advance, ticks.call_roused)
        )

    def _load(self, indexes: list[int]) -> dict[int, str]:
        """Start these robots, and return why each failed that did."""
        faults = load([self.contestants[index] for index in indexes], self._allowances)
        return {index: fault for index, fault in zip(indexes, faults, strict=True) if fault}

    def start_round(self) -> None:
        """Place the tanks, and run each robot up to its first blocking call."""
        referee = self._referee
        self.field.time = 0
        for spectator in self._audience.spectators:
            spectator.start_round(self.round_num + 1)
        faults = self._load([index for index, contestant in self.contestants.items() if not contestant.host])
        for index, contestant in self.contestants.items():
            if index in referee.hosts:
                referee.hosts[index].start_round(None)
            elif contestant.host and index not in faults:
                referee.seat(index, contestant.host)
                contestant.host.start_round(self.lineup.roster(index, self._rounds, self._rules.hide_names))
        self._choose_painters()
        if (count := self._begin_round()) < 0:
            raise SettingError(NO_ROOM)
        for index, fault in faults.items():
            self.contestants[index].dismiss()
            referee.remove_tank(index, "ended", f"it could not be started again: {fault}")
        referee.call(self._listed[:count].tolist(), self._allowances.round_start_or_end)
        self._run_until(0)
        self._show()
        self._audience.hand_over_frames()

    def _choose_painters(self) -> None:
        wanted = self._audience.painters()
        self._painters = []
        for index, host in self._referee.hosts.items() if self._audience.spectators else ():
            host.set_painting(index in wanted)
            self._painters += [index] * (index in wanted and self.contestants[index].description.paints)

    def play(self, until: int = 2**62) -> None:
        """Play on until that tick, or until the round is over. If the hosts change rounds, that may be a later one."""
        field, state, referee, audience = self.field, self._loop_state, self._referee, self._audience
        while not field.over and field.time < until:
            batch_end = min(field.time + audience.ticks_per_batch(), until)
            self._choose_painters()
            referee.post_mail(audience.inputs())
            while not field.over and field.time < batch_end and state.frame_buffer_used <= state.frame_buffer_full_at:
                referee.post_mail()
                late = referee.late.copy()
                if self._hosts.changes_rounds and self.is_full:
                    state.last_round = min(self._rounds - 1, self.round_num + _MOST_CHANGES)
                self._run_until(field.time + 1 if late or self._painters else batch_end)
                self._add_up_rounds()
                self._wait_for_late(late)
                self._show()
            audience.hand_over_frames()

    @property
    def is_full(self) -> bool:
        """No robot has been removed."""
        return len(self._referee.hosts) == len(self.contestants)

    def _add_up_rounds(self) -> None:
        state = self._loop_state
        for tanks in self._ended_rounds[: state.ended_count]:
            self.tally.add_round(list(tanks))
        state.ended_count = state.last_round = 0

    def end_round(self) -> None:
        """Add up the round, which may have been cut short, and let the robots finish."""
        field, referee = self.field, self._referee
        while referee.late:
            self._wait_for_late(referee.late.copy())
        referee.mail.clear()
        if not self._loop_state.has_ended:
            self._close_round()
        self._run_until(field.time)
        referee.mail.clear()
        referee.with_show.clear()
        for index, host in referee.hosts.items():
            referee.take_console(index)
            host.end_round()
        for index, contestant in self.contestants.items():
            if contestant.sampled_every:
                seat = self._seats[index]
                took = seat.timed_turns, seat.nanoseconds, seat.worst_nanoseconds, seat.worst_tick
                contestant.time_record.add_round(self.round_num + 1, *took)
        for spectator in self._audience.spectators:
            spectator.end_round([vars(score) for score in self.scores()])

    def _close_round(self) -> None:
        ticks.close_round(self._loop_state, self.field)
        self._add_up_rounds()
        final = self.scores(self.lineup.side_names) if self.round_num + 1 == self._rounds else None
        for index, host in self._referee.hosts.items():
            score = final and final[self.lineup.robots[index].side]
            host.post({"score": vars(score), "rank": rank_of(score, final)} if final and score else {})
        slow = "it took too long after the round had ended"
        self._call(self.contestants, mailbox.END_ROUND, self._allowances.round_start_or_end, slow)

    def scores(self, names: Sequence[str] = ()) -> list[Score]:
        """Of the rounds that have ended."""
        return self.tally.scores(names or self.info.sides)

    # For a caller that runs `ticks.advance` itself, where no robot runs beside the engine

    @property
    def loop_address(self) -> int:
        return ctypes.addressof(self._loop_state)

    @property
    def first_mailbox(self) -> int:
        return self._seats[min(self.contestants)].mailbox

    def stay_in_round(self) -> bool:
        """Keep the loop from starting another. Return whether the robots' latest turns began this one."""
        self._loop_state.last_round = 0
        return self.field.time == 0

    def give_turn(self, index: int) -> None:
        self._referee.calls[index]()

    def attend_listed(self) -> None:
        """When it has stopped for robots that have left something."""
        for index in self._listed[: self._loop_state.listed].tolist():
            self._referee.attend(index)
        self._referee.post_mail()

    def settle(self) -> None:
        """After `start_round`, and before `end_round`: take in what the robots did in their latest turns."""
        self._run_until(self.field.time)
        self._referee.post_mail()

    def _call(self, indexes: Iterable[int], call: int, allowance: float, if_late: str) -> list[int]:
        """Call robots between ticks, and return those that were there to be called."""
        for index in indexes:
            self._seats[index].roused = self._seats[index].state == WAITING
        self._loop_state.call = call
        called = self._listed[: self._call_roused()].tolist()
        self._referee.call(called, allowance, if_late=if_late)
        return called

    def _show(self) -> None:
        if wanted := self._referee.with_show.union(self._painters):
            self._referee.with_show.clear()
            for index in self._call(wanted, mailbox.SHOW, self._allowances.painting, "on_paint did not return"):
                self._referee.attend(index, after_show=True)

    def _wait_for_late(self, late: list[int]) -> None:
        if late:
            self._referee.wait(late, self._allowances.tick)
            self._run_until(self.field.time)

    def _run_until(self, tick: int) -> None:
        """It stops sooner, at the end of a tick, if there is mail to post, something to show, or a late robot."""
        advance, listed, referee = self._advance, self._listed, self._referee
        calls = referee.calls
        self._loop_state.pause_at = tick
        while True:
            while (count := advance()) > 0:
                for index in listed[:count]:
                    calls[index]()
            if count == ticks.PAUSED:
                return
            indexes = listed[: self._loop_state.listed].tolist()
            if count == ticks.ROBOTS_SLOW:
                closing = [index for index in indexes if self._seats[index].is_closing]
                referee.wait([index for index in indexes if index not in closing], self._allowances.tick)
                referee.wait(closing, self._allowances.round_start_or_end)
            else:
                for index in indexes:
                    referee.attend(index)
            if referee.mail or referee.with_show or referee.late:
                self._loop_state.pause_at, self._loop_state.last_round = self.field.time, 0


@contextmanager
def _blaming(robot: int) -> Iterator[None]:
    try:
        yield
    except RobotLoadError as error:
        error.robot = robot
        raise


def _spec(robot: Participant, start: Start) -> TankSpec:
    kind = robot.kind
    return TankSpec(robot.side, kind != "Robot", robot.is_leader, kind == "Droid", kind == "Sentry", start)
