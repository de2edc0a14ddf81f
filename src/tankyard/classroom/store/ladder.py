"""Submissions, and the ladder on which each student's last good one meets every classmate's."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from tankyard.classroom.store.classes import LadderState, SchoolClass
from tankyard.classroom.store.database import Database, new_id
from tankyard.classroom.store.files import Program

KEPT_SUBMISSIONS = 5
_DIGITS = 1


class Entry(NamedTuple):
    """The submission that a student has on the ladder."""

    id: str
    student_id: str
    class_id: str
    name: str
    main: str
    submitted_at: float


class Place(NamedTuple):
    student_id: str
    name: str
    score: float | None
    """Her mean share of the points, from 0 to 100. None before her first battle."""
    wins: int
    battles: int
    rank: int | None = None


class Result(NamedTuple):
    """A battle between two submissions."""

    first: str
    second: str
    seed: int
    share: float
    """The first one's."""


class OwnBattle(NamedTuple):
    student_id: str
    name: str
    """These two are her opponent's."""
    share: float


def submit(db: Database, student_id: str, program: Program, submitted_at: float) -> None:
    """It must have passed its trial."""
    with db.transaction():
        forget_battles_of(db, student_id)
        db.run("DELETE FROM submissions WHERE student_id = ? AND problem != ''", student_id)
        db.run(
            "INSERT INTO submissions (id, student_id, main, submitted_at, files) VALUES (?, ?, ?, ?, ?)",
            *(new_id(), student_id, program.main, submitted_at, json.dumps(program.files, ensure_ascii=False)),
        )
        oldest = "SELECT number FROM submissions WHERE student_id = ? ORDER BY number DESC LIMIT -1 OFFSET ?"
        db.run(f"DELETE FROM submissions WHERE number IN ({oldest})", student_id, KEPT_SUBMISSIONS)


def withdraw(db: Database, submission_id: str, problem: str) -> None:
    """One that broke on the ladder. Her previous good one takes its place."""
    with db.transaction():
        db.run("UPDATE submissions SET problem = ? WHERE id = ?", problem, submission_id)
        db.run("DELETE FROM ladder_battles WHERE own = ?1 OR other = ?1", submission_id)


def forget_battles_of(db: Database, student_id: str) -> None:
    hers = "SELECT id FROM submissions WHERE student_id = ?1"
    db.run(f"DELETE FROM ladder_battles WHERE own IN ({hers}) OR other IN ({hers})", student_id)


def latest_problem(db: Database, student_id: str) -> str:
    """Why her newest submission was withdrawn, if it was."""
    return db.value("SELECT problem FROM submissions WHERE student_id = ? ORDER BY number DESC", student_id) or ""


def entries_of(db: Database, class_id: str) -> list[Entry]:
    return db.rows(Entry, "SELECT * FROM entries WHERE class_id = ? ORDER BY name COLLATE NOCASE", class_id)


def entry_of(db: Database, student_id: str | None) -> Entry | None:
    return db.row(Entry, "SELECT * FROM entries WHERE student_id = ?", student_id)


def program_of(db: Database, submission_id: str) -> Program:
    main, files = db.run("SELECT main, files FROM submissions WHERE id = ?", submission_id).fetchall()[0]
    return Program(main, json.loads(files))


def missing_pairs(db: Database, class_id: str, most: int) -> list[tuple[str, str]]:
    """Submissions that have yet to meet. Whoever has played least goes first, against those who have played least."""
    sql = "SELECT id, (SELECT count(*) FROM ladder_battles WHERE own = id) AS played FROM entries WHERE class_id = ?"
    ids = [row[0] for row in db.run(f"{sql} ORDER BY played, id", class_id)]
    met = {*ids[:1], *db.rows(str, "SELECT other FROM ladder_battles WHERE own = ?", ids[0] if ids else "")}
    return [(ids[0], other) for other in ids if other not in met][:most]


def add_results(db: Database, class_id: str, results: Sequence[Result]) -> None:
    """Leaves out those of a submission that has been replaced meanwhile."""
    current = {entry.id for entry in entries_of(db, class_id)}
    with db.transaction():
        for first, second, seed, share in results:
            if {first, second} <= current:
                sql = "REPLACE INTO ladder_battles VALUES (?1, ?2, 1, ?3, ?4), (?2, ?1, 0, ?3, 100 - ?4)"
                db.run(sql, first, second, seed, share)


def battles_of(db: Database, entry: Entry) -> list[OwnBattle]:
    """Her worst first, as those teach most."""
    sql = "SELECT student_id, name, share FROM entries JOIN ladder_battles ON own = ? AND other = id WHERE class_id = ?"
    return db.rows(OwnBattle, f"{sql} ORDER BY share, name", entry.id, entry.class_id)


def result_between(db: Database, own: Entry, other: Entry) -> Result | None:
    sql = "SELECT own, other, seed, share FROM ladder_battles WHERE is_first AND own IN (?1, ?2) AND other IN (?1, ?2)"
    return db.row(Result, sql, own.id, other.id)


def places(db: Database, class_id: str) -> list[Place]:
    """As they are now, the best first."""
    sql = (
        "SELECT student_id, name, avg(share), count(*) FILTER (WHERE share > 50), count(share) "
        "FROM entries LEFT JOIN ladder_battles ON own = id WHERE class_id = ? GROUP BY id"
    )
    return _ranked(db.rows(Place, sql, class_id))


def places_for_students(db: Database, school_class: SchoolClass) -> list[Place]:
    if school_class.ladder != "frozen":
        return places(db, school_class.id) if school_class.ladder == "shown" else []
    sql = (
        "SELECT id, name, score, wins, battles FROM frozen_places JOIN students ON id = student_id "
        "WHERE class_id = ? AND NOT is_removed"
    )
    return _ranked(db.rows(Place, sql, school_class.id))


def set_state(db: Database, school_class: SchoolClass, state: LadderState) -> None:
    """Freezing keeps the places as they are now, for students to see while the ladder goes on."""
    with db.transaction():
        if state == "frozen" != school_class.ladder:
            hers = "SELECT id FROM students WHERE class_id = ?"
            db.run(f"DELETE FROM frozen_places WHERE student_id IN ({hers})", school_class.id)
            for student_id, _, score, wins, battles, _ in places(db, school_class.id):
                db.run("INSERT INTO frozen_places VALUES (?, ?, ?, ?)", student_id, score, wins, battles)
        db.run("UPDATE classes SET ladder = ? WHERE id = ?", state, school_class.id)


def _ranked(unranked: Sequence[Place]) -> list[Place]:
    """Scores that read the same share a rank."""
    scores = {each.student_id: round(each.score, _DIGITS) for each in unranked if each.score is not None}
    best_first = sorted(scores.values(), reverse=True)
    ranked = [
        each._replace(score=score, rank=None if score is None else 1 + best_first.index(score))
        for each in unranked
        for score in [scores.get(each.student_id)]
    ]
    return sorted(ranked, key=lambda each: (each.rank or len(ranked) + 1, each.name.casefold()))
