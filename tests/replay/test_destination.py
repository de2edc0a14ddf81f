"""What becomes of the files at a recording's path: with two recordings, on Ctrl-C, and on a full disk."""

import itertools
import json
import os
import signal
import sys

import pytest

import tankyard
from tankyard import Battle, TankyardError
from tankyard.replay import Replay
from tankyard.replay.reel import Reel
from tankyard.viewer.export import write_gif
from tankyard.world import Ball, World, play

posix = pytest.mark.skipif(sys.platform == "win32", reason="it needs locks, links or limits")
HEADER = {"stage": "world", "ticks_per_second": 60}


def names(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.fixture
def earlier(tmp_path):
    """The bytes of a whole replay at `r`."""
    Battle(["Duck", "Spinner"], rounds=1, seed=1, record=tmp_path / "r").run()
    return (tmp_path / "r").read_bytes()


def room_for(size):
    """Options for a command that can write no larger file."""
    import resource

    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}


@posix
@pytest.mark.parametrize("replacing", [False, True])
@pytest.mark.parametrize("second", ["battle Duck Duck --record link", "world crab --no-watch --record r"])
def test_a_second_recording_to_one_path_is_refused(command, tmp_path, earlier, replacing, second):
    if not replacing:
        (tmp_path / "r").unlink()
    (tmp_path / "link").symlink_to("r")
    seconds = []

    def on_round(done):
        if done == 1:
            seconds.append(command(*second.split()))

    Battle(["Hunter", "Spinner"], rounds=2, record=tmp_path / "r").run(on_round=on_round)
    assert seconds[0].returncode == 1 and "Another recording is being made" in seconds[0].stderr
    with Replay(tmp_path / "r") as replay:
        assert (replay.names, replay.rounds, replay.complete) == (["Hunter", "Spinner"], 2, True)
    assert names(tmp_path) == ["link", "r"]


@posix
def test_a_recording_that_was_replaced_meanwhile_is_no_success(tmp_path, write):
    with pytest.raises(TankyardError, match="moved or replaced"), Reel.create(tmp_path / "r", HEADER):
        write("other", "theirs").replace(tmp_path / "r")
    assert (tmp_path / "r").read_text() == "theirs"


@posix
def test_links_and_devices_are_written_through(tmp_path, earlier):
    (tmp_path / "link").symlink_to("r")
    for path in tmp_path / "link", os.devnull:
        Battle(["Duck", "Hunter"], rounds=1, record=path).run()
    assert (tmp_path / "link").is_symlink() and (tmp_path / "r").read_bytes() != earlier


@pytest.mark.parametrize("line", ["battle bad.py Duck --isolation process", "world scene.py --no-watch"])
def test_what_fails_to_start_leaves_the_earlier_replay(command, write, tmp_path, earlier, line):
    write("bad.py", "import tankyard\n1 / 0\nclass A(tankyard.Robot): pass")
    write("scene.py", "from tankyard.world import *\nworld = World(9, 9)\nworld.after(0, lambda: 1 / 0)")
    done = command(*line.split(), "--record", "r")
    assert done.returncode == 1 and "ZeroDivisionError" in done.stderr
    assert (tmp_path / "r").read_bytes() == earlier and not (tmp_path / "r.part").exists()


def test_only_a_replay_is_cleared_out_of_the_way(tmp_path, earlier, write):
    write("r.part", "precious")
    with pytest.raises(TankyardError, match=r"r\.part exists and is not a replay"):
        Reel.create(tmp_path / "r", HEADER)
    (tmp_path / "r.part").write_bytes(earlier[:99])
    Battle(["Duck", "Hunter"], rounds=1, record=tmp_path / "r").run()
    assert names(tmp_path) == ["r"]


def play_a_world(path):
    world = World(9, 9)
    ball = world.add(Ball(1, 1, 30, speed=3))
    world.after(0.04, lambda: setattr(ball, "color", "red"))
    play(world, 0.07, watch=False, record=path)


def play_a_battle(path):
    Battle(["Duck", "Duck"], rounds=2, seed=1, rules=tankyard.Rules(inactivity_time=0), record=path).run()


@pytest.mark.parametrize("record", [play_a_world, play_a_battle])
def test_ctrl_c_at_any_line_leaves_a_readable_replay_or_none(tmp_path, record):
    def trace(frame, event, _):
        if frame.f_globals["__name__"] not in writers:
            return None
        if event == "line" and (line := (frame.f_code, frame.f_lineno)) not in tried | set(hit) and not hit:
            hit.append(line)
            signal.raise_signal(signal.SIGINT)
        return trace

    writers = {f"tankyard.{name}" for name in ("replay.reel", "replay.recorder", "world.recording")}
    tried, path = set(), tmp_path / "r"
    record(path)
    before = signal.signal(signal.SIGINT, signal.default_int_handler), sys.gettrace()
    try:
        for count in itertools.count():
            hit = []
            if count % 2:
                path.unlink(missing_ok=True)
            sys.settrace(trace)
            try:
                record(path)
                assert not hit
                break
            except KeyboardInterrupt:
                tried.update(hit)
            finally:
                sys.settrace(before[1])
            assert names(tmp_path) in ([], ["r"])
            if path.exists():
                with Reel.open(path) as reel:
                    assert reel.entries[-1].offset + reel.entries[-1].size == path.stat().st_size
    finally:
        signal.signal(signal.SIGINT, before[0])
    assert len(tried) > 50


@posix
@pytest.mark.parametrize(
    "line", ["battle Hunter Spinner --rounds 9 --seed 1 --json", "world pool --json", "battle Duck Hunter --seed 1"]
)
def test_on_a_full_disk_the_result_is_printed_and_the_earlier_replay_stays(command, tmp_path, earlier, line):
    expected = command(*line.split()).stdout
    for name in "r", "new":
        done = command(*line.split(), "--record", name, **room_for(2000))
        if "world" in line:  # a recorded world ends on a frame
            assert json.loads(done.stdout)["elements"] == json.loads(expected)["elements"]
        else:
            assert done.stdout == expected
        assert done.returncode == 1 and done.stderr.count("\n") == 1
        assert done.stderr.startswith(f"Error: {name} cannot be written") and "Free some space" in done.stderr
    assert names(tmp_path) == ["r"] and (tmp_path / "r").read_bytes() == earlier


@posix
@pytest.mark.parametrize("line", ["new new.py", "view r --html old.html", "view r --end 9 --gif old.gif"])
def test_on_a_full_disk_no_file_is_left_empty_or_cut(command, write, tmp_path, earlier, line):
    kept = write("old.html", "whole"), write("old.gif", "whole")
    done = command(*line.split(), **room_for(100))
    assert done.returncode == 1 and done.stderr.startswith(f"Error: {line.split()[-1]} cannot be written")
    assert names(tmp_path) == ["old.gif", "old.html", "r"] and {path.read_text() for path in kept} == {"whole"}


def test_no_file_is_written_under_another_formats_name(earlier, tmp_path):
    with pytest.raises(TankyardError, match=r"--gif duel\.gif"):
        Battle(["Duck", "Spinner"], rounds=1, record=tmp_path / "fight.GIF").run()
    with pytest.raises(TankyardError, match=r"End its name in \.gif"):
        write_gif(tmp_path / "r", tmp_path / "fight.mp4")
    assert names(tmp_path) == ["r"]
