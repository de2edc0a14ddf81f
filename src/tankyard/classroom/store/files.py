"""A student's files, and their history. No text is replaced by someone who had not seen it."""

import hashlib
import re
import time
import unicodedata
from typing import NamedTuple

from tankyard.classroom.lessons.course import LESSONS
from tankyard.classroom.refusals import NotFound, Refusal, TooLarge
from tankyard.classroom.store.database import Database
from tankyard.entrants.new_robot import TEMPLATE

MAX_FILE_BYTES = 100_000
MAX_FILES = 30
"""Besides those that she is given."""
MAX_VERSIONS = 100
"""Of a file."""
MAX_HISTORY_BYTES = 5_000_000
OWN_ROBOT = "my_robot.py"
NEW_ROBOT = TEMPLATE.format(name="MyRobot")
GIVEN = {OWN_ROBOT: NEW_ROBOT} | {lesson.file: lesson.starter for lesson in LESSONS}
"""The files that everybody has, as they are until she changes them."""
_SECONDS_BETWEEN_VERSIONS = 120
_LARGE_CUT = 200  # characters
_LEAST_VERSION_BYTES = 1000  # what each counts as, so that empty ones are limited too


class File(NamedTuple):
    name: str
    text: str
    tab: str = ""
    """The page that saved it last."""
    sequence: int = 0
    """The number of that save among the page's."""
    saved_at: float = 0.0

    @property
    def revision(self) -> str:
        return hashlib.blake2b(self.text.encode(), digest_size=12).hexdigest()


class Version(NamedTuple):
    id: int
    occasion: str
    saved_at: float


class Program(NamedTuple):
    """A robot's file, with those that it imports."""

    main: str
    files: dict[str, str]


def tidy_file_name(typed: str) -> str:
    """One that Python can import: `My robot (2).py` becomes `My_robot_2.py`."""
    stem = re.sub(r"(?i)(\.py|\.txt)+$", "", unicodedata.normalize("NFKC", typed).strip())
    stem = re.sub(r"\W+", "_", stem).strip("_")
    if not 0 < len(stem) <= 40:
        raise Refusal("A file's name needs 1 to 40 letters or digits, as in spinner_killer.py.")
    name = f"{stem}.py"
    return name.lower() if name.lower() in GIVEN else name


def _tidy_text(text: str) -> str:
    if len(text.encode()) > MAX_FILE_BYTES:
        raise TooLarge(f"A file can be {MAX_FILE_BYTES // 1000} KB at most. Make this one shorter.")
    if "\0" in text:
        raise Refusal("That is not Python text. Save it as a .py file in UTF-8, and try again.")
    return re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))


class Files:
    def __init__(self, db: Database, student_id: str) -> None:
        self._db, self._student_id = db, student_id

    def saved_names(self) -> list[str]:
        return self._db.rows(str, "SELECT name FROM files WHERE student_id = ? ORDER BY name", self._student_id)

    def own_names(self) -> list[str]:
        """All but the lessons'."""
        return [OWN_ROBOT, *(name for name in self.saved_names() if name not in GIVEN)]

    def deleted_names(self) -> list[str]:
        """Those that the history still has."""
        sql = "SELECT name FROM versions WHERE student_id = ?1 EXCEPT SELECT name FROM files WHERE student_id = ?1"
        return [name for name in self._db.rows(str, sql, self._student_id) if name not in GIVEN]

    def find(self, name: str) -> File | None:
        sql = "SELECT name, text, tab, sequence, saved_at FROM files WHERE student_id = ? AND name = ?"
        return self._db.row(File, sql, self._student_id, name) or (File(name, GIVEN[name]) if name in GIVEN else None)

    def get(self, name: str) -> File:
        if not (file := self.find(name)):
            raise NotFound("There is no such file. If it was deleted, bring it back under Files.")
        return file

    def save(self, name: str, text: str, *, base: str, tab: str, sequence: int) -> tuple[bool, File]:
        """Returns whether it was taken, and the file as it now is. What is not taken goes in the history.

        `base` is the revision that the page began from. A page may also follow a save of its own whose answer was lost.
        """
        new = File(tidy_file_name(name), _tidy_text(text), tab, sequence, time.time())
        old = self.find(new.name)
        with self._db.transaction():
            if old and not (sequence > old.sequence if tab == old.tab else base == old.revision):
                if old.text != new.text:
                    self.remember(new, "Typed in another tab")
                return old.text == new.text, old
            if old and (tab != old.tab or len(old.text) - len(new.text) > _LARGE_CUT or self._is_version_due(old)):
                self.remember(old, "Saved")
            self._write(new)
        return True, new

    def put(self, name: str, text: str, occasion: str) -> File:
        """Replace a file, or make it. What it held goes in the history, under `occasion`."""
        new = File(tidy_file_name(name), _tidy_text(text), saved_at=time.time())
        with self._db.transaction():
            if old := self.find(new.name):
                self.remember(old, occasion)
            self._write(new)
        return self.get(new.name)

    def delete(self, name: str) -> None:
        """A file that she was given goes back to its starter."""
        with self._db.transaction():
            self.remember(self.get(name), "Before starting again" if name in GIVEN else "Before it was deleted")
            self._db.run("DELETE FROM files WHERE student_id = ? AND name = ?", self._student_id, name)

    def program(self, main: str) -> Program:
        wanted, files = [first := self.get(main)], {}
        others = {name.removesuffix(".py"): name for name in [*GIVEN, *self.saved_names()] if name != first.name}
        for file in wanted:
            files[file.name] = file.text
            imports = " ".join(re.findall(r"(?m)^[ \t]*(?:from|import) .*", file.text))
            wanted += [self.get(others.pop(word)) for word in re.findall(r"\w+", imports) if word in others]
        return Program(first.name, files)

    def versions(self, name: str) -> list[Version]:
        """The newest first."""
        sql = "SELECT id, occasion, saved_at FROM versions WHERE student_id = ? AND name = ? ORDER BY id DESC"
        return self._db.rows(Version, sql, self._student_id, name)

    def text_of_version(self, name: str, version: int) -> str:
        sql = "SELECT text FROM versions WHERE student_id = ? AND name = ? AND id = ?"
        if (text := self._db.value(sql, self._student_id, name, version)) is None:
            raise NotFound("That version is no longer kept. Choose a later one.")
        return str(text)

    def remember(self, file: File, occasion: str) -> None:
        """Add to the history, whose oldest versions make room."""
        db, own = self._db, (self._student_id, file.name)
        newest = "FROM versions WHERE student_id = ? AND name = ? ORDER BY id DESC"
        if db.value(f"SELECT text {newest} LIMIT 1", *own) == file.text:
            return
        occasion = "The starter" if file.text == GIVEN.get(file.name) else occasion
        size = max(_LEAST_VERSION_BYTES, len(file.text.encode()))
        with db.transaction():
            values = occasion, file.saved_at or time.time(), size, file.text
            db.run("INSERT INTO versions VALUES (NULL, ?, ?, ?, ?, ?, ?)", *own, *values)
            db.run(f"DELETE FROM versions WHERE id IN (SELECT id {newest} LIMIT -1 OFFSET ?)", *own, MAX_VERSIONS)
            if db.value("SELECT sum(size) FROM versions WHERE student_id = ?", self._student_id) > MAX_HISTORY_BYTES:
                totals = "SELECT id, sum(size) OVER (ORDER BY id DESC) AS total FROM versions WHERE student_id = ?"
                oldest = f"SELECT id FROM ({totals}) WHERE total > ?"
                db.run(f"DELETE FROM versions WHERE id IN ({oldest})", self._student_id, MAX_HISTORY_BYTES)

    def _is_version_due(self, file: File) -> bool:
        sql = "SELECT saved_at FROM versions WHERE student_id = ? AND name = ? ORDER BY id DESC LIMIT 1"
        return time.time() - (self._db.value(sql, self._student_id, file.name) or 0) > _SECONDS_BETWEEN_VERSIONS

    def _write(self, file: File) -> None:
        if not self.find(file.name) and len(self.own_names()) > MAX_FILES:
            raise TooLarge(f"You can make {MAX_FILES} files of your own. Delete one that you no longer need.")
        self._db.run(
            "INSERT INTO files VALUES (?1, ?2, ?4, ?5, ?6, ?3) ON CONFLICT (student_id, name) "
            "DO UPDATE SET text = ?3, tab = ?4, sequence = ?5, saved_at = ?6",
            self._student_id,
            *file,
        )
