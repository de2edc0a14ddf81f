"""What every robot can read."""

import math
import sys
from operator import attrgetter
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Any, Self

from tankyard.protocol.mailbox import Mailbox
from tankyard.robot.graphics import Graphics
from tankyard.robot.runtime.contexts import RobotContext, current_context
from tankyard.rules import TANK_SIZE, Predictor

PI = math.pi

if TYPE_CHECKING:
    status = property
else:

    def status(getter):
        """A property that only returns the mailbox's field of its name, without the cost of a Python call."""
        return property(attrgetter(f"_mailbox.{getter.__name__}"), doc=getter.__doc__)


class Readings:
    _mailbox: Mailbox
    _robot_context: RobotContext

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if cls.__module__ == "__main__" and (file := getattr(sys.modules["__main__"], "__file__", None)):
            from tankyard.robot.run_directly import explain

            explain(file)

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        robot = super().__new__(cls)  # not in `__init__`, which authors override without calling ours
        if context := current_context.get(None):
            robot._mailbox, robot._robot_context = context.box, context
        return robot

    @status
    def x(self) -> float:
        """Your centre's distance from the left wall."""
        return self._mailbox.x

    @status
    def y(self) -> float:
        """Your centre's distance from the bottom wall."""
        return self._mailbox.y

    @property
    def heading(self) -> float:
        """The compass direction of your body, in degrees: 0 is north (up) and 90 east."""
        return self._mailbox.heading_radians * 180.0 / PI

    @status
    def heading_radians(self) -> float:
        """`heading` in radians."""
        return self._mailbox.heading_radians

    @property
    def gun_heading(self) -> float:
        """The compass direction of your gun, in degrees."""
        return self._mailbox.gun_heading_radians * 180.0 / PI

    @status
    def gun_heading_radians(self) -> float:
        """`gun_heading` in radians."""
        return self._mailbox.gun_heading_radians

    @property
    def radar_heading(self) -> float:
        """The compass direction of your radar, in degrees."""
        return self._mailbox.radar_heading_radians * 180.0 / PI

    @status
    def radar_heading_radians(self) -> float:
        """`radar_heading` in radians."""
        return self._mailbox.radar_heading_radians

    @status
    def velocity(self) -> float:
        """How far you moved in this tick: up to 8, and negative in reverse."""
        return self._mailbox.velocity

    @status
    def energy(self) -> float:
        """Your life, which also pays for your shots. At 0 you are disabled."""
        return self._mailbox.energy

    @status
    def gun_heat(self) -> float:
        """The gun fires only when this is 0."""
        return self._mailbox.gun_heat

    @status
    def time(self) -> int:
        """The ticks since the round began."""
        return self._mailbox.time

    @status
    def others(self) -> int:
        """How many other robots are alive, teammates included and sentries not."""
        return self._mailbox.others

    @status
    def num_sentries(self) -> int:
        """How many sentries are alive, you included if you are one."""
        return self._mailbox.num_sentries

    @status
    def round_num(self) -> int:
        """This round's number, from 0."""
        return self._mailbox.round_num

    @property
    def num_rounds(self) -> int:
        """How many rounds the battle has."""
        return self._robot_context.battle.roster.rounds

    @property
    def name(self) -> str:
        """Your name in this battle."""
        roster = self._robot_context.battle.roster
        return roster.names[roster.own]

    @property
    def width(self) -> float:
        """The width of a tank: 36."""
        return TANK_SIZE

    @property
    def height(self) -> float:
        """The height of a tank: 36."""
        return TANK_SIZE

    @property
    def battlefield_width(self) -> float:
        """The distance from the left wall to the right."""
        return self._robot_context.battle.setup.width

    @property
    def battlefield_height(self) -> float:
        """The distance from the bottom wall to the top."""
        return self._robot_context.battle.setup.height

    @property
    def gun_cooling_rate(self) -> float:
        """The heat that a gun loses in each tick."""
        return self._robot_context.battle.setup.gun_cooling_rate

    @property
    def sentry_border_size(self) -> int:
        """The width of the strip along the walls in which sentries' bullets do harm."""
        return self._robot_context.battle.setup.sentry_border

    @property
    def random(self) -> Random:
        """Random numbers that come from the battle's seed, so that a battle can be repeated."""
        return self._robot_context.random

    @property
    def memory(self) -> dict[Any, Any]:
        """A dict that lasts through the battle's rounds. The robot itself is made anew for each."""
        return self._robot_context.battle.memory

    @property
    def params(self) -> dict[str, Any]:
        """What `Entrant(..., params=...)` handed you; otherwise empty."""
        return self._robot_context.battle.params

    @property
    def data_dir(self) -> Path:
        """Your own folder, which lasts from battle to battle. It is the only place where you may write."""
        context = self._robot_context
        folder, context.uses_data = Path(context.battle.setup.data_dir), True
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    @property
    def graphics(self) -> Graphics:
        """For drawing on the battlefield from outside `on_paint`."""
        return self._robot_context.show

    def predictor(self) -> Predictor:
        """A copy of your tank with its standing orders, to look ahead with: call its `step()` for each tick."""
        box = self._mailbox
        return Predictor(
            box.x,
            box.y,
            box.heading_radians,
            box.velocity,
            box.distance_remaining,
            box.turn_remaining_radians,
            box.max_velocity,
            box.max_turn_rate_radians,
            box.overshooting,
            self.battlefield_width,
            self.battlefield_height,
        )
