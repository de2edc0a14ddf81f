"""Python's event loop, as Turns.java borrows it for ordinary ticks and hands it back, even in the middle of one."""

from ctypes import sizeof
from typing import Any

from tankyard.engine.events import Event
from tankyard.hosting.runtimes.java.protocol_numbers import Progress
from tankyard.robot.events import CustomEvent, StatusEvent
from tankyard.robot.runtime.event_loop import NO_HANDLER, EventLoop, _in_order


class SharedLoop:
    """Call `lend` before Java goes on with the robot's code, and `take_back` once for each time that it hands over."""

    turns: Any

    def __init__(self) -> None:
        self.progress = Progress()

    def lend(self, loop: EventLoop) -> None:
        self.progress.is_idle, self.progress.handled_kinds = is_idle(loop), loop.handled_kinds

    def take_back(self, loop: EventLoop) -> None:
        """Leave the loop as it would be if it had played the tick thus far."""
        progress = self.progress
        if progress.interruptible != NO_HANDLER:
            loop.interruptible.add(progress.interruptible)
        if progress.in_condition:
            loop.forbidden_in, loop.guarded = "a condition", True
        if not progress.has_tick:
            return
        loop.time = loop.box.time
        if progress.has_status:
            loop.add(StatusEvent(self.turns.handedStatus()))
        if loop.is_plain and progress.taken:  # for fire assist
            loop.last_taken = _posted(loop, progress.taken - 1)
        for place in range(progress.taken, progress.count):
            if event := _posted(loop, place):
                loop.queue.append(event)
        for place in range(progress.held):
            queue_custom_event(loop, self.turns.handedCustomEvent(place), self.turns.handedPriority(place))
        if progress.held and not progress.in_condition:
            loop.queue.sort(key=_in_order)

    def test_conditions(self, loop: EventLoop) -> bool:
        """Java keeps the conditions. To the loop they are this one, which never holds, but queues those that do."""
        if self.turns.testConditions() and loop.box.in_order:  # otherwise the loop is yet to sort
            loop.queue.sort(key=_in_order)
        return False


def _posted(loop: EventLoop, place: int) -> Any:
    return loop._read_event(place * sizeof(Event))


def is_idle(loop: EventLoop) -> bool:
    """Whether all that it would do with an ordinary tick is to test the conditions and call the handlers in turn."""
    return loop.status_leads and not (loop.queue or loop.guarded or loop.interruptible)


def take_in_call(loop: EventLoop) -> None:
    """The rest of `execute`, for a turn that Java has ended."""
    loop._take_in_everything()
    loop.run_handlers()


def queue_custom_event(loop: EventLoop, java_event: Any, priority: int) -> None:
    loop.queue.append(CustomEvent(java_event, "", time=loop.time, priority=int(priority)))


def finish_tick(loop: EventLoop) -> None:
    """After Java has tested the conditions, and handed the tick over meanwhile."""
    loop.forbidden_in = ""
    loop.review()
    loop.queue.sort(key=_in_order)
    loop.run_handlers()
