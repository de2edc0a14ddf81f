"""Playing a world out: flat out or live in the viewer, and recorded or not."""

import contextlib
import itertools
import math
import time
from typing import Any

from tankyard.replay.reel import StrPath
from tankyard.viewer.clock import Clock
from tankyard.world.ball import Ball
from tankyard.world.checks import not_negative
from tankyard.world.loading import blaming_the_scene
from tankyard.world.recording import FRAMES_PER_SECOND, Recording
from tankyard.world.world import World

UNWATCHED_SECONDS = 60.0  # how long a scene that never comes to rest is played for, when nobody is there to end it


def play(
    world: World,
    seconds: float | None = None,
    *,
    watch: bool = True,
    record: StrPath | None = None,
    title: str = "world",
) -> None:
    """Play a world for `seconds` or, with none, until it is at rest; unwatched, for a minute at most.

    To `watch` is to serve the viewer's page, which sets the pace, until Ctrl-C. `record` saves a replay.
    """
    if seconds is None:
        end = world.time + (math.inf if watch else UNWATCHED_SECONDS)
    else:
        end = world.time + (seconds if seconds == math.inf else not_negative("seconds", seconds))
    if not watch and record is None:
        with blaming_the_scene():
            while not world._refresh(world.time + 1, end, until_rest=seconds is None):
                pass
        return
    with Recording(world, record, title) as recording:
        recording.capture()
        if not watch:
            _record(world, recording, None, end, until_rest=seconds is None)
            return
        from tankyard.viewer.server import Viewer

        with Viewer() as viewer, contextlib.suppress(KeyboardInterrupt):
            clock = Clock(paused=True)
            viewer.show(recording.reel, clock)
            viewer.open_page()
            _record(world, recording, clock, end, until_rest=seconds is None)
            recording.flush()
            recording.reel.finish()
            viewer.wait()


def _record(world: World, recording: Recording, clock: Clock | None, end: float, *, until_rest: bool) -> None:
    start, flushed = world.time, time.monotonic()
    for frame in itertools.count(1):
        due = frame / FRAMES_PER_SECOND
        if clock and (not clock.wait_until(due, timeout=0) or time.monotonic() - flushed > 1 / FRAMES_PER_SECOND):
            recording.flush()
            clock.wait_until(due)
            flushed = time.monotonic()
        with blaming_the_scene():
            over = world._refresh(start + due, end, until_rest=until_rest)
        recording.capture()
        if over:
            return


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
