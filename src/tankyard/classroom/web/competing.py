"""A student's side of the ladder: submitting, her place, her battles, and challenges."""

import time

from msgspec import Struct
from starlette.responses import Response

from tankyard.battle.battle import draw_seed
from tankyard.classroom.playing.battles import CLASS_RULES, Bout, Fighter
from tankyard.classroom.playing.league_work import LADDER_ROUNDS
from tankyard.classroom.refusals import NotAllowed, NotFound, Refusal, TooSlow
from tankyard.classroom.store import ladder
from tankyard.classroom.store.files import Files
from tankyard.classroom.web.access import Routes, herself, herself_or_teacher
from tankyard.classroom.web.problems import Problem, borrowed_robot
from tankyard.classroom.web.running import check_began, entry_in_class, fighter_of, page_of_replay
from tankyard.classroom.web.visit import Line, Visit, reply

routes = Routes()
_TRIAL_OPPONENT, _TRIAL_ROUNDS, _TRIAL_SEED = "Rammer", 3, 1  # it shoots and collides, so most handlers are called
_CHALLENGE_ROUNDS = 3


class _Submit(Struct):
    file: Line


class _Rival(Struct):
    against: str


@routes.get("/students/{student}/ladder", herself_or_teacher)
async def ladder_page(visit: Visit) -> Response:
    db, school_class = visit.db, visit.school_class
    entry, places = ladder.entry_of(db, visit.student.id), ladder.places_for_students(db, school_class)
    entries = ladder.entries_of(db, school_class.id)
    return visit.page(
        "ladder",
        entry=entry,
        problem=ladder.latest_problem(db, visit.student.id),
        places=places,
        own_place=next((each for each in places if each.student_id == visit.student.id), None),
        rivals=[each for each in entries if each.student_id != visit.student.id],
        battles=ladder.battles_of(db, entry) if entry and _may_see_battles(visit) else [],
        rounds=LADDER_ROUNDS,
    )


@routes.post("/students/{student}/submit", herself)
async def submit(visit: Visit) -> Response:
    """It goes on the ladder only if it plays a trial without an error. The deadline is for the click, not the trial."""
    if visit.school_class.is_past_deadline:
        raise NotAllowed("The deadline has passed, so the ladder takes no more robots. Your last one stands.")
    student, files, now = visit.student, Files(visit.db, visit.student.id), time.time()
    program, replay_id = files.program(visit.form(_Submit).file), ""
    fighters = Fighter(student.name, program), Fighter(_TRIAL_OPPONENT, _TRIAL_OPPONENT)
    files.remember(files.get(program.main), "Submitted")
    if borrowed := borrowed_robot(program):
        problems = [borrowed]
    else:
        bout = Bout(fighters, _TRIAL_SEED, _TRIAL_ROUNDS, rules=CLASS_RULES)
        try:
            report, replay_id = await visit.classroom.play(student.id, bout, [student.id], purpose="submitting")
            check_began(report, bout)
            problems = [Problem.of(text, program) for text in report.errors]
        except TooSlow as error:
            problems = [Problem.of(str(error), program)]
    earlier = ladder.entry_of(visit.db, student.id)
    if is_accepted := all(each.is_warning for each in problems):
        if not earlier or ladder.program_of(visit.db, earlier.id) != program:
            ladder.submit(visit.db, student.id, program, now)
        visit.classroom.ladder.wake()
    return reply(accepted=is_accepted, has_earlier=bool(earlier), problems=problems, replay=page_of_replay(replay_id))


@routes.post("/students/{student}/ladder-battle", herself_or_teacher)
async def ladder_battle(visit: Visit) -> Response:
    """It is played again from its seed, with only her own prints."""
    if not _may_see_battles(visit):
        raise NotAllowed(f"The ladder is {visit.school_class.ladder}, and so are its battles.")
    own, other = _own_entry(visit), entry_in_class(visit, visit.form(_Rival).against)
    if not (result := ladder.result_between(visit.db, own, other)):
        raise NotFound("That battle has yet to be played. Look again in a moment.")
    entries = [own, other] if result.first == own.id else [other, own]
    fighters = [fighter_of(visit, each) for each in entries]
    bout = Bout(fighters, result.seed, LADDER_ROUNDS, entries.index(own), CLASS_RULES, stops_when_stuck=False)
    return await _shown(visit, bout, entries, result.share)


@routes.post("/students/{student}/challenge", herself)
async def challenge(visit: Visit) -> Response:
    """A new battle between two submissions, which does not count."""
    entries = [_own_entry(visit), entry_in_class(visit, visit.form(_Rival).against)]
    fighters = [fighter_of(visit, each) for each in entries]
    return await _shown(visit, Bout(fighters, draw_seed(), _CHALLENGE_ROUNDS, rules=CLASS_RULES), entries)


def _may_see_battles(visit: Visit) -> bool:
    return visit.school_class.ladder == "shown" or visit.is_teacher


def _own_entry(visit: Visit) -> ladder.Entry:
    if not (entry := ladder.entry_of(visit.db, visit.student.id)):
        raise Refusal("You have no robot on the ladder yet. Open one, and press Submit.")
    return entry


async def _shown(visit: Visit, bout: Bout, entries: list[ladder.Entry], stored_share: float | None = None) -> Response:
    report, replay_id = await visit.classroom.play(visit.account, bout, [each.student_id for each in entries])
    if not replay_id:
        raise Refusal(f"The robot of {bout.fighters[report.not_loaded or 0].name} would not start.")
    differs = stored_share is not None and abs(report.share - stored_share) > 1e-6
    note = "It went another way on the ladder: a robot reads the clock, or was too slow. The ladder's result stands."
    return reply(replay=page_of_replay(replay_id), own=bout.own, note=note * differs)
