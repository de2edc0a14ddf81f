"""A field with its robots seated, played round by round or tick by tick."""

import ctypes
import functools
import math
import operator
from collections.abc import Container, Iterable, Sequence
from contextlib import ExitStack
from typing import Any, Self

from tankyard.battle import tick_loop
from tankyard.battle.audience import Audience
from tankyard.battle.contestant import Contestant, load
from tankyard.battle.referee import Referee
from tankyard.battle.results import PLACES, POINTS, rank_of
from tankyard.compiling import native
from tankyard.engine.battlefield import derive_seed, new_field
from tankyard.engine.state import tanks
from tankyard.entrants.names import unique_names
from tankyard.entrants.sides import Member, Side
from tankyard.errors import RobotLoadError, SettingError
from tankyard.hosting.launching import allowances_of, warm_up
from tankyard.hosting.source import RobotSource
from tankyard.hosting.timekeeping import Allowances
from tankyard.protocol import mailbox
from tankyard.protocol.handover_compiled import new_relay
from tankyard.replay.spectator import BattleInfo, Participant, Spectator
from tankyard.robot.score import Score
from tankyard.settings import NO_ROOM, Hosting, Rules, Start, TankSpec

DRIVEN_FROM_OUTSIDE = RobotSource()
"""The source of a tank that has no robot: the caller writes its orders into `tanks(arena.field)` between ticks."""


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
    ) -> None:
        """`sides` come from `expand`. If a robot's process is killed, it forfeits only if it is in `killed_before`."""
        self._rules, self._rounds = rules, rounds
        self.round_num, self.ticks = -1, 0
        self._painters: list[int] = []
        self._tallies: list[dict[str, Any]] = [dict.fromkeys(POINTS, 0.0) | dict.fromkeys(PLACES, 0) for _ in sides]
        members = [(number, member) for number, side in enumerate(sides) for member in side.members]
        with ExitStack() as cleanup:
            from_files = any(member.source.path for _, member in members)
            if from_files:
                warm_up(hosting)
            self._make_loop_state(len(members), may_wait=from_files and hosting.isolation == "sandbox")
            self.contestants: dict[int, Contestant] = {}
            for index, (number, member) in enumerate(members):
                if member.source is not DRIVEN_FROM_OUTSIDE:
                    team_size = len(sides[number].members)
                    contestant = Contestant(member, hosting, rules, derive_seed(seed, index), len(members), team_size)
                    contestant.excuse = None if index in killed_before else index
                    cleanup.callback(contestant.close)
                    self.contestants[index] = contestant
            if faults := [fault for fault in load(list(self.contestants.values())) if fault]:
                raise RobotLoadError("\n\n".join(dict.fromkeys(faults)))
            self.info = self._introduce(sides, members, seed)
            specs = [_spec(robot, starts[index] if starts else None) for index, robot in enumerate(self.info.robots)]
            self.field = new_field(rules, specs, seed, shuffle=shuffle)
            self._loop_state.field = ctypes.addressof(self.field)
            self._seats = list(tick_loop.seats(self._loop_state, self.field))
            self._audience = Audience(spectators, self._loop_state, self.field.size)
            self._referee = Referee(self.field, self._seats, self.contestants, self._audience)
            processes = sum(bool(contestant.stopwatch) for contestant in self.contestants.values())
            self._allowances = allowances_of(hosting) if processes else Allowances(math.inf)
            self._relay = new_relay(self._allowances.poll, processes)
            self._loop_state.relay = ctypes.addressof(self._relay)
            for spectator in spectators:
                spectator.start_battle(self.info)
            self._cleanup = cleanup.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        for seat in self._seats:
            seat.state = tick_loop.EMPTY  # their mailboxes are about to go
        self._cleanup.close()

    def _make_loop_state(self, count: int, *, may_wait: bool) -> None:
        list_at = tick_loop.STATE_SIZE + count * tick_loop.SEAT_SIZE
        memory = bytearray(list_at + count * ctypes.sizeof(ctypes.c_int64))
        self._loop_state = tick_loop.LoopState.from_buffer(memory)
        self._listed = memoryview(memory)[list_at:].cast("q")
        self._begin_round, self._advance, self._call_roused = (
            native.bind(kernel, ctypes.addressof(self._loop_state), release_gil=may_wait)
            for kernel in (tick_loop.begin_round, tick_loop.advance, tick_loop.call_roused)
        )

    def _introduce(self, sides: Sequence[Side], members: list[tuple[int, Member]], seed: int) -> BattleInfo:
        hosted = self.contestants
        given = [
            hosted[index].name if index in hosted else each.name or "Agent" for index, (_, each) in enumerate(members)
        ]
        robots: list[Participant] = []
        for index, ((number, _), name) in enumerate(zip(members, unique_names(given), strict=True)):
            is_leader = sides[number].is_team and (not robots or robots[-1].side != number)
            if contestant := hosted.get(index):
                contestant.name, what = name, contestant.description
                robots.append(Participant(name, number, what.robot_kind, is_leader, what.paints, what.takes_input))
            else:
                robots.append(Participant(name, number, "AdvancedRobot", is_leader))
        lone_names = {robot.side: robot.name for robot in robots}
        names = [side.team_name or lone_names[number] for number, side in enumerate(sides)]
        return BattleInfo(self._rules, seed, self._rounds, unique_names(names), robots)

    def _roster(self, own: int) -> dict[str, object]:
        robots = self.info.robots
        team = [index for index, robot in enumerate(robots) if robot.side == robots[own].side]
        hidden = self._rules.hide_names
        return {
            "own": own,
            "names": [
                f"#{index + 1}" if hidden and index not in team else each.name for index, each in enumerate(robots)
            ],
            "teammates": [index for index in team if index != own],
            "sentries": [robot.kind == "Sentry" for robot in robots],
            "rounds": self._rounds,
        }

    def start_round(self) -> None:
        """Place the tanks, and run each robot up to its first blocking call."""
        referee = self._referee
        self.round_num = referee.round_num = self.round_num + 1
        self.field.time = 0
        for spectator in self._audience.spectators:
            spectator.start_round(self.round_num)
        stopped = {index: contestant for index, contestant in self.contestants.items() if not contestant.host}
        faults = {index: fault for index, fault in zip(stopped, load(list(stopped.values())), strict=True) if fault}
        for index, contestant in self.contestants.items():
            if (host := contestant.host) and index not in faults:
                if contestant.is_fresh:
                    contestant.is_fresh = False
                    referee.seat(index)
                    referee.take_console(index)
                    host.write_inbox({"roster": self._roster(index)})
                host.box.round_num, host.box.console_size, host.console_read = self.round_num, 0, 0
            if contestant.stopwatch:
                contestant.stopwatch.slept_in_round = 0.0
        self._choose_painters()
        if (count := self._begin_round()) < 0:
            raise SettingError(NO_ROOM)
        for index, fault in faults.items():
            self.contestants[index].dismiss()
            referee.remove_tank(index, f"it could not be started again: {fault}")
        referee.call(self._listed[:count].tolist(), self._allowances.round_start_or_end)
        self._run_until(0)
        self._show()
        self._audience.hand_over_frames()

    def _choose_painters(self) -> None:
        wanted = self._audience.painters()
        self._painters = []
        for index, contestant in self.contestants.items() if self._audience.spectators else ():
            if contestant.host:
                contestant.host.box.painting = index in wanted
                self._painters += [index] * (index in wanted and contestant.description.paints)

    def play(self, until: int = 2**62) -> None:
        """Play on until that tick, or until the round is over."""
        field, state, referee, audience = self.field, self._loop_state, self._referee, self._audience
        while not field.over and field.time < until:
            batch_end = min(field.time + audience.ticks_per_batch(), until)
            self._choose_painters()
            referee.post_mail(audience.inputs())
            while not field.over and field.time < batch_end and state.frame_buffer_used <= state.frame_buffer_full_at:
                referee.post_mail()
                late = referee.late.copy()
                self._run_until(field.time + 1 if late or self._painters else batch_end)
                self._wait_for_late(late)
                self._show()
            audience.hand_over_frames()

    def end_round(self) -> None:
        """Add up the round, which may have been cut short, and let the robots finish."""
        field, referee = self.field, self._referee
        while referee.late:
            self._wait_for_late(referee.late.copy())
        referee.mail.clear()
        self.ticks = self._loop_state.earlier_ticks = self.ticks + (field.decided_at or field.time)
        for tank in tanks(field):
            tally = self._tallies[tank.side]
            for part in tally:
                tally[part] += getattr(tank, part)
        final = self.scores() if self.round_num + 1 == self._rounds else None
        for index, contestant in self.contestants.items():
            if contestant.host:
                contestant.host.box.inbox_size = 0
                if final:
                    score = final[self.info.robots[index].side]
                    contestant.host.write_inbox({"score": vars(score), "rank": rank_of(score, final)})
        slow = "it took too long after the round had ended"
        self._call(self.contestants, mailbox.END_ROUND, self._allowances.round_start_or_end, slow)
        self._run_until(field.time)
        referee.mail.clear()
        referee.with_show.clear()
        for index, contestant in self.contestants.items():
            referee.take_console(index)
            if contestant.stopwatch:
                contestant.stopwatch.host.workspace.journal.forget_written()
        for spectator in self._audience.spectators:
            spectator.end_round([vars(score) for score in self.scores()])

    def scores(self) -> list[Score]:
        """Of the rounds that have ended. A total avoids `sum`, whose last bit depends on Python's version."""
        return [
            Score(name, functools.reduce(operator.add, (tally[part] for part in POINTS)), **tally)
            for name, tally in zip(self.info.sides, self._tallies, strict=True)
        ]

    def _call(self, indexes: Iterable[int], call: int, allowance: float, if_late: str) -> list[int]:
        """Call robots between ticks, and return those that were there to be called."""
        for index in indexes:
            self._seats[index].roused = self._seats[index].state == tick_loop.WAITING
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
            if not count:
                return
            indexes = listed[:-count].tolist()
            if self._seats[indexes[0]].state == tick_loop.CALLED:
                closing = [index for index in indexes if self._seats[index].is_closing]
                referee.wait([index for index in indexes if index not in closing], self._allowances.tick)
                if closing:
                    referee.wait(closing, self._allowances.round_start_or_end)
            else:
                for index in indexes:
                    referee.attend(index)
            if referee.mail or referee.with_show or referee.late:
                self._loop_state.pause_at = self.field.time


def _spec(robot: Participant, start: Start) -> TankSpec:
    kind = robot.kind
    return TankSpec(robot.side, kind != "Robot", robot.is_leader, kind == "Droid", kind == "Sentry", start)
