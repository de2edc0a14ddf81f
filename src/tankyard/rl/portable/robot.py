"""A policy as an ordinary robot."""

import ctypes
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tankyard import RobotDeathEvent, ScannedRobotEvent, SettingError, TeamRobot

from .interface import Interface
from .orders import locked_radar, orders_for
from .sight import Contact, ContactView, OwnView, observe, remember

Policy = Callable[[NDArray[np.float32]], ArrayLike]


class TrainedPolicy(ABC):
    """A policy that knows what it was trained on, and can be exported."""

    interface: Interface

    @abstractmethod
    def __call__(self, observations: NDArray[np.float32]) -> NDArray[Any]:
        """The action for one observation, or for each of a batch."""

    @abstractmethod
    def files(self) -> dict[str, bytes]:
        """What stands for it in a robot's folder."""

    def for_episode(self) -> Policy:
        """A function of one episode's observations in turn. If the policy has a memory, this has an empty one."""
        return self


class PolicyRobot(TeamRobot):
    """It shows `policy` the observations of an environment with this `interface`, and obeys as that would."""

    def __init__(self, policy: Policy, interface: Interface) -> None:
        self._policy = policy.for_episode() if isinstance(policy, TrainedPolicy) else policy
        self._interface = interface
        self._contacts: defaultdict[str, Contact] = defaultdict(Contact)

    def run(self) -> None:
        self.set_adjust_gun_for_robot_turn(True)
        self.set_adjust_radar_for_gun_turn(True)
        while True:
            action = self._interface.as_continuous(self._policy(self._observation())).astype(np.float32)
            if np.isnan(action).any():
                raise SettingError(f"The policy's action has a NaN: {action}. Its weights may have diverged.")
            for _ in range(self._interface.frame_skip):
                self._obey(*action.tolist())
                self.execute()

    def on_scanned_robot(self, event: ScannedRobotEvent) -> None:
        contact, is_teammate = self._contacts[event.name], self.is_teammate(event.name)
        remember(
            contact, event.time, event.x, event.y, event.heading_radians, event.velocity, event.energy, is_teammate
        )

    def on_robot_death(self, event: RobotDeathEvent) -> None:
        self._contacts.pop(event.name, None)

    def _observation(self) -> NDArray[np.float32]:
        count = self._interface.contacts
        observation = np.zeros(len(self._interface.scan_names), np.float32)
        own = OwnView.from_buffer(observation.data)
        views = (ContactView * count).from_buffer(observation.data, ctypes.sizeof(own))
        contacts, width, height = list(self._contacts.values()), self.battlefield_width, self.battlefield_height
        observe(own, views[:], count, self, contacts, self.time, self.others, width, height)
        return observation

    def _obey(self, drive: float, turn: float, gun: float, fire: float, radar: float | None = None) -> None:
        if radar is None:
            radar = locked_radar(self, list(self._contacts.values()), self.time, self.others)
        distance, speed, body_turn, turn_rate, gun_turn, radar_turn, power = orders_for(drive, turn, gun, fire, radar)
        self.set_ahead(distance)
        self.set_max_velocity(speed)
        self.set_turn_right_radians(body_turn)
        self.set_max_turn_rate_radians(turn_rate)
        self.set_turn_gun_right_radians(gun_turn)
        self.set_turn_radar_right_radians(radar_turn)
        if power:
            self.set_fire(power)
