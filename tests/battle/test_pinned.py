"""If these change on purpose, raise BEHAVIOUR_VERSION, so that tournaments do not mix old and new results."""

import hashlib
from pathlib import Path

import pytest

import tankyard.samples
from tankyard import Battle, Rules, Team
from tankyard.engine import BEHAVIOUR_VERSION
from tankyard.engine.frames import read_frames
from tankyard.engine.state import bullets, events, tanks
from tankyard.replay.spectator import Spectator

SAMPLES = Path(tankyard.samples.__file__).parent
SQUAD = ["squad_leader", "squad_droid", "squad_droid"]
PINS = {
    "duel": (["surfer", "sniper"], "445afb08250c4ee6"),
    "melee": (["brawler", "hunter", "perimeter", "rammer", "spinner", "starter"], "78ddd268b15f7fde"),
    "teams": ([SQUAD, ["sniper", "rammer"]], "43203a98ba62a769"),
    "sentry": (["warden", "perimeter", "spinner"], "8a4c7a21398ae13d"),
}


class Digest(Spectator):
    """To four places, which the systems' maths libraries agree on."""

    def __init__(self):
        self.hash = hashlib.sha256()

    def frames(self, frames):
        for frame in read_frames(frames):
            numbers = [frame.time, *(number for event in events(frame) for number in (event.tank, event.kind))]
            numbers += [number for bullet in bullets(frame) for number in (bullet.x, bullet.y, bullet.power)]
            for tank in tanks(frame):
                numbers += [tank.x, tank.y, tank.energy, tank.gun_heading_radians, tank.radar_heading_radians]
            self.hash.update(repr([round(number * 10_000) for number in numbers]).encode())


@pytest.mark.parametrize("isolation", ["none", "process", "sandbox"])
@pytest.mark.parametrize("kind", PINS)
def test_a_pinned_battle_gives_the_same_frames(kind, isolation, request):
    if isolation == "sandbox":
        request.getfixturevalue("confinement")
    names, pin = PINS[kind]
    sides = [
        SAMPLES / f"{side}.py" if isinstance(side, str) else Team(side[0], [SAMPLES / f"{one}.py" for one in side])
        for side in names
    ]
    battle = Battle(sides, rounds=3, seed=1, rules=Rules(1000, 1000), isolation=isolation, time_limit=None)
    result = battle.run(spectators=[digest := Digest()])
    assert not any(result.errors.values())
    digest.hash.update(repr([round(score.total, 4) for score in result.scores]).encode())
    assert (BEHAVIOUR_VERSION, digest.hash.hexdigest()[:16]) == (2, pin)
