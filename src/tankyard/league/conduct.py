"""What went wrong for a robot over many battles."""

from dataclasses import dataclass, field

from tankyard.league.fixtures import SideOutcome
from tankyard.league.players import Player
from tankyard.league.tables import counted, indented

_MOST_ERRORS = 5


@dataclass
class Conduct:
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

    def summary(self) -> str:
        """Empty if nothing did."""
        counts = (len(self.errors), "error"), (self.forfeits, "forfeited round"), (self.missed_ticks, "missed tick")
        return ", ".join(counted(count, noun) for count, noun in counts if count)

    def notes(self, name: str) -> list[str]:
        summary = self.summary()
        return [indented(f"{name} had {summary}{':' if self.errors else '.'}", self.errors[:1])] if summary else []
