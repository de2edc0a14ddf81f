"""Run, and watching what it played."""

import asyncio

from msgspec import Struct
from starlette.responses import HTMLResponse, Response

from tankyard.battle.battle import draw_seed
from tankyard.classroom.lessons.course import Lesson, lesson_in
from tankyard.classroom.playing.battles import CLASS_RULES, Bout, Fighter, Report
from tankyard.classroom.refusals import NotFound, Refusal, TooSlow
from tankyard.classroom.store import ladder
from tankyard.classroom.store.files import Files, Program
from tankyard.classroom.store.progress import record_run
from tankyard.classroom.web.access import Routes, herself_or_teacher, signed_in
from tankyard.classroom.web.problems import Problem, borrowed_robot
from tankyard.classroom.web.visit import Line, Visit, reply
from tankyard.replay.errors import ReplayError
from tankyard.viewer.export import replay_html

routes = Routes()
OPPONENTS = "Duck", "Starter", "Spinner", "Perimeter", "Rammer", "Hunter", "Sniper", "Brawler", "Surfer"
ROUNDS = 1, 3, 10


class _Run(Struct):
    file: Line
    against: str = ""
    """A bundled robot, or a classmate's id. Without one, it is the file's lesson."""
    rounds: int = 1


def entry_in_class(visit: Visit, student_id: str) -> ladder.Entry:
    entry = ladder.entry_of(visit.db, student_id)
    if not entry or entry.class_id != visit.school_class.id:
        raise NotFound("That classmate has no robot on the ladder.")
    return entry


def fighter_of(visit: Visit, entry: ladder.Entry) -> Fighter:
    return Fighter(entry.name, ladder.program_of(visit.db, entry.id))


def page_of_replay(replay_id: str) -> str | None:
    return f"/watch/{replay_id}" if replay_id else None


def check_began(report: Report, bout: Bout) -> None:
    """Unless the watcher's own errors will say why it did not."""
    if not (report.scores or report.errors):
        raise Refusal(f"The robot of {bout.fighters[report.not_loaded or 0].name} would not start.")


@routes.post("/students/{student}/run", herself_or_teacher)
async def run(visit: Visit) -> Response:
    """The teacher's Run of a student's file leaves no trace in her progress or her history."""
    form, student, files = visit.form(_Run), visit.student, Files(visit.db, visit.student.id)
    program, is_her_own = files.program(form.file), not visit.is_teacher
    lesson = None if form.against else lesson_in(program.main)
    bout, students = _bout(visit, form, Fighter(student.name, program), lesson)
    report, replay_id = Report(), ""
    if is_her_own:
        files.remember(files.get(program.main), "Run")
    if borrowed := lesson and borrowed_robot(program):
        problems = [borrowed]
    else:
        try:
            report, replay_id = await visit.classroom.play(visit.account, bout, students, lesson)
            check_began(report, bout)
            problems = [Problem.of(text, program) for text in report.errors]
        except TooSlow as error:
            problems = [Problem.of(str(error), program)]
    if is_her_own and (lesson or not lesson_in(program.main)):
        _record(visit, program, problems, report)
    is_clean = all(each.is_warning for each in problems)
    return reply(
        replay=page_of_replay(replay_id),
        problems=problems,
        goals=[each._asdict() for each in report.verdicts],
        passed=bool(report.verdicts) and is_clean and not any(each.missing for each in report.verdicts),
    )


def _bout(visit: Visit, form: _Run, fighter: Fighter, lesson: Lesson | None) -> tuple[Bout, list[str]]:
    """With the students who are in it."""
    if lesson:
        return Bout.of_lesson(lesson, fighter), [visit.student.id]
    if form.rounds not in ROUNDS or not form.against:
        raise Refusal("Choose an opponent, and 1, 3 or 10 rounds.")
    if form.against in OPPONENTS:
        return Bout([fighter, Fighter(form.against, form.against)], draw_seed(), form.rounds), [visit.student.id]
    rival = entry_in_class(visit, form.against)
    bout = Bout([fighter, fighter_of(visit, rival)], draw_seed(), form.rounds, rules=CLASS_RULES)
    return bout, [visit.student.id, rival.student_id]


def _record(visit: Visit, program: Program, problems: list[Problem], report: Report) -> None:
    error = next((each for each in problems if not each.is_warning), None)
    missing = next((each.missing for each in report.verdicts if each.missing), "")
    summary, line = (error.summary, error.line) if error else ("", None)
    record_run(visit.db, visit.student.id, program.main, error=summary, line=line, missing=missing)


@routes.get("/watch/{replay}", signed_in)
async def watch(visit: Visit) -> Response:
    gone = NotFound("That battle is no longer kept. Play it again.")
    if not (path := visit.classroom.replays.find(visit.account, visit.request.path_params["replay"])):
        raise gone
    try:
        page = await asyncio.to_thread(replay_html, path)
    except ReplayError:
        raise gone from None
    return HTMLResponse(page, headers={"Content-Security-Policy": "frame-ancestors 'self'"})  # the page has the rest
