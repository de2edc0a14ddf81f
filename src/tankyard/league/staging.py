"""From packages to a battle, and from its result to an outcome."""

import itertools
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack

from tankyard.battle.results import BattleResult
from tankyard.entrants.sides import Member, Side
from tankyard.entrants.snapshot import OWN_PATH, Unpacked
from tankyard.errors import RobotLoadError
from tankyard.league.fixtures import Outcome, SideOutcome, StoredSide, mask_of
from tankyard.text import encodable

_ERRORS_PER_ROBOT = 3
_ERROR_LENGTH = 2000


def stage(sides: Sequence[StoredSide], unpacked: Callable[[str], Unpacked], cleanup: ExitStack) -> list[Side]:
    copies: Counter[str] = Counter()

    def member(fingerprint: str) -> Member:
        copies[fingerprint] += 1
        try:
            return unpacked(fingerprint).entrant(cleanup, copies[fingerprint])
        except RobotLoadError as error:
            error.robot = copies.total() - 1
            raise

    return [Side(list(map(member, side.members)), side.name if side.is_team else None) for side in sides]


def storable(error: str, robot: Member) -> str:
    """An error without the paths that this battle alone had."""
    if path := robot.source.path:
        error = error.replace(str(path), OWN_PATH)
    error = encodable(error.replace(str(robot.data_dir), "<data_dir>"))
    half = _ERROR_LENGTH // 2
    return error if len(error) <= _ERROR_LENGTH else f"{error[:half]} ... {error[-half:]}"


def outcome_of(result: BattleResult, sides: Sequence[Side]) -> Outcome:
    robot_names, outcomes = iter(result.errors), []
    for side, score, lost, unshot in zip(sides, result.scores, result.lost_rounds, result.unshot_energy, strict=True):
        members = side.members
        names = list(itertools.islice(robot_names, len(members)))
        errors = (
            (number, storable(error, members[number]))
            for number, name in enumerate(names)
            for error in result.errors[name][:_ERRORS_PER_ROBOT]
        )
        outcomes.append(
            SideOutcome(
                **{part: value for part, value in vars(score).items() if part != "name"},
                missed_ticks=sum(result.missed_ticks[name] for name in names),
                forfeits=sum(result.forfeits[name] for name in names),
                errors=tuple(errors),
                lost_mask=mask_of(lost),
                unshot_energy=round(unshot, 3),
            )
        )
    return Outcome(result.ticks, tuple(outcomes))
