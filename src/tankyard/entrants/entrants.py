"""What can be entered in a battle, as users write it."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from tankyard.entrants.names import check_name
from tankyard.entrants.sides import Side
from tankyard.errors import SettingError
from tankyard.hosting.source import RobotSource
from tankyard.protocol import plain_data
from tankyard.robot.basic import Robot

MAX_PARAMS_BYTES = 16 * 2**20

Enterable: TypeAlias = "str | os.PathLike[str] | Callable[[], Robot] | RobotSource | Entrant | Team | Side"


@dataclass(frozen=True)
class Entrant:
    """One robot, with a name or parameters of your choosing."""

    source: Enterable
    name: str | None = None
    params: Mapping[str, Any] | None = None
    """Plain data, which the robot reads as `self.params`."""
    data_dir: str | os.PathLike[str] | None = None
    """A folder to use as `self.data_dir`, in place of the robot's usual one."""

    def __post_init__(self) -> None:
        if self.name is not None:
            check_name(self.name)
        if not isinstance(self.params, Mapping | None):
            raise SettingError(f"An entrant's params must be a dict, not {self.params!r}.")
        try:
            size = len(plain_data.encode(dict(self.params or {})))
        except (TypeError, ValueError) as error:
            raise SettingError(f"An entrant's params must be plain data. {error}") from None
        if size > MAX_PARAMS_BYTES:
            raise SettingError(
                f"An entrant's params can be {MAX_PARAMS_BYTES >> 20} MB at most. Put data in its folder."
            )


@dataclass(frozen=True)
class Team:
    """Robots that fight as one side. The first member is the leader."""

    name: str
    members: Sequence[Enterable]

    def __post_init__(self) -> None:
        check_name(self.name)
        if isinstance(self.members, str | os.PathLike) or not self.members:
            raise SettingError(f"The team {self.name} needs a list of members, its leader first.")
