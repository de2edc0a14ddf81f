"""What the page must know of the game. It imports these as `viewer/game.js`, so that JavaScript repeats none."""

import dataclasses

from tankyard.engine.events import KIND_NAMES
from tankyard.engine.start import DROID_ENERGY, LEADER_ENERGY, SENTRY_ENERGY
from tankyard.robot.score import Score
from tankyard.rules import START_ENERGY
from tankyard.settings import MAX_ROBOTS, MAX_ROUNDS, RULE_RANGES

_HEADINGS = {"last_survivor": "Survival bonus", "firsts": "1sts", "seconds": "2nds", "thirds": "3rds"}

CONSTANTS = {
    "ENERGY": {"start": START_ENERGY, "leader": LEADER_ENERGY, "droid": DROID_ENERGY, "sentry": SENTRY_ENERGY},
    "EVENT_KINDS": KIND_NAMES,
    "MAX_ROBOTS": MAX_ROBOTS,
    "RANGES": {"rounds": {"min": 1, "max": MAX_ROUNDS}}
    | {rule: {"min": low, "max": high} for rule, (_, low, high) in RULE_RANGES.items()},
    "SCORE_HEADINGS": {
        part.name: _HEADINGS.get(part.name, part.name.replace("_", " ").capitalize())
        for part in dataclasses.fields(Score)
        if part.name not in ("name", "total")
    },
}
