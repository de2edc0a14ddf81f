"""Finding out why a battle ends its worker every time. Only a robot that is not confined can do that."""

import dataclasses
from collections.abc import Callable, Collection

import msgspec

from tankyard.entrants.snapshot import Contents
from tankyard.league.errors import WorkerError
from tankyard.league.fixtures import StoredSide
from tankyard.league.workers.jobs import Blobs, Job, Unfit
from tankyard.protocol import plain_data

_STAND_INS = "Duck", "Sniper"  # one to beat, and one to be beaten by


def find_culprits(job: Job, blobs: Blobs, how: str, dies: Callable[[Job, Blobs], bool]) -> Unfit | None:
    """Play the battle with bundled robots in the suspects' places, and blame the fewest that it still dies with.

    Returns None if it has stopped dying, and raises if it dies without any of them.
    """
    suspects = {number for number, side in enumerate(job.sides) if _is_unconfined(side, job, blobs)}
    innocent = set(range(len(job.sides))) - suspects

    def dies_with(kept: Collection[int], stand_in: str) -> bool:
        sides = tuple(
            side if number in kept or number in innocent else StoredSide(stand_in, False, (stand_in,))
            for number, side in enumerate(job.sides)
        )
        blob = msgspec.msgpack.encode(Contents(None, plain_data.encode({}), {}, bundled=stand_in))
        return dies(dataclasses.replace(job, sides=sides), {**blobs, stand_in: blob})

    names = " against ".join(side.name for side in job.sides)
    if not suspects or dies_with((), _STAND_INS[0]):
        raise WorkerError(
            f"Workers keep dying, through no fault of a robot's, last over {names}: {how}. "
            "Check the free memory, and run this again. Finished battles are kept in the database."
        )
    if not dies(job, blobs):
        return None
    for stand_in in _STAND_INS:
        for number in sorted(suspects):
            if len(suspects) > 1 and all(dies_with(suspects - {number}, stand_in) for _ in range(2)):
                suspects.remove(number)
    first, *others = sorted(suspects)
    who = f"It, or another in {names}," if others else "It"
    cure = "Enter robots as files, in the sandbox, where that costs only the round."
    return Unfit(first, 0, f"{who} ended its worker every time: {how}. {cure}", tuple(others))


def _is_unconfined(side: StoredSide, job: Job, blobs: Blobs) -> bool:
    members = (msgspec.msgpack.decode(blobs[member], type=Contents) for member in side.members)
    return any(each.pickled or (each.files and job.terms.isolation != "sandbox") for each in members)
