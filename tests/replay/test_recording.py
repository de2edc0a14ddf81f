"""What is recorded is what happened, to the format's precision."""

import itertools
import math
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from replay.staging import info, raw_frames, record

from tankyard.engine.events import KIND_NAMES
from tankyard.engine.state import Field, bullets, events, tanks
from tankyard.errors import TankyardError
from tankyard.replay import Replay
from tankyard.replay.recorder import Recorder
from tankyard.settings import Rules


def assert_same_angle(degrees, radians, within=0.0051):
    assert abs(math.remainder(degrees - math.degrees(radians), 360)) <= within


def assert_same_tick(tick, frame):
    assert tick.time == frame.time
    for stored, tank in zip(tick.tanks, tanks(frame), strict=True):
        for name in ("x", "y", "velocity", "energy", "gun_heat", "distance_remaining", "max_velocity"):
            assert math.isclose(getattr(stored, name), getattr(tank, name), abs_tol=0.0051), name
        for name in ("heading", "gun_heading", "radar_heading", "turn_remaining", "gun_turn_remaining"):
            assert_same_angle(getattr(stored, name), getattr(tank, f"{name}_radians"))
        assert (stored.alive, stored.scanning) == (tank.alive, tank.scanned)
    for stored, bullet in zip(tick.bullets, bullets(frame), strict=True):
        assert math.dist((stored.x, stored.y), (bullet.x, bullet.y)) < 0.05
        assert stored.owner == bullet.owner
        assert abs(stored.power - bullet.power) < 0.001
        assert_same_angle(stored.heading, bullet.heading)
    for stored, event in zip(tick.events, events(frame), strict=True) if all(t.alive for t in tick.tanks) else ():
        assert (stored.kind, stored.tank) == (KIND_NAMES[event.kind], event.tank)
        assert stored.other == (None if event.other < 0 else event.other)
        assert_same_angle(stored.bearing, event.bearing, within=0.1)
        assert abs(stored.distance - event.distance) < 0.02
    assert len(tick.events) == frame.event_count


@pytest.mark.parametrize(
    ("count", "ticks", "rules"),
    [(2, 1000, Rules()), (8, 200, Rules()), (3, 150, Rules(gun_cooling_rate=10)), (40, 220, Rules(2000, 2000))],
)
def test_every_tick_reads_back(tmp_path, count, ticks, rules):
    frames = raw_frames(count, ticks, rules=rules)
    record(Recorder(tmp_path / "r"), info(count, rules=rules), [frames])
    with Replay(tmp_path / "r") as replay:
        assert (replay.rules, replay.rounds, replay.tick_count, replay.complete) == (rules, 1, len(frames), True)
        for tick, frame in zip(replay, frames, strict=True):
            assert_same_tick(tick, Field.from_buffer(frame))


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.lists(st.floats(allow_nan=False), min_size=1, max_size=12))
def test_any_standing_order_is_kept_or_becomes_infinite(tmp_path_factory, distances):
    frames = raw_frames(ticks=len(distances) - 1)
    for frame, distance in zip(frames, distances, strict=True):
        tanks(Field.from_buffer(frame))[0].distance_remaining = distance
    path = tmp_path_factory.mktemp("orders") / "r"
    record(Recorder(path), info(), [frames])
    with Replay(path) as replay:
        for tick, distance in zip(replay, distances, strict=True):
            expected = distance if abs(distance) < 1e10 else math.copysign(math.inf, distance)
            assert tick.tanks[0].distance_remaining == pytest.approx(expected, abs=0.0051)


def test_chunking_changes_nothing(tmp_path):
    frames = raw_frames(ticks=120)
    notes = [(0, 0, "colors", {"body": "#112233"}), (5, 1, "debug", {"a": "1", "b": "2"}), (9, 1, "debug", {"a": None})]
    record(Recorder(tmp_path / "whole"), info(), [frames], notes)
    recorder = Recorder(tmp_path / "pieces")
    recorder.seconds_per_chunk = 0
    recorder.start_battle(info())
    recorder.start_round(0)
    for note in notes:
        recorder.note(*note)
    for frame in frames:
        recorder.frames(memoryview(frame))
    recorder.close()
    with Replay(tmp_path / "whole") as whole, Replay(tmp_path / "pieces") as pieces:
        assert [tick.tanks for tick in pieces] == [tick.tanks for tick in whole]
        ticks = list(pieces)
    assert [ticks[time].tanks[1].debug for time in (4, 5, 120)] == [{}, {"a": "1", "b": "2"}, {"b": "2"}]
    assert ticks[120].tanks[0].colors == {"body": "#112233"}


def test_text_survives_as_printed(tmp_path):
    notes = [(1, 0, "console", "café </script>\n"), (2, 0, "console", "half a pair \ud83d\n")]
    record(Recorder(tmp_path / "r"), info(), [raw_frames(ticks=2)], notes)
    with Replay(tmp_path / "r") as replay:
        assert [tick.tanks[0].printed for tick in replay] == ["", "café </script>\n", "half a pair ?\n"]


def test_heavy_notes_are_spread_over_chunks(tmp_path):
    notes = [(tick, 0, "console", "x" * 400_000) for tick in range(100)]
    record(Recorder(tmp_path / "r"), info(), [raw_frames(ticks=100)], notes)
    with Replay(tmp_path / "r") as replay:
        assert [len(tick.tanks[0].printed) for tick in replay] == [400_000] * 100 + [0]


def test_rounds_are_read_one_by_one(tmp_path):
    record(Recorder(tmp_path / "r"), info(rounds=3), [raw_frames(ticks=ticks) for ticks in (3, 4, 5)])
    with Replay(tmp_path / "r") as replay:
        assert [(tick.round, tick.time) for tick in replay.ticks(2)] == list(zip(itertools.repeat(2), range(5)))
        with pytest.raises(TankyardError, match="rounds 1 to 3, not 4"):
            replay.ticks(4)


def test_only_a_replay_is_ever_replaced(tmp_path):
    robot = tmp_path / "robot.py"
    robot.write_text("precious")
    with pytest.raises(TankyardError, match="not a replay"):
        Recorder(robot)
    assert robot.read_text() == "precious"
    with pytest.raises(TankyardError, match="cannot be written"):
        Recorder(tmp_path / "missing" / "r")

    record(Recorder(tmp_path / "r"), info(), [raw_frames(ticks=3)])
    before = (tmp_path / "r").read_bytes()
    recorder = Recorder(tmp_path / "r")
    recorder.start_battle(info())
    recorder.close()
    assert (tmp_path / "r").read_bytes() == before


def test_a_battle_that_is_not_recorded_loads_none_of_it():
    code = "import sys, tankyard.replay.spectator; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numba", "numpy", "tankyard.replay.recorder", "tankyard.replay.reel"} & set(loaded)
