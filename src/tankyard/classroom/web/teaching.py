"""The teacher's classes and students, the ladder's settings, and marks."""

from collections import defaultdict
from typing import Annotated, Any
from urllib.parse import urlsplit

from msgspec import Meta, Struct
from starlette.responses import FileResponse, Response

from tankyard.classroom import passwords
from tankyard.classroom.lessons.course import LESSONS
from tankyard.classroom.refusals import NotFound, Refusal
from tankyard.classroom.store import classes, ladder, sessions
from tankyard.classroom.store.progress import Progress, progress_of_class
from tankyard.classroom.web.access import Routes, anyone, teacher
from tankyard.classroom.web.running import OPPONENTS
from tankyard.classroom.web.visit import Line, Visit, download_name, reply
from tankyard.entrants.downloads.submissions import Submission

routes = Routes()
_THIS_MACHINE = "localhost", "127.0.0.1", "::1", "0.0.0.0"


class _Name(Struct):
    name: Line


class _Switch(Struct):
    on: bool


class _LadderState(Struct):
    state: classes.LadderState


class _Deadline(Struct):
    deadline: Annotated[float, Meta(ge=0, le=2**33)] | None = None


class _Opponents(Struct):
    against: list[str] = []


@routes.get("/teacher", anyone)
async def home(visit: Visit) -> Response:
    """A form to sign in with, for anybody else."""
    if not visit.is_teacher:
        return visit.page("teacher_entrance", is_set_up=bool(sessions.password_hash_of(visit.db, sessions.TEACHER)))
    sizes = [(each, len(classes.students_of(visit.db, each.id))) for each in classes.all_classes(visit.db)]
    can_undo = visit.classroom.before_restore.exists()
    return visit.page("classes", classes=sizes, can_undo=can_undo, was_restored=bool(visit.query("restored")))


@routes.post("/teacher/classes", teacher)
async def make_class(visit: Visit) -> Response:
    return reply(go=f"/teacher/classes/{classes.add_class(visit.db, visit.form(_Name).name)}")


@routes.get("/teacher/classes/{class}", teacher)
async def overview(visit: Visit) -> Response:
    students, progress = (
        classes.students_of(visit.db, visit.school_class.id),
        progress_of_class(visit.db, visit.school_class.id),
    )
    present = [each for each in students if not each.is_removed]
    stuck = defaultdict(list)
    for student in present:
        if (latest := progress[student.id].latest) and latest.is_stuck:
            stuck[latest.error or (latest.lesson and latest.lesson.title) or "", bool(latest.error)].append(student)
    return visit.page(
        "overview",
        students=present,
        removed=[each for each in students if each.is_removed],
        progress=progress,
        stuck=sorted(stuck.items(), key=lambda group: -len(group[1])),
        places={each.student_id: each for each in ladder.places(visit.db, visit.school_class.id)},
        **_address_for_students(visit),
    )


@routes.get("/teacher/classes/{class}/code", teacher)
async def code_for_the_board(visit: Visit) -> Response:
    return visit.page("code", **_address_for_students(visit))


def _address_for_students(visit: Visit) -> dict[str, Any]:
    """The one that the teacher is using, unless that works on her machine only."""
    addresses: list[str] = visit.request.app.state.addresses
    url = visit.request.url
    is_of_use = url.hostname not in _THIS_MACHINE and addresses[0].startswith("http:")
    address = f"http://{url.netloc}" if is_of_use else addresses[0]
    return {"address": address, "is_local": urlsplit(address).hostname in _THIS_MACHINE}


@routes.post("/teacher/classes/{class}/rename", teacher)
async def rename_class(visit: Visit) -> Response:
    classes.rename_class(visit.db, visit.school_class.id, visit.form(_Name).name)
    return reply()


@routes.post("/teacher/classes/{class}/joining", teacher)
async def open_or_close(visit: Visit) -> Response:
    classes.set_joining(visit.db, visit.school_class.id, visit.form(_Switch).on)
    return reply()


@routes.post("/teacher/classes/{class}/delete", teacher)
async def delete_class(visit: Visit) -> Response:
    _check_typed_name(visit, visit.school_class.name)
    visit.classroom.delete_class(visit.school_class.id)
    return reply(go="/teacher")


def _check_typed_name(visit: Visit, name: str) -> None:
    if classes.name_key(visit.form(_Name).name) != classes.name_key(name):
        raise Refusal(f"Nothing was deleted. To be sure, type the name: {name}")


@routes.get("/teacher/students/{student}", teacher)
async def student_page(visit: Visit) -> Response:
    return visit.page("manage", entry=ladder.entry_of(visit.db, visit.student.id))


@routes.post("/teacher/students/{student}/rename", teacher)
async def rename_student(visit: Visit) -> Response:
    classes.rename_student(visit.db, visit.student, visit.form(_Name).name)
    return reply()


@routes.post("/teacher/students/{student}/reset", teacher)
async def reset_sign_in(visit: Visit) -> Response:
    password = classes.new_code().lower()
    sessions.set_password_hash(visit.db, visit.student.id, await passwords.hashed(password))
    return reply(notice=f"The new password of {visit.student.name} is {password}")


@routes.post("/teacher/students/{student}/removed", teacher)
async def remove_or_readmit(visit: Visit) -> Response:
    is_removed = visit.form(_Switch).on
    with visit.db.transaction():
        classes.set_removed(visit.db, visit.student.id, is_removed)
        if is_removed:
            sessions.end_sessions_of(visit.db, visit.student.id)
            ladder.forget_battles_of(visit.db, visit.student.id)
    visit.classroom.ladder.wake()
    return reply()


@routes.post("/teacher/students/{student}/delete", teacher)
async def delete_student(visit: Visit) -> Response:
    _check_typed_name(visit, visit.student.name)
    visit.classroom.delete_student(visit.student)
    return reply(go=f"/teacher/classes/{visit.school_class.id}")


@routes.get("/teacher/classes/{class}/ladder", teacher)
async def ladder_page(visit: Visit) -> Response:
    places = ladder.places(visit.db, visit.school_class.id)
    to_play = (len(places) * (len(places) - 1) - sum(each.battles for each in places)) // 2
    return visit.page("teacher_ladder", places=places, to_play=to_play)


@routes.post("/teacher/classes/{class}/ladder", teacher)
async def hide_or_freeze(visit: Visit) -> Response:
    ladder.set_state(visit.db, visit.school_class, visit.form(_LadderState).state)
    return reply()


@routes.post("/teacher/classes/{class}/deadline", teacher)
async def set_deadline(visit: Visit) -> Response:
    classes.set_deadline(visit.db, visit.school_class.id, visit.form(_Deadline).deadline)
    return reply()


@routes.get("/teacher/classes/{class}/marks", teacher)
async def marks_page(visit: Visit) -> Response:
    return visit.page("marks", opponents=OPPONENTS, marking=visit.classroom.marker.by_class.get(visit.school_class.id))


@routes.post("/teacher/classes/{class}/marks", teacher)
async def start_marking(visit: Visit) -> Response:
    against, class_id = list(dict.fromkeys(visit.form(_Opponents).against)), visit.school_class.id
    if not against or not set(against) <= set(OPPONENTS):
        raise Refusal("Tick one opponent or more.")
    if not (students := [each for each in classes.students_of(visit.db, class_id) if not each.is_removed]):
        raise Refusal("This class has no students to mark.")
    progress = progress_of_class(visit.db, class_id)
    work = [_handed_in(visit, each, progress[each.id]) for each in students]
    visit.classroom.marker.start(visit.school_class, work, against)
    return reply()


def _handed_in(visit: Visit, student: classes.Student, progress: Progress) -> Submission:
    notes = (f"Passed {len(progress.passed)} of {len(LESSONS)} lessons.",)
    if not (entry := ladder.entry_of(visit.db, student.id)):
        return Submission(student.name, notes=notes)
    program, deadline = ladder.program_of(visit.db, entry.id), visit.school_class.deadline
    files = {name: text.encode() for name, text in program.files.items()}
    is_late = None if deadline is None else entry.submitted_at > deadline
    return Submission(student.name, files, late=is_late, chosen=program.main, notes=notes)


@routes.get("/teacher/classes/{class}/marks.zip", teacher)
async def download_marks(visit: Visit) -> Response:
    marking = visit.classroom.marker.by_class.get(visit.school_class.id)
    if not marking or not marking.done.done() or marking.problem:
        raise NotFound("These marks are not ready. Mark the class first.")
    return FileResponse(marking.archive, filename=download_name(f"{visit.school_class.name} marks.zip"))
