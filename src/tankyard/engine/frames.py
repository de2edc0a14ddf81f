"""Frames: compact copies of a field after a tick, laid end to end.

A frame is a field that holds only its tanks, live bullets and events, so `tanks`, `bullets` and `events` read it.
Its `size` is the distance to the next frame.
"""

from collections.abc import Iterator
from ctypes import sizeof

from tankyard.compiling.jit import kernel
from tankyard.engine.events import Event
from tankyard.engine.state import Bullet, Field, bullets, events, field_array, field_at, tanks

_BULLET_SIZE = sizeof(Bullet)
_EVENT_SIZE = sizeof(Event)


@kernel
def write_frame(field: Field, address: int) -> int:
    """Copy the field to a frame at `address`, and return the frame's size, which is at most the field's."""
    field_array(address, 1)[0] = field  # type: ignore[index]
    frame = field_at(address)
    frame.events_at = frame.bullets_at + frame.bullet_count * _BULLET_SIZE
    frame.size = frame.events_at + frame.event_count * _EVENT_SIZE
    for index in range(field.tank_count):
        tanks(frame)[index] = tanks(field)[index]  # type: ignore[index]
    for index in range(field.bullet_count):
        bullets(frame)[index] = bullets(field)[index]  # type: ignore[index]
    for index in range(field.event_count):
        events(frame)[index] = events(field)[index]  # type: ignore[index]
    return frame.size


def read_frames(frames: memoryview) -> Iterator[Field]:
    """Each frame of a batch, for reading from Python."""
    offset = 0
    while offset < len(frames):
        frame = Field.from_buffer(frames, offset)
        yield frame
        offset += frame.size
