"""The event loop: it ends a robot's turn, takes in the next tick and calls the handlers."""

import functools
from collections.abc import Callable, Sequence
from ctypes import sizeof
from typing import Any, NamedTuple, NoReturn

from tankyard.engine import events as kinds
from tankyard.engine.events import SCANNED_ROBOT
from tankyard.layout import unpacker
from tankyard.protocol import event_order, mailbox, plain_data
from tankyard.protocol.mailbox import TICK
from tankyard.protocol.setup import Roster
from tankyard.robot import events
from tankyard.robot.bullet import Bullet
from tankyard.robot.events import EVENT_CLASSES, Condition, Event, ScannedRobotEvent, StatusEvent
from tankyard.robot.runtime import decoding
from tankyard.robot.runtime.link import Link
from tankyard.robot.runtime.unwinding import Unwinder
from tankyard.robot.score import Score

NO_HANDLER = -1000  # the running priority outside any handler
STATUS_PRIORITY = StatusEvent.default_priority

_EVENT_SIZE = sizeof(kinds.Event)
SCAN_FIELDS = "kind other bearing distance heading velocity energy x y".split()
unpack_scan = unpacker(kinds.Event, SCAN_FIELDS)
QUICK_METHODS = "_take_in_turn _read_event _ask_to_sleep _has_remainder".split()
"""Those that are also made into machine code. Each changes nothing until it is sure not to need Python."""
_unpack_status = unpacker(mailbox.Mailbox, events.RobotStatus.__match_args__[:-1])  # all but `num_rounds`
_new = object.__new__
_DEFAULT_PRIORITIES = {kind: kind.default_priority for kind in EVENT_CLASSES.values()}
_CLASS_OF_KIND = {kind: event_class for kind, (event_class, _) in decoding.KINDS.items()}
_KIND_OF_CLASS = {event_class: kind for kind, event_class in _CLASS_OF_KIND.items()}


def _packed(priorities: dict[type[Event], int]) -> int:
    return sum(priorities[each] << event_order.PRIORITY_BITS * kind for kind, each in _CLASS_OF_KIND.items())


_PACKED_DEFAULTS = _packed(_DEFAULT_PRIORITIES)


class HandlerInterrupted(BaseException):
    """Aborts an interruptible handler."""


class CustomCondition(NamedTuple):
    test: Condition
    name: str
    priority: int


class EventLoop:
    """One robot's loop for one round."""

    # Without slots, an object with this many attributes gets a dict of its own, which slows every turn.
    __slots__ = (
        "_events",
        "_memory",
        "awaited",
        "box",
        "bullets",
        "conditions",
        "dying",
        "end_turn",
        "forbidden_in",
        "guarded",
        "handled_kinds",
        "handlers",
        "interruptible",
        "is_plain",
        "last_taken",
        "link",
        "names",
        "over",
        "priorities",
        "queue",
        "restless",
        "roster",
        "running",
        "scan_priority",
        "sentries",
        "show",
        "status_leads",
        "time",
        "told_dead",
        "told_decided",
        "unwinder",
    )  # fmt: skip

    def __init__(self, link: Link, show: Callable[[], None]) -> None:
        self.link = link
        self.box = link.box
        self.end_turn = link.end_turn
        self._memory, self._events = link.memory, link.events
        self.show = show
        self.time = 0
        self.set_roster(Roster())
        self.bullets: dict[int, Bullet] = {}  # by slot
        self.handlers: dict[type[Event], Callable[[Any], object]] = {}
        self.handled_kinds = 0
        self.priorities = _DEFAULT_PRIORITIES  # replaced, and never changed
        self.box.priorities, self.scan_priority = _PACKED_DEFAULTS, ScannedRobotEvent.default_priority
        self.status_leads = True  # no other class of event has its priority, and that has not been lowered
        self.queue: list[Event] = []
        self.running = NO_HANDLER
        self.interruptible: set[int] = set()
        self.last_taken: Event | None = None
        self.conditions: list[CustomCondition] = []
        self.awaited: Condition | None = None
        self.is_plain = False  # a plain `Robot` has fire assist, and cannot look at its queue
        self.restless = False  # it must see every tick and its status event
        self.guarded = False  # something must be checked before its turn ends
        self.forbidden_in = ""  # the place, such as a condition, where it is now and cannot block
        self.over = False  # its next blocking call ends it
        self.dying = False  # from the start of its last tick until its conditions have been tested once more
        self.unwinder = Unwinder(link)
        self.told_decided = self.told_dead = False

    def set_roster(self, roster: Roster) -> None:
        self.roster, self.names, self.sentries = roster, roster.names, roster.sentries

    def set_handlers(self, handlers: dict[type[Event], Callable[[Any], object]]) -> None:
        self.handlers = handlers
        self.handled_kinds = sum(1 << kind for kind, event_class in _CLASS_OF_KIND.items() if event_class in handlers)
        self.review()

    def set_priority(self, event_class: type[Event], priority: int) -> None:
        self.priorities = priorities = self.priorities | {event_class: priority}
        self.box.priorities, self.scan_priority = _packed(priorities), priorities[ScannedRobotEvent]
        self.status_leads = [each for each in priorities if priorities[each] == STATUS_PRIORITY] == [StatusEvent]
        self.review()

    def review(self) -> None:
        """Call this after changing conditions, or what `guarded` stands for."""
        self.restless = StatusEvent in self.handlers or bool(self.conditions) or not self.status_leads
        self.guarded = self.over or self.awaited is not None or bool(self.forbidden_in)

    def execute(self) -> None:
        """End the turn, wait for the next tick, and handle its events."""
        if self.guarded:
            self._before_ending_turn()
        end_turn = self.end_turn
        end_turn()
        if (event := self._take_in_turn()) is not None:
            self._handle(event, self.handlers.get(type(event)))
        if self.queue:
            self.run_handlers()

    def _take_in_turn(self) -> Event | None:
        """The tick's only event, if it can go straight to its handler. Otherwise they are queued."""
        box = self.box
        if box.call or self.restless or self.queue or self.running >= STATUS_PRIORITY:
            self._take_in_everything()
        elif count := box.event_count:  # a status event would be handled by nobody and hold up nothing, so none is made
            if count == 1 and self.running == NO_HANDLER:
                return self._read_event(0)
            self.time = box.time
            self._queue_engine_events(count)
            if not box.in_order:
                self.queue.sort(key=_in_order)
        return None

    def execute_until(self, done: int) -> None:
        """Execute at least once and until a remainder is 0, sleeping through ticks in which nothing would happen."""
        while True:
            self._ask_to_sleep(done)
            self.execute()
            if not self._has_remainder(done):
                return

    def _ask_to_sleep(self, done: int) -> None:
        if not (self.restless or self.guarded or self.queue or self.running >= STATUS_PRIORITY):
            box, is_free = self.box, self.running == NO_HANDLER and not self.interruptible
            box.wake_on, box.wake_when = self.handled_kinds if is_free else -1, done

    def _has_remainder(self, done: int) -> bool:
        box = self.box
        if done == mailbox.MOVE_DONE:
            return box.distance_remaining != 0
        if done == mailbox.TURN_DONE:
            return box.turn_remaining_radians != 0
        if done == mailbox.GUN_TURN_DONE:
            return box.gun_turn_remaining_radians != 0
        return box.radar_turn_remaining_radians != 0 if done == mailbox.RADAR_TURN_DONE else box.alive

    def wait_for(self, condition: Condition) -> None:
        self.awaited, self.guarded = condition, True
        self.execute()
        while not condition():
            self.execute()
        self.awaited = None
        self.review()

    def scan(self) -> None:
        """Order a scan and execute. Within a scan's handler, a new scan starts that handler again."""
        running, marks = self.running, self.interruptible
        rescanning, was_marked = running == self.scan_priority, running in marks
        if rescanning:
            marks.add(running)
        self.box.scan_ordered = True
        self.execute()
        if rescanning:
            (marks.add if was_marked else marks.discard)(running)

    def _before_ending_turn(self) -> None:
        if self.forbidden_in:
            raise RuntimeError(f"A robot cannot make a call that takes time in {self.forbidden_in}.")
        if self.over:
            self._unwind()
        if self.awaited is not None and self.awaited():
            self.awaited, self.box.scan_ordered = None, True
            self.review()

    def _unwind(self) -> NoReturn:
        self.over = self.guarded = True
        self.unwinder.unwind()

    def _take_in_everything(self) -> None:
        box = self.box
        while box.call == mailbox.SHOW:
            self.show()
            self.end_turn()
        if box.call >= mailbox.END_ROUND:
            self._unwind()
        if not box.alive:
            self.dying = self.over = self.guarded = True
        self.take_in_tick()

    def handle_last_events(self) -> None:
        """Work off this call's events, for a robot that can no longer act."""
        if self.dying:  # the tick has been taken in already
            self.drop_events()
            self._test_conditions()
            self.queue.sort(key=_in_order)
            self.dying = False
        else:
            self.take_in_tick()
        while self.queue:
            self.unwinder.play_out(self.run_handlers)

    def drop_events(self) -> None:
        """All but the critical ones."""
        self.queue[:] = [event for event in self.queue if event.is_critical]

    def take_in_tick(self) -> None:
        """Queue all that has come, drop what is stale, test the conditions and sort."""
        box, queue = self.box, self.queue
        self.time, call = box.time, box.call
        in_order = call == TICK and len(queue) < 2 and box.in_order and self.status_leads
        if not self.told_dead and call != mailbox.END_ROUND:
            if self.restless or not self.is_plain:
                self.add(StatusEvent(events.RobotStatus(*_unpack_status(self._memory, 0), self.roster.rounds)))  # type: ignore[call-arg]
            self._queue_engine_events(box.event_count)
        if call != TICK:
            self._queue_news()
        stale = self.time - 2
        if queue and queue[0].time <= stale:  # the oldest is first
            queue[:] = [event for event in queue if event.time > stale or event.is_critical]
        if self.conditions and (self.dying or not self.over) and self._test_conditions():
            in_order = False
        if not in_order and len(queue) > 1:
            queue.sort(key=_in_order)

    def add(self, event: Event) -> None:
        event.time, event.priority = self.time, self.priorities[type(event)]
        self.queue.append(event)

    def _queue_engine_events(self, count: int) -> None:
        offset = 0
        while count:
            if (event := self._read_event(offset)) is not None:
                self.queue.append(event)
            offset += _EVENT_SIZE
            count -= 1

    def _read_event(self, offset: int) -> Event | None:
        """None for one that would leave the queue at once, and that nobody could see."""
        # Nearly every event is a scan, so each is first read as one, by the quickest means.
        kind, other, bearing, distance, heading, velocity, energy, x, y = unpack_scan(self._events, offset)
        if kind == SCANNED_ROBOT:
            scan = _new(ScannedRobotEvent)
            scan.bearing_radians, scan.distance, scan.heading_radians = bearing, distance, heading
            scan.velocity, scan.energy = velocity, energy
            scan.x, scan.y = x, y
            scan.name, scan.is_sentry_robot = self.names[other], self.sentries[other]
            scan.time, scan.priority = self.box.time, self.scan_priority
            return scan
        is_next = not (self.queue or self.restless or self.box.call) and self.box.in_order
        if is_next and self.running == NO_HANDLER and not (self.interruptible or self.handled_kinds >> kind & 1):
            return None
        event = decoding.KINDS[kind][1](kinds.Event.from_buffer_copy(self._events, offset), self)
        event.time, event.priority = self.box.time, self.priorities[type(event)]
        return event

    def own_bullet(self, slot: int) -> Bullet:
        return self.bullets[slot]

    def _queue_news(self) -> None:
        box, news = self.box, self.link.read_inbox()
        if not self.told_dead:
            for missed in range(box.time - box.missed_ticks, box.time):
                self.add(events.SkippedTurnEvent(missed))
        if box.alive:
            self._queue_messages(news.get("messages", ()))
            for action in news.get("inputs", ()):
                event_class: Any = EVENT_CLASSES[f"on_{action['kind']}"]
                self.add(event_class(*(action[name] for name in event_class.__match_args__)))
        elif not self.told_dead:
            self.told_dead = True
            self.add(events.DeathEvent())
        if box.decided_at and not self.told_decided:
            self.told_decided = True
            self.add(events.RoundEndedEvent(box.round_num, box.decided_at, box.earlier_ticks + box.decided_at))
            if box.won:
                self.add(events.WinEvent())
        if "score" in news:
            self.add(events.BattleEndedEvent(Score(**news["score"]), news["rank"]))

    def _queue_messages(self, messages: Sequence[tuple[int, str]]) -> None:
        """They were posted before the tick, so those of a sender that has just died are dropped here."""
        dead = {event.name for event in self.queue if isinstance(event, events.RobotDeathEvent)}
        for sender, text in messages:
            if self.roster.names[sender] not in dead:
                self.add(events.MessageEvent(self.roster.names[sender], plain_data.decode(text)))

    def _test_conditions(self) -> bool:
        """Queue an event for each that holds, and return whether any does."""
        self.forbidden_in, self.guarded, held = "a condition", True, False
        for condition in tuple(self.conditions):
            try:
                if condition.test():
                    self.add(events.CustomEvent(condition.test, condition.name))
                    self.queue[-1].priority, held = condition.priority, True
            except Exception as error:
                self.link.report(error)
        self.forbidden_in = ""
        self.guarded = self.over or self.awaited is not None
        return held

    def run_handlers(self) -> None:
        queue, outer = self.queue, self.running
        while queue:
            event = queue[0]
            priority = event.priority
            if priority <= outer:
                if priority == outer and priority in self.interruptible:
                    self.interruptible.remove(priority)
                    raise HandlerInterrupted
                return
            del queue[0]
            is_fresh = event.time > self.time - 2 or event.is_critical
            self._handle(event, self.handlers.get(type(event)) if is_fresh else None)

    def _handle(self, event: Event, handler: Callable[[Any], object] | None) -> None:
        outer = self.running
        self.last_taken = event
        self.running = priority = event.priority
        try:
            if handler is not None:
                handler(event)
            if self.interruptible:
                self.interruptible.discard(priority)
        except HandlerInterrupted:
            pass
        except Exception as error:
            self.link.report(error)
        finally:
            self.running = outer


def _in_order(event: Event) -> Any:
    distance, at_fault = getattr(event, "distance", 0.0), getattr(event, "is_my_fault", False)
    return _comparable((event.time, event.priority, _KIND_OF_CLASS.get(type(event), -1), distance, at_fault))


_comparable = functools.cmp_to_key(event_order.compare)
