"""What a battle tells whoever records or watches it. A battle without spectators does none of this work."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from tankyard.settings import Rules

NoteKind = Literal["console", "error", "colors", "debug", "drawing"]
MAX_INPUTS = 256  # in a tick
LONGEST_KEY = 40


@dataclass(frozen=True)
class Participant:
    name: str
    side: int  # index into `BattleInfo.sides`
    kind: str  # "Robot", "AdvancedRobot", "RateControlRobot", "TeamRobot", "Droid" or "Sentry"
    is_leader: bool = False
    paints: bool = False  # it has an `on_paint`
    takes_input: bool = False  # it handles keys or the mouse


@dataclass(frozen=True)
class BattleInfo:
    rules: Rules
    seed: int
    rounds: int
    sides: Sequence[str]  # the entrants' names: a team's, or a lone robot's
    robots: Sequence[Participant]  # in the order of the field's tanks


@dataclass(frozen=True)
class Input:
    """A key or the mouse, for every robot that handles it."""

    kind: str  # key_pressed, _released or _typed; mouse_pressed, _released, _clicked, _moved, _dragged, _entered,
    # _exited or _wheel_moved
    key: str = ""  # as a browser names it: "w", " ", "ArrowUp"
    x: float = 0.0  # field coordinates
    y: float = 0.0
    button: int = 0  # 1 left, 2 middle, 3 right
    wheel: float = 0.0  # notches, positive toward the user


class Spectator:
    """Override what you need. Any method may raise to stop the battle; `close` is still called."""

    ticks_per_batch: int = 2048
    """The most ticks between calls of `frames`, `painters` and `inputs`. It is read before each batch."""

    def start_battle(self, info: BattleInfo) -> None:
        pass

    def start_round(self, number: int) -> None:
        """Here rounds count from 0, as a robot's `round_num` does. Replays and the viewer count them from 1."""

    def frames(self, frames: memoryview) -> None:
        """The next ticks, from tick 0, as `tankyard.engine.frames`. The memory is reused after the call."""

    def note(self, tick: int, robot: int, kind: NoteKind, value: Any) -> None:
        """Something from a robot, checked for shape and size. It comes before the frame of its tick.

        Console text from loading comes at tick 0 of the first round, and that from a round's close at its last tick,
        after that tick's frame.

        - console: text
        - error: an error or a removal, in each round that has it. The first time, it follows the same text as `console`
        - colors: the parts (`body`, `gun`, `radar`, `bullet`, `scan`) set so far, each `#rrggbb` or `#rrggbbaa`
        - debug: the properties that changed, each text, or None once removed. A round starts with none
        - drawing: this tick's shapes, each `[shape, color, width, numbers, text]`; see `tankyard.robot.graphics`
        """

    def end_round(self, scores: Sequence[Mapping[str, Any]]) -> None:
        """The sides' scores so far, with the keys of a result's `scores`."""

    def end_battle(self, result: Mapping[str, Any]) -> None:
        """The result, as `--json` gives it."""

    def close(self) -> None:
        """The battle is over, whether finished or not."""

    def painters(self) -> Collection[int]:
        """The robots whose drawings are wanted."""
        return ()

    def inputs(self) -> Sequence[Input]:
        """Keys and mouse since the last call."""
        return ()
