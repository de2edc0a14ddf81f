"""The standing orders, which `AdvancedRobot` has as methods and `Robot` builds its blocking calls on."""

from typing import Protocol

from tankyard.protocol.mailbox import Mailbox
from tankyard.robot.bullet import Bullet
from tankyard.robot.runtime.contexts import RobotContext


class HasContext(Protocol):
    _mailbox: Mailbox
    _robot_context: RobotContext


def ignore_nan(robot: HasContext, what: str) -> None:
    robot._robot_context.link.warn(f"a NaN was ignored as {what}.")


def _warn_of_nan_turn(robot: HasContext, part: str) -> None:
    robot._robot_context.link.warn(
        f"a turn of the {part} was NaN. It turns nothing, and is not done until it is replaced."
    )


def set_ahead(self: HasContext, distance: float) -> None:
    """Order a move forward (backward if negative) in place of what remained, and return at once."""
    if distance != distance:
        self._robot_context.link.warn("a distance was NaN, which stops the tank as 0 does.")
    box = self._mailbox
    if box.energy:
        box.distance_remaining = distance


def set_turn_right_radians(self: HasContext, radians: float) -> None:
    """`set_turn_right` in radians."""
    if radians != radians:
        _warn_of_nan_turn(self, "body")
    box = self._mailbox
    if box.energy:
        box.turn_remaining_radians = radians


def set_turn_gun_right_radians(self: HasContext, radians: float) -> None:
    """`set_turn_gun_right` in radians."""
    if radians != radians:
        _warn_of_nan_turn(self, "gun")
    self._mailbox.gun_turn_remaining_radians = radians


def set_turn_radar_right_radians(self: HasContext, radians: float) -> None:
    """`set_turn_radar_right` in radians."""
    if radians != radians:
        _warn_of_nan_turn(self, "radar")
    self._mailbox.radar_turn_remaining_radians = radians


def set_fire(self: HasContext, power: float) -> Bullet | None:
    """Order a shot of power 0.1 to 3 for the next tick, and return its bullet, or None if the gun is hot.

    The bullet leaves before the gun turns, so along the gun's present heading.
    """
    if power != power:
        ignore_nan(self, "a shot's power")
    elif not self._mailbox.gun_heat and self._mailbox.energy:
        return self._robot_context.set_fire(power)
    return None


def set_stop(self: HasContext, overwrite: bool = False) -> None:
    """Halt the move and all turns, and save them for `set_resume`. A second stop saves only with `overwrite`."""
    box = self._mailbox
    if overwrite or not box.stopped:
        box.saved_distance, box.saved_turn = box.distance_remaining, box.turn_remaining_radians
        box.saved_gun_turn, box.saved_radar_turn = box.gun_turn_remaining_radians, box.radar_turn_remaining_radians
    box.stopped = True
    box.distance_remaining = box.turn_remaining_radians = 0.0
    box.gun_turn_remaining_radians = box.radar_turn_remaining_radians = 0.0


def set_resume(self: HasContext) -> None:
    """Take up again what `set_stop` halted."""
    box = self._mailbox
    if box.stopped:
        box.stopped = False
        box.distance_remaining, box.turn_remaining_radians = box.saved_distance, box.saved_turn
        box.gun_turn_remaining_radians, box.radar_turn_remaining_radians = box.saved_gun_turn, box.saved_radar_turn
