"""What stands behind a robot object: its event loop, its gun, its radio and its brush.

All rounds' objects share one, so that a helper which holds an earlier round's robot still reaches the tank.
"""

import copy
import io
import random
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tankyard import rules
from tankyard.protocol import limits, plain_data
from tankyard.protocol.mailbox import FLAGS_AT, SHOTS_AT, Mailbox, Shot
from tankyard.protocol.setup import Roster, Setup
from tankyard.robot.bullet import Bullet, retire
from tankyard.robot.events import ScannedRobotEvent
from tankyard.robot.graphics import Graphics, PendingDisplay
from tankyard.robot.runtime.event_loop import EventLoop
from tankyard.robot.runtime.link import Link


@dataclass
class BattleContext:
    """What a robot is told of its battle, and what it keeps through the rounds."""

    setup: Setup
    params: dict[str, Any]
    shared_random: random.Random
    """Behind the functions of the module `random`, as the robot has it."""
    roster: Roster = field(default_factory=Roster)
    memory: dict[Any, Any] = field(default_factory=dict)


def order_shot(box: Mailbox, shot: Shot, slot: int, wanted: float) -> None:
    energy = box.energy
    box.fire_power = power = rules.bullet_power(wanted, energy)
    box.energy = energy - power
    box.gun_heat += rules.gun_heat(power)
    box.fire_tag = slot
    shot.x, shot.y, shot.heading = box.x, box.y, box.gun_heading_radians
    shot.power, shot.victim, shot.active = power, -1, True


class RobotContext:
    def __init__(self, link: Link, battle: BattleContext) -> None:
        self.link = link
        self.box = link.box
        self.battle = battle
        self.show = PendingDisplay(link.box)
        self.random = random.Random(0)
        self.uses_data = False
        self._shots = list((Shot * link.layout.shot_count).from_buffer(link.memory, SHOTS_AT))
        self._ended_loop = EventLoop(link, lambda: None)  # it leads neither to a robot nor back here
        self._ended_loop.over = self._ended_loop.guarded = True
        self._radio_tick, self._radio_bytes, self._radio_count = (0, 0), 0, 0
        self.start_round()

    def start_round(self) -> None:
        self.loop = EventLoop(self.link, self.present)
        self.loop.set_roster(self.battle.roster)
        self.show.start_round()
        self.random.seed(self.battle.setup.seed + self.box.round_num)
        self.paint: Callable[[Graphics], object] | None = None
        self.radar_for_body_chosen = False
        self.shots_ordered = 0

    def set_fire(self, power: float) -> Bullet | None:
        """Order a shot from a gun that can fire."""
        box, loop = self.box, self.loop
        if loop.over or self.link.paint_text is not None:
            return None
        slot = self.shots_ordered % len(self._shots)
        self.shots_ordered += 1
        if slot in loop.bullets:
            retire(loop.bullets, slot)
        shot = self._shots[slot]
        order_shot(box, shot, slot, power)
        scan = loop.last_taken
        in_line = loop.is_plain and box.gun_heading_radians == box.radar_heading_radians
        if in_line and isinstance(scan, ScannedRobotEvent) and scan.time == box.time:
            box.assist_target = loop.names.index(scan.name)
            shot.heading = rules.normal_absolute_angle(box.heading_radians + scan.bearing_radians)
        bullet = loop.bullets[slot] = Bullet(shot, loop.roster.own, loop.names)
        return bullet

    def send_message(self, recipient: int | None, message: object) -> None:
        """To one teammate, or to all."""
        text = plain_data.encode(message)
        size = len(text.encode(errors="replace"))
        if size > limits.MESSAGE_BYTES:
            raise ValueError(f"A message can be {limits.MESSAGE_BYTES} bytes at most, and this one is {size}.")
        if self.link.paint_text is not None or self.loop.over:
            return
        if self._radio_tick != (now := (self.box.round_num, self.box.time)):  # compiled code may have changed rounds
            self._radio_tick, self._radio_bytes, self._radio_count = now, 0, 0
        self._radio_bytes += size
        self._radio_count += 1
        if self._radio_bytes > limits.MESSAGE_BYTES_PER_TICK or self._radio_count > limits.MESSAGES_PER_TICK:
            raise ValueError(
                f"A robot can send {limits.MESSAGES_PER_TICK} messages in a tick, "
                f"of {limits.MESSAGE_BYTES_PER_TICK} bytes in all."
            )
        self.link.send("message", to=recipient, text=text)

    def present(self) -> None:
        """Give spectators what there is to show."""
        printed = self._paint_without_trace(self.paint) if self.paint and self.box.painting and self.box.alive else ""
        self.link.send("show", console=printed[: limits.PAINT_TEXT], **self.show.take())

    def _paint_without_trace(self, paint: Callable[[Graphics], object]) -> str:
        """Call `on_paint`, undo whatever it did that could change the battle, and return what it printed."""
        link, loop = self.link, self.loop
        generators: list[Any] = [self.random, self.battle.shared_random, random]
        orders, draws = bytes(link.memory[:FLAGS_AT]), [each.getstate() for each in generators]
        chosen = self.radar_for_body_chosen
        self.loop = scratch = copy.copy(loop)
        scratch.queue, scratch.conditions = loop.queue.copy(), loop.conditions.copy()
        scratch.interruptible = loop.interruptible.copy()
        scratch.forbidden_in, scratch.guarded = "on_paint", True
        link.paint_text = printed = io.StringIO()
        failure = None
        try:
            paint(self.show)
        except (Exception, SystemExit) as error:
            failure = error
        link.paint_text, self.loop, self.radar_for_body_chosen = None, loop, chosen
        link.memory[:FLAGS_AT] = orders
        for generator, state in zip(generators, draws, strict=True):
            generator.setstate(state)
        if failure:
            link.report(failure)
        return printed.getvalue()

    def data_bytes(self) -> int:
        return sum(path.stat().st_size for path in Path(self.battle.setup.data_dir).rglob("*") if path.is_file())

    def end_round(self) -> None:
        """Cut the bullets' ties to the mailbox, which the next round uses too, and let go of the robot."""
        for slot in list(self.loop.bullets):
            retire(self.loop.bullets, slot)
        self.paint, self.loop = None, self._ended_loop


current_context: ContextVar[RobotContext] = ContextVar("current_context")
"""Set while a robot is being made, so that its `__init__` can already use the API."""
