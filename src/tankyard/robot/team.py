"""Robots that fight together."""

from tankyard.robot.advanced import AdvancedRobot
from tankyard.robot.events import MessageEvent


class TeamRobot(AdvancedRobot):
    """A robot that knows its teammates and can send them messages.

    A team's first member is its leader: it has 100 more energy, and its death costs each of the others 30.
    """

    def on_message_received(self, event: MessageEvent) -> None:
        """Called in the tick after a teammate sent you a message."""

    @property
    def teammates(self) -> list[str]:
        """The names of the rest of your team, dead or alive."""
        roster = self._robot_context.battle.roster
        return [roster.names[index] for index in roster.teammates]

    def is_teammate(self, name: str) -> bool:
        """Whether the robot of this name is on your side."""
        return name == self.name or name in self.teammates

    def broadcast_message(self, message: object) -> None:
        """Send plain data (numbers, text, lists, tuples, sets, dicts) of up to 32 KiB to all your teammates."""
        self._robot_context.send_message(None, message)

    def send_message(self, name: str, message: object) -> None:
        """Send plain data of up to 32 KiB to one teammate."""
        if not self.is_teammate(name):
            raise ValueError(f"{name!r} is not on your team. Your teammates are {self.teammates}.")
        self._robot_context.send_message(self._robot_context.battle.roster.names.index(name), message)

    @property
    def message_events(self) -> list[MessageEvent]:
        """The `MessageEvent`s in the queue."""
        return self._queued(MessageEvent)


class Droid(TeamRobot):
    """A team robot with 20 more energy and no radar. Its teammates must tell it where to shoot."""
