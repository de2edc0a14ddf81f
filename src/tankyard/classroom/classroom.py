"""A running server's parts, and what takes several of them."""

import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from functools import partial
from pathlib import Path

from tankyard.classroom.lessons.course import Lesson
from tankyard.classroom.playing import battles
from tankyard.classroom.playing.background import LadderKeeper, Marker
from tankyard.classroom.playing.fair_queue import FairQueue
from tankyard.classroom.playing.replays import Replays
from tankyard.classroom.rates import BATTLES, Rates
from tankyard.classroom.store import backups, classes, sessions
from tankyard.classroom.store.database import Database
from tankyard.files import remove_tree

DATABASE = "classroom.db"
BEFORE_RESTORE = "classroom-before-restore.db"
_SCRATCH = "classroom-scratch"


class Classroom:
    def __init__(self, folder: Path, *, reset_teacher: bool = False) -> None:
        """No other server may be using the folder."""
        self.db = Database(folder / DATABASE)
        self.before_restore = folder / BEFORE_RESTORE
        self.scratch = folder / _SCRATCH
        if not self.db.setting("secret"):
            self.db.set_setting("secret", secrets.token_urlsafe(32))
        is_set_up = sessions.password_hash_of(self.db, sessions.TEACHER) and not reset_teacher
        self.setup_key = "" if is_set_up else secrets.token_urlsafe(16)
        """With which the teacher chooses her password, once."""
        self.rates = Rates()
        self.queue = FairQueue(self.scratch)
        self.replays = Replays(self.scratch)
        self.ladder = LadderKeeper(self.db, self.queue)
        self.marker = Marker(self.queue, self.scratch)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        remove_tree(self.scratch)
        self.scratch.mkdir(mode=0o700, exist_ok=True)
        self.ladder.start()
        try:
            await self.queue.start()
            yield
        finally:
            self.marker.forget_all()
            await self.ladder.close()
            await self.queue.close()
            self.db.close()
            remove_tree(self.scratch)

    async def play(
        self,
        account: str,
        bout: battles.Bout,
        students: list[str],
        lesson: Lesson | None = None,
        purpose: str = "watching",
    ) -> tuple[battles.Report, str]:
        """A battle that `students` are in, for an account to watch. Also returns the replay's id, if it began."""
        self.rates.count(BATTLES, account)
        path, is_kept = self.replays.new_path(), False
        try:
            report = await self.queue.play(account, partial(battles.play, bout, path, lesson), purpose=purpose)
            is_kept = bool(report.scores) and all(classes.student_by_id(self.db, each) for each in students)
        finally:
            self.replays.keep(account, path, students) if is_kept else path.unlink(missing_ok=True)
        return report, path.stem * is_kept

    def delete_student(self, student: classes.Student) -> None:
        """From everywhere that the server has anything of hers."""
        classes.delete_student(self.db, student.id)
        if self.before_restore.exists():
            with closing(Database(self.before_restore)) as earlier:
                classes.delete_student(earlier, student.id)
        self.replays.forget(student.id)
        self.marker.forget(student.class_id)
        self.ladder.restart()

    def delete_class(self, class_id: str) -> None:
        for student in classes.students_of(self.db, class_id):
            self.replays.forget(student.id)
        classes.delete_class(self.db, class_id)
        if self.before_restore.exists():
            with closing(Database(self.before_restore)) as earlier:
                classes.delete_class(earlier, class_id)
        self.marker.forget(class_id)
        self.ladder.restart()

    def restore(self, checked: Path) -> None:
        """What it replaces is kept, in case it was the wrong file."""
        draft = checked.with_suffix(".before")
        backups.write_backup(self.db.path, draft)
        draft.replace(self.before_restore)
        backups.restore(self.db, checked)
        self.replays.forget()
        self.marker.forget_all()
        self.ladder.restart()
