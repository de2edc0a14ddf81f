"""What a tournament comes to."""

import dataclasses
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tankyard.errors import SettingError
from tankyard.files import write_whole
from tankyard.league.fixtures import Played
from tankyard.league.players import Broken, Player
from tankyard.league.report.databases import note_reported
from tankyard.league.report.faults import Faults
from tankyard.league.report.figures import DIGITS, broken_notes, extent, interval, span, stage_name
from tankyard.league.report.spreadsheet import write_rows
from tankyard.league.statistics import Floats, measure
from tankyard.settings import Rules
from tankyard.tables import table
from tankyard.text import nearest


@dataclass(frozen=True)
class Standing:
    rank: int
    name: str
    aps: float
    """Its mean score over its opponents, from 0 to 100."""
    aps_low: float | None
    aps_high: float | None
    """The ends of a 95% interval, or None where the battles cannot give one."""
    pwin: float
    """The percentage of its pairings in which it scored above 50."""
    survival: float
    """The percentage of its rounds that it won."""
    rating: float
    """By Bradley and Terry, on Elo's scale, with a mean of 1500."""
    battles: int
    missed_ticks: int
    forfeits: int
    errors: list[str]
    entry: str

    @property
    def conduct(self) -> Faults:
        return Faults(self.missed_ticks, self.forfeits, self.errors)


@dataclass(frozen=True)
class Match:
    """A tie in a knockout. A bye has one name, and no scores or battles."""

    names: list[str]
    winner: str
    scores: list[float]
    battles: list[str]
    """Their ids."""


def rank(players: Sequence[Player], played: Played, stages: Mapping[Player, int]) -> tuple[list[Standing], Floats]:
    """The standings, by the stage reached and then by APS, and the pairs' scores in that order."""
    count, numbers = len(players), {player: number for number, player in enumerate(players)}
    who = np.array([numbers[player] for each, _ in played for player in each.players]).reshape(len(played), -1)
    sides = [side for _, outcome in played for side in outcome.sides]
    rounds = played[0][0].terms.rounds
    measures = measure(count, who, np.array([side.total for side in sides]).reshape(who.shape), rounds)
    battles = np.bincount(who.ravel(), minlength=count)
    survival = 100 * np.bincount(who.ravel(), [side.firsts for side in sides]) / (battles * rounds)
    conducts = [Faults() for _ in players]
    for number, side in zip(who.ravel().tolist(), sides, strict=True):
        if side.errors or side.missed_ticks or side.forfeits:
            conducts[number].add(players[number], side)
    merits = [(-stages.get(player, 0), -round(measures.aps[number], DIGITS)) for number, player in enumerate(players)]
    order = sorted(range(count), key=merits.__getitem__)
    ranks: dict[tuple[int, float], int] = {}
    standings = []
    for place, number in enumerate(order, 1):
        player, conduct = players[number], conducts[number]
        figures = measures.aps, measures.pwin, survival, measures.rating
        aps, pwin, rounds_won, rating = (round(float(each[number]), DIGITS) for each in figures)
        standings.append(
            Standing(
                ranks.setdefault(merits[number], place),
                player.name,
                aps,
                *interval(aps, measures.aps_half_width[number], 0.0, 100.0),
                pwin=pwin,
                survival=rounds_won,
                rating=rating,
                battles=int(battles[number]),
                entry=player.entry,
                **vars(conduct),
            )
        )
    return standings, measures.pairs[np.ix_(order, order)].round(DIGITS)


@dataclass(frozen=True, repr=False, eq=False)
class TournamentResult:
    standings: list[Standing]
    """Best first."""
    broken: list[Broken]
    pairs: Floats
    """Each robot's mean score against each other, in the order of the standings. NaN where they did not meet."""
    bracket: list[list[Match]]
    """A knockout's stages, the final last."""
    format: str
    seed: int
    rounds: int
    rules: Rules
    battles: Played
    played: int
    """How many of the battles this call played. The others were in the database."""
    db: Path | None

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints. It is the same however the work was shared out or interrupted."""
        names = [standing.name for standing in self.standings]
        return {
            "standings": [dataclasses.asdict(standing) for standing in self.standings],
            "broken": [dataclasses.asdict(each) for each in self.broken],
            "pairs": {
                name: {other: score for other, score in zip(names, row, strict=True) if score == score}
                for name, row in zip(names, self.pairs.tolist(), strict=True)
            },
            "bracket": [[dataclasses.asdict(match) for match in stage] for stage in self.bracket],
            "format": self.format,
            "seed": self.seed,
            "rounds": self.rounds,
            "rules": dataclasses.asdict(self.rules),
            "battles": len(self.battles),
        }

    def battles_of(self, name: str) -> list[dict[str, Any]]:
        """A robot's battles, each with its `id`, its `seed` and every side's total under `scores`."""
        names = [standing.name for standing in self.standings]
        entries = {Path(standing.entry): standing.name for standing in self.standings}
        if name not in names and (name := entries.get(Path(name), name)) not in names:
            raise SettingError(f"{name!r} is not in the standings. Did you mean {nearest(name, names, 0)}?")
        return [
            {
                "id": each.id,
                "seed": each.seed,
                "scores": {player.name: side.total for player, side in zip(each.players, outcome.sides, strict=True)},
            }
            for each, outcome in self.battles
            if any(player.name == name for player in each.players)
        ]

    def write_csv(self, path: str | os.PathLike[str]) -> None:
        """The standings, and then the robots that did not play."""
        rows = [vars(each) | {"errors": "\n\n".join(each.errors)} for each in self.standings]
        rows += [{"name": each.name, "entry": each.entry, "errors": each.error} for each in self.broken]
        write_rows(path, rows)

    def write_html(self, path: str | os.PathLike[str], title: str = "Tournament") -> None:
        """A report in one file, which needs no network."""
        from tankyard.league.report.page import render

        names = [each.name for each in self.standings]
        write_whole(path, render(self, title, names, self.battles, has_db=bool(self.db)).encode(errors="replace"))
        if self.db:
            note_reported(self.db)

    def summary(self) -> str:
        return extent(len(self.battles), self.rounds, self.rules, self.seed)

    def interval_note(self) -> str:
        """Why intervals are missing, if any are."""
        if all(each.aps_low is not None for each in self.standings):
            return ""
        if np.isnan(self.pairs).sum() > len(self.pairs):
            return "A knockout gives no intervals, since only winners play on. Add --top for a round robin first."
        return "There are too few battles for an interval. Raise --battles."

    def __repr__(self) -> str:
        rows = [["Rank", "Robot", "APS", "95% interval", "PWIN", "Survival", "Rating", "Battles"]]
        rows += [
            [
                *(str(each.rank), each.name, f"{each.aps:.2f}", span(each.aps_low, each.aps_high)),
                *(f"{each.pwin:.1f}", f"{each.survival:.1f}", f"{each.rating:.0f}", str(each.battles)),
            ]
            for each in self.standings
        ]
        notes = [note for each in self.standings for note in each.conduct.notes(each.name)]
        stages = [self._stage_text(number) for number in range(len(self.bracket))]
        lines = filter(None, [table(rows, [1]), self.interval_note(), self.summary()])
        return "\n\n".join([*broken_notes(self.broken), *notes, *stages, "\n".join(lines)])

    def _stage_text(self, number: int) -> str:
        rows = []
        for match in self.bracket[number]:
            if match.scores:
                (_, winner), (score, loser) = sorted(
                    zip(match.scores, match.names, strict=True), key=lambda side: side[1] != match.winner
                )
                rows.append(
                    ["", winner, "beat", loser, f"{100 - score:.1f} : {score:.1f}", " ".join(match.battles[:3])]
                )
        return f"{stage_name(len(self.bracket) - number)}\n{table(rows, [1, 3, 5])}"
