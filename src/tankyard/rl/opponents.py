"""Whom a learner can play against: one of the compiled levels, a frozen policy, a robot, or a draw from a pool."""

import copy
import dataclasses
import os
import secrets
import weakref
from collections.abc import Iterable, Iterator, Mapping, MutableMapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tankyard.entrants.finding import expand
from tankyard.entrants.names import check_name
from tankyard.entrants.sides import Member
from tankyard.errors import RobotLoadError, SettingError
from tankyard.rl.followed import Followed
from tankyard.rl.levels import LEVELS
from tankyard.rl.match import AGENT, ROBOT
from tankyard.rl.portable.interface import Interface
from tankyard.rl.portable.robot import Policy, TrainedPolicy
from tankyard.settings import check_range

MAX_POOL_SIZE = 10_000


class _InUse:
    """It knows the environments that it plays in, so that a change that would not suit one is refused at once."""

    def __init__(self) -> None:
        self._interfaces: weakref.WeakKeyDictionary[object, Interface] = weakref.WeakKeyDictionary()

    def _check(self, policy: object, name: str) -> None:
        for interface in self._interfaces.values():
            check_suits(policy, name, interface)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_interfaces": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _interfaces=weakref.WeakKeyDictionary())


def check_suits(policy: object, name: str, interface: Interface) -> None:
    if isinstance(policy, TrainedPolicy) and policy.interface != interface:
        raise SettingError(
            f"The opponent {name} was trained with {policy.interface}, and this environment has {interface}. "
            "Use the same options, or enter it as a robot with `as_robot`."
        )


class Frozen(_InUse):
    """An opponent that is a policy: it gets a batch of observations, and returns a batch of actions.

    It sees and acts as the agent does. Assign to `policy` at any time to replace it.
    """

    def __init__(self, policy: Policy, name: str = "Frozen") -> None:
        super().__init__()
        check_name(name)
        self.name, self._policy = name, Followed(policy, f"The policy of {name}")
        self.policy = policy

    @property
    def policy(self) -> Policy:
        return self._policy.get()

    @policy.setter
    def policy(self, policy: Policy) -> None:
        if not callable(policy):
            raise SettingError(f"A frozen policy must be a function of observations, not a {type(policy).__name__}.")
        self._check(policy, self.name)
        self._policy.set(policy)

    def __repr__(self) -> str:
        return f"Frozen({self.policy!r}, {self.name!r})"


@dataclass(frozen=True)
class Opponent:
    """What drives one tank for an episode."""

    name: str
    kind: int
    frozen: Frozen | None = None
    robot: Member | None = None
    is_snapshot: bool = False  # nobody else has its policy, which so cannot change
    key: str = field(default_factory=lambda: secrets.token_hex(8))  # the same in its copies


def find_opponents(given: Any) -> tuple[list[Opponent], str | None]:
    """One for each tank that it brings, and its name if it is a team."""
    if isinstance(given, TrainedPolicy):
        given = Frozen(given)
    if isinstance(given, Frozen):
        return [Opponent(given.name, AGENT, frozen=given)], None
    if isinstance(given, str) and (level := given.strip().lower()) in LEVELS:
        return [Opponent(level, LEVELS[level])], None
    try:
        found = expand([given])
    except RobotLoadError as error:
        raise RobotLoadError(f"{error} The compiled opponents are {', '.join(LEVELS)}.") from None
    if len(found) != 1:
        raise RobotLoadError(f"{given} holds {len(found)} robots. Name one, or give a list or a Pool of them.")
    members = found[0].members
    return [Opponent(each.name or each.source.label, ROBOT, robot=each) for each in members], found[0].team_name


class Weighted(NamedTuple):
    opponent: Opponent
    weight: float


class Pool(_InUse, MutableMapping[str, float]):
    """Opponents of which one is drawn for each episode. It maps their names to their weights, which may change."""

    def __init__(self, opponents: Mapping[Any, float] | Iterable[Any] = ()) -> None:
        super().__init__()
        self._members = Followed[dict[str, Weighted]]({}, "The pool")
        if isinstance(opponents, str | os.PathLike) or not isinstance(opponents, Iterable):
            raise SettingError(
                f'A pool takes a list or a dict, as in Pool({{"hard": 2, "easy": 1}}), not {opponents!r}.'
            )
        weighted = opponents.items() if isinstance(opponents, Mapping) else ((each, 1) for each in opponents)
        for opponent, weight in weighted:
            Pool.add(self, opponent, weight)

    def add(self, opponent: Any, weight: float = 1.0, *, name: str | None = None) -> str:
        """Return its name here. A `Network` is copied as it is now; wrap it in `Frozen` to share it."""
        members = self._members.get()
        if len(members) >= MAX_POOL_SIZE:
            raise SettingError(f"A pool holds {MAX_POOL_SIZE:,} opponents at most. Delete some.")
        is_snapshot = isinstance(opponent, TrainedPolicy)
        if is_snapshot and name is None:
            raise SettingError('A policy needs a name in a pool: use pool.add(policy, name="...") or Frozen.')
        if isinstance(opponent, Pool | list | tuple | dict):
            raise SettingError(f"A pool holds single opponents, not a {type(opponent).__name__}. Add them one by one.")
        (found, *others), team = find_opponents(Frozen(copy.deepcopy(opponent), name) if is_snapshot else opponent)  # type: ignore[arg-type]
        if others:
            raise SettingError(f"A pool holds opponents of one tank, and {team} is a team. Give it as the opponent.")
        if name is None:
            name = os.fspath(opponent) if isinstance(opponent, str | os.PathLike) else found.name
        if name in members:
            raise SettingError(f"The pool already has {name!r}. Give another name, or delete that one first.")
        self._check(found.frozen and found.frozen.policy, name)
        found = dataclasses.replace(found, name=name, is_snapshot=is_snapshot)
        self._members.set(members | {name: Weighted(found, _checked_weight(name, weight))})
        return name

    def __setitem__(self, name: str, weight: float) -> None:
        self.update({name: weight})

    def update(self, weights: Any = (), /, **more: float) -> None:
        """Change all these weights, or none."""
        members = self._members.get()
        changed = dict(weights, **more)
        for name in changed.keys() - members.keys():
            raise SettingError(f"The pool has no {name!r}, only {', '.join(members)}. Use pool.add for a new opponent.")
        new = {name: Weighted(members[name].opponent, _checked_weight(name, each)) for name, each in changed.items()}
        self._members.set(members | new)

    def __delitem__(self, name: str) -> None:
        members = self._members.get().copy()
        del members[name]
        self._members.set(members)

    def __getitem__(self, name: str) -> float:
        return self._members.get()[name].weight

    def __iter__(self) -> Iterator[str]:
        return iter(self._members.get())

    def __len__(self) -> int:
        return len(self._members.get())

    def __repr__(self) -> str:
        return f"{type(self).__name__}({dict(self)})"


def _checked_weight(name: str, weight: float) -> float:
    check_range(f"The weight of {name}", weight, 0, 1e12)
    return float(weight)


Source = Opponent | Pool
"""Where a tank's opponent comes from."""


def candidates(source: Source) -> Sequence[Weighted]:
    return list(source._members.get().values()) if isinstance(source, Pool) else [Weighted(source, 1.0)]
