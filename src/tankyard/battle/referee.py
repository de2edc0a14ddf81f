"""Calling robots and dealing with what comes back: their lateness, their forfeits, their mail and their consoles."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tankyard.battle.audience import Audience
from tankyard.battle.contestant import Contestant
from tankyard.battle.loop.seats import (
    ANSWERED,
    EMPTY,
    LATE,
    WAITING,
    LoopState,
    seats,
)
from tankyard.battle.results import RemovalKind
from tankyard.engine.state import Field, tanks
from tankyard.errors import WARNING
from tankyard.hosting.host import Host
from tankyard.hosting.timekeeping import MAX_MISSED_TICKS, Outcome, wait_for_all
from tankyard.protocol import limits, outbox

_MOST_FAULTS_SHOWN = 50  # of one robot in a round


class Referee:
    def __init__(
        self, state: LoopState, field: Field, contestants: Mapping[int, Contestant], audience: Audience
    ) -> None:
        self._state, self._field, self._contestants, self._audience = state, field, contestants, audience
        self._seats = list(seats(state, field))
        self.hosts: dict[int, Host] = {}
        """Of the robots that are seated."""
        self._faults_shown: Counter[tuple[int, int]] = Counter()  # by round and robot
        self.late: list[int] = []
        self.with_show: set[int] = set()
        self.mail: dict[int, list[tuple[int, str]]] = defaultdict(list)
        self.calls: list[Callable[[], object]] = [_nothing] * field.tank_count
        """For each tank, what calls its robot."""

    def seat(self, index: int, host: Host) -> None:
        """Connect a newly loaded robot to its tank."""
        self.hosts[index], seat = host, self._seats[index]
        for name, value in host.connection._asdict().items():
            setattr(seat, name, value)
        seat.state, self.calls[index] = WAITING, host.call
        seat.console_read, seat.sampled_every = host.console_read, self._contestants[index].sampled_every
        self.take_console(index)

    def call(self, indexes: Sequence[int], allowance: float, *, if_late: str = "") -> None:
        """Call these robots and wait for them. With `if_late`, lateness is a forfeit for that reason."""
        for index in sorted(indexes, key=lambda index: not self._seats[index].runs_beside):  # first, so as to overlap
            self.calls[index]()
        self.wait(indexes, allowance, if_late=if_late)

    def wait(self, indexes: Sequence[int], allowance: float, *, if_late: str = "") -> None:
        """Wait for robots, each within its allowance."""
        watches = [self.hosts[index].stopwatch for index in indexes]
        for index, outcome in zip(indexes, wait_for_all(watches, allowance), strict=True):
            seat = self._seats[index]
            if seat.state == LATE:
                self.late.remove(index)
            if seat.state != WAITING:  # as it stays while it paints
                seat.state = ANSWERED
            if outcome is Outcome.LATE and not if_late:
                seat.missed_ticks += 1
                self._contestants[index].missed_ticks += 1
                if seat.missed_ticks <= MAX_MISSED_TICKS:
                    seat.state = LATE
                    self.late.append(index)
                    continue
                if seat.posted_tick:  # it will never say how long this turn took
                    seat.worst_nanoseconds, seat.worst_tick = int(1e9 * allowance) * seat.missed_ticks, seat.posted_tick
            if outcome is not Outcome.ANSWERED:
                self.forfeit(index, outcome, if_late)

    def forfeit(self, index: int, outcome: Outcome, if_late: str = "") -> None:
        """End a robot that cannot go on. It starts afresh in the next round."""
        self.take_console(index)
        self._seats[index].state, self.calls[index] = EMPTY, _nothing
        self.with_show.discard(index)
        del self.hosts[index]
        self._state.last_round = 0  # only Python can start it again
        self.remove_tank(index, *self._contestants[index].stop(outcome, if_late)[:2])

    def remove_tank(self, index: int, kind: RemovalKind, reason: str) -> None:
        tank, contestant = tanks(self._field)[index], self._contestants[index]
        loses_round = tank.alive and not self._field.decided_at
        tank.removed = tank.alive
        contestant.forfeits += loses_round
        contestant.removals.append((self._state.round_num + 1, kind))
        verdict = "Removed from the round" if loses_round else "Stopped"
        if contestant.note_error(error := f"{verdict}: {reason}."):
            contestant.reasons[error] = reason
        self._fault(
            index, f"tankyard: {verdict} (round {self._state.round_num + 1}, tick {self._field.time}): {reason}."
        )

    def attend(self, index: int, *, after_show: bool = False) -> None:
        """Take what a robot has left in its mailbox."""
        contestant = self._contestants[index]
        if not (host := self.hosts.get(index)):
            return
        self.take_console(index)
        left = host.take_outbox()
        for item in left or ():
            if isinstance(item, outbox.Error):
                text = contestant.tidy(item.text).rstrip()
                contestant.failures += not text.startswith(WARNING)
                self._fault(index, text, is_new=not item.again and contestant.note_error(text))
            elif isinstance(item, outbox.Saves):  # as the loop may go on to the next round without Python
                host.end_round()
            elif isinstance(item, outbox.Profile):
                contestant.take_profile(item)
            elif isinstance(item, outbox.DisplayMessage):
                self._show(index, item)
        if left is None or host.resigned or not (after_show or self._take_messages(index, left)):
            self.forfeit(index, Outcome.ANSWERED)
        elif self._audience.spectators and host.has_show and not after_show:
            self.with_show.add(index)

    def take_console(self, index: int) -> None:
        if host := self.hosts.get(index):
            host.console_read = self._seats[index].console_read  # which goes back to 0 with each round
            if text := host.take_console():
                self._seats[index].console_read = host.console_read
                self._print(index, text)

    def _fault(self, index: int, text: str, *, is_new: bool = True) -> None:
        """The console has an error once in a battle, and spectators once in each round."""
        if is_new:
            self._print(index, self._contestants[index].console.as_own_line(text))
        if self._audience.spectators and self._faults_shown[self._state.round_num, index] < _MOST_FAULTS_SHOWN:
            self._faults_shown[self._state.round_num, index] += 1
            self._audience.note(self._field.time, index, "error", text)

    def _print(self, index: int, text: str) -> None:
        self._contestants[index].console.add(text)
        self._audience.note(self._field.time, index, "console", text)

    def _show(self, index: int, show: outbox.DisplayMessage) -> None:
        if show.console:
            self._print(index, show.console)
        for kind in "colors", "debug", "drawing":
            if value := getattr(show, kind):
                self._audience.note(self._field.time, index, kind, value)

    def _take_messages(self, sender: int, left: Sequence[outbox.Item]) -> bool:
        """Return whether the sender kept within the limits."""
        messages = [item for item in left if isinstance(item, outbox.Message)]
        if not messages:
            return True
        size = sum(len(message.text.encode()) for message in messages)
        if len(messages) > limits.MESSAGES_PER_TICK or size > limits.MESSAGE_BYTES_PER_TICK:
            return False
        everyone = tanks(self._field)
        team = [tank.index for tank in everyone if tank.side == everyone[sender].side and tank.alive]
        for message in messages if sender in team else ():
            for recipient in team:
                if recipient == message.to or (message.to is None and recipient != sender):
                    self.mail[recipient].append((sender, message.text))
        return True

    def post_mail(self, inputs: Sequence[dict[str, Any]] = ()) -> None:
        """Put messages, keys and mouse in the inboxes, to be read in the next tick."""
        if not (self.mail or inputs):
            return
        listeners = (
            [index for index, each in self._contestants.items() if each.description.takes_input] if inputs else []
        )
        for index in {*self.mail, *listeners}:
            seat = self._seats[index]
            if seat.state == WAITING:
                self.hosts[index].post(
                    {"messages": self.mail.get(index, []), "inputs": inputs if index in listeners else []}
                )
                seat.has_mail = True
        self.mail.clear()


def _nothing() -> None:
    pass
