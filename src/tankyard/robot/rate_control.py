"""The robot that is driven by rates."""

import math

from tankyard.robot.team import TeamRobot


class RateControlRobot(TeamRobot):
    """A robot that you give speeds, not distances. Each `execute()` keeps them up for one tick, within the rules.

    It replaces your move, your turns and your speed limit each time.
    """

    _velocity_rate = _turn_rate = _gun_rotation_rate = _radar_rotation_rate = 0.0

    def execute(self) -> None:
        """Let one tick pass, moving and turning at the rates that you have set."""
        self.set_max_velocity(self._velocity_rate)
        self.set_ahead(self._velocity_rate and self._velocity_rate * math.inf)
        self.set_turn_right_radians(self._turn_rate)
        self.set_turn_gun_right_radians(self._gun_rotation_rate)
        self.set_turn_radar_right_radians(self._radar_rotation_rate)
        super().execute()

    def set_velocity_rate(self, velocity: float) -> None:
        """How far you drive in each tick; negative backward."""
        self._velocity_rate = velocity

    @property
    def velocity_rate(self) -> float:
        """The velocity that you have asked for."""
        return self._velocity_rate

    def set_turn_rate(self, degrees: float) -> None:
        """How far the body turns clockwise in each tick."""
        self._turn_rate = math.radians(degrees)

    def set_turn_rate_radians(self, radians: float) -> None:
        """`set_turn_rate` in radians."""
        self._turn_rate = radians

    @property
    def turn_rate(self) -> float:
        """The degrees that the body has been told to turn in each tick."""
        return math.degrees(self._turn_rate)

    @property
    def turn_rate_radians(self) -> float:
        """`turn_rate` in radians."""
        return self._turn_rate

    def set_gun_rotation_rate(self, degrees: float) -> None:
        """How far the gun turns clockwise in each tick."""
        self._gun_rotation_rate = math.radians(degrees)

    def set_gun_rotation_rate_radians(self, radians: float) -> None:
        """`set_gun_rotation_rate` in radians."""
        self._gun_rotation_rate = radians

    @property
    def gun_rotation_rate(self) -> float:
        """The degrees that the gun has been told to turn in each tick."""
        return math.degrees(self._gun_rotation_rate)

    @property
    def gun_rotation_rate_radians(self) -> float:
        """`gun_rotation_rate` in radians."""
        return self._gun_rotation_rate

    def set_radar_rotation_rate(self, degrees: float) -> None:
        """How far the radar turns clockwise in each tick."""
        self._radar_rotation_rate = math.radians(degrees)

    def set_radar_rotation_rate_radians(self, radians: float) -> None:
        """`set_radar_rotation_rate` in radians."""
        self._radar_rotation_rate = radians

    @property
    def radar_rotation_rate(self) -> float:
        """The degrees that the radar has been told to turn in each tick."""
        return math.degrees(self._radar_rotation_rate)

    @property
    def radar_rotation_rate_radians(self) -> float:
        """`radar_rotation_rate` in radians."""
        return self._radar_rotation_rate
