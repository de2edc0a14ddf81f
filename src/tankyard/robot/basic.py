"""The beginner's robot."""

import math

from tankyard.protocol.mailbox import GUN_TURN_DONE, MOVE_DONE, RADAR_TURN_DONE, TURN_DONE
from tankyard.robot import orders
from tankyard.robot.bullet import Bullet
from tankyard.robot.colors import Color
from tankyard.robot.handlers import Handlers
from tankyard.robot.readings import Readings
from tankyard.rules import normal_relative_angle


def turn_between(heading: float, goal: float) -> float:
    """The short turn from one direction to another; NaN if the goal is no direction."""
    return normal_relative_angle(goal - heading) if math.isfinite(goal) else math.nan


class Robot(Readings, Handlers):
    """A robot that does one thing at a time: each action returns when it is done. Override `run` and some handlers.

    Handlers are called while an action is under way. For doing several things at once, see `AdvancedRobot`.
    """

    # As methods, so that they can be machine code, under names that no author's can meet
    __set_ahead, __set_fire = orders.set_ahead, orders.set_fire
    __set_turn_right_radians = orders.set_turn_right_radians
    __set_turn_gun_right_radians = orders.set_turn_gun_right_radians
    __set_turn_radar_right_radians = orders.set_turn_radar_right_radians

    def ahead(self, distance: float) -> None:
        """Drive forward, and return when you have arrived or hit something."""
        self.__set_ahead(distance)
        self._robot_context.loop.execute_until(MOVE_DONE)

    def back(self, distance: float) -> None:
        """Drive backward, and return when you have arrived or hit something."""
        self.ahead(-distance)

    def turn_right(self, degrees: float) -> None:
        """Turn the body clockwise, and return when it is done."""
        self.turn_right_radians(math.radians(degrees))

    def turn_left(self, degrees: float) -> None:
        """Turn the body anticlockwise, and return when it is done."""
        self.turn_right_radians(-math.radians(degrees))

    def turn_to(self, degrees: float) -> None:
        """Turn the body the short way to a compass direction, and return when it is done."""
        self.turn_to_radians(math.radians(degrees))

    def turn_right_radians(self, radians: float) -> None:
        """`turn_right` in radians."""
        self.__set_turn_right_radians(radians)
        self._robot_context.loop.execute_until(TURN_DONE)

    def turn_left_radians(self, radians: float) -> None:
        """`turn_left` in radians."""
        self.turn_right_radians(-radians)

    def turn_to_radians(self, radians: float) -> None:
        """`turn_to` in radians."""
        self.turn_right_radians(turn_between(self._mailbox.heading_radians, radians))

    def turn_gun_right(self, degrees: float) -> None:
        """Turn the gun clockwise, and return when it is done."""
        self.turn_gun_right_radians(math.radians(degrees))

    def turn_gun_left(self, degrees: float) -> None:
        """Turn the gun anticlockwise, and return when it is done."""
        self.turn_gun_right_radians(-math.radians(degrees))

    def turn_gun_to(self, degrees: float) -> None:
        """Turn the gun the short way to a compass direction, and return when it is done."""
        self.turn_gun_to_radians(math.radians(degrees))

    def turn_gun_right_radians(self, radians: float) -> None:
        """`turn_gun_right` in radians."""
        self.__set_turn_gun_right_radians(radians)
        self._robot_context.loop.execute_until(GUN_TURN_DONE)

    def turn_gun_left_radians(self, radians: float) -> None:
        """`turn_gun_left` in radians."""
        self.turn_gun_right_radians(-radians)

    def turn_gun_to_radians(self, radians: float) -> None:
        """`turn_gun_to` in radians."""
        self.turn_gun_right_radians(turn_between(self._mailbox.gun_heading_radians, radians))

    def turn_radar_right(self, degrees: float) -> None:
        """Turn the radar clockwise, and return when it is done."""
        self.turn_radar_right_radians(math.radians(degrees))

    def turn_radar_left(self, degrees: float) -> None:
        """Turn the radar anticlockwise, and return when it is done."""
        self.turn_radar_right_radians(-math.radians(degrees))

    def turn_radar_to(self, degrees: float) -> None:
        """Turn the radar the short way to a compass direction, and return when it is done."""
        self.turn_radar_to_radians(math.radians(degrees))

    def turn_radar_right_radians(self, radians: float) -> None:
        """`turn_radar_right` in radians."""
        self.__set_turn_radar_right_radians(radians)
        self._robot_context.loop.execute_until(RADAR_TURN_DONE)

    def turn_radar_left_radians(self, radians: float) -> None:
        """`turn_radar_left` in radians."""
        self.turn_radar_right_radians(-radians)

    def turn_radar_to_radians(self, radians: float) -> None:
        """`turn_radar_to` in radians."""
        self.turn_radar_right_radians(turn_between(self._mailbox.radar_heading_radians, radians))

    def fire(self, power: float) -> Bullet | None:
        """Shoot with power 0.1 to 3, which takes one tick. Return the bullet, or None if the gun was still hot.

        A stronger bullet costs more energy, flies slower and does more damage.
        """
        bullet = self.__set_fire(power)
        self._robot_context.loop.execute()
        return bullet

    fire_bullet = fire

    def do_nothing(self) -> None:
        """Let one tick pass."""
        self._robot_context.loop.execute()

    def scan(self) -> None:
        """Look along the radar without moving, for one tick. In `on_scanned_robot`, a sighting restarts the handler."""
        self._robot_context.loop.scan()

    def stop(self, overwrite: bool = False) -> None:
        """Halt the move and all turns, which takes one tick, and save them for `resume`.

        A second stop keeps what the first saved, unless `overwrite` is true.
        """
        orders.set_stop(self, overwrite)
        self._robot_context.loop.execute()

    def resume(self) -> None:
        """Take up again what `stop` halted, which takes one tick."""
        orders.set_resume(self)
        self._robot_context.loop.execute()

    def set_adjust_gun_for_robot_turn(self, independent: bool) -> None:
        """Whether the gun holds its direction while the body turns under it."""
        self._mailbox.adjust_gun_for_body = independent

    def set_adjust_radar_for_robot_turn(self, independent: bool) -> None:
        """Whether the radar holds its direction while the body turns under it."""
        self._mailbox.adjust_radar_for_body = independent
        self._robot_context.radar_for_body_chosen = True

    def set_adjust_radar_for_gun_turn(self, independent: bool) -> None:
        """Whether the radar holds its direction while the gun turns; and the body, unless you have chosen for that."""
        self._mailbox.adjust_radar_for_gun = independent
        if not self._robot_context.radar_for_body_chosen:
            self._mailbox.adjust_radar_for_body = independent

    def set_colors(
        self,
        body: Color | None = None,
        gun: Color | None = None,
        radar: Color | None = None,
        bullet: Color | None = None,
        scan: Color | None = None,
    ) -> None:
        """Paint your tank. A colour is a name such as `"orange"`, `"#ff8800"` or `(255, 136, 0)`; None leaves it."""
        for part, color in ("body", body), ("gun", gun), ("radar", radar), ("bullet", bullet), ("scan", scan):
            if color is not None:
                self._robot_context.show.set_part_color(part, color)

    def set_all_colors(self, color: Color | None) -> None:
        """Give every part one colour."""
        self.set_colors(color, color, color, color, color)

    def set_body_color(self, color: Color | None) -> None:
        """Colour your body."""
        self.set_colors(body=color)

    def set_gun_color(self, color: Color | None) -> None:
        """Colour your gun."""
        self.set_colors(gun=color)

    def set_radar_color(self, color: Color | None) -> None:
        """Colour your radar."""
        self.set_colors(radar=color)

    def set_bullet_color(self, color: Color | None) -> None:
        """Colour your bullets."""
        self.set_colors(bullet=color)

    def set_scan_color(self, color: Color | None) -> None:
        """Colour your radar's beam."""
        self.set_colors(scan=color)

    def set_debug_property(self, key: str, value: object) -> None:
        """Show a value beside your tank's state in the viewer, until you change it or remove it with None."""
        self._robot_context.show.set_property(str(key), None if value is None else str(value))
