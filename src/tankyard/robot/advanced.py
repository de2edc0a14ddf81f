"""The robot that does several things at once."""

import math
from pathlib import Path

from tankyard.robot import orders
from tankyard.robot.basic import Robot, turn_between
from tankyard.robot.event_control import EventControl
from tankyard.robot.readings import status
from tankyard.rules import MAX_TURN_RATE_RADIANS, MAX_VELOCITY


class AdvancedRobot(Robot, EventControl):
    """A robot whose `set_` calls give orders and return at once. `execute()`, or any blocking call, carries them out.

    Unlike a `Robot`, it loses energy when it hits a wall, and its shots get no help in aiming.
    """

    def execute(self) -> None:
        """Let one tick pass, in which your standing orders are carried out."""
        self._robot_context.loop.execute()

    set_ahead = orders.set_ahead
    set_turn_right_radians = orders.set_turn_right_radians
    set_turn_gun_right_radians = orders.set_turn_gun_right_radians
    set_turn_radar_right_radians = orders.set_turn_radar_right_radians
    set_fire = orders.set_fire
    set_fire_bullet = orders.set_fire
    set_stop = orders.set_stop
    set_resume = orders.set_resume

    def set_back(self, distance: float) -> None:
        """Order a move backward in place of what remained, and return at once."""
        orders.set_ahead(self, -distance)

    @status
    def distance_remaining(self) -> float:
        """How far you have left to drive; negative backward."""
        return self._mailbox.distance_remaining

    def set_turn_right(self, degrees: float) -> None:
        """Order a clockwise turn of the body in place of what remained, and return at once."""
        orders.set_turn_right_radians(self, math.radians(degrees))

    def set_turn_left(self, degrees: float) -> None:
        """Order an anticlockwise turn of the body in place of what remained, and return at once."""
        orders.set_turn_right_radians(self, -math.radians(degrees))

    def set_turn_to(self, degrees: float) -> None:
        """Order the body to turn the short way to a compass direction, and return at once."""
        self.set_turn_to_radians(math.radians(degrees))

    def set_turn_left_radians(self, radians: float) -> None:
        """`set_turn_left` in radians."""
        orders.set_turn_right_radians(self, -radians)

    def set_turn_to_radians(self, radians: float) -> None:
        """`set_turn_to` in radians."""
        orders.set_turn_right_radians(self, turn_between(self._mailbox.heading_radians, radians))

    @property
    def turn_remaining(self) -> float:
        """The degrees that the body has left to turn; negative to the left."""
        return math.degrees(self._mailbox.turn_remaining_radians)

    @status
    def turn_remaining_radians(self) -> float:
        """`turn_remaining` in radians."""
        return self._mailbox.turn_remaining_radians

    def set_turn_gun_right(self, degrees: float) -> None:
        """Order a clockwise turn of the gun in place of what remained, and return at once."""
        orders.set_turn_gun_right_radians(self, math.radians(degrees))

    def set_turn_gun_left(self, degrees: float) -> None:
        """Order an anticlockwise turn of the gun in place of what remained, and return at once."""
        orders.set_turn_gun_right_radians(self, -math.radians(degrees))

    def set_turn_gun_to(self, degrees: float) -> None:
        """Order the gun to turn the short way to a compass direction, and return at once."""
        self.set_turn_gun_to_radians(math.radians(degrees))

    def set_turn_gun_left_radians(self, radians: float) -> None:
        """`set_turn_gun_left` in radians."""
        orders.set_turn_gun_right_radians(self, -radians)

    def set_turn_gun_to_radians(self, radians: float) -> None:
        """`set_turn_gun_to` in radians."""
        orders.set_turn_gun_right_radians(self, turn_between(self._mailbox.gun_heading_radians, radians))

    @property
    def gun_turn_remaining(self) -> float:
        """The degrees that the gun has left to turn; negative to the left."""
        return math.degrees(self._mailbox.gun_turn_remaining_radians)

    @status
    def gun_turn_remaining_radians(self) -> float:
        """`gun_turn_remaining` in radians."""
        return self._mailbox.gun_turn_remaining_radians

    def set_turn_radar_right(self, degrees: float) -> None:
        """Order a clockwise turn of the radar in place of what remained, and return at once."""
        orders.set_turn_radar_right_radians(self, math.radians(degrees))

    def set_turn_radar_left(self, degrees: float) -> None:
        """Order an anticlockwise turn of the radar in place of what remained, and return at once."""
        orders.set_turn_radar_right_radians(self, -math.radians(degrees))

    def set_turn_radar_to(self, degrees: float) -> None:
        """Order the radar to turn the short way to a compass direction, and return at once."""
        self.set_turn_radar_to_radians(math.radians(degrees))

    def set_turn_radar_left_radians(self, radians: float) -> None:
        """`set_turn_radar_left` in radians."""
        orders.set_turn_radar_right_radians(self, -radians)

    def set_turn_radar_to_radians(self, radians: float) -> None:
        """`set_turn_radar_to` in radians."""
        orders.set_turn_radar_right_radians(self, turn_between(self._mailbox.radar_heading_radians, radians))

    @property
    def radar_turn_remaining(self) -> float:
        """The degrees that the radar has left to turn; negative to the left."""
        return math.degrees(self._mailbox.radar_turn_remaining_radians)

    @status
    def radar_turn_remaining_radians(self) -> float:
        """`radar_turn_remaining` in radians."""
        return self._mailbox.radar_turn_remaining_radians

    def set_max_velocity(self, velocity: float) -> None:
        """Limit your speed, to at most 8."""
        if velocity != velocity:
            orders.ignore_nan(self, "a speed limit")
        else:
            self._mailbox.max_velocity = min(abs(velocity), MAX_VELOCITY)

    def set_max_turn_rate(self, degrees: float) -> None:
        """Limit how far your body turns in a tick, to at most 10 degrees."""
        self.set_max_turn_rate_radians(math.radians(degrees))

    def set_max_turn_rate_radians(self, radians: float) -> None:
        """`set_max_turn_rate` in radians."""
        if radians != radians:
            orders.ignore_nan(self, "a turn-rate limit")
        else:
            self._mailbox.max_turn_rate_radians = min(abs(radians), MAX_TURN_RATE_RADIANS)

    @property
    def is_adjust_gun_for_robot_turn(self) -> bool:
        """Whether the gun holds its direction while the body turns."""
        return self._mailbox.adjust_gun_for_body

    @property
    def is_adjust_radar_for_robot_turn(self) -> bool:
        """Whether the radar holds its direction while the body turns."""
        return self._mailbox.adjust_radar_for_body

    @property
    def is_adjust_radar_for_gun_turn(self) -> bool:
        """Whether the radar holds its direction while the gun turns."""
        return self._mailbox.adjust_radar_for_gun

    @property
    def data_directory(self) -> Path:
        """Robocode's name for `data_dir`."""
        return self.data_dir

    def get_data_file(self, name: str) -> Path:
        """The path of a file in `data_dir`."""
        return self.data_dir / name

    @property
    def data_quota_available(self) -> int:
        """How many more bytes you may keep in `data_dir`."""
        return max(0, self._robot_context.battle.setup.data_quota - self._robot_context.data_bytes())


class Sentry(AdvancedRobot):
    """A guard of the strip along the walls. It has 400 more energy and no score, and harms only those in the strip."""
