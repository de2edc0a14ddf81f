"""The ladder's battles and the marks, as a worker in the background has the league play them."""

import functools
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from tankyard.classroom.playing.battles import CLASS_RULES, HOSTING, side_of
from tankyard.classroom.store.files import Program
from tankyard.classroom.store.ladder import Result
from tankyard.entrants.downloads.submissions import Submission
from tankyard.files import temporary_folder
from tankyard.league.fixtures import battle_seed, fixture
from tankyard.league.league import League
from tankyard.league.marking.marking import MARKS_CSV, mark
from tankyard.league.players import Player
from tankyard.league.statistics import share
from tankyard.system import system

LADDER_ROUNDS = 10
_MOST_FORFEITS = 2  # in one battle; each can cost seconds
_MOST_WORKERS = 4


def _workers() -> int:
    return min(len(system.usable_cores()), _MOST_WORKERS)


@functools.cache
def _league() -> League:
    """It lasts as long as this process, so its workers stay warm and each robot has one trial."""
    return League(hosting=HOSTING, workers=_workers())


def play_pairs(
    pairs: Sequence[tuple[str, str]], programs: Mapping[str, Program], class_seed: int
) -> tuple[list[Result], dict[str, str]]:
    """The results, and what is wrong with each submission that cannot play.

    That is in our own words, as the league's error for a battle may quote both of its robots.
    """
    league = _league()
    terms, results, problems = league.terms(CLASS_RULES, LADDER_ROUNDS), [], {}

    def play(players: list[Player]) -> None:
        by_id = {player.entry: player for player in players}
        duels = [(by_id[first], by_id[second]) for first, second in pairs if by_id.keys() >= {first, second}]
        fixtures = [fixture(terms, duel, battle_seed(class_seed, duel, "ladder")) for duel in duels]
        for each, outcome in zip(fixtures, league.play(fixtures), strict=True):
            ids = [player.entry for player in each.players]
            results.append(Result(ids[0], ids[1], each.seed, float(share(*[side.total for side in outcome.sides]))))
            if stuck := [one for one, side in zip(ids, outcome.sides, strict=True) if side.forfeits > _MOST_FORFEITS]:
                problems.update(dict.fromkeys(stuck, "It got stuck in round after round of a ladder battle."))
                return

    with temporary_folder() as folder:
        sides = [side_of(program, folder / one, label=one) for one, program in programs.items()]
        _, broken = league.play_with(sides, terms, play, least=0)
    return results, problems | {each.entry: "It would not start, or got stuck, on the ladder." for each in broken}


def write_marks(submissions: Sequence[Submission], against: Sequence[str], seed: int, archive: Path) -> None:
    """A zip with `marks.csv`, and a page for each student."""
    with temporary_folder() as out, zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as zipped:
        result = mark(submissions, against=against, out=out, seed=seed, hosting=HOSTING, workers=_workers())
        for name in MARKS_CSV, *(each.page for each in result.marks):
            zipped.write(out / name, name)
