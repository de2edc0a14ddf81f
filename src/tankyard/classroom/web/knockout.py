"""The knockout on the projector. A tie is played when the teacher asks, and what the class watches is what counts."""

from typing import Annotated, Literal

from msgspec import Meta, Struct
from starlette.responses import Response

from tankyard.battle.battle import draw_seed
from tankyard.classroom.playing.battles import CLASS_RULES, Bout
from tankyard.classroom.refusals import Conflict, Refusal, TooSlow
from tankyard.classroom.store import classes, knockout, ladder
from tankyard.classroom.web.access import Routes, teacher
from tankyard.classroom.web.running import fighter_of, page_of_replay
from tankyard.classroom.web.visit import Visit, reply
from tankyard.league.report.figures import stage_name

routes = Routes()


class _Draw(Struct):
    top: Annotated[int, Meta(ge=2)]
    rounds: Literal[1, 3, 5]


class _Verdict(Struct):
    winner: str = ""
    """For a tie that cannot be played."""


@routes.get("/teacher/classes/{class}/knockout", teacher)
async def bracket(visit: Visit) -> Response:
    class_id = visit.school_class.id
    stages = knockout.stages(visit.db, class_id)
    return visit.page(
        "knockout",
        stages=[(stage_name(len(stages) - number), ties) for number, ties in enumerate(stages)],
        next_tie=knockout.next_tie(visit.db, class_id),
        names={each.id: each.name for each in classes.students_of(visit.db, class_id)},
        entered=len(ladder.entries_of(visit.db, class_id)),
    )


@routes.post("/teacher/classes/{class}/knockout", teacher)
async def draw(visit: Visit) -> Response:
    form, places = visit.form(_Draw), ladder.places(visit.db, visit.school_class.id)
    if len(places) < 2:
        raise Refusal("A knockout needs two robots on the ladder. Ask your students to submit.")
    knockout.draw(visit.db, visit.school_class.id, [each.student_id for each in places[: form.top]], form.rounds)
    return reply()


@routes.post("/teacher/classes/{class}/knockout/play", teacher)
async def play_next(visit: Visit) -> Response:
    """With nobody's prints or errors, as the class is watching. A robot that is missing or will not start loses."""
    tie = _next_tie(visit)
    entries = [entry for each in (tie.first, tie.second) if (entry := ladder.entry_of(visit.db, each))]
    if len(entries) < 2:
        knockout.decide(visit.db, knockout.record(visit.db, tie, entries[0].student_id if entries else None, None))
        return reply()
    bout = Bout([fighter_of(visit, each) for each in entries], draw_seed(), tie.rounds, None, CLASS_RULES)
    try:
        report, replay_id = await visit.classroom.play(visit.account, bout, [each.student_id for each in entries])
    except TooSlow:
        raise TooSlow("These robots think for too long. Send one of them through without a battle.") from None
    if _next_tie(visit) != tie:
        raise Conflict("The knockout has changed meanwhile. Reload this page.")
    if not replay_id:
        knockout.decide(visit.db, knockout.record(visit.db, tie, tie.first if report.not_loaded else tie.second, None))
        return reply()
    knockout.record(visit.db, tie, tie.first if report.share >= 50 else tie.second, report.share)
    return reply(replay=page_of_replay(replay_id), own=None, note="")


@routes.post("/teacher/classes/{class}/knockout/decide", teacher)
async def decide(visit: Visit) -> Response:
    """Show the result of the tie that was watched, or send a student through."""
    tie, winner = _next_tie(visit), visit.form(_Verdict).winner
    if winner and winner in (tie.first, tie.second):
        tie = knockout.record(visit.db, tie, winner, None)
    elif winner or tie.share is None:
        raise Conflict("The knockout has moved on. Reload this page.")
    knockout.decide(visit.db, tie)
    return reply()


def _next_tie(visit: Visit) -> knockout.Tie:
    if not (tie := knockout.next_tie(visit.db, visit.school_class.id)):
        raise Conflict("There is no tie left to play. Draw a new knockout.")
    return tie
