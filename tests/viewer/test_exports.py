"""`tankyard view` without a browser, and pictures of single ticks."""

import pytest
from PIL import Image, ImageChops, ImageStat
from viewer.watching import STARTS, Gunner, Target

from tankyard import Battle, Rules
from tankyard.engine.battlefield import TankSpec, new_field
from tankyard.engine.start import start_round
from tankyard.errors import TankyardError
from tankyard.replay import Replay
from tankyard.viewer.export import replay_html, write_gif, write_html
from tankyard.viewer.picture import draw_field, draw_tick


@pytest.fixture(scope="module")
def replay(tmp_path_factory):
    path = tmp_path_factory.mktemp("exports") / "duel.replay"
    Battle([Gunner, Target], rounds=2, seed=1, starts=STARTS, record=path).run()
    return path


def test_a_clip_shows_the_chosen_ticks_at_the_games_pace(replay, command, tmp_path):
    done = command("view", replay, "--gif", "clip.gif", "--round", 2, "--start", 30, "--end", 88, "--width", 400)
    assert (done.returncode, done.stdout) == (0, "")
    with Image.open(tmp_path / "clip.gif") as clip, Replay(replay) as read:
        assert (clip.size, clip.n_frames) == ((400, 300), 30)
        milliseconds = 0
        for number in range(clip.n_frames):
            clip.seek(number)
            milliseconds += clip.info["duration"]
        assert milliseconds == 2000
        ticks = list(read.ticks(2))

        def unlike(time):
            drawn = draw_tick(ticks[time], (800, 600), width=400, earlier=ticks[time - 30 : time])
            return sum(ImageStat.Stat(ImageChops.difference(clip.convert("RGB"), drawn)).sum2)

        assert min((30, 84, 86, 88, 90), key=unlike) == 88


def test_a_field_is_drawn_with_north_up():
    field = new_field(Rules(), [TankSpec(0, start=(100, 500, 0)), TankSpec(1, start=(700, 500, 0))], seed=1)
    start_round(field)
    picture = draw_field(field)
    assert (picture.mode, picture.size) == ("RGB", (800, 600))
    first, second, ground = (picture.getpixel(point) for point in ((108, 112), (708, 112), (108, 512)))
    assert len({first, second, ground}) == 3
    assert sum(ground) < min(sum(first), sum(second)) / 2


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"round": 3}, "rounds 1 to 2"), ({"start": 9000}, "has ticks 0 to"), ({"width": 5}, "width must be")],
)
def test_a_bad_clip_is_refused_and_replaces_nothing(replay, tmp_path, settings, message):
    (tmp_path / "clip.gif").write_text("the last one")
    with pytest.raises(TankyardError, match=message):
        write_gif(replay, tmp_path / "clip.gif", **settings)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("clip.gif", "the last one")]


@pytest.mark.parametrize("write", [write_html, write_gif])
def test_an_export_never_replaces_its_replay(replay, tmp_path, write):
    with pytest.raises(TankyardError, match="left alone"):
        write(replay, replay)
    with pytest.raises(TankyardError, match="cannot be written"):
        write(replay, tmp_path / "missing" / "out")


def test_a_replay_too_large_for_a_page_is_refused(replay):
    with pytest.raises(TankyardError, match="too large for one page"):
        replay_html(replay, limit=100)


def test_a_damaged_replay_gets_one_line(replay, command, tmp_path):
    data = bytearray(replay.read_bytes())
    data[len(data) // 2] ^= 1
    (tmp_path / "damaged").write_bytes(data)
    done = command("view", "damaged")
    assert done.returncode == 1
    assert "is damaged" in done.stderr
    assert len(done.stderr.splitlines()) == 1
