"""What compiled code sees behind a robot, in place of its `RobotContext`."""

from collections.abc import Callable, Sequence
from ctypes import addressof, sizeof

from tankyard.compiling.objects.dialect import object_at
from tankyard.compiling.objects.program import CallState
from tankyard.hosting.runtimes.compiled.twister import Twister
from tankyard.protocol.mailbox import END_ROUND, SHOTS_AT, Mailbox, Shot
from tankyard.robot.bullet import Bullet
from tankyard.robot.graphics import PendingDisplay
from tankyard.robot.runtime.contexts import BattleContext, RobotContext, order_shot
from tankyard.robot.runtime.link import Link

_SHOT_SIZE = sizeof(Shot)


class CompiledContext:
    box: Mailbox
    state: CallState
    link: Link
    show: PendingDisplay
    battle: BattleContext
    random: Twister
    names: Sequence[str]
    sentries: Sequence[bool]
    own: int
    events_at: int  # address
    shots_at: int  # address
    shot_count: int
    shots_ordered: int
    radar_for_body_chosen: bool
    changes_rounds: bool
    """Whether compiled code may, if it can."""
    is_dead: bool
    """It has been told so, and Python has not."""
    bullets: list[Bullet | None]
    """By slot. It is empty if the robot has no field in which a bullet could outlast a call."""

    def __init__(self, context: RobotContext, state: CallState, on_failure: Callable[[], None]) -> None:
        self.box, self.link, self.show, self.battle = context.box, context.link, context.show, context.battle
        self.state, self.random, self._on_failure = state, Twister(), on_failure
        roster, layout = context.battle.roster, context.link.layout
        self.names, self.sentries, self.own = roster.names, roster.sentries, roster.own
        self.events_at, self.shots_at = addressof(self.box) + layout.events_at, addressof(self.box) + SHOTS_AT
        self.shot_count, self.bullets = layout.shot_count, []

    def report_failure(self) -> None:
        """In Python."""
        self._on_failure()

    def missing_param(self, name: str) -> float:
        """In Python."""
        raise KeyError(name)

    def shot_in(self, slot: int) -> Shot:
        return object_at(Shot, self.shots_at + slot * _SHOT_SIZE)

    def own_bullet(self, slot: int) -> Bullet:
        if len(self.bullets) and (kept := self.bullets[slot]) is not None:
            return kept
        return Bullet(self.shot_in(slot), self.own, self.names)

    def set_fire(self, power: float) -> Bullet | None:
        if not self.box.alive or self.box.call >= END_ROUND:
            return None
        slot = self.shots_ordered % self.shot_count
        self.shots_ordered += 1
        shot = self.shot_in(slot)
        bullet = Bullet(shot, self.own, self.names)
        if len(self.bullets):
            if (earlier := self.bullets[slot]) is not None:
                earlier._shot = Shot(shot.x, shot.y, shot.heading, shot.power, shot.victim, False)
            self.bullets[slot] = bullet
        order_shot(self.box, shot, slot, power)
        return bullet
