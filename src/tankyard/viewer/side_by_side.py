"""Two replays on one page, at the same round and tick. Each is a whole exported page, in a frame."""

from collections.abc import Callable, Sequence

from tankyard.replay.reel import StrPath
from tankyard.viewer.export import replay_html
from tankyard.viewer.page import TEMPLATES
from tankyard.viewer.server import Viewer


def pair_page(replays: Sequence[tuple[str, StrPath]], place: tuple[int, int] | None = None) -> Callable[[str], str]:
    """Each replay has a caption. `place` is a round and a tick to open at. Call the result with the socket's origin."""
    frames = [(caption, replay_html(path, autoplay=False)) for caption, path in replays]
    template = TEMPLATES.get_template("side_by_side.html")
    return lambda origin: template.render(frames=frames, place=place, served=bool(origin))


def watch_pair(replays: Sequence[tuple[str, StrPath]], place: tuple[int, int] | None = None) -> None:
    """Until the page is closed."""
    with Viewer(pair_page(replays, place)) as viewer:
        viewer.open_page()
        viewer.wait()
