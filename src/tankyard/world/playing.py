"""Playing a world out: flat out or live in the viewer, and recorded or not."""

import itertools
import math
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

from tankyard.clock import Clock
from tankyard.interrupts import uninterrupted
from tankyard.replay.reel import StrPath
from tankyard.world.ball import Ball
from tankyard.world.checks import not_negative
from tankyard.world.loading import SceneError, blaming_the_scene
from tankyard.world.recording import FRAMES_PER_SECOND, Recording
from tankyard.world.world import World

if TYPE_CHECKING:
    from tankyard.viewer.server import Viewer

UNWATCHED_SECONDS = 60.0  # how long a scene that never comes to rest is played for, when nobody is there to end it


def play(
    world: World,
    seconds: float | None = None,
    *,
    watch: bool = True,
    record: StrPath | None = None,
    title: str = "world",
    on_end: Callable[[World], object] = lambda world: None,
) -> None:
    """Play a world for `seconds` or, with none, until it is at rest; unwatched, for a minute at most.

    To `watch` is to serve the viewer's page, which sets the pace, until it is closed or Ctrl-C is pressed.
    `record` saves a replay. `on_end` is called as soon as play ends, while the page is still up.
    """
    until_rest = seconds is None
    if seconds is None:
        end = world.time + (math.inf if watch else UNWATCHED_SECONDS)
    else:
        end = world.time + (seconds if seconds == math.inf else not_negative("seconds", seconds))
    if not watch and record is None:
        with blaming_the_scene():
            while not world._refresh(world.time + 1, end, until_rest=until_rest):
                pass
        on_end(world)
        return
    with ExitStack() as cleanup:
        with uninterrupted():
            recording = cleanup.enter_context(Recording(world, record, title))
        recording.capture()
        if not watch:
            _record(world, recording, _frame_times(), end, until_rest=until_rest)
            on_end(world)
            return
        from tankyard.viewer.server import Viewer

        with Viewer() as viewer:
            clock = Clock(paused=True)
            viewer.show(recording.reel, clock)
            viewer.open_page()
            try:
                _record(world, recording, _paced_times(recording, clock, viewer), end, until_rest=until_rest)
            except KeyboardInterrupt:
                on_end(world)
            else:
                on_end(world)
                if not recording.reel.failure:
                    viewer.wait()


def _record(world: World, recording: Recording, times: Iterable[float], end: float, *, until_rest: bool) -> None:
    start = world.time
    for due in times:
        try:
            with blaming_the_scene():
                over = world._refresh(start + due, end, until_rest=until_rest)
        except SceneError as error:
            recording.end_with(error)
            raise
        recording.capture()
        if over:
            break
    recording.flush()
    recording.reel.finish()


def _frame_times() -> Iterator[float]:
    return (frame / FRAMES_PER_SECOND for frame in itertools.count(1))


def _paced_times(recording: Recording, clock: Clock, viewer: "Viewer") -> Iterator[float]:
    """Each frame's time as it falls due, for as long as someone watches and frames can be saved."""
    flushed = time.monotonic()
    for due in _frame_times():
        if time.monotonic() - flushed > 1 / FRAMES_PER_SECOND:  # play that is behind never waits, yet must be shown
            recording.flush()
            flushed = time.monotonic()
        if recording.reel.failure or not viewer.wait_for_frame(clock, due, recording.flush):
            return
        yield due


def summary(world: World) -> dict[str, Any]:
    """How a world stands, as plain data."""
    elements = [
        {
            "name": str(element.name),
            "kind": "ball" if isinstance(element, Ball) else "rover",
            "x": element.x,
            "y": element.y,
            "heading": element.heading,
            "velocity": element.velocity,
        }
        for element in world.elements
    ]
    return {"time": world.time, "collisions": world.collisions, "at_rest": world.at_rest, "elements": elements}
