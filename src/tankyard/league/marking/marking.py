"""Playing every student's robot against the same opponents, on the same seeds."""

import dataclasses
import itertools
import os
import statistics
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Unpack

from tankyard.entrants.downloads.copies import Copies
from tankyard.entrants.downloads.submissions import MARKS_DB
from tankyard.entrants.entrants import Enterable
from tankyard.entrants.sides import Member, Side
from tankyard.errors import RobotLoadError, SettingError, WriteError
from tankyard.files import temporary_folder
from tankyard.league.fixtures import MAX_BATTLES, Fixture, Outcome, Played, Terms, battle_seed, fixture
from tankyard.league.formats.scorings import figure
from tankyard.league.league import League, Options, Progress
from tankyard.league.marking.pages import Pages, page_names
from tankyard.league.marking.previewing import StrPath, Submissions, preview
from tankyard.league.marking.results import Mark, MarkingResult
from tankyard.league.players import Player
from tankyard.league.report.faults import Faults, warn_of_errors
from tankyard.settings import Rules, check_range, check_room

MARKS_CSV = "marks.csv"
MAX_OPPONENTS = 100


def mark(
    submissions: Submissions,
    *,
    against: Iterable[Enterable],
    out: StrPath,
    roster: StrPath | None = None,
    starters: Iterable[StrPath] = (),
    battles: int = 2,
    rounds: int = 10,
    rules: Rules = Rules(),  # noqa: B008 (it is frozen)
    **options: Unpack[Options],
) -> MarkingResult:
    """Mark a download, or a list of `Submission`s, and write `marks.csv` and a page for each student in `out`.

    Each student plays `battles` duels with each robot of `against`. They are kept in `out`, unless `db` is given, so
    that none is played twice. `options` are those of `tankyard.league.league.League`.
    """
    against = [against] if isinstance(against, str | os.PathLike) else list(against)
    out = Path(out)
    own_files = [out, *(each for each in against if isinstance(each, str | os.PathLike))]
    found = preview(submissions, roster=roster, starters=starters, leave_out=own_files)
    check_range(
        "The number of battles", battles, 1, MAX_BATTLES // (len(found.marks) * max(1, len(against))), whole=True
    )
    _prepare(out, submissions)
    options["db"] = db = options.get("db") or out / MARKS_DB
    with League(**options) as league, temporary_folder() as scratch:
        terms = league.terms(rules, rounds)
        opponents = _opponents(league, terms, against)
        sides, reasons = _sides(found.marks, scratch)

        def play(players: list[Player]) -> Played:
            fixtures = [
                fixture(terms, (player, opponent), battle_seed(league.seed, [opponent], number))
                for player, opponent, number in itertools.product(players, opponents, range(battles))
            ]
            return list(zip(fixtures, league.play(fixtures), strict=True))

        played, broken = league.play_with(sides, terms, play, least=0, may_start_early=True)
    reasons |= {each.entry: each.error for each in broken}
    own_battles: dict[str, list[tuple[Fixture, Outcome]]] = defaultdict(list)
    for each, outcome in played:
        own_battles[each.players[0].entry].append((each, outcome))
    _warn_of_opponents(played)
    marks = [
        _marked(dataclasses.replace(each, page=page), own_battles[each.label], reasons.get(each.label, ""))
        for each, page in zip(found.marks, page_names(found.marks), strict=True)
    ]
    names = [each.name for each in opponents]
    result = MarkingResult(
        marks, found.platform, found.strays, names, battles, rounds, rules, league.seed, league.played, out
    )
    result.write_csv(out / MARKS_CSV)
    pages, on_progress = Pages(result, Path(db), terms.hosting.isolation), options.get("on_progress")
    for done, each_mark in enumerate(marks, 1):
        pages.write(each_mark, own_battles[each_mark.label])
        if on_progress:
            on_progress(Progress(done, len(marks), unit="pages"))
    pages.remove_outdated()
    return result


def _prepare(out: Path, submissions: Submissions) -> None:
    if isinstance(submissions, str | os.PathLike) and out.resolve() == Path(submissions).resolve():
        raise SettingError(f"{out} has the students' work. Name another folder for the marks.")
    if out.exists() and not out.is_dir():
        raise SettingError(f"{out} is a file. Name a folder for the marks.")
    if (out / MARKS_CSV).exists() and not ((out / MARKS_DB).exists() or Pages.are_in(out)):
        raise SettingError(
            f"{out / MARKS_CSV} was not written by tankyard mark, and is left alone. Name another folder."
        )
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise WriteError(out, error) from None


def _opponents(league: League, terms: Terms, against: Sequence[Enterable]) -> list[Player]:
    """A mark without one of them would mean something else, so all must load."""
    players, broken = league.gather(against)
    if not 0 < len(players) + len(broken) <= MAX_OPPONENTS:
        raise SettingError(f"Name 1 to {MAX_OPPONENTS} opponents, as in: --against Spinner Rammer Sniper")
    if broken := broken or league.try_out(players, terms)[1]:
        raise RobotLoadError("\n".join(f"The opponent {each.name} cannot play: {each.error}" for each in broken))
    check_room(terms.rules, 1 + max(len(each.members) for each in players))
    return players


def _sides(marks: Sequence[Mark], scratch: Path) -> tuple[list[Side], dict[str, str]]:
    """The robots, and by their labels why the others have none. No robot has saved data: a mark is of her files."""
    copies, sides, reasons = Copies(scratch), [], {}
    for each in marks:
        try:
            sides.append(Side([Member(copies.source(each.choice, each.label), data_dir=scratch / "no data")]))
        except RobotLoadError as error:
            reasons[each.label] = str(error)
    return sides, reasons


def _marked(mark: Mark, battles: Played, reason: str) -> Mark:
    if not battles:
        return dataclasses.replace(mark, reason=_in_her_words(reason, mark))
    shares, conduct = defaultdict(list), Faults()
    for each, outcome in battles:
        shares[each.players[1].name].append(figure("PERCENT_SCORE", outcome, each.terms.rounds))
        conduct.add(each.players[0], outcome.sides[0])
    return dataclasses.replace(
        mark,
        score=round(statistics.fmean(itertools.chain(*shares.values())), 2),
        scores={name: round(statistics.fmean(own), 2) for name, own in shares.items()},
        problems=conduct.summary(),
        errors=tuple(_in_her_words(error, mark) for error in conduct.errors),
    )


def _in_her_words(error: str, mark: Mark) -> str:
    """With her files' own names."""
    return error.replace(f"{mark.label}{os.sep}", "").replace(f"{mark.label}: ", f"{mark.file}: ", 1)


def _warn_of_opponents(played: Played) -> None:
    conduct: dict[str, Faults] = defaultdict(Faults)
    for each, outcome in played:
        conduct[each.players[1].name].add(each.players[1], outcome.sides[1])
    for name, faults in conduct.items():
        warn_of_errors(name, faults)
