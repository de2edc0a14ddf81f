"""Work that nobody is watching: the ladder, and marks. It has only the time that Run leaves."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tankyard.classroom.playing.fair_queue import FairQueue
from tankyard.classroom.playing.league_work import play_pairs, write_marks
from tankyard.classroom.playing.worker import Worker
from tankyard.classroom.refusals import Conflict, Refusal
from tankyard.classroom.store import classes, ladder
from tankyard.classroom.store.database import Database, new_id
from tankyard.entrants.downloads.submissions import Submission

_BATTLES_AT_A_TIME = 8
_BATCHES_FOR_A_WORKER = 200  # its league keeps all that it has played
_IDLE_SECONDS, _RETRY_SECONDS = 60, 5
_log = logging.getLogger(__name__)


class LadderKeeper:
    """Plays whatever battles the database lacks, so after a restart it simply goes on."""

    def __init__(self, db: Database, queue: FairQueue) -> None:
        self._db, self._queue = db, queue
        self._worker: Worker | None = None
        self._batches = 0
        self._changed = asyncio.Event()

    def start(self) -> None:
        self._task = asyncio.create_task(self._keep())

    def wake(self) -> None:
        self._changed.set()

    async def close(self) -> None:
        self._task.cancel()
        with suppress(asyncio.CancelledError):
            await self._task
        self._dismiss()

    def restart(self) -> None:
        """Drop the battles under way, and the worker's copies of students' code."""
        self._task.cancel()
        self._dismiss()
        self.start()

    def _dismiss(self) -> None:
        if self._worker:
            self._worker.close()
        self._worker, self._batches = None, 0

    async def _keep(self) -> None:
        while True:
            self._changed.clear()
            try:
                if any([await self._play_some(each) for each in classes.all_classes(self._db)]):
                    continue
            except Exception as error:
                _log.error("The ladder will try again: %s", error)
                self._dismiss()
                await asyncio.sleep(_RETRY_SECONDS)
                continue
            try:
                async with asyncio.timeout(_IDLE_SECONDS if self._worker else None):
                    await self._changed.wait()
            except TimeoutError:
                self._dismiss()

    async def _play_some(self, school_class: classes.SchoolClass) -> bool:
        await asyncio.sleep(0)
        if not (pairs := ladder.missing_pairs(self._db, school_class.id, _BATTLES_AT_A_TIME)):
            return False
        if self._batches >= _BATCHES_FOR_A_WORKER:
            self._dismiss()
        self._worker = self._worker or self._queue.background_worker()
        self._batches += 1
        programs = {one: ladder.program_of(self._db, one) for pair in pairs for one in pair}
        results, problems = await self._worker.call(play_pairs, pairs, programs, school_class.seed)
        for submission_id, problem in problems.items():
            ladder.withdraw(self._db, submission_id, problem)
        ladder.add_results(self._db, school_class.id, results)
        return True


@dataclass
class Marking:
    archive: Path
    against: Sequence[str]
    worker: Worker
    done: "asyncio.Future[None]"

    @property
    def problem(self) -> str:
        error = self.done.exception() if self.done.done() else None
        return "" if not error else str(error) if isinstance(error, Refusal) else "The server's log has the cause."


class Marker:
    """Marks one class at a time, and keeps each class's latest marks until the server stops."""

    def __init__(self, queue: FairQueue, scratch: Path) -> None:
        self._queue, self._scratch = queue, scratch
        self.by_class: dict[str, Marking] = {}

    def start(self, school_class: classes.SchoolClass, work: Sequence[Submission], against: Sequence[str]) -> None:
        if not all(each.done.done() for each in self.by_class.values()):
            raise Conflict("A class is being marked already. Wait for that to finish.")
        self.forget(school_class.id)
        worker, archive = self._queue.background_worker(), self._scratch / f"marks-{new_id()}.zip"
        done = worker.call(write_marks, work, against, school_class.seed, archive)
        self.by_class[school_class.id] = Marking(archive, against, worker, done)

        def finish(_: object) -> None:
            worker.close()
            if not done.cancelled() and done.exception():
                _log.error("Marking failed: %s", done.exception())

        done.add_done_callback(finish)

    def forget(self, class_id: str) -> None:
        if marking := self.by_class.pop(class_id, None):
            marking.done.cancel()
            marking.worker.close()
            marking.archive.unlink(missing_ok=True)

    def forget_all(self) -> None:
        for class_id in list(self.by_class):
            self.forget(class_id)
