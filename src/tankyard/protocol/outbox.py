"""What a robot may put in its outbox. Anything else, or anything larger, is refused."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from tankyard.protocol import limits

ErrorText = Annotated[str, Meta(max_length=limits.ERROR_LENGTH)]
Ink = Annotated[str, Meta(pattern=r"^#([0-9a-f]{6}|[0-9a-f]{8})\Z")]
Number = Annotated[float, Meta(ge=-1e6, le=1e6)]
Label = Annotated[str, Meta(max_length=limits.PROPERTY_LENGTH)]
Place = Annotated[str, Meta(max_length=1000)]
Count = Annotated[int, Meta(ge=0, le=2**62)]
Shape = tuple[
    Literal["line", "circle", "arc", "polygon", "text"],
    Ink,
    Annotated[float, Meta(ge=0, le=1e6)],
    Annotated[list[Number], Meta(max_length=limits.NUMBERS)],
    Annotated[str, Meta(max_length=limits.TEXT)],
]
_NUMBERS_IN_SHAPE = {"circle": 3, "arc": 5, "text": 3}


class _Item(msgspec.Struct, forbid_unknown_fields=True, frozen=True, tag=str.lower):
    pass


class Loaded(_Item, frozen=True):
    """What a robot turned out to be."""

    name: Annotated[str, Meta(max_length=1000)]
    robot_kind: Literal["Robot", "AdvancedRobot", "RateControlRobot", "TeamRobot", "Droid", "Sentry"]
    summary: Annotated[str, Meta(max_length=200)] = ""
    paints: bool = False
    takes_input: bool = False
    never_waits: bool = False


class Compiled(_Item, frozen=True):
    """Machine code that a confined robot would have kept for its next start."""

    key: Annotated[str, Meta(pattern=r"^[0-9a-f]{64}\Z")]
    code: bytes


class Failed(_Item, frozen=True):
    text: ErrorText


class Error(_Item, frozen=True):
    text: ErrorText
    again: bool = False  # from the same place as in an earlier round


class Message(_Item, frozen=True):
    to: int | None
    text: Annotated[str, Meta(max_length=limits.MESSAGE_BYTES)]


class Saves(_Item, frozen=True):
    """It has ended a round, and may have files open."""


class Profile(_Item, frozen=True):
    """Of a round: each function's name, file, line and calls, and its nanoseconds without and with its callees."""

    functions: Annotated[
        list[tuple[Place, Place, Count, Count, Count, Count]], Meta(max_length=limits.PROFILED_FUNCTIONS)
    ]


class DisplayMessage(_Item, frozen=True, tag="show"):
    console: Annotated[str, Meta(max_length=limits.PAINT_TEXT)]
    colors: dict[Literal["body", "gun", "radar", "bullet", "scan"], Ink]
    debug: Annotated[dict[Label, Label | None], Meta(max_length=2 * limits.PROPERTIES)]
    drawing: Annotated[list[Shape], Meta(max_length=limits.SHAPES)]

    def __post_init__(self) -> None:
        for shape, _, _, numbers, _ in self.drawing:
            if len(numbers) != _NUMBERS_IN_SHAPE.get(shape, len(numbers) // 2 * 2):
                raise ValueError(f"a {shape} cannot have {len(numbers)} numbers")


Item = Loaded | Compiled | Failed | Error | Message | Saves | Profile | DisplayMessage
_decoder = msgspec.json.Decoder(Item)


def read_outbox(outbox: bytes) -> list[Item] | None:
    """None if the outbox holds anything but these items."""
    try:
        return _decoder.decode_lines(outbox)
    except (msgspec.MsgspecError, UnicodeError, RecursionError):
        return None
