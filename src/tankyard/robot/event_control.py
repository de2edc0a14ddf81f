"""An advanced robot's hold on its event loop."""

from typing import TypeVar

from tankyard.robot import events
from tankyard.robot.events import Condition, Event
from tankyard.robot.runtime.contexts import RobotContext
from tankyard.robot.runtime.event_loop import NO_HANDLER, CustomCondition

E = TypeVar("E", bound=Event)


class EventControl:
    _robot_context: RobotContext

    def on_custom_event(self, event: events.CustomEvent) -> None:
        """Called in each tick for each condition given to `add_custom_event` that holds."""

    def wait_for(self, condition: Condition) -> None:
        """Execute at least once, and until the condition holds: `self.wait_for(lambda: self.gun_heat == 0)`."""
        self._robot_context.loop.wait_for(_checked(condition))

    def add_custom_event(self, condition: Condition, priority: int = 80, name: str | None = None) -> None:
        """Have `on_custom_event` called in each tick in which `condition()` is true."""
        name = getattr(condition, "__name__", type(condition).__name__) if name is None else name
        self._robot_context.loop.conditions.append(CustomCondition(_checked(condition), name, self._in_range(priority)))
        self._robot_context.loop.review()

    def remove_custom_event(self, condition: Condition) -> None:
        """Stop testing a condition."""
        loop = self._robot_context.loop
        if added := next((added for added in loop.conditions if added.test == condition), None):
            loop.conditions.remove(added)
            loop.review()

    def set_interruptible(self, interruptible: bool) -> None:
        """In a handler: whether a new event of the same priority aborts it and is handled in its place."""
        loop = self._robot_context.loop
        if interruptible and loop.running != NO_HANDLER:
            loop.interruptible.add(loop.running)
        else:
            loop.interruptible.discard(loop.running)

    def get_event_priority(self, event_class: type[Event]) -> int:
        """The priority that events of a class, such as `HitWallEvent`, now get."""
        if event_class not in self._robot_context.loop.priorities:
            raise TypeError(
                f"{event_class!r} is not an event's class. Import one, such as HitWallEvent, from tankyard."
            )
        return self._robot_context.loop.priorities[event_class]

    def set_event_priority(self, event_class: type[Event], priority: int) -> None:
        """Give future events of a class a priority from 0 to 99. Higher ones go first, and break into lower ones."""
        self.get_event_priority(event_class)
        if event_class.is_critical:
            self._robot_context.link.warn(f"the priority of {event_class.__name__} is fixed.")
        elif event_class is events.CustomEvent:
            self._robot_context.link.warn("each condition has its own priority: give it to add_custom_event.")
        else:
            self._robot_context.loop.set_priority(event_class, self._in_range(priority))

    def _in_range(self, priority: int) -> int:
        if not 0 <= priority <= 99:
            self._robot_context.link.warn(f"priorities go from 0 to 99, so the nearest to {priority} was used.")
        return int(max(0, min(priority, 99)))

    def clear_all_events(self) -> None:
        """Drop the events that are waiting, but for the critical ones."""
        self._robot_context.loop.drop_events()

    @property
    def all_events(self) -> list[Event]:
        """The events that are waiting to be handled."""
        return self._queued(Event)

    def _queued(self, event_class: type[E]) -> list[E]:
        return [event for event in self._robot_context.loop.queue if isinstance(event, event_class)]

    @property
    def status_events(self) -> list[events.StatusEvent]:
        """The `StatusEvent`s in the queue."""
        return self._queued(events.StatusEvent)

    @property
    def scanned_robot_events(self) -> list[events.ScannedRobotEvent]:
        """The `ScannedRobotEvent`s in the queue."""
        return self._queued(events.ScannedRobotEvent)

    @property
    def hit_by_bullet_events(self) -> list[events.HitByBulletEvent]:
        """The `HitByBulletEvent`s in the queue."""
        return self._queued(events.HitByBulletEvent)

    @property
    def hit_wall_events(self) -> list[events.HitWallEvent]:
        """The `HitWallEvent`s in the queue."""
        return self._queued(events.HitWallEvent)

    @property
    def hit_robot_events(self) -> list[events.HitRobotEvent]:
        """The `HitRobotEvent`s in the queue."""
        return self._queued(events.HitRobotEvent)

    @property
    def bullet_hit_events(self) -> list[events.BulletHitEvent]:
        """The `BulletHitEvent`s in the queue."""
        return self._queued(events.BulletHitEvent)

    @property
    def bullet_hit_bullet_events(self) -> list[events.BulletHitBulletEvent]:
        """The `BulletHitBulletEvent`s in the queue."""
        return self._queued(events.BulletHitBulletEvent)

    @property
    def bullet_missed_events(self) -> list[events.BulletMissedEvent]:
        """The `BulletMissedEvent`s in the queue."""
        return self._queued(events.BulletMissedEvent)

    @property
    def robot_death_events(self) -> list[events.RobotDeathEvent]:
        """The `RobotDeathEvent`s in the queue."""
        return self._queued(events.RobotDeathEvent)


def _checked(condition: Condition) -> Condition:
    if not callable(condition):
        raise TypeError(f"A condition must be callable, not {condition!r}. Put `lambda:` in front of it.")
    return condition
