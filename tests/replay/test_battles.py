"""Real battles, recorded."""

import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from tankyard import Battle
from tankyard.replay import Replay
from tankyard.replay.recorder import Recorder
from tankyard.replay.reel import ReplayError

VERSION_1 = Path(__file__).with_name("version-1.replay")


def test_recording_changes_no_score_and_the_ticks_add_up_to_it(tmp_path):
    def battle():
        return Battle(["Surfer", "Sniper", "Spinner"], rounds=2, seed=3)

    result = battle().run(spectators=[Recorder(tmp_path / "r", drawings=True)])
    assert result.scores == battle().run().scores
    with Replay(tmp_path / "r") as replay:
        assert (replay.seed, replay.scores) == (3, result.to_dict()["scores"])
        rounds = [list(replay.ticks(number)) for number in (1, 2)]
    for index, score in enumerate(result.scores):
        assert sum(ticks[-1].tanks[index].score for ticks in rounds) == pytest.approx(score.total, abs=0.011)
    assert any(tick.tanks[0].drawing for tick in rounds[0])


@pytest.mark.parametrize("pair", [("Surfer", "Sniper"), ("Hunter", "Spinner"), ("Rammer", "Rammer")])
def test_a_duel_takes_at_most_25_bytes_a_tick(tmp_path, pair):
    Battle(pair, rounds=3, seed=1, record=tmp_path / "r").run()
    with Replay(tmp_path / "r") as replay:
        assert (tmp_path / "r").stat().st_size <= 25 * replay.tick_count


def test_a_killed_battle_leaves_a_replay(tmp_path):
    line = [sys.executable, "-m", "tankyard", "battle", "Hunter", "Spinner", "--rounds", "1000000", "--record", "r"]
    with subprocess.Popen(line, cwd=tmp_path) as process:
        try:
            rounds = 0
            while rounds < 3 and process.poll() is None:
                time.sleep(0.05)
                with suppress(ReplayError), Replay(tmp_path / "r") as replay:
                    rounds = replay.rounds
        finally:
            process.kill()
    with Replay(tmp_path / "r") as replay:
        assert not replay.complete
        assert sum(1 for _ in replay.ticks(replay.rounds)) > 0


def test_version_1_still_opens():
    with Replay(VERSION_1) as replay:
        assert (replay.names, replay.rounds, replay.complete) == (["Gunner", "Target"], 2, True)
        tick = list(replay.ticks(2))[40]
    gunner, target = tick.tanks
    assert (gunner.x, gunner.y, gunner.heading, gunner.energy, target.energy) == (150, 300, 90, 97, 100)
    assert gunner.printed.startswith("round 2 tick 40")
    assert gunner.debug["clock"] == "40"
    assert [(bullet.x, bullet.y, bullet.power) for bullet in tick.bullets] == [(260, 300, 3)]
    assert [(event.kind, event.distance) for event in tick.events] == [("ScannedRobot", 150)]
