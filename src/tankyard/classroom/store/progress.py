"""How each student's Runs went: the lessons that she has passed, and what she is stuck on."""

import time
from collections import defaultdict
from typing import NamedTuple

from tankyard.classroom.lessons.course import LESSONS, Lesson, lesson_in
from tankyard.classroom.store.database import Database

_STUCK_AFTER_ERRORS, _STUCK_AFTER_MISSES = 3, 6


class Attempt(NamedTuple):
    """Her latest Run of a file."""

    file: str
    ran_at: float
    has_passed: bool
    """Then or earlier."""
    failures: int
    """In a row."""
    error: str
    line: int | None
    missing: str

    @property
    def lesson(self) -> Lesson | None:
        return lesson_in(self.file)

    @property
    def is_stuck(self) -> bool:
        return self.failures >= (_STUCK_AFTER_ERRORS if self.error else _STUCK_AFTER_MISSES)


class Progress(NamedTuple):
    attempts: list[Attempt]
    """The latest last."""

    @property
    def latest(self) -> Attempt | None:
        return self.attempts[-1] if self.attempts else None

    @property
    def passed(self) -> set[str]:
        """The lessons' files."""
        return {each.file for each in self.attempts if each.has_passed}

    @property
    def next_lesson(self) -> Lesson | None:
        passed = self.passed
        return next((lesson for lesson in LESSONS if lesson.file not in passed), None)


def record_run(db: Database, student_id: str, file: str, *, error: str, line: int | None, missing: str) -> None:
    has_failed = bool(error or missing)
    db.run(
        "INSERT INTO progress VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT (student_id, file) DO UPDATE SET "
        "ran_at = ?3, has_passed = has_passed OR ?4, failures = (failures + 1) * ?5, "
        "error = ?6, line = ?7, missing = ?8",
        *(student_id, file, time.time(), bool(lesson_in(file)) and not has_failed, has_failed, error, line, missing),
    )


def progress_of(db: Database, student_id: str) -> Progress:
    rows = db.run("SELECT * FROM progress WHERE student_id = ? ORDER BY ran_at", student_id)
    return Progress([Attempt(*row[1:]) for row in rows])


def progress_of_class(db: Database, class_id: str) -> dict[str, Progress]:
    """By students' ids."""
    found: dict[str, Progress] = defaultdict(lambda: Progress([]))
    sql = "SELECT progress.* FROM progress JOIN students ON id = student_id WHERE class_id = ? ORDER BY ran_at"
    for student_id, *attempt in db.run(sql, class_id):
        found[student_id].attempts.append(Attempt(*attempt))
    return found
