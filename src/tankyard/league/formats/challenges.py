"""One robot against a fixed list of battles, scored as RoboRunner does."""

import itertools
import os
import warnings
from collections import defaultdict
from collections.abc import Generator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Unpack

from tankyard.entrants.entrants import Enterable
from tankyard.errors import RobotLoadError, SettingError, TankyardWarning
from tankyard.league.fixtures import MAX_BATTLES, Fixture, Outcome, Terms
from tankyard.league.formats.challenge_result import ChallengeResult, Group, Line
from tankyard.league.formats.course import Course, LineUp
from tankyard.league.formats.history import History
from tankyard.league.formats.rrc import Challenge, read_challenge
from tankyard.league.formats.scorings import Scoresheet, by_line
from tankyard.league.league import League, Options
from tankyard.league.players import Player
from tankyard.league.report.faults import Faults, refuse_errors, warn_of_errors
from tankyard.league.statistics import first_smart_seasons, next_smart_battles
from tankyard.settings import check_range, check_room

_COUNTS_ONLY_BULLETS = "MOVEMENT_CHALLENGE", "ENERGY_CONSERVED"
_LEAST_GAIN_TOLD = 2.0  # points. A mover that brushes walls now and then gains less
_Battles = Generator[tuple[int, Fixture, Outcome], None, None]  # each with its line


def challenge(
    file: str | os.PathLike[str] | Challenge,
    robot: Enterable,
    *,
    battles: int = 10,
    smart: bool = False,
    allow_errors: bool = False,
    **options: Unpack[Options],
) -> ChallengeResult:
    """Play each line of a `.rrc` file or a `Challenge` `battles` times. Every robot gets the same seeds.

    With `smart`, that many are played in all, but more of them where the score is least sure. With 0 battles, nothing
    is played, and all that the database has is scored.
    The robot's error or forfeit raises `RobotError`, unless `allow_errors`. An opponent's gives a warning.
    Opponents are looked up beside the file too. `options` are those of `tankyard.league.league.League`.
    """
    wanted, path = (file, None) if isinstance(file, Challenge) else (read_challenge(file), Path(file))
    lines = [line for group in wanted.groups.values() for line in group]
    check_range("The number of battles", battles, 0, MAX_BATTLES // len(lines), whole=True)
    if smart and not battles:
        raise SettingError("With 0 seasons nothing is played, so leave out --smart.")
    with League(only_reads=not battles, **options) as league:
        terms = league.terms(wanted.rules, wanted.rounds)
        course = Course(terms, league.seed, _enter(league, terms, lines, path))
        challenger = league.gather_one(robot, terms)
        tanks = [sum(len(each.members) for each in line) for line in course.lines]
        check_room(terms.rules, len(challenger.members) + max(tanks))
        sheet = Scoresheet(wanted.scoring, terms.rounds, [len(group) for group in wanted.groups.values()], tanks)
        conduct, others = Faults(), defaultdict[str, Faults](Faults)
        source = (
            _play(league, course, challenger, sheet, battles, smart) if battles else _stored(league, course, challenger)
        )
        with closing(source):
            for line, each, outcome in source:
                sheet.add(line, each, outcome)
                if not allow_errors:
                    refuse_errors(each, outcome, 0)
                for side, player in enumerate(each.players):
                    (others[player.name] if side else conduct).add(player, outcome.sides[side])
    for name, other in others.items():
        warn_of_errors(name, other)
    if wanted.scoring in _COUNTS_ONLY_BULLETS:
        _warn_of_self_harm(challenger, sheet)
    return ChallengeResult(
        wanted.name,
        challenger.name + challenger.params_label,
        wanted.scoring,
        *sheet.overall(),
        groups=[_group(name, own, course, sheet) for name, own in zip(wanted.groups, sheet.groups, strict=True)],
        conduct=conduct,
        battles=sum(map(len, sheet.battles)),
        seed=league.seed,
        rounds=terms.rounds,
        rules=terms.rules,
        played=league.played,
        past=History(league.store.path, course.bare(), [("this", challenger.bare())]),
        blank_sheet=sheet.anew(battles=()),
    )


def _play(league: League, course: Course, challenger: Player, sheet: Scoresheet, seasons: int, smart: bool) -> _Battles:
    """The caller adds each to `sheet`. Smart battles are chosen once the first seasons are all in."""
    lines = range(len(course.lines))
    wave = [(line, season) for season in range(first_smart_seasons(seasons) if smart else seasons) for line in lines]
    left = seasons * len(lines)
    while wave:
        left -= len(wave)
        fixtures = [course.battle(challenger, course.lines[line], season) for line, season in wave]
        with closing(league.play(fixtures, max(0, left))) as outcomes:
            yield from zip([line for line, _ in wave], fixtures, outcomes, strict=True)
        samples, figures, weights = sheet.samples(sheet.groups)
        chosen = next_smart_battles(figures, weights, list(map(len, samples)), left)
        wave = [
            (line, len(done) + more)
            for sample, done, count in zip(samples, figures, chosen, strict=True)
            for more in range(count)
            for line in sample
        ]


def _stored(league: League, course: Course, challenger: Player) -> _Battles:
    battles = by_line(list(course.stored_seasons(league.store, challenger)), len(course.lines))
    if not any(battles):
        raise SettingError(
            f"{league.store.path} has no battles of {challenger.name} in this challenge, with its present code, "
            "parameters and saved data, and this seed and these options. Play some with --seasons 1, or see what is "
            "stored with tankyard results."
        )
    yield from ((line, each, outcome) for line, own in enumerate(battles) for each, outcome in own)


def _group(name: str, lines: Sequence[int], course: Course, sheet: Scoresheet) -> Group:
    rows = []
    for line in lines:
        names, figures = [opponent.name for opponent in course.lines[line]], sheet.figures[line]
        if figures:
            worst, _ = sheet.battles[line][figures.index(min(figures))]
            rows.append(Line(names, *sheet.estimate([[line]]), worst.id, len(figures)))
        else:
            rows.append(Line(names))
    score, low, high = sheet.estimate([lines]) if any(row.battles for row in rows) else (None, None, None)
    return Group(name, score, low, high, rows)


def _enter(league: League, terms: Terms, lines: Sequence[Sequence[Enterable]], named_in: Path | None) -> list[LineUp]:
    """Each line's opponents. A score without one of them would mean something else, so all must load."""
    found: dict[str | int, list[Player]] = {}
    faults = []
    for entrant in itertools.chain(*lines):
        if _key(entrant) not in found:
            try:
                found[_key(entrant)], unreadable = league.gather([entrant], named_in=named_in)
                faults += [each.error for each in unreadable]
            except RobotLoadError as error:
                found[_key(entrant)] = []
                faults.append(str(error))
    if not faults:
        faults = [each.error for each in league.try_out(list(itertools.chain(*found.values())), terms)[1]]
    if faults:
        raise RobotLoadError("\n".join(dict.fromkeys(faults)))
    return [tuple(player for entrant in line for player in found[_key(entrant)]) for line in lines]


def _key(entrant: Enterable) -> str | int:
    return entrant if isinstance(entrant, str) else id(entrant)


def _warn_of_self_harm(challenger: Player, sheet: Scoresheet) -> None:
    """RoboRunner's figure counts only bullets, so energy that a robot spends itself looks like bullets dodged."""
    score, strict = sheet.overall()[0], sheet.anew("STRICT_MOVEMENT").overall()[0]
    if score - strict >= _LEAST_GAIN_TOLD:
        warnings.warn(
            f"{challenger.name} gained {score - strict:.2f} points by losing energy to other things than bullets, such "
            "as its own shots or walls, since this scoring counts only bullets, as RoboRunner's does. Stop it firing "
            f"or hitting walls, or score by STRICT_MOVEMENT, which gives it {strict:.2f}.",
            TankyardWarning,
            stacklevel=3,
        )
