"""What went wrong for a robot over many battles."""

import warnings
from dataclasses import dataclass, field

from tankyard.errors import WARNING, RobotError, TankyardWarning
from tankyard.league.fixtures import Fixture, Outcome, SideOutcome
from tankyard.league.players import Player
from tankyard.text import counted, indented

_MOST_ERRORS = 5


@dataclass
class Faults:
    missed_ticks: int = 0
    forfeits: int = 0
    """The rounds that it was removed from."""
    errors: list[str] = field(default_factory=list)
    """The first few different ones."""

    def add(self, player: Player, side: SideOutcome) -> None:
        self.missed_ticks += side.missed_ticks
        self.forfeits += side.forfeits
        for error in side.errors:
            if len(self.errors) < _MOST_ERRORS and (text := player.as_entered(*error)) not in self.errors:
                self.errors.append(text)
        self.errors.sort(key=lambda text: text.startswith(WARNING))

    @property
    def error_count(self) -> int:
        """Without the warnings."""
        return sum(not text.startswith(WARNING) for text in self.errors)

    def summary(self) -> str:
        """Empty if nothing did."""
        errors = self.error_count
        counts = (
            (errors, "error"),
            (len(self.errors) - errors, "warning"),
            (self.forfeits, "forfeited round"),
            (self.missed_ticks, "missed tick"),
        )
        return ", ".join(counted(count, noun) for count, noun in counts if count)

    def notes(self, name: str) -> list[str]:
        summary = self.summary()
        return [indented(f"{name} had {summary}{':' if self.errors else '.'}", self.errors[:1])] if summary else []


def errors_in(side: SideOutcome) -> list[tuple[int, str]]:
    """Without the warnings, which change no battle."""
    return [(member, text) for member, text in side.errors if not text.startswith(WARNING)]


def refuse_errors(battle: Fixture, outcome: Outcome, side: int) -> None:
    """An optimiser reads only the score, and would take that of a broken robot for a real one."""
    player = battle.players[side]
    for member, text in outcome.sides[side].errors:
        if text.startswith(WARNING):
            told = player.as_entered(member, text.removeprefix(WARNING))
            warnings.warn(f"{player.name}: {told}", TankyardWarning, stacklevel=1)
    if errors := errors_in(outcome.sides[side]):
        heading = f"{player.name} went wrong in battle {battle.id}, so the result would mislead:"
        cure = "Mend it or its params. To score it all the same, add --allow-errors (in Python, allow_errors=True)."
        raise RobotError(f"{indented(heading, [player.as_entered(*errors[0])])}\n{cure}")


def warn_of_errors(name: str, conduct: Faults) -> None:
    """For a robot that another is measured by."""
    if conduct.error_count:
        heading = f"{name} had {conduct.summary()}, and the result counts those battles. Mend it, or use another:"
        warnings.warn(indented(heading, conduct.errors[:1]), TankyardWarning, stacklevel=3)
