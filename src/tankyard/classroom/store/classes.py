"""Classes, and the students in them."""

import secrets
import time
import unicodedata
from typing import Literal, NamedTuple

from anyascii import anyascii

from tankyard.battle.battle import draw_seed
from tankyard.classroom.refusals import Conflict, NotAllowed, Refusal
from tankyard.classroom.store.database import Database, new_id

MAX_CLASSES = 100
MAX_STUDENTS = 100
"""In a class."""
MAX_NAME_LENGTH = 40
_CODE_LETTERS = "ABCDEFGHJKMNPQRSTUVWXYZ23456789"  # none that is read as another from the back of a room
_JOINERS = "\u200c\u200d"  # invisible, but Persian and emoji need them

LadderState = Literal["shown", "frozen", "hidden"]


class SchoolClass(NamedTuple):
    id: str
    name: str
    code: str
    seed: int
    is_open: bool
    ladder: LadderState
    deadline: float | None

    @property
    def is_past_deadline(self) -> bool:
        return self.deadline is not None and time.time() > self.deadline


class Student(NamedTuple):
    id: str
    class_id: str
    name: str
    name_key: str
    password_hash: str
    is_removed: bool


def new_code() -> str:
    """Eight letters and digits, as in `K7QM-3XWD`."""
    return "-".join("".join(secrets.choice(_CODE_LETTERS) for _ in range(4)) for _ in range(2))


def bare_code(typed: str) -> str:
    """The same whatever its letter case, spaces and dashes."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", typed).upper()))


def name_key(typed: str) -> str:
    """The same for names that read the same."""
    letters = unicodedata.normalize("NFKC", typed).casefold().replace("\u2019", "'")
    return "".join(letter for letter in letters if not letter.isspace() and letter not in _JOINERS)


def _tidy_name(typed: str) -> str:
    name = " ".join(unicodedata.normalize("NFC", typed).split())
    if not (name_key(name) and len(name) <= MAX_NAME_LENGTH and name_key(name).isprintable()):
        raise Refusal(f"A name needs 1 to {MAX_NAME_LENGTH} letters, on one line.")
    return name


def all_classes(db: Database) -> list[SchoolClass]:
    return db.rows(SchoolClass, "SELECT * FROM classes ORDER BY name COLLATE NOCASE")


def class_by_id(db: Database, class_id: str) -> SchoolClass | None:
    return db.row(SchoolClass, "SELECT * FROM classes WHERE id = ?", class_id)


def class_by_code(db: Database, typed: str) -> SchoolClass | None:
    return db.row(SchoolClass, "SELECT * FROM classes WHERE replace(code, '-', '') = ?", bare_code(typed))


def add_class(db: Database, name: str) -> str:
    if db.value("SELECT count(*) FROM classes") >= MAX_CLASSES:
        raise Refusal(f"A server holds {MAX_CLASSES} classes at most. Delete an old one first.")
    values = new_id(), _tidy_name(name), new_code(), draw_seed()
    db.run("INSERT INTO classes (id, name, code, seed) VALUES (?, ?, ?, ?)", *values)
    return values[0]


def rename_class(db: Database, class_id: str, name: str) -> None:
    db.run("UPDATE classes SET name = ? WHERE id = ?", _tidy_name(name), class_id)


def set_joining(db: Database, class_id: str, is_open: bool) -> None:
    db.run("UPDATE classes SET is_open = ? WHERE id = ?", is_open, class_id)


def set_deadline(db: Database, class_id: str, deadline: float | None) -> None:
    db.run("UPDATE classes SET deadline = ? WHERE id = ?", deadline, class_id)


def delete_class(db: Database, class_id: str) -> None:
    db.run("DELETE FROM classes WHERE id = ?", class_id)
    db.empty_log()


def students_of(db: Database, class_id: str) -> list[Student]:
    return db.rows(Student, "SELECT * FROM students WHERE class_id = ? ORDER BY name_key", class_id)


def student_by_id(db: Database, student_id: str) -> Student | None:
    return db.row(Student, "SELECT * FROM students WHERE id = ?", student_id)


def student_by_name(db: Database, class_id: str, typed: str) -> Student | None:
    return db.row(Student, "SELECT * FROM students WHERE class_id = ? AND name_key = ?", class_id, name_key(typed))


def student_signing_in(db: Database, class_id: str, typed: str) -> Student | None:
    """Today's keyboard may lack her name's accents. They can be left out, if that could mean nobody else."""
    if student := student_by_name(db, class_id, typed):
        return student
    plain = name_key(anyascii(typed))
    alike = [each for each in students_of(db, class_id) if plain and name_key(anyascii(each.name)) == plain]
    return alike[0] if len(alike) == 1 else None


def check_can_join(db: Database, class_id: str, name: str) -> None:
    if not db.value("SELECT is_open FROM classes WHERE id = ?", class_id):
        raise NotAllowed(
            "This class is closed to new students. If you have joined before, sign in. If not, ask your teacher."
        )
    if student_by_name(db, class_id, _tidy_name(name)):
        raise Conflict("Someone in this class has that name. If it is you, sign in. If not, add your last name.")
    if db.value("SELECT count(*) FROM students WHERE class_id = ?", class_id) >= MAX_STUDENTS:
        raise Refusal(f"This class is full: it has {MAX_STUDENTS} students. Ask your teacher to make another.")


def add_student(db: Database, class_id: str, name: str, password_hash: str) -> Student:
    check_can_join(db, class_id, name)
    student = Student(new_id(), class_id, _tidy_name(name), name_key(name), password_hash, False)
    db.run("INSERT INTO students VALUES (?, ?, ?, ?, ?, ?)", *student)
    return student


def rename_student(db: Database, student: Student, name: str) -> None:
    if (namesake := student_by_name(db, student.class_id, name)) and namesake.id != student.id:
        raise Conflict(f"This class has a {namesake.name} already. Choose another name.")
    db.run("UPDATE students SET name = ?, name_key = ? WHERE id = ?", _tidy_name(name), name_key(name), student.id)


def set_removed(db: Database, student_id: str, is_removed: bool) -> None:
    """A student who is removed keeps her work, but cannot sign in and is off the ladder."""
    db.run("UPDATE students SET is_removed = ? WHERE id = ?", is_removed, student_id)


def delete_student(db: Database, student_id: str) -> None:
    db.run("DELETE FROM students WHERE id = ?", student_id)
    db.empty_log()
