"""The options that all the environments take, checked."""

import dataclasses
import itertools
import numbers
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from tankyard.battle.results import POINTS
from tankyard.entrants.finding import expand
from tankyard.entrants.sides import Side
from tankyard.errors import RobotLoadError, SettingError
from tankyard.rl.match import AGENT, ROBOT
from tankyard.rl.opponents import LEVELS
from tankyard.rl.portable.interface import Interface
from tankyard.rl.portable.network import Network
from tankyard.rl.portable.robot import Policy
from tankyard.settings import MAX_ROBOTS, Hosting, Rules, Start, check_choice, check_range, check_room, checked_starts
from tankyard.text import nearest

REWARD_PARTS = (*POINTS, "energy", "win")
MAX_FRAME_SKIP = 100
_USUAL_CONTACTS = 9


@dataclass
class Frozen:
    """An opponent that is a policy: it gets a batch of observations, and returns a batch of actions.

    It sees and acts as the agent does. Assign to `policy` at any time to replace it.
    """

    policy: Policy
    name: str = "Frozen"


@dataclass(frozen=True, kw_only=True)
class Options:
    """Those besides the fields of `Hosting`. docs/rl-reference.md describes each."""

    players: int = 2
    observation: Literal["scans", "full"] = "scans"
    contacts: int | None = None
    radar: Literal["manual", "lock"] = "manual"
    actions: Literal["continuous", "discrete", "multi_discrete"] = "continuous"
    frame_skip: int = 1
    reward_weights: Mapping[str, float] | None = None
    max_episode_steps: int | None = None
    rules: Rules | Mapping[str, Any] | None = None
    starts: Sequence[Start] | None = None
    record: bool = False
    render_mode: str | None = None

    def __post_init__(self) -> None:
        check_range("The number of players", self.players, 2, MAX_ROBOTS, whole=True)
        check_range("frame_skip", self.frame_skip, 1, MAX_FRAME_SKIP, whole=True)
        check_choice("observation", self.observation, ("scans", "full"))
        check_choice("radar", self.radar, ("manual", "lock"))
        check_choice("actions", self.actions, ("continuous", "discrete", "multi_discrete"))
        check_choice("render_mode", self.render_mode, (None, "rgb_array"))
        check_choice("record", self.record, (False, True))
        if self.contacts is not None:
            check_range("contacts", self.contacts, 1, MAX_ROBOTS - 1, whole=True)
        if self.max_episode_steps is not None:
            check_range("max_episode_steps", self.max_episode_steps, 1, 2**62, whole=True)


def _check_names(what: str, given: Collection[str], known: Sequence[str]) -> None:
    for name in given:
        if name not in known:
            match = nearest(str(name), known)
            cure = f"Did you mean {match}?" if match else f"There are {', '.join(known)}."
            raise SettingError(f"There is no {what} {name!r} here. {cure}")


def _field_names(cls: Any) -> list[str]:
    return [field.name for field in dataclasses.fields(cls)]


class Setup:
    """Who plays, and by what settings. The tanks that the caller drives, the learners, come first."""

    def __init__(self, given: Mapping[str, Any]) -> None:
        own, limits = _field_names(Options), _field_names(Hosting)
        _check_names("option", given, own + limits)
        self.options = options = Options(**{name: given[name] for name in own if name in given})
        self.rules = _rules(options.rules)
        self.weights = _weights(options.reward_weights)
        self.hosting = Hosting(**{name: given[name] for name in limits if name in given})
        self.sides: list[Side] = []
        self.kinds: list[int] = []  # of each tank's driver
        self.learners: list[str] = []
        self.frozen: list[Frozen] = []  # the agents after the learners

    @classmethod
    def against(cls, opponent: object, given: Mapping[str, Any]) -> "Setup":
        """One learner. A list of opponents is repeated until all players are there."""
        setup = cls(given)
        opponents, wanted = opponent if isinstance(opponent, list | tuple) else [opponent], setup.options.players - 1
        if not 1 <= len(opponents) <= wanted:
            raise SettingError(
                f"With players={wanted + 1}, a list of opponents holds 1 to {wanted}, not {len(opponents)}. "
                "Change the list or `players`."
            )
        setup._add_learners(["Agent"])
        for each in itertools.islice(itertools.cycle(opponents), wanted):
            setup._add_opponent(each)
        return setup._finish()

    @classmethod
    def among_learners(cls, teams: int | Sequence[int] | None, given: Mapping[str, Any]) -> "Setup":
        """Only learners: each for itself, in this many equal teams, or in teams of these sizes."""
        setup = cls(given)
        names = (f"tank_{number}" for number in itertools.count())
        for size in _team_sizes(teams, setup.options.players):
            setup._add_learners(list(itertools.islice(names, size)))
        return setup._finish()

    def _add_learners(self, names: list[str]) -> None:
        self.sides.append(Side.driven(names, f"team_{len(self.sides)}" if len(names) > 1 else None))
        self.kinds += [AGENT] * len(names)
        self.learners += names

    def _add_opponent(self, opponent: Any) -> None:
        if isinstance(opponent, Network):
            opponent = Frozen(opponent)
        if isinstance(opponent, Frozen):
            self.sides.append(Side.driven([opponent.name]))
            self.kinds.append(AGENT)
            self.frozen.append(opponent)
        elif isinstance(opponent, str) and (level := opponent.strip().lower()) in LEVELS:
            self.sides.append(Side.driven([level.title()]))
            self.kinds.append(LEVELS[level])
        else:
            try:
                found = expand([opponent])
            except RobotLoadError as error:
                raise RobotLoadError(f"{error} The compiled opponents are {', '.join(LEVELS)}.") from None
            if len(found) != 1:
                raise RobotLoadError(f"{opponent} holds {len(found)} robots. Name one, or give a list of them.")
            self.sides += found
            self.kinds += [ROBOT] * len(found[0].members)

    def _finish(self) -> "Setup":
        options, count = self.options, len(self.kinds)
        check_room(self.rules, count)
        self.starts = checked_starts(self.rules, options.starts, count)
        contacts = int(options.contacts or min(count - 1, _USUAL_CONTACTS))
        self.interface = Interface(
            options.observation, contacts, options.radar, options.actions, int(options.frame_skip)
        )
        for frozen in self.frozen:
            if isinstance(frozen.policy, Network) and frozen.policy.interface != self.interface:
                raise SettingError(
                    f"The opponent was trained with {frozen.policy.interface}, and this environment has "
                    f"{self.interface}. Use the same options, or enter it as a robot with `as_robot`."
                )
        return self


def _rules(given: object) -> Rules:
    if isinstance(given, Mapping):
        _check_names("rule", given, _field_names(Rules))
        return Rules(**given)
    if not isinstance(given, Rules | None):
        raise SettingError(f"The rules must be a tankyard.Rules or a dict, as in Rules(width=1000), not {given!r}.")
    return given or Rules()


def _weights(given: object) -> list[float]:
    if given is None:
        given = dict.fromkeys(POINTS, 1.0)
    if not isinstance(given, Mapping):
        raise SettingError(f"reward_weights must be a dict, as in {{'win': 1.0}}, not {given!r}.")
    _check_names("part of the reward", given, REWARD_PARTS)
    for part, weight in given.items():
        check_range(f"The weight of {part}", weight, -1e9, 1e9)
    return [float(given.get(part, 0)) for part in REWARD_PARTS]


def _team_sizes(teams: Any, players: int) -> list[int]:
    if teams is None:
        return [1] * players
    if isinstance(teams, numbers.Integral) and 2 <= int(teams) <= players:
        sizes = [players // int(teams)] * int(teams)
    else:
        sizes = list(teams) if isinstance(teams, list | tuple) else []
    for size in sizes:
        check_range("A team's size", size, 1, players, whole=True)
    if len(sizes) < 2 or sum(sizes) != players:
        raise SettingError(
            f"With players={players}, teams must be a number from 2 that divides {players}, or a list of two or more "
            f"sizes that add up to {players}, not {teams!r}."
        )
    return sizes
