"""The options that all the environments take, checked."""

import dataclasses
import itertools
import numbers
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from tankyard.battle.results import POINTS
from tankyard.entrants.sides import Member, Side
from tankyard.errors import SettingError
from tankyard.hosting.source import RobotSource
from tankyard.rl.levels import LEVELS
from tankyard.rl.opponents import Opponent, Pool, Source, find_opponents
from tankyard.rl.portable.interface import Interface
from tankyard.settings import MAX_ROBOTS, Hosting, Rules, Start, check_choice, check_range, check_room, checked_starts
from tankyard.text import nearest

REWARD_PARTS = (*POINTS, "energy", "win")
MAX_FRAME_SKIP = 100
DEFAULT_OPPONENT = "medium"
CHANGEABLE = ("opponent", "scripted", "reward_weights", "starts", "max_episode_steps")
"""The options that an environment can be given anew."""
_USUAL_CONTACTS = 9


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


def check_names(what: str, given: Collection[str], known: Sequence[str]) -> None:
    for name in given:
        if name not in known:
            match = nearest(str(name), known)
            cure = f"Did you mean {match}?" if match else f"There are {', '.join(known)}."
            raise SettingError(f"There is no {what} {name!r} here. {cure}")


def _field_names(cls: Any) -> list[str]:
    return [field.name for field in dataclasses.fields(cls)]


OPTION_NAMES = (*_field_names(Options), *_field_names(Hosting), "opponent", "teams", "scripted")


class Place(NamedTuple):
    """One tank."""

    side: int
    name: str  # a learner's
    source: Source | None = None  # None for a learner


class Setup:
    """Who plays, and by what settings."""

    def __init__(self, given: Mapping[str, Any], *, is_multi_agent: bool = False) -> None:
        own, limits = _field_names(Options), _field_names(Hosting)
        self._is_multi_agent = is_multi_agent
        seating = {"teams": None, "scripted": None} if is_multi_agent else {"opponent": DEFAULT_OPPONENT}
        check_names("option", given, [*own, *limits, *seating])
        self.options = options = Options(**{name: given[name] for name in own if name in given})
        self.hosting = Hosting(**{name: given[name] for name in limits if name in given})
        self.given = {**vars(options), **vars(self.hosting), **seating, **given}
        """Every option's value."""
        self.rules = _rules(options.rules)
        self.weights = _weights(options.reward_weights)
        self.places: list[Place] = []
        self.team_names: list[str | None] = []  # of each side
        if is_multi_agent:
            self._seat_learners(self.given["teams"], self.given["scripted"])
        else:
            self._seat_opponents(self.given["opponent"])
        self.learners = [place.name for place in self.places if place.source is None]
        count = len(self.places)
        check_room(self.rules, count)
        self.starts = checked_starts(self.rules, options.starts, count)
        contacts = int(options.contacts or min(count - 1, _USUAL_CONTACTS))
        self.interface = Interface(
            options.observation, contacts, options.radar, options.actions, int(options.frame_skip)
        )

    def _seat_opponents(self, opponent: object) -> None:
        """One learner. A list of opponents is repeated until all players are there."""
        opponents, wanted = opponent if isinstance(opponent, list | tuple) else [opponent], self.options.players - 1
        if not 1 <= len(opponents) <= wanted:
            raise SettingError(
                f"With players={wanted + 1}, a list of opponents holds 1 to {wanted}, not {len(opponents)}. "
                "Change the list or `players`. To draw one for each episode, use a Pool."
            )
        self.places, self.team_names = [Place(0, "Agent")], [None]
        for sources, team_name in itertools.islice(itertools.cycle(map(_sources, opponents)), wanted):
            self.places += [Place(len(self.team_names), "", source) for source in sources]
            self.team_names.append(team_name)

    def _seat_learners(self, teams: int | Sequence[int] | None, scripted: object) -> None:
        """Each for itself, in this many equal teams, or in teams of these sizes."""
        for side, size in enumerate(_team_sizes(teams, self.options.players)):
            self.places += [Place(side, f"tank_{len(self.places) + number}") for number in range(size)]
            self.team_names.append(f"team_{side}" if size > 1 else None)
        if not isinstance(scripted := {} if scripted is None else scripted, Mapping):
            raise SettingError(f'scripted must be a dict, as in {{"tank_1": "hard"}}, not {scripted!r}.')
        names = [place.name for place in self.places]
        check_names("tank", scripted, names)
        if len(scripted) == len(names):
            raise SettingError("Every tank is scripted. Leave at least one to be driven, or play a Battle.")
        for name, opponent in scripted.items():
            (source, *others), team_name = _sources(opponent)
            if others:
                raise SettingError(f"{name} is one tank, and {team_name} is a team. Give each of its robots a tank.")
            self.places[names.index(name)] = self.places[names.index(name)]._replace(source=source)

    def changed(self, changes: Mapping[str, Any]) -> "Setup":
        """With other values for options that can change."""
        check_names("option", changes, list(self.given))
        changeable = [name for name in CHANGEABLE if name in self.given]
        for name in changes.keys() - changeable:
            raise SettingError(
                f"{name} cannot change once an environment is made, so make a new one. "
                f"These can: {', '.join(changeable)}."
            )
        given = self.given | dict(changes)
        new = Setup({name: given[name] for name in OPTION_NAMES if name in given}, is_multi_agent=self._is_multi_agent)
        new.given = given
        if not changes.keys() & {"opponent", "scripted"}:
            new.places = self.places  # the same robots, with what they remember
        elif new.seating != self.seating:
            raise SettingError(
                f"The new {'scripted' if self._is_multi_agent else 'opponent'} must fill the same tanks as before, in "
                "the same teams. For other tanks, make a new environment."
            )
        return new

    @property
    def seating(self) -> list[tuple[int, bool]]:
        """Each tank's side, and whether it is a learner's."""
        return [(place.side, place.source is None) for place in self.places]

    def sides(self, opponents: Sequence[Opponent | None]) -> list[Side]:
        """For an episode with these opponents: one for each tank, and None for a learner."""
        members: list[list[Member]] = [[] for _ in self.team_names]
        for place, each in zip(self.places, opponents, strict=True):
            name = each.name.title() if each and each.name in LEVELS else each.name if each else place.name
            members[place.side].append(each.robot if each and each.robot else Member(RobotSource(), name))
        return list(map(Side, members, self.team_names))


def _sources(opponent: object) -> tuple[Sequence[Source], str | None]:
    if isinstance(opponent, Pool):
        return [opponent], None
    if isinstance(opponent, Mapping):
        raise SettingError("To draw opponents by weight, give tankyard.rl.Pool({...}) in place of the dict.")
    return find_opponents(opponent)


def _rules(given: object) -> Rules:
    if isinstance(given, Mapping):
        check_names("rule", given, _field_names(Rules))
        return Rules(**given)
    if not isinstance(given, Rules | None):
        raise SettingError(f"The rules must be a tankyard.Rules or a dict, as in Rules(width=1000), not {given!r}.")
    return given or Rules()


def _weights(given: object) -> list[float]:
    if given is None:
        given = dict.fromkeys(POINTS, 1.0)
    if not isinstance(given, Mapping):
        raise SettingError(f"reward_weights must be a dict, as in {{'win': 1.0}}, not {given!r}.")
    check_names("part of the reward", given, REWARD_PARTS)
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
