"""What entrants are found to be: sides, each of one robot or of a team's."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from tankyard.hosting.source import RobotSource
from tankyard.protocol import plain_data


@dataclass(frozen=True)
class Member:
    """One robot of a side, with what its `Entrant` chose for it."""

    source: RobotSource
    name: str | None = None
    params: Mapping[str, Any] | None = None
    data_dir: str | os.PathLike[str] | None = None

    @property
    def is_driven(self) -> bool:
        """Its tank has no robot: whoever plays the battle writes its orders between ticks."""
        return not (self.source.path or self.source.maker)

    def encoded_params(self) -> str:
        return plain_data.encode(dict(self.params or {}))


@dataclass(frozen=True)
class Side:
    """A lone robot, or a team with its leader first."""

    members: Sequence[Member]
    team_name: str | None = None

    @classmethod
    def alone(cls, source: RobotSource, name: str | None = None) -> Self:
        return cls([Member(source, name)])

    @property
    def is_team(self) -> bool:
        return self.team_name is not None

    @property
    def name(self) -> str | None:
        """None for a lone robot that will be named after its class."""
        return self.team_name or self.members[0].name
