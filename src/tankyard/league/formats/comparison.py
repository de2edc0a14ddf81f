"""Is the new version better? Both play the same opponents on the same seeds, until the answer is clear."""

import itertools
import math
import os
import warnings
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Literal, Unpack

from tankyard.entrants.entrants import Enterable
from tankyard.entrants.finding import expand
from tankyard.errors import RobotLoadError, SettingError, TankyardWarning
from tankyard.league.fixtures import MAX_BATTLES, Played
from tankyard.league.formats.comparison_result import Change, Comparison, Look, Opponent, Version
from tankyard.league.formats.course import Course
from tankyard.league.formats.history import History
from tankyard.league.formats.paired import PairedFigures
from tankyard.league.formats.tournaments import DEFAULTS, checked_melee_size
from tankyard.league.league import League, Options
from tankyard.league.players import Player
from tankyard.league.report.faults import Faults, refuse_errors, warn_of_errors
from tankyard.league.report.figures import DIGITS, interval
from tankyard.settings import Rules, check_choice, check_range, check_room

Format = Literal["duels", "melee", "teams"]
_LEAST_BATCH = 200  # battles; workers wait for each other only at the end of a batch
_LOOKS_APART = 1.02  # so that a few hundred are kept, however long it takes


def usual_format(new: Enterable, folders: Sequence[str | os.PathLike[str]] = ()) -> Format:
    with suppress(RobotLoadError):  # which entering it will report
        if all(side.is_team for side in expand([new], list(map(Path, folders)))):
            return "teams"
    return "duels"


def compare(
    new: Enterable,
    old: Enterable,
    against: Iterable[Enterable],
    *,
    format: Format | None = None,
    melee_size: int | None = None,
    margin: float = 1.0,
    max_battles: int = 100_000,
    rounds: int | None = None,
    rules: Rules | None = None,
    allow_errors: bool = False,
    **options: Unpack[Options],
) -> Comparison:
    """Play until `new` proves better than `old`, worse, or within `margin` points of APS.

    `format` gives the rules and rounds as in `tournament`, and is by default `teams` for a team and otherwise `duels`.
    `max_battles` counts both versions' battles. An error or a forfeit of `new` raises `RobotError`, unless
    `allow_errors`. `options` are those of `tankyard.league.league.League`.
    """
    format = usual_format(new, options.get("folders", ())) if format is None else format
    check_choice("The format of a comparison", format, ("duels", "melee", "teams"))
    melee_size = checked_melee_size(format, melee_size)
    check_range("The margin, in points of APS,", margin, 0.001, 100)
    check_range("The most battles", max_battles, 2, MAX_BATTLES, whole=True)
    usual_rules, usual_rounds = DEFAULTS[format]
    with League(**options) as league:
        terms = league.terms(usual_rules if rules is None else rules, usual_rounds if rounds is None else rounds)
        earlier = league.gather_one(old, terms)  # first, as it is in the history
        versions = league.gather_one(new, terms), earlier
        names = _names(*versions)
        _warn_of_slips(versions, names)

        def play(opponents: list[Player]) -> _Trial:
            course = Course(terms, league.seed, [(each,) for each in opponents], melee_size)
            trial = _Trial(course, versions, margin, allow_errors)
            trial.play(league, max_battles)
            return trial

        least = 2 if format == "melee" else 1
        trial, broken = league.play_with(against, terms, play, least=least, teams_only=format == "teams")
    warn_of_errors(names[1], trial.conducts[1])
    for opponent, conduct in trial.opponents_conduct.items():
        warn_of_errors(opponent.name, conduct)
    aps, *others = (Change(*each) for each in trial.figures.changes())
    return Comparison(
        trial.test.verdict,
        aps.difference,
        aps.low,
        aps.high,
        margin,
        Version(names[0], aps.new, trial.conducts[0]),
        Version(names[1], aps.old, trial.conducts[1]),
        survival=others[0],
        damage=others[1],
        enemy_damage=others[2],
        opponents=trial.opponents(),
        broken=broken,
        format=format,
        battles=trial.battles,
        seed=league.seed,
        rounds=terms.rounds,
        rules=terms.rules,
        played=league.played,
        looks=[*trial.looks[:-1], trial.look()],
        past=History(
            league.store.path, trial.course.bare(), [("new", versions[0].bare()), ("old", versions[1].bare())]
        ),
    )


def _names(new: Player, old: Player) -> tuple[str, str]:
    choices = (
        (new.name + new.params_label, old.name + old.params_label),
        (new.entry + new.params_label, old.entry + old.params_label),
        (f"{new.name}{new.params_label} (new)", f"{old.name}{old.params_label} (old)"),
    )
    return next(names for names in choices if names[0] != names[1])


def _warn_of_slips(versions: Sequence[Player], names: Sequence[str]) -> None:
    """Before the battles, which may take long."""
    if versions[0].fingerprint == versions[1].fingerprint:
        text = (
            f"{names[0]} and {names[1]} have the same code and parameters, so they cannot differ. Is the change saved?"
        )
    elif versions[0].has_data != versions[1].has_data:
        with_data, without = names if versions[0].has_data else reversed(names)
        text = (
            f"{with_data} starts each battle with saved data, and {without} with none, so that is compared too. "
            "To compare their code alone, add --clean-data (in Python, clean_data=True)."
        )
    else:
        return
    warnings.warn(text, TankyardWarning, stacklevel=3)


class _Trial:
    """A pass is a season of each version. They are judged in order, whenever they end."""

    def __init__(self, course: Course, versions: tuple[Player, Player], margin: float, allow_errors: bool) -> None:
        self.course, self._versions, self._allow_errors = course, versions, allow_errors
        self.figures = PairedFigures(course, margin)
        self.test = self.figures.overall[0]
        self.conducts = Faults(), Faults()
        self.opponents_conduct = {opponent: Faults() for (opponent,) in course.lines}
        self.looks: list[Look] = []
        line_ups = course.line_ups(0)
        self._pass_size = 2 * len(line_ups)
        largest = sorted(len(each.members) for each in self.opponents_conduct)[-len(line_ups[0]) :]
        check_room(course.terms.rules, sum(largest) + max(len(each.members) for each in versions))

    @property
    def battles(self) -> int:
        return self._pass_size * self.test.passes

    def play(self, league: League, max_battles: int) -> None:
        test, pass_size, course = self.test, self._pass_size, self.course
        if not (most_passes := max_battles // pass_size):
            raise SettingError(f"Meeting each opponent takes {pass_size} battles. Raise --max-battles.")
        while test.passes < most_passes:
            end = min(test.passes + max(test.passes // 2, math.ceil(_LEAST_BATCH / pass_size)), most_passes)
            fixtures = [
                course.battle(version, opponents, number)
                for number in range(test.passes, end)
                for opponents in course.line_ups(number)
                for version in self._versions
            ]
            to_follow = max(0, round(min(test.passes_needed(), most_passes)) - end) * pass_size
            with closing(league.play(fixtures, to_follow, may_stop=True)) as outcomes:
                played = zip(fixtures, outcomes, strict=True)
                while one_pass := list(itertools.islice(played, pass_size)):
                    self._add(one_pass)
                    if test.verdict != "undecided":
                        return
                    if math.isfinite(test.half_width):
                        league.note = f"so far {test.difference:+.2f} ± {test.half_width:.2f}"

    def _add(self, one_pass: Played) -> None:
        if not self._allow_errors:
            for each, outcome in one_pass[::2]:
                refuse_errors(each, outcome, 0)
        self.figures.add(one_pass[::2], one_pass[1::2])
        for conduct, (each, outcome) in zip(itertools.cycle(self.conducts), one_pass):
            for seat, (player, side) in enumerate(zip(each.players, outcome.sides, strict=True)):
                (self.opponents_conduct[player] if seat else conduct).add(player, side)
        if not self.looks or self.battles >= _LOOKS_APART * self.looks[-1].battles:
            self.looks.append(self.look())

    def look(self) -> Look:
        test = self.test
        return Look(
            self.battles, round(test.difference, DIGITS), *interval(test.difference, test.half_width, -100, 100)
        )

    def opponents(self) -> list[Opponent]:
        opponents = []
        for number, player in enumerate(self.opponents_conduct):
            aps, *others = self.figures.changes(number)
            _, worst, old_battle = self.figures.worst[number]
            opponents.append(Opponent(player.name, *aps, worst, old_battle, *(Change(*each) for each in others)))
        return sorted(opponents, key=lambda each: -abs(each.difference))
