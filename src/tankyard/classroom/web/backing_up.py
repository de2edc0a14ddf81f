"""Downloading a backup, and restoring one."""

import asyncio
import time

from starlette.background import BackgroundTask
from starlette.responses import FileResponse, Response

from tankyard.classroom.refusals import NotFound, TooLarge
from tankyard.classroom.store.backups import MAX_BACKUP_BYTES, check_backup, write_backup
from tankyard.classroom.store.database import new_id
from tankyard.classroom.web.access import Routes, teacher
from tankyard.classroom.web.visit import Visit, reply
from tankyard.files import temporary_folder

routes = Routes()


@routes.get("/teacher/backup", teacher)
async def back_up(visit: Visit) -> Response:
    copy = visit.classroom.scratch / f"backup-{new_id()}.db"
    try:
        await asyncio.to_thread(write_backup, visit.db.path, copy)
    except BaseException:
        copy.unlink(missing_ok=True)
        raise
    name = time.strftime("tankyard-backup-%Y-%m-%d-%H%M.db")
    return FileResponse(copy, filename=name, background=BackgroundTask(copy.unlink))


@routes.get("/teacher/backup/before-restore", teacher)
async def before_restore(visit: Visit) -> Response:
    if not visit.classroom.before_restore.exists():
        raise NotFound("No backup has been restored here.")
    return FileResponse(visit.classroom.before_restore, filename="tankyard-before-restore.db")


@routes.put("/teacher/backup", teacher)
async def restore(visit: Visit) -> Response:
    too_large = TooLarge(f"A backup can be {MAX_BACKUP_BYTES >> 30} GB at most. Check that this is one.")
    if int(visit.request.headers.get("content-length", 0)) > MAX_BACKUP_BYTES:
        raise too_large
    with temporary_folder(visit.classroom.scratch) as folder:
        with (upload := folder / "upload.db").open("wb") as file:
            async for chunk in visit.request.stream():
                if file.tell() + file.write(chunk) > MAX_BACKUP_BYTES:
                    raise too_large
        await asyncio.to_thread(check_backup, upload)
        visit.classroom.restore(upload)
    return reply(go="/teacher?restored=1")
