"""The lessons in order, each with its battle and its goals. A lesson's file name is stored, so it must not change."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tankyard.classroom.lessons import goals, props
from tankyard.classroom.lessons.goals import Goal
from tankyard.settings import Start

_STARTER_BEGINS, _HINT_BEGINS = "\n## Starter\n\n```py\n", "\n## Hint\n"


@dataclass(frozen=True)
class Lesson:
    number: int
    name: str
    goals: Sequence[Goal]
    opponent: str | type[props.Prop]
    rounds: int = 1
    ticks: int | None = None
    """Where each round is cut off."""
    starts: Sequence[Start] | None = None
    seed: int = 1
    """Always the same, so that a change in the battle comes from a change in her code."""

    @property
    def file(self) -> str:
        return f"lesson_{self.number}_{self.name}.py"

    @property
    def title(self) -> str:
        return _source(self.name).partition("\n")[0].removeprefix("# ")

    @property
    def text(self) -> str:
        """In Markdown, like its hint."""
        return _source(self.name).partition("\n")[2].partition(_HINT_BEGINS)[0]

    @property
    def hint(self) -> str:
        return _source(self.name).partition(_HINT_BEGINS)[2].partition(_STARTER_BEGINS)[0]

    @property
    def starter(self) -> str:
        return _source(self.name).partition(_STARTER_BEGINS)[2].removesuffix("```\n")


@functools.cache
def _source(name: str) -> str:
    return Path(__file__).with_name(f"{name}.md").read_text(encoding="utf-8")


_NO_WALL = Goal("Hit no wall", goals.hits_no_wall)
_COACH = props.Coach.START
_IN_THE_MIDDLE = (400, 300, None), props.Runner.START

LESSONS = [
    Lesson(
        1,
        "drive",
        [Goal("Stop on the flag", partial(goals.stops_on, props.OneFlag.flags[0]))],
        props.OneFlag,
        ticks=120,
        starts=[(100, 300, 90), _COACH],
    ),
    Lesson(
        2,
        "turn",
        [Goal("Reach flag 1, then flag 2", partial(goals.visits, props.TwoFlags.flags, 1)), _NO_WALL],
        props.TwoFlags,
        ticks=200,
        starts=[(100, 100, 0), _COACH],
    ),
    Lesson(
        3,
        "loop",
        [Goal("Drive 3 laps of the flags", partial(goals.visits, props.FourFlags.flags, 3)), _NO_WALL],
        props.FourFlags,
        ticks=560,
        starts=[(300, 200, 0), _COACH],
    ),
    Lesson(
        4,
        "position",
        [Goal("Stop on the flag in all 3 rounds", partial(goals.stops_on, props.MiddleFlag.flags[0]))],
        props.MiddleFlag,
        rounds=3,
        ticks=200,
        starts=[None, _COACH],
    ),
    Lesson(5, "fire", [Goal("Destroy Duck in both rounds", goals.destroys)], "Duck", rounds=2, ticks=600),
    Lesson(
        6,
        "bearing",
        [
            Goal("Print what your radar finds", goals.prints),
            Goal("Park within 100 of Duck in all 3 rounds", partial(goals.parks_within, 100)),
        ],
        "Duck",
        rounds=3,
        ticks=200,
    ),
    Lesson(
        7,
        "dodge",
        [Goal("Be hit 3 times at most", partial(goals.is_hit_at_most, 3)), Goal("Do not fire", goals.holds_fire)],
        props.Turret,
        ticks=500,
        starts=[(400, 120, 0), (400, 520, 180)],
    ),
    Lesson(
        8,
        "radar",
        [Goal("See Runner in 90% of the ticks", partial(goals.keeps_in_sight, 90))],
        props.Runner,
        ticks=400,
        starts=_IN_THE_MIDDLE,
    ),
    Lesson(
        9,
        "aim",
        [
            Goal("Hit with half of your shots, and fire 5 or more", partial(goals.hits_with, 50, 5)),
            Goal("Stay where you start", goals.stays_put),
        ],
        props.Runner,
        ticks=600,
        starts=_IN_THE_MIDDLE,
    ),
    Lesson(
        10,
        "sniper",
        [Goal("Win 3 of 5 rounds", partial(goals.wins_rounds, 3)), Goal("Score more than Sniper", goals.scores_more)],
        "Sniper",
        rounds=5,
    ),
]
_BY_FILE = {lesson.file: lesson for lesson in LESSONS}


def lesson_in(file: str) -> Lesson | None:
    return _BY_FILE.get(file)
