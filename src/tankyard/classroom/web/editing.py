"""A student's workspace: her files, their history, and taking them in and out."""

from typing import Annotated
from urllib.parse import quote

from msgspec import Meta, Struct
from starlette.responses import RedirectResponse, Response

from tankyard.classroom.lessons.course import LESSONS, lesson_in
from tankyard.classroom.rates import DOWNLOADS
from tankyard.classroom.refusals import Conflict
from tankyard.classroom.store import ladder
from tankyard.classroom.store.files import GIVEN, MAX_FILE_BYTES, NEW_ROBOT, OWN_ROBOT, File, Files, tidy_file_name
from tankyard.classroom.store.progress import progress_of
from tankyard.classroom.web.access import Routes, herself, herself_or_teacher, signed_in
from tankyard.classroom.web.reference import reference
from tankyard.classroom.web.running import OPPONENTS, ROUNDS
from tankyard.classroom.web.visit import Line, Visit, download_name, reply
from tankyard.entrants.downloads.tree import zipped

routes = Routes()
_Count = Annotated[int, Meta(ge=0, lt=2**53)]


class _Named(Struct):
    file: Line


class _Upload(_Named):
    text: str


class _Save(_Upload):
    base: str
    tab: Annotated[str, Meta(min_length=1, max_length=40)]
    sequence: _Count


class _Version(_Named):
    version: _Count


def _files(visit: Visit) -> Files:
    return Files(visit.db, visit.student.id)


def _page_of(visit: Visit, name: str) -> str:
    return f"/students/{visit.student.id}?file={quote(name)}"


def _described(file: File) -> dict[str, str]:
    return {"file": file.name, "text": file.text, "revision": file.revision}


@routes.get("/students/{student}", herself_or_teacher)
async def workspace(visit: Visit) -> Response:
    files, progress = _files(visit), progress_of(visit.db, visit.student.id)
    if not (file := files.find(visit.query("file"))):
        latest, lesson = progress.latest, progress.next_lesson
        is_unfinished = latest and files.find(latest.file) and (visit.is_teacher or not latest.has_passed)
        name = latest.file if latest and is_unfinished else lesson.file if lesson else OWN_ROBOT
        return RedirectResponse(_page_of(visit, name), 303)
    return visit.page(
        "workspace",
        file=file,
        is_given=file.name in GIVEN,
        lesson=lesson_in(file.name),
        progress=progress,
        attempt=next((each for each in progress.attempts if each.file == file.name), None),
        own_names=files.own_names(),
        deleted_names=files.deleted_names(),
        opponents=OPPONENTS,
        round_choices=ROUNDS,
        rivals=[
            each for each in ladder.entries_of(visit.db, visit.school_class.id) if each.student_id != visit.student.id
        ],
        most_bytes=MAX_FILE_BYTES,
    )


@routes.get("/reference", signed_in)
async def what_a_robot_can_do(visit: Visit) -> Response:
    return reply(**reference())


@routes.get("/students/{student}/file", herself_or_teacher)
async def read(visit: Visit) -> Response:
    return reply(**_described(_files(visit).get(visit.query("file"))))


@routes.post("/students/{student}/save", herself)
async def save(visit: Visit) -> Response:
    """The answer comes once it is on the disk."""
    form = visit.form(_Save)
    is_taken, file = _files(visit).save(form.file, form.text, base=form.base, tab=form.tab, sequence=form.sequence)
    return reply(taken=True, revision=file.revision) if is_taken else reply(taken=False, **_described(file))


@routes.post("/students/{student}/new", herself)
async def make_file(visit: Visit) -> Response:
    files, name = _files(visit), tidy_file_name(visit.form(_Named).file)
    if files.find(name):
        raise Conflict(f"You have a {name} already. Choose another name.")
    return reply(go=_page_of(visit, files.put(name, NEW_ROBOT, "").name))


@routes.post("/students/{student}/upload", herself)
async def upload(visit: Visit) -> Response:
    form = visit.form(_Upload)
    return reply(go=_page_of(visit, _files(visit).put(form.file, form.text, "Before an upload").name))


@routes.post("/students/{student}/delete-file", herself)
async def delete_file(visit: Visit) -> Response:
    _files(visit).delete(name := visit.form(_Named).file)
    return reply(go=_page_of(visit, name if name in GIVEN else OWN_ROBOT))


@routes.post("/students/{student}/undelete", herself)
async def undelete(visit: Visit) -> Response:
    files, name = _files(visit), visit.form(_Named).file
    if not files.find(name):
        files.put(name, files.text_of_version(name, next((each.id for each in files.versions(name)), 0)), "")
    return reply(go=_page_of(visit, name))


@routes.get("/students/{student}/versions", herself_or_teacher)
async def versions(visit: Visit) -> Response:
    return reply(versions=[each._asdict() for each in _files(visit).versions(visit.query("file"))])


@routes.get("/students/{student}/versions/{version:int}", herself_or_teacher)
async def version(visit: Visit) -> Response:
    number = min(visit.request.path_params["version"], 2**53)
    return reply(text=_files(visit).text_of_version(visit.query("file"), number))


@routes.post("/students/{student}/go-back", herself)
async def go_back(visit: Visit) -> Response:
    files, form = _files(visit), visit.form(_Version)
    text = files.text_of_version(form.file, form.version)
    return reply(**_described(files.put(form.file, text, "Before going back")))


@routes.get("/students/{student}/download", herself_or_teacher)
async def download(visit: Visit) -> Response:
    """One file, or without a name a zip of all that she has changed or made."""
    visit.classroom.rates.count(DOWNLOADS, visit.account)
    files = _files(visit)
    if name := visit.query("file"):
        file = files.get(name)
        return _attachment(file.text.encode(), file.name)
    archive = zipped({name: files.get(name).text for name in files.saved_names() or [LESSONS[0].file]})
    return _attachment(archive, download_name(f"{visit.student.name}.zip"))


def _attachment(content: bytes, name: str) -> Response:
    headers = {"Content-Disposition": f"attachment; filename*=utf-8''{quote(name)}"}
    return Response(content, headers=headers, media_type="application/octet-stream")
