"""One battle for someone to watch, as a worker plays it. Nothing of another student's robot gets out but its moves."""

import dataclasses
import os
from collections.abc import Collection, Container, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tankyard.battle.arena import Arena
from tankyard.battle.contestant import inspect_robot
from tankyard.battle.faults import again_if_killed
from tankyard.classroom.lessons.course import LESSONS, Lesson
from tankyard.classroom.lessons.goals import Played, Verdict
from tankyard.classroom.store.files import NEW_ROBOT, OWN_ROBOT, Program
from tankyard.entrants.finding import expand
from tankyard.entrants.sides import Member, Side
from tankyard.errors import RobotLoadError
from tankyard.files import temporary_folder
from tankyard.hosting.source import RobotSource
from tankyard.league.statistics import share
from tankyard.replay.recorder import Recorder
from tankyard.replay.spectator import BattleInfo, NoteKind
from tankyard.robot.basic import Robot
from tankyard.robot.score import Score
from tankyard.settings import Hosting, Rules, Start

HOSTING = Hosting("sandbox", time_limit=0.02, memory_limit=512, data_quota=1)
CLASS_RULES = Rules(hide_names=True)
"""Between students. No robot can go easy on a friend's, and renaming a student changes no battle."""
MAX_SHOWN_BYTES = 2_000_000
"""Of prints and drawings, in one battle."""
_FOLDER = "<your files>"
_MOST_ERRORS = 10


@dataclass(frozen=True)
class Fighter:
    name: str
    robot: Program | str | type[Robot]
    """A student's, a bundled robot's name, or a lesson's own."""


@dataclass(frozen=True)
class Bout:
    fighters: Sequence[Fighter]
    seed: int
    rounds: int
    own: int | None = 0
    """The fighter whose prints, drawings and errors the watcher may see."""
    rules: Rules = field(default_factory=Rules)
    starts: Sequence[Start] | None = None
    ticks: int | None = None
    """Where each round is cut off."""
    stops_when_stuck: bool = True
    """Whether a round that her robot was removed from is the last."""

    @classmethod
    def of_lesson(cls, lesson: Lesson, fighter: Fighter) -> "Bout":
        rival = lesson.opponent
        fighters = fighter, Fighter(rival if isinstance(rival, str) else rival.shown_name, rival)
        rules = Rules(inactivity_time=lesson.ticks or Rules.inactivity_time)
        return cls(fighters, lesson.seed, lesson.rounds, 0, rules, lesson.starts, lesson.ticks)


@dataclass(frozen=True)
class Report:
    scores: Sequence[Score] = ()
    """Empty if the battle could not start."""
    errors: Sequence[str] = ()
    """The watcher's own."""
    not_loaded: int | None = None
    """The fighter that kept it from starting."""
    verdicts: Sequence[Verdict] = ()

    @property
    def share(self) -> float:
        """The first fighter's, of the points."""
        return float(share(*[each.total for each in self.scores]))


def side_of(program: Program, folder: Path, label: str = _FOLDER) -> Side:
    """Its files go in `folder`, and it can read no others of the server's. It starts with no saved data."""
    (code := folder / "robot").mkdir(parents=True)
    for name, text in program.files.items():
        (code / name).write_text(text, encoding="utf-8")
    source = RobotSource(path=code, options={"main": program.main}, shown_as=label)
    return Side([Member(source, data_dir=folder / "data")])


def play(bout: Bout, replay: Path, lesson: Lesson | None = None) -> Report:
    report = again_if_killed(lambda killed_before: _attempt(bout, replay, killed_before))
    if not (lesson and report.scores):
        return report
    played = Played(replay, report.scores, bout.rounds)
    return dataclasses.replace(report, verdicts=[goal.judge(played) for goal in lesson.goals])


def warm_up() -> None:
    """Load all that a battle needs."""
    with temporary_folder() as folder:
        fighter = Fighter("Robot", Program(OWN_ROBOT, {OWN_ROBOT: NEW_ROBOT}))
        play(Bout.of_lesson(LESSONS[0], fighter), folder / "first.replay", LESSONS[0])


def can_a_robot_read(file: Path) -> bool:
    """Found by trying, in the sandbox that students' robots have."""
    code = f"open({str(file)!r}, 'rb').close()\n{NEW_ROBOT}"
    with temporary_folder() as folder:
        return not _load_error(side_of(Program(OWN_ROBOT, {OWN_ROBOT: code}), folder))


def _attempt(bout: Bout, replay: Path, killed_before: Container[int]) -> Report:
    with temporary_folder() as folder, closing(_OwnRecorder(replay, bout)) as recorder:
        sides = [
            side_of(each.robot, folder / str(number)) if isinstance(each.robot, Program) else expand([each.robot])[0]
            for number, each in enumerate(bout.fighters)
        ]
        try:
            arena = Arena(
                sides,
                rules=bout.rules,
                seed=bout.seed,
                rounds=bout.rounds,
                hosting=HOSTING,
                starts=bout.starts,
                spectators=[recorder],
                killed_before=killed_before,
                display_names=[each.name for each in bout.fighters],
            )
        except RobotLoadError as error:
            return _failure_to_load(bout, sides, error)
        with arena:
            own = None if bout.own is None else arena.contestants[bout.own]
            for _ in range(bout.rounds):
                arena.start_round()
                arena.play(bout.ticks) if bout.ticks else arena.play()
                arena.end_round()
                if own and own.removals and bout.stops_when_stuck:
                    break
        scores = arena.scores()
        recorder.end_battle({"ticks": arena.ticks, "scores": [] if bout.ticks else [vars(each) for each in scores]})
    return Report(scores, [_in_her_words(bout, text) for text in own.errors[:_MOST_ERRORS]] if own else ())


def _failure_to_load(bout: Bout, sides: Sequence[Side], error: RobotLoadError) -> Report:
    """The error has every robot's fault, so among students hers is found again, alone."""
    if bout.own is None:
        return Report(not_loaded=error.robot)
    is_alone = sum(isinstance(each.robot, Program) for each in bout.fighters) == 1
    if fault := str(error) if is_alone else _load_error(sides[bout.own]):
        return Report(errors=[_in_her_words(bout, fault)], not_loaded=bout.own)
    return Report(not_loaded=error.robot)


def _load_error(side: Side) -> str:
    try:
        inspect_robot(side.members[0], HOSTING)
    except RobotLoadError as error:
        return str(error)
    return ""


def _in_her_words(bout: Bout, text: str) -> str:
    """With her files' own names."""
    program = bout.fighters[bout.own or 0].robot
    return text.replace(_FOLDER + os.sep, "").replace(_FOLDER, program.main if isinstance(program, Program) else "")


class _OwnRecorder(Recorder):
    """Of a student who is not the watcher, it is never told more than her colours."""

    def __init__(self, path: Path, bout: Bout) -> None:
        super().__init__(path, drawings=True)
        self._bout, self._room = bout, MAX_SHOWN_BYTES
        self._shown = {
            number
            for number, each in enumerate(bout.fighters)
            if number == bout.own or not isinstance(each.robot, Program)
        }

    def start_battle(self, info: BattleInfo) -> None:
        robots = [
            dataclasses.replace(each, paints=each.paints and number in self._shown, takes_input=False)
            for number, each in enumerate(info.robots)
        ]
        super().start_battle(dataclasses.replace(info, robots=robots))

    def painters(self) -> Collection[int]:
        return super().painters() if self._room > 0 else ()

    def note(self, tick: int, robot: int, kind: NoteKind, value: Any) -> None:
        if kind != "colors" and robot not in self._shown:
            return
        if kind not in ("colors", "error"):
            if self._room <= 0:
                return
            self._room -= len(str(value))
            if self._room <= 0:
                kind, value = (
                    "console",
                    "tankyard: That is too much to show. The rest is left out: print or draw less.\n",
                )
        super().note(tick, robot, kind, _in_her_words(self._bout, value) if isinstance(value, str) else value)
