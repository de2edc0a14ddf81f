"""A class's knockout, which the teacher plays tie by tie."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

from tankyard.classroom.store.database import Database
from tankyard.league.formats.draws import bracket_order


class Tie(NamedTuple):
    """Its students are ids. None is a bye, a winner who is not known yet, or a student who has been deleted."""

    class_id: str
    stage: int
    position: int
    rounds: int
    first: str | None
    second: str | None
    winner: str | None
    share: float | None
    is_decided: bool


def draw(db: Database, class_id: str, seeded: Sequence[str], rounds: int) -> None:
    """In place of any earlier one. `seeded` has students' ids, the best first."""
    order = [None if seed is None else seeded[seed] for seed in bracket_order(len(seeded))]
    with db.transaction():
        clear(db, class_id)
        for stage in range(len(order).bit_length() - 1):
            for position in range(len(order) >> stage + 1):
                pair = (None, None) if stage else order[2 * position : 2 * position + 2]
                db.run(
                    "INSERT INTO ties VALUES (?, ?, ?, ?, ?, ?, NULL, NULL, 0)",
                    class_id,
                    stage,
                    position,
                    rounds,
                    *pair,
                )
        for tie in stages(db, class_id)[0]:
            if not (tie.first and tie.second):
                decide(db, record(db, tie, tie.first or tie.second, None))


def clear(db: Database, class_id: str) -> None:
    db.run("DELETE FROM ties WHERE class_id = ?", class_id)


def stages(db: Database, class_id: str) -> list[list[Tie]]:
    """The final last."""
    ties = db.rows(Tie, "SELECT * FROM ties WHERE class_id = ? ORDER BY stage, position", class_id)
    return [list(stage) for _, stage in itertools.groupby(ties, lambda tie: tie.stage)]


def next_tie(db: Database, class_id: str) -> Tie | None:
    return db.row(Tie, "SELECT * FROM ties WHERE class_id = ? AND NOT is_decided ORDER BY stage, position", class_id)


def record(db: Database, tie: Tie, winner: str | None, share: float | None) -> Tie:
    """The battle has been played, and the class has yet to see how it ends."""
    db.run(
        "UPDATE ties SET winner = ?, share = ? WHERE (class_id, stage, position) = (?, ?, ?)", winner, share, *tie[:3]
    )
    return tie._replace(winner=winner, share=share)


def decide(db: Database, tie: Tie) -> None:
    """Show its result, and move the winner on."""
    where, side = "WHERE (class_id, stage, position) = (?, ?, ?)", "second" if tie.position % 2 else "first"
    with db.transaction():
        db.run(f"UPDATE ties SET is_decided = 1 {where}", *tie[:3])
        db.run(f"UPDATE ties SET {side} = ? {where}", tie.winner, tie.class_id, tie.stage + 1, tie.position // 2)
